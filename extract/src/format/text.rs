//! A stream of bytes as text, with its beginning at hand to tell the format by.

use std::io::{Cursor, Read};

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::read_error;
use crate::{Context, Error, charset, gzip};

const HEAD_BYTES: u64 = 64 << 10;
const DECLARATION_BYTES: u64 = 1024;

pub(crate) struct Text<'a> {
    /// A copy of the beginning of `body`.
    pub head: String,
    /// The whole text as UTF-8, without a BOM.
    pub body: Box<dyn Read + 'a>,
    /// Neither the transfer nor a gzip trailer shows that the text is whole. Formats that have no closing
    /// mark of their own must heed this.
    pub may_be_cut: bool,
}

impl<'a> Text<'a> {
    /// Unpacks and decodes, in the character set that the BOM, XML declaration or header states, else UTF-8.
    pub fn open(reader: impl Read + 'a, limit: u64, context: &Context) -> Result<Self, Error> {
        let (magic, reader) = peek(reader, gzip::MAGIC.len() as u64)?;
        let may_be_cut = context.may_be_cut && magic != gzip::MAGIC;
        let (start, bytes) = peek(gzip::unpack(reader, limit).map_err(read_error)?, DECLARATION_BYTES)?;
        let encoding = charset::in_xml(&start).or_else(|| charset::in_header(context)).unwrap_or(UTF_8);
        let text = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding))
            .bom_override(true)
            .strip_bom(true)
            .build(bytes);
        let (head, body) = peek(text, HEAD_BYTES)?;
        Ok(Self { head: String::from_utf8_lossy(&head).into_owned(), body: Box::new(body), may_be_cut })
    }

    pub fn first_character(&self) -> Option<char> {
        self.head.trim_start().chars().next()
    }
}

/// A stream's first bytes, and the whole stream.
fn peek(mut reader: impl Read, length: u64) -> Result<(Vec<u8>, impl Read), Error> {
    let mut start = Vec::new();
    reader.by_ref().take(length).read_to_end(&mut start).map_err(read_error)?;
    Ok((start.clone(), Cursor::new(start).chain(reader)))
}
