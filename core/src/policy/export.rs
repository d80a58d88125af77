//! A policy and its sites as bytes, for firmware and for C.
//!
//! The format is a version byte, the [`Policy`] in postcard, each [`ExportedSite`] in postcard, and
//! a CRC-32C.

use serde::{Deserialize, Serialize};

use super::{Error, Policy, Terms};
use crate::{Url, seal};

/// Postcard names no fields. To change an exported type, keep a frozen copy that reads this version.
const VERSION: u8 = 1;
const SEAL: &str = "mannerly policy";
const KEY: &str = "the exported policy";

/// A checked view of the bytes that `mannerly policy export` writes.
#[derive(Debug, Clone, Copy)]
pub struct Export<'a> {
    policy: &'a [u8],
    sites: &'a [u8],
}

/// One site of an exported policy.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ExportedSite<'a> {
    /// Its registrable domain or IP address.
    pub name: &'a str,
    /// Its start URLs, one per line.
    pub urls: &'a str,
    /// Its feed's URL; empty for none.
    pub feed: &'a str,
    /// What to admit it with.
    #[serde(borrow)]
    pub terms: Terms<'a>,
}

impl<'a> Export<'a> {
    /// Checks the bytes, and every setting in them.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let damaged = Error { key: KEY, problem: "is damaged; export it again" };
        let (version, body) = seal::open(bytes, SEAL).ok_or(damaged)?;
        Error::unless(version == VERSION, KEY, "comes from a later release")?;
        let (policy, sites) = postcard::take_from_bytes::<Policy>(body).map_err(|_| damaged)?;
        policy.check()?;
        let mut rest = sites;
        while !rest.is_empty() {
            let site: ExportedSite<'_>;
            (site, rest) = postcard::take_from_bytes(rest).map_err(|_| damaged)?;
            site.terms.limits.map_or(Ok(()), |limits| limits.check_tightens(&policy.limits))?;
        }
        Ok(Self { policy: body, sites })
    }

    /// Writes an export into `buffer`; `None` if it does not fit.
    pub fn write<'b>(policy: &Policy, sites: &[ExportedSite<'_>], buffer: &'b mut [u8]) -> Option<&'b [u8]> {
        seal::close(buffer, VERSION, SEAL, |body| {
            let start = postcard::to_slice(policy, body).ok()?.len();
            sites.iter().try_fold(start, |at, site| {
                Some(at + postcard::to_slice(site, body.get_mut(at..)?).ok()?.len())
            })
        })
    }

    /// Decodes the policy.
    pub fn policy(&self) -> Result<Policy, Error> {
        let decoded = postcard::take_from_bytes(self.policy);
        decoded
            .map(|(policy, _)| policy)
            .map_err(|_| Error { key: KEY, problem: "is damaged; export it again" })
    }

    /// The sites, among them those that only host another site's feed.
    pub fn sites(&self) -> impl Iterator<Item = ExportedSite<'a>> + use<'a> {
        let mut rest = self.sites;
        core::iter::from_fn(move || {
            let site;
            (site, rest) = postcard::take_from_bytes(rest).ok()?;
            Some(site)
        })
    }

    /// The exported site that a URL belongs to. It stands in for the public suffix list.
    pub fn site_of(&self, url: &Url<'_>) -> Option<ExportedSite<'a>> {
        self.sites().filter(|site| url.is_within(site.name)).max_by_key(|site| site.name.len())
    }
}
