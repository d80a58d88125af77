//! Asks the gate, and does what it says.

use core::mem::MaybeUninit;
use core::net::IpAddr;

use mannerly_core::policy::{Conditional, Export, Terms};
use mannerly_core::store::Store;
use mannerly_core::{Command, Decision, Denial, Gate, Outcome, Permit, RECORD_BYTES, Refusal, Request};
use mannerly_core::{Ending, Hop, Policy, Run, Standing, Ticket, Url, Wait};

use crate::exchange::{Destination, Exchange};
use crate::flash::{self, Key, Value};
use crate::http::Response;
use crate::memo::Memo;
use crate::{Body, Clock, Connector, Error, Fetch, Fetched, Flash};

/// Fetches from the sites of an exported policy, one request at a time.
///
/// Every method has saved what it changed by the time it returns `Ok`.
#[derive(Debug)]
pub struct Client<'a, K, F, S> {
    gate: Gate<S, &'a Policy>,
    policy: &'a Policy,
    export: Export<'a>,
    clock: K,
    flash: F,
    rules: &'a mut [u8],
    /// The gate hands a record out once, so it waits here until the flash takes it.
    record: &'a mut [u8; RECORD_BYTES],
    unwritten: Option<(Key, usize, Ticket)>,
}

/// The large buffers of a [`Client`]. It can be a `static`, so that they need not cross the stack.
///
/// Each robots.txt is compiled into `RULE_BYTES`, which is so the most that one origin's rules take of
/// the store. Rules that do not fit get stricter.
#[derive(Debug)]
pub struct Memory<const RULE_BYTES: usize> {
    policy: MaybeUninit<Policy>,
    rules: [u8; RULE_BYTES],
    record: [u8; RECORD_BYTES],
}

impl<const RULE_BYTES: usize> Memory<RULE_BYTES> {
    /// Memory that is not in use.
    pub const fn new() -> Self {
        Self { policy: MaybeUninit::uninit(), rules: [0; _], record: [0; _] }
    }
}

impl<const RULE_BYTES: usize> Default for Memory<RULE_BYTES> {
    fn default() -> Self {
        Self::new()
    }
}

/// What the flash must keep of a URL.
#[derive(Clone, Copy, Default)]
struct Keeps {
    history: bool,
    validators: bool,
}

impl<'a, K: Clock, F: Flash, S: Store> Client<'a, K, F, S> {
    /// A client under an exported policy. `store` must be empty: sites come in from `flash` as needed.
    pub fn new<const RULE_BYTES: usize>(
        export: Export<'a>,
        clock: K,
        flash: F,
        store: S,
        memory: &'a mut Memory<RULE_BYTES>,
    ) -> Result<Self, Error> {
        let Memory { policy, rules, record } = memory;
        let policy = export.policy_in(policy)?;
        let gate = Gate::new(clock.now(), policy, store)?;
        Ok(Self { gate, policy, export, clock, flash, rules, record, unwritten: None })
    }

    /// Permits loopback, private and link-local addresses.
    pub fn danger_allow_private(&mut self) {
        self.gate.danger_allow_private();
    }

    /// Resumes the site's interrupted run, or begins the next if it is due. End it with
    /// [`Command::EndRun`]. Without these calls, runs follow one another at least twelve hours apart.
    pub fn begin_run(&mut self, site: &str) -> Result<Run, Error> {
        self.admit(site)?;
        let begun = self.gate.begin_run(self.clock.now(), site);
        self.save()?;
        begun.map_err(|refusal| match refusal {
            Refusal::Wait(wait) => self.not_yet(wait),
            Refusal::Deny(denial) => denial.into(),
        })
    }

    /// Ends a run, opts a site out, lifts a hold, and so on. `site` may also name a chain.
    pub fn command(&mut self, site: &str, command: Command) -> Result<(), Error> {
        self.admit(site)?;
        self.gate.command(self.clock.now(), site, command)?;
        self.save()?;
        // The gate ignores a command that is given again, also if there was no room for the first.
        flash::check_room(&mut self.flash, Key::of(site))
    }

    /// The stops, budget and next visit of a site or chain.
    pub fn standing(&mut self, site: &str) -> Result<Standing, Error> {
        self.admit(site)?;
        self.gate.standing(self.clock.now(), site).ok_or(Error::UnknownSite)
    }

    /// Hands back the budget that was reserved ahead, and saves how much of each wait has passed. Call
    /// it before switching off.
    pub fn rest(&mut self) -> Result<(), Error> {
        self.gate.rest(self.clock.now());
        self.save()
    }

