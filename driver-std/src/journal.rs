//! Where records and receipts leave the driver. `mannerly-store` implements [`Journal`].

use std::io;
use std::net::IpAddr;
use std::time::Duration;

use mannerly_core::History;

/// Durable storage for what the gate must remember, and the operator's way in.
///
/// After an error the driver sends nothing that depended on the call.
pub trait Journal: Send {
    /// The latest wall time at which anything was saved, in Unix milliseconds. A clock that starts
    /// earlier than this is not trusted.
    fn last_saved_at(&mut self) -> io::Result<Option<u64>>;

    /// The last record of a site or chain.
    fn record(&mut self, site: &str) -> io::Result<Option<Vec<u8>>>;

    /// Replaces a record, and returns once it would survive a power cut. Writes nothing and returns
    /// `false` if another worker has taken the site's lease.
    fn save(&mut self, site: &str, record: &[u8], unix_ms: Option<u64>) -> io::Result<bool>;

    /// Offers to sync many records at once. From the moment that this gives `Some`, [`save`](Self::save)
    /// need only survive the death of the process.
    #[doc(hidden)]
    fn defer_syncing(&mut self) -> io::Result<Option<Flush>> {
        Ok(None)
    }

    /// What the operator has ordered for a site or chain. This is read before every request.
    fn orders(&mut self, site: &str) -> io::Result<Orders>;

    /// What was stored with the last request for a URL.
    fn history(&mut self, url: &str) -> io::Result<History>;

    /// Stores a request's receipt and history before it is sent, and gives the receipt's number.
    /// Stores nothing and returns `None` if another worker has taken one of its leases.
    fn sending(&mut self, request: &Sending<'_>) -> io::Result<Option<u64>>;

    /// Completes a receipt.
    fn answered(&mut self, receipt: u64, answer: &Answered<'_>) -> io::Result<()>;

    /// Takes or confirms this worker's sole right to a site, a chain, an address block or the global
    /// pace. It lasts until it is released or the worker falls silent.
    fn lease(&mut self, _name: &str) -> io::Result<Lease> {
        Ok(Lease::Kept)
    }

    /// Gives up a lease, as soon as no request under it is unanswered.
    fn release(&mut self, _name: &str) -> io::Result<()> {
        Ok(())
    }
}

/// Makes every record that was saved before the call survive a power cut. The journal's methods may be
/// called while it runs.
#[doc(hidden)]
pub type Flush = Box<dyn FnMut() -> io::Result<()> + Send>;

/// The answer to [`Journal::lease`]. This list is closed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lease {
    /// It is ours, and nobody else has had it since we last did.
    Kept,
    /// It is ours now, and what we remember of it may be out of date.
    Taken,
    /// Another worker has it.
    Elsewhere,
}

/// The operator's standing orders for one site or chain.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Orders {
    /// The site has opted out.
    pub opted_out: bool,
    /// A request to opt out awaits review.
    pub suspended: bool,
    /// The number of the last hold that the operator released.
    pub released_hold: Option<u32>,
    /// Standing exclusions, written like [`Terms::excluded`](mannerly_core::policy::Terms::excluded).
    pub excluded: String,
}

/// A request that is about to be sent.
#[derive(Debug)]
#[non_exhaustive]
pub struct Sending<'a> {
    /// The system clock, trusted or not, in Unix milliseconds.
    pub unix_ms: u64,
    /// The site whose run pays for it.
    pub owner: &'a str,
    /// The site that receives it.
    pub target: &'a str,
    /// The number of the owner's run.
    pub run: u32,
    /// `robots`, or the name of a [`Kind`](mannerly_core::Kind).
    pub kind: &'a str,
    /// The URL.
    pub url: &'a str,
    /// The address that is dialled.
    pub address: IpAddr,
    /// The robots.txt rule that allowed it, or why none was needed.
    pub rule: &'a str,
    /// What [`Journal::history`] is to give for this URL from now on; `None` for robots.txt.
    pub history: Option<History>,
    /// The leases that it is sent under.
    pub leases: &'a [String],
    /// How long it may be under way. Until then, or its answer, nobody else may take those leases.
    pub deadline: Duration,
}

/// How a request ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct Answered<'a> {
    /// The system clock, trusted or not, in Unix milliseconds.
    pub unix_ms: u64,
    /// The status, if a head arrived.
    pub status: Option<u16>,
    /// Bytes of body on the wire.
    pub bytes: u64,
    /// `ok`, `unchanged`, `gone`, `redirect`, or the name of a [`Cause`](mannerly_core::Cause).
    pub outcome: &'a str,
    /// For robots.txt that was read or is absent.
    pub robots: Option<RobotsFile<'a>>,
    /// For a failure: its head and the start of its body as text, or the network's error.
    pub evidence: Option<&'a str>,
    /// For a request that never left: its URL, and what [`Journal::history`] is to give for it again.
    pub history: Option<(&'a str, History)>,
}

/// An origin's robots.txt.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct RobotsFile<'a> {
    /// Such as `https://shop.example`.
    pub origin: &'a str,
    /// The origin's site.
    pub site: &'a str,
    /// Empty for a file that is absent.
    pub body: &'a [u8],
}

impl<'a> RobotsFile<'a> {
    /// An origin's file.
    #[doc(hidden)]
    pub fn new(origin: &'a str, site: &'a str, body: &'a [u8]) -> Self {
        Self { origin, site, body }
    }
}

impl<'a> Sending<'a> {
    /// A request for a page, to test a journal with; its other fields can be set.
    #[doc(hidden)]
    pub fn new(site: &'a str, url: &'a str, address: IpAddr) -> Self {
        let (unix_ms, run, rule, history, leases, deadline) = Default::default();
        let (owner, target, kind) = (site, site, "page");
        Self { unix_ms, owner, target, run, kind, url, address, rule, history, leases, deadline }
    }
}

impl<'a> Answered<'a> {
    /// An answer with only an outcome, to test a journal with; its other fields can be set.
    #[doc(hidden)]
    pub fn new(outcome: &'a str) -> Self {
        Self { unix_ms: 0, status: None, bytes: 0, outcome, robots: None, evidence: None, history: None }
    }
}
