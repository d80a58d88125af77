//! The hash table under `HashStore`, with hashes that the store's own tests cannot choose.

#[allow(dead_code, reason = "the store uses the rest")]
#[path = "../src/hash_store/flat.rs"]
mod flat;

use std::collections::BTreeSet;

use flat::{Flat, Slot};

impl Slot for u32 {
    fn is_vacant(&self) -> bool {
        *self == 0
    }
}

#[test]
fn holds_what_a_set_holds_although_hashes_collide_and_wrap_around() {
    let hash = |key: &u32| u32::MAX - key % 7 * (u32::MAX / 8);
    let (mut table, mut set) = (Flat::<u32>::default(), BTreeSet::new());
    for step in 1..3000u32 {
        let key = 1 + (step.wrapping_mul(step).wrapping_mul(0x9e37_79b1) >> 26);
        if let Ok(at) = table.find(hash(&key), |other| *other == key) {
            assert!(set.remove(&key));
            table.remove(at, hash);
        } else {
            assert!(set.insert(key));
            table.make_room(hash).unwrap();
            table.insert(hash(&key), key);
        }
        if step % 100 == 0 {
            let mut seen = BTreeSet::new();
            table.retain(|key| seen.insert(*key) && key % 3 > 0, hash);
            assert_eq!(seen, set);
            set.retain(|key| key % 3 > 0);
        }
        assert_eq!(table.len(), set.len());
    }
}
