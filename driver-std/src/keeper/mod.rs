//! The gate with a clock, a journal and the public suffix list, but no HTTP.

mod asking;
mod books;
mod clock;
mod errand;
mod exchange;
mod finishing;
mod shared_gate;
mod syncing;
mod unsaved;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use mannerly_core::{Command, Delay, Denial, Gate, Kind, Refusal, Run, Standing};

pub use clock::{CLOCK_SLACK_MS, unix_ms};
pub use errand::Errand;
pub use exchange::{End, Exchange};

use crate::{Error, Fetch, HashStore, Options, PolicyFile};
use books::Books;
use clock::Clock;
use mannerly_policy::{parse_url, site_of_url};
use shared_gate::SharedGate;
use syncing::Syncer;
use unsaved::Unsaved;

/// The gate with a clock, a journal and the public suffix list, but no HTTP. Threads can share it.
///
/// [`Client`](crate::Client) is built on it, and so can another fetcher be. For each fetch, make an
/// [`errand`](Self::errand) and [`ask`](Self::ask) about it until there is an [`Exchange`]. Send that,
/// show the answer to [`head`](Self::head), [`Exchange::wire`] and [`Exchange::body`], and
/// [`finish`](Self::finish). Repeat until `finish` gives an outcome. No method sleeps.
pub struct Keeper {
    file: PolicyFile,
    patience: Duration,
    gate: SharedGate,
    syncer: Arc<Syncer>,
    /// Locked before the gate, and never during a sync.
    books: Mutex<Books>,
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
    /// Look up [`Errand::host`], call [`Errand::set_address`], and ask again.
    Resolve,
}

impl Keeper {
    /// Uses `allow_private`, `patience` and `journal` of the options.
    pub fn new(file: PolicyFile, options: Options) -> Result<Self, Error> {
        let saves = options.journal.is_some();
        let limits = &file.policy().limits;
        let revisit = Duration::from_millis(limits.every_ms.max(limits.revisit_after_ms));
        let remembered = revisit.max(Duration::from_hours(24));
        let mut journal = options.journal.unwrap_or_else(|| Box::new(Unsaved::new(remembered)));
        let clock = Clock::start(journal.last_saved_at()?);
        let gate = Gate::new(clock.now(), file.policy().clone(), HashStore::new());
        let mut gate = gate.map_err(|error| Error::Setup(error.to_string()))?;
        if !saves {
            gate.danger_without_saving();
        }
        if options.allow_private {
            gate.danger_allow_private();
        }
        let gate = SharedGate::new(gate, clock);
        let syncer = Arc::new(Syncer::new(gate.clone(), journal.defer_syncing()?));
        let books = Mutex::new(Books::new(gate.clone(), syncer.clone(), journal));
        Ok(Self { file, patience: options.patience, gate, syncer, books })
    }

    /// The policy.
    pub fn policy_file(&self) -> &PolicyFile {
        &self.file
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
        let books = &mut *self.books();
        if !self.clock_is_trusted() {
            self.gate.judge_clock(books.journal.last_saved_at()?);
        }
        books.tidy();
        books.bring_in(site, &self.file)?;
        let mut borrowed = vec![site.to_owned()];
        let begun = self.begin_with_chain(books, site, &mut borrowed);
        if begun.is_ok() {
            books.owned.insert(site.to_owned(), Default::default());
        }
        books.give_back(&mut borrowed)?;
        if !books.owned.contains_key(site) {
            books.unload(site);
        }
        begun
    }

    fn begin_with_chain(
        &self,
        books: &mut Books,
        site: &str,
        borrowed: &mut Vec<String>,
    ) -> Result<Run, Error> {
        if let Some(chain) = self.chain_of(site) {
            books.bring_in(&chain, &self.file)?;
            borrowed.push(chain);
        }
        self.gate.now(|gate, now| gate.begin_run(now, site)).map_err(|refusal| match refusal {
            Refusal::Deny(denial) => Error::Denied(denial),
            Refusal::Wait(wait) => {
                Error::NotYet { why: wait.why, wait: self.gate.clock().until(wait.until_ms) }
            }
        })
    }

