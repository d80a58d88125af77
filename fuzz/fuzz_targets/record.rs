//! A saved record without its checksum.
#![no_main]

use mannerly_core::Policy;
use mannerly_core::policy::{Reaction, Terms};
use mannerly_fuzz::{SITE, crawl, seal};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut policy = Policy::new("Bot", "Bot").unwrap();
    policy.limits.on_throttle = Reaction::Pause;
    policy.limits.hold_on_robots_change = true;
    let saved = crawl(policy.clone(), Some(&seal(SITE, input)), &Terms::default());
    crawl(policy, saved.as_deref(), &Terms::default());
});
