//! A hash table for the lookups of every decision.
//!
//! hashbrown keeps tags apart from entries, which makes two trips to memory once a table outgrows the
//! cache. Here a search starts at one address, which is known from the hash alone and can be prefetched.

use mannerly_core::store::Full;
use prefetch_index::prefetch_index;

/// An entry. Its default is a vacant slot.
pub(crate) trait Slot: Copy + Default {
    fn is_vacant(&self) -> bool;
}

/// Linear probing. A fifth of the slots or more is vacant, so every search ends soon.
pub(crate) struct Flat<T> {
    pub slots: Vec<T>,
    pub len: usize,
}

impl<T: Slot> Default for Flat<T> {
    fn default() -> Self {
        Self { slots: vec![T::default(); 8], len: 0 }
    }
}

impl<T: Slot> Flat<T> {
    fn home(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.slots.len() as u64) >> 32) as usize
    }

    fn next(&self, at: usize) -> usize {
        if at + 1 == self.slots.len() { 0 } else { at + 1 }
    }

    #[inline]
    pub fn prefetch(&self, hash: u32) {
        prefetch_index(&self.slots, self.home(hash));
        prefetch_index(&self.slots, self.home(hash) + 3);
    }

    /// The place of the wanted entry, or else of the vacant slot that ends the search.
    #[inline]
    pub fn find(&self, hash: u32, is_wanted: impl Fn(&T) -> bool) -> Result<usize, usize> {
        let mut at = self.home(hash);
        while !self.slots[at].is_vacant() {
            if is_wanted(&self.slots[at]) {
                return Ok(at);
            }
            at = self.next(at);
        }
        Err(at)
    }

    /// Must come before each [`insert`](Self::insert).
    pub fn make_room(&mut self, hash: impl Fn(&T) -> u32) -> Result<(), Full> {
        if self.len >= self.slots.len() / 5 * 4 {
            let (mut slots, size) = (Vec::new(), self.slots.len() + self.slots.len() / 2);
            u32::try_from(size).ok().and_then(|_| slots.try_reserve_exact(size).ok()).ok_or(Full)?;
            slots.resize(size, T::default());
            let old = std::mem::replace(self, Self { slots, len: 0 });
            for entry in old.slots.into_iter().filter(|entry| !entry.is_vacant()) {
                self.insert(hash(&entry), entry);
            }
        }
        Ok(())
    }

    pub fn insert(&mut self, hash: u32, entry: T) -> usize {
        let (Ok(at) | Err(at)) = self.find(hash, |_| false);
        self.slots[at] = entry;
        self.len += 1;
        at
    }

    /// Moves later entries up, so that no search ends at the hole.
    pub fn remove(&mut self, mut hole: usize, hash: impl Fn(&T) -> u32) {
        let size = self.slots.len();
        let mut at = self.next(hole);
        while !self.slots[at].is_vacant() {
            let steps_from = |start: usize| (at + size - start) % size;
            if steps_from(self.home(hash(&self.slots[at]))) >= steps_from(hole) {
                self.slots[hole] = self.slots[at];
                hole = at;
            }
            at = self.next(at);
        }
        self.slots[hole] = T::default();
        self.len -= 1;
    }

    /// Shows `keep` each entry once.
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool, hash: impl Fn(&T) -> u32) {
        // No search passes a vacant slot, so from there on an entry can only move to a place already seen.
        let (Ok(start) | Err(start)) = self.find(0, |_| false);
        for at in (start..self.slots.len()).chain(0..start) {
            let entry = std::mem::take(&mut self.slots[at]);
            if !entry.is_vacant() {
                self.len -= 1;
                if keep(&entry) {
                    self.insert(hash(&entry), entry);
                }
            }
        }
    }
}
