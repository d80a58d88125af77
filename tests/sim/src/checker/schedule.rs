//! Windows, by jiff's zone database.

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use mannerly_core::policy::{Round, Window};
use mannerly_std::PolicyFile;

use crate::MINUTE;

pub(super) type Week = (i16, i8);

/// One opening of a window.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Opening {
    day: Date,
    window: Window,
}

impl Opening {
    pub fn round(self) -> Round {
        self.window.round()
    }

    pub fn week(self) -> Week {
        week_of(self.day)
    }
}

fn week_of(day: Date) -> Week {
    (day.iso_week_date().year(), day.iso_week_date().week())
}

pub(super) struct Schedule {
    zone: TimeZone,
    pub windows: Vec<Window>,
    /// The last minute that was asked about, and the answer.
    cached: (u64, Option<Opening>),
}

impl Schedule {
    pub fn new(policy: &PolicyFile) -> Self {
        let zone = TimeZone::get(policy.zone_name()).expect("a known zone");
        Self { zone, windows: policy.policy().limits.windows.as_slice().to_vec(), cached: (0, None) }
    }

    pub fn local(&self, at: u64) -> DateTime {
        self.zone.to_datetime(jiff::Timestamp::from_millisecond(at as i64).expect("a near time"))
    }

    pub fn week(&self, at: u64) -> Week {
        week_of(self.local(at).date())
    }

    pub fn opening(&mut self, at: u64) -> Option<Opening> {
        if self.cached.0 != at / MINUTE {
            self.cached = (at / MINUTE, self.find_opening(at));
        }
        self.cached.1
    }

    pub fn find_opening(&self, at: u64) -> Option<Opening> {
        let local = self.local(at);
        let minute = local.hour() as u16 * 60 + local.minute() as u16;
        let days = [(local.date(), minute), (local.date().yesterday().ok()?, minute + 24 * 60)];
        days.into_iter().find_map(|(day, minute)| {
            let is_open = |window: &&Window| {
                window.opens_on(day.weekday().to_monday_zero_offset() as u8)
                    && (window.start_minute()..window.start_minute() + window.minutes()).contains(&minute)
            };
            self.windows.iter().find(is_open).map(|window| Opening { day, window: *window })
        })
    }
}
