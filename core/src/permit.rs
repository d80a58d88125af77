//! The right to send one request.

use core::net::IpAddr;
use core::num::NonZeroU16;

use crate::answer::{ChallengeDetector, Encoding};
use crate::state::{OriginHandle, Serial, SiteHandle};
use crate::time::{Instant, SEND_ALLOWANCE};
use crate::{Cause, Flow, History, Kind, Url, envelope, robots};

/// The right to send one request, already charged to its site, block and budget.
///
/// It borrows nothing, so a thread holds it outside any lock. Hand it to
/// [`Gate::finish`](crate::Gate::finish); one that is dropped expires as a failed request, and keeps
/// its whole byte allowance.
#[derive(Debug)]
#[must_use = "a permit that is not finished expires as a failure"]
pub struct Permit {
    pub(crate) serial: Serial,
    pub(crate) target: SiteHandle,
    pub(crate) owner: SiteHandle,
    /// The origin whose rules this request reads, if it is for robots.txt.
    pub(crate) robots_of: Option<OriginHandle>,
    pub(crate) redirects: u8,
    pub(crate) kind: Kind,
    pub(crate) conditional: bool,
    pub(crate) history: History,
    pub(crate) address: IpAddr,
    pub(crate) granted_at: Instant,
    pub(crate) deadline: Instant,
    /// When an owner that is not the target is free again, apart from this request.
    pub(crate) owner_free_at: Instant,
    pub(crate) allowance: u64,
    /// How many steps of the allowance are charged.
    pub(crate) steps: u8,
    pub(crate) decoded_cap: u64,
    pub(crate) answer: Answer,
}

/// What has come back so far.
#[derive(Debug, Default)]
pub(crate) struct Answer {
    /// `None` before the head.
    pub status: Option<NonZeroU16>,
    pub challenge: bool,
    pub wrong_type: bool,
    pub may_be_html: bool,
    pub encoding: Encoding,
    /// The first two bytes of the decoded body.
    pub start: [u8; 2],
    pub retry_after: Option<u64>,
    pub latency: u32,
    pub wire: u64,
    pub decoded: u64,
    pub checksum: u32,
    pub detector: ChallengeDetector,
    /// Nothing more is needed, although more may come.
    pub enough: bool,
    pub fault: Option<Cause>,
}

impl Answer {
    /// Whether the body is still compressed. Decoding changes a body's length, except by chance, and gzip
    /// has a signature that rules chance out.
    pub fn is_undecoded(&self) -> bool {
        let same_length = self.decoded > 0 && self.decoded == self.wire;
        match self.encoding {
            Encoding::Identity => false,
            Encoding::Gzip => same_length && self.start == [0x1f, 0x8b],
            Encoding::Other => same_length,
        }
    }
}

/// Enough of an error page to tell a challenge, and to show a reviewer.
const ERROR_PAGE_BYTES: u64 = 128 * 1024;

/// The bytes in this many steps of an allowance. A step is far more than a driver reads at a time.
#[cfg_attr(not(target_os = "none"), inline)]
#[cfg_attr(target_os = "none", inline(never))]
pub(crate) fn bytes_in_steps(allowance: u64, steps: u8) -> u64 {
    allowance.min((allowance / 32).max(256 * 1024).saturating_mul(steps.into()))
}

