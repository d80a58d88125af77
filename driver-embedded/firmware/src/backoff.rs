//! Growing pauses between tries to reach the time server or the broker.

use embassy_time::{Duration, Instant};

const LONGEST: Duration = Duration::from_secs(300);

pub struct Backoff {
    shortest: Duration,
    next: Duration,
}

impl Backoff {
    pub fn new(shortest: Duration) -> Self {
        Self { shortest, next: shortest }
    }

    pub fn next_try(&mut self) -> Instant {
        let pause = self.next;
        self.next = (pause * 2).min(LONGEST);
        Instant::now() + pause
    }

    pub fn reset(&mut self) {
        self.next = self.shortest;
    }
}
