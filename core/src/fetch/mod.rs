//! A whole fetch as a state machine: robots.txt, redirects, retries and the choice of address.
//!
//! A driver makes a [`Fetch`], calls [`Gate::step`] and does what each [`Step`] says. The
//! [`guide`](crate::guide) shows a whole driver.
//!
//! ```text
//!            ┌─ Load ─ Resolve ─ Save ─ Sleep ◀─┐
//!            ▼                                  │
//! new ──▶ deciding ─────────────────────────────┤
//!          │  ▲                                 └──▶ Done: denied, or not yet
//!     Send │  │ robots.txt, a redirect, a pause, or no connection
//!          ▼  │
//!         report ──▶ Save ──▶ Done: usable, unchanged, gone or failed
//! ```

mod failure;
mod link;
mod steps;
mod url_record;

use core::net::IpAddr;
use core::ops::Deref;

pub use failure::{Consequence, Failure, Importance};
#[doc(hidden)]
pub use link::split_before;
pub use link::{FixedLink, Link};
pub use url_record::UrlRecord;

#[cfg(doc)]
use crate::Gate;
use crate::state::{Allowed, Asker};
use crate::time::MINUTE;
use crate::{Cause, History, Hop, Kind, Outcome, Permit, Url, Wait};

/// One URL on its way through robots.txt, redirects and retries.
///
/// The first fetch from a site that has come into memory begins a run, if one is due.
///
/// It borrows nothing from the gate, so it can wait in a queue. Give one that is not
/// [done](Step::Done) to [`Gate::cancel`].
#[derive(Debug)]
#[must_use]
pub struct Fetch<L: Link> {
    /// `None` until the first redirect, while the URL's own site pays.
    owner: Option<L::Site>,
    kind: Option<Kind>,
    depth: u8,
    goal: Goal,
    asker: Asker,
    reserves_sparingly: bool,
    patience_ms: u64,
    /// The URL that is wanted, after the redirects so far.
    wanted: Leg<L>,
    /// Where its robots.txt was redirected to.
    detour: Option<Leg<L>>,
    stage: Stage,
    /// Why robots.txt could not be read, to explain the denial that follows.
    robots_failure: Option<Cause>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Goal {
    Content,
    ContentOrRedirect,
    RobotsOnly,
}

/// One URL along the way.
#[derive(Debug)]
struct Leg<L> {
    link: L,
    hop: Option<Hop>,
    address: Option<Chosen>,
    allowed: Option<Allowed>,
}

/// One of a host's addresses.
#[derive(Debug, Clone, Copy)]
struct Chosen {
    address: IpAddr,
    out_of: u8,
}

#[derive(Debug, Clone, Copy)]
enum Stage {
    Deciding,
    /// This many records in a row have been asked for.
    Loading(u8),
    /// A permit is out. The history is the URL's without that request.
    Sending(History),
    /// What the last step changed is saved before the fetch goes on, or ends with this result.
    Saving(Option<Result<Outcome, Failure>>),
    Done(Result<Outcome, Failure>),
}

/// What a driver does next, before it calls [`Gate::step`] again. This list is closed.
#[derive(Debug)]
#[must_use]
pub enum Step {
    /// Read the saved record of this site or chain, and give it to [`Gate::load`].
    Load(SiteName),
    /// Look up [`Fetch::host`], and give all its addresses to [`Gate::resolved`].
    Resolve,
    /// Write what [`Gate::poll_save`] gives, and confirm each record with [`Gate::saved`].
    Save,
    /// Sleep until the wait is over, or put the fetch in a queue.
    Sleep(Wait),
    /// Store [`Permit::history`], send one request for [`Fetch::request_url`], and call [`Gate::report`].
    Send(Permit),
    /// The fetch is over. An outcome is [`Usable`](Outcome::Usable), [`Unchanged`](Outcome::Unchanged)
    /// or [`Gone`](Outcome::Gone). After [`Failure::NotYet`], a later step tries again.
    Done(Result<Outcome, Failure>),
}

/// The name of a site or chain.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SiteName(heapless::String<253>);

impl Deref for SiteName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// What a driver has stored about the URL that is [wanted](Fetch::wanted).
#[derive(Debug, Clone, Copy, Default)]
pub struct Known {
    history: History,
    has_validators: bool,
}

impl Known {
    /// The URL's last [`Permit::history`], and whether the driver holds its ETag or Last-Modified value.
    pub const fn new(history: History, has_validators: bool) -> Self {
        Self { history, has_validators }
    }
}

/// What became of one request of a fetch.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Report {
    /// For a receipt. The fetch's own result comes with [`Step::Done`].
    pub outcome: Outcome,
    /// Whether it went wrong by the policy, so that an operator may want to see why.
    pub is_failure: bool,
    /// Whether the site may have seen the request.
    pub was_sent: bool,
    /// If it has not, store this as the URL's history again.
    pub history: Option<History>,
}