impl Permit {
    /// The path and query to request, where `asked` is the URL that was asked about.
    pub fn path<'a>(&self, asked: &Url<'a>) -> &'a str {
        if self.robots_of.is_some() && self.redirects == 0 { "/robots.txt" } else { asked.path }
    }

    /// Whether this is for robots.txt, so that it must end with [`Ending::Robots`].
    pub fn is_robots(&self) -> bool {
        self.robots_of.is_some()
    }

    /// The address that was charged. Dial this one and no other.
    pub fn address(&self) -> IpAddr {
        self.address
    }

    /// The request must be written by this time. If it is not, finish without sending it.
    pub fn send_by_ms(&self) -> u64 {
        (self.granted_at + SEND_ALLOWANCE).min(self.deadline).ms()
    }

    /// Whether so much time has passed since the grant, for instance on a slow disk, that the shop would
    /// not have its fair time to answer. Then finish with [`Ending::NotSent`].
    pub fn is_late(&self, monotonic_ms: u64) -> bool {
        monotonic_ms > self.granted_at.ms().midpoint(self.send_by_ms())
    }

    /// The connection must be closed by this time.
    pub fn deadline_ms(&self) -> u64 {
        self.deadline.ms()
    }

    /// How many bytes of body may be read from the wire.
    pub fn byte_allowance(&self) -> u64 {
        self.allowance
    }

    /// The number of the owner's run.
    pub fn run(&self) -> u32 {
        self.history.run
    }

    /// Whether to send the URL's validators as `If-None-Match` and `If-Modified-Since`.
    pub fn is_conditional(&self) -> bool {
        self.conditional
    }

    /// The URL's history with this request in it; `None` for robots.txt. Store it before sending.
    pub fn history(&self) -> Option<History> {
        self.robots_of.is_none().then_some(self.history)
    }

    /// Counts bytes of body as they come off the wire, before any decoding.
    #[inline]
    pub fn wire(&mut self, monotonic_ms: u64, length: usize) -> Flow {
        self.answer.wire = self.answer.wire.saturating_add(length as u64);
        if monotonic_ms > self.deadline.ms() {
            self.fail(Cause::NoAnswer);
        } else if self.answer.wire > self.allowance {
            self.fail(Cause::TooLarge);
        }
        self.flow()
    }

    /// Shows the gate a piece of the decoded body. Give a robots.txt compiler the same pieces, the
    /// one that is answered with `Stop` included.
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn body(&mut self, piece: &[u8]) -> Flow {
        let answer = &mut self.answer;
        answer
            .start
            .iter_mut()
            .skip(answer.decoded.min(2) as usize)
            .zip(piece)
            .for_each(|(to, from)| *to = *from);
        if self.robots_of.is_some() {
            let room = (robots::MAX_BYTES as u64).saturating_sub(answer.decoded) as usize;
            answer.checksum = envelope::checksum(answer.checksum, piece.get(..room).unwrap_or(piece));
        }
        answer.decoded = answer.decoded.saturating_add(piece.len() as u64);
        answer.detector.push(piece);
        if answer.status.is_some_and(|status| status.get() >= 300) {
            answer.enough |= answer.decoded > ERROR_PAGE_BYTES;
        } else if self.robots_of.is_some() {
            answer.enough |= answer.decoded > robots::MAX_BYTES as u64;
        } else if answer.decoded > self.decoded_cap {
            self.fail(Cause::TooLarge);
        }
        self.flow()
    }

    /// Whether the next read must wait for [`Gate::charge_more`](crate::Gate::charge_more).
    #[doc(hidden)]
    pub fn needs_more_bytes(&self) -> bool {
        let half_a_step = bytes_in_steps(self.allowance, 1) / 2;
        self.charged_bytes() < self.allowance.min(self.answer.wire.saturating_add(half_a_step))
    }

    #[inline]
    pub(crate) fn charged_bytes(&self) -> u64 {
        bytes_in_steps(self.allowance, self.steps)
    }

    /// What it counts for in the page budget.
    pub(crate) fn pages(&self) -> u32 {
        u32::from(self.robots_of.is_none() && self.kind.counts_as_page())
    }

    pub(crate) fn fail(&mut self, cause: Cause) {
        self.answer.fault.get_or_insert(cause);
    }

    #[inline]
    pub(crate) fn flow(&self) -> Flow {
        if self.answer.enough || self.answer.fault.is_some() { Flow::Stop } else { Flow::Continue }
    }
}

/// How an exchange ended, as the driver saw it.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Ending<'a> {
    /// The response was read to its end, or until the gate said [`Flow::Stop`].
    Complete,
    /// The same for a robots.txt permit, with the rules compiled from the body.
    Robots(robots::Rules<'a>),
    /// A timeout, or a broken head, body or encoding, after the request may have left.
    Broken,
    /// The driver gave up for reasons of its own, which are not held against the site.
    Cancelled,
    /// The body has a `Content-Encoding` that the driver cannot decode.
    Undecodable,
    /// Connecting or the TLS handshake failed, so no byte of the request was written. The site is not
    /// blamed, and its budget is refunded.
    NoConnection,
    /// The same when the driver did not even connect, for instance because the permit [was late](Permit::is_late).
    NotSent,
}

/// One step along a chain of redirects.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Hop {
    pub(crate) count: u8,
    pub(crate) robots_of: Option<OriginHandle>,
}
