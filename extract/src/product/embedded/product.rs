//! Finds the page's own product in its data, among related products, baskets and analytics.

use std::collections::HashSet;
use std::ptr;

use serde_json::{Value, json};

use super::packed::References;
use super::{Allowance, MAX_VALUES, State, walk};
use crate::product::page::Page;
use crate::product::plain::{self, NAMES, field, text};
use crate::product::scale::Shown;
use crate::words::Trigrams;
use crate::{Error, Offer, pattern};

/// Only so many of the objects that resemble the page's product are read.
const MOST_CANDIDATES: usize = 16;
/// The keys that tell a list of variants from a list of products.
const VARIANT_KEYS: [&str; 4] = ["option1", "publictitle", "variationid", "selectedoptions"];
const PRODUCT_KEYS: [&str; 4] = ["product", "productdetail", "productdetails", "currentproduct"];

/// The offers of the object whose name or address is the page's. `name` is the product's, if markup gave it.
pub(in crate::product) fn offers(
    state: &State,
    page: &Page,
    name: Option<&str>,
    shown: &Shown,
) -> Result<Vec<Offer>, Error> {
    // A title also holds the shop's name.
    let parts = page
        .titles
        .iter()
        .flat_map(|title| pattern!(" [|–—·-] ").split(title).take(2).chain([title.as_str()]));
    let titles: Vec<_> = parts.chain(name).map(Trigrams::new).collect();
    let (mut references, mut candidates) = (References::default(), Vec::new());
    let (mut variant_lists, mut called_product, mut listed) = (Vec::new(), Vec::new(), HashSet::new());
    walk(&state.roots, |value| {
        if let Some(fields) = value.as_object() {
            references.note(fields);
            let is_listed = listed.contains(&ptr::from_ref(value));
            candidates.extend(likeness(value, page, &titles, is_listed).map(|likeness| (likeness, value)));
            called_product
                .extend(field(value, &PRODUCT_KEYS).filter(|product| product.is_object() && !is_listed));
        } else if field(&value[0], &VARIANT_KEYS).is_some() {
            variant_lists.push(value);
        } else if value[1].is_object() {
            listed.extend(value.as_array().into_iter().flatten().map(ptr::from_ref));
        }
        true
    });
    // A page that its scripts build has no heading to go by, and often only the shop's name for a title.
    if let ([only], true) = (&called_product[..], candidates.is_empty() && page.heading_at.is_none()) {
        candidates.push((0.0, only));
    }
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut allowance = Allowance(MAX_VALUES);
    let mut readings = Vec::new();
    for (likeness, object) in candidates.into_iter().take(MOST_CANDIDATES) {
        let offers = plain::offers(&references.resolve(object, 0, &mut allowance), page, Some(shown))?;
        readings.extend((!offers.is_empty()).then_some((likeness, offers)));
    }
    let Some(&(best, _)) = readings.first() else {
        // A theme may print the variants alone. They are the page's if no other product's are there.
        let names_variants = |title: &&str| {
            variant_lists
                .first()
                .and_then(|list| text(&list[0], &["name"]))
                .is_some_and(|name| name.starts_with(title))
        };
        let name = name.or(page.titles.last().map(String::as_str).filter(names_variants));
        return match (variant_lists.as_slice(), name) {
            ([variants, others @ ..], Some(name)) if others.iter().all(|other| other == variants) => {
                plain::offers(&json!({ "name": name, "variants": variants }), page, Some(shown))
            }
            _ => Ok(Vec::new()),
        };
    };
    // Analytics repeat the product with fewer facts, and a sibling in another colour may share its name.
    readings.retain(|(likeness, _)| best - likeness < 0.05);
    let is_shown =
        |offers: &[Offer]| offers.iter().filter_map(|offer| offer.price).any(|price| shown.has(price));
    if readings.iter().any(|(_, offers)| is_shown(offers)) {
        readings.retain(|(_, offers)| is_shown(offers));
    }
    let richness = |offers: &[Offer]| {
        let Offer { sku, gtin, availability, currency, .. } = &offers[0];
        (offers.len(), [sku.is_some(), gtin.is_some(), availability.is_some(), currency.is_some()])
    };
    readings.sort_by_key(|(_, offers)| std::cmp::Reverse(richness(offers)));
    let mut readings = readings.into_iter().map(|(_, offers)| offers);
    let richest = readings.next().unwrap_or_default();
    let agrees = |offers: Vec<Offer>| richest.iter().any(|offer| offer.price == offers[0].price);
    Ok(if readings.all(agrees) { richest } else { Vec::new() })
}

/// How well an object's name and address fit the page; `None` if it is something else.
fn likeness(object: &Value, page: &Page, titles: &[Trigrams], is_listed: bool) -> Option<f32> {
    let name = Trigrams::new(&text(object, &NAMES)?);
    let last_segment =
        |path: &str| path.trim_end_matches('/').rsplit('/').next().map(str::to_ascii_lowercase);
    let slug =
        text(object, &["handle", "slug", "urlkey", "url", "permalink"]).and_then(|slug| last_segment(&slug));
    let has_slug = slug.is_some();
    let is_here = slug.is_some_and(|slug| {
        let is_named =
            |own: String| !slug.is_empty() && own.trim_end_matches(".html") == slug.trim_end_matches(".html");
        page.addresses.iter().filter_map(|url| last_segment(url.path())).any(is_named)
    });
    let fit = |title: &Trigrams| {
        let (named, covered) = (name.share_in(title), title.share_in(&name));
        (named >= 0.9 && covered >= 0.6).then_some(named + covered)
    };
    let fit = titles.iter().filter_map(fit).max_by(f32::total_cmp);
    // A category may be named like one of its products.
    let is_elsewhere = is_listed && has_slug && !page.addresses.is_empty();
    (is_here || (fit.is_some() && !is_elsewhere))
        .then(|| fit.unwrap_or(0.0) + if is_here { 1.0 } else { 0.0 })
}
