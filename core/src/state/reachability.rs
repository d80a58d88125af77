//! How connecting to one origin has gone.

use crate::time::{Instant, SECOND, seconds};

/// How often one fetch goes through a host's addresses, 1, 2 and 4 seconds apart. That outlasts the
/// restart of a web server.
const ROUNDS_PER_FETCH: u8 = 4;
/// The pause stops doubling at 17 minutes.
const MOST_DOUBLINGS: u8 = 10;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Reachability {
    /// Whole seconds keep an origin's row small.
    retry_at_second: u32,
    /// Which of the host's addresses to try. It stays with one that works.
    address: u8,
    /// How many addresses have failed in this round.
    failed_addresses: u8,
    /// How many times in a row all addresses have failed.
    failed_rounds: u8,
}

impl Reachability {
    pub fn retry_at(self) -> Instant {
        Instant::from_ms(u64::from(self.retry_at_second) * SECOND)
    }

    pub fn is_unreachable(self) -> bool {
        self.failed_rounds > 0
    }

    /// Whether a fetch should try again, rather than give up.
    pub fn is_worth_retrying(self) -> bool {
        self.failed_addresses > 0 || self.failed_rounds < ROUNDS_PER_FETCH
    }

    /// The place of the address to try among `count`.
    pub fn address(self, count: u8) -> Option<usize> {
        self.address.checked_rem(count).map(usize::from)
    }

    pub fn fail(&mut self, now: Instant, addresses: u8) {
        self.address = self.address.wrapping_add(1).checked_rem(addresses).unwrap_or(0);
        self.failed_addresses += 1;
        if self.failed_addresses >= addresses {
            let pause = 1 << self.failed_rounds.min(MOST_DOUBLINGS);
            self.retry_at_second = seconds((now + SECOND / 2).ms()).saturating_add(pause);
            (self.failed_addresses, self.failed_rounds) = (0, self.failed_rounds.saturating_add(1));
        }
    }

    #[inline]
    pub fn succeed(&mut self) {
        *self = Self { address: self.address, ..Self::default() };
    }

    /// Makes fetches give up until then, or for the longest pause if that is shorter.
    pub fn defer(&mut self, now: Instant, until: Instant) {
        if now < until {
            self.retry_at_second =
                seconds(until.min(now + (SECOND << MOST_DOUBLINGS)).ms()).saturating_add(1);
            (self.failed_addresses, self.failed_rounds) = (0, self.failed_rounds.max(ROUNDS_PER_FETCH));
        }
    }
}
