//! One permitted request and its answer.

use std::borrow::Cow;
use std::fmt::Write;
use std::io::Read;
use std::net::IpAddr;
use std::time::Duration;

use flate2::read::MultiGzDecoder;
use mannerly_core::{Flow, Head, Permit, robots};

use super::clock::Clock;
use crate::Validators;

/// How much of a failure's body a reviewer is shown.
const EVIDENCE_BYTES: usize = 2048;

/// One request that may be sent now. Its receipt is already stored.
#[derive(Debug)]
#[must_use = "an exchange that is not finished expires as a failure"]
pub struct Exchange {
    pub(super) permit: Permit,
    pub(super) clock: Clock,
    pub(super) url: String,
    pub(crate) validators: Validators,
    pub(crate) receipt: u64,
    pub(crate) rule: Cow<'static, str>,
    pub(super) seen: Seen,
}

/// What is kept of the answer, for the gate and the receipt.
#[derive(Debug, Default)]
pub(super) struct Seen {
    pub status: Option<u16>,
    pub location: Option<String>,
    pub head: String,
    /// All of a robots.txt, and the start of any other body.
    pub body: Vec<u8>,
    pub wire: u64,
}

/// How an exchange ended.
#[derive(Debug)]
#[non_exhaustive]
pub enum End {
    /// The response was read to its end, or until the gate said [`Flow::Stop`].
    Complete,
    /// A timeout or a broken response, after the request may have left; with the error in words.
    Broken(String),
    /// The body has a `Content-Encoding` that the fetcher cannot decode.
    Undecodable,
    /// Connecting or the TLS handshake failed, so no byte of the request was written. The site is not blamed.
    NoConnection(String),
    /// The same when the fetcher did not try to connect.
    NotSent(String),
    /// The fetcher gave up for reasons of its own, which are not held against the site.
    Cancelled,
}

impl Exchange {
    /// The URL to request.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The address that was charged. Dial this one and no other.
    pub fn address(&self) -> IpAddr {
        self.permit.address()
    }

    /// Whether this is a request for robots.txt, ahead of the one that was asked about.
    pub fn is_robots(&self) -> bool {
        self.permit.is_robots()
    }

    /// Whether the fetch's validators are to be sent.
    pub fn is_conditional(&self) -> bool {
        self.permit.is_conditional()
    }

    /// How soon the request must be written.
    pub fn send_within(&self) -> Duration {
        self.clock.until(self.permit.send_by_ms())
    }

    /// How soon the connection must be closed.
    pub fn time_left(&self) -> Duration {
        self.clock.until(self.permit.deadline_ms())
    }

    /// How many bytes of body may be read from the wire.
    pub fn byte_allowance(&self) -> u64 {
        self.permit.byte_allowance()
    }

    /// Counts bytes of body as they come off the wire, before any decoding.
    pub fn wire(&mut self, length: usize) -> Flow {
        self.seen.wire += length as u64;
        self.permit.wire(self.clock.monotonic_ms(), length)
    }

    /// Shows the gate a piece of the decoded body.
    pub fn body(&mut self, piece: &[u8]) -> Flow {
        let kept = if self.is_robots() { robots::MAX_BYTES + 1 } else { EVIDENCE_BYTES };
        self.seen.body.extend(&piece[..piece.len().min(kept.saturating_sub(self.seen.body.len()))]);
        self.permit.body(piece)
    }
}

impl Seen {
    pub fn head<'a>(&mut self, status: u16, headers: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Head {
        let mut head = Head::new(status);
        self.status = Some(status);
        for (name, value) in headers {
            head.header(name, value);
            let value = String::from_utf8_lossy(value);
            if !name.eq_ignore_ascii_case("set-cookie") {
                // Writing to a string cannot fail.
                let _ = writeln!(self.head, "{name}: {value}");
            }
            if name.eq_ignore_ascii_case("location") {
                self.location.get_or_insert(value.into_owned());
            }
        }
        head
    }

    /// Some servers send a gzip file as robots.txt without saying so. Its rules must not be missed.
    pub fn unpack_robots(&mut self) -> std::io::Result<()> {
        if self.body.starts_with(&[0x1f, 0x8b]) {
            let packed = std::mem::take(&mut self.body);
            MultiGzDecoder::new(packed.as_slice())
                .take(robots::MAX_BYTES as u64 + 1)
                .read_to_end(&mut self.body)?;
        }
        Ok(())
    }

    pub fn evidence(&self, detail: &str) -> String {
        let body = String::from_utf8_lossy(&self.body[..self.body.len().min(EVIDENCE_BYTES)]);
        // PostgreSQL's text holds no NUL.
        format!("{detail}\n{}\n{body}", self.head).trim_end().replace('\0', "\u{fffd}")
    }
}
