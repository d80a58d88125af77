//! The gate with a clock, a journal and the public suffix list, but no HTTP.

mod answers;
mod clock;
mod errand;
mod exchange;
mod persistence;
mod shared_gate;
mod steps;
mod unsaved;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use mannerly_core::fetch::{self, Consequence, Importance, Link as _};
use mannerly_core::{Command, Delay, Denial, Gate, Refusal, Run, Standing};
use mannerly_policy::Link;
use mannerly_signing::Signer;

pub use clock::{CLOCK_SLACK_MS, unix_ms};
pub use errand::Errand;
pub use exchange::{End, Exchange};

use crate::{Error, Fetch, HashStore, Options, PolicyFile, locked};
use clock::Clock;
use persistence::Persistence;
use shared_gate::SharedGate;
use unsaved::Unsaved;

/// The gate with a clock, a journal and the public suffix list, but no HTTP. Threads can share it.
///
/// [`Client`](crate::Client) is built on it, and so can another fetcher be. For each fetch, make an
/// [`errand`](Self::errand) and [`step`](Self::step) it until there is an [`Exchange`]. Send that,
/// show the answer to [`head`](Self::head), [`Exchange::wire`] and [`Exchange::body`], and
/// [`finish`](Self::finish). Repeat until `finish` gives an outcome. No method sleeps.
pub struct Keeper {
    file: PolicyFile,
    patience: Duration,
    signer: Option<Signer>,
    /// Without a journal there are no leases, orders or records to look after.
    saves: bool,
    gate: Arc<SharedGate>,
    /// Locked before the gate, and never during a sync.
    persistence: Arc<Mutex<Persistence>>,
}

/// What to do next for an errand. A fetcher must handle every case, so this list is closed.
#[derive(Debug)]
#[must_use]
#[expect(clippy::large_enum_variant, reason = "it is matched at once and never stored")]
pub enum Next {
    /// Send this request now.
    Send(Exchange),
    /// Ask again after this long.
    Wait(Duration, Delay),
    /// Look up [`Errand::host`], call [`Errand::set_addresses`], and ask again.
    Resolve,
}

impl Keeper {
    /// Uses `allow_private`, `patience` and `journal` of the options.
    pub fn new(file: PolicyFile, options: Options) -> Result<Self, Error> {
        let signer = Signer::load(&file).map_err(|error| Error::Setup(error.to_string()))?;
        let saves = options.journal.is_some();
        let limits = &file.policy().limits;
        let revisit = Duration::from_millis(limits.every_ms.max(limits.revisit_after_ms));
        let remembered = revisit.max(Duration::from_hours(24));
        let mut journal = options.journal.unwrap_or_else(|| Box::new(Unsaved::new(remembered)));
        let mut clock = Clock::start(journal.last_saved_at()?, options.simulated_clock);
        let gate = Gate::new(clock.now(), file.policy().clone(), HashStore::new());
        let mut gate = gate.map_err(|error| Error::Setup(error.to_string()))?;
        if !saves {
            gate.danger_without_saving();
        }
        if options.allow_private {
            gate.danger_allow_private();
        }
        let gate = Arc::new(SharedGate::new(gate, clock, journal.defer_syncing()?));
        let persistence = Arc::new(Mutex::new(Persistence::new(gate.clone(), journal)));
        Ok(Self { file, patience: options.patience, signer, saves, gate, persistence })
    }

    /// The policy.
    pub fn policy_file(&self) -> &PolicyFile {
        &self.file
    }

    /// The headers that sign an exchange's request; none unless the policy has a `bot.signing_key`.
    pub fn signature(&self, method: &str, exchange: &Exchange) -> Vec<(&'static str, String)> {
        let sign = |signer: &Signer| {
            Some(signer.sign_request(method, &exchange.url().parse().ok()?, unix_ms() / 1000))
        };
        self.signer.as_ref().and_then(sign).unwrap_or_default()
    }

    /// Whether the system clock is trusted. It is not when it started earlier than the last save.
    pub fn clock_is_trusted(&self) -> bool {
        self.gate.clock().trusted
    }

    /// Takes a site's lease, and resumes its interrupted run or begins the next. After success, call
    /// [`leave`](Self::leave) when done with the site.
    ///
    /// This is optional: the first fetch from a site begins a run if one is due.
    pub fn begin_run(&self, site: &str) -> Result<Run, Error> {
        let persistence = &mut *locked(&self.persistence);
        if !self.clock_is_trusted() {
            let last_saved_at = persistence.journal.last_saved_at()?;
            self.gate.with(|_, clock| clock.judge(last_saved_at));
        }
        persistence.tidy();
        let mut leases = Vec::new();
        let loaded = [site].into_iter().chain(self.chain_of(site).as_deref()).try_for_each(|name| {
            persistence.lease_site(name, &mut leases).and_then(|()| persistence.load(name, &self.file))
        });
        let begun = loaded.and_then(|()| match self.gate.now(|gate, now| gate.begin_run(now, site)) {
            Ok(run) => Ok(run),
            Err(Refusal::Deny(denial)) => Err(Error::Denied(denial)),
            Err(Refusal::Wait(wait)) => {
                Err(Error::NotYet { why: wait.why, wait: self.gate.clock().until(wait.until_ms) })
            }
        });
        tracing::debug!(site, answer = ?begun, "asked for a run");
        persistence.runs.extend(begun.is_ok().then(|| (site.to_owned(), Default::default())));
        persistence.give_back(&mut leases)?;
        if !persistence.runs.contains_key(site) {
            persistence.unload(site);
        }
        begun
    }

