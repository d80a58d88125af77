//! The keyed hash of one store.

use std::hash::{BuildHasher, Hasher, RandomState};

use foldhash::SharedSeed;
use foldhash::fast::FoldHasher;

/// Secret keys from the operating system, so that nobody can prepare names that collide. No hash and
/// no table's order ever leaves the store.
pub(super) struct Keys {
    first: u64,
    rest: SharedSeed,
}

impl Default for Keys {
    fn default() -> Self {
        let random = RandomState::new();
        Self { first: random.hash_one(0), rest: SharedSeed::from_u64(random.hash_one(1)) }
    }
}

impl Keys {
    #[inline]
    pub fn hash(&self, number: u64, bytes: &[u8]) -> u64 {
        let mut hasher = FoldHasher::with_seed(self.first, &self.rest);
        hasher.write(bytes);
        hasher.write_u64(number);
        hasher.finish()
    }

    #[inline]
    pub fn hash_number(&self, number: u64) -> u64 {
        let mut hasher = FoldHasher::with_seed(self.first, &self.rest);
        hasher.write_u64(number);
        hasher.finish()
    }
}
