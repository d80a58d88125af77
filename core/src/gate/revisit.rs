//! When the same URL may be requested again.

use super::Context;
use crate::policy::{Conditional, Limits, Round};
use crate::store::Store;
use crate::time::{DAY, HOUR, MINUTE, SECOND, SEND_ALLOWANCE, seconds};
use crate::{Delay, Denial, History, Refusal, Request, Wait};

/// Runs that are 12 hours apart reach a URL a few seconds short of a day after the last but one. A
/// denial would cost the URL that whole run, so the request waits.
const DRIFT: u64 = 2 * MINUTE;
/// So would an outage or a crash that delayed the last run but one, so the daily limit is waited out for longer.
const DELAY: u64 = 3 * HOUR;
/// How soon to look again at a URL that is too soon only by a clock that has jumped.
const CLOCK_RECHECK: u64 = 15 * MINUTE;

impl<S: Store> Context<'_, S> {
    /// Says whether the request is to be conditional.
    #[inline]
    pub(super) fn check_revisit(
        &mut self,
        request: &Request<'_>,
        owner: u32,
        limits: &Limits,
    ) -> Result<bool, Refusal> {
        let run = self.store.site(owner).run.current();
        let history = &request.history;
        if history.run != 0 {
            if limits.once_per_run && history.run == run.number {
                return Err(Denial::AlreadyFetched.into());
            }
            self.check_age(history, (owner, run.number), limits)?;
        }
        let conditional = request.has_validators
            && (limits.conditional != Conditional::SameWeek || self.is_this_week(history));
        if run.round == Round::Check && !conditional {
            Err(Denial::NotConditional.into())
        } else {
            Ok(conditional)
        }
    }

    fn check_age(
        &mut self,
        history: &History,
        (owner, run): (u32, u32),
        limits: &Limits,
    ) -> Result<(), Refusal> {
        // How much of the time between two requests, and of the daily limit, is left by one clock.
        let left = |clock: Option<u64>| {
            let age = |nth: usize| least_age(history, nth, clock, run, limits);
            let daily =
                usize::from(limits.per_day).checked_sub(1).map_or(0, |nth| DAY.saturating_sub(age(nth)));
            (limits.revisit_after_ms.saturating_sub(age(0)), daily)
        };
        let (between, daily) = left(self.wall.map(|wall| wall.earliest));
        if (between, daily) == (0, 0) {
            return Ok(());
        }
        let wall = self.wall.filter(|_| history.run != run).ok_or(Denial::TooSoon)?;
        let mut times = history.times.iter().take(limits.per_day.max(1).into());
        // Otherwise waiting would not add to their age.
        let are_past = times.all(|time| u64::from(*time) * SECOND <= wall.earliest);
        if are_past && between <= DRIFT && daily <= (limits.every_ms / 4).clamp(DRIFT, DELAY) {
            if daily > DRIFT && limits.windows.as_slice().is_empty() {
                // Later runs move by as much, or every second one would have to wait here again.
                let has_moved = self.store.site_mut(owner).run.delay_next(self.now + daily + limits.every_ms);
                self.changed_if(has_moved, owner);
            }
            Err(Wait::new(self.now + between.max(daily), Delay::Revisit).into())
        } else if left(Some(wall.latest)) == (0, 0) {
            Err(Wait::new(self.now + CLOCK_RECHECK, Delay::ClockJumped).into())
        } else {
            Err(Denial::TooSoon.into())
        }
    }

    /// A URL's history with a request in it that is granted now.
    #[inline]
    pub(super) fn history_after(&self, mut history: History, run: u32, limits: &Limits) -> History {
        let Some(wall) = self.wall else { return history.and(run, History::UNKNOWN_TIME) };
        // The latest time at which the request reaches the server.
        let time = seconds(wall.latest.saturating_add(SEND_ALLOWANCE + SECOND));
        // A time from a missing or wrong clock gets the latest that it can have been, so that it ages.
        let latest = time.saturating_sub(seconds(age_by_runs(&history, run, limits))).max(1);
        history.times.iter_mut().filter(|earlier| **earlier > time).for_each(|earlier| *earlier = latest);
        history.and(run, time)
    }

    fn is_this_week(&self, history: &History) -> bool {
        let week = |unix| self.shared.calendar.week(unix);
        self.wall.is_none_or(|wall| week(u64::from(history.times[0]) * SECOND) >= week(wall.earliest))
            && history.run != 0
    }
}

/// The least time that has passed since the `nth` latest request.
fn least_age(history: &History, nth: usize, clock: Option<u64>, run: u32, limits: &Limits) -> u64 {
    let Some(time) = history.times.get(nth).filter(|time| **time != 0) else { return u64::MAX };
    let by_clock = clock.and_then(|now| now.checked_sub(u64::from(*time) * SECOND));
    by_clock.unwrap_or_else(|| age_by_runs(history, run, limits))
}

/// For a clock that is missing or was wrong: whole runs since the latest request still took their time.
#[inline]
fn age_by_runs(history: &History, run: u32, limits: &Limits) -> u64 {
    let runs_between = u64::from(run.saturating_sub(history.run).saturating_sub(1));
    if limits.windows.as_slice().is_empty() { limits.every_ms.saturating_mul(runs_between) } else { 0 }
}
