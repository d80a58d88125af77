//! The rows of the three tables. Only the gate looks inside them.

use crate::Cause;
use crate::policy::Round;

/// A row's id with its birth number, which tells it from a later row under the same id.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Handle {
    pub id: u32,
    pub born: u32,
}

/// The pace of one address block. Sites, and all sites together, are paced by the same rule.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C, packed(4))]
pub struct Block {
    /// When the next request may start. During a request it assumes the worst: the deadline.
    pub(crate) free_at: u64,
    /// The serial of the permit that is out; 0 for none.
    pub(crate) flight: u32,
}

#[derive(Debug, Clone, Copy)]
#[repr(u16)]
pub(crate) enum Flag {
    // Saved records hold the low byte.
    RunOpen = 1,
    RunStopped = 1 << 1,
    /// The run has had no answer yet, so its start time is not settled.
    RunUnanchored = 1 << 2,
    Held = 1 << 3,
    OptedOut = 1 << 4,
    Suspended = 1 << 5,
    /// A full run has begun, and no hold has come since.
    Swept = 1 << 6,
    /// More targets refused this owner than `shut_out` can name.
    ShutOutOfAll = 1 << 7,

    /// Changed since the last confirmed write.
    Unsaved = 1 << 8,
    Queued = 1 << 9,
    /// A record exists, so that whoever admits the site next waits a gap.
    Recorded = 1 << 10,
    HasLimits = 1 << 11,
    HasChain = 1 << 12,
    HasExcluded = 1 << 13,
    /// The store had no room for the site's terms or notes.
    Incomplete = 1 << 14,
    /// The row is a chain's, and `pace.flight` counts the permits that its sites hold.
    Chain = 1 << 15,
}

/// One site's state. The fields that every decision reads come first, to lie close together.
#[derive(Debug, Clone, Default)]
#[repr(C)]
pub struct Site {
    pub(crate) pace: Block,
    /// 0 for a vacant row.
    pub(crate) born: u32,
    pub(crate) paused_until: u64,
    /// When the run is over, even if nobody ends it.
    pub(crate) run_lapses_at: u64,
    pub(crate) bytes: u64,
    pub(crate) requests: u32,
    pub(crate) pages: u32,
    pub(crate) run: u32,
    /// robots.txt counts for this run only if it was read by a later permit than this one.
    pub(crate) run_serial: u32,
    pub(crate) crawl_delay: u32,
    pub(crate) flags: u16,
    pub(crate) errors: u8,
    pub(crate) throttles: u8,
    pub(crate) round: Round,

    pub(crate) stop_cause: Option<Cause>,
    pub(crate) stop_status: u16,
    pub(crate) full_week: u16,
    pub(crate) revision: u16,
    /// When the next full run may begin.
    pub(crate) due_at: u64,
    /// What the saved record counts as spent.
    pub(crate) reserved_bytes: u64,
    pub(crate) reserved_requests: u32,
    /// The window's opening that the run belongs to.
    pub(crate) opening: u32,
    pub(crate) hold_id: u32,
    /// Unix seconds; 0 when unknown.
    pub(crate) stopped_since: u32,
    pub(crate) opted_out_since: u32,
    /// Checksums of the other targets that refused this owner; 0 for none.
    pub(crate) shut_out: [u32; 2],
    /// Monotonic seconds; until then `shut_out` outlasts the run.
    pub(crate) shut_out_until: u32,
    /// Links are ids plus one, with 0 for the end.
    pub(crate) next_unsaved: u32,
    pub(crate) first_origin: u32,
}

impl Site {
    #[inline]
    pub(crate) fn is(&self, flag: Flag) -> bool {
        self.flags & flag as u16 != 0
    }

    #[inline]
    pub(crate) fn set(&mut self, flag: Flag, on: bool) {
        self.flags = if on { self.flags | flag as u16 } else { self.flags & !(flag as u16) };
    }

    pub(crate) fn cause(&self) -> Cause {
        self.stop_cause.unwrap_or(Cause::RecordUnreadable)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum RobotsState {
    #[default]
    Unknown,
    /// A redirect is being followed; after `at` it counts as unreadable.
    Following,
    Read,
    Unreadable,
}

/// One origin's state.
#[derive(Debug, Clone, Default)]
#[repr(C, packed(4))]
pub struct Origin {
    /// When robots.txt was requested.
    pub(crate) at: u64,
    /// The permit that requested it.
    pub(crate) serial: u32,
    pub(crate) site: u32,
    /// A checksum of the origin's name, under which its site keeps notes; 0 for a vacant row.
    pub(crate) born: u32,
    pub(crate) next: u32,
    pub(crate) robots: RobotsState,
}
