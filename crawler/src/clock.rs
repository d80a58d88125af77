//! Times as milliseconds.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// Unix time.
pub fn now() -> u64 {
    mannerly_std::unix_ms() + skipped()
}

/// A time that is never set, and stands still while the machine sleeps.
pub fn monotonic() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    millis(START.elapsed()) + skipped()
}

pub fn millis(time: Duration) -> u64 {
    u64::try_from(time.as_millis()).unwrap_or(u64::MAX)
}

#[cfg(not(test))]
fn skipped() -> u64 {
    0
}

#[cfg(test)]
fn skipped() -> u64 {
    SKIPPED.get()
}

#[cfg(test)]
thread_local! {
    /// How far a simulation has put this thread's clocks forward.
    pub static SKIPPED: std::cell::Cell<u64> = const { std::cell::Cell::new(0) };
}
