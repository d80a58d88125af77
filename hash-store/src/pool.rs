//! Byte strings that are kept once, however many rows hold them.
//!
//! They lie in one array, each behind its length and its number of holders, so that a row leads straight
//! to its bytes. A released string's room goes to the next of about its size.

use std::collections::BTreeMap;

use mannerly_core::store::Full;

use super::keys::Keys;
use super::table::Index;

/// The longest name that lies in its row.
const ROOM: usize = 27;

/// Room is counted in these. A string's first holds its length and its number of holders.
type Unit = [[u8; 4]; 2];

#[derive(Default)]
pub(crate) struct Pool {
    keys: Keys,
    pub units: Vec<Unit>,
    index: Index,
    /// Released strings, by their room.
    vacant: BTreeMap<usize, Vec<u32>>,
}

/// A hold on a string in the pool: the unit where its bytes start, or 0 for the empty string.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pooled(u32);

/// A name that lies in its row if it fits, which spares a lookup one trip to memory.
#[derive(Default)]
pub(crate) struct Name {
    /// The name, or else its hold in the first four bytes.
    bytes: [u8; ROOM],
    /// Greater than `ROOM` for a name in the pool.
    length: u8,
}

impl Name {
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
    #[inline]
    pub fn get(&self, string: Pooled) -> &[u8] {
        read(&self.units, string.0)
    }

    /// Starts to fetch the beginning of a string from memory.
    #[inline]
    pub fn prefetch(&self, string: Pooled) {
        const UNITS_PER_LINE: usize = 64 / size_of::<Unit>();
        let header = string.0.saturating_sub(1) as usize;
        (0..5).for_each(|line| prefetch_index::prefetch_index(&self.units, header + line * UNITS_PER_LINE));
    }

    pub fn hold(&mut self, bytes: &[u8]) -> Result<Pooled, Full> {
        if bytes.is_empty() {
            return Ok(Pooled::default());
        }
        let hash = self.keys.hash(bytes) as u32;
        let known = self.index.find(hash, |start| read(&self.units, start) == bytes);
        let start = known.map_or_else(|| self.add(hash, bytes), Ok)?;
        let holders = &mut self.units[start as usize - 1][1];
        *holders = u32::from_ne_bytes(*holders).checked_add(1).ok_or(Full)?.to_ne_bytes();
        Ok(Pooled(start))
    }

    fn add(&mut self, hash: u32, bytes: &[u8]) -> Result<u32, Full> {
        let (length, room) = (u32::try_from(bytes.len()).map_err(|_| Full)?, room_for(bytes.len()));
        self.index.make_room()?;
        let start = match self.vacant.get_mut(&room).and_then(Vec::pop) {
            Some(start) => start,
            None => {
                let start = u32::try_from(self.units.len() + 1).map_err(|_| Full)?;
                self.units.try_reserve(1 + room).map_err(|_| Full)?;
                self.units.resize(start as usize + room, Unit::default());
                start
            }
        };
        let (before, own) = self.units.split_at_mut(start as usize);
        before[start as usize - 1] = [length, 0].map(u32::to_ne_bytes);
        own.as_flattened_mut().as_flattened_mut()[..bytes.len()].copy_from_slice(bytes);
        self.index.insert(hash, start);
        Ok(start)
    }

    pub fn release(&mut self, Pooled(start): Pooled) {
        let Some(header) = start.checked_sub(1) else { return };
        let holders = &mut self.units[header as usize][1];
        *holders = (u32::from_ne_bytes(*holders) - 1).to_ne_bytes();
        if *holders == [0; 4] {
            let bytes = read(&self.units, start);
            self.index.remove(self.keys.hash(bytes) as u32, start);
            self.vacant.entry(room_for(bytes.len())).or_default().push(start);
        }
    }
}

#[inline]
fn read(units: &[Unit], start: u32) -> &[u8] {
    match start.checked_sub(1).and_then(|header| units.get(header as usize..)) {
        Some([[length, _], rest @ ..]) => {
            &rest.as_flattened().as_flattened()[..u32::from_ne_bytes(*length) as usize]
        }
        _ => &[],
    }
}

/// The units for a string, in one of four sizes for each doubling, so that released room finds a taker.
fn room_for(length: usize) -> usize {
    let units = length.div_ceil(size_of::<Unit>());
    units.next_multiple_of((units.next_power_of_two() / 8).max(1))
}
