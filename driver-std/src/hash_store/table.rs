//! Rows with lasting ids, and an index over them.

use std::ops::{Index, IndexMut};

use hashbrown::HashTable;
use mannerly_core::store::Full;

/// A removed row stays in place as a default one, until its id is given out again.
#[derive(Default)]
pub(super) struct Table<T> {
    rows: Vec<T>,
    vacant: Vec<u32>,
    index: HashTable<u32>,
}

impl<T: Default> Table<T> {
    /// One more than the highest id ever given out.
    #[inline]
    pub fn ids(&self) -> u32 {
        self.rows.len() as u32
    }

    pub fn len(&self) -> usize {
        self.index.len()
    }

    #[inline]
    pub fn find(&self, hash: u64, is_wanted: impl Fn(&T) -> bool) -> Option<u32> {
        self.index.find(hash, |id| is_wanted(&self[*id])).copied()
    }

    /// Makes sure that the next [`add`](Self::add) needs no memory.
    pub fn make_room(&mut self, hash: impl Fn(&T) -> u64) -> Result<(), Full> {
        if self.vacant.is_empty() {
            // The gate links rows by their id plus one.
            if self.ids() == u32::MAX - 1 {
                return Err(Full);
            }
            self.rows.try_reserve(1).map_err(|_| Full)?;
        }
        self.index.try_reserve(1, |id| hash(&self.rows[*id as usize])).map_err(|_| Full)
    }

    pub fn add(&mut self, row: T, hash: impl Fn(&T) -> u64) -> u32 {
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.rows.push(T::default());
            self.ids() - 1
        });
        self[id] = row;
        self.index.insert_unique(hash(&self[id]), id, |id| hash(&self.rows[*id as usize]));
        id
    }

    /// The row, unless it was removed before.
    pub fn remove(&mut self, id: u32, hash: impl Fn(&T) -> u64) -> Option<T> {
        self.index.find_entry(hash(&self[id]), |other| *other == id).ok()?.remove();
        self.vacant.push(id);
        Some(std::mem::take(&mut self[id]))
    }
}

impl<T> Index<u32> for Table<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: u32) -> &T {
        &self.rows[id as usize]
    }
}

impl<T> IndexMut<u32> for Table<T> {
    #[inline]
    fn index_mut(&mut self, id: u32) -> &mut T {
        &mut self.rows[id as usize]
    }
}
