//! What a caller wants fetched.

use mannerly_core::Kind;

/// What a caller wants fetched.
#[derive(Debug, Clone)]
#[must_use]
pub struct Fetch {
    pub(crate) url: String,
    pub(crate) owner: Option<String>,
    pub(crate) kind: Option<Kind>,
    pub(crate) depth: u8,
    pub(crate) redirects: u8,
    pub(crate) validators: Validators,
    pub(crate) robots_only: bool,
    pub(crate) stops_at_redirect: bool,
}

impl Fetch {
    /// A GET request paid for by the URL's own site.
    pub fn new(url: &str) -> Self {
        let (owner, kind, depth, redirects, validators, robots_only, stops_at_redirect) = Default::default();
        let url = url.to_owned();
        Self { url, owner, kind, depth, redirects, validators, robots_only, stops_at_redirect }
    }

    /// Names the site whose run pays for it, such as the shop behind an image on a shared CDN.
    pub fn owner(self, site: &str) -> Self {
        Self { owner: Some(site.to_owned()), ..self }
    }

    /// Says what it is for. By default it is a page, or a feed if the policy permits no pages and the
    /// path ends like a feed's.
    pub fn kind(self, kind: Kind) -> Self {
        Self { kind: Some(kind), ..self }
    }

    /// Says how many links lie between a start page and this URL.
    pub fn depth(self, depth: u8) -> Self {
        Self { depth, ..self }
    }

    /// Says how many redirects the caller has followed by itself to reach this URL.
    pub fn redirects(self, redirects: u8) -> Self {
        Self { redirects, ..self }
    }

    /// Makes it conditional on the validators of an earlier response, where the policy says so.
    pub fn validators(self, validators: Validators) -> Self {
        Self { validators, ..self }
    }

    /// Reads only the robots.txt that governs the URL, and gives that as the response.
    #[doc(hidden)]
    pub fn robots_only(self) -> Self {
        Self { robots_only: true, ..self }
    }

    /// Ends at a redirect, with a response whose URL is where it leads.
    #[doc(hidden)]
    pub fn without_following(self) -> Self {
        Self { stops_at_redirect: true, ..self }
    }
}

/// What tells a server which version of a URL we hold. HTTP has only these two.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Validators {
    /// The `ETag` header.
    pub etag: Option<String>,
    /// The `Last-Modified` header.
    pub last_modified: Option<String>,
}

impl Validators {
    /// The request headers, leaving out a value that could not be sent as it is.
    pub(crate) fn headers(&self) -> impl Iterator<Item = (&'static str, &str)> {
        [("If-None-Match", &self.etag), ("If-Modified-Since", &self.last_modified)]
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.as_deref()?)))
            .filter(|(_, value)| {
                (1..=1024).contains(&value.len()) && value.bytes().all(|byte| (b' '..=b'~').contains(&byte))
            })
    }
}
