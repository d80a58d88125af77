//! What a driver without a database keeps of one URL.

use heapless::Vec;

use super::Known;
use crate::History;

const ETAG_BYTES: usize = 96;
const DATE_BYTES: usize = 36;

/// A URL's history with its ETag and Last-Modified values. A value that is too long is not kept.
#[derive(Debug, Clone, Default)]
pub struct UrlRecord {
    /// The URL's last [`Permit::history`](crate::Permit::history).
    pub history: History,
    etag: Vec<u8, ETAG_BYTES>,
    last_modified: Vec<u8, DATE_BYTES>,
}

impl UrlRecord {
    /// The most bytes that the stored form takes.
    pub const BYTES: usize = 20 + 1 + ETAG_BYTES + DATE_BYTES;

    /// Reads the stored form. Any other bytes stand for a URL that was never requested.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let mut record = Self::default();
        if let Some((history, rest)) = bytes.split_first_chunk()
            && let (length, rest) = rest.split_first().unwrap_or((&0, &[]))
            && let Some((etag, date)) = rest.split_at_checked(usize::from(*length))
            && etag.len() <= ETAG_BYTES
            && date.len() <= DATE_BYTES
        {
            record.history = History::from_bytes(*history);
            replace(&mut record.etag, etag);
            replace(&mut record.last_modified, date);
        }
        record
    }

    /// The stored form, which every later release reads: the history, the ETag's length, the ETag and the date.
    pub fn to_bytes(&self) -> impl core::ops::Deref<Target = [u8]> + use<> {
        let mut bytes = Vec::<u8, { Self::BYTES }>::new();
        for part in [&self.history.to_bytes()[..], &[self.etag.len() as u8], &self.etag, &self.last_modified]
        {
            // `BYTES` has room for each part at its largest.
            let _ = bytes.extend_from_slice(part);
        }
        bytes
    }

    /// What [`Gate::step`](crate::Gate::step) needs of it.
    pub fn known(&self) -> Known {
        Known::new(self.history, self.has_validators())
    }

    /// Whether it holds an ETag or a Last-Modified value.
    pub fn has_validators(&self) -> bool {
        !(self.etag.is_empty() && self.last_modified.is_empty())
    }

    /// Keeps a response's header if it is a validator. Start from an empty record for each response.
    pub fn header(&mut self, name: &[u8], value: &[u8]) {
        let value = value.trim_ascii();
        if value.iter().any(u8::is_ascii_control) {
            // Validators are sent back, so they must stay within their line.
        } else if name.eq_ignore_ascii_case(b"etag") {
            replace(&mut self.etag, value);
        } else if name.eq_ignore_ascii_case(b"last-modified") {
            replace(&mut self.last_modified, value);
        }
    }

    /// The value of `If-None-Match` in a [conditional](crate::Permit::is_conditional) request; empty for none.
    pub fn etag(&self) -> &[u8] {
        &self.etag
    }

    /// The same for `If-Modified-Since`.
    pub fn last_modified(&self) -> &[u8] {
        &self.last_modified
    }
}

/// A value that does not fit leaves it empty.
fn replace(kept: &mut heapless::VecView<u8>, value: &[u8]) {
    kept.clear();
    let _ = kept.extend_from_slice(value);
}
