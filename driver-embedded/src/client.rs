//! Carries out the steps of the core's fetch, and leaves the network's I/O to `blocking` and `asynch`.

use core::mem::MaybeUninit;
use core::net::IpAddr;

use heapless::Vec;
use mannerly_core::fetch::{Failure, Known, Link as _, Report, Step, UrlRecord};
use mannerly_core::policy::{Conditional, Export, Terms};
use mannerly_core::robots::Compiler;
use mannerly_core::store::Store;
use mannerly_core::{Command, Denial, Ending, Gate, Outcome, Permit, RECORD_BYTES, Refusal};
use mannerly_core::{Policy, Run, Standing, Ticket, Wait};

use crate::exchange::{Destination, Exchange};
use crate::flash::{self, Fault, Key, Value};
use crate::http::{Link, Parser, Response};
use crate::{Body, Clock, Error, Fetch, Fetched, Flash};

/// The addresses of a host that are tried.
pub(crate) type Addresses = Vec<IpAddr, 4>;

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

/// What one call of `fetch` remembers between its steps.
#[derive(Default)]
pub(crate) struct Call {
    has_tls: bool,
    keeps: Keeps,
    /// The URL that is wanted, and what the flash has of it.
    key: Key,
    record: UrlRecord,
    is_robots: bool,
    /// Why the last redirect's target cannot be fetched by this board.
    bad_location: Option<Error>,
}

