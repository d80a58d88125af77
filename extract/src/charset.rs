//! The character set that a document declares. None is ever guessed.

use encoding_rs::Encoding;

use crate::{Context, html};

/// The standard says 1,024, but browsers look further and pages rely on it.
const META_SEARCH_BYTES: usize = 16 << 10;

/// What the header declares, else the start of a page or an XML file.
pub fn declared(start: &[u8], context: &Context) -> Option<&'static Encoding> {
    in_header(context).or_else(|| in_html(start))
}

pub(crate) fn in_header(context: &Context) -> Option<&'static Encoding> {
    parameter(context.content_type.as_deref()?, "charset")
}

pub(crate) fn in_xml(start: &[u8]) -> Option<&'static Encoding> {
    let declaration = start.trim_ascii_start().strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    parameter(str::from_utf8(declaration).ok()?, "encoding").map(Encoding::output_encoding)
}

pub(crate) fn in_html(page: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(&page[..page.len().min(META_SEARCH_BYTES)]);
    let mut metas = html::tags_named(&head, &["meta", "body"]).take_while(|tag| tag.is("meta"));
    let declared = metas.find_map(|meta| match meta.attribute("charset") {
        Some(label) => Encoding::for_label_no_replacement(label.as_bytes()),
        None => meta.attribute("http-equiv").and(parameter(&meta.attribute("content")?, "charset")),
    });
    declared.map(Encoding::output_encoding).or_else(|| in_xml(page))
}

fn parameter(text: &str, name: &str) -> Option<&'static Encoding> {
    let text = text.to_ascii_lowercase();
    let label = text.split_once(name)?.1.trim_start_matches([' ', '=', '"', '\'']);
    Encoding::for_label_no_replacement(label.split([';', '"', '\'', ',']).next()?.as_bytes())
}
