//! A stream of bytes as text, with its beginning at hand to tell the format by.

use std::io::{Cursor, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::read_error;
use crate::{Context, Error, gzip};

const HEAD_BYTES: u64 = 64 << 10;

pub(crate) struct Text<'a> {
    /// A copy of the beginning of `body`.
    pub head: String,
    /// The whole text as UTF-8, without a BOM.
    pub body: Box<dyn Read + 'a>,
}

impl<'a> Text<'a> {
    /// Unpacks and decodes, in the character set that the BOM, XML declaration or header states, else UTF-8.
    pub fn open(reader: impl Read + 'a, limit: u64, context: &Context) -> Result<Self, Error> {
        let mut bytes = gzip::unpack(reader, limit).map_err(read_error)?;
        let mut start = Vec::new();
        bytes.by_ref().take(HEAD_BYTES).read_to_end(&mut start).map_err(read_error)?;
        let from_header = || label_after(context.content_type.as_deref()?, "charset");
        let encoding = xml_encoding(&start).or_else(from_header).unwrap_or(UTF_8);
        let head = encoding.decode(&start).0.into_owned();
        let body = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding))
            .bom_override(true)
            .strip_bom(true)
            .build(Cursor::new(start).chain(bytes));
        Ok(Self { head, body: Box::new(body) })
    }

    pub fn first_character(&self) -> Option<char> {
        self.head.trim_start().chars().next()
    }
}

fn xml_encoding(start: &[u8]) -> Option<&'static Encoding> {
    let declaration = start.trim_ascii_start().strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    label_after(str::from_utf8(declaration).ok()?, "encoding").map(Encoding::output_encoding)
}

fn label_after(text: &str, key: &str) -> Option<&'static Encoding> {
    let text = text.to_ascii_lowercase();
    let label = text.split_once(key)?.1.trim_start_matches([' ', '=', '"', '\'']);
    Encoding::for_label_no_replacement(label.split([';', '"', '\'']).next()?.as_bytes())
}

/// A word or heading without case or separators: `Image Link` and `image_link` give `imagelink`.
pub(crate) fn keyword(text: &str) -> String {
    let mut word = text.to_lowercase();
    word.retain(|c| !c.is_whitespace() && !matches!(c, '_' | '-'));
    word
}

/// The beginning of a stranger's text, quoted and escaped for a message.
pub(crate) fn excerpt(text: &str) -> String {
    format!("{:?}", &text[..text.floor_char_boundary(80)])
}

/// A name with single spaces in place of line breaks, tabs and other control characters.
pub(crate) fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for word in text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty()) {
        line.extend([if line.is_empty() { "" } else { " " }, word]);
    }
    line
}
