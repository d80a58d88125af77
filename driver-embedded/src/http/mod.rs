//! HTTP/1.1 (RFC 9112), one request to a connection, in one small buffer.

mod body;
mod head;
mod reader;

use embedded_io::Write;
use mannerly_core::fetch::{FixedLink, UrlRecord};

pub(crate) use body::read_body;
pub(crate) use head::{Response, read_head};
pub(crate) use reader::Reader;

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

impl Get<'_> {
    pub fn write(&self, stream: &mut impl Write) -> Result<(), Broken> {
        let (etag, date) =
            self.validators.map_or_else(Default::default, |kept| (kept.etag(), kept.last_modified()));
        let parts: [(&[u8], &[u8]); 6] = [
            (b"GET ", self.path.as_bytes()),
            (b" HTTP/1.1\r\nHost: ", self.authority),
            (b"\r\nUser-Agent: ", self.user_agent.as_bytes()),
            (b"\r\nIf-None-Match: ", etag),
            (b"\r\nIf-Modified-Since: ", date),
            (b"\r\nAccept: */*\r\nAccept-Encoding: identity\r\nConnection: close", b"\r\n\r\n"),
        ];
        for (name, value) in parts.iter().filter(|(_, value)| !value.is_empty()) {
            write_all(stream, name)?;
            write_all(stream, value)?;
        }
        stream.flush().map_err(|_| Broken)
    }
}

/// Unlike the trait's own, this does not panic on a stream that takes nothing.
fn write_all(stream: &mut impl Write, mut bytes: &[u8]) -> Result<(), Broken> {
    while !bytes.is_empty() {
        let count = stream.write(bytes).ok().filter(|count| *count > 0).ok_or(Broken)?;
        bytes = bytes.get(count..).ok_or(Broken)?;
    }
    Ok(())
}
