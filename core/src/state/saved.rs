//! The fields of a saved record. Times are saved as what is left of them, because the monotonic clock
//! does not outlive the process.

use crate::Cause;
use crate::codec::Codec;
use crate::policy::Round;
use crate::time::Wall;

/// Frozen: postcard names no fields, so a change needs a `Version2` beside this. Zero stands for none.
#[derive(Default)]
#[cfg_attr(test, derive(Debug, PartialEq, serde::Serialize, serde::Deserialize))]
pub(crate) struct Version1<'a> {
    /// Unix milliseconds.
    saved_at: u64,
    flags: u8,
    pub(super) run: u32,
    pub(super) round: Round,
    pub(super) opening: u32,
    pub(super) full_week: u16,
    pub(super) lapses_in: u64,
    pub(super) due_in: u64,
    pub(super) requests: u32,
    pub(super) pages: u32,
    pub(super) bytes: u64,
    pub(super) errors: u8,
    pub(super) throttles: u8,
    pub(super) paused_for: u64,
    pub(super) stop_cause: Option<Cause>,
    pub(super) stop_status: u16,
    pub(super) stopped_since: u32,
    pub(super) hold_id: u32,
    pub(super) opted_out_since: u32,
    pub(super) shut_out: [u32; 2],
    pub(super) shut_out_for: u64,
    pub(super) crawl_delay: u32,
    pub notes: &'a [u8],
}

/// The bits of a record's `flags`, from the lowest.
#[derive(Clone, Copy)]
pub(super) enum Bit {
    RunOpen,
    RunStopped,
    StartIsProvisional,
    Held,
    OptedOut,
    Suspended,
    HadFullRun,
    ShutOutOfAll,
}

impl<'a> Version1<'a> {
    pub(super) fn blank(wall: Option<Wall>, crawl_delay: u32, notes: &'a [u8]) -> Self {
        // The latest reading, so that downtime is never taken for longer than it was.
        Self { saved_at: wall.map_or(0, |wall| wall.latest), crawl_delay, notes, ..Self::default() }
    }

    /// Reads or writes every field, in the order of their declaration.
    pub fn pass(&mut self, codec: &mut Codec<'a>) {
        codec.u64(&mut self.saved_at);
        codec.u8(&mut self.flags);
        codec.u32(&mut self.run);
        codec.variant(self.round as u32, &mut self.round);
        codec.u32(&mut self.opening);
        codec.u16(&mut self.full_week);
        codec.u64(&mut self.lapses_in);
        codec.u64(&mut self.due_in);
        codec.u32(&mut self.requests);
        codec.u32(&mut self.pages);
        codec.u64(&mut self.bytes);
        codec.u8(&mut self.errors);
        codec.u8(&mut self.throttles);
        codec.u64(&mut self.paused_for);
        if codec.is_some(self.stop_cause.is_some()) {
            let cause = self.stop_cause.get_or_insert(Cause::Throttled);
            codec.variant(*cause as u32, cause);
        }
        codec.u16(&mut self.stop_status);
        codec.u32(&mut self.stopped_since);
        codec.u32(&mut self.hold_id);
        codec.u32(&mut self.opted_out_since);
        self.shut_out.iter_mut().for_each(|tag| codec.u32(tag));
        codec.u64(&mut self.shut_out_for);
        codec.u32(&mut self.crawl_delay);
        codec.bytes(&mut self.notes);
    }

    pub(super) fn has(&self, bit: Bit) -> bool {
        self.flags >> bit as u8 & 1 == 1
    }

    pub(super) fn set(&mut self, bit: Bit, on: bool) {
        self.flags |= u8::from(on) << bit as u8;
    }

    /// The least time that has passed since it was saved.
    pub(super) fn downtime(&self, wall: Option<Wall>) -> u64 {
        // Both clocks were rounded to a millisecond, which must not shorten a wait.
        let saved_at = self.saved_at.saturating_add(2);
        wall.filter(|_| self.saved_at > 0).map_or(0, |wall| wall.earliest.saturating_sub(saved_at))
    }

    /// Whether its [`downtime`](Self::downtime) can be taken for the real one.
    pub fn is_well_dated(&self, wall: Option<Wall>) -> bool {
        wall.is_some_and(|wall| wall.earliest == wall.latest) && !self.needs_date(wall)
    }

    /// Whether it lacks a believable date, so that no time would pass for it while its site is unloaded.
    pub fn needs_date(&self, wall: Option<Wall>) -> bool {
        wall.is_some_and(|wall| self.saved_at == 0 || self.saved_at > wall.latest)
    }
}
