//! The gate: its public methods here, and one module for each group of rules.

mod ask;
mod finish;
mod grant;
mod origins;
mod pace;
mod reachability;
mod refusals;
mod retry;
mod revisit;
mod runs;
mod saving;
mod scope;
mod sites;
mod standing;
mod stops;

use core::borrow::Borrow;
use core::net::IpAddr;

pub use standing::Standing;
pub use stops::Command;

use crate::policy::{self, Terms};
use crate::robots::Rules;
use crate::state::{Allowed, Block, Next, RobotsState, Run, Serial, padded};
use crate::store::{Part, Store};
use crate::time::calendar::Calendar;
use crate::time::{Instant, Wall, WallWatch};
use crate::{Decision, Denial, Ending, Flow, Head, Hop, Now, Outcome, Permit, Policy, Refusal, Request, Url};
use crate::{RECORD_BYTES, Record, Ticket};

/// Decides whether and when each request may be sent. [`guide`](crate::guide) gives the calling order.
///
/// The methods fall into five groups:
/// - **a whole fetch:** [`step`](Self::step), [`load`](Self::load), [`resolved`](Self::resolved),
///   [`head`](Self::head), [`report`](Self::report), [`cancel`](Self::cancel);
/// - **sites:** [`admit`](Self::admit), [`set_terms`](Self::set_terms), [`begin_run`](Self::begin_run),
///   [`command`](Self::command), [`end_runs`](Self::end_runs), [`unload`](Self::unload), [`tidy`](Self::tidy);
/// - **one request,** which a fetch is built on: [`ask`](Self::ask), [`finish`](Self::finish),
///   [`abandon`](Self::abandon);
/// - **saving:** [`poll_save`](Self::poll_save), [`saved`](Self::saved), [`rest`](Self::rest);
/// - **looking:** [`knows`](Self::knows), [`standing`](Self::standing), [`rules`](Self::rules).
///
/// Where the stack is small, the gate can borrow its store and its policy.
#[derive(Debug)]
pub struct Gate<S, P = Policy> {
    policy: P,
    store: S,
    shared: Shared,
}

/// The state that belongs to no one site.
#[derive(Debug)]
struct Shared {
    calendar: Calendar,
    clock: WallWatch,
    started_at: Instant,
    global: Block,
    /// The number of the last permit or admission.
    serial: Serial,
    /// The queue of sites to save.
    unsaved: Next,
    /// The highest run number of a site that was dropped unsaved. A fresh site counts on from it, so
    /// that no old [`History`](crate::History) seems to come from its present run.
    forgotten_run: u32,
    saves: bool,
    allows_private: bool,
}

/// The gate at one instant. The rules are methods of this, so that they can borrow the policy while
/// they change the store.
pub(crate) struct Context<'a, S> {
    policy: &'a Policy,
    store: &'a mut S,
    shared: &'a mut Shared,
    now: Instant,
    wall: Option<Wall>,
    /// A fetch carries this from one decision to the next, so that its path is matched once.
    pub(crate) allowed: Option<Allowed>,
}

impl<S: Store, P: Borrow<Policy>> Gate<S, P> {
    /// A gate that grants nothing until the state that it depends on is saved. `store` must be empty.
    ///
    /// An earlier process may have sent a request a moment ago, so every gap starts at `now`.
    pub fn new(now: Now, policy: P, store: S) -> Result<Self, policy::Error> {
        let settings = policy.borrow();
        settings.check()?;
        let mut shared = Shared {
            calendar: settings.calendar().unwrap_or(Calendar::utc()),
            clock: WallWatch::default(),
            started_at: now.instant(),
            global: Block::default(),
            serial: Serial::FIRST,
            unsaved: Next::default(),
            forgotten_run: 0,
            saves: true,
            allows_private: false,
        };
        shared.clock.read(now);
        shared.global.rest(now.instant(), padded(settings.limits.interval_ms));
        Ok(Self { policy, store, shared })
    }

