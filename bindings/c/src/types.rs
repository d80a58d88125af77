//! The values that cross the boundary. What C fills in holds only plain integers, so no bit pattern
//! is invalid. C allocates these structs, so their layouts are fixed, and new fields take reserved room.

use core::ffi::{c_char, c_void};
use core::fmt::{self, Write};

use crate::Exchange;

/// For mannerly_open: permit loopback, private and link-local addresses.
pub const MANNERLY_DANGER_ALLOW_PRIVATE: u32 = 1;
/// For mannerly_open: keep state in memory only, so that stops and budgets end with the process.
pub const MANNERLY_DANGER_WITHOUT_SAVING: u32 = 2;
/// For mannerly_open: you keep each URL's ETag and Last-Modified, as some policies require.
/// mannerly_fetch does so for you.
pub const MANNERLY_KEEPS_VALIDATORS: u32 = 4;

/// A kind of request: an HTML page.
pub const MANNERLY_KIND_PAGE: u32 = 0;
/// A sitemap or sitemap index.
pub const MANNERLY_KIND_SITEMAP: u32 = 1;
/// A product feed, or one page of a shop's API.
pub const MANNERLY_KIND_FEED: u32 = 2;
/// A try at an address where a new shop may have a feed.
pub const MANNERLY_KIND_PROBE: u32 = 3;
/// Product data that a page loads.
pub const MANNERLY_KIND_DATA: u32 = 4;
/// A PDF.
pub const MANNERLY_KIND_DOCUMENT: u32 = 5;
/// A product's image.
pub const MANNERLY_KIND_IMAGE: u32 = 6;

/// For mannerly_finish: the response was read to its end, or until MANNERLY_STOP.
pub const MANNERLY_END_COMPLETE: u32 = 0;
/// A timeout, or a broken head or body, after the request may have left.
pub const MANNERLY_END_BROKEN: u32 = 1;
/// You gave up for reasons of your own, which are not held against the site.
pub const MANNERLY_END_CANCELLED: u32 = 2;
/// Connecting or the TLS handshake failed, so no byte of the request was written. The site is not blamed.
pub const MANNERLY_END_NO_CONNECTION: u32 = 3;
/// The body has a Content-Encoding that you cannot decode.
pub const MANNERLY_END_UNDECODABLE: u32 = 4;

/// What the `load` callback returns for a key under which nothing was ever stored.
pub const MANNERLY_NOT_STORED: isize = -1;

/// For mannerly_command: the pass over the site is done.
pub const MANNERLY_COMMAND_END_RUN: u32 = 0;
/// The site opted out.
pub const MANNERLY_COMMAND_OPT_OUT: u32 = 1;
/// The site opted in again.
pub const MANNERLY_COMMAND_OPT_IN: u32 = 2;

/// The size of a URL's history.
pub const MANNERLY_HISTORY_BYTES: usize = 20;
/// The most bytes that a saved record takes.
pub const MANNERLY_RECORD_BYTES: usize = 384;
/// Room for a site's name and its zero.
pub const MANNERLY_SITE_BYTES: usize = 256;

/// What a function returns. Errors are negative, and leave the gate as it was, unless a fetch was under
/// way. Later releases may add errors.
#[repr(C)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(clippy::enum_variant_names, reason = "C has no namespaces")]
pub enum Code {
    /// Done.
    MannerlyOk = 0,
    /// Read no more of this response: close the connection and call mannerly_finish.
    MannerlyStop = 1,
    /// No record waits to be saved.
    MannerlyNothing = 2,
    /// A pointer is null.
    MannerlyErrorNull = -1,
    /// The memory or buffer is too small.
    MannerlyErrorShort = -2,
    /// A number is out of range, a string is not UTF-8, an address is not an IP address, or reserved
    /// room is not zero.
    MannerlyErrorArgument = -3,
    /// The policy cannot be read, is damaged, or comes from a later release.
    MannerlyErrorPolicy = -4,
    /// The policy's revisit.conditional needs MANNERLY_KEEPS_VALIDATORS.
    MannerlyErrorValidators = -5,
    /// The permit, hop or ticket is used up or was never given out.
    MannerlyErrorSpent = -6,
    /// The call is out of order, such as a body before its head.
    MannerlyErrorOrder = -7,
    /// There is no room for another site, or for another request under way.
    MannerlyErrorFull = -8,
    /// The site has not been admitted.
    MannerlyErrorUnknownSite = -9,
    /// A fault in the library. The gate gives this answer from now on.
    MannerlyErrorInternal = -10,
    /// The `load` or `store` callback failed, or a client's folder cannot be used. Nothing that depended on it was
    /// sent.
    MannerlyErrorStorage = -11,
}

/// A reading of your clocks. Every other instant is on the monotonic one.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct Now {
    /// May start anywhere, and must not go backwards.
    pub monotonic_ms: u64,
    /// Milliseconds since 1970, or 0 if you do not trust the clock. Windows then stay shut.
    pub unix_ms: u64,
}

