//! The gate's answers, and their reasons in words.

use core::fmt;

use serde::{Deserialize, Serialize};

use crate::time::Instant;
use crate::{Hop, Permit};

/// What to do about a request. A driver must handle every case, so this list is closed.
#[derive(Debug)]
#[must_use]
pub enum Decision {
    /// Send it now.
    Go(Permit),
    /// Send a request for robots.txt now, at [`Permit::path`], and then ask again.
    Robots(Permit),
    /// [`Gate::admit`](crate::Gate::admit) the target, the owner and the owner's chain; ask again.
    Admit,
    /// Resolve the host, and ask again with the address.
    Resolve,
    /// Write what [`Gate::poll_save`](crate::Gate::poll_save) gives; ask again.
    Save,
    /// Not yet.
    Wait(Wait),
    /// Do not send it.
    Deny(Denial),
}

/// Why a run does not begin now. This list is closed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Refusal {
    /// Not yet.
    Wait(Wait),
    /// Not by waiting.
    Deny(Denial),
}

impl From<Denial> for Refusal {
    fn from(denial: Denial) -> Self {
        Self::Deny(denial)
    }
}

impl From<Wait> for Refusal {
    fn from(wait: Wait) -> Self {
        Self::Wait(wait)
    }
}

/// A wait, with its end and its reason.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Wait {
    /// When to ask again. The answer may then be another wait.
    pub until_ms: u64,
    /// The reason.
    pub why: Delay,
}

impl Wait {
    #[inline]
    pub(crate) const fn new(until: Instant, why: Delay) -> Self {
        Self { until_ms: until.ms(), why }
    }
}

/// Defines an enum of reasons, each with a stable name and a phrase that is also its documentation.
macro_rules! reasons {
    ($(#[$meta:meta])* $reason:ident { $($variant:ident $(($cause:ty))? = $name:literal, $text:literal;)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[non_exhaustive]
        pub enum $reason {
            $(#[doc = $text] $variant $(($cause))?,)*
        }

        impl $reason {
            /// A name for logs and metrics, which later releases keep.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant { .. } => $name,)* }
            }

            const fn text(self) -> &'static str {
                match self { $(Self::$variant { .. } => $text,)* }
            }
        }
    };
}

reasons! {
    /// The reason for a wait.
    Delay {
        Gap = "gap", "keeping the site's gap";
        Busy = "busy", "another request is under way";
        BlockGap = "block_gap", "keeping the gap of the address block";
        GlobalGap = "global_gap", "keeping the gap across all sites";
        Paused(Cause) = "paused", "paused";
        NotDue = "not_due", "the next run is not due";
        WindowClosed = "window_closed", "no window is open for it";
        ClockJumped = "clock_jumped", "the clock jumped, so it may be too early or too late";
        Revisit = "revisit", "the URL may be requested again soon";
        Unreachable = "unreachable", "the host could not be reached a moment ago";
    }
}

reasons! {
    /// The reason for a denial.
    Denial {
        BadUrl = "bad_url", "not a well-formed http or https address";
        NotAdmitted = "not_admitted", "the site was not admitted to the gate";
        StoreFull = "store_full", "no room to keep the site's state";
        PrivateAddress = "private_address", "a loopback or private address";
        OptedOut = "opted_out", "the site opted out";
        Suspended = "suspended", "the site's request to opt out awaits review";
        Held(Cause) = "held", "held for review";
        ChainHeld(Cause) = "chain_held", "its chain is held for review";
        RunStopped(Cause) = "run_stopped", "the run was stopped";
        ShutOut = "shut_out", "that host refused this shop's requests";
        NoClock = "no_clock", "the clock is not trusted, so windows stay shut";
        NoWindow = "no_window", "no window of the schedule can open for it";
        KindNotPermitted = "kind", "the policy does not permit this kind of request";
        TooDeep = "depth", "too many links from the start page";
        NeverHost = "never_host", "the policy never visits this host";
        ExcludedPath = "excluded_path", "a cart, login, account or patient address";
        Excluded = "excluded", "excluded by the policy or the operator";
        NotListed = "not_listed", "not among the site's listed addresses";
        TooManyRedirects = "redirects", "more than five redirects";
        AlreadyFetched = "already_fetched", "already requested in this run";
        TooSoon = "too_soon", "requested too recently";
        NotConditional = "not_conditional", "this round sends only conditional requests";
        RequestBudget = "request_budget", "the run's request budget is spent";
        PageBudget = "page_budget", "the run's page budget is spent";
        ByteBudget = "byte_budget", "the run's byte budget is spent";
        ProbeBudget = "probe_budget", "the budget for probing is spent";
        Robots = "robots", "disallowed by robots.txt";
        RobotsOverflow = "robots_overflow", "disallowed by robots.txt rules made stricter to fit";
        RobotsUnreadable = "robots_unreadable", "robots.txt could not be read";
    }
}

