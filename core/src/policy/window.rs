//! Weekly hours in local time.

use serde::{Deserialize, Serialize};

use super::Error;
use crate::codec::Codec;

const DAY: u16 = 24 * 60;
const WEEK: u16 = 7 * DAY;

/// What kind of run a window is for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Round {
    /// A full run.
    #[default]
    Full,
    /// A short run of conditional requests, for a site that has had a full one.
    Check,
    /// A full run, only if none took place earlier in the ISO week.
    CatchUp,
}

/// Hours that recur every week, in the policy's zone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window {
    days: u8,
    start: u16,
    minutes: u16,
    round: Round,
}

impl Window {
    /// A window that opens on `days` (bit 0 is Monday). Times are minutes after midnight, and an end
    /// that is not after the start lies on the next day.
    pub fn new(days: u8, start_minute: u16, end_minute: u16, round: Round) -> Result<Self, Error> {
        let valid = (1..0x80).contains(&days) && start_minute < DAY && end_minute <= DAY;
        Error::unless(valid, "schedule.windows", "has a day or time that does not exist")?;
        let end = if end_minute > start_minute { end_minute } else { end_minute + DAY };
        Ok(Self { days, start: start_minute, minutes: end - start_minute, round })
    }

    /// Whether it opens on this day of the week; Monday is 0.
    pub const fn opens_on(self, weekday: u8) -> bool {
        weekday < 7 && self.days >> weekday & 1 == 1
    }

    /// When it opens, in minutes after midnight.
    pub const fn start_minute(self) -> u16 {
        self.start
    }

    /// How long it stays open by the local clock.
    pub const fn minutes(self) -> u16 {
        self.minutes
    }

    /// What it is for.
    pub const fn round(self) -> Round {
        self.round
    }

    /// The minutes of the week at which it opens.
    fn starts(self) -> impl Iterator<Item = u16> {
        (0..7).filter(move |day| self.opens_on(*day)).map(move |day| u16::from(day) * DAY + self.start)
    }

    /// How many minutes it stays open from this minute of the week on.
    fn open_for(self, minute: u16) -> u16 {
        self.starts()
            .fold(0, |most, start| most.max(self.minutes.saturating_sub((minute + WEEK - start) % WEEK)))
    }
}

/// The windows of a schedule: at most eight, none overlapping another.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Windows(heapless::Vec<Window, 8>);

impl Windows {
    /// Checks and collects windows.
    pub fn new(windows: &[Window]) -> Result<Self, Error> {
        let key = "schedule.windows";
        let windows = Self(windows.try_into().map_err(|_| Error { key, problem: "can list at most 8" })?);
        Error::unless(windows.are_valid(), key, "must not overlap").map(|()| windows)
    }

    /// The windows; none means always open.
    #[inline]
    pub fn as_slice(&self) -> &[Window] {
        &self.0
    }

    pub(super) fn pass(&mut self, codec: &mut Codec<'_>) {
        let count = codec.number(self.0.len() as u32, self.0.capacity() as u32);
        // The count is within the capacity.
        let _ = self.0.resize(count as usize, Window { days: 0, start: 0, minutes: 0, round: Round::Full });
        for window in &mut self.0 {
            codec.u8(&mut window.days);
            codec.u16(&mut window.start);
            codec.u16(&mut window.minutes);
            codec.variant(window.round as u32, &mut window.round);
        }
    }

    pub(super) fn are_valid(&self) -> bool {
        let holding = |minute| self.0.iter().filter(|window| window.open_for(minute) > 0).count();
        self.0.iter().all(|window| window.start < DAY && window.minutes <= DAY)
            && self.0.iter().all(|window| window.starts().all(|start| holding(start) == 1))
    }

    /// Whether each opening lies in an opening of `policy` for the same round, and no two lie in the
    /// same one: that would make two runs of one.
    pub(super) fn lie_within(&self, policy: &Self) -> bool {
        if policy.0.is_empty() || self.0.is_empty() {
            // A check round would be a run beyond those that `every` permits.
            return policy.0.is_empty() && self.0.iter().all(|window| window.round != Round::Check);
        }
        let fits = |window: &Window, start| {
            let outer =
                policy.0.iter().find(|outer| outer.round == window.round && outer.open_for(start) > 0);
            outer.is_some_and(|outer| {
                let left = outer.open_for(start);
                let mut sharing = 0;
                for other in &self.0 {
                    sharing += other.starts().filter(|other| (other + WEEK - start) % WEEK < left).count();
                }
                left >= window.minutes && sharing == 1
            })
        };
        self.0.iter().all(|window| window.starts().all(|start| fits(window, start)))
    }
}
