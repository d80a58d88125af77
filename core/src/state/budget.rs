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
    /// How many more requests and pages the saved record counts than were made.
    spare_requests: u8,
    spare_pages: u8,
    /// The requests since the run began, or since its record was read.
    recent_requests: u16,
}

/// What the saved record must cover before a request is sent.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Need {
    pub pages: u32,
    /// The part of the allowance that is charged at once.
    pub bytes: u64,
    pub allowance: u64,
    /// Writes are cheap, so little is reserved ahead.
    pub is_sparing: bool,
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

    /// Counts a request with the bytes that it may read.
    #[inline]
    pub fn charge(&mut self, pages: u32, bytes: u64) {
        self.requests += 1;
        self.pages += pages;
        self.spare_requests = self.spare_requests.saturating_sub(1);
        self.spare_pages = self.spare_pages.saturating_sub(pages as u8).min(self.spare_requests);
        self.recent_requests = self.recent_requests.saturating_add(1);
        self.bytes = self.bytes.saturating_add(bytes);
    }

    /// Lets the request under way read more, and says whether the record changed.
    pub fn charge_more(&mut self, bytes: u64) -> bool {
        self.bytes = self.bytes.saturating_add(bytes);
        let is_short = self.bytes > self.reserved_bytes;
        if is_short {
            self.reserved_bytes = self.bytes;
        }
        is_short
    }

    /// Takes back the charge for a request that never left.
    pub fn refund(&mut self, pages: u32, allowance: u64) {
        self.requests = self.requests.saturating_sub(1);
        self.pages = self.pages.saturating_sub(pages);
        self.spare_requests = self.spare_requests.saturating_add(1);
        self.spare_pages = self.spare_pages.saturating_add(pages as u8);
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
    /// is a small part of the budget. A sparing batch starts small and grows with what was requested since
    /// the last crash, so that many crashes forfeit no more than a few.
    #[inline]
    pub fn reserve(&mut self, need: Need, round: Round, limits: &Limits) -> bool {
        let bytes = self.bytes.saturating_add(need.bytes);
        let is_short = self.spare_requests == 0
            || u32::from(self.spare_pages) < need.pages
            || bytes > self.reserved_bytes;
        if is_short {
            let mut batch = (most_requests(round, limits).min(limits.pages) / 16).clamp(1, 32);
            if need.is_sparing {
                let recent = u32::from(self.recent_requests);
                let was_interrupted = self.requests > recent;
                batch = batch.min(if was_interrupted { 1 } else { 8 } + recent / 8);
            }
            self.spare_requests = batch as u8;
            self.spare_pages = if need.is_sparing { batch - 1 + need.pages } else { batch } as u8;
            let ahead = need.allowance.min(need.bytes.saturating_mul(batch.into())) / 2;
            self.reserved_bytes = bytes.saturating_add(ahead).min(limits.bytes);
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
        let has_reserve = self.spare_requests > 0 || self.spare_pages > 0 || self.reserved_bytes > self.bytes;
        if has_reserve {
            (self.spare_requests, self.spare_pages, self.reserved_bytes) = (0, 0, self.bytes);
        }
        has_reserve
    }

    pub(super) fn write(&self, record: &mut Version1<'_>) {
        record.requests = self.requests.saturating_add(self.spare_requests.into());
        record.pages = self.pages.saturating_add(self.spare_pages.into());
        record.bytes = self.bytes.max(self.reserved_bytes);
    }

    pub(super) fn read(&Version1 { requests, pages, bytes, .. }: &Version1<'_>) -> Self {
        Self { bytes, requests, pages, reserved_bytes: bytes, ..Self::default() }
    }
}
