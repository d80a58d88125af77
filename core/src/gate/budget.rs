//! What a run may spend, and reserving it ahead on disk.

use super::Turn;
use crate::policy::{Limits, Round};
use crate::store::{Flag, Site, Store};
use crate::{Denial, Kind};

impl Site {
    #[inline]
    pub(super) fn request_budget(&self, limits: &Limits) -> u32 {
        if self.round == Round::Check { limits.requests.min(limits.check_requests) } else { limits.requests }
    }

    #[inline]
    pub(super) fn check_budget(&self, kind: Kind, limits: &Limits) -> Result<(), Denial> {
        if self.requests >= self.request_budget(limits) {
            Err(Denial::RequestBudget)
        } else if self.bytes >= limits.bytes {
            Err(Denial::ByteBudget)
        } else if kind.counts_as_page() && self.pages >= limits.pages {
            Err(Denial::PageBudget)
        } else if kind == Kind::Probe && self.requests >= limits.probe_requests {
            Err(Denial::ProbeBudget)
        } else {
            Ok(())
        }
    }
}

impl<S: Store> Turn<'_, S> {
    /// Makes the saved record cover one more request of up to `allowance` bytes.
    ///
    /// It covers a batch, to spare flash and SD cards. A crash forfeits the rest of the batch, so that
    /// is a small part of the budget.
    #[inline]
    pub(super) fn reserve(&mut self, id: u32, allowance: u64, limits: &Limits) {
        let site = self.store.site_mut(id);
        let bytes = site.bytes.saturating_add(allowance);
        if site.requests >= site.reserved_requests || bytes > site.reserved_bytes {
            let batch = (site.request_budget(limits).min(limits.pages) / 16).clamp(1, 32);
            site.reserved_requests = site.requests.saturating_add(batch);
            site.reserved_bytes = bytes.saturating_add(allowance / 2).min(limits.bytes);
            self.changed(id);
        }
    }

    /// A download may reserve the whole byte budget. A crash after it must not forfeit that much.
    pub(super) fn return_large_reserve(&mut self, id: u32, limits: &Limits) {
        let site = self.store.site_mut(id);
        if site.reserved_bytes.saturating_sub(site.bytes) > limits.bytes / 4 {
            site.reserved_bytes = site.bytes;
            self.changed(id);
        }
    }

    pub(super) fn rest(&mut self, id: u32) {
        self.unreserve(id);
        let site = self.store.site(id);
        // Otherwise a machine that restarts more often than a wait is long would wait for ever.
        if self.wall.is_none() && site.is(Flag::Recorded) {
            self.changed(id);
        }
    }

    pub(super) fn unreserve(&mut self, id: u32) {
        let site = self.store.site_mut(id);
        if site.reserved_requests > site.requests || site.reserved_bytes > site.bytes {
            (site.reserved_requests, site.reserved_bytes) = (site.requests, site.bytes);
            self.changed(id);
        }
    }
}
