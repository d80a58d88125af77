//! One request at a time, and a gap after each.

use super::Serial;
use crate::time::Instant;
use crate::{Delay, Wait};

/// How soon to ask again about a busy site whose gap is shorter than this.
const SHORTEST_POLL: u64 = 10;

/// A gap with room for the clock's rounding, and for a server's clock that runs at another rate.
#[cfg_attr(not(target_os = "none"), inline)]
#[cfg_attr(target_os = "none", inline(never))]
pub(crate) const fn padded(gap: u64) -> u64 {
    if gap == 0 { 0 } else { gap.saturating_add(gap / 256 + 2) }
}

/// The pace of one address block. Sites, and all sites together, are paced by the same rule.
#[derive(Debug, Clone, Copy, Default)]
pub struct Block {
    /// When the next request may start. During a request it assumes the worst: the deadline.
    free_at: Instant,
    permit: Option<Serial>,
}

impl Block {
    #[inline]
    pub(crate) fn free_at(&self) -> Instant {
        self.free_at
    }

    #[inline]
    pub(crate) fn is_busy(&self) -> bool {
        self.permit.is_some()
    }

    /// Keeps the next request at least `gap` after `since`.
    #[inline]
    pub(crate) fn rest(&mut self, since: Instant, gap: u64) {
        self.free_at = self.free_at.max(since + gap);
    }

    #[inline]
    pub(crate) fn check(&self, now: Instant, gap: u64, why: Delay) -> Result<(), Wait> {
        if now >= self.free_at {
            Ok(())
        } else if self.is_busy() {
            // The request may end at any moment, and the gap comes after it. So asking again in one
            // gap's time is never late, and the driver needs no wake-up when a request ends.
            Err(Wait::new((now + gap.max(SHORTEST_POLL)).min(self.free_at), Delay::Busy))
        } else {
            Err(Wait::new(self.free_at, why))
        }
    }

    #[inline]
    pub(crate) fn occupy(&mut self, permit: Serial, deadline: Instant, gap: u64) {
        *self = Self { free_at: deadline + gap.max(1), permit: Some(permit) };
    }

    /// Ends a request. One that had expired can only push the next further away.
    #[inline]
    pub(crate) fn release(&mut self, permit: Serial, now: Instant, gap: u64) {
        if self.permit == Some(permit) {
            *self = Self::default();
        }
        self.rest(now, gap);
    }

    /// Forgets a permit that was never finished, and says whether there was one.
    #[inline]
    pub(crate) fn expire(&mut self, now: Instant) -> bool {
        self.permit.take_if(|_| now >= self.free_at).is_some()
    }
}
