//! HTTP/1.1 (RFC 9112), one request to a connection, in one small buffer.

mod head;
mod parser;
mod reader;

use mannerly_core::fetch::{FixedLink, UrlRecord};

pub(crate) use head::Response;
pub(crate) use parser::{Event, Parser};
use reader::Reader;

pub(crate) type Link<'a> = FixedLink<'a, 320>;

/// The stream failed, the deadline passed, or the response is malformed.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Broken;

pub(crate) struct Get<'a> {
    pub authority: &'a [u8],
    pub path: &'a str,
    pub user_agent: &'a str,
    pub validators: Option<&'a UrlRecord>,
}

impl<'a> Get<'a> {
    /// The request's bytes, in order.
    pub fn parts(&self) -> [&'a [u8]; 11] {
        let (etag, date) =
            self.validators.map_or_else(Default::default, |kept| (kept.etag(), kept.last_modified()));
        let name = |name: &'a [u8], value: &[u8]| if value.is_empty() { &[] } else { name };
        [
            b"GET ",
            self.path.as_bytes(),
            b" HTTP/1.1\r\nHost: ",
            self.authority,
            b"\r\nUser-Agent: ",
            self.user_agent.as_bytes(),
            name(b"\r\nIf-None-Match: ", etag),
            etag,
            name(b"\r\nIf-Modified-Since: ", date),
            date,
            b"\r\nAccept: */*\r\nAccept-Encoding: identity\r\nConnection: close\r\n\r\n",
        ]
    }
}

/// What is left after a write of `count` bytes. A stream that takes nothing is broken; the `write_all` of
/// embedded-io would panic on it.
pub(crate) fn unwritten(bytes: &[u8], count: Option<usize>) -> Result<&[u8], Broken> {
    count.filter(|count| *count > 0).and_then(|count| bytes.get(count..)).ok_or(Broken)
}
