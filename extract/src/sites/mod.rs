//! Lists of sites to crawl: typed, saved from a spreadsheet, or exported from OpenStreetMap.

mod list;
mod openstreetmap;

use std::collections::HashSet;
use std::io::Read;

use url::{Host, Url};

use crate::format::{Allowance, Text, read_error, web_url};
use crate::words::{excerpt, one_line};
use crate::{Context, Error};

const MAX_BYTES: u64 = 2 << 30;
/// Lists and Overpass JSON are held whole; `.osm` files are streamed.
const MAX_HELD_BYTES: u64 = 256 << 20;

/// The sites in a file, in order, without repeats.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SiteList {
    pub sites: Vec<ListedSite>,
    /// Each line or element that was left out, and why.
    pub skipped: Vec<String>,
    /// The ODbL then requires attribution.
    pub from_openstreetmap: bool,
}

/// One site, with what the list says about it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ListedSite {
    pub url: Url,
    pub name: Option<String>,
    pub feed: Option<Url>,
    /// ISO 4217.
    pub currency: Option<String>,
    pub menu: Option<Url>,
}

/// Reads a text list, a CSV list, Overpass JSON or `.osm` XML. The content tells which.
pub fn read(bytes: &[u8]) -> Result<SiteList, Error> {
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        return Err(Error::Malformed("this is a workbook or an archive; save the list as CSV UTF-8".into()));
    }
    if bytes.get(6..15) == Some(b"OSMHeader") {
        return Err(Error::Malformed(
            "this is a PBF map; convert it to .osm, or export Overpass JSON".into(),
        ));
    }
    let text = Text::open(bytes, MAX_BYTES, &Context::default())?;
    let mut list = match text.first_character() {
        Some('<') => openstreetmap::read_xml(text.body),
        Some('{') => openstreetmap::read_json(&whole(text)?),
        _ => list::read(&whole(text)?),
    }?;
    for site in &mut list.sites {
        site.name = site.name.as_deref().map(one_line).filter(|name| !name.is_empty());
    }
    let mut seen = HashSet::new();
    list.sites.retain(|site| seen.insert((site.url.clone(), site.feed.clone(), site.menu.clone())));
    Ok(list)
}

fn whole(text: Text) -> Result<String, Error> {
    let mut whole = String::new();
    let mut body = Allowance::new(MAX_HELD_BYTES, "a list").guard(text.body);
    body.read_to_string(&mut whole).map_err(read_error)?;
    Ok(whole)
}

/// A web address as people type it; without a scheme it is https.
fn address(text: &str) -> Option<Url> {
    let text = text.trim();
    let has_scheme =
        text.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(char::is_alphabetic));
    let url = if has_scheme { web_url(text, None) } else { web_url(&format!("https://{text}"), None) }?;
    let plausible = match url.host()? {
        Host::Domain(name) => {
            let ending = name.trim_end_matches('.').rsplit_once('.').map(|(_, ending)| ending);
            name.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
                && (has_scheme || name == "localhost" || ending.is_some_and(|ending| ending.len() >= 2))
        }
        // The URL standard reads `12.5` as an address too.
        Host::Ipv4(ip) => text.contains(&ip.to_string()),
        Host::Ipv6(_) => true,
    };
    // An e-mail address parses as a user at a host.
    let is_personal = !url.username().is_empty() || url.password().is_some();
    (plausible && !is_personal && !text.contains(char::is_whitespace)).then_some(url)
}

fn not_an_address(text: &str) -> String {
    format!("{} is not a web address", excerpt(text))
}
