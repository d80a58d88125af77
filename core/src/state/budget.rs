//! What a run has spent, and what its saved record counts as spent.

use super::Version1;
use crate::policy::{Limits, Round};
use crate::{Denial, Kind};

#[derive(Debug, Clone, Copy, Default)]
#[repr(C, packed(4))]
pub(crate) struct Budget {
    bytes: u64,
    requests: u32,
    pages: u32,
    reserved_bytes: u64,
    reserved_requests: u32,
}

#[inline]
fn most_requests(round: Round, limits: &Limits) -> u32 {
    if round == Round::Check { limits.requests.min(limits.check_requests) } else { limits.requests }
}

impl Budget {
    pub fn has_requests(&self) -> bool {
        self.requests > 0
    }

    pub fn has_pages(&self) -> bool {
        self.pages > 0
    }

    pub fn requests_left(&self, round: Round, limits: &Limits) -> u32 {
        most_requests(round, limits).saturating_sub(self.requests)
    }

    /// `u32::MAX` without a limit.
    pub fn pages_left(&self, limits: &Limits) -> u32 {
        if limits.pages == u32::MAX { u32::MAX } else { limits.pages.saturating_sub(self.pages) }
    }

    /// `u64::MAX` without a limit.
    #[inline]
    pub fn bytes_left(&self, limits: &Limits) -> u64 {
        if limits.bytes == u64::MAX { u64::MAX } else { limits.bytes.saturating_sub(self.bytes) }
    }

    #[inline]
    pub fn check(&self, kind: Kind, round: Round, limits: &Limits) -> Result<(), Denial> {
        if self.requests >= most_requests(round, limits) {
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

    /// Counts a request with its whole byte allowance.
    #[inline]
    pub fn charge(&mut self, pages: u32, allowance: u64) {
        self.requests += 1;
        self.pages += pages;
        self.bytes = self.bytes.saturating_add(allowance);
    }

    /// Takes back the charge for a request that never left.
    pub fn refund(&mut self, pages: u32, allowance: u64) {
        self.requests = self.requests.saturating_sub(1);
        self.pages = self.pages.saturating_sub(pages);
        self.settle(allowance, 0);
    }

    /// Counts the bytes that were used in place of the allowance.
    #[inline]
    pub fn settle(&mut self, allowance: u64, used: u64) {
        self.bytes = self.bytes.saturating_sub(allowance).saturating_add(used);
    }

    /// Makes the saved record cover one more request, and says whether the record changed.
    ///
    /// It covers a batch, to spare flash and SD cards. A crash forfeits the rest of the batch, so that
    /// is a small part of the budget.
    #[inline]
    pub fn reserve(&mut self, allowance: u64, round: Round, limits: &Limits) -> bool {
        let bytes = self.bytes.saturating_add(allowance);
        let is_short = self.requests >= self.reserved_requests || bytes > self.reserved_bytes;
        if is_short {
            let batch = (most_requests(round, limits).min(limits.pages) / 16).clamp(1, 32);
            self.reserved_requests = self.requests.saturating_add(batch);
            self.reserved_bytes = bytes.saturating_add(allowance / 2).min(limits.bytes);
        }
        is_short
    }

    /// A download may reserve the whole byte budget, and a crash after it must not forfeit that much.
    /// Says whether the record changed.
    pub fn return_large_reserve(&mut self, limits: &Limits) -> bool {
        let is_large = self.reserved_bytes.saturating_sub(self.bytes) > limits.bytes / 4;
        if is_large {
            self.reserved_bytes = self.bytes;
        }
        is_large
    }

    /// Says whether the record changed.
    pub fn unreserve(&mut self) -> bool {
        let has_reserve = self.reserved_requests > self.requests || self.reserved_bytes > self.bytes;
        if has_reserve {
            (self.reserved_requests, self.reserved_bytes) = (self.requests, self.bytes);
        }
        has_reserve
    }

    pub(super) fn write(&self, record: &mut Version1<'_>) {
        // A crash forfeits what was reserved, and any reserved request may have been a page.
        let unspent = self.reserved_requests.saturating_sub(self.requests);
        record.requests = self.requests.saturating_add(unspent);
        record.pages = self.pages.saturating_add(unspent);
        record.bytes = self.bytes.max(self.reserved_bytes);
    }

    pub(super) fn read(&Version1 { requests, pages, bytes, .. }: &Version1<'_>) -> Self {
        Self { bytes, requests, pages, reserved_bytes: bytes, reserved_requests: requests }
    }
}
