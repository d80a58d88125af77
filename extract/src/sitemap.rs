//! Sitemaps: XML lists and indexes, plain text, RSS and Atom.

use std::io::{BufRead, BufReader, Read};

use url::Url;

use crate::format::{Allowance, Text, read_error, unproved_end, web_url};
use crate::words::excerpt;
use crate::xml::{Document, Element};
use crate::{Context, Error};

/// The protocol allows 50 MiB and 50,000 addresses, and shops exceed both.
const MAX_BYTES: u64 = 256 << 20;
const MAX_ENTRIES: usize = 1_000_000;
const MAX_URL_BYTES: usize = 8192;

/// One address in a sitemap.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub url: Url,
    /// It stands in an index, so it names another sitemap.
    pub is_sitemap: bool,
}

/// Gives `each` every http or https address, in order, on any host.
///
/// An error means that the listing is incomplete; the entries already given stay valid.
pub fn read(reader: impl Read, context: &Context, mut each: impl FnMut(Entry)) -> Result<(), Error> {
    let text = Text::open(reader, MAX_BYTES, context)?;
    let mut count = 0;
    let mut give = |entry: Entry| {
        count += 1;
        if count > MAX_ENTRIES {
            return Err(Error::Limit(format!("a sitemap of more than {MAX_ENTRIES} addresses")));
        }
        if entry.url.as_str().len() <= MAX_URL_BYTES {
            each(entry);
        }
        Ok(())
    };
    match text.first_character() {
        Some('<') => read_xml(Document::open(text.body)?, context, &mut give),
        _ => read_lines(text, &mut give),
    }
}

fn read_xml(
    mut document: Document<impl Read>,
    context: &Context,
    give: &mut impl FnMut(Entry) -> Result<(), Error>,
) -> Result<(), Error> {
    let names: &[&str] = match document.root.name.as_str() {
        "urlset" | "sitemapindex" => &["url", "sitemap"],
        "rss" | "rdf" | "feed" => &["item", "entry"],
        "html" => return Err(Error::Malformed("not a sitemap but an HTML page".into())),
        other => {
            return Err(Error::Malformed(format!(
                "not a sitemap: it starts with the element {}",
                excerpt(other)
            )));
        }
    };
    let is_index = document.root.name == "sitemapindex";
    let mut first_fault = None;
    for number in 1_u64.. {
        match document.next_record(names)? {
            Some(Ok(record)) => {
                let Some(url) = address(&record, context) else { continue };
                give(Entry { url, is_sitemap: is_index || record.name == "sitemap" })?;
            }
            Some(Err(why)) => first_fault = first_fault.or_else(|| Some(format!("entry {number}: {why}"))),
            None => break,
        }
    }
    first_fault.map_or(Ok(()), |fault| Err(Error::Malformed(fault)))
}

fn address(record: &Element, context: &Context) -> Option<Url> {
    if let Some(address) = record.field("loc").or_else(|| record.link()) {
        return web_url(&address, context.url.as_ref());
    }
    // These stand-ins may hold any text, so only a whole address counts.
    let bare = || record.text().filter(|_| record.children().next().is_none());
    web_url(&record.field("guid").or_else(bare)?, None)
}

fn read_lines(text: Text, give: &mut impl FnMut(Entry) -> Result<(), Error>) -> Result<(), Error> {
    let allowance = Allowance::per_item();
    let mut found = false;
    let (mut input, mut lines) = (BufReader::new(allowance.guard(text.body)), String::new());
    while input.read_line(&mut lines).map_err(read_error)? > 0 {
        allowance.renew();
        // Half an address would be another page's.
        let is_whole = |line: &&str| !text.may_be_cut || line.ends_with(['\r', '\n']);
        for line in std::mem::take(&mut lines).split_inclusive('\r').filter(is_whole) {
            if let Some(url) = web_url(line, None) {
                found = true;
                give(Entry { url, is_sitemap: false })?;
            } else if !found && line.trim_start().starts_with('<') {
                return Err(Error::Malformed("not a sitemap: text stands before its markup".into()));
            }
        }
    }
    if !found {
        return Err(Error::Malformed("not a sitemap: no line is an http or https address".into()));
    }
    if text.may_be_cut { Err(unproved_end()) } else { Ok(()) }
}
