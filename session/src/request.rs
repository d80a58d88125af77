//! What a caller wants fetched.

use mannerly_core::Kind;
use mannerly_policy::Link;
use mannerly_std::{PolicyFile, Validators};

use crate::Error;

/// The longest value of a header that is passed on.
const HEADER_BYTES: usize = 1024;

/// A GET request. A URL converts into one.
#[derive(Debug, Clone)]
#[must_use]
pub struct Request {
    pub(crate) url: String,
    pub(crate) kind: Option<Kind>,
    pub(crate) depth: u8,
    pub(crate) validators: Validators,
    pub(crate) headers: Vec<(&'static str, String)>,
}

impl Request {
    /// A request for this URL.
    pub fn new(url: &str) -> Self {
        let (kind, depth, validators, headers) = Default::default();
        Self { url: url.to_owned(), kind, depth, validators, headers }
    }

    /// The URL, as it was given.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Says what it is for, where the URL's ending does not tell.
    pub fn kind(self, kind: Kind) -> Self {
        Self { kind: Some(kind), ..self }
    }

    /// The same by the kind's name, such as `feed`.
    #[doc(hidden)]
    pub fn kind_named(self, name: &str) -> Result<Self, Error> {
        let unknown = || {
            let names = Vec::from_iter(Kind::ALL.iter().map(|kind| kind.name())).join(", ");
            Error::Setup(format!("{name:?} is no kind of request; the kinds are {names}"))
        };
        Ok(self.kind(*Kind::ALL.iter().find(|kind| kind.name() == name).ok_or_else(unknown)?))
    }

    /// Says how many links lie between a start page and this URL, for a policy that limits that.
    pub fn depth(self, depth: u8) -> Self {
        Self { depth, ..self }
    }

    /// Adds `Accept`, `Accept-Language`, `If-None-Match` or `If-Modified-Since`. Any other header is left
    /// out, because it could change who is asking, and so is a value that is not a short line of ASCII.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        let is_sendable =
            value.len() <= HEADER_BYTES && value.bytes().all(|byte| (b' '..=b'~').contains(&byte));
        match name.to_ascii_lowercase().as_str() {
            _ if !is_sendable => {}
            "accept" => self.headers.push(("Accept", value.to_owned())),
            "accept-language" => self.headers.push(("Accept-Language", value.to_owned())),
            "if-none-match" => self.validators.etag = Some(value.to_owned()),
            "if-modified-since" => self.validators.last_modified = Some(value.to_owned()),
            _ => {}
        }
        self
    }
}

impl<U: AsRef<str>> From<U> for Request {
    fn from(url: U) -> Self {
        Self::new(url.as_ref())
    }
}

/// What a URL seems to name, among the kinds that the policy permits. `None` leaves it to the gate, which
/// takes it for a page. Under `response.strict_types`, a sitemap that was asked for as a page would be an error.
pub fn kind_of(policy: &PolicyFile, url: &str) -> Option<Kind> {
    let link = Link::new(url.to_owned())?;
    let feed = policy.site(&link.site).and_then(|site| site.feed.as_deref());
    let path = link.as_str()[link.origin().len()..].split('?').next()?.to_ascii_lowercase();
    let likely: &[Kind] = match path.trim_end_matches(".gz").rsplit('.').next()? {
        _ if feed == Some(link.as_str()) => &[Kind::Feed],
        "xml" | "txt" if path.contains("sitemap") => &[Kind::Sitemap],
        "xml" => &[Kind::Feed, Kind::Sitemap],
        "csv" | "tsv" | "rss" | "atom" => &[Kind::Feed],
        "json" => &[Kind::Feed, Kind::Data],
        "pdf" => &[Kind::Document],
        _ => &[],
    };
    likely.iter().copied().find(|kind| policy.policy().limits.kinds.contains(*kind))
}
