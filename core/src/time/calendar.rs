//! Local time in the policy's zone. Local times are milliseconds since 1970-01-01 00:00 local.

use jiff_core::{Timestamp, tz::posix::TimeZone};

use super::{DAY, MINUTE, SEND_ALLOWANCE, WALL_CLOCK};
use crate::policy::Window;

#[derive(Debug)]
pub(crate) struct Calendar(Option<TimeZone>);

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
        TimeZone::parse(rule).ok().map(|zone| Self(Some(zone)))
    }

    pub const fn utc() -> Self {
        Self(None)
    }

    fn offset(&self, unix: u64) -> i64 {
        let offset = self.0.as_ref().zip(timestamp(unix)).map(|(zone, at)| zone.to_offset(at).seconds());
        i64::from(offset.unwrap_or(0)) * 1000
    }

    fn local(&self, unix: u64) -> u64 {
        unix.saturating_add_signed(self.offset(unix))
    }

    /// The first instant from `unix` on at which the local clock shows `local` or later.
    fn reaching(&self, local: u64, mut unix: u64) -> u64 {
        loop {
            let candidate = local.saturating_add_signed(-self.offset(unix)).max(unix);
            let change = self.0.as_ref().zip(timestamp(unix)).and_then(|(zone, at)| zone.next_transition(at));
            match change.map(|change| change.timestamp().as_second().unsigned_abs() * 1000) {
                Some(change) if change <= candidate && change > unix => unix = change,
                _ => return candidate,
            }
        }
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
    week_of(u64::from(id / (DAY / MINUTE) as u32))
}

fn week_of(day: u64) -> u16 {
    ((day + 3) / 7) as u16
}
