//! Byte strings that are kept once, however many rows hold them.

use mannerly_core::store::Full;

use super::keys::Keys;
use super::table::{Index, Rows};

/// The longest name that lies in its row.
const ROOM: usize = 27;

#[derive(Default)]
pub(super) struct Pool {
    keys: Keys,
    strings: Rows<Counted>,
    index: Index,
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
#[derive(Default)]
pub(super) struct Name {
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
    pub fn len(&self) -> usize {
        self.index.len()
    }

    #[inline]
    pub fn get(&self, string: Pooled) -> &[u8] {
        string.0.checked_sub(1).map_or(&[], |id| &self.strings[id].bytes)
    }

    pub fn hold(&mut self, bytes: &[u8]) -> Result<Pooled, Full> {
        if bytes.is_empty() {
            return Ok(Pooled::default());
        }
        let id = match self.index.find(self.keys.hash(0, bytes), |id| *self.strings[id].bytes == *bytes) {
            Some(id) => id,
            None => {
                self.strings.make_room()?;
                self.index.make_room(|id| self.keys.hash(0, &self.strings[id].bytes))?;
                let id = self.strings.add(Counted { bytes: bytes.into(), holders: 0 });
                self.index.insert(id, |id| self.keys.hash(0, &self.strings[id].bytes));
                id
            }
        };
        self.strings[id].holders += 1;
        Ok(Pooled(id + 1))
    }

    pub fn release(&mut self, string: Pooled) {
        let Some(id) = string.0.checked_sub(1) else { return };
        self.strings[id].holders -= 1;
        if self.strings[id].holders == 0 {
            self.index.remove(id, self.keys.hash(0, &self.strings.remove(id).bytes));
        }
    }
}
