//! One worker's pass over one shop.

use mannerly_core::fetch::Failure;
use mannerly_core::{Cause, Command, Denial};

use super::exchange::Exchange;
use super::{Crawler, Tell, Wake};
use crate::MINUTE;
use crate::computer::now;
use crate::driver::Action;
use crate::event::Event;

#[derive(Debug, Default)]
pub(super) struct Visit {
    stage: Stage,
    /// Links to other hosts are known only from the shop's own answers.
    pub has_asked_shop: bool,
    pub exchange: Option<Exchange>,
}

#[derive(Debug, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Resting,
    Queued,
    Beginning,
    Fetching,
}

impl Visit {
    pub fn is_resting(&self) -> bool {
        self.stage == Stage::Resting
    }
}

/// When a shop needs attention again.
enum Next {
    AtOnce,
    At(u64),
    /// The worker is free, and the shop rests until then.
    Leave(u64),
}

impl Crawler<'_> {
    pub(super) fn step(&mut self, shop: usize, tell: &mut Tell<'_>) {
        if self.visits[shop].is_resting() {
            let Some(idle) = self.idle_workers.checked_sub(1) else {
                self.visits[shop].stage = Stage::Queued;
                return self.queue.push_back(shop);
            };
            (self.idle_workers, self.visits[shop].stage) = (idle, Stage::Beginning);
        }
        while !self.has_died() {
            let next = match self.visits[shop] {
                Visit { exchange: Some(_), .. } => self.advance(shop, tell).map_or(Next::AtOnce, Next::At),
                Visit { stage: Stage::Fetching, .. } => self.fetch(shop, tell),
                _ => self.begin(shop, tell).map_or_else(Next::Leave, |()| Next::AtOnce),
            };
            match next {
                Next::AtOnce => {}
                Next::At(at) => return self.wake(at, Wake::Shop(shop)),
                Next::Leave(until) => return self.leave(shop, until, tell),
            }
        }
    }

    /// Begins or resumes a run, or gives the time to try again.
    fn begin(&mut self, shop: usize, tell: &mut Tell<'_>) -> Result<(), u64> {
        match self.driver.begin_run(shop) {
            Ok(run) => {
                self.visits[shop].stage = Stage::Fetching;
                if self.cursors[shop].0 != run.number {
                    self.cursors[shop] = (run.number, 0);
                    self.driver.drop_fetch(shop, false);
                    self.visits[shop].has_asked_shop = false;
                }
                Ok(())
            }
            Err(Failure::NotYet { wait_ms, .. }) => Err(later(now().saturating_add(wait_ms))),
            Err(Failure::Denied(Denial::OptedOut | Denial::Held(_) | Denial::ChainHeld(_))) => {
                Err(self.attend_to(shop, tell))
            }
            Err(_) => Err(now() + MINUTE),
        }
    }

    fn fetch(&mut self, shop: usize, tell: &mut Tell<'_>) -> Next {
        self.drop_fetch_by_chance(shop);
        let Some(target) = self.driver.target(shop) else {
            let Some(link) = self.world.sites[shop].links.get(self.cursors[shop].1) else {
                self.driver.command(shop, Command::EndRun);
                return Next::Leave(now());
            };
            self.driver.start(shop, *link);
            return Next::AtOnce;
        };
        if target != shop {
            // Runs begin at the shop, so that the shop can tell them apart.
            match self.begin(shop, tell) {
                Err(until) => return Next::Leave(until),
                Ok(()) if self.driver.target(shop).is_none() => return Next::AtOnce,
                Ok(()) if !self.visits[shop].has_asked_shop => return self.next_link(shop),
                Ok(()) => {}
            }
        }
        match self.step_on_slow_disk(shop) {
            Action::Resolve => {
                self.resolve(shop, target);
                Next::AtOnce
            }
            Action::Sleep { until } => Next::At(later(until)),
            Action::Send(request) => {
                // The gate begins a run by itself when the last has lapsed.
                let run = self.disk().last_run;
                self.cursors[shop].0 = run;
                Next::At(self.connect(shop, request))
            }
            Action::Done(Ok(())) => self.next_link(shop),
            Action::Done(Err(failure)) => self.on_failure(shop, target, failure, tell),
        }
    }

    fn on_failure(&mut self, shop: usize, target: usize, failure: Failure, tell: &mut Tell<'_>) -> Next {
        match failure {
            Failure::Denied(Denial::StoreFull) => Next::Leave(now() + MINUTE / 10),
            Failure::Denied(Denial::NoClock) => Next::Leave(now() + MINUTE),
            Failure::Denied(Denial::Held(_)) if target != shop && self.rng.u8(..20) == 0 => {
                self.review(target, tell);
                self.next_link(shop)
            }
            _ if target != shop => self.next_link(shop),
            Failure::NotYet { wait_ms, .. } => Next::Leave(later(now().saturating_add(wait_ms))),
            Failure::Unresolved | Failure::Failed(Cause::NoConnection | Cause::NotSent) => {
                let wait = self.driver.standing(shop).and_then(|standing| standing.retry_in_ms);
                Next::Leave(now() + wait.unwrap_or(MINUTE))
            }
            Failure::Denied(Denial::OptedOut | Denial::Held(_) | Denial::ChainHeld(_)) => Next::Leave(now()),
            // Whatever the reason, the other links are still tried.
            _ => self.next_link(shop),
        }
    }

    fn next_link(&mut self, shop: usize) -> Next {
        self.driver.drop_fetch(shop, false);
        self.cursors[shop].1 += 1;
        Next::AtOnce
    }

    fn leave(&mut self, shop: usize, until: u64, tell: &mut Tell<'_>) {
        self.driver.drop_fetch(shop, false);
        if let Some(stop) = self.driver.standing(shop).and_then(|standing| standing.stop) {
            tell(Event::Stopped { site: shop, cause: stop.cause });
        }
        self.visits[shop] = Visit::default();
        self.driver.leave(shop);
        self.wake(until, Wake::Shop(shop));
        match self.queue.pop_front() {
            Some(next) => {
                self.visits[next].stage = Stage::Beginning;
                self.wake(now(), Wake::Shop(next));
            }
            None => self.idle_workers += 1,
        }
    }
}

fn later(end: u64) -> u64 {
    assert!(end > now(), "a wait is over already");
    end
}
