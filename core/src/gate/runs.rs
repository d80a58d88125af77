//! When a run begins and ends.

use super::Context;
use crate::policy::Limits;
use crate::state::{Asker, Due, Run};
use crate::store::Store;
use crate::{Delay, Denial, Refusal, Wait};

impl<S: Store> Context<'_, S> {
    pub(super) fn begin_run(&mut self, id: u32) -> Result<Run, Refusal> {
        let mut own = None;
        let limits = self.limits(id, &mut own);
        // A lost permit may have to hold the chain.
        self.chain(id)?;
        self.expire_lost_permit(id, limits);
        let due = self.next_visit(id, limits)?;
        self.enter(id, due, limits);
        Ok(self.store.site(id).run.current())
    }

    /// What a driver that begins runs itself may do now, or why it may not.
    pub(super) fn next_visit(&self, id: u32, limits: &Limits) -> Result<Due, Refusal> {
        self.check_stops(id)?;
        self.check_owner(id, self.chain(id)?, limits, Asker::Driver)
    }

    /// Whether the owner is in a run or may begin one.
    #[inline]
    pub(super) fn check_owner(
        &self,
        id: u32,
        chain: Option<u32>,
        limits: &Limits,
        asker: Asker,
    ) -> Result<Due, Refusal> {
        let site = self.store.site(id);
        let mut paused = &site.refusals;
        if let Some(chain) = chain.map(|chain| &self.store.site(chain).refusals) {
            if chain.hold().is_some() {
                return Err(Denial::ChainHeld(chain.cause()).into());
            }
            paused = if chain.paused_until() > paused.paused_until() { chain } else { paused };
        }
        let from = self.now.max(paused.paused_until());
        let (at, due) = match limits.windows.as_slice() {
            [] => site.run.next_by_interval(from, asker),
            windows => {
                let clocks = (self.now, self.wall.ok_or(Denial::NoClock)?, &self.shared.calendar);
                site.run.next_in_windows(from, windows, clocks)?
            }
        };
        if at <= self.now {
            return Ok(due);
        }
        let wants_next_run = asker == Asker::Driver;
        let why = match due {
            _ if from > self.now && (at == from || wants_next_run) => Delay::Paused(paused.cause()),
            _ if site.run.is_stopped() && !wants_next_run => {
                return Err(Denial::RunStopped(site.refusals.cause()).into());
            }
            Due::Begin(_, None) => Delay::NotDue,
            _ => Delay::WindowClosed,
        };
        Err(Wait::new(at, why).into())
    }

    #[inline]
    pub(super) fn enter(&mut self, id: u32, due: Due, limits: &Limits) {
        let site = self.store.site_mut(id);
        let Due::Begin(round, opening) = due else { return site.run.resume() };
        site.run.begin((round, opening), self.shared.serial, self.shared.forgotten_run);
        site.run.assume_start(self.now, limits);
        site.budget = Default::default();
        site.shut_out.lapse(self.now);
        self.changed(id);
    }

    /// A run that got through to nobody has not taken place, so it does not delay the next.
    pub(super) fn put_off_run(&mut self, id: u32) {
        let site = self.store.site_mut(id);
        let round = !site.budget.has_pages() && site.run.put_off_round(self.now);
        let run = !site.budget.has_requests() && site.run.put_off_run(self.now);
        let had_reserve = site.budget.unreserve();
        self.changed_if(round || run || had_reserve, id);
    }

    /// A round that was put off takes place after all.
    #[inline]
    pub(super) fn resume_round(&mut self, id: u32, limits: &Limits) {
        let run = &mut self.store.site_mut(id).run;
        if run.is_put_off_round() {
            run.settle_start(self.now, limits);
            self.changed(id);
        }
    }

    /// A run that could not reach its site stays open, so that it can still be made in the same window.
    pub(super) fn end_run(&mut self, id: u32) {
        let stays_open = self.store.site(id).run.start_is_provisional() && self.retry_at(id).is_some();
        let mut own = None;
        let limits = self.limits(id, &mut own);
        let site = self.store.site_mut(id);
        let has_ended = !stays_open && site.run.end(self.now, limits);
        let had_reserve = site.budget.unreserve();
        self.changed_if(has_ended || had_reserve, id);
    }

    pub(super) fn rest(&mut self, id: u32) {
        let site = self.store.site_mut(id);
        // Without a wall clock, a machine that restarts more often than a wait is long would wait for ever.
        let saves_waits = self.wall.is_none() && site.saving.has_record();
        let had_reserve = site.budget.unreserve();
        self.changed_if(had_reserve || saves_waits, id);
    }
}
