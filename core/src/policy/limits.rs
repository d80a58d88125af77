//! The settings that a single site may tighten.

use serde::{Deserialize, Serialize};

use super::{Error, Windows};
use crate::Kind;
use crate::codec::Codec;
use crate::request::words;
use crate::time::{DAY, HOUR, MINUTE, SECOND};

/// The settings that a single site may tighten. The largest value of a limit means "none".
/// Its serde form may change.
// An exported policy holds these fields by position; see `export::VERSION` before changing them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Limits {
    /// The gap from the end of one response to the start of the site's next request.
    pub interval_ms: u64,
    /// The gap is at least this many times the server's response time, up to a minute; 0 for off.
    pub stretch: u8,
    /// A site whose Crawl-delay is longer is skipped.
    pub crawl_delay_cap_ms: u64,

    /// Requests per run, of every kind, robots.txt and redirects included.
    pub requests: u32,
    /// Pages, feed pages, page data and documents per run.
    pub pages: u32,
    /// No probe is sent once a run has made this many requests.
    pub probe_requests: u32,
    /// Requests in a [`Round::Check`](super::Round::Check).
    pub check_requests: u32,
    /// Bytes on the wire per run.
    pub bytes: u64,

    /// The size cap of a page, page data or image, on the wire and decoded.
    pub page_bytes: u64,
    /// The deadline of a page, page data, image or robots.txt.
    pub page_deadline_ms: u64,
    /// The size cap of a feed, sitemap or document, on the wire and decoded.
    pub download_bytes: u64,
    /// The deadline of a feed, sitemap or document.
    pub download_deadline_ms: u64,

    /// What may be requested, besides robots.txt.
    pub kinds: Kinds,
    /// How many links may lie between a start page and a request.
    pub depth: u8,
    /// Only what [`Terms::listed`](super::Terms::listed) matches is requested.
    pub listed_only: bool,
    /// A response whose content type does not suit its kind is not read.
    pub strict_types: bool,
    /// Cart, checkout, login and account paths, and queries that act, are excluded.
    pub exclude_checkout: bool,
    /// Prescription and patient paths are excluded.
    pub exclude_medical: bool,

    /// The time from the start of one full run to the start of the next.
    pub every_ms: u64,
    /// When requests may be sent, with one run per opening; empty for always.
    pub windows: Windows,

    /// A URL is requested once per run.
    pub once_per_run: bool,
    /// The time before a URL is requested again.
    pub revisit_after_ms: u64,
    /// How often a URL is requested in any 24 hours, at most 4; 0 for no limit.
    pub per_day: u8,
    /// When a request for a known URL is conditional.
    pub conditional: Conditional,

    /// How old robots.txt may be when a request is sent.
    pub robots_max_age_ms: u64,
    /// The time away after robots.txt answers 5xx.
    pub robots_error_pause_ms: u64,
    /// A site whose robots.txt changed is held for review.
    pub hold_on_robots_change: bool,

    /// What 429, 430, or 503 with Retry-After does.
    pub on_throttle: Reaction,
    /// What 401 or 403 does.
    pub on_forbidden: Reaction,
    /// What a challenge page does.
    pub on_challenge: Reaction,
    /// What [`error_limit`](Self::error_limit) server errors or failed requests in a row do.
    pub on_errors: Reaction,
    /// How many errors in a row count.
    pub error_limit: u8,
    /// A 503 counts as throttling even without Retry-After.
    pub throttle_on_503: bool,
    /// Any error, even a 404 or an empty page, ends the run and holds the site and its chain.
    pub any_error_holds: bool,
    /// The first pause when no Retry-After is given. It doubles each time, up to a day.
    pub backoff_ms: u64,
}

