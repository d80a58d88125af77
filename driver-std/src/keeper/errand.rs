//! The core's fetch, with what this driver holds for it.

use std::io;
use std::net::IpAddr;
use std::sync::{Mutex, Weak};
use std::time::{Duration, Instant};

use mannerly_core::fetch::{self, Failure};
use mannerly_core::{Gate, Now};
use mannerly_policy::Link;
use smallvec::SmallVec;

use super::persistence::Persistence;
use crate::{Error, HashStore, Validators, locked};

/// One [`Fetch`](crate::Fetch) on its way through robots.txt, redirects and retries. Dropping it gives
/// back the leases that it holds.
#[derive(Debug)]
pub struct Errand {
    pub(crate) fetch: fetch::Fetch<Link>,
    pub(super) validators: Validators,
    /// Addresses that the gate has not yet been given.
    pub(super) addresses: Option<SmallVec<[IpAddr; 1]>>,
    /// The status and the words of the last failure, for the error.
    pub(super) problem: (Option<u16>, String),
    pub(super) leases: Vec<String>,
    pub(super) elsewhere_since: Option<Instant>,
    pub(super) persistence: Weak<Mutex<Persistence>>,
}

impl Errand {
    /// The host to resolve after [`Next::Resolve`](crate::Next::Resolve).
    pub fn host(&self) -> &str {
        self.fetch.host()
    }

    /// Gives the address of [`host`](Self::host), if only one is known.
    pub fn set_address(&mut self, address: IpAddr) {
        self.addresses = Some([address].into());
    }

    /// Gives all addresses of [`host`](Self::host) in the order in which to try them, or the lookup's error.
    pub fn set_addresses(&mut self, lookup: io::Result<Vec<IpAddr>>) {
        let addresses = lookup.inspect_err(|error| self.problem.1 = error.to_string());
        self.addresses = Some(addresses.unwrap_or_default().into());
    }

    /// The URL that is wanted, after the redirects so far.
    pub fn url(&self) -> &str {
        self.fetch.wanted().as_str()
    }

    /// The host as an address, if it is one. Most hosts end in a letter, which no address does.
    pub(super) fn literal_address(&self) -> Option<IpAddr> {
        let host =
            Some(self.host()).filter(|host| !host.ends_with(|last: char| last.is_ascii_lowercase()))?;
        host.trim_matches(['[', ']']).parse().ok()
    }

    pub(super) fn give_addresses(&mut self, gate: &mut Gate<HashStore>, now: Now) {
        self.addresses.take().inspect(|addresses| gate.resolved(now, &mut self.fetch, addresses));
    }

    pub(super) fn error(&mut self, failure: Failure) -> Error {
        tracing::debug!(url = self.url(), reason = failure.name(), "given up");
        let (status, detail) = std::mem::take(&mut self.problem);
        match failure {
            Failure::Denied(denial) => Error::Denied(denial),
            Failure::NotYet { why, wait_ms } => Error::NotYet { why, wait: Duration::from_millis(wait_ms) },
            Failure::Failed(cause) => Error::Failed { cause, status, detail, is_robots: false },
            Failure::Robots(cause) => Error::Failed { cause, status, detail, is_robots: true },
            Failure::Unresolved => Error::Resolve(io::Error::other(detail)),
        }
    }
}

impl Drop for Errand {
    fn drop(&mut self) {
        if (self.fetch.is_on_detour() || !self.leases.is_empty())
            && let Some(persistence) = self.persistence.upgrade()
        {
            let mut persistence = locked(&persistence);
            persistence.gate.now(|gate, now| gate.cancel(now, &mut self.fetch));
            // The journal's next call meets the same error, and reports it.
            let _ = persistence.give_back(&mut self.leases);
        }
    }
}
