//! A site's saved state: a version byte, the fields in postcard, and a CRC-32C over the site's name and
//! those bytes.

use crate::codec::Codec;
use crate::envelope;
use crate::state::{SiteHandle, Version1};

/// The most bytes that a record takes.
pub const RECORD_BYTES: usize = 384;

/// A site's state, to be written where it survives a crash.
#[derive(Debug)]
#[non_exhaustive]
pub struct Record<'a> {
    /// The key to store it under, replacing the earlier record.
    pub site: &'a str,
    /// The bytes for [`Gate::admit`](crate::Gate::admit).
    pub bytes: &'a [u8],
    /// Hand this to [`Gate::saved`](crate::Gate::saved) once the write is durable.
    pub ticket: Ticket,
}

/// Names one version of one record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Ticket {
    pub(crate) site: SiteHandle,
    pub(crate) revision: u16,
}

pub(crate) fn write<'a>(name: &str, fields: Version1<'_>, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    envelope::close(buffer, 1, name, |body| {
        let (size, mut codec, mut fields) = (body.len(), Codec::writing(body), fields);
        fields.pass(&mut codec);
        Some(size - codec.room()?)
    })
}

/// `None` if the bytes are damaged or come from a later release.
pub(crate) fn read<'a>(name: &str, bytes: &'a [u8]) -> Option<Version1<'a>> {
    let (1, body) = envelope::open(bytes, name)? else { return None };
    let (mut codec, mut fields) = (Codec::reading(body), Version1::default());
    fields.pass(&mut codec);
    codec.unread()?.is_empty().then_some(fields)
}