impl<L> Leg<L> {
    const fn new(link: L, hop: Option<Hop>) -> Self {
        Self { link, hop, address: None, allowed: None }
    }
}

impl<L: Link> Fetch<L> {
    /// A fetch that the URL's own site pays for, and that sleeps through waits of up to five minutes.
    pub const fn new(link: L) -> Self {
        Self {
            owner: None,
            kind: None,
            depth: 0,
            goal: Goal::Content,
            asker: Asker::Fetch,
            reserves_sparingly: false,
            patience_ms: 5 * MINUTE,
            wanted: Leg::new(link, None),
            detour: None,
            stage: Stage::Deciding,
            robots_failure: None,
        }
    }

    /// Names the site whose run pays, such as the shop behind an image on a shared CDN.
    pub fn set_owner(&mut self, site: L::Site) {
        self.owner = Some(site);
    }

    /// Says what it is for. By default it is a page, or a feed if the policy permits no pages and the
    /// path ends like a feed's.
    pub fn set_kind(&mut self, kind: Kind) {
        self.kind = Some(kind);
    }

    /// Says how many links lie between a start page and this URL.
    pub fn set_depth(&mut self, depth: u8) {
        self.depth = depth;
    }

    /// Sets the longest wait that is a [`Step::Sleep`]. A longer one is [`Failure::NotYet`].
    pub fn set_patience_ms(&mut self, patience_ms: u64) {
        self.patience_ms = patience_ms;
    }

    /// Says how many redirects the caller has followed by itself to reach this URL.
    #[doc(hidden)]
    pub fn set_redirects(&mut self, count: u8) {
        self.wanted.hop = (count > 0).then_some(Hop { count, robots_of: None });
    }

    /// Makes the fetch end at a redirect, with [`wanted`](Self::wanted) as the place that it leads to.
    #[doc(hidden)]
    pub fn stop_at_redirect(&mut self) {
        self.goal = Goal::ContentOrRedirect;
    }

    /// Makes the fetch read only the robots.txt that governs the URL.
    #[doc(hidden)]
    pub fn stop_after_robots(&mut self) {
        self.goal = Goal::RobotsOnly;
    }

    /// Keeps the fetch from beginning a new run, for a driver that has begun one by itself.
    #[doc(hidden)]
    pub fn stay_in_run(&mut self) {
        self.asker = Asker::Request;
    }

    /// Makes a crash forfeit little, at the cost of more writes. Before each read of up to 128 KiB, the driver
    /// must then see to [`Permit::needs_more_bytes`].
    #[doc(hidden)]
    pub fn reserve_sparingly(&mut self) {
        self.reserves_sparingly = true;
    }

    /// The result of a fetch that its last report ended, for a driver that has saved by itself.
    #[doc(hidden)]
    pub fn take_result(&mut self) -> Option<Result<Outcome, Failure>> {
        match core::mem::replace(&mut self.stage, Stage::Deciding) {
            Stage::Saving(result) => result,
            _ => None,
        }
    }

    /// The URL that is wanted, after the redirects so far.
    pub fn wanted(&self) -> &L {
        &self.wanted.link
    }

    /// For a driver that learns the URL's site after making the fetch.
    #[doc(hidden)]
    pub fn wanted_mut(&mut self) -> &mut L {
        &mut self.wanted.link
    }

    /// The URL whose host is asked next: the wanted one, or where its robots.txt was redirected to.
    pub fn current(&self) -> &L {
        &self.leg().link
    }

    /// The site whose run pays.
    pub fn owner(&self) -> &L::Site {
        self.owner.as_ref().unwrap_or(self.wanted.link.site())
    }

    /// The host to look up for [`Step::Resolve`]. An IPv6 address is in brackets.
    pub fn host(&self) -> &str {
        self.current().url().host
    }

    /// The address that the next request is for, once it is known.
    pub fn address(&self) -> Option<IpAddr> {
        self.leg().address.map(|chosen| chosen.address)
    }

    /// What to request with a permit. It is also the base of the answer's `Location`.
    pub fn request_url(&self, permit: &Permit) -> Url<'_> {
        let url = self.current().url();
        Url { path: permit.path(&url), ..url }
    }

    /// What the fetch is for, once it has taken a step.
    #[doc(hidden)]
    pub fn kind(&self) -> Option<Kind> {
        self.kind
    }

    /// Whether a rule of robots.txt may be behind the last permit. Most paths match none.
    #[doc(hidden)]
    pub fn may_have_rule(&self) -> bool {
        self.leg().allowed.is_none_or(|allowed| allowed.by_rule)
    }

    /// Whether a redirect of robots.txt is being followed.
    #[doc(hidden)]
    pub fn is_on_detour(&self) -> bool {
        self.detour.is_some()
    }

    fn leg(&self) -> &Leg<L> {
        self.detour.as_ref().unwrap_or(&self.wanted)
    }

    fn leg_mut(&mut self) -> &mut Leg<L> {
        self.detour.as_mut().unwrap_or(&mut self.wanted)
    }
}
