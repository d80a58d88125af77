//! One fetch on its way through robots.txt, redirects and retries.

use std::net::IpAddr;
use std::time::Instant;

use mannerly_core::{Denial, Hop, Request};
use url::{Host, Position, Url};

use crate::{Error, Fetch};
use mannerly_policy::{parse_url, site_of_url};

/// One [`Fetch`] on its way through robots.txt, redirects and retries.
#[derive(Debug)]
pub struct Errand {
    pub(super) fetch: Fetch,
    pub(super) owner: String,
    /// The URL that is wanted, after any redirects.
    pub(super) wanted: Leg,
    /// Where its robots.txt was redirected to.
    pub(super) detour: Option<Leg>,
    /// Leases that were taken for this errand alone.
    pub(super) borrowed: Vec<String>,
    pub(super) elsewhere_since: Option<Instant>,
    /// Why its robots.txt could not be read, for the denial that follows.
    pub(super) robots_failure: Option<Error>,
}

#[derive(Debug)]
pub(super) struct Leg {
    pub url: Url,
    pub site: String,
    pub hop: Option<Hop>,
    pub address: Option<IpAddr>,
}

impl Leg {
    pub fn new(url: Url, hop: Option<Hop>) -> Self {
        let address = match url.host() {
            Some(Host::Ipv4(address)) => Some(address.into()),
            Some(Host::Ipv6(address)) => Some(address.into()),
            _ => None,
        };
        Self { site: site_of_url(&url).to_owned(), url, hop, address }
    }
}

impl Errand {
    pub(super) fn new(fetch: Fetch) -> Result<Self, Error> {
        let hop = (fetch.redirects > 0).then(|| Hop::counted(fetch.redirects));
        let wanted = Leg::new(parse_url(&fetch.url, None).ok_or(Denial::BadUrl)?, hop);
        let owner = fetch.owner.clone().unwrap_or_else(|| wanted.site.clone());
        Ok(Self {
            fetch,
            owner,
            wanted,
            detour: None,
            borrowed: Vec::new(),
            elsewhere_since: None,
            robots_failure: None,
        })
    }

    /// The host to resolve after [`Next::Resolve`](crate::Next::Resolve).
    pub fn host(&self) -> &str {
        self.leg().url.host_str().unwrap_or_default()
    }

    /// Gives the address of [`host`](Self::host).
    pub fn set_address(&mut self, address: IpAddr) {
        self.detour.as_mut().unwrap_or(&mut self.wanted).address = Some(address);
    }

    /// The URL that is wanted, after the redirects so far.
    pub fn url(&self) -> &str {
        self.wanted.url.as_str()
    }

    pub(super) fn leg(&self) -> &Leg {
        self.detour.as_ref().unwrap_or(&self.wanted)
    }

    pub(super) fn request(&self) -> Request<'_> {
        let leg = self.leg();
        let mut request = Request::new(&leg.site, gate_url(&leg.url))
            .owner(&self.owner)
            .kind(self.fetch.kind)
            .depth(self.fetch.depth)
            .has_validators(self.fetch.robots_only || self.fetch.validators.headers().next().is_some());
        if let Some(hop) = leg.hop {
            request = request.after(hop);
        }
        leg.address.map_or(request, |address| request.address(address))
    }
}

pub(super) fn gate_url(url: &Url) -> mannerly_core::Url<'_> {
    let (host, port) = (url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
    mannerly_core::Url::new(url.scheme() == "https", host, port, &url[Position::BeforePath..])
}

pub(super) fn origin(url: &Url) -> &str {
    &url[..Position::BeforePath]
}
