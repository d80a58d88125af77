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
    /// The system clock at the last [`now`](Self::now), trusted or not. It is read once a millisecond.
    pub unix_ms: u64,
    pub read_at: u64,
}

impl Clock {
    pub fn start(last_saved_at: Option<u64>, simulated: Option<fn() -> Now>) -> Self {
        let mut clock = Self { started: Instant::now(), simulated, trusted: false, unix_ms: 0, read_at: 0 };
        clock.judge(last_saved_at);
        clock
    }

    /// Trusts the wall clock unless it puts our start before the last save. A slow clock gains no
    /// trust by ticking on, only by being set.
    pub fn judge(&mut self, last_saved_at: Option<u64>) {
        (self.read_at, self.unix_ms) = (self.monotonic_ms(), unix_ms());
        let started_at = self.unix_ms.saturating_sub(self.read_at);
        self.trusted = last_saved_at.is_none_or(|saved| started_at + CLOCK_SLACK_MS >= saved);
    }

    pub fn monotonic_ms(&self) -> u64 {
        self.elapsed().as_millis() as u64
    }

    pub fn now(&mut self) -> Now {
        let monotonic_ms = self.monotonic_ms();
        if self.read_at != monotonic_ms {
            (self.read_at, self.unix_ms) = (monotonic_ms, unix_ms());
        }
        match self.simulated {
            Some(now) => now(),
            None if self.trusted => Now::new(monotonic_ms).with_wall(self.unix_ms),
            None => Now::new(monotonic_ms),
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
