//! The system's clocks, as the gate wants them.

use std::time::{Duration, Instant, SystemTime};

use mannerly_core::Now;

/// Workers' clocks differ a little, and so may one clock before and after a time sync.
pub const CLOCK_SLACK_MS: u64 = 10_000;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Clock {
    started: Instant,
    simulated: Option<fn() -> Now>,
    pub trusted: bool,
}

impl Clock {
    pub fn start(last_saved_at: Option<u64>, simulated: Option<fn() -> Now>) -> Self {
        let mut clock = Self { started: Instant::now(), simulated, trusted: false };
        clock.judge(last_saved_at);
        clock
    }

    /// Trusts the wall clock unless it puts our start before the last save. A slow clock gains no
    /// trust by ticking on, only by being set.
    pub fn judge(&mut self, last_saved_at: Option<u64>) {
        let started_at = unix_ms().saturating_sub(self.monotonic_ms());
        self.trusted = last_saved_at.is_none_or(|saved| started_at + CLOCK_SLACK_MS >= saved);
    }

    pub fn monotonic_ms(&self) -> u64 {
        self.elapsed().as_millis() as u64
    }

    pub fn now(&self) -> Now {
        match self.simulated {
            Some(now) => now(),
            None if self.trusted => Now::new(self.monotonic_ms()).with_wall(unix_ms()),
            None => Now::new(self.monotonic_ms()),
        }
    }

    /// The time left until an instant of the gate's.
    pub fn until(&self, monotonic_ms: u64) -> Duration {
        Duration::from_millis(monotonic_ms).saturating_sub(self.elapsed())
    }

    fn elapsed(&self) -> Duration {
        self.simulated
            .map_or_else(|| self.started.elapsed(), |now| Duration::from_millis(now().monotonic_ms()))
    }
}

/// The system clock in Unix milliseconds.
pub fn unix_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64)
}
