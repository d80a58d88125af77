//! The tables under `HashStore`, in ways that the store's own tests cannot reach.

#![allow(dead_code, reason = "the store uses the rest")]

#[path = "../src/flat.rs"]
mod flat;
#[path = "../src/keys.rs"]
mod keys;
#[path = "../src/pool.rs"]
mod pool;
#[path = "../src/table.rs"]
mod table;

use std::collections::BTreeSet;

use flat::{Flat, Slot};
use pool::Pool;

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
        assert_eq!(table.len, set.len());
    }
}

#[test]
fn released_room_is_used_again() {
    let mut pool = Pool::default();
    let mut fill_and_empty = |byte: u8| {
        let held: Vec<_> = (1..300).map(|length| pool.hold(&vec![byte; length]).unwrap()).collect();
        for (at, string) in held.into_iter().enumerate() {
            assert_eq!(pool.get(string), vec![byte; at + 1]);
            pool.release(string);
        }
        pool.units.len()
    };
    assert_eq!(fill_and_empty(1), fill_and_empty(2));
}
