//! Crashes, wrong clocks, outages, slow disks, dropped fetches, and the operator's part.

use std::cmp::Reverse;

use mannerly_core::Command;

use super::{Crawler, Tell, Visit, WORKERS, Wake};
use crate::computer::{clocks, now, set_clocks};
use crate::driver::Action;
use crate::event::Event;
use crate::{DAY, HOUR, MINUTE, SECOND};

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
    /// A lookup or a connection met an outage of our own network.
    pub offline: u32,
    /// A receipt took seconds to write.
    pub slow_writes: u32,
    /// An address was dialled at which nobody listens.
    pub dead_addresses: u32,
    /// A fetch was dropped between two steps.
    pub dropped_fetches: u32,
}

impl Crawler<'_> {
    pub(super) fn boot(&mut self) {
        set_clocks(|clocks| clocks.booted_at = clocks.now);
        self.life = self.rng.u32(1..30_000);
        self.idle_workers = WORKERS;
        self.disk().is_cut_off = false;
        self.driver.restart();
        self.queue.clear();
        self.visits.fill_with(Visit::default);
        self.agenda.clear();
        self.wake_resting_shops();
        let longest = if clocks().error.is_some() { 6 * DAY } else { MINUTE };
        self.wake_within(longest, Wake::Clock);
        self.wake_within(2 * DAY, Wake::OptOut);
    }

    pub(super) fn crash(&mut self, tell: &mut Tell<'_>) {
        self.mishaps.crashes += 1;
        self.mishaps.torn_saves += u32::from(self.has_died());
        (0..self.world.shops).for_each(|shop| self.reset_connection(shop, tell));
        let longest = match self.rng.u8(..100) {
            0 => 3 * HOUR,
            1..10 => 5 * MINUTE,
            _ => 2 * SECOND,
        };
        // The machine starts with the right time or with none. A wrong one cannot be detected.
        let (downtime, error) = (self.rng.u64(..longest), (self.rng.u8(..20) > 0).then_some(0));
        set_clocks(|clocks| (clocks.now, clocks.error) = (clocks.now + downtime, error));
        self.boot();
    }

    /// Whether our own network is down. Outages begin while the crawler is at work, where they matter.
    pub(super) fn is_offline(&mut self) -> bool {
        if now() >= self.outage.end && self.rng.u32(..20_000) == 0 {
            let longest = if self.rng.u8(..10) == 0 { 2 * HOUR } else { 5 * MINUTE };
            self.outage = now()..now() + self.rng.u64(..longest);
        }
        self.mishaps.offline += u32::from(self.outage.contains(&now()));
        self.outage.contains(&now())
    }

    /// The whole process waits for the disk, so it is slow only while no connection is open.
    pub(super) fn step_on_slow_disk(&mut self, shop: usize) -> Action {
        if self.rng.u32(..500) > 0 || self.visits.iter().any(|visit| visit.exchange.is_some()) {
            return self.driver.step(shop);
        }
        self.disk().stall = self.rng.u64(SECOND..MINUTE);
        let action = self.driver.step(shop);
        let was_used = std::mem::take(&mut self.disk().stall) == 0;
        self.mishaps.slow_writes += u32::from(was_used);
        action
    }

    pub(super) fn drop_fetch_by_chance(&mut self, shop: usize) {
        if self.rng.u32(..1000) == 0 && self.driver.target(shop).is_some() {
            self.mishaps.dropped_fetches += 1;
            self.driver.drop_fetch(shop, self.rng.bool());
        }
    }

    /// Makes the wall clock jump, or puts it right.
    pub(super) fn upset_clock(&mut self) {
        // The gate sees the clock before the jump, as it does in a crawler that is at work.
        self.driver.read_clocks();
        let mut error = 0;
        if clocks().error == Some(0) {
            let size = [5 * SECOND, HOUR, 9 * HOUR, 40 * DAY][self.rng.usize(..4)] as i64;
            error = if self.rng.bool() { size } else { -size };
            self.mishaps.clock_jumps += 1;
        }
        set_clocks(|clocks| clocks.error = Some(error));
        self.wake_within(if error == 0 { 6 * DAY } else { 2 * HOUR }, Wake::Clock);
        self.wake_resting_shops();
    }

    pub(super) fn opt_out(&mut self, tell: &mut Tell<'_>) {
        let shop = self.rng.usize(..self.world.shops);
        if self.world.sites[shop].faults > 0 && self.driver.command(shop, Command::OptOut) {
            tell(Event::OptedOut(shop));
        }
        self.wake_within(2 * DAY, Wake::OptOut);
    }

    /// The operator lifts what stops a shop, sooner or later. Gives the time to look again.
    pub(super) fn attend_to(&mut self, shop: usize, tell: &mut Tell<'_>) -> u64 {
        let longest = if self.rng.bool() { 10 * MINUTE } else { 3 * DAY };
        let at = *self.appointments[shop].get_or_insert(now() + self.rng.u64(1..longest));
        if at <= now() {
            self.appointments[shop] = None;
            tell(Event::OptedIn(shop));
            self.driver.command(shop, Command::OptIn);
            self.review(shop, tell);
            self.world.sites[shop].chain.into_iter().for_each(|chain| self.review(chain, tell));
        }
        at.max(now())
    }

    pub(super) fn review(&mut self, site: usize, tell: &mut Tell<'_>) {
        if let Some(hold) = self.driver.standing(site).and_then(|standing| standing.hold) {
            tell(Event::Reviewed(site));
            self.driver.command(site, Command::Release(hold));
        }
    }

    fn wake_within(&mut self, longest: u64, wake: Wake) {
        let at = now() + self.rng.u64(..longest);
        self.wake(at, wake);
    }

    /// Their waits were worked out by another clock.
    fn wake_resting_shops(&mut self) {
        let visits = &self.visits;
        self.agenda
            .retain(|Reverse((_, wake))| !matches!(wake, Wake::Shop(shop) if visits[*shop].is_resting()));
        let resting = (0..visits.len()).filter(|shop| visits[*shop].is_resting());
        resting.for_each(|shop| self.agenda.push(Reverse((now(), Wake::Shop(shop)))));
    }
}
