//! Telling a document's format from its content, and the reading that the streamed formats share.

mod allowance;
pub(crate) mod table;
mod text;

use url::Url;

pub(crate) use allowance::{Allowance, Guarded, read_error};
pub(crate) use text::Text;

use crate::{Context, feed, gzip, xml};

/// A page saved without `<html>` begins with one of these.
const HTML_ELEMENTS: &str = "a address article aside b base blockquote body br button center details dl div em figure font \
    footer form h1 h2 h3 h4 h5 h6 head header hr i iframe img input label li link main meta nav noscript ol p picture \
    pre script section small span strong style svg table tbody td template title tr ul";

/// Which reader a document is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Html,
    Pdf,
    /// Unpack it with [`gzip::unpack`] and ask again.
    Gzip,
    /// A list of addresses: XML, plain text, or RSS or Atom without products.
    Sitemap,
    /// A product feed in XML or delimited text.
    Feed,
    /// XML that is not known to be a sitemap or a feed. It is never a page.
    Xml,
    /// Any JSON; [`feed::read`] knows the shop APIs.
    Json,
    Unknown,
}

/// The format of the document that begins with `start`. Give it 8 KiB or more; it looks at up to 64 KiB.
pub fn sniff(start: &[u8]) -> Format {
    if start.starts_with(gzip::MAGIC) {
        return Format::Gzip;
    }
    let Ok(text) = Text::open(start, u64::MAX, &Context::default()) else { return Format::Unknown };
    let head = text.head.trim_start();
    let opening = head[..head.floor_char_boundary(1024)].to_ascii_lowercase();
    match text.first_character() {
        _ if opening.starts_with("%pdf-") => Format::Pdf,
        Some('<') => markup(head, &opening),
        Some('{' | '[') => Format::Json,
        _ if feed::is_table(head) => Format::Feed,
        // A server's warnings may precede either.
        _ if opening.contains("%pdf-") => Format::Pdf,
        _ if opening.contains("<html") || opening.contains("<!doctype html") => Format::Html,
        _ if opening.contains("<?xml") => Format::Xml,
        _ if head.split(['\n', '\r']).next().is_some_and(|line| web_url(line, None).is_some()) => {
            Format::Sitemap
        }
        _ => Format::Unknown,
    }
}

fn markup(head: &str, opening: &str) -> Format {
    let declared = opening.starts_with("<?xml");
    let Ok(xml::Document { root, .. }) = xml::Document::open(head.as_bytes()) else {
        return if declared { Format::Xml } else { Format::Html };
    };
    match root.name.as_str() {
        "urlset" | "sitemapindex" => Format::Sitemap,
        "html" => Format::Html,
        _ if opening.starts_with("<!doctype html") => Format::Html,
        // A server's warnings, in HTML, may precede XML. A picture in a page may have a declaration too.
        name if !declared && HTML_ELEMENTS.split(' ').any(|known| known == name) => {
            if opening.contains("<?xml") && !opening.contains("<svg") { Format::Xml } else { Format::Html }
        }
        _ if feed::has_products(&root, head) => Format::Feed,
        "rss" | "feed" | "rdf" => Format::Sitemap,
        // A page's custom element.
        name if !declared && name.contains('-') => Format::Html,
        // Whatever a template has left in front of the page.
        _ if !declared && (opening.contains("<html") || opening.contains("<body")) => Format::Html,
        _ => Format::Xml,
    }
}

/// An http or https address, resolved against `base` if there is one.
pub(crate) fn web_url(text: &str, base: Option<&Url>) -> Option<Url> {
    let text = Some(text.trim()).filter(|text| !text.is_empty())?;
    Url::options().base_url(base).parse(text).ok().filter(is_web)
}

pub(crate) fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

pub(crate) fn unproved_end() -> crate::Error {
    let why = "the server gave no length, so the file may be cut short and nothing is delisted; \
        Content-Length, chunked transfer or gzip would prove its end";
    crate::Error::Malformed(why.into())
}

pub(crate) fn json_error(error: serde_json::Error) -> crate::Error {
    match error.to_string() {
        _ if error.is_io() => read_error(error.into()),
        message if message.starts_with("recursion limit") => {
            crate::Error::Limit("JSON nested 128 deep".into())
        }
        message => {
            let message = &message[..message.floor_char_boundary(200)];
            crate::Error::Malformed(format!("the JSON is broken or cut short: {message}"))
        }
    }
}