    /// Says that the pass over a site is done, so that its run is not resumed.
    pub fn end_run(&self, site: &str) -> Result<(), Error> {
        let (persistence, leases) = (&mut *locked(&self.persistence), &mut Vec::new());
        persistence.lease_site(site, leases)?;
        persistence.load(site, &self.file)?;
        self.gate.now(|gate, now| gate.command(now, site, Command::EndRun))?;
        Ok(persistence.give_back(leases)?)
    }

    /// Saves a site, drops it from memory and gives up its lease. A run that was not ended is resumed
    /// later with what is left of its budget.
    pub fn leave(&self, site: &str) -> Result<(), Error> {
        self.leave_for_now(site).map(|()| locked(&self.persistence).unload(site))
    }

    /// The same, but the site stays in memory while there is room, with its gap and its failed connections.
    #[doc(hidden)]
    pub fn leave_for_now(&self, site: &str) -> Result<(), Error> {
        let mut persistence = locked(&self.persistence);
        persistence.runs.remove(site);
        // A site that is not in memory has nothing to hand back.
        let _ = self.gate.now(|gate, now| gate.command(now, site, Command::Rest));
        persistence.give_back(&mut vec![site.to_owned()])?;
        drop(persistence);
        Ok(self.gate.sync()?)
    }

    /// Hands back all budget that was reserved ahead, and saves. Call it before a clean exit.
    pub fn rest(&self) -> Result<(), Error> {
        self.gate.now(|gate, now| gate.rest(now));
        locked(&self.persistence).save()?;
        Ok(self.gate.sync()?)
    }

    /// A site's stops, budget and next visit. A wait's `until_ms` is counted from now.
    pub fn standing(&self, site: &str) -> Result<Standing, Error> {
        let (persistence, was_known) = (&mut *locked(&self.persistence), self.gate.knows(site));
        let chain = self.chain_of(site);
        [site].into_iter().chain(chain.as_deref()).try_for_each(|name| persistence.load(name, &self.file))?;
        let (standing, now) = self.gate.now(|gate, now| (gate.standing(now, site), now));
        let mut standing = standing.ok_or(Denial::NotAdmitted)?;
        if let Some(Refusal::Wait(wait)) = &mut standing.refusal {
            wait.until_ms = wait.until_ms.saturating_sub(now.monotonic_ms());
        }
        if !was_known {
            persistence.unload(site);
        }
        Ok(standing)
    }

    /// What a fetch's error means for the site's run with this number.
    #[doc(hidden)]
    pub fn consequence(&self, run: (&str, u32), error: &Error, importance: Importance) -> Consequence {
        let judge = |failure| self.gate.now(|gate, now| gate.consequence(now, run, failure, importance));
        error.failure().map_or(Consequence::Interrupt, judge)
    }

    /// The robots.txt of a URL's origin, if it was read since its site's [`begin_run`](Self::begin_run).
    /// An absent file is empty.
    #[doc(hidden)]
    pub fn robots_file(&self, url: &str) -> Option<Arc<[u8]>> {
        let link = Link::new(url.to_owned())?;
        locked(&self.persistence).runs.get(&link.site)?.get(link.origin()).cloned()
    }

    /// Whether the robots.txt in force for a URL's origin disallows everything.
    #[doc(hidden)]
    pub fn is_closed(&self, url: &str) -> bool {
        let Some(link) = Link::new(url.to_owned()) else { return false };
        self.gate.with(|gate, _| gate.rules(&link.url()).is_some_and(|rules| rules.denies_everything()))
    }

    /// Starts a fetch. Nothing is charged or sent.
    pub fn errand(&self, wanted: Fetch) -> Result<Errand, Error> {
        let mut fetch = fetch::Fetch::new(Link::new(wanted.url).ok_or(Denial::BadUrl)?);
        wanted.owner.into_iter().for_each(|owner| fetch.set_owner(owner));
        wanted.kind.into_iter().for_each(|kind| fetch.set_kind(kind));
        fetch.set_depth(wanted.depth);
        fetch.set_redirects(wanted.redirects);
        fetch.set_patience_ms(self.patience.as_millis().try_into().unwrap_or(u64::MAX));
        if wanted.robots_only {
            fetch.stop_after_robots();
        } else if wanted.stops_at_redirect {
            fetch.stop_at_redirect();
        }
        let (addresses, problem, leases, elsewhere_since) = Default::default();
        let (validators, persistence) = (wanted.validators, Arc::downgrade(&self.persistence));
        Ok(Errand { fetch, validators, addresses, problem, leases, elsewhere_since, persistence })
    }

    /// A wait that comes before any request of this errand. Asking after it spares a reading of the journal.
    pub(crate) fn rest_of_gap(&self, errand: &Errand) -> Option<Duration> {
        let site = &errand.fetch.wanted().site;
        let wait = self.gate.with(|gate, clock| Some(clock.until(gate.gap_ends_at(site)?)))?;
        (!wait.is_zero() && wait <= self.patience).then_some(wait)
    }

    /// How long until it is worth asking again for an errand that was denied; `None` if waiting does not help.
    #[doc(hidden)]
    pub fn retry_after(&self, errand: &Errand, denial: Denial) -> Option<Duration> {
        let history = locked(&self.persistence).journal.history(errand.url()).ok()?;
        let wait = self.gate.now(|gate, now| gate.retry_in_ms(now, errand.fetch.owner(), denial, history));
        wait.map(Duration::from_millis)
    }

    fn chain_of(&self, site: &str) -> Option<String> {
        self.file.site(site)?.chain_record()
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        // A failure here only forfeits the reserved budget.
        let _ = self.rest();
    }
}
