//! Which opening of a window a request belongs to.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use mannerly_core::policy::{Round, Window};

use super::request::{MINUTE, SECOND};

const DAY_MINUTES: i64 = 24 * 60;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Opening {
    /// The local minute since 1970 at which it opens.
    minute: i64,
    pub round: Round,
}

impl Opening {
    /// Equal within one ISO week; 1970 began on a Thursday.
    pub fn week(self) -> i64 {
        (self.minute.div_euclid(DAY_MINUTES) + 3).div_euclid(7)
    }
}

pub enum Hours {
    Closed,
    Open(Opening),
    /// It may belong to either of two openings.
    Either,
}

/// Where a request stands that began at some time from `earliest` to `latest`.
pub fn find(windows: &[Window], zone: &TimeZone, earliest: i64, latest: i64) -> Hours {
    let minutes = earliest.div_euclid(MINUTE)..=latest.div_euclid(MINUTE);
    let mut openings = minutes.filter_map(|minute| opening_at(windows, zone, minute));
    match openings.next() {
        None => Hours::Closed,
        Some(first) if openings.all(|other| other == first) => Hours::Open(first),
        Some(_) => Hours::Either,
    }
}

fn opening_at(windows: &[Window], zone: &TimeZone, unix_minute: i64) -> Option<Opening> {
    let offset = zone.to_offset(Timestamp::from_second(unix_minute * 60).ok()?);
    let local = unix_minute + i64::from(offset.seconds()) * SECOND / MINUTE;
    windows.iter().find_map(|window| {
        let since = (local - i64::from(window.start_minute())).rem_euclid(DAY_MINUTES);
        let minute = local - since;
        let weekday = (minute.div_euclid(DAY_MINUTES) + 3).rem_euclid(7) as u8;
        let is_open = since < i64::from(window.minutes()) && window.opens_on(weekday);
        is_open.then_some(Opening { minute, round: window.round() })
    })
}

pub fn local_time(zone: &TimeZone, unix_ms: i64) -> String {
    let time = zone.to_datetime(Timestamp::from_millisecond(unix_ms).unwrap_or_default());
    time.strftime("%A %H:%M:%S").to_string()
}
