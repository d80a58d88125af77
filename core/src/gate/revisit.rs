//! When the same URL may be requested again.

use super::Turn;
use crate::policy::{Conditional, Limits, Round};
use crate::store::Store;
use crate::time::{DAY, SECOND, SEND_ALLOWANCE, seconds};
use crate::{Denial, History, Request};

impl<S: Store> Turn<'_, S> {
    /// Says whether the request is to be conditional.
    #[inline]
    pub(super) fn check_revisit(
        &self,
        request: &Request<'_>,
        owner: u32,
        limits: &Limits,
    ) -> Result<bool, Denial> {
        let site = self.store.site(owner);
        let history = &request.history;
        if history.run != 0 {
            if limits.once_per_run && history.run == site.run {
                return Err(Denial::AlreadyFetched);
            }
            let age = |nth: usize| self.least_age(history, nth, site.run, limits);
            let daily = usize::from(limits.per_day).checked_sub(1);
            if age(0) < limits.revisit_after_ms || daily.is_some_and(|nth| age(nth) < DAY) {
                return Err(Denial::TooSoon);
            }
        }
        let conditional = request.has_validators
            && (limits.conditional != Conditional::SameWeek || self.is_this_week(history));
        if site.round == Round::Check && !conditional { Err(Denial::NotConditional) } else { Ok(conditional) }
    }

    /// The least time that has passed since the `nth` latest request.
    fn least_age(&self, history: &History, nth: usize, run: u32, limits: &Limits) -> u64 {
        let Some(time) = history.times.get(nth).filter(|time| **time != 0) else { return u64::MAX };
        let by_clock = self.wall.map_or(0, |wall| wall.earliest.saturating_sub(u64::from(*time) * SECOND));
        // Whole runs in between also took time, which holds when the clock is wrong or missing.
        let runs_between = if limits.windows.as_slice().is_empty() {
            run.wrapping_sub(history.run).saturating_sub(1)
        } else {
            0
        };
        by_clock.max(limits.every_ms.saturating_mul(u64::from(runs_between)))
    }

    fn is_this_week(&self, history: &History) -> bool {
        let week = |unix| self.shared.calendar.week(unix);
        self.wall.is_none_or(|wall| week(u64::from(history.times[0]) * SECOND) >= week(wall.earliest))
            && history.run != 0
    }

    /// The latest time at which a request that is granted now reaches the server.
    #[inline]
    pub(super) fn history_time(&self) -> u32 {
        self.wall.map_or(History::UNKNOWN_TIME, |wall| {
            seconds(wall.latest.saturating_add(SEND_ALLOWANCE + SECOND))
        })
    }
}
