//! The keyed hash of one store.

use std::hash::{BuildHasher, Hasher, RandomState};

/// Secret keys, so that nobody can prepare collisions: SipHash for names, and a cheaper hash for blocks.
#[derive(Default)]
pub(crate) struct Keys(RandomState, foldhash::quality::RandomState);

impl Keys {
    #[inline]
    pub fn hash(&self, bytes: &[u8]) -> u64 {
        let mut hasher = self.0.build_hasher();
        hasher.write(bytes);
        hasher.finish()
    }

    /// Spreads one host's origins by their port and scheme, which spares hashing those.
    #[inline]
    pub fn origin(&self, https: bool, host: &[u8], port: u16) -> u32 {
        let hash = self.hash(host);
        let variant = u32::from(port) << 1 | u32::from(https);
        (hash as u32).wrapping_add(variant.wrapping_mul((hash >> 32) as u32 | 1))
    }

    #[inline]
    pub fn block(&self, key: u64) -> u32 {
        self.1.hash_one(key) as u32
    }
}