    /// Sends what the gate permits now: robots.txt, the request, its redirects and retries. After
    /// [`Error::NotYet`], call again with the same `fetch`.
    #[inline(never)]
    pub fn fetch<C: Connector>(
        &mut self,
        connector: &mut C,
        fetch: &mut Fetch<'a>,
        on_body: &mut dyn FnMut(Body<'_>),
    ) -> Result<Fetched, Error> {
        loop {
            let error = match self.step(connector, fetch, on_body) {
                Ok(Some(fetched)) => return Ok(fetched),
                Ok(None) => continue,
                Err(error) => error,
            };
            if !matches!(error, Error::NotYet { .. })
                && let Some(hop) = fetch.robots_hop.take()
            {
                self.gate.abandon(self.clock.now(), hop);
                if matches!(error, Error::Denied(_)) {
                    // What that means for the first request is for the gate to say.
                    continue;
                }
            }
            log!("{=str}: {}", fetch.url(), error);
            self.save()?;
            return Err(error);
        }
    }

    /// Sends one request; `None` if it was not the last.
    fn step<C: Connector>(
        &mut self,
        connector: &mut C,
        fetch: &mut Fetch<'a>,
        on_body: &mut dyn FnMut(Body<'_>),
    ) -> Result<Option<Fetched>, Error> {
        self.save()?;
        let (link, hop) = match fetch.robots_hop {
            Some(hop) => (&fetch.robots_link, Some(hop)),
            None => (&fetch.link, fetch.hop),
        };
        let url = link.url().ok_or(Error::BadUrl)?;
        if url.is_https() && !C::HAS_TLS {
            return Err(Error::NoTls);
        }
        let target = self.site_of(&url)?;
        let owner = *fetch.owner.get_or_insert(target);
        let keeps =
            if fetch.robots_hop.is_none() { self.keeps(owner, fetch.conditional) } else { Keeps::default() };
        let key = Key::of(link.as_str());
        let mut memo = if keeps.history || keeps.validators {
            Memo::load(&mut self.flash, key)?
        } else {
            Memo::default()
        };
        let request = Request::new(target, url)
            .owner(owner)
            .kind(fetch.kind)
            .depth(fetch.depth)
            .history(memo.history)
            .has_validators(keeps.validators && !memo.validators.is_empty());
        let request = hop.map_or(request, |hop| request.after(hop));
        let permit = self.ask(request, [target, owner], &mut || connector.resolve(url.host()))?;

        let is_robots = permit.history().is_none();
        if let Some(history) = permit.history().filter(|_| keeps.history) {
            memo.history = history;
            if let Err(error) = memo.save(&mut self.flash, key) {
                self.gate.finish(self.clock.now(), permit, Ending::Cancelled);
                return Err(error);
            }
        }
        let mut response = Response::default();
        let (gate, clock, validators) = (&mut self.gate, &self.clock, &memo.validators);
        let to = if is_robots { Destination::Rules(self.rules) } else { Destination::Caller(on_body) };
        let outcome =
            Exchange { gate, policy: self.policy, clock, link, url, validators, response: &mut response }
                .run(connector, permit, to);
        fetch.robots_hop = None;
        self.save()?;

        let fetched = match outcome {
            Outcome::Redirect(hop) => return self.follow(fetch, hop, &response, is_robots).map(|()| None),
            _ if is_robots => return Ok(None),
            Outcome::Later(_) => return Ok(None),
            Outcome::Failed(cause) => return Err(Error::Failed(cause)),
            Outcome::Gone => Fetched::Gone,
            Outcome::Unchanged => Fetched::Unchanged,
            Outcome::Usable => {
                // The caller comes first: a power cut in between repeats a body, and never loses one.
                on_body(Body::Complete);
                if keeps.validators && !(memo.validators.is_empty() && response.validators.is_empty()) {
                    memo.validators = response.validators;
                    memo.save(&mut self.flash, key)?;
                }
                Fetched::Body
            }
        };
        log!("{=str}: {}", fetch.url(), fetched);
        Ok(Some(fetched))
    }

    fn follow(
        &mut self,
        fetch: &mut Fetch<'_>,
        hop: Hop,
        response: &Response,
        is_robots: bool,
    ) -> Result<(), Error> {
        if !response.has_location {
            self.gate.abandon(self.clock.now(), hop);
            return if is_robots { Ok(()) } else { Err(Error::BadUrl) };
        }
        let (link, place) = if is_robots {
            (&mut fetch.robots_link, &mut fetch.robots_hop)
        } else {
            (&mut fetch.link, &mut fetch.hop)
        };
        *place = Some(hop);
        link.copy_from(&response.location);
        Ok(())
    }

    /// Gives the gate what it asks for, until it permits or refuses.
    #[inline(never)]
    fn ask(
        &mut self,
        mut request: Request<'_>,
        sites: [&str; 2],
        resolve: &mut dyn FnMut() -> Option<IpAddr>,
    ) -> Result<Permit, Error> {
        let (mut admitted, mut tidied) = (false, false);
        loop {
            match self.decide(&request) {
                Decision::Go(permit) | Decision::Robots(permit) => return Ok(permit),
                Decision::Resolve => request = request.address(resolve().ok_or(Error::Unresolved)?),
                Decision::Save => self.save()?,
                // Making room for one of them dropped the other.
                Decision::Admit if admitted => return Err(Denial::StoreFull.into()),
                Decision::Admit => {
                    sites.iter().try_for_each(|site| self.admit(site))?;
                    admitted = true;
                }
                Decision::Deny(Denial::StoreFull) if !tidied => {
                    self.tidy()?;
                    (admitted, tidied) = (false, true);
                }
                Decision::Deny(denial) => return Err(denial.into()),
                Decision::Wait(wait) => return Err(self.not_yet(wait)),
            }
        }
    }

    fn not_yet(&self, wait: Wait) -> Error {
        Error::NotYet {
            sleep_ms: wait.until_ms.saturating_sub(self.clock.now().monotonic_ms()),
            why: wait.why,
        }
    }

    // These four are kept out of line, so that their large frames are never on the stack together.
    #[inline(never)]
    fn decide(&mut self, request: &Request<'_>) -> Decision {
        self.gate.ask(self.clock.now(), request)
    }

    #[inline(never)]
    fn site_of(&self, url: &Url<'_>) -> Result<&'a str, Error> {
        self.export.site_of(url).map(|site| site.name).ok_or(Error::UnknownSite)
    }

    #[inline(never)]
    fn keeps(&self, owner: &str, conditional: bool) -> Keeps {
        let own = self.export.sites().find(|site| site.name == owner).and_then(|site| site.terms.limits);
        let limits = own.as_ref().unwrap_or(&self.policy.limits);
        Keeps {
            history: limits.needs_history(),
            validators: conditional || limits.conditional != Conditional::Optional,
        }
    }

    /// Brings in a site with its chain, or a chain alone.
    #[inline(never)]
    fn admit(&mut self, name: &str) -> Result<(), Error> {
        let site = self.export.sites().find(|site| site.name == name || site.terms.chain == name);
        let site = site.filter(|_| !name.is_empty()).ok_or(Error::UnknownSite)?;
        let no_terms = &Terms::default();
        let terms = if site.name == name { &site.terms } else { no_terms };
        let bring_in = |client: &mut Self| {
            client.admit_one(site.terms.chain, no_terms).and_then(|()| client.admit_one(name, terms))
        };
        match bring_in(self) {
            Err(Error::Denied(Denial::StoreFull)) => self.tidy().and_then(|()| bring_in(self)),
            result => result,
        }
    }

    fn admit_one(&mut self, name: &str, terms: &Terms<'_>) -> Result<(), Error> {
        if name.is_empty() || self.gate.knows(name) {
            return Ok(());
        }
        // A record that may be lost is given as no bytes, which the gate cannot read: it holds the site.
        let mut record = Value::new();
        let was_saved = flash::load(&mut self.flash, Key::of(name), &mut record)?;
        Ok(self.gate.admit(self.clock.now(), name, was_saved.then_some(&record), terms)?)
    }

    fn tidy(&mut self) -> Result<(), Error> {
        self.save()?;
        self.gate.tidy(self.clock.now());
        Ok(())
    }

    fn save(&mut self) -> Result<(), Error> {
        let mut result = Ok(());
        loop {
            if let Some((key, length, ticket)) = self.unwritten {
                match flash::save(&mut self.flash, key, self.record.get(..length).unwrap_or_default()) {
                    Ok(()) => self.gate.saved(ticket),
                    // Only a site without a record is refused room, and it has had no request. The gate
                    // grants it none, and the other sites go on.
                    Err(Error::FlashFull) => result = Err(Error::FlashFull),
                    Err(error) => return Err(error),
                }
            }
            let record = self.gate.poll_save(self.clock.now(), self.record);
            self.unwritten = record.map(|record| (Key::of(record.site), record.bytes.len(), record.ticket));
            if self.unwritten.is_none() {
                return result;
            }
        }
    }
}
