//! Carries out the core's steps, up to the one that needs the network.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use mannerly_core::fetch::{Known, Link as _, Step};
use mannerly_core::{Delay, Ending, Gate, Permit};

use super::clock::Clock;
use super::persistence::Persistence;
use super::{End, Errand, Exchange, Keeper, Next};
use crate::journal::Sending;
use crate::{Error, HashStore, locked};

/// How often to try a lease that another worker has.
const LEASE_POLL: Duration = Duration::from_millis(200);

impl Keeper {
    /// Says what to do next for an errand. An error ends the errand; so does a wait that is longer than
    /// the patience of the options, or that is for a later run.
    pub fn step(&self, errand: &mut Errand) -> Result<Next, Error> {
        loop {
            match self.step_with_journal(errand)? {
                None => self.gate.sync()?,
                Some(Next::Send(exchange))
                    if self.saves && exchange.permit.is_late(exchange.clock.monotonic_ms()) =>
                {
                    self.finish(exchange, errand, End::NotSent("the journal was too slow".into()))?;
                }
                Some(next) => return Ok(next),
            }
        }
    }

    /// Like [`step`](Self::step), but gives every wait as [`Next::Wait`], however long it is.
    pub fn ask(&self, errand: &mut Errand) -> Result<Next, Error> {
        match self.step(errand) {
            Err(Error::NotYet { why, wait }) => Ok(Next::Wait(wait, why)),
            next => next,
        }
    }

    /// `None` means that records were written, and the request waits until they are durable.
    fn step_with_journal(&self, errand: &mut Errand) -> Result<Option<Next>, Error> {
        let persistence = &mut *locked(&self.persistence);
        let next = match self.carry_out(persistence, errand) {
            Err(Error::Elsewhere) if self.waits_for_lease(persistence, errand) => {
                Ok(Some(Next::Wait(LEASE_POLL, Delay::Busy)))
            }
            next => next,
        };
        match next {
            // A lease that was just taken costs a gap, which would be wasted if it went back meanwhile.
            Ok(Some(Next::Wait(_, Delay::Gap | Delay::BlockGap | Delay::GlobalGap))) => {}
            Ok(Some(Next::Wait(..))) | Err(_) => persistence.give_back(&mut errand.leases)?,
            Ok(_) => {}
        }
        next
    }

    fn carry_out(&self, persistence: &mut Persistence, errand: &mut Errand) -> Result<Option<Next>, Error> {
        self.refresh_sites(persistence, errand)?;
        let has_validators = errand.validators.headers().next().is_some();
        let known = Known::new(persistence.journal.history(errand.url())?, has_validators);
        loop {
            if self.saves {
                self.gate.now(|gate, now| errand.give_addresses(gate, now));
                self.lease_paces(persistence, errand)?;
            }
            let (step, rule, clock) = self.gate.with(|gate, clock| {
                let now = clock.now();
                errand.give_addresses(gate, now);
                let step = gate.step(now, &mut errand.fetch, known);
                let rule = rule_behind(&step, gate, errand);
                (step, rule, *clock)
            });
            match step {
                Step::Load(name) => persistence.load(&name, &self.file)?,
                Step::Resolve => match errand.literal_address() {
                    Some(address) => errand.set_address(address),
                    None => return Ok(Some(Next::Resolve)),
                },
                Step::Save => return Ok(persistence.save().map(|_| None)?),
                Step::Sleep(wait) => {
                    let time = clock.until(wait.until_ms);
                    tracing::debug!(url = errand.url(), reason = wait.why.name(), ?time, "waiting");
                    return Ok(Some(Next::Wait(time, wait.why)));
                }
                Step::Send(permit) => {
                    return self.open(persistence, errand, permit, rule, clock).map(Next::Send).map(Some);
                }
                Step::Done(Err(failure)) => return Err(errand.error(failure)),
                Step::Done(Ok(_)) => unreachable!("`finish` has taken the result of an answer"),
            }
        }
    }

