//! Finds the page's own product in its data, among related products, baskets and analytics.

use serde_json::{Value, json};

use super::packed::References;
use super::{Allowance, MAX_VALUES, State, walk};
use crate::product::page::Page;
use crate::product::plain::{self, NAMES, field, text};
use crate::product::scale::Shown;
use crate::words::Trigrams;
use crate::{Error, Offer};

/// Only so many of the objects that resemble the page's product are read.
const MOST_CANDIDATES: usize = 16;
/// The keys that tell a list of variants from a list of products.
const VARIANT_KEYS: [&str; 3] = ["option1", "variationid", "selectedoptions"];

/// The offers of the object whose name or address is the page's. `name` is the product's, if markup gave it.
pub(in crate::product) fn offers(
    state: &State,
    page: &Page,
    name: Option<&str>,
    shown: &Shown,
) -> Result<Vec<Offer>, Error> {
    let mut titles = page.title_trigrams();
    titles.extend(name.map(Trigrams::new));
    let (mut references, mut candidates, mut variant_lists) = (References::default(), Vec::new(), Vec::new());
    walk(&state.roots, |value| {
        if let Some(fields) = value.as_object() {
            references.note(fields);
            candidates.extend(likeness(value, page, &titles).map(|likeness| (likeness, value)));
        } else if field(&value[0], &VARIANT_KEYS).is_some() {
            variant_lists.push(value);
        }
        true
    });
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut allowance = Allowance(MAX_VALUES);
    let mut readings = Vec::new();
    for (likeness, object) in candidates.into_iter().take(MOST_CANDIDATES) {
        let offers = plain::offers(&references.resolve(object, 0, &mut allowance), page, Some(shown))?;
        readings.extend((!offers.is_empty()).then_some((likeness, offers)));
    }
    let Some(&(best, _)) = readings.first() else {
        // A theme may print the variants alone. They are the page's if no other product's are there.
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
fn likeness(object: &Value, page: &Page, titles: &[Trigrams]) -> Option<f32> {
    let name = Trigrams::new(&text(object, &NAMES)?);
    let last_segment =
        |path: &str| path.trim_end_matches('/').rsplit('/').next().map(str::to_ascii_lowercase);
    let slug =
        text(object, &["handle", "slug", "urlkey", "url", "permalink"]).and_then(|slug| last_segment(&slug));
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
    (is_here || fit.is_some()).then(|| fit.unwrap_or(0.0) + if is_here { 1.0 } else { 0.0 })
}