    /// Keeps state in memory only: stops, budgets and schedules then end with the process.
    pub fn danger_without_saving(&mut self) {
        self.shared.saves = false;
    }

    /// Permits loopback, private and link-local addresses.
    pub fn danger_allow_private(&mut self) {
        self.shared.allows_private = true;
    }

    /// The policy.
    pub fn policy(&self) -> &Policy {
        self.policy.borrow()
    }

    #[inline]
    pub(crate) fn at(&mut self, now: Now) -> Context<'_, S> {
        let wall = self.shared.clock.read(now);
        if let Some(wall) = wall {
            self.shared.calendar.turn_to(wall.earliest);
        }
        Context {
            policy: self.policy.borrow(),
            store: &mut self.store,
            shared: &mut self.shared,
            now: now.instant(),
            wall,
            allowed: None,
        }
    }

    /// Whether a site or chain has been admitted.
    pub fn knows(&self, site: &str) -> bool {
        self.store.find_site(site).is_some()
    }

    /// The first of these sites or of their chains that has not been admitted.
    pub(crate) fn missing<'a>(&'a self, sites: [&'a str; 2]) -> Option<&'a str> {
        sites.into_iter().find_map(|site| {
            let Some(id) = self.store.find_site(site) else { return Some(site) };
            let chain = core::str::from_utf8(self.store.part(id, Part::CHAIN)).ok();
            chain.filter(|chain| !chain.is_empty() && !self.knows(chain))
        })
    }

    pub(crate) fn has_unsaved(&self) -> bool {
        self.shared.unsaved.id().is_some()
    }

    /// Brings in a site or chain with its last saved record, if it has one. Nothing happens if the
    /// gate knows it already. A record that cannot be read holds the site for review.
    pub fn admit(
        &mut self,
        now: Now,
        site: &str,
        record: Option<&[u8]>,
        terms: &Terms<'_>,
    ) -> Result<(), Denial> {
        self.at(now).admit(site, record, terms)
    }

    /// Replaces a site's terms. Limits that are looser than the policy's are ignored for the policy's.
    /// After an error the site is denied until a later call succeeds.
    pub fn set_terms(&mut self, now: Now, site: &str, terms: &Terms<'_>) -> Result<(), Denial> {
        let id = self.store.find_site(site).ok_or(Denial::NotAdmitted)?;
        self.at(now).set_terms(id, terms)
    }

    /// Resumes the site's interrupted run, or begins the next if it is due.
    ///
    /// This call is optional. Without it, [`ask`](Self::ask) begins a run when a window opens, or when
    /// the last began both `every` and twelve hours ago.
    pub fn begin_run(&mut self, now: Now, site: &str) -> Result<Run, Refusal> {
        let id = self.store.find_site(site).ok_or(Denial::NotAdmitted)?;
        self.at(now).begin_run(id)
    }

    /// Carries out what the driver or the operator says about a site or chain.
    pub fn command(&mut self, now: Now, site: &str, command: Command) -> Result<(), Denial> {
        let id = self.store.find_site(site).ok_or(Denial::NotAdmitted)?;
        self.at(now).command(id, command);
        Ok(())
    }

    /// Ends the run of every site in memory, when the pass over all of them is done. Save afterwards.
    pub fn end_runs(&mut self, now: Now) {
        let mut context = self.at(now);
        (0..context.store.site_ids()).for_each(|id| context.end_run(id));
    }

    /// Decides about one request. A permit is charged to the site, the block and the budget together;
    /// any other answer charges nothing.
    #[inline]
    pub fn ask(&mut self, now: Now, request: &Request<'_>) -> Decision {
        self.at(now).ask(request)
    }

    /// Takes the response's head, which starts the block's gap.
    #[inline]
    pub fn head(&mut self, now: Now, permit: &mut Permit, head: &Head) -> Flow {
        self.at(now).head(permit, head)
    }

    /// Charges another step of a permit's byte allowance. Save before reading on.
    #[doc(hidden)]
    pub fn charge_more(&mut self, now: Now, permit: &mut Permit) {
        self.at(now).charge_more(permit);
    }

    /// Ends a request once its connection is done with, which starts the site's gap. Save afterwards:
    /// a refusal is then on disk at once.
    #[inline]
    pub fn finish(&mut self, now: Now, permit: Permit, ending: Ending<'_>) -> Outcome {
        self.at(now).finish(permit, ending)
    }

    /// Says that a redirect will not be followed.
    pub fn abandon(&mut self, now: Now, hop: Hop) {
        self.at(now).abandon(hop);
    }

    /// The next record to write. Write records in the order in which they come.
    pub fn poll_save<'a>(&'a mut self, now: Now, buffer: &'a mut [u8; RECORD_BYTES]) -> Option<Record<'a>> {
        self.at(now).poll_save(buffer)
    }

    /// Confirms that a record is durable.
    pub fn saved(&mut self, ticket: Ticket) {
        saving::confirm(&mut self.store, ticket);
    }

    /// Hands back the budget that was reserved ahead. Call it and save before a clean exit, so that
    /// nothing is forfeited. Without trusted wall time it also saves how much of each wait has passed.
    pub fn rest(&mut self, now: Now) {
        let mut context = self.at(now);
        (0..context.store.site_ids()).for_each(|id| context.rest(id));
    }

    /// Drops a site from memory if its record is saved, no request or robots.txt redirect is under way, and
    /// no origin of it is unreachable; says whether the site is gone. Admitting it again starts a full gap.
    pub fn unload(&mut self, now: Now, site: &str) -> bool {
        let mut context = self.at(now);
        context.store.find_site(site).is_none_or(|id| context.retry_at(id).is_none() && context.unload(id))
    }

    /// Drops every site and block that holds nothing the gate still needs: never a stop or a spent
    /// budget, unless it is saved. This is the only method besides [`rest`](Self::rest) that scans.
    pub fn tidy(&mut self, now: Now) {
        self.at(now).tidy();
    }

    /// For workers that share records: another worker has had the site, so what this gate knows of it
    /// is out of date, saved or not. Admit it again from the shared record.
    #[doc(hidden)]
    pub fn discard(&mut self, now: Now, site: &str) {
        self.store.find_site(site).into_iter().for_each(|id| self.at(now).discard(id));
    }

    /// For workers that share the pace: another worker may have sent a request into the block of
    /// `address` (or, for `None`, to any site) until now, so that gap starts over.
    #[doc(hidden)]
    pub fn take_over(&mut self, now: Now, address: Option<IpAddr>) -> Result<(), Denial> {
        self.at(now).take_over(address)
    }

    /// When the gap after a site's last request ends, unless a request is under way.
    #[doc(hidden)]
    pub fn gap_ends_at(&self, site: &str) -> Option<u64> {
        let pace = &self.store.site(self.store.find_site(site)?).pace;
        (!pace.is_busy()).then_some(pace.free_at().ms())
    }

    /// A site's stops, budget and next visit.
    pub fn standing(&mut self, now: Now, site: &str) -> Option<Standing> {
        let id = self.store.find_site(site)?;
        Some(self.at(now).standing(id))
    }

    /// The robots.txt rules in force for a URL's origin. They name the rule behind a permit or denial.
    pub fn rules(&self, url: &Url<'_>) -> Option<Rules<'_>> {
        let id = self.store.find_origin(url)?;
        matches!(self.store.origin(id).robots, RobotsState::Read { .. })
            .then(|| Rules::from_bytes(self.store.rules(id)))
    }
}

impl Shared {
    #[inline]
    fn next_serial(&mut self) -> Serial {
        self.serial = self.serial.next();
        self.serial
    }
}
