//! When a request that was denied is worth asking about again.

use core::borrow::Borrow;

use crate::state::Asker;
use crate::store::Store;
use crate::time::{DAY, SECOND};
use crate::{Denial, Gate, History, Now, Policy};

impl<S: Store, P: Borrow<Policy>> Gate<S, P> {
    /// How long until the reason for a denial has passed by itself; `None` if waiting does not help. For
    /// what a run has spent or read, that is when the owner's next run begins even if nobody ends this one.
    #[doc(hidden)]
    pub fn retry_in_ms(&mut self, now: Now, owner: &str, denial: Denial, history: History) -> Option<u64> {
        use Denial::*;

        let id = self.store.find_site(owner)?;
        let (context, mut own) = (self.at(now), None);
        let (limits, site) = (context.limits(id, &mut own), context.store.site(id));
        match denial {
            TooSoon => {
                let after = |nth: usize, wait: u64| {
                    let time = history.times.get(nth).filter(|time| **time != History::UNKNOWN_TIME)?;
                    Some((u64::from(*time) * SECOND).saturating_add(wait))
                };
                let daily =
                    usize::from(limits.per_day).checked_sub(1).map_or(Some(0), |nth| after(nth, DAY))?;
                Some(after(0, limits.revisit_after_ms)?.max(daily).saturating_sub(context.wall?.earliest))
            }
            RunStopped(_) | ShutOut | AlreadyFetched | NotConditional | RequestBudget | PageBudget
            | ByteBudget | ProbeBudget | Robots | RobotsOverflow | RobotsUnreadable => {
                let (mut run, from) = (site.run.clone(), context.now.max(site.refusals.paused_until()));
                run.stop();
                let (at, _) = match limits.windows.as_slice() {
                    [] => run.next_by_interval(from, Asker::Request),
                    windows => {
                        let clocks = (context.now, context.wall?, &context.shared.calendar);
                        run.next_in_windows(from, windows, clocks).ok()?
                    }
                };
                Some(at.since(context.now))
            }
            _ => None,
        }
    }
}
