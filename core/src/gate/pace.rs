//! Gaps: per site, per block and across all sites.

use core::net::IpAddr;

use super::Context;
use crate::policy::Limits;
use crate::state::{Block, padded};
use crate::store::Store;
use crate::{Denial, address};

impl<S: Store> Context<'_, S> {
    #[inline]
    pub(super) fn gap(&self, site: u32, limits: &Limits) -> u64 {
        padded(limits.interval_ms.max(u64::from(self.store.site(site).crawl_delay_ms)))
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
