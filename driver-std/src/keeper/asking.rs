//! From an errand to a permitted request.

use std::net::IpAddr;
use std::time::{Duration, Instant};

use mannerly_core::{Decision, Delay, Denial, Ending, History, Permit};
use url::Url;

use super::books::Books;
use super::clock::unix_ms;
use super::errand::{gate_url, origin};
use super::shared_gate::SharedGate;
use super::{Errand, Exchange, Keeper, Next};
use crate::Error;
use crate::journal::{Lease, Sending};

/// How often to try a lease that another worker has.
const LEASE_POLL: Duration = Duration::from_millis(200);
const GLOBAL_PACE: &str = "pace:all";

impl Keeper {
    /// Asks the gate about an errand. An error ends the errand.
    pub fn ask(&self, errand: &mut Errand) -> Result<Next, Error> {
        loop {
            match self.ask_once(errand)? {
                Some(next) => return Ok(next),
                None => self.syncer.sync()?,
            }
        }
    }

    /// `None` means that records were written, and the request waits until they are durable.
    fn ask_once(&self, errand: &mut Errand) -> Result<Option<Next>, Error> {
        let books = &mut *self.books();
        let next = match self.decide(books, errand) {
            Err(Error::Elsewhere) => self.wait_for_lease(books, errand).map(Some),
            Err(Error::Denied(Denial::RobotsUnreadable)) => {
                Err(errand.robots_failure.take().unwrap_or(Denial::RobotsUnreadable.into()))
            }
            other => other,
        };
        // A lease that was just taken costs a gap, which would be wasted if it went back meanwhile.
        let soon = matches!(next, Ok(None | Some(Next::Send(_) | Next::Resolve)))
            || matches!(next, Ok(Some(Next::Wait(wait, Delay::Gap | Delay::BlockGap | Delay::GlobalGap))) if wait <= self.patience);
        if !soon {
            books.give_back(&mut errand.borrowed)?;
        }
        next
    }

    fn wait_for_lease(&self, books: &mut Books, errand: &mut Errand) -> Result<Next, Error> {
        let lost_the_run =
            books.owned.contains_key(&errand.owner) && !errand.borrowed.contains(&errand.owner);
        if lost_the_run || errand.elsewhere_since.get_or_insert_with(Instant::now).elapsed() > self.patience {
            return Err(Error::Elsewhere);
        }
        Ok(Next::Wait(LEASE_POLL, Delay::Busy))
    }

    fn decide(&self, books: &mut Books, errand: &mut Errand) -> Result<Option<Next>, Error> {
        books.tidy();
        self.bring_in_parties(books, errand)?;
        if errand.fetch.robots_only && errand.detour.is_none() && has_robots_file(books, errand) {
            return Err(Error::RobotsRead);
        }
        let judged = errand.detour.is_none() && !errand.fetch.robots_only;
        let history = if judged { books.journal.history(errand.url())? } else { History::NONE };
        let next = match self.gate.now(|gate, now| gate.ask(now, &errand.request().history(history))) {
            Decision::Go(permit) if errand.fetch.robots_only => {
                self.gate.now(|gate, now| gate.finish(now, permit, Ending::Cancelled));
                return Err(Error::RobotsRead);
            }
            Decision::Go(permit) | Decision::Robots(permit) => {
                Next::Send(open(&self.gate, books, errand, permit)?)
            }
            Decision::Save => return Ok(books.save().map(|_| None)?),
            // They were admitted above, so a save has found that another worker took one.
            Decision::Admit => Next::Wait(LEASE_POLL, Delay::Busy),
            Decision::Resolve => Next::Resolve,
            Decision::Wait(wait) => Next::Wait(self.gate.clock().until(wait.until_ms), wait.why),
            Decision::Deny(denial) => return Err(denial.into()),
        };
        Ok(Some(next))
    }

