//! Eateries with a website, from Overpass JSON or `.osm` XML.

use std::collections::HashMap;
use std::io::Read;

use serde::Deserialize;

use super::{ListedSite, SiteList, address, not_an_address};
use crate::Error;
use crate::format::json_error;
use crate::words::excerpt;
use crate::xml::Document;

const EATERIES: [&str; 8] =
    ["restaurant", "cafe", "fast_food", "bar", "pub", "biergarten", "ice_cream", "food_court"];
const ADDRESS_TAGS: [&str; 4] = ["website", "contact:website", "url", "website:menu"];

#[derive(Deserialize)]
struct Answer {
    elements: Option<Vec<Place>>,
    remark: Option<String>,
}

#[derive(Deserialize)]
struct Place {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    id: i64,
    #[serde(default)]
    tags: HashMap<String, String>,
}

pub(super) fn read_json(text: &str) -> Result<SiteList, Error> {
    let answer: Answer = serde_json::from_str(text).map_err(json_error)?;
    check_remark(answer.remark)?;
    let places = answer.elements.ok_or_else(|| {
        Error::Malformed(
            "this JSON is not an Overpass answer; export the raw data rather than GeoJSON".into(),
        )
    })?;
    let mut list = SiteList { from_openstreetmap: true, ..SiteList::default() };
    places.iter().for_each(|place| place.add_to(&mut list));
    Ok(list)
}

pub(super) fn read_xml(text: impl Read) -> Result<SiteList, Error> {
    let mut document = Document::open(text)?;
    if document.root.name != "osm" {
        let root = excerpt(&document.root.name);
        return Err(Error::Malformed(format!(
            "not a list of sites or an .osm map: it starts with the element {root}"
        )));
    }
    let mut list = SiteList { from_openstreetmap: true, ..SiteList::default() };
    while let Some(record) = document.next_record(&["node", "way", "relation", "area", "remark"])? {
        match record {
            Ok(element) if element.name == "remark" => check_remark(element.text())?,
            Ok(element) => {
                let tags = element
                    .all("tag")
                    .filter_map(|tag| Some((tag.attribute("k")?.into(), tag.attribute("v")?.into())));
                let id = element.attribute("id").and_then(|id| id.parse().ok()).unwrap_or_default();
                Place { tags: tags.collect(), id, kind: element.name.clone() }.add_to(&mut list);
            }
            Err(why) => list.skipped.push(format!("a map element: {why}")),
        }
    }
    Ok(list)
}

/// Overpass reports a failure inside a well-formed answer that may hold some of the results.
fn check_remark(remark: Option<String>) -> Result<(), Error> {
    match remark.filter(|remark| remark.trim_start().starts_with("runtime error")) {
        Some(remark) => Err(Error::Malformed(format!(
            "the Overpass query failed with {}; run it again on a smaller area",
            excerpt(remark.trim())
        ))),
        None => Ok(()),
    }
}

impl Place {
    /// A tag may hold several values.
    fn values(&self, key: &str) -> impl Iterator<Item = &str> {
        self.tags
            .get(key)
            .into_iter()
            .flat_map(|value| value.split(';'))
            .map(str::trim)
            .filter(|value| !value.is_empty())
    }

    fn add_to(&self, list: &mut SiteList) {
        if !self.values("amenity").any(|amenity| EATERIES.contains(&amenity)) {
            return;
        }
        let mut candidates = ADDRESS_TAGS.iter().flat_map(|key| self.values(key)).peekable();
        let Some(&first) = candidates.peek() else { return };
        match candidates.find_map(address) {
            Some(url) => list.sites.push(ListedSite {
                url,
                name: self.tags.get("name").cloned(),
                feed: None,
                currency: None,
                menu: self.values("website:menu").find_map(address),
            }),
            None => list.skipped.push(format!(
                "{} {}: {}",
                self.kind.escape_debug(),
                self.id,
                not_an_address(first)
            )),
        }
    }
}