    /// Says that the pass over a site is done, so that its run is not resumed.
    pub fn end_run(&self, site: &str) -> Result<(), Error> {
        let books = &mut *self.books();
        books.bring_in(site, &self.file)?;
        self.gate.now(|gate, now| gate.command(now, site, Command::EndRun))?;
        Ok(books.give_back(&mut vec![site.to_owned()])?)
    }

    /// Saves a site, drops it from memory and gives up its lease. A run that was not ended is resumed
    /// later with what is left of its budget.
    pub fn leave(&self, site: &str) -> Result<(), Error> {
        let mut books = self.books();
        books.owned.remove(site);
        if self.gate.knows(site) {
            self.gate.now(|gate, now| gate.command(now, site, Command::Rest))?;
        }
        books.give_back(&mut vec![site.to_owned()])?;
        drop(books);
        self.syncer.sync()?;
        self.books().unload(site);
        Ok(())
    }

    /// Hands back all budget that was reserved ahead, and saves. Call it before a clean exit.
    pub fn rest(&self) -> Result<(), Error> {
        let mut books = self.books();
        self.gate.now(|gate, now| gate.rest(now));
        books.save()?;
        drop(books);
        Ok(self.syncer.sync()?)
    }

    /// A site's stops, budget and next visit. A wait's `until_ms` is counted from now.
    pub fn standing(&self, site: &str) -> Result<Standing, Error> {
        let books = &mut *self.books();
        let was_new = books.admit(site, &self.file)?;
        if let Some(chain) = self.chain_of(site) {
            books.admit(&chain, &self.file)?;
        }
        let (standing, now) = self.gate.now(|gate, now| (gate.standing(now, site), now));
        let mut standing = standing.ok_or(Denial::NotAdmitted)?;
        if let Some(Refusal::Wait(wait)) = &mut standing.refusal {
            wait.until_ms = wait.until_ms.saturating_sub(now.monotonic_ms());
        }
        if was_new {
            books.unload(site);
        }
        Ok(standing)
    }

    /// The robots.txt of a URL's origin, if it was read since its site's [`begin_run`](Self::begin_run).
    /// An absent file is empty.
    #[doc(hidden)]
    pub fn robots_file(&self, url: &str) -> Option<Arc<[u8]>> {
        let url = parse_url(url, None)?;
        self.books().owned.get(site_of_url(&url))?.get(errand::origin(&url)).cloned()
    }

    /// Whether the robots.txt in force for a URL's origin disallows everything.
    #[doc(hidden)]
    pub fn is_closed(&self, url: &str) -> bool {
        let closed =
            |url| self.gate.with(|gate| Some(gate.rules(&errand::gate_url(&url))?.denies_everything()));
        parse_url(url, None).and_then(closed).unwrap_or(false)
    }

    /// Starts a fetch. Nothing is charged or sent.
    pub fn errand(&self, mut fetch: Fetch) -> Result<Errand, Error> {
        let permitted = self.file.policy().limits.kinds;
        if fetch.robots_only && !permitted.contains(fetch.kind) {
            // robots.txt is read on behalf of some request, and any permitted kind will do.
            fetch.kind =
                Kind::ALL.iter().copied().find(|kind| permitted.contains(*kind)).unwrap_or(fetch.kind);
        }
        Errand::new(fetch)
    }

    /// Whether a fetch should sleep through this wait, or end with [`Error::NotYet`].
    #[doc(hidden)]
    pub fn sleeps_through(&self, wait: Duration, why: Delay) -> bool {
        // The hundredth covers the gate's padding of a gap that is just as long as our patience.
        let bearable = wait <= self.patience.saturating_add(self.patience / 100);
        bearable && !matches!(why, Delay::NotDue | Delay::WindowClosed | Delay::ClockJumped)
    }

    /// A wait that comes before any request of this errand. Asking after it spares a reading of the journal.
    pub(crate) fn rest_of_gap(&self, errand: &Errand) -> Option<Duration> {
        let ends_at = self.gate.with(|gate| gate.gap_ends_at(&errand.wanted.site))?;
        let wait = self.gate.clock().until(ends_at);
        (!wait.is_zero() && self.sleeps_through(wait, Delay::Gap)).then_some(wait)
    }

    fn chain_of(&self, site: &str) -> Option<String> {
        self.file.site(site)?.chain_record()
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        // A journal that panics leaves its records queued.
        self.books.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        // A failure here only forfeits the reserved budget.
        let _ = self.rest();
    }
}
