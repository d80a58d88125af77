//! What is left of a site's refusals and errors: a pause, a hold, and the counts that lead to them.

use core::num::NonZeroU16;

use super::Version1;
use super::saved::Bit;
use crate::Cause;
use crate::policy::{Limits, Reaction};
use crate::time::{DAY, Instant, UnixSeconds};

/// A reason to stop, as the server gave it.
#[derive(Clone, Copy)]
pub(crate) struct Incident {
    pub cause: Cause,
    pub status: Option<NonZeroU16>,
    pub retry_after: Option<u64>,
}

impl Incident {
    pub const fn new(cause: Cause) -> Self {
        Self { cause, status: None, retry_after: None }
    }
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

#[derive(Debug, Clone, Default)]
pub(crate) struct Refusals {
    paused_until: Instant,
    errors_in_a_row: u8,
    throttles_in_a_row: u8,
    is_held: bool,
    /// The number of the present or last hold.
    hold: u32,
    /// The last incident, for the operator.
    cause: Option<Cause>,
    status: Option<NonZeroU16>,
    since: Option<UnixSeconds>,
}

impl Refusals {
    /// The state of a site whose record could not be read.
    pub fn hold_unreadable(&mut self, hold: u32) {
        *self = Self { is_held: true, hold, cause: Some(Cause::RecordUnreadable), ..Self::default() };
    }

    #[inline]
    pub fn paused_until(&self) -> Instant {
        self.paused_until
    }

    /// The hold's number, while the site is held.
    #[inline]
    pub fn hold(&self) -> Option<u32> {
        self.is_held.then_some(self.hold)
    }

    pub fn has_errors(&self) -> bool {
        self.errors_in_a_row > 0
    }

    pub fn cause(&self) -> Cause {
        self.cause.unwrap_or(Cause::RecordUnreadable)
    }

    pub fn last_stop(&self) -> Stop {
        Stop {
            cause: self.cause(),
            status: self.status.map(u16::from),
            since: self.since.map(UnixSeconds::get),
        }
    }

    /// Keeps the reason for the operator. That of a hold stays until it is reviewed.
    pub fn note(&mut self, incident: Incident, today: Option<UnixSeconds>) {
        if !self.is_held {
            (self.cause, self.status, self.since) = (Some(incident.cause), incident.status, today);
        }
    }

    pub fn pause(&mut self, now: Instant, time: u64) {
        // A millisecond more, because `now` was rounded down.
        self.paused_until = self.paused_until.max(now + time + u64::from(time > 0));
    }

    pub fn put_on_hold(&mut self) {
        if !self.is_held {
            (self.is_held, self.hold) = (true, self.hold.wrapping_add(1));
        }
    }

    /// Lifts the hold with this number, and says whether there was one.
    pub fn release(&mut self, hold: u32) -> bool {
        hold == self.hold && core::mem::take(&mut self.is_held)
    }

    /// Counts an error, and says whether the row is as long as the policy tolerates.
    ///
    /// A stop does not end the row. The gate also counts errors that the server cannot see, so a fresh
    /// count could let a row that the server does see go on past the limit.
    pub fn count_error(&mut self, limits: &Limits) -> bool {
        self.errors_in_a_row = self.errors_in_a_row.saturating_add(1);
        let reached = self.errors_in_a_row >= limits.error_limit;
        // Otherwise one broken page would be tried for ever.
        if reached && limits.on_errors == Reaction::Pause {
            self.errors_in_a_row = 0;
        }
        reached
    }

    /// Says whether there was a row of errors to end.
    #[inline]
    pub fn end_errors(&mut self) -> bool {
        core::mem::take(&mut self.errors_in_a_row) > 0
    }

    /// Says whether there was a back-off to end.
    #[inline]
    pub fn end_throttling(&mut self) -> bool {
        core::mem::take(&mut self.throttles_in_a_row) > 0
    }

    /// The pause after one more throttling answer in a row.
    pub fn back_off(&mut self, retry_after: Option<u64>, limits: &Limits) -> u64 {
        let doubled = limits.backoff_ms.saturating_mul(1 << self.throttles_in_a_row.min(20));
        self.throttles_in_a_row = self.throttles_in_a_row.saturating_add(1);
        match retry_after {
            // The server's word is taken twice. If that did not help, our own back-off joins in.
            Some(asked) if self.throttles_in_a_row <= 2 => asked,
            _ => doubled.min(DAY.max(limits.backoff_ms)).max(retry_after.unwrap_or(0)),
        }
    }

    pub(super) fn write(&self, record: &mut Version1<'_>, now: Instant) {
        record.set(Bit::Held, self.is_held);
        (record.errors, record.throttles) = (self.errors_in_a_row, self.throttles_in_a_row);
        (record.paused_for, record.hold_id) = (self.paused_until.since(now), self.hold);
        record.stop_cause = self.cause;
        record.stop_status = self.status.map_or(0, u16::from);
        record.stopped_since = self.since.map_or(0, UnixSeconds::get);
    }

    pub(super) fn read(record: &Version1<'_>, after: impl Fn(u64) -> Instant) -> Self {
        Self {
            paused_until: after(record.paused_for),
            errors_in_a_row: record.errors,
            throttles_in_a_row: record.throttles,
            is_held: record.has(Bit::Held),
            hold: record.hold_id,
            cause: record.stop_cause,
            status: NonZeroU16::new(record.stop_status),
            since: UnixSeconds::new(record.stopped_since),
        }
    }
}
