//! What a driver asks about.

use core::net::IpAddr;

use crate::answer::number;
use crate::state::Asker;
use crate::{History, Hop};

/// The parts of an http or https URL, exactly as they will be sent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Url<'a> {
    pub(crate) https: bool,
    pub(crate) host: &'a str,
    pub(crate) port: u16,
    pub(crate) path: &'a str,
}

impl<'a> Url<'a> {
    /// `host` is in lower case and ASCII, and `path` starts with `/` and includes the query. The gate
    /// denies anything else as [`BadUrl`](crate::Denial::BadUrl).
    pub const fn new(https: bool, host: &'a str, port: u16, path: &'a str) -> Self {
        Self { https, host, port, path }
    }

    /// Splits an absolute URL that is already in its normal form, and drops its fragment.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (https, rest) = match text.strip_prefix("https://") {
            Some(rest) => (true, rest),
            None => (false, text.strip_prefix("http://")?),
        };
        let rest = split_before(rest, b'#').0;
        let (authority, path) = split_before(rest, b'/');
        let (host, port) = match authority.bytes().rposition(|byte| matches!(byte, b':' | b']')) {
            Some(at) if authority.as_bytes().get(at) == Some(&b':') => {
                (authority.get(..at)?, number(authority.as_bytes().get(at + 1..)?)?.try_into().ok()?)
            }
            _ => (authority, if https { 443 } else { 80 }),
        };
        is_host(host).then_some(Self { https, host, port, path: if path.is_empty() { "/" } else { path } })
    }

    /// Whether the scheme is https.
    pub const fn is_https(&self) -> bool {
        self.https
    }

    /// The host; an IPv6 address is in brackets.
    pub const fn host(&self) -> &'a str {
        self.host
    }

    /// The port, also when it is the scheme's default.
    pub const fn port(&self) -> u16 {
        self.port
    }

    /// The path and query.
    pub const fn path(&self) -> &'a str {
        self.path
    }

    /// Whether the host is `site` or a subdomain of it.
    pub fn is_within(&self, site: &str) -> bool {
        self.host.strip_suffix(site).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    }
}

/// The text before the first `mark`, and the rest with the mark.
pub(crate) fn split_before(text: &str, mark: u8) -> (&str, &str) {
    let at = text.bytes().position(|byte| byte == mark).unwrap_or(text.len());
    text.split_at_checked(at).unwrap_or((text, ""))
}

/// The words of a list that is separated by spaces or line breaks.
pub(crate) fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split_ascii_whitespace()
}

pub(crate) fn is_host(host: &str) -> bool {
    match host.as_bytes() {
        [] | [.., b'.'] => false,
        [b'[', address @ .., b']'] if address.len() <= 45 => {
            address.iter().all(|byte| matches!(byte, b'a'..=b'f' | b'0'..=b'9' | b'.' | b':'))
        }
        name => {
            name.len() <= 253
                && name.iter().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-' | b'_'))
        }
    }
}

/// What a request is for. The policy says which kinds are permitted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Kind {
    /// An HTML page.
    Page,
    /// A sitemap or sitemap index.
    Sitemap,
    /// A product feed, or one page of a shop's API.
    Feed,
    /// A try at an address where a new shop may have a feed.
    Probe,
    /// Product data that a page loads.
    Data,
    /// A PDF.
    Document,
    /// A product's image.
    Image,
}

impl Kind {
    /// Every kind.
    pub const ALL: &[Self] =
        &[Self::Page, Self::Sitemap, Self::Feed, Self::Probe, Self::Data, Self::Document, Self::Image];

    /// The name in a policy file.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Page => "page",
            Self::Sitemap => "sitemap",
            Self::Feed => "feed",
            Self::Probe => "probe",
            Self::Data => "data",
            Self::Document => "document",
            Self::Image => "image",
        }
    }

    pub(crate) const fn counts_as_page(self) -> bool {
        matches!(self, Self::Page | Self::Feed | Self::Data | Self::Document)
    }

    pub(crate) const fn is_download(self) -> bool {
        matches!(self, Self::Sitemap | Self::Feed | Self::Probe | Self::Document)
    }
}

/// A GET or HEAD request that a driver would like to send, with the facts that the gate judges.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct Request<'a> {
    pub(crate) site: &'a str,
    pub(crate) url: Url<'a>,
    pub(crate) owner: Option<&'a str>,
    pub(crate) kind: Kind,
    pub(crate) depth: u8,
    pub(crate) history: History,
    pub(crate) has_validators: bool,
    /// Reads the origin's robots.txt, even if its rules are in force.
    pub(crate) robots_only: bool,
    pub(crate) asker: Asker,
    pub(crate) reserves_sparingly: bool,
    pub(crate) address: Option<IpAddr>,
    pub(crate) hop: Option<Hop>,
}

impl<'a> Request<'a> {
    /// A request for a page that was never fetched. `site` is the registrable domain of the URL's
    /// host, or the host itself when that is an IP address.
    #[inline]
    pub const fn new(site: &'a str, url: Url<'a>) -> Self {
        Self {
            site,
            url,
            owner: None,
            kind: Kind::Page,
            depth: 0,
            history: History::NONE,
            has_validators: false,
            robots_only: false,
            asker: Asker::Request,
            reserves_sparingly: false,
            address: None,
            hop: None,
        }
    }

    /// Names the site whose run pays for the request, when that is not its target.
    pub const fn owner(self, owner: &'a str) -> Self {
        Self { owner: Some(owner), ..self }
    }

    /// Says what the request is for.
    pub const fn kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    /// Says how many links lie between a start page and this URL.
    pub const fn depth(self, depth: u8) -> Self {
        Self { depth, ..self }
    }

    /// Hands back the last [`Permit::history`](crate::Permit::history) of this URL.
    pub const fn history(self, history: History) -> Self {
        Self { history, ..self }
    }

    /// Says whether the driver holds an ETag or Last-Modified value for this URL.
    pub const fn has_validators(self, has_validators: bool) -> Self {
        Self { has_validators, ..self }
    }

    /// Gives the address that would be dialled, after [`Decision::Resolve`](crate::Decision::Resolve).
    #[inline]
    pub const fn address(self, address: IpAddr) -> Self {
        Self { address: Some(address), ..self }
    }

    /// Marks this as the request that follows a redirect. Owner, kind and depth stay those of the
    /// first request.
    pub const fn after(self, hop: Hop) -> Self {
        Self { hop: Some(hop), ..self }
    }
}
