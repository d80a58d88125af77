//! Telling a document's format from its content, and the reading that the streamed formats share.

mod allowance;
pub(crate) mod table;
mod text;

use url::Url;

pub(crate) use allowance::{Allowance, Guarded, read_error};
pub(crate) use text::Text;

use crate::{Context, feed, gzip, xml};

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
        _ if head.split(['\n', '\r']).next().is_some_and(|line| web_url(line, None).is_some()) => {
            Format::Sitemap
        }
        _ => Format::Unknown,
    }
}

fn markup(head: &str, opening: &str) -> Format {
    let declared = opening.starts_with("<?xml");
    let Ok(mut document) = xml::Document::open(head.as_bytes()) else {
        return if declared { Format::Unknown } else { Format::Html };
    };
    match document.root.name.as_str() {
        "urlset" | "sitemapindex" => Format::Sitemap,
        "shop" => Format::Feed,
        "rss" | "feed" | "rdf" => {
            if feed::has_products(&mut document) {
                Format::Feed
            } else {
                Format::Sitemap
            }
        }
        "html" => Format::Html,
        "osm" => Format::Unknown,
        _ if declared => Format::Unknown,
        _ => Format::Html,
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
