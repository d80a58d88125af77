//! Rows with lasting ids, and indexes that find those ids.

use std::ops;

use hashbrown::HashTable;
use mannerly_core::store::Full;

/// An origin's id is twice a row's, and the gate links rows by their id plus one.
const MOST_ROWS: usize = (u32::MAX / 2) as usize;

/// A removed row stays in place as a default one, until its id is given out again.
#[derive(Default)]
pub(super) struct Rows<T> {
    rows: Vec<T>,
    vacant: Vec<u32>,
}

impl<T: Default> Rows<T> {
    /// One more than the highest id ever given out.
    #[inline]
    pub fn ids(&self) -> u32 {
        self.rows.len() as u32
    }

    /// Makes sure that the next [`add`](Self::add) needs no memory.
    pub fn make_room(&mut self) -> Result<(), Full> {
        match self.vacant.is_empty() {
            true if self.rows.len() == MOST_ROWS => Err(Full),
            true => self.rows.try_reserve(1).map_err(|_| Full),
            false => Ok(()),
        }
    }

    pub fn add(&mut self, row: T) -> u32 {
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.rows.push(T::default());
            self.ids() - 1
        });
        self[id] = row;
        id
    }

    pub fn remove(&mut self, id: u32) -> T {
        self.vacant.push(id);
        std::mem::take(&mut self[id])
    }
}

impl<T> ops::Index<u32> for Rows<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: u32) -> &T {
        &self.rows[id as usize]
    }
}

impl<T> ops::IndexMut<u32> for Rows<T> {
    #[inline]
    fn index_mut(&mut self, id: u32) -> &mut T {
        &mut self.rows[id as usize]
    }
}

/// Ids by the hash of their rows.
#[derive(Default)]
pub(super) struct Index(HashTable<u32>);

impl Index {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn find(&self, hash: u64, is_wanted: impl Fn(u32) -> bool) -> Option<u32> {
        self.0.find(hash, |id| is_wanted(*id)).copied()
    }

    /// Makes sure that the next [`insert`](Self::insert) needs no memory.
    pub fn make_room(&mut self, hash: impl Fn(u32) -> u64) -> Result<(), Full> {
        self.0.try_reserve(1, |id| hash(*id)).map_err(|_| Full)
    }

    pub fn insert(&mut self, id: u32, hash: impl Fn(u32) -> u64) {
        self.0.insert_unique(hash(id), id, |id| hash(*id));
    }

    /// Says whether the id was there.
    pub fn remove(&mut self, id: u32, hash: u64) -> bool {
        self.0.find_entry(hash, |other| *other == id).map(|entry| entry.remove()).is_ok()
    }
}
