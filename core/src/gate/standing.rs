//! A site's state, for the operator to read.

use super::Turn;
use super::runs::{Due, Run};
use crate::store::{Flag, Store};
use crate::{Cause, Refusal};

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
}

/// What stopped a site.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stop {
    /// The reason.
    pub cause: Cause,
    /// The status of the response, if there was one.
    pub status: Option<u16>,
    /// When it happened, in Unix seconds, if the time was known.
    pub since: Option<u32>,
}

impl<S: Store> Turn<'_, S> {
    pub(super) fn standing(&self, id: u32) -> Standing {
        let mut own = None;
        let limits = self.limits(id, &mut own);
        let site = self.store.site(id);
        let next = self.next_visit(id, limits);
        let stopped = site.is(Flag::Held) || site.is(Flag::RunStopped) || self.now < site.paused_until;
        Standing {
            refusal: next.as_ref().err().copied(),
            run: matches!(next, Ok(Due::Continue)).then_some(Run { number: site.run, round: site.round }),
            hold: site.is(Flag::Held).then_some(site.hold_id),
            stop: stopped.then(|| Stop {
                cause: site.cause(),
                status: (site.stop_status > 0).then_some(site.stop_status),
                since: (site.stopped_since > 0).then_some(site.stopped_since),
            }),
            opted_out_since: site.is(Flag::OptedOut).then_some(site.opted_out_since),
            gap_ms: limits.interval_ms.max(u64::from(site.crawl_delay)),
            requests_left: site.request_budget(limits).saturating_sub(site.requests),
            pages_left: limits.pages
                - if limits.pages == u32::MAX { 0 } else { site.pages.min(limits.pages) },
            bytes_left: limits.bytes
                - if limits.bytes == u64::MAX { 0 } else { site.bytes.min(limits.bytes) },
        }
    }
}