/// What a fetch needs of the network next.
pub(crate) enum Need {
    Addresses,
    Exchange(Permit),
    Nothing(Fetched),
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
    /// [`Command::EndRun`]. Without these calls, the first fetch after a start begins a run if one is
    /// due, and later runs follow at least twelve hours apart.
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
        Ok(flash::check_room(&mut self.flash, Key::of(site))?)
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
        Ok(self.save()?)
    }

    pub(crate) fn begin_call(&self, fetch: &mut Fetch<'a>, has_tls: bool) -> Result<Call, Error> {
        fetch.machine.wanted_mut().site = site_of(&self.export, fetch.machine.wanted(), has_tls)?;
        Ok(Call { has_tls, ..Call::default() })
    }

    /// Takes the core's steps until one needs the network.
    #[inline(never)]
    pub(crate) fn next_need(&mut self, fetch: &mut Fetch<'a>, call: &mut Call) -> Result<Need, Error> {
        loop {
            self.save()?;
            call.key = Key::of(fetch.url());
            call.keeps = self.keeps(fetch.machine.owner(), fetch.conditional);
            call.record = self.url_record(call.key, call.keeps)?;
            let has_validators = call.keeps.validators && call.record.has_validators() && !fetch.wants_body;
            let known = Known::new(call.record.history, has_validators);
            return match self.step(fetch, known) {
                Step::Load(name) => {
                    self.admit(&name)?;
                    continue;
                }
                Step::Save => continue,
                Step::Resolve => Ok(Need::Addresses),
                Step::Sleep(wait) => Err(self.not_yet(wait)),
                Step::Send(permit) => self.save_history(fetch, call, permit).map(Need::Exchange),
                Step::Done(Ok(Outcome::Gone)) => Ok(Need::Nothing(Fetched::Gone)),
                Step::Done(Ok(Outcome::Unchanged)) => Ok(Need::Nothing(Fetched::Unchanged)),
                Step::Done(Ok(_)) => Ok(Need::Nothing(Fetched::Body)),
                Step::Done(Err(failure @ Failure::Denied(_))) => {
                    Err(call.bad_location.unwrap_or(failure.into()))
                }
                Step::Done(Err(failure)) => Err(failure.into()),
            };
        }
    }

    pub(crate) fn resolved(&mut self, fetch: &mut Fetch<'a>, addresses: &Addresses) {
        self.gate.resolved(self.clock.now(), &mut fetch.machine, addresses);
    }

    /// Writes a request into its URL's history, or hands the permit back to the gate.
    #[inline(never)]
    fn save_history(
        &mut self,
        fetch: &mut Fetch<'a>,
        call: &mut Call,
        permit: Permit,
    ) -> Result<Permit, Error> {
        call.is_robots = permit.is_robots();
        if let Some(history) = permit.history().filter(|_| call.keeps.history) {
            call.record.history = history;
            if let Err(error) = save_url(&mut self.flash, call.key, &call.record) {
                self.gate.report(self.clock.now(), &mut fetch.machine, permit, Ending::NotSent, None);
                return Err(error.into());
            }
        }
        Ok(permit)
    }

    pub(crate) fn exchange<'e>(
        &'e mut self,
        (fetch, call): (&'e mut Fetch<'a>, &'e Call),
        permit: Permit,
        (parser, response): (&'e mut Parser, &'e mut Response),
        on_body: &'e mut dyn FnMut(Body<'_>),
    ) -> Exchange<'e, 'a, K, S> {
        Exchange {
            to: if permit.is_robots() {
                Destination::Rules(Compiler::new(self.policy.agent(), self.rules))
            } else {
                Destination::Caller(on_body)
            },
            gate: &mut self.gate,
            policy: self.policy,
            export: &self.export,
            clock: &self.clock,
            machine: &mut fetch.machine,
            validators: &call.record,
            has_tls: call.has_tls,
            permit,
            parser,
            response,
        }
    }

    /// Saves what came of an exchange, and tells the caller if its body may be used.
    pub(crate) fn keep(
        &mut self,
        call: &mut Call,
        (report, bad_location): (Report, Option<Error>),
        response: &mut Response,
        on_body: &mut dyn FnMut(Body<'_>),
    ) -> Result<(), Error> {
        self.save()?;
        call.bad_location = bad_location.filter(|_| matches!(report.outcome, Outcome::Redirect(_)));
        let Call { keeps, key, record, .. } = call;
        if let Some(history) = report.history.filter(|_| keeps.history) {
            record.history = history;
            save_url(&mut self.flash, *key, record)?;
        } else if report.outcome == Outcome::Usable && !call.is_robots {
            // The caller comes first: a power cut in between repeats a body, and never loses one.
            on_body(Body::Complete);
            if keeps.validators && (record.has_validators() || response.validators.has_validators()) {
                response.validators.history = record.history;
                save_url(&mut self.flash, *key, &response.validators)?;
            }
        }
        Ok(())
    }

    pub(crate) fn end_call(
        &mut self,
        _fetch: &Fetch<'a>,
        result: Result<Fetched, Error>,
    ) -> Result<Fetched, Error> {
        log!("{=str}: {}", _fetch.url(), result);
        self.save()?;
        result
    }

    fn not_yet(&self, wait: Wait) -> Error {
        Error::NotYet {
            sleep_ms: wait.until_ms.saturating_sub(self.clock.now().monotonic_ms()),
            why: wait.why,
        }
    }

    // These are kept out of line, so that their large frames are never on the stack together.
    #[inline(never)]
    fn step(&mut self, fetch: &mut Fetch<'a>, known: Known) -> Step {
        self.gate.step(self.clock.now(), &mut fetch.machine, known)
    }

    #[inline(never)]
    fn url_record(&mut self, key: Key, keeps: Keeps) -> Result<UrlRecord, Fault> {
        let mut value = Value::new();
        if keeps.history || keeps.validators {
            flash::read(&mut self.flash, key, &mut value)?;
        }
        Ok(UrlRecord::from_bytes(&value))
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
        let was_saved = flash::read(&mut self.flash, Key::of(name), &mut record)?;
        Ok(self.gate.admit(self.clock.now(), name, was_saved.then_some(&record), terms)?)
    }

    fn tidy(&mut self) -> Result<(), Error> {
        self.save()?;
        self.gate.tidy(self.clock.now());
        Ok(())
    }

    fn save(&mut self) -> Result<(), Fault> {
        let mut result = Ok(());
        loop {
            if let Some((key, length, ticket)) = self.unwritten {
                match flash::write(&mut self.flash, key, self.record.get(..length).unwrap_or_default()) {
                    Ok(()) => self.gate.saved(ticket),
                    // Only a site without a record is refused room, and it has had no request. The gate
                    // grants it none, and the other sites go on.
                    Err(Fault::Full) => result = Err(Fault::Full),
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

// These too are out of line, so that their copies are not on the stack during a request.

#[inline(never)]
fn save_url(flash: &mut impl Flash, key: Key, record: &UrlRecord) -> Result<(), Fault> {
    flash::write(flash, key, &record.to_bytes())
}

/// The site of a URL, if the board can fetch from it.
#[inline(never)]
pub(crate) fn site_of<'a>(export: &Export<'a>, link: &Link<'_>, has_tls: bool) -> Result<&'a str, Error> {
    let url = link.url();
    if url.is_https() && !has_tls {
        return Err(Error::NoTls);
    }
    export.site_of(&url).map(|site| site.name).ok_or(Error::UnknownSite)
}
