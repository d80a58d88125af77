//! One URL to fetch, and what comes of it.

use mannerly_core::{Kind, fetch};

use crate::Error;
use crate::http::Link;

/// One URL to fetch. It keeps its place along redirects while the program sleeps.
#[derive(Debug)]
#[must_use]
pub struct Fetch<'a> {
    pub(crate) machine: fetch::Fetch<Link<'a>>,
    pub(crate) conditional: bool,
    pub(crate) wants_body: bool,
}

impl<'a> Fetch<'a> {
    /// A GET request. `url` is an absolute http or https URL with an ASCII host.
    pub fn new(url: &str) -> Result<Self, Error> {
        let mut fetch =
            Self { machine: fetch::Fetch::new(Link::default()), conditional: false, wants_body: false };
        fetch.machine.wanted_mut().set(None, url.as_bytes()).ok_or(Error::BadUrl)?;
        // The program is told of every wait, and chooses whether to come back.
        fetch.machine.set_patience_ms(u64::MAX);
        Ok(fetch)
    }

    /// Names the site whose run pays, when that is not the site of the URL.
    pub fn owner(mut self, site: &'a str) -> Self {
        self.machine.set_owner(site);
        self
    }

    /// Says what the request is for. By default it is a page, or a feed if the policy permits no pages
    /// and the path ends like a feed's.
    pub fn kind(mut self, kind: Kind) -> Self {
        self.machine.set_kind(kind);
        self
    }

    /// Says how many links lie between a start page and this URL.
    pub fn depth(mut self, depth: u8) -> Self {
        self.machine.set_depth(depth);
        self
    }

    /// Keeps the URL's ETag and Last-Modified in flash and sends them, even if the policy does not ask.
    pub fn conditional(mut self) -> Self {
        self.conditional = true;
        self
    }

    /// Sends no validators this time, because the program no longer has what it needs of the last body.
    pub fn whole_body(mut self) -> Self {
        self.wants_body = true;
        self
    }

    /// The URL, after the redirects so far.
    pub fn url(&self) -> &str {
        self.machine.wanted().as_str()
    }
}

/// What the callback of [`Client::fetch`](crate::Client::fetch) is shown, in this order. Ignore what you
/// do not know.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Body<'a> {
    /// A body begins. Forget any earlier one that was not completed.
    Start,
    /// Its next bytes. They may yet turn out to be a challenge page, or be cut short.
    Piece(&'a [u8]),
    /// The body is whole and may be used. Keep the result now: the next answer may be
    /// [`Fetched::Unchanged`], also after a restart.
    Complete,
}

/// How a fetch ended well. The list is closed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Fetched {
    /// The callback was given a complete body.
    Body,
    /// 304: the last complete body is still current.
    Unchanged,
    /// 404 or 410.
    Gone,
}
