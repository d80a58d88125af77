//! The policy as plain data. `mannerly-std` reads it from a file, and [`Export`] from bytes.

mod bundle;
mod export;
mod limits;
mod window;

use core::fmt;

use heapless::String;
use serde::{Deserialize, Serialize};

#[doc(hidden)]
pub use bundle::{Broker, Bundle};
pub use export::{Export, ExportedSite};
pub use limits::{Conditional, Kinds, Limits, Reaction};
pub use window::{Round, Window, Windows};

use crate::request::{split_before, words};
use crate::robots::Agent;
use crate::time::calendar::Calendar;
use crate::{Url, time::MINUTE};

/// Everything that the gate enforces for all sites. Store it as an [`Export`]: its serde form may change.
// An exported policy holds these fields by position; see `export::VERSION` before changing them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    name: String<64>,
    user_agent: String<320>,
    former_names: String<128>,
    zone: String<64>,
    never_hosts: String<384>,
    excluded: String<512>,
    /// The gap between requests into one address block; 0 for none.
    pub block_interval_ms: u64,
    /// One request at a time across all sites, with [`Limits::interval_ms`] between them.
    pub one_at_a_time: bool,
    /// A path must pass both the bot's own robots.txt group and `*`.
    pub both_groups: bool,
    /// The limits of every site that has no tighter ones.
    pub limits: Limits,
}

impl Policy {
    /// A policy with [`Limits::default`]. `name` is the bot's robots.txt token, and must be a part of
    /// `user_agent`.
    pub fn new(name: &str, user_agent: &str) -> Result<Self, Error> {
        let mut policy = Self::blank();
        policy.name = text("bot.name", name)?;
        policy.user_agent = text("bot.user_agent", user_agent)?;
        policy.zone = text("schedule.zone", "UTC0")?;
        policy.check().map(|()| policy)
    }

    #[inline(always)]
    fn blank() -> Self {
        Self {
            name: String::new(),
            user_agent: String::new(),
            former_names: String::new(),
            zone: String::new(),
            never_hosts: String::new(),
            excluded: String::new(),
            block_interval_ms: 0,
            one_at_a_time: false,
            both_groups: false,
            limits: Limits::default(),
        }
    }

    /// Sets the robots.txt tokens that the bot also answers to, separated by spaces.
    pub fn set_former_names(&mut self, names: &str) -> Result<(), Error> {
        self.former_names = text("bot.former_names", names)?;
        self.check()
    }

    /// Sets the zone of the windows as a POSIX TZ rule, such as `CET-1CEST,M3.5.0,M10.5.0/3`.
    pub fn set_zone(&mut self, rule: &str) -> Result<(), Error> {
        self.zone = text("schedule.zone", rule)?;
        self.check()
    }

    /// Sets the hosts that are never visited, separated by spaces. A name covers its subdomains, and
    /// `name.*` covers that name under every public suffix.
    pub fn set_never_hosts(&mut self, hosts: &str) -> Result<(), Error> {
        self.never_hosts = text("scope.never_hosts", hosts)?;
        Ok(())
    }

    /// Sets the paths that are excluded on every site: robots.txt patterns, separated by spaces.
    pub fn set_excluded(&mut self, patterns: &str) -> Result<(), Error> {
        self.excluded = text("scope.exclude", patterns)?;
        Ok(())
    }

    /// The bot's robots.txt token.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The `User-Agent` header of every request.
    pub fn user_agent(&self) -> &str {
        &self.user_agent
    }

    /// The former names.
    pub fn former_names(&self) -> impl Iterator<Item = &str> {
        words(&self.former_names)
    }

    /// The hosts that are never visited.
    pub fn never_hosts(&self) -> impl Iterator<Item = &str> {
        words(&self.never_hosts)
    }

    /// The path patterns that are excluded on every site.
    pub fn excluded(&self) -> impl Iterator<Item = &str> {
        words(&self.excluded)
    }

    /// The agent to compile robots.txt for.
    pub fn agent(&self) -> Agent<'_> {
        Agent::new(&self.name).former_names(&self.former_names).both_groups(self.both_groups)
    }

    /// Finds a setting that could not be enforced as it stands.
    pub fn check(&self) -> Result<(), Error> {
        let is_token =
            |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        let token = "may hold only letters, digits, - and _";
        Error::unless(!self.name.is_empty() && is_token(&self.name), "bot.name", token)?;
        Error::unless(self.former_names().all(is_token), "bot.former_names", token)?;
        let agent = self.user_agent.as_bytes();
        let printable = agent.iter().all(|byte| (b' '..=b'~').contains(byte));
        Error::unless(printable, "bot.user_agent", "may hold only printable ASCII")?;
        let named = agent.windows(self.name.len()).any(|part| part == self.name.as_bytes());
        Error::unless(named, "bot.user_agent", "must hold the bot's name")?;
        Error::unless(Calendar::new(&self.zone).is_some(), "schedule.zone", "is no POSIX time zone rule")?;
        self.limits.check()
    }

    pub(crate) fn calendar(&self) -> Option<Calendar> {
        Calendar::new(&self.zone)
    }

    #[inline]
    pub(crate) fn never_visits(&self, site: &str, url: &Url<'_>) -> bool {
        self.never_hosts().any(|entry| match entry.strip_suffix(".*") {
            Some(label) => split_before(site, b'.').0 == label,
            None => url.is_within(entry),
        })
    }
}

impl Limits {
    fn check(&self) -> Result<(), Error> {
        let kept = usize::from(self.per_day) <= crate::History::KEPT;
        Error::unless(kept, "revisit.per_day", "can be at most 4")?;
        Error::unless(self.robots_max_age_ms >= MINUTE, "robots.max_age", "must be a minute or more")?;
        Error::unless(self.error_limit > 0, "refusals.error_limit", "must be 1 or more")?;
        Error::unless(self.windows.are_valid(), "schedule.windows", "must not overlap")
    }
}

fn text<const N: usize>(key: &'static str, value: &str) -> Result<String<N>, Error> {
    value.try_into().map_err(|_| Error { key, problem: "is too long" })
}

/// What applies to one site besides the policy. Lists are separated by spaces or line breaks.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Terms<'a> {
    /// Limits in place of the policy's; they may only be tighter.
    pub limits: Option<Limits>,
    /// The name under which the site's chain is admitted, such as `chain:coop`; empty for none.
    pub chain: &'a str,
    /// What may be requested under [`Limits::listed_only`]: robots.txt patterns. One that starts
    /// with `/` holds on all the site's hosts; any other starts with the one host that it holds on.
    pub listed: &'a str,
    /// What is never requested, written like `listed`.
    pub excluded: &'a str,
}

/// A setting that cannot be used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Error {
    /// The setting's key in a policy file.
    pub key: &'static str,
    /// What is wrong with it.
    pub problem: &'static str,
}

impl Error {
    pub(crate) fn unless(holds: bool, key: &'static str, problem: &'static str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self { key, problem }) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.key, self.problem)
    }
}

impl core::error::Error for Error {}
