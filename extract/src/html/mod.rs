//! HTML as text, as a stream of tags and as a tree.

mod json_ld;
mod tags;

use std::borrow::Cow;
use std::cell::Cell;

use encoding_rs::{UTF_8, WINDOWS_1252};
use html5ever::data::NAMED_ENTITIES;
use html5ever::tendril::TendrilSink;
use html5ever::tree_builder::Tracer;
use scraper::{ElementRef, Html, HtmlTreeSink};

pub use json_ld::json_ld;
pub(crate) use json_ld::{JsonLd, MAX_JSON_BYTES, MAX_JSON_OBJECTS, is_json_ld, most_objects};
pub(crate) use tags::Names;
pub use tags::{Tag, Tags, tags, tags_named};

use crate::{Context, Error, charset};

const MAX_BYTES: usize = 16 << 20;
/// Browsers flatten a tree at 512 levels. Unclosed formatting tags count twice here.
const MAX_OPEN_ELEMENTS: usize = 1024;
const MAX_NODES: usize = 500_000;
const MAX_ATTRIBUTES: usize = 1024;
/// The limits are checked after each piece of this many bytes.
const PIECE_BYTES: usize = 2048;

/// A page's text in the character set that its BOM, header or markup declares, else UTF-8.
pub fn decode<'a>(bytes: &'a [u8], context: &Context) -> Cow<'a, str> {
    charset::declared(bytes, context).unwrap_or(UTF_8).decode(bytes).0
}

/// Parses a page in its declared character set, unless it is absurdly large or deep.
pub fn parse(bytes: &[u8], context: &Context) -> Result<Html, Error> {
    check_size(bytes)?;
    parse_text(&decode(bytes, context))
}

/// Whether an element's content is for the browser, and is never shown.
pub(crate) fn holds_code(element: ElementRef) -> bool {
    matches!(element.value().name(), "script" | "style" | "template" | "noscript" | "head")
}

pub(crate) fn check_size(bytes: &[u8]) -> Result<(), Error> {
    if bytes.len() > MAX_BYTES {
        return Err(Error::Limit(format!("a page of more than {} MiB", MAX_BYTES >> 20)));
    }
    Ok(())
}

/// html5ever is quadratic in open elements and in one tag's attributes, so both are bounded.
pub(crate) fn parse_text(mut text: &str) -> Result<Html, Error> {
    if tags(text).any(|tag| tag.attributes().nth(MAX_ATTRIBUTES).is_some()) {
        return Err(Error::Limit(format!("an HTML tag with more than {MAX_ATTRIBUTES} attributes")));
    }
    let mut parser = html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), Default::default());
    while !text.is_empty() {
        let piece;
        (piece, text) = text.split_at(text.floor_char_boundary(PIECE_BYTES));
        parser.process(piece.into());
        let builder = &parser.tokenizer.sink;
        let open = OpenElements::default();
        builder.trace_handles(&open);
        if open.0.get() > MAX_OPEN_ELEMENTS {
            return Err(Error::Limit(format!("HTML nested more than {MAX_OPEN_ELEMENTS} deep")));
        }
        if builder.sink.0.borrow().tree.values().len() > MAX_NODES {
            return Err(Error::Limit(format!("a page of more than {MAX_NODES} HTML nodes")));
        }
    }
    Ok(parser.finish())
}

#[derive(Default)]
struct OpenElements(Cell<usize>);

impl Tracer for OpenElements {
    type Handle = ego_tree::NodeId;

    fn trace_handle(&self, _: &Self::Handle) {
        self.0.set(self.0.get() + 1);
    }
}

/// Decodes character references. A named one needs its `;`, so `?a=1&copy=2` stays as it is.
pub fn unescape(text: &str) -> Cow<'_, str> {
    let Some((before, after)) = text.split_once('&') else { return Cow::Borrowed(text) };
    let mut plain = String::with_capacity(text.len());
    plain.push_str(before);
    for piece in after.split('&') {
        match piece.find(';').and_then(|end| Some((reference(&piece[..=end])?, &piece[end + 1..]))) {
            Some(((first, second), rest)) => {
                plain
                    .extend([first, second].into_iter().filter(|&code| code != 0).filter_map(char::from_u32));
                plain.push_str(rest);
            }
            None => plain.extend(["&", piece]),
        }
    }
    Cow::Owned(plain)
}

/// The one or two code points of `amp;` or `#38;`.
fn reference(name: &str) -> Option<(u32, u32)> {
    let Some(number) = name.strip_prefix('#') else { return NAMED_ENTITIES.get(name).copied() };
    let number = number.trim_end_matches(';');
    let code = match number.strip_prefix(['x', 'X']) {
        Some(hex) => u32::from_str_radix(hex, 16).ok()?,
        None => number.parse().ok()?,
    };
    match u8::try_from(code) {
        // HTML reads these as Windows-1252: `&#128;` is the euro sign.
        Ok(byte @ 0x80..=0x9f) => Some((WINDOWS_1252.decode(&[byte]).0.chars().next()?.into(), 0)),
        _ => Some((code, 0)),
    }
}