    /// Leases every site and chain that the request touches, and applies new orders to those in memory.
    fn refresh_sites(&self, persistence: &mut Persistence, errand: &mut Errand) -> Result<(), Error> {
        persistence.tidy();
        let Errand { fetch, leases, .. } = errand;
        if persistence.runs.contains_key(fetch.owner()) {
            fetch.stay_in_run();
        }
        let sites = [fetch.owner(), &fetch.current().site, &fetch.wanted().site];
        if !self.saves && sites.iter().all(|site| self.file.site(site).is_none()) {
            return Ok(());
        }
        let chains = [sites[0], sites[1]].map(|site| self.chain_of(site));
        let names = sites.into_iter().chain(chains.iter().flatten());
        for (place, name) in names.clone().enumerate() {
            if !names.clone().take(place).any(|earlier| earlier == name) {
                persistence.lease_site(name, leases)?;
                if self.gate.knows(name) {
                    persistence.load(name, &self.file)?;
                }
            }
        }
        // Only a site's lease is a reason to give up. The pace is always in use somewhere.
        errand.elsewhere_since = None;
        Ok(())
    }

    /// Nothing is sent without an address, so until then no other worker is kept waiting.
    fn lease_paces(&self, persistence: &mut Persistence, errand: &mut Errand) -> Result<(), Error> {
        let (policy, Some(address)) = (self.file.policy(), errand.fetch.address()) else { return Ok(()) };
        let paces = [(policy.one_at_a_time, None), (policy.block_interval_ms > 0, Some(address))];
        let mut shared = paces.into_iter().filter(|(is_kept, _)| *is_kept);
        shared.try_for_each(|(_, pace)| persistence.lease_pace(pace, &mut errand.leases))
    }

    fn waits_for_lease(&self, persistence: &Persistence, errand: &mut Errand) -> bool {
        let owner = errand.fetch.owner();
        let lost_the_run = persistence.runs.contains_key(owner) && !errand.leases.contains(owner);
        !lost_the_run && errand.elsewhere_since.get_or_insert_with(Instant::now).elapsed() <= self.patience
    }

    /// Stores the receipt. If that fails, the request is not sent.
    fn open(
        &self,
        state: &mut Persistence,
        errand: &mut Errand,
        permit: Permit,
        rule: Cow<'static, str>,
        clock: Clock,
    ) -> Result<Exchange, Error> {
        let (fetch, link, is_robots) = (&errand.fetch, errand.fetch.current(), permit.is_robots());
        let url = [link.origin(), fetch.request_url(&permit).path()].concat();
        let stored = state.journal.sending(&Sending {
            unix_ms: clock.unix_ms,
            owner: fetch.owner(),
            target: &link.site,
            run: permit.run(),
            kind: fetch.kind().filter(|_| !is_robots).map_or("robots", |kind| kind.name()),
            url: &url,
            address: permit.address(),
            rule: &rule,
            history: permit.history(),
            leases: &errand.leases,
            deadline: Duration::from_millis(permit.deadline_ms().saturating_sub(clock.read_at)),
        });
        let Ok(Some(receipt)) = stored else {
            self.gate.now(|gate, now| gate.report(now, &mut errand.fetch, permit, Ending::NotSent, None));
            return Err(stored.err().map_or(Error::Elsewhere, Error::Storage));
        };
        let validators = errand.validators.clone();
        Ok(Exchange { permit, clock, url, validators, receipt, rule, seen: Default::default() })
    }
}

/// What the receipt of a request says about robots.txt.
fn rule_behind(step: &Step, gate: &Gate<HashStore>, errand: &Errand) -> Cow<'static, str> {
    let url = errand.fetch.current().url();
    let rule = match step {
        Step::Send(permit) if permit.is_robots() => return "robots.txt is always allowed".into(),
        Step::Send(_) if errand.fetch.may_have_rule() => {
            gate.rules(&url).and_then(|rules| rules.check(url.path()).rule())
        }
        _ => None,
    };
    rule.map_or("no rule applies".into(), |rule| rule.to_string().into())
}