impl Default for Limits {
    /// Careful limits for a general crawler: a 2 s gap, and 1,000 requests every 12 hours.
    fn default() -> Self {
        Self {
            interval_ms: 2 * SECOND,
            stretch: 0,
            crawl_delay_cap_ms: u64::MAX,
            requests: 1000,
            pages: u32::MAX,
            probe_requests: 25,
            check_requests: 20,
            bytes: 500_000_000,
            page_bytes: 10_000_000,
            page_deadline_ms: 30 * SECOND,
            download_bytes: 250_000_000,
            download_deadline_ms: 10 * MINUTE,
            kinds: Kind::ALL.iter().copied().collect(),
            depth: u8::MAX,
            listed_only: false,
            strict_types: false,
            exclude_checkout: true,
            exclude_medical: false,
            every_ms: 12 * HOUR,
            windows: Windows::default(),
            once_per_run: false,
            revisit_after_ms: 0,
            per_day: 0,
            conditional: Conditional::Optional,
            robots_max_age_ms: DAY,
            robots_error_pause_ms: 0,
            hold_on_robots_change: false,
            on_throttle: Reaction::StopRun,
            on_forbidden: Reaction::StopRun,
            on_challenge: Reaction::StopRun,
            on_errors: Reaction::StopRun,
            error_limit: 3,
            throttle_on_503: false,
            any_error_holds: false,
            backoff_ms: MINUTE,
        }
    }
}

/// The values as an array, and their keys as one string, which takes less flash than a branch for each.
macro_rules! with_keys {
    ($($key:literal => $value:expr,)*) => { ([$($value),*], concat!($($key, " "),*)) };
}

impl Limits {
    /// Whether [`exclude_checkout`](Self::exclude_checkout) or [`exclude_medical`](Self::exclude_medical)
    /// closes this path and query.
    #[doc(hidden)]
    pub fn excludes(&self, path: &str) -> bool {
        crate::exclusions::Screened::new(path).check(self) == Err(crate::Denial::ExcludedPath)
    }

    /// Whether any rule reads a URL's [`History`](crate::History). If none does, a driver need not store it.
    #[doc(hidden)]
    pub fn needs_history(&self) -> bool {
        self.once_per_run
            || self.revisit_after_ms > 0
            || self.per_day > 0
            || self.conditional == Conditional::SameWeek
    }

    /// Names the first setting that is looser here than in `policy`, or cannot be used.
    #[doc(hidden)]
    pub fn check_tightens(&self, policy: &Self) -> Result<(), Error> {
        self.check()?;
        let problem = "is looser than the policy's; a site can only tighten it";
        Error::unless(self.kinds.0 & !policy.kinds.0 == 0, "scope.kinds", problem)?;
        Error::unless(self.windows.lie_within(&policy.windows), "schedule.windows", problem)?;
        let ((own, keys), (least, _)) = (&self.strictness(), &policy.strictness());
        let looser = own.iter().zip(least).position(|(own, least)| own < least);
        looser.map_or(Ok(()), |at| Err(Error { key: words(keys).nth(at).unwrap_or_default(), problem }))
    }

    /// Each setting as a number that grows as it gets tighter, and their keys. `!` turns a cap round.
    #[inline(never)]
    fn strictness(&self) -> ([u64; 33], &'static str) {
        with_keys! {
            "pace.interval" => self.interval_ms,
            "pace.stretch" => u64::from(self.stretch),
            "pace.crawl_delay_cap" => !self.crawl_delay_cap_ms,
            "budget.requests" => !u64::from(self.requests),
            "budget.pages" => !u64::from(self.pages),
            "budget.probe_requests" => !u64::from(self.probe_requests),
            "budget.check_requests" => !u64::from(self.check_requests),
            "budget.bytes" => !self.bytes,
            "response.page_bytes" => !self.page_bytes,
            "response.page_deadline" => !self.page_deadline_ms,
            "response.download_bytes" => !self.download_bytes,
            "response.download_deadline" => !self.download_deadline_ms,
            "response.strict_types" => u64::from(self.strict_types),
            "scope.depth" => !u64::from(self.depth),
            "scope.listed_only" => u64::from(self.listed_only),
            "scope.exclude_checkout" => u64::from(self.exclude_checkout),
            "scope.exclude_medical" => u64::from(self.exclude_medical),
            "schedule.every" => self.every_ms,
            "revisit.once_per_run" => u64::from(self.once_per_run),
            "revisit.after" => self.revisit_after_ms,
            "revisit.per_day" => !u64::from(self.per_day.wrapping_sub(1)),
            "revisit.conditional" => self.conditional as u64,
            "robots.max_age" => !self.robots_max_age_ms,
            "robots.error_pause" => self.robots_error_pause_ms,
            "robots.hold_on_change" => u64::from(self.hold_on_robots_change),
            "refusals.throttle" => self.on_throttle.strictness(),
            "refusals.forbidden" => self.on_forbidden.strictness(),
            "refusals.challenge" => self.on_challenge.strictness(),
            "refusals.errors" => self.on_errors.strictness(),
            "refusals.error_limit" => !u64::from(self.error_limit),
            "refusals.throttle_on_503" => u64::from(self.throttle_on_503),
            "refusals.any_error_holds" => u64::from(self.any_error_holds),
            "refusals.backoff" => self.backoff_ms,
        }
    }

