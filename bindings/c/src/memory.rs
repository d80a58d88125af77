//! Lays values out in the caller's memory.

use core::mem::MaybeUninit;
use core::ptr::NonNull;

use mannerly_core::robots::{Agent, Compiler};
use mannerly_core::store::FixedStore;

use crate::types::Code;

pub(crate) type Tables = FixedStore<64, 128, { 512 * 1024 }>;

/// Rules that do not fit are made stricter.
pub(crate) const RULES_BYTES: usize = 64 * 1024;

/// The part of the memory that is still free. `'static` stands for "while the gate is in use".
pub(crate) struct Memory(pub &'static mut [MaybeUninit<u8>]);

/// The bytes that `count` values take, wherever the free part starts.
pub(crate) const fn room<T>(count: usize) -> usize {
    size_of::<T>().saturating_mul(count).saturating_add(align_of::<T>())
}

impl Memory {
    fn take<T>(&mut self, count: usize) -> Result<&'static mut [MaybeUninit<T>], Code> {
        let taken = self.0.split_off_mut(..room::<T>(count)).ok_or(Code::MannerlyErrorShort)?;
        // SAFETY: any bytes are a valid `MaybeUninit`.
        let (_, aligned, _) = unsafe { taken.align_to_mut::<MaybeUninit<T>>() };
        aligned.get_mut(..count).ok_or(Code::MannerlyErrorShort)
    }

    pub fn place<T>(&mut self, value: T) -> Result<&'static mut T, Code> {
        Ok(self.take(1)?[0].write(value))
    }

    pub fn copy(&mut self, bytes: &[u8]) -> Result<&'static [u8], Code> {
        Ok(self.take(bytes.len())?.write_copy_of_slice(bytes))
    }

    pub fn fill<T>(
        &mut self,
        count: usize,
        mut make: impl FnMut(&mut Self) -> Result<T, Code>,
    ) -> Result<&'static mut [T], Code> {
        let places = self.take(count)?;
        for place in &mut *places {
            place.write(make(self)?);
        }
        // SAFETY: every place was just written.
        Ok(unsafe { places.assume_init_mut() })
    }

    /// Copies from a constant, because the tables are too large for a small thread's stack.
    pub fn tables(&mut self) -> Result<&'static mut Tables, Code> {
        static EMPTY: Tables = Tables::new();
        let place = &mut self.take::<Tables>(1)?[0];
        // SAFETY: empty tables own nothing and point to nothing, so a bitwise copy is another such value.
        unsafe {
            place.as_mut_ptr().copy_from_nonoverlapping(&EMPTY, 1);
            Ok(place.assume_init_mut())
        }
    }

    pub fn rules_buffer(&mut self) -> Result<RulesBuffer, Code> {
        let buffer = self.take::<u8>(RULES_BYTES)?;
        buffer.fill(MaybeUninit::new(0));
        // SAFETY: every byte was just written.
        Ok(RulesBuffer { buffer: NonNull::from(unsafe { buffer.assume_init_mut() }), compiler: None })
    }
}

/// A robots.txt compiler together with the buffer that it borrows.
pub(crate) struct RulesBuffer {
    buffer: NonNull<[u8]>,
    compiler: Option<Compiler<'static>>,
}

impl RulesBuffer {
    /// Starts a file for `agent`, or with `None` ignores what is pushed.
    pub fn start(&mut self, agent: Option<Agent<'static>>) {
        self.compiler = None;
        // SAFETY: the only other borrower was the compiler just dropped, or rules that borrowed `self`.
        self.compiler = agent.map(|agent| Compiler::new(agent, unsafe { self.buffer.as_mut() }));
    }

    pub fn push(&mut self, piece: &[u8]) {
        self.compiler.iter_mut().for_each(|compiler| compiler.push(piece));
    }

    pub fn finish(&mut self) -> Option<mannerly_core::robots::Rules<'_>> {
        self.compiler.take().map(Compiler::finish)
    }
}
