//! A policy and its sites as bytes, for firmware and for C.
//!
//! The format is a version byte, the [`Policy`] in postcard, each [`ExportedSite`] in postcard, and
//! a CRC-32C.

use core::mem::MaybeUninit;

use heapless::string::StringView;
use serde::{Deserialize, Serialize};

use super::{Error, Limits, Policy, Terms};
use crate::codec::Codec;
use crate::{Url, envelope};

/// Postcard names no fields. To change an exported type, keep a frozen copy that reads this version.
const VERSION: u8 = 1;
const FORMAT_NAME: &str = "mannerly policy";
const KEY: &str = "the exported policy";
const DAMAGED: Error = Error { key: KEY, problem: "is damaged; export it again" };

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
        let (version, body) = envelope::open(bytes, FORMAT_NAME).ok_or(DAMAGED)?;
        Error::unless(version == VERSION, KEY, "comes from a later release")?;
        let mut policy = Policy::blank();
        let sites = decode(body, &mut policy).ok_or(DAMAGED)?;
        policy.check()?;
        let mut rest = sites;
        while !rest.is_empty() {
            let site = take_site(&mut rest).ok_or(DAMAGED)?;
            site.terms.limits.as_ref().map_or(Ok(()), |limits| limits.check_tightens(&policy.limits))?;
        }
        Ok(Self { policy: body, sites })
    }

    /// Writes an export into `buffer`; `None` if it does not fit.
    #[doc(hidden)]
    pub fn write<'b>(policy: &Policy, sites: &[ExportedSite<'_>], buffer: &'b mut [u8]) -> Option<&'b [u8]> {
        envelope::close(buffer, VERSION, FORMAT_NAME, |body| {
            let start = postcard::to_slice(policy, body).ok()?.len();
            sites.iter().try_fold(start, |at, site| {
                Some(at + postcard::to_slice(site, body.get_mut(at..)?).ok()?.len())
            })
        })
    }

    /// Decodes the policy.
    pub fn policy(&self) -> Result<Policy, Error> {
        self.policy_in(&mut MaybeUninit::uninit()).cloned()
    }

    /// Decodes the policy where it is to stay, so that it need not cross the stack.
    #[doc(hidden)]
    pub fn policy_in<'p>(&self, place: &'p mut MaybeUninit<Policy>) -> Result<&'p Policy, Error> {
        let policy = place.write(Policy::blank());
        decode(self.policy, policy).ok_or(DAMAGED)?;
        Ok(policy)
    }

    /// The sites, among them those that only host another site's feed.
    pub fn sites(&self) -> impl Iterator<Item = ExportedSite<'a>> + use<'a> {
        let mut rest = self.sites;
        core::iter::from_fn(move || take_site(&mut rest))
    }

    /// The exported site that a URL belongs to. It stands in for the public suffix list.
    pub fn site_of(&self, url: &Url<'_>) -> Option<ExportedSite<'a>> {
        let mut found: Option<ExportedSite<'a>> = None;
        for site in self.sites() {
            if url.is_within(site.name)
                && found.as_ref().is_none_or(|found| found.name.len() <= site.name.len())
            {
                found = Some(site);
            }
        }
        found
    }
}

/// Fills a blank policy, and gives the bytes after it.
fn decode<'a>(bytes: &'a [u8], policy: &mut Policy) -> Option<&'a [u8]> {
    let codec = &mut Codec::reading(bytes);
    let Policy { name, user_agent, former_names, zone, never_hosts, excluded, .. } = policy;
    let strings: [&mut StringView; 6] = [name, user_agent, former_names, zone, never_hosts, excluded];
    for string in strings {
        string.push_str(codec.text()).ok()?;
    }
    codec.u64(&mut policy.block_interval_ms);
    codec.bool(&mut policy.one_at_a_time);
    codec.bool(&mut policy.both_groups);
    policy.limits.pass(codec);
    codec.unread()
}

fn take_site<'a>(bytes: &mut &'a [u8]) -> Option<ExportedSite<'a>> {
    let codec = &mut Codec::reading(bytes);
    let mut site =
        ExportedSite { name: codec.text(), urls: codec.text(), feed: codec.text(), terms: Terms::default() };
    let terms = &mut site.terms;
    if codec.is_some(false) {
        terms.limits.insert(Limits::default()).pass(codec);
    }
    (terms.chain, terms.listed, terms.excluded) = (codec.text(), codec.text(), codec.text());
    *bytes = codec.unread()?;
    Some(site)
}
