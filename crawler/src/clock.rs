//! Times as Unix milliseconds.

use std::time::Duration;

pub use mannerly_std::unix_ms as now;

pub fn millis(time: Duration) -> u64 {
    u64::try_from(time.as_millis()).unwrap_or(u64::MAX)
}
