//! Crashes, wrong clocks, and the operator's part.

use std::cmp::Reverse;

use mannerly_core::{Command, Gate};

use super::{Crawler, Store, Tell, Visit, WORKERS, Wake};
use crate::sim::event::Event;
use crate::sim::{DAY, HOUR, MINUTE, SECOND};

/// How often each thing went wrong on the crawler's side.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Mishaps {
    /// The process died.
    pub crashes: u32,
    /// It died with records waiting to be written.
    pub torn_saves: u32,
    /// The wall clock jumped.
    pub clock_jumps: u32,
    /// A permit was dropped after its request was sent.
    pub lost_permits: u32,
}

impl Crawler<'_> {
    pub(super) fn boot(&mut self) {
        self.booted_at = self.now;
        self.life = self.rng.u32(1..30_000);
        let policy = self.gate.policy().clone();
        // More would only queue for the one turn.
        self.idle_workers = if policy.one_at_a_time { 3 } else { WORKERS };
        self.gate = Gate::new(self.clocks(), policy, Store::new()).expect("the policy was checked");
        self.queue.clear();
        self.visits.fill_with(Visit::default);
        self.agenda.clear();
        self.wake_resting_shops();
        let longest = if self.clock_error.is_some() { 6 * DAY } else { MINUTE };
        self.wake_within(longest, Wake::Clock);
        self.wake_within(2 * DAY, Wake::OptOut);
    }

    pub(super) fn crash(&mut self, tell: &mut Tell<'_>) {
        self.mishaps.crashes += 1;
        (0..self.world.shops).for_each(|shop| self.reset_connection(shop, tell));
        let longest = match self.rng.u8(..100) {
            0 => 3 * HOUR,
            1..10 => 5 * MINUTE,
            _ => 2 * SECOND,
        };
        self.now += self.rng.u64(..longest);
        // The machine starts with the right time or with none. A wrong one cannot be detected.
        self.clock_error = (self.rng.u8(..20) > 0).then_some(0);
        self.boot();
    }

    /// Makes the wall clock jump, or puts it right.
    pub(super) fn upset_clock(&mut self) {
        // The gate sees the clock before the jump, as it does in a crawler that is at work.
        self.gate.tidy(self.clocks());
        if self.clock_error == Some(0) {
            let size = [5 * SECOND, HOUR, 9 * HOUR, 40 * DAY][self.rng.usize(..4)] as i64;
            self.clock_error = Some(if self.rng.bool() { size } else { -size });
            self.mishaps.clock_jumps += 1;
            self.wake_within(2 * HOUR, Wake::Clock);
        } else {
            self.clock_error = Some(0);
            self.wake_within(6 * DAY, Wake::Clock);
        }
        self.wake_resting_shops();
    }

    pub(super) fn opt_out(&mut self, tell: &mut Tell<'_>) {
        let shop = self.rng.usize(..self.world.shops);
        if self.world.sites[shop].faults > 0 && self.command(shop, Command::OptOut) {
            tell(self.now, Event::OptedOut(shop));
        }
        self.wake_within(2 * DAY, Wake::OptOut);
    }

    /// The operator lifts what stops a shop, sooner or later. Gives the time to look again.
    pub(super) fn attend_to(&mut self, shop: usize, tell: &mut Tell<'_>) -> u64 {
        let longest = if self.rng.bool() { 10 * MINUTE } else { 3 * DAY };
        let at = *self.disk.appointments[shop].get_or_insert(self.now + self.rng.u64(1..longest));
        if at <= self.now {
            self.disk.appointments[shop] = None;
            tell(self.now, Event::OptedIn(shop));
            self.command(shop, Command::OptIn);
            self.review(shop, tell);
            self.world.sites[shop].chain.into_iter().for_each(|chain| self.review(chain, tell));
        }
        at.max(self.now)
    }

    pub(super) fn review(&mut self, site: usize, tell: &mut Tell<'_>) {
        let standing = self.gate.standing(self.clocks(), &self.world.sites[site].name);
        if let Some(hold) = standing.and_then(|standing| standing.hold) {
            tell(self.now, Event::Reviewed(site));
            self.command(site, Command::Release(hold));
        }
    }

    fn wake_within(&mut self, longest: u64, wake: Wake) {
        let at = self.now + self.rng.u64(..longest);
        self.wake(at, wake);
    }

    /// Their waits were worked out by another clock.
    fn wake_resting_shops(&mut self) {
        let visits = &self.visits;
        self.agenda
            .retain(|Reverse((_, wake))| !matches!(wake, Wake::Shop(shop) if visits[*shop].is_resting()));
        let resting = (0..visits.len()).filter(|shop| visits[*shop].is_resting());
        resting.for_each(|shop| self.agenda.push(Reverse((self.now, Wake::Shop(shop)))));
    }
}
