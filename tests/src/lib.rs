//! Loopback shops and other helpers for the whole-system tests.

mod reply;
mod shop;
mod workdir;

pub use mannerly_sim as sim;
pub use reply::Reply;
pub use shop::{Hit, Shop, shortest_gap};
pub use workdir::{Output, Workdir, binary};

/// Polls until `condition` holds, and fails the test after a minute.
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let started = std::time::Instant::now();
    while !condition() {
        assert!(started.elapsed().as_secs() < 60, "gave up waiting until {what}");
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}
