//! One worker's pass over one shop.

use mannerly_core::{Command, Decision, Denial, Hop, Refusal, Request, Url, Wait};

use super::exchange::Exchange;
use super::{Crawler, Tell, Wake};
use crate::sim::MINUTE;

/// A worker does not sit through a longer wait.
const PATIENCE: u64 = 10 * MINUTE;

#[derive(Debug, Default)]
pub(super) struct Visit {
    stage: Stage,
    /// Links to other hosts are known only from the shop's own answers.
    has_asked_shop: bool,
    /// Where the current link has redirected to.
    pub redirect: Option<(usize, Hop)>,
    /// Where a robots.txt ahead of that has redirected to.
    pub robots_redirect: Option<(usize, Hop)>,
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
        while self.life > 0 {
            let next = match self.visits[shop] {
                Visit { exchange: Some(_), .. } => self.advance(shop, tell).map_or(Next::AtOnce, Next::At),
                Visit { stage: Stage::Fetching, .. } => self.ask(shop, tell),
                _ => self.begin(shop, tell).map_or_else(Next::Leave, |()| Next::AtOnce),
            };
            match next {
                Next::AtOnce => {}
                Next::At(at) => return self.wake(at, Wake::Shop(shop)),
                Next::Leave(until) => return self.leave(shop, until),
            }
        }
    }

    /// Begins or resumes a run, or gives the time to try again.
    fn begin(&mut self, shop: usize, tell: &mut Tell<'_>) -> Result<(), u64> {
        let name = &self.world.sites[shop].name;
        match self.admit(shop).map_err(Refusal::Deny).and_then(|()| self.gate.begin_run(self.clocks(), name))
        {
            Ok(run) => {
                self.visits[shop].stage = Stage::Fetching;
                if self.disk.cursors[shop].0 != run.number {
                    self.disk.cursors[shop] = (run.number, 0);
                    self.drop_redirects(shop);
                    self.visits[shop].has_asked_shop = false;
                }
                Ok(())
            }
            Err(Refusal::Wait(wait)) => Err(self.end_of(wait)),
            Err(Refusal::Deny(Denial::OptedOut | Denial::Held(_) | Denial::ChainHeld(_))) => {
                Err(self.attend_to(shop, tell))
            }
            Err(Refusal::Deny(_)) => Err(self.now + MINUTE),
        }
    }

    /// The link that is being fetched, and the redirect to follow for it if there is one.
    fn wanted(&self, shop: usize) -> Option<(usize, Option<(usize, Hop)>)> {
        let link = *self.world.sites[shop].links.get(self.disk.cursors[shop].1)?;
        Some((link, self.visits[shop].robots_redirect.or(self.visits[shop].redirect)))
    }

    fn ask(&mut self, shop: usize, tell: &mut Tell<'_>) -> Next {
        let world = self.world;
        let Some(wanted @ (link, redirect)) = self.wanted(shop) else { return self.end_run(shop) };
        let id = redirect.map_or(link, |(id, _)| id);
        let (resource, target) = (&world.resources[id], world.site_of(id));
        if target != shop {
            // Runs begin at the shop, so that the shop can tell them apart.
            match self.begin(shop, tell) {
                Err(until) => return Next::Leave(until),
                Ok(()) if self.wanted(shop) != Some(wanted) => return Next::AtOnce,
                Ok(()) if !self.visits[shop].has_asked_shop => return self.skip(shop),
                Ok(()) => {}
            }
        }
        let url = Url::new(true, &world.origins[resource.origin].host, 443, &resource.path);
        let request = Request::new(&world.sites[target].name, url)
            .owner(&world.sites[shop].name)
            .kind(world.resources[link].kind)
            .depth(world.resources[link].depth)
            .history(self.disk.histories[id])
            .has_validators(self.disk.validators[id])
            .address(world.sites[target].address.into());
        match self.gate.ask(self.clocks(), &redirect.map_or(request, |(_, hop)| request.after(hop))) {
            Decision::Go(permit) | Decision::Robots(permit) => {
                // The gate begins a run by itself when the last has lapsed.
                self.disk.cursors[shop].0 = permit.run();
                self.visits[shop].has_asked_shop |= target == shop;
                let is_asked = permit.path(&url) == resource.path;
                Next::At(self.connect(
                    shop,
                    permit,
                    if is_asked { id } else { world.origins[resource.origin].robots },
                ))
            }
            Decision::Admit => match self.admit(target).and_then(|()| self.admit(shop)) {
                Ok(()) => Next::At(self.now + 1),
                Err(_) => Next::Leave(self.now + MINUTE),
            },
            Decision::Save => {
                self.save();
                Next::AtOnce
            }
            Decision::Resolve => unreachable!("the address was given"),
            Decision::Wait(wait) if self.end_of(wait) <= self.now + PATIENCE => Next::At(self.end_of(wait)),
            Decision::Wait(_) if target != shop => self.skip(shop),
            Decision::Wait(wait) => Next::Leave(self.end_of(wait)),
            Decision::Deny(denial) => self.on_denial(shop, target, denial, tell),
        }
    }

    fn on_denial(&mut self, shop: usize, target: usize, denial: Denial, tell: &mut Tell<'_>) -> Next {
        match denial {
            Denial::StoreFull => {
                self.gate.tidy(self.clocks());
                Next::At(self.now + MINUTE / 10)
            }
            Denial::Held(_) if target != shop && self.rng.u8(..20) == 0 => {
                self.review(target, tell);
                self.skip(shop)
            }
            Denial::NoClock => Next::Leave(self.now + MINUTE),
            Denial::OptedOut | Denial::Held(_) | Denial::ChainHeld(_) if target == shop => {
                Next::Leave(self.now)
            }
            // Whatever the reason, the other links are still tried.
            _ => self.skip(shop),
        }
    }

    fn skip(&mut self, shop: usize) -> Next {
        self.next_link(shop);
        Next::AtOnce
    }

    pub(super) fn next_link(&mut self, shop: usize) {
        self.drop_redirects(shop);
        self.disk.cursors[shop].1 += 1;
    }

    fn drop_redirects(&mut self, shop: usize) {
        self.visits[shop].redirect = None;
        if let Some((_, hop)) = self.visits[shop].robots_redirect.take() {
            self.gate.abandon(self.clocks(), hop);
        }
    }

    fn end_run(&mut self, shop: usize) -> Next {
        self.command(shop, Command::EndRun);
        Next::Leave(self.now)
    }

    fn leave(&mut self, shop: usize, until: u64) {
        self.drop_redirects(shop);
        self.visits[shop] = Visit::default();
        // Some sites stay in memory between runs.
        if self.save() && (self.clock_error.is_none() || self.rng.u8(..8) > 0) {
            self.gate.unload(self.clocks(), &self.world.sites[shop].name);
        }
        self.wake(until, Wake::Shop(shop));
        match self.queue.pop_front() {
            Some(next) => {
                self.visits[next].stage = Stage::Beginning;
                self.wake(self.now, Wake::Shop(next));
            }
            None => self.idle_workers += 1,
        }
    }

    fn end_of(&self, wait: Wait) -> u64 {
        let end = self.booted_at.saturating_add(wait.until_ms);
        assert!(end > self.now, "{wait:?} is over already");
        end
    }
}
