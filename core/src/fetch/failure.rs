//! Why a fetch gave no response, and what that means for the run that it belongs to.

use core::borrow::Borrow;
use core::fmt;

use crate::store::Store;
use crate::{Cause, Delay, Denial, Gate, Now, Policy, Wait};

/// Why a fetch gave no response. This list is closed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Failure {
    /// The gate does not permit the request.
    Denied(Denial),
    /// The gate would permit it later than the fetch is willing to wait.
    NotYet {
        /// The reason.
        why: Delay,
        /// How long from now.
        wait_ms: u64,
    },
    /// The request failed, or its answer cannot be used.
    Failed(Cause),
    /// The request for robots.txt failed, so the URL was not requested.
    Robots(Cause),
    /// The host's name did not resolve.
    Unresolved,
}

impl Failure {
    pub(super) fn not_yet(now: Now, wait: Wait) -> Self {
        Self::NotYet { why: wait.why, wait_ms: wait.until_ms.saturating_sub(now.monotonic) }
    }

    /// A name for logs and metrics, which later releases keep.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Denied(denial) => denial.name(),
            Self::NotYet { why, .. } => why.name(),
            Self::Failed(cause) => cause.name(),
            Self::Robots(_) => Denial::RobotsUnreadable.name(),
            Self::Unresolved => "unresolved",
        }
    }
}

impl From<Denial> for Failure {
    fn from(denial: Denial) -> Self {
        Self::Denied(denial)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Denied(denial) => denial.fmt(out),
            Self::NotYet { why, .. } => why.fmt(out),
            Self::Failed(cause) => cause.fmt(out),
            Self::Robots(cause) => write!(out, "{}: {cause}", Denial::RobotsUnreadable),
            Self::Unresolved => out.write_str("the host name did not resolve"),
        }
    }
}

impl core::error::Error for Failure {}

/// How much a run depends on the origin of a URL.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[doc(hidden)]
pub enum Importance {
    /// The run cannot do without it, as with a shop's only origin or its feed.
    Essential,
    /// One of several origins of the run's site, which has answered in this run.
    Answered,
    /// Another origin of the run's site. It may have been gone for years.
    SameSite,
    /// It belongs to another site, such as an image host.
    OtherSite,
}

/// What a failed fetch means for a run over many URLs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[doc(hidden)]
pub enum Consequence {
    /// The URL may not be requested. The run goes on.
    Barred,
    /// The URL was requested too recently. The run goes on.
    TooSoon,
    /// The URL has had its request, without a usable answer. The run goes on.
    Failed,
    /// The URL cannot be requested now, and is left for a later run. This run goes on.
    Postponed,
    /// The run may request no more pages, but still images.
    PagesSpent,
    /// The run has spent its budget, and ends with what it has.
    BudgetSpent,
    /// The shop answered, and nothing can be fetched from it. It has had its run.
    EndRun,
    /// The run cannot go on now. Unless the gate has stopped it, it stays open and is resumed later.
    Interrupt,
}

impl<S: Store, P: Borrow<Policy>> Gate<S, P> {
    /// What a failed fetch means for the site's run with this number.
    #[doc(hidden)]
    pub fn consequence(
        &mut self,
        now: Now,
        (site, run): (&str, u32),
        failure: Failure,
        importance: Importance,
    ) -> Consequence {
        use Denial::*;

        let is_open =
            self.standing(now, site).and_then(|site| site.run).is_some_and(|open| open.number == run);
        let is_essential = importance == Importance::Essential;
        match failure {
            Failure::Denied(RequestBudget | ByteBudget | ProbeBudget) => Consequence::BudgetSpent,
            Failure::Denied(PageBudget) => Consequence::PagesSpent,
            Failure::Denied(
                BadUrl | KindNotPermitted | TooDeep | NeverHost | ExcludedPath | Excluded | NotListed
                | Robots | RobotsOverflow,
            ) => Consequence::Barred,
            Failure::Denied(AlreadyFetched | TooSoon) => Consequence::TooSoon,
            Failure::Failed(Cause::Cancelled | Cause::NotSent) => Consequence::Interrupt,

            Failure::Robots(_) | Failure::Denied(RobotsUnreadable) if is_essential && is_open => {
                Consequence::EndRun
            }
            Failure::Unresolved
            | Failure::Failed(Cause::NoConnection)
            | Failure::NotYet { .. }
            | Failure::Robots(_)
            | Failure::Denied(PrivateAddress | RobotsUnreadable)
                if is_essential =>
            {
                Consequence::Interrupt
            }
            Failure::Unresolved | Failure::Failed(Cause::NoConnection) | Failure::NotYet { .. }
                if importance == Importance::Answered =>
            {
                Consequence::Interrupt
            }
            // Any wait but that for an unreachable origin holds for the whole site.
            Failure::NotYet { why, .. }
                if importance == Importance::SameSite && why != Delay::Unreachable =>
            {
                Consequence::Interrupt
            }
            Failure::Denied(TooManyRedirects) | Failure::Robots(_) => Consequence::Failed,
            Failure::Failed(cause) if cause != Cause::NoConnection => Consequence::Failed,
            _ if is_open => Consequence::Postponed,
            _ => Consequence::Interrupt,
        }
    }
}
