//! The addresses in a page, and what the page asks of robots.

mod directives;
pub mod product_address;
mod query;

use std::collections::HashSet;

use url::Url;

pub use directives::{Directives, robots_directives};
pub use query::{
    adds_parameters, are_pages_of_one_list, canonical, has_page_number, is_endless, is_filter_variant,
    is_view_of,
};

use crate::Context;
use crate::format::is_web;
use crate::html::{self, Tag};

/// Further links on one page are ignored.
const MAX_LINKS: usize = 20_000;
const MAX_URL_BYTES: usize = 2048;
const MAX_TEXT_BYTES: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Link {
    /// HTTP or HTTPS, without a fragment.
    pub url: Url,
    /// Its text and the descriptions of its images, else its label or title.
    pub text: String,
    pub nofollow: bool,
}

/// A page's anchors, frames and `rel="next"` links, in order. Repeats stay, as each may have another text.
pub fn scan(bytes: &[u8], context: &Context) -> Vec<Link> {
    let page = html::decode(bytes, context);
    let base = base(&page, context);
    let address = |tag: &Tag, name| without_fragment(resolve(base.as_ref(), &tag.attribute(name)?)?);
    let mut found = Vec::new();
    // The link whose text is being read, and its tag.
    let mut open: Option<(usize, Tag)> = None;
    for tag in html::tags(&page) {
        if tag.is("a") || tag.is("/a") {
            close(open.take(), &mut found);
        }
        let url = if tag.is("a") || tag.is("area") || (tag.is("link") && has_rel(&tag, "next")) {
            address(&tag, "href")
        } else if tag.is("iframe") || tag.is("frame") || tag.is("embed") {
            address(&tag, "src")
        } else {
            None
        };
        if let Some(url) = url.filter(|_| found.len() < MAX_LINKS) {
            let link = Some((found.len(), tag));
            found.push(Link { url, text: String::new(), nofollow: has_rel(&tag, "nofollow") });
            if tag.is("a") { open = link } else { close(link, &mut found) }
        }
        if let Some((index, _)) = open
            && let text = &mut found[index].text
            && text.len() < MAX_TEXT_BYTES
            && !tag.is("script")
            && !tag.is("style")
        {
            let description = tag.is("img").then(|| tag.attribute("alt")).flatten().unwrap_or_default();
            for word in description.split_whitespace().chain(html::unescape(tag.text).split_whitespace()) {
                text.extend([word, " "]);
            }
        }
    }
    close(open, &mut found);
    found
}

fn close(open: Option<(usize, Tag)>, links: &mut [Link]) {
    let Some((index, tag)) = open else { return };
    let text = match links[index].text.as_str() {
        "" => ["aria-label", "title", "alt"].iter().find_map(|name| tag.attribute(name)).unwrap_or_default(),
        text => text.into(),
    };
    links[index].text = text[..text.floor_char_boundary(MAX_TEXT_BYTES)].trim().into();
}

/// Every address written in an attribute or quoted in a script, once each. A JSON document counts as a script.
pub fn mentioned(bytes: &[u8], context: &Context) -> Vec<Url> {
    let page = html::decode(bytes, context);
    let base = base(&page, context);
    let (mut seen, mut urls) = (HashSet::new(), Vec::new());
    let mut add = |text: &str| {
        if urls.len() < MAX_LINKS
            && let Some(url) = resolve(base.as_ref(), text).and_then(without_fragment)
            && seen.insert(url.clone())
        {
            urls.push(url);
        }
    };
    if page.trim_start().starts_with(['{', '[']) {
        quoted_addresses(&page, &mut add);
        return urls;
    }
    for tag in html::tags(&page).filter(|tag| !tag.is("base")) {
        for (name, value) in tag.attributes() {
            let value = html::unescape(value);
            let is_address = ["href", "src"].iter().any(|known| known.eq_ignore_ascii_case(name));
            if is_address || looks_like_address(value.trim()) {
                add(&value);
            } else {
                quoted_addresses(&value, &mut add);
            }
        }
        if tag.is("script") {
            quoted_addresses(tag.text, &mut add);
        }
    }
    urls
}

/// Quotes are not paired up, because one apostrophe in a comment would put all later pairs out of step.
fn quoted_addresses(script: &str, add: &mut impl FnMut(&str)) {
    let mut pieces = script.split(['"', '\'', '`']);
    pieces.next();
    pieces.next_back();
    for piece in pieces.filter(|piece| piece.len() <= 2 * MAX_URL_BYTES && piece.contains(['/', '.', '\\'])) {
        let mut text = piece.trim_end_matches('\\').to_owned();
        // JSON inside a JSON string is escaped twice.
        for _ in 0..2 {
            if text.contains('\\') {
                text = serde_json::from_str(&format!("\"{text}\"")).unwrap_or_default();
            }
        }
        if looks_like_address(&text) {
            add(&html::unescape(&text));
        }
    }
}

fn looks_like_address(text: &str) -> bool {
    let path = text.split(['?', '#']).next().unwrap_or(text);
    let is_rooted = ["http://", "https://", "/", "./", "../"]
        .iter()
        .any(|start| text.len() > start.len() && text.starts_with(start));
    let is_document =
        [".json", ".pdf", ".xml"].iter().any(|end| path.len() > end.len() && path.ends_with(end));
    // Braces and the like mark a template or a piece of code.
    (is_rooted || is_document)
        && !text
            .contains(|c: char| (c.is_whitespace() && !(is_rooted && is_document)) || "<>{}\\\"'".contains(c))
}

/// The first `<base>` applies to the whole page, links before it included.
fn base(page: &str, context: &Context) -> Option<Url> {
    let href = html::tags_named(page, &["base"]).find_map(|tag| tag.attribute("href"));
    href.and_then(|href| resolve(context.url.as_ref(), &href)).or_else(|| context.url.clone())
}

/// An HTTP or HTTPS address of a sane length, with no login in it.
pub(crate) fn resolve(base: Option<&Url>, href: &str) -> Option<Url> {
    let url = Url::options().base_url(base).parse((href.len() <= MAX_URL_BYTES).then_some(href)?).ok()?;
    (is_web(&url) && url.username().is_empty() && url.password().is_none()).then_some(url)
}

fn without_fragment(mut url: Url) -> Option<Url> {
    url.set_fragment(None);
    (url.as_str().len() <= MAX_URL_BYTES).then_some(url)
}

pub(crate) fn has_rel(tag: &Tag, relation: &str) -> bool {
    tag.attribute("rel")
        .is_some_and(|rel| rel.split([' ', ',', '\t', '\n']).any(|word| word.eq_ignore_ascii_case(relation)))
}
