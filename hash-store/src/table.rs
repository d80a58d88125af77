//! Rows with lasting ids, and indexes that find those ids.

use std::ops;

use mannerly_core::store::Full;

use super::flat::{Flat, Slot};

/// An origin's id is twice a row's, and the gate links rows by their id plus one.
const MOST_ROWS: usize = (u32::MAX / 2) as usize;

/// A removed row stays in place as a default one, until its id is given out again.
#[derive(Default)]
pub(crate) struct Rows<T> {
    rows: Vec<T>,
    vacant: Vec<u32>,
}

impl<T: Default> Rows<T> {
    /// One more than the highest id ever given out.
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

    fn index(&self, id: u32) -> &T {
        &self.rows[id as usize]
    }
}

impl<T> ops::IndexMut<u32> for Rows<T> {
    fn index_mut(&mut self, id: u32) -> &mut T {
        &mut self.rows[id as usize]
    }
}

/// Ids by the hash of their rows.
#[derive(Default)]
pub(crate) struct Index(pub Flat<Link>);

/// A hash, and an id plus one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Link(u32, u32);

impl Slot for Link {
    fn is_vacant(&self) -> bool {
        self.1 == 0
    }
}

impl Index {
    #[inline]
    pub fn find(&self, hash: u32, is_wanted: impl Fn(u32) -> bool) -> Option<u32> {
        self.0
            .find(hash, |link| link.0 == hash && is_wanted(link.1 - 1))
            .ok()
            .map(|at| self.0.slots[at].1 - 1)
    }

    /// Makes sure that the next [`insert`](Self::insert) needs no memory.
    pub fn make_room(&mut self) -> Result<(), Full> {
        self.0.make_room(|link| link.0)
    }

    pub fn insert(&mut self, hash: u32, id: u32) {
        self.0.insert(hash, Link(hash, id + 1));
    }

    /// Says whether the id was there.
    pub fn remove(&mut self, hash: u32, id: u32) -> bool {
        self.0.find(hash, |link| link.1 - 1 == id).map(|at| self.0.remove(at, |link| link.0)).is_ok()
    }
}
