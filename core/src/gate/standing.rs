//! A site's state, for the operator to read.

use super::Context;
use crate::Refusal;
use crate::state::{Due, Run, Stop};
use crate::store::Store;

/// A site's stops, budget and next visit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Standing {
    /// Why [`Gate::begin_run`](crate::Gate::begin_run) would refuse now; `None` if the site is due.
    pub refusal: Option<Refusal>,
    /// The run that would be resumed.
    pub run: Option<Run>,
    /// The number for [`Command::Release`](crate::Command::Release), while the site is held.
    pub hold: Option<u32>,
    /// What caused the hold, the pause or the end of the last run, while that is in force.
    pub stop: Option<Stop>,
    /// When the site opted out, in Unix seconds; 0 if the time was not known.
    pub opted_out_since: Option<u32>,
    /// The gap in force, Crawl-delay included.
    pub gap_ms: u64,
    /// Requests left in the current or last run.
    pub requests_left: u32,
    /// Pages left in the current or last run; `u32::MAX` without a limit.
    pub pages_left: u32,
    /// Bytes left in the current or last run; `u64::MAX` without a limit.
    pub bytes_left: u64,
    /// How long until a host of the site that could not be reached is tried again.
    pub retry_in_ms: Option<u64>,
}

impl<S: Store> Context<'_, S> {
    pub(super) fn standing(&self, id: u32) -> Standing {
        let mut own = None;
        let limits = self.limits(id, &mut own);
        let site = self.store.site(id);
        let (next, hold) = (self.next_visit(id, limits), site.refusals.hold());
        let stopped = hold.is_some() || site.run.is_stopped() || self.now < site.refusals.paused_until();
        Standing {
            refusal: next.as_ref().err().copied(),
            run: matches!(next, Ok(Due::Continue)).then_some(site.run.current()),
            hold,
            stop: stopped.then(|| site.refusals.last_stop()),
            opted_out_since: site.consent.opted_out_since(),
            gap_ms: limits.interval_ms.max(u64::from(site.crawl_delay_ms)),
            requests_left: site.budget.requests_left(site.run.current().round, limits),
            pages_left: site.budget.pages_left(limits),
            bytes_left: site.budget.bytes_left(limits),
            retry_in_ms: self.retry_at(id).map(|at| at.since(self.now)),
        }
    }
}
