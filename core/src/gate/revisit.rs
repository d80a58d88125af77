//! When the same URL may be requested again.

use super::Context;
use crate::policy::{Conditional, Limits, Round};
use crate::store::Store;
use crate::time::{DAY, MINUTE, SECOND, SEND_ALLOWANCE, seconds};
use crate::{Delay, Denial, History, Refusal, Request, Wait};

/// Runs that are 12 hours apart reach a URL a few seconds short of a day after the last but one. A
/// denial would cost the URL that whole run.
const WORTH_WAITING: u64 = 2 * MINUTE;

impl<S: Store> Context<'_, S> {
    /// Says whether the request is to be conditional.
    #[inline]
    pub(super) fn check_revisit(
        &self,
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
            let age = |nth: usize| self.least_age(history, nth, run.number, limits);
            let daily =
                usize::from(limits.per_day).checked_sub(1).map_or(0, |nth| DAY.saturating_sub(age(nth)));
            match limits.revisit_after_ms.saturating_sub(age(0)).max(daily) {
                0 => {}
                left @ ..=WORTH_WAITING
                    if self.wall.is_some() && history.run != run.number && history.is_dated() =>
                {
                    return Err(Wait::new(self.now + left, Delay::Revisit).into());
                }
                _ => return Err(Denial::TooSoon.into()),
            }
        }
        let conditional = request.has_validators
            && (limits.conditional != Conditional::SameWeek || self.is_this_week(history));
        if run.round == Round::Check && !conditional {
            Err(Denial::NotConditional.into())
        } else {
            Ok(conditional)
        }
    }

    /// The least time that has passed since the `nth` latest request.
    fn least_age(&self, history: &History, nth: usize, run: u32, limits: &Limits) -> u64 {
        let Some(time) = history.times.get(nth).filter(|time| **time != 0) else { return u64::MAX };
        let by_clock = self.wall.and_then(|wall| wall.earliest.checked_sub(u64::from(*time) * SECOND));
        // A clock is missing, or one was wrong. Whole runs in between still took their time.
        by_clock.unwrap_or_else(|| {
            let runs_between = u64::from(run.saturating_sub(history.run).saturating_sub(1));
            if limits.windows.as_slice().is_empty() {
                limits.every_ms.saturating_mul(runs_between)
            } else {
                0
            }
        })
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