    /// Leases and admits everything that the request touches, and lists it in `errand.borrowed`.
    fn bring_in_parties(&self, books: &mut Books, errand: &mut Errand) -> Result<(), Error> {
        let mut names = vec![errand.owner.clone()];
        let others = [&errand.wanted.site, &errand.leg().site].map(|site| Some(site.clone()));
        for name in [self.chain_of(&errand.owner), self.chain_of(&errand.leg().site)]
            .into_iter()
            .chain(others)
            .flatten()
        {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        let mut owner_is_new = false;
        for name in names {
            let brought = books.bring_in(&name, &self.file);
            owner_is_new |= name == errand.owner && matches!(brought, Ok(true));
            note_lease(errand, name, brought.is_ok());
            brought?;
        }
        if owner_is_new && !books.owned.contains_key(&errand.owner) {
            // If no run is due, asking about the request says why.
            let _ = self.gate.now(|gate, now| gate.begin_run(now, &errand.owner));
        }

        let policy = self.file.policy();
        let global = policy.one_at_a_time.then(|| (GLOBAL_PACE.to_owned(), None));
        let address = errand.leg().address.filter(|_| policy.block_interval_ms > 0);
        for (name, address) in
            global.into_iter().chain(address.map(|address| (block_name(address), Some(address))))
        {
            let lease = books.journal.lease(&name)?;
            note_lease(errand, name, lease != Lease::Elsewhere);
            match lease {
                Lease::Kept => {}
                Lease::Taken => self.gate.now(|gate, now| gate.take_over(now, address))?,
                Lease::Elsewhere => {
                    // The pace is always in use somewhere, and that is no reason to give up.
                    errand.elsewhere_since = None;
                    return Err(Error::Elsewhere);
                }
            }
        }
        errand.elsewhere_since = None;
        Ok(())
    }
}

fn note_lease(errand: &mut Errand, name: String, held: bool) {
    errand.borrowed.retain(|other| *other != name);
    if held {
        errand.borrowed.push(name);
    }
}

fn block_name(address: IpAddr) -> String {
    format!("block:{:x}", mannerly_core::block_of(address))
}

fn has_robots_file(books: &Books, errand: &Errand) -> bool {
    books.owned.get(&errand.wanted.site).is_some_and(|files| files.contains_key(origin(&errand.wanted.url)))
}

/// Stores the receipt. If that fails, the request is not sent.
fn open(gate: &SharedGate, books: &mut Books, errand: &Errand, permit: Permit) -> Result<Exchange, Error> {
    let (leg, clock) = (errand.leg(), gate.clock());
    let asked = gate_url(&leg.url);
    let is_robots = permit.is_robots();
    let url = if is_robots {
        Url::parse(&format!("{}{}", origin(&leg.url), permit.path(&asked))).ok()
    } else {
        None
    };
    let url = url.unwrap_or_else(|| leg.url.clone());
    let rule =
        gate.with(|gate| match gate.rules(&asked).and_then(|rules| rules.check(asked.path()).rule()) {
            _ if is_robots => "robots.txt is always allowed".to_owned(),
            Some(rule) => rule.to_string(),
            None => "no rule applies".to_owned(),
        });
    let stored = books.journal.sending(&Sending {
        unix_ms: unix_ms(),
        owner: &errand.owner,
        target: &leg.site,
        run: permit.run(),
        kind: if is_robots { "robots" } else { errand.fetch.kind.name() },
        url: url.as_str(),
        address: permit.address(),
        rule: &rule,
        history: permit.history(),
        leases: &errand.borrowed,
        deadline: clock.until(permit.deadline_ms()),
    });
    match stored {
        Ok(Some(receipt)) => {
            let validators = errand.fetch.validators.clone();
            Ok(Exchange { permit, clock, url, validators, receipt, rule, seen: Default::default() })
        }
        refused => {
            gate.now(|gate, now| gate.finish(now, permit, Ending::Cancelled));
            Err(refused.err().map_or(Error::Elsewhere, Error::Storage))
        }
    }
}
