//! A site's saved state.
//!
//! The format is a version byte, [`Version1`] in postcard, and a CRC-32C over the site's name and
//! those bytes. Times are saved as what is left of them, because the monotonic clock does not
//! outlive the process.

use serde::{Deserialize, Serialize};

use crate::policy::Round;
use crate::store::{Flag, Handle, Site};
use crate::time::{SECOND, Wall, seconds};
use crate::{Cause, seal};

/// The most bytes that a record takes.
pub const RECORD_BYTES: usize = 384;

/// A site's state, to be written where it survives a crash.
#[derive(Debug)]
#[non_exhaustive]
pub struct Record<'a> {
    /// The key to store it under, replacing the earlier record.
    pub site: &'a str,
    /// The bytes for [`Gate::admit`](crate::Gate::admit).
    pub bytes: &'a [u8],
    /// Hand this to [`Gate::saved`](crate::Gate::saved) once the write is durable.
    pub ticket: Ticket,
}

/// Names one version of one record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Ticket {
    pub(crate) site: Handle,
    pub(crate) revision: u16,
}

/// Frozen: postcard names no fields, so a change needs a `Version2` beside this.
#[derive(Serialize, Deserialize)]
struct Version1<'a> {
    /// Unix milliseconds; 0 without trusted time.
    saved_at: u64,
    flags: u8,
    run: u32,
    round: Round,
    opening: u32,
    full_week: u16,
    lapses_in: u64,
    due_in: u64,
    requests: u32,
    pages: u32,
    bytes: u64,
    errors: u8,
    throttles: u8,
    paused_for: u64,
    stop_cause: Option<Cause>,
    stop_status: u16,
    stopped_since: u32,
    hold_id: u32,
    opted_out_since: u32,
    shut_out: [u32; 2],
    shut_out_for: u64,
    crawl_delay: u32,
    notes: &'a [u8],
}

pub(crate) fn write<'a>(
    name: &str,
    (site, notes): (&Site, &[u8]),
    (now, wall): (u64, Option<Wall>),
    buffer: &'a mut [u8],
) -> Option<&'a [u8]> {
    // A crash forfeits what was reserved, and any reserved request may have been a page.
    let unspent = site.reserved_requests.saturating_sub(site.requests);
    let record = Version1 {
        // The latest reading, so that downtime is never taken for longer than it was.
        saved_at: wall.map_or(0, |wall| wall.latest),
        flags: site.flags as u8,
        run: site.run,
        round: site.round,
        opening: site.opening,
        full_week: site.full_week,
        lapses_in: site.run_lapses_at.saturating_sub(now),
        due_in: site.due_at.saturating_sub(now),
        requests: site.requests.saturating_add(unspent),
        pages: site.pages.saturating_add(unspent),
        bytes: site.bytes.max(site.reserved_bytes),
        errors: site.errors,
        throttles: site.throttles,
        paused_for: site.paused_until.saturating_sub(now),
        stop_cause: site.stop_cause,
        stop_status: site.stop_status,
        stopped_since: site.stopped_since,
        hold_id: site.hold_id,
        opted_out_since: site.opted_out_since,
        shut_out: site.shut_out,
        shut_out_for: (u64::from(site.shut_out_until) * SECOND).saturating_sub(now),
        crawl_delay: site.crawl_delay,
        notes,
    };
    seal::close(buffer, 1, name, |body| postcard::to_slice(&record, body).ok().map(|bytes| bytes.len()))
}

/// The site and its notes, unless the bytes are damaged or come from a later release.
pub(crate) fn read<'a>(
    name: &str,
    bytes: &'a [u8],
    now: u64,
    wall: Option<Wall>,
) -> Option<(Site, &'a [u8])> {
    let (1, body) = seal::open(bytes, name)? else { return None };
    let (record, []) = postcard::take_from_bytes::<Version1<'_>>(body).ok()? else { return None };
    // Both clocks were rounded to a millisecond, which must not shorten a wait.
    let saved_at = record.saved_at.saturating_add(2);
    let downtime =
        wall.filter(|_| record.saved_at > 0).map_or(0, |wall| wall.earliest.saturating_sub(saved_at));
    let after = |left: u64| now.saturating_add(left.saturating_sub(downtime));
    // No time would ever pass for such a record while its site is out of memory.
    let needs_date = wall.is_some_and(|wall| record.saved_at == 0 || record.saved_at > wall.latest);
    let site = Site {
        flags: u16::from(record.flags)
            | Flag::Recorded as u16
            | if needs_date { Flag::Unsaved as u16 } else { 0 },
        run: record.run,
        round: record.round,
        opening: record.opening,
        full_week: record.full_week,
        run_lapses_at: after(record.lapses_in),
        due_at: after(record.due_in),
        requests: record.requests,
        reserved_requests: record.requests,
        pages: record.pages,
        bytes: record.bytes,
        reserved_bytes: record.bytes,
        errors: record.errors,
        throttles: record.throttles,
        paused_until: after(record.paused_for),
        stop_cause: record.stop_cause,
        stop_status: record.stop_status,
        stopped_since: record.stopped_since,
        hold_id: record.hold_id,
        opted_out_since: record.opted_out_since,
        shut_out: record.shut_out,
        shut_out_until: if record.shut_out_for > downtime {
            seconds(after(record.shut_out_for)).saturating_add(1)
        } else {
            0
        },
        crawl_delay: record.crawl_delay,
        ..Site::default()
    };
    Some((site, record.notes))
}