impl From<Now> for mannerly_core::Now {
    fn from(Now { monotonic_ms, unix_ms }: Now) -> Self {
        let now = Self::new(monotonic_ms);
        if unix_ms == 0 { now } else { now.with_wall(unix_ms) }
    }
}

/// A request that you would like to send. Start from all zeros; only `url` is required.
#[repr(C)]
#[derive(Debug)]
pub struct Request {
    /// The absolute URL exactly as it will be sent, with its host in lower case.
    pub url: *const c_char,
    /// The host's registrable domain. If null, the URL must belong to a site of the policy.
    pub site: *const c_char,
    /// The site whose run pays, if that is another. After a redirect it is the first URL's site.
    pub owner: *const c_char,
    /// The IP address that you would dial, as text; null until MANNERLY_RESOLVE.
    pub address: *const c_char,
    /// The report's `hop`, if this URL is a redirect's Location. A denial uses it up, and so does the
    /// permit for this URL.
    pub hop: u64,
    /// A `MANNERLY_KIND_` value.
    pub kind: u32,
    /// How many links lie between a start page and this URL.
    pub depth: u8,
    /// Not 0 if you hold an ETag or Last-Modified value for this URL.
    pub has_validators: u8,
    /// The `history` of this URL's last MANNERLY_GO.
    pub history: [u8; MANNERLY_HISTORY_BYTES],
    /// Room for later releases. It must be zero.
    pub reserved: [u64; 8],
}

/// What to do about a request. The list is closed.
#[repr(C)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(clippy::enum_variant_names, reason = "C has no namespaces")]
pub enum Action {
    /// Do not send it.
    MannerlyDeny = 0,
    /// Store `history` for the URL, and send the request now.
    MannerlyGo = 1,
    /// Send a request for robots.txt now, to `path` on the URL's origin. Then ask again.
    MannerlyRobots = 2,
    /// Call mannerly_admit for `site`, and ask again.
    MannerlyAdmit = 3,
    /// Resolve the host, and ask again with the address.
    MannerlyResolve = 4,
    /// Save what mannerly_poll_save gives, and ask again.
    MannerlySave = 5,
    /// Ask again at `until_ms`.
    MannerlyWait = 6,
}

/// The gate's answer. Fields that do not concern its action are zero.
#[repr(C)]
#[derive(Debug)]
pub struct Decision {
    /// What to do.
    pub action: Action,
    /// The number for mannerly_release, while the site is held for review.
    pub hold: u32,
    /// When to ask again.
    pub until_ms: u64,
    /// The right to send one request. It is used up by mannerly_finish.
    pub permit: u64,
    /// The request must be written by this time, or not at all.
    pub send_by_ms: u64,
    /// The connection must be closed by this time.
    pub deadline_ms: u64,
    /// The path to ask for: `/robots.txt`, or null for the URL's own. It lasts as long as the gate.
    pub path: *const c_char,
    /// Whether to send If-None-Match and If-Modified-Since.
    pub conditional: bool,
    /// What to hand back with the next request for this URL.
    pub history: [u8; MANNERLY_HISTORY_BYTES],
    /// The reason for a wait or denial, as a name that later releases keep.
    pub reason: [c_char; 32],
    /// That reason in words; for MANNERLY_GO, the robots.txt rule that allows it, if there is one.
    pub detail: [c_char; 256],
    /// The site to admit; otherwise the URL's site.
    pub site: [c_char; MANNERLY_SITE_BYTES],
    /// Room for later releases.
    pub reserved: [u64; 8],
}

impl Decision {
    pub(crate) fn new(action: Action, site: &str) -> Self {
        Self {
            action,
            hold: 0,
            until_ms: 0,
            permit: 0,
            send_by_ms: 0,
            deadline_ms: 0,
            path: core::ptr::null(),
            conditional: false,
            history: [0; _],
            reason: [0; _],
            detail: [0; _],
            site: c_text(site),
            reserved: [0; _],
        }
    }
}

/// What the gate made of a response. After MANNERLY_ROBOTS, follow a redirect, and otherwise ask
/// about the first request again. The list is closed.
#[repr(C)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(clippy::enum_variant_names, reason = "C has no namespaces")]
pub enum Outcome {
    /// Do not use the body.
    MannerlyFailed = 0,
    /// The body is complete and may be used.
    MannerlyUsable = 1,
    /// 304: your copy is current.
    MannerlyUnchanged = 2,
    /// 404 or 410.
    MannerlyGone = 3,
    /// Ask about the Location with `hop`, or call mannerly_abandon.
    MannerlyRedirect = 4,
    /// The site is paused. The same request may be asked about again.
    MannerlyLater = 5,
}

/// How a request ended.
#[repr(C)]
#[derive(Debug)]
pub struct Report {
    /// What the gate made of it.
    pub outcome: Outcome,
    /// Names a redirect. The gate remembers the latest 1,024.
    pub hop: u64,
    /// The cause of MANNERLY_FAILED or MANNERLY_LATER, as a name that later releases keep.
    pub reason: [c_char; 32],
    /// Room for later releases.
    pub reserved: [u64; 4],
}

