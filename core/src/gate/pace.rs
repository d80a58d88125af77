//! Gaps: per site, per block and across all sites.

use core::net::IpAddr;

use super::Turn;
use crate::policy::Limits;
use crate::store::{Block, Store};
use crate::{Delay, Denial, Wait, address};

/// How soon to ask again about a busy site whose gap is shorter than this.
const SHORTEST_POLL: u64 = 10;

/// A gap with room for the clock's rounding, and for a server's clock that runs at another rate.
#[inline]
pub(super) const fn padded(gap: u64) -> u64 {
    if gap == 0 { 0 } else { gap.saturating_add(gap / 256 + 2) }
}

impl Block {
    /// Keeps the next request at least `gap` after `since`.
    #[inline]
    pub(super) fn rest(&mut self, since: u64, gap: u64) {
        self.free_at = self.free_at.max(since.saturating_add(gap));
    }

    #[inline]
    pub(super) fn check(&self, now: u64, gap: u64, why: Delay) -> Result<(), Wait> {
        if now >= self.free_at {
            Ok(())
        } else if self.flight == 0 {
            Err(Wait { until_ms: self.free_at, why })
        } else {
            // The request may end at any moment, and the gap comes after it. So asking again in one
            // gap's time is never late, and the driver needs no wake-up when a request ends.
            Err(Wait {
                until_ms: now.saturating_add(gap.max(SHORTEST_POLL)).min(self.free_at),
                why: Delay::Busy,
            })
        }
    }

    #[inline]
    pub(super) fn occupy(&mut self, serial: u32, deadline: u64, gap: u64) {
        *self = Self { free_at: deadline.saturating_add(gap.max(1)), flight: serial };
    }

    /// Ends a request. One that had expired can only push the next further away.
    #[inline]
    pub(super) fn release(&mut self, serial: u32, now: u64, gap: u64) {
        if self.flight == serial {
            *self = Self::default();
        }
        self.rest(now, gap);
    }
}

impl<S: Store> Turn<'_, S> {
    #[inline]
    pub(super) fn gap(&self, site: u32, limits: &Limits) -> u64 {
        padded(limits.interval_ms.max(u64::from(self.store.site(site).crawl_delay)))
    }

    #[inline]
    pub(super) fn global_gap(&self) -> u64 {
        padded(self.policy.limits.interval_ms)
    }

    #[inline]
    pub(super) fn block_gap(&self) -> u64 {
        padded(self.policy.block_interval_ms)
    }

    /// The block of an address, if the policy paces blocks.
    #[inline]
    pub(super) fn block(&mut self, address: IpAddr) -> Result<Option<&mut Block>, Denial> {
        let gap = self.block_gap();
        if gap == 0 {
            return Ok(None);
        }
        let block = self.store.block(address::block_of(address)).map_err(|_| Denial::StoreFull)?;
        block.rest(self.shared.started_at, gap);
        Ok(Some(block))
    }

    pub(super) fn take_over(&mut self, address: Option<IpAddr>) -> Result<(), Denial> {
        let (now, block_gap, global_gap) = (self.now, self.block_gap(), self.global_gap());
        match address {
            Some(address) => self.block(address)?.into_iter().for_each(|block| block.rest(now, block_gap)),
            None => self.shared.global.rest(now, global_gap),
        }
        Ok(())
    }
}
