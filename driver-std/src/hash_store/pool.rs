//! Byte strings that are kept once, however many rows hold them.

use mannerly_core::store::Full;

use super::keys::Keys;
use super::table::Table;

#[derive(Default)]
pub(super) struct Pool {
    keys: Keys,
    strings: Table<Counted>,
}

#[derive(Default)]
struct Counted {
    bytes: Box<[u8]>,
    holders: usize,
}

/// A hold on a string in the pool: its id plus one, or 0 for the empty string.
#[derive(Clone, Copy, Default)]
pub(super) struct Pooled(u32);

/// A name that lies in its row if it fits, which spares a lookup one trip to memory.
pub(super) struct Name<const ROOM: usize> {
    /// The name, or else its hold in the first four bytes.
    bytes: [u8; ROOM],
    /// Greater than `ROOM` for a name in the pool.
    length: u8,
}

impl<const ROOM: usize> Default for Name<ROOM> {
    fn default() -> Self {
        Self { bytes: [0; ROOM], length: 0 }
    }
}

impl<const ROOM: usize> Name<ROOM> {
    pub fn new(name: &str, pool: &mut Pool) -> Result<Self, Full> {
        let mut bytes = [0; ROOM];
        match bytes.get_mut(..name.len()) {
            Some(room) => room.copy_from_slice(name.as_bytes()),
            None => bytes[..4].copy_from_slice(&pool.hold(name.as_bytes())?.0.to_ne_bytes()),
        }
        Ok(Self { bytes, length: name.len().min(ROOM + 1) as u8 })
    }

    #[inline]
    pub fn get<'a>(&'a self, pool: &'a Pool) -> &'a [u8] {
        self.bytes.get(..usize::from(self.length)).unwrap_or_else(|| pool.get(self.pooled()))
    }

    #[inline]
    pub fn pooled(&self) -> Pooled {
        let hold = self.bytes.first_chunk().filter(|_| usize::from(self.length) > ROOM);
        Pooled(hold.map_or(0, |hold| u32::from_ne_bytes(*hold)))
    }
}

impl Pool {
    pub fn len(&self) -> usize {
        self.strings.len()
    }

    #[inline]
    pub fn get(&self, string: Pooled) -> &[u8] {
        string.0.checked_sub(1).map_or(&[], |id| &self.strings[id].bytes)
    }

    pub fn replace(&mut self, string: &mut Pooled, bytes: &[u8]) -> Result<(), Full> {
        let new = self.hold(bytes)?;
        self.release(std::mem::replace(string, new));
        Ok(())
    }

    fn hold(&mut self, bytes: &[u8]) -> Result<Pooled, Full> {
        if bytes.is_empty() {
            return Ok(Pooled::default());
        }
        let id = match self.strings.find(self.keys.hash(0, bytes), |string| *string.bytes == *bytes) {
            Some(id) => id,
            None => {
                let hash = |string: &Counted| self.keys.hash(0, &string.bytes);
                self.strings.make_room(hash)?;
                self.strings.add(Counted { bytes: bytes.into(), holders: 0 }, hash)
            }
        };
        self.strings[id].holders += 1;
        Ok(Pooled(id + 1))
    }

    pub fn release(&mut self, string: Pooled) {
        let Some(id) = string.0.checked_sub(1) else { return };
        self.strings[id].holders -= 1;
        if self.strings[id].holders == 0 {
            self.strings.remove(id, |string| self.keys.hash(0, &string.bytes));
        }
    }
}