// Saved records hold these by position: add new ones at the end.
reasons! {
    /// What went wrong, or what a site did, that the gate acted on.
    #[derive(Serialize, Deserialize)]
    Cause {
        Throttled = "throttled", "the site asked us to slow down";
        Forbidden = "forbidden", "the site refused access";
        Challenge = "challenge", "the site sent a challenge page";
        ServerError = "server_error", "server errors";
        NoAnswer = "no_answer", "no complete answer";
        BadStatus = "bad_status", "an error status";
        Empty = "empty", "an empty page";
        WrongType = "wrong_type", "an unexpected content type";
        TooLarge = "too_large", "larger than the size cap or the byte budget";
        Cancelled = "cancelled", "we cancelled the request";
        RobotsUnavailable = "robots_unavailable", "robots.txt answered with a server error";
        RobotsChanged = "robots_changed", "robots.txt changed";
        CrawlDelay = "crawl_delay", "its Crawl-delay is above the policy's cap";
        RecordUnreadable = "record_unreadable", "its saved record could not be read";
        NoConnection = "no_connection", "no connection could be made";
        NotSent = "not_sent", "the request could not be sent in time";
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.text())
    }
}

impl fmt::Display for Delay {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Paused(cause) => write!(out, "{}: {cause}", self.text()),
            _ => out.write_str(self.text()),
        }
    }
}

impl fmt::Display for Denial {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Held(cause) | Self::ChainHeld(cause) | Self::RunStopped(cause) => {
                write!(out, "{}: {cause}", self.text())
            }
            _ => out.write_str(self.text()),
        }
    }
}

impl core::error::Error for Denial {}

/// Whether to go on reading a response. After `Stop`, close the connection and call
/// [`Gate::finish`](crate::Gate::finish), which knows the reason. This list is closed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use]
pub enum Flow {
    /// Read on.
    Continue,
    /// Read no more.
    Stop,
}

/// What the gate made of a response. After a robots.txt permit, follow a `Redirect`, and otherwise
/// ask about the first request again. A driver must handle every case, so this list is closed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// The body is complete and may be used.
    Usable,
    /// 304: the copy that the validators stand for is current.
    Unchanged,
    /// 404 or 410.
    Gone,
    /// Ask about the `Location` with [`Request::after`](crate::Request::after). If it is no usable
    /// URL, call [`Gate::abandon`](crate::Gate::abandon).
    Redirect(Hop),
    /// The site is paused. The same request may be asked about again.
    Later(Cause),
    /// Do not use the body.
    Failed(Cause),
}

impl Outcome {
    /// A name for receipts: `ok`, `unchanged`, `gone`, `redirect`, or that of its [`Cause`].
    pub const fn name(self) -> &'static str {
        match self {
            Self::Usable => "ok",
            Self::Unchanged => "unchanged",
            Self::Gone => "gone",
            Self::Redirect(_) => "redirect",
            Self::Later(cause) | Self::Failed(cause) => cause.name(),
        }
    }
}