    /// Reads or writes every field, in the order of their declaration.
    pub(crate) fn pass(&mut self, codec: &mut Codec<'_>) {
        codec.u64(&mut self.interval_ms);
        codec.u8(&mut self.stretch);
        codec.u64(&mut self.crawl_delay_cap_ms);
        codec.u32(&mut self.requests);
        codec.u32(&mut self.pages);
        codec.u32(&mut self.probe_requests);
        codec.u32(&mut self.check_requests);
        codec.u64(&mut self.bytes);
        codec.u64(&mut self.page_bytes);
        codec.u64(&mut self.page_deadline_ms);
        codec.u64(&mut self.download_bytes);
        codec.u64(&mut self.download_deadline_ms);
        codec.u16(&mut self.kinds.0);
        codec.u8(&mut self.depth);
        codec.bool(&mut self.listed_only);
        codec.bool(&mut self.strict_types);
        codec.bool(&mut self.exclude_checkout);
        codec.bool(&mut self.exclude_medical);
        codec.u64(&mut self.every_ms);
        self.windows.pass(codec);
        codec.bool(&mut self.once_per_run);
        codec.u64(&mut self.revisit_after_ms);
        codec.u8(&mut self.per_day);
        codec.variant(self.conditional as u32, &mut self.conditional);
        codec.u64(&mut self.robots_max_age_ms);
        codec.u64(&mut self.robots_error_pause_ms);
        codec.bool(&mut self.hold_on_robots_change);
        self.on_throttle.pass(codec);
        self.on_forbidden.pass(codec);
        self.on_challenge.pass(codec);
        self.on_errors.pass(codec);
        codec.u8(&mut self.error_limit);
        codec.bool(&mut self.throttle_on_503);
        codec.bool(&mut self.any_error_holds);
        codec.u64(&mut self.backoff_ms);
    }
}

/// What a refusal does, from the mildest to the strictest. Each also honours Retry-After.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Reaction {
    /// Back off, then go on with the run.
    Pause,
    /// Stop the run.
    StopRun,
    /// Stop the run and stay away for this many milliseconds.
    Away(u64),
    /// Stop the run and stay away until the operator has reviewed the site.
    Hold,
}

impl Reaction {
    fn strictness(self) -> u64 {
        match self {
            Self::Pause => 0,
            Self::StopRun => 1,
            Self::Away(time) => time.min(u64::MAX - 3) + 2,
            Self::Hold => u64::MAX,
        }
    }

    fn pass(&mut self, codec: &mut Codec<'_>) {
        let (index, mut time) = match *self {
            Self::Pause => (0, 0),
            Self::StopRun => (1, 0),
            Self::Away(time) => (2, time),
            Self::Hold => (3, 0),
        };
        *self = match codec.number(index, 3) {
            0 => Self::Pause,
            1 => Self::StopRun,
            2 => {
                codec.u64(&mut time);
                Self::Away(time)
            }
            _ => Self::Hold,
        };
    }
}

/// When a request for a URL with known validators is conditional.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Conditional {
    /// Whenever the driver keeps validators, which it need not.
    Optional,
    /// Within the ISO week of the last request. The driver must keep validators.
    SameWeek,
    /// Always. The driver must keep validators.
    Always,
}

/// A set of request kinds; collect an iterator to make one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kinds(u16);

impl Kinds {
    /// Whether `kind` is in the set.
    #[inline]
    pub const fn contains(self, kind: Kind) -> bool {
        self.0 & 1 << kind as u16 != 0
    }
}

impl FromIterator<Kind> for Kinds {
    fn from_iter<I: IntoIterator<Item = Kind>>(kinds: I) -> Self {
        Self(kinds.into_iter().fold(0, |set, kind| set | 1 << kind as u16))
    }
}
