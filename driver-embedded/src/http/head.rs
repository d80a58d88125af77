//! The status line and the headers, read a line at a time so that a large head needs no large buffer.

use mannerly_core::fetch::{UrlRecord, split_before};
use mannerly_core::{Head, Url};

use super::Link;
use super::reader::Line;

/// What the driver itself needs from a head.
#[derive(Default)]
pub(crate) struct Response {
    pub status: u16,
    /// The usable target of a Location header, if `has_location`.
    pub location: Link<'static>,
    pub has_location: bool,
    pub validators: UrlRecord,
    /// The body has an encoding, which we did not ask for.
    pub is_encoded: bool,
    pub(super) length: Option<u64>,
    pub(super) chunked: bool,
    /// The body's end is in doubt.
    pub(super) unreadable: bool,
}

pub(super) fn status(line: &[u8]) -> Option<u16> {
    let [b'0' | b'1', b' ', rest @ ..] = line.strip_prefix(b"HTTP/1.")? else { return None };
    let digits = split_before(rest, b" ").0;
    number(digits, 10).filter(|status| digits.len() == 3 && *status >= 100).map(|status| status as u16)
}

impl Response {
    pub(super) fn header(&mut self, line: &Line<'_>, base: &Url<'_>, head: &mut Head) {
        let (name @ [_, ..], [b':', value @ ..]) = split_before(line.text, b": \t") else {
            // A folded or malformed line could hide the body's framing from us.
            self.unreadable = true;
            return;
        };
        head.header(core::str::from_utf8(name).unwrap_or_default(), value);
        let value = if line.is_cut { &[] } else { value.trim_ascii() };
        let named = |known: &str| name.eq_ignore_ascii_case(known.as_bytes());
        if named("content-length") {
            let length = number(value, 10);
            self.unreadable |= length.is_none() || self.length.is_some() && self.length != length;
            self.length = length;
        } else if named("transfer-encoding") {
            self.unreadable |= self.chunked || !value.eq_ignore_ascii_case(b"chunked");
            self.chunked = true;
        } else if named("content-encoding") {
            self.is_encoded |= line.is_cut || head.is_encoded();
        } else if named("location") {
            self.has_location = !value.is_empty() && self.location.set(Some(base), value).is_some();
        } else {
            self.validators.header(name, value);
        }
    }
}

/// Digits and nothing else, without overflow.
pub(super) fn number(digits: &[u8], radix: u32) -> Option<u64> {
    digits.first()?;
    digits.iter().try_fold(0, |sum: u64, digit| {
        sum.checked_mul(radix.into())?.checked_add(char::from(*digit).to_digit(radix)?.into())
    })
}
