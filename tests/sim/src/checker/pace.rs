//! Gaps per site, per block and across all sites.

use super::{Answer, Checker, Hit, Verdict, ensure};
use crate::MINUTE;

/// When the next request may arrive; never, while one is under way.
pub(super) struct Pace {
    sites: Vec<u64>,
    /// The same for a slow server's longer gap.
    stretched: Vec<u64>,
    /// By the third byte of the address, since all share the first two.
    blocks: [u64; 256],
    all: u64,
}

impl Pace {
    pub fn new(sites: usize) -> Self {
        Self { sites: vec![0; sites], stretched: vec![0; sites], blocks: [0; 256], all: 0 }
    }
}

impl Checker<'_> {
    pub(super) fn check_pace(&mut self, hit: Hit<'_>) -> Verdict {
        let take = |free_at: &mut u64| hit.at >= std::mem::replace(free_at, u64::MAX);
        ensure(take(&mut self.pace.sites[hit.site]), "within the site's gap")?;
        // A stretch is not saved. A crawler that has forgotten it starts with robots.txt.
        ensure(
            hit.at >= self.pace.stretched[hit.site] || hit.resource.is_robots(),
            "within the stretched gap",
        )?;
        ensure(take(self.block(hit)) || self.policy.block_interval_ms == 0, "within the block's gap")?;
        ensure(take(&mut self.pace.all) || !self.policy.one_at_a_time, "within the gap across all sites")
    }

    pub(super) fn free_block(&mut self, hit: Hit<'_>) {
        *self.block(hit) = hit.at + self.policy.block_interval_ms;
    }

    pub(super) fn free_site(&mut self, hit: Hit<'_>, answer: Answer<'_>) {
        let limits = &self.policy.limits;
        let interval =
            self.world.sites[hit.site].tightened.map_or(limits.interval_ms, |(interval, _)| interval);
        self.pace.sites[hit.site] = hit.at + interval.max(self.robots.crawl_delay(hit.site));
        self.pace.all = hit.at + limits.interval_ms;
        let latency = answer.head_at.map_or(0, |head_at| head_at - answer.arrived_at);
        self.pace.stretched[hit.site] = hit.at + (latency * u64::from(limits.stretch)).min(MINUTE);
        if answer.head_at.is_none() {
            self.free_block(hit);
        }
    }

    fn block(&mut self, hit: Hit<'_>) -> &mut u64 {
        &mut self.pace.blocks[usize::from(self.world.sites[hit.site].address.octets()[2])]
    }
}
