//! Local time in the policy's zone. Local times are milliseconds since 1970-01-01 00:00 local.

use jiff_core::{Timestamp, tz::posix::TimeZone};

use super::{DAY, MINUTE, SEND_ALLOWANCE, WALL_CLOCK, Wall};
use crate::policy::Window;

const DAY_MINUTES: u32 = 24 * 60;

#[derive(Debug)]
pub(crate) struct Calendar {
    zone: Option<TimeZone>,
    /// The present one, because working it out from the zone's rule takes longer than a decision.
    season: Season,
}

/// Unix times with one offset from UTC.
#[derive(Debug, Clone, Copy)]
struct Season {
    from: u64,
    until: u64,
    offset: i64,
}

impl Season {
    #[inline]
    fn contains(self, unix: u64) -> bool {
        (self.from..self.until).contains(&unix)
    }
}

/// One opening of a window.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Opening {
    /// The local minute at which it opens, which names it.
    pub id: u32,
    /// The Unix time from which a request may be granted.
    pub from: u64,
}

impl Calendar {
    /// `rule` is a POSIX TZ string.
    pub fn new(rule: &str) -> Option<Self> {
        if WALL_CLOCK.is_none() {
            return Some(Self::utc());
        }
        TimeZone::parse(rule).ok().map(|zone| Self { zone: Some(zone), ..Self::utc() })
    }

    pub const fn utc() -> Self {
        Self { zone: None, season: Season { from: 0, until: 0, offset: 0 } }
    }

    /// Makes questions about the time from `unix` on quick. It changes no answer.
    #[inline]
    pub fn turn_to(&mut self, unix: u64) {
        if !self.season.contains(unix) {
            self.season = self.season_of(unix);
        }
    }

    fn season_of(&self, unix: u64) -> Season {
        if self.season.contains(unix) {
            return self.season;
        }
        let Some((zone, at)) = self.zone.as_ref().zip(timestamp(unix)) else {
            return Season { from: unix, until: u64::MAX, offset: 0 };
        };
        let change =
            zone.next_transition(at).map(|change| change.timestamp().as_second().unsigned_abs() * 1000);
        let until = change.filter(|change| *change > unix).unwrap_or(u64::MAX);
        Season { from: unix, until, offset: i64::from(zone.to_offset(at).seconds()) * 1000 }
    }

    fn local(&self, unix: u64) -> u64 {
        unix.saturating_add_signed(self.season_of(unix).offset)
    }

    /// The first instant from `unix` on at which the local clock shows `local` or later.
    fn reaching(&self, local: u64, mut unix: u64) -> u64 {
        loop {
            let season = self.season_of(unix);
            let candidate = local.saturating_add_signed(-season.offset).max(unix);
            if candidate < season.until || season.until == u64::MAX {
                return candidate;
            }
            unix = season.until;
        }
    }

    /// Whether `id` is an opening of `window` in which a request granted at `wall` can be sent. It also
    /// says no just before the clocks change, and [`next_opening`](Self::next_opening) then decides.
    #[inline]
    pub fn is_plainly_open(&self, window: Window, id: u32, wall: Wall) -> bool {
        let opens = u64::from(id) * MINUTE;
        let open = opens..opens + u64::from(window.minutes()) * MINUTE;
        let is_open =
            |at| self.season.contains(at) && open.contains(&at.saturating_add_signed(self.season.offset));
        id % DAY_MINUTES == u32::from(window.start_minute())
            && window.opens_on(weekday(u64::from(id / DAY_MINUTES)))
            && is_open(wall.earliest)
            && is_open(wall.latest.saturating_add(SEND_ALLOWANCE))
    }

    /// A number that is equal within one ISO week.
    pub fn week(&self, unix: u64) -> u16 {
        week_of(self.local(unix) / DAY)
    }

    /// The first opening of `window` that `wanted` accepts and in which a request granted at `unix`
    /// or later can still be sent.
    pub fn next_opening(
        &self,
        window: Window,
        unix: u64,
        wanted: impl Fn(Opening) -> bool,
    ) -> Option<Opening> {
        let today = self.local(timestamp(unix).map(|_| unix)?) / DAY;
        // From yesterday, for a window that spans midnight, to the week after next, for one that is
        // skipped this week.
        (today.saturating_sub(1)..today + 16).filter(|day| window.opens_on(weekday(*day))).find_map(|day| {
            let opens = day * DAY + u64::from(window.start_minute()) * MINUTE;
            let closes = opens + u64::from(window.minutes()) * MINUTE;
            let from = self.reaching(opens, unix);
            let opening = Opening { id: (opens / MINUTE) as u32, from };
            let sendable =
                [from, from + SEND_ALLOWANCE].iter().all(|at| (opens..closes).contains(&self.local(*at)));
            (sendable && wanted(opening)).then_some(opening)
        })
    }
}

fn timestamp(unix: u64) -> Option<Timestamp> {
    Timestamp::from_second(i64::try_from(unix / 1000).ok()?).ok()
}

/// Monday is 0; the epoch was a Thursday.
fn weekday(day: u64) -> u8 {
    ((day + 3) % 7) as u8
}

/// The [`Calendar::week`] in which the opening with this id opens.
pub(crate) fn week_of_opening(id: u32) -> u16 {
    week_of(u64::from(id / DAY_MINUTES))
}

fn week_of(day: u64) -> u16 {
    ((day + 3) / 7) as u16
}