/// A site's state, to be written where it survives a crash.
#[repr(C)]
#[derive(Debug)]
pub struct Record {
    /// Hand this to mannerly_saved once the write is durable. The gate remembers the latest 256.
    pub ticket: u64,
    /// How many bytes of the buffer the record takes.
    pub length: usize,
    /// The key to store it under, replacing the earlier record.
    pub site: [c_char; MANNERLY_SITE_BYTES],
    /// Room for later releases.
    pub reserved: [u64; 4],
}

/// What mannerly_fetch needs done. Start from all zeros; every callback is required, and gets `context`.
/// No callback may call the library, except that `send` calls the `mannerly_on_` functions.
#[repr(C)]
#[derive(Debug)]
pub struct Io {
    /// Yours.
    pub context: *mut c_void,
    /// Reads your clocks.
    pub now: Option<unsafe extern "C" fn(context: *mut c_void) -> Now>,
    /// Sleeps. It may return early.
    pub sleep: Option<unsafe extern "C" fn(context: *mut c_void, ms: u64)>,
    /// Reads what was stored under a site's name or a URL, and returns its length, MANNERLY_NOT_STORED, or
    /// another negative number after an error.
    pub load: Option<
        unsafe extern "C" fn(context: *mut c_void, key: *const c_char, buffer: *mut u8, size: usize) -> isize,
    >,
    /// Replaces what is stored under a key, and returns true once that would survive a power cut.
    pub store: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            key: *const c_char,
            bytes: *const u8,
            length: usize,
        ) -> bool,
    >,
    /// Writes all IP addresses of a host as a string, with spaces between them. Leaves it empty if there are none.
    pub resolve: Option<
        unsafe extern "C" fn(context: *mut c_void, host: *const c_char, addresses: *mut c_char, size: usize),
    >,
    /// Sends one GET request without following a redirect or retrying, shows the answer to the `mannerly_on_`
    /// functions, closes the connection, and returns a `MANNERLY_END_` value.
    pub send: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            request: *const Outgoing,
            exchange: *mut Exchange<'_>,
        ) -> u32,
    >,
    /// Room for later releases. It must be zero.
    pub reserved: [u64; 8],
}

/// A request to send now. It lasts until `send` returns, and later releases may add fields at its end.
#[repr(C)]
#[derive(Debug)]
pub struct Outgoing {
    /// The URL, exactly as it is to be sent.
    pub url: *const c_char,
    /// The IP address that was charged. Dial this one and no other.
    pub address: *const c_char,
    /// The User-Agent header.
    pub user_agent: *const c_char,
    /// The If-None-Match header, or null.
    pub if_none_match: *const c_char,
    /// The If-Modified-Since header, or null.
    pub if_modified_since: *const c_char,
    /// The request must be written by this time, or not at all.
    pub send_by_ms: u64,
    /// The connection must be closed by this time.
    pub deadline_ms: u64,
    /// Whether this is for robots.txt, ahead of the URL that you asked for.
    pub is_robots: bool,
    /// The three headers above as whole lines, without those that are absent. A null pointer ends the list.
    pub headers: *const *const c_char,
    /// `address` as CURLOPT_CONNECT_TO takes it.
    pub connect_to: *const c_char,
    /// The time until `send_by_ms`; at least 1.
    pub send_within_ms: u64,
    /// The time until `deadline_ms`; at least 1.
    pub time_left_ms: u64,
}

/// How a whole fetch ended.
#[repr(C)]
#[derive(Debug)]
pub struct Fetched {
    /// After MANNERLY_USABLE, the body of the last request may be used. MANNERLY_FAILED includes denials.
    /// It is never MANNERLY_REDIRECT.
    pub outcome: Outcome,
    /// For MANNERLY_LATER: how long until another try is worth making.
    pub wait_ms: u64,
    /// The cause of MANNERLY_FAILED or MANNERLY_LATER, as a name that later releases keep.
    pub reason: [c_char; 32],
    /// That cause in words, or else `ok`, `unchanged` or `gone`.
    pub detail: [c_char; 256],
    /// The decoded body and a zero, if mannerly_client_get gives MANNERLY_USABLE, and otherwise an empty string. It
    /// lasts until the client's next call.
    pub body: *const c_char,
    /// Its length without the zero.
    pub body_length: usize,
    /// Room for later releases.
    pub reserved: [u64; 8],
}

/// A C string, cut to fit.
pub(crate) fn c_text<const N: usize>(text: impl fmt::Display) -> [c_char; N] {
    struct Filling<'a>(core::slice::IterMut<'a, c_char>);
    impl Write for Filling<'_> {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            text.bytes().zip(&mut self.0).for_each(|(byte, place)| *place = byte as c_char);
            Ok(())
        }
    }
    let mut out = [0; N];
    // `Filling` never fails.
    let _ = write!(Filling(out[..N - 1].iter_mut()), "{text}");
    out
}
