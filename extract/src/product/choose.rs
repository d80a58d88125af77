//! Tells a page's own product from the others that it marks up.

use std::collections::{HashMap, HashSet};

use url::Url;

use super::page::Page;
use super::schema::{Product, Role};
use super::{fill, open_graph};
use crate::words::Trigrams;
use crate::{Availability, Condition, Offer, links};

/// How much of a name must be in a title for the page to be about it.
const NAMED: f32 = 0.6;
/// Below this, a name and a title share only chance letters.
const UNRELATED: f32 = 0.2;

/// What one source says.
#[derive(Default)]
pub(super) struct Reading {
    /// The page's own product, if the source describes it.
    pub facts: Option<Offer>,
    /// That product's offers; empty if it has no price, or contradictory ones.
    pub offers: Vec<Offer>,
    /// The entries of a list, each with an address of its own.
    pub listed: Vec<Offer>,
}

impl Reading {
    /// Takes the prices of a later source, and keeps the facts of this one.
    pub fn add(&mut self, later: Self) {
        self.offers = later.offers;
        if let Some(facts) = later.facts {
            fill(self.facts.get_or_insert_default(), &facts);
        }
        if self.listed.is_empty() {
            self.listed = later.listed;
        }
    }
}

pub(super) fn read(products: Vec<Product>, page: &Page) -> Reading {
    let main = main_product(&products, page);
    let name = main.and_then(|main| products[main].facts.name.clone());
    let group = main.and_then(|main| products[main].group.clone());
    let is_loose = |product: &Product| {
        product.facts.name.is_none() && product.role != Role::Listed && !is_elsewhere(product, page)
    };
    let has_one_loose_offer =
        products.iter().filter(|product| is_loose(product) && !product.offers.is_empty()).count() == 1;
    let main_has_price = main.is_some_and(|main| !products[main].offers.is_empty());
    let (mut own, mut reading) = (Vec::new(), Reading::default());
    for (index, product) in products.into_iter().enumerate() {
        // Themes and plug-ins each describe the same product, and broken nesting strands its offer.
        let is_same = (name.is_some()
            && product.facts.name == name
            && product.role != Role::Listed
            && !is_elsewhere(&product, page))
            || (product.role != Role::Listed
                && is_here(&product, page)
                && is_variant_name(&product, name.as_deref()))
            || (group.is_some() && product.group == group && product.role != Role::Listed)
            || (!main_has_price && has_one_loose_offer && is_loose(&product));
        if main == Some(index) {
            own.insert(0, product);
        } else if main.is_some() && is_same {
            own.push(product);
        } else if product.role == Role::Listed && !is_here(&product, page) {
            reading.listed.extend(product.offers.into_iter().filter(|offer| offer.url.is_some()));
        }
    }
    for product in &own {
        fill(reading.facts.get_or_insert_default(), &product.facts);
    }
    reading.offers = merge(own).unwrap_or_default();
    put_shown_variant_first(&mut reading.offers, page);
    reading
}

fn is_here(product: &Product, page: &Page) -> bool {
    product.addresses.iter().any(|url| page.is_at(url))
}

fn is_elsewhere(product: &Product, page: &Page) -> bool {
    !page.addresses.is_empty() && !product.addresses.is_empty() && !is_here(product, page)
}

fn is_variant_name(product: &Product, main: Option<&str>) -> bool {
    let names = product.facts.name.as_deref().zip(main);
    names.is_some_and(|(own, main)| Trigrams::new(main).share_in(&Trigrams::new(own)) >= NAMED)
}

fn main_product(products: &[Product], page: &Page) -> Option<usize> {
    if let [only] = products
        && only.role != Role::Listed
        && is_here(only, page)
    {
        return Some(0);
    }
    let titles = page.title_trigrams();
    let is_rival = |product: &&Product| product.role != Role::Listed && product.facts.name.is_some();
    let has_prices = products.iter().filter(is_rival).any(|product| !product.offers.is_empty());
    let mut rivals =
        products.iter().filter(is_rival).filter(|product| !has_prices || !product.offers.is_empty());
    let only_name = rivals
        .next()
        .map(|first| &first.facts.name)
        .filter(|&name| rivals.all(|other| other.facts.name == *name));
    let score = |product: &Product| {
        let name = Trigrams::new(product.facts.name.as_deref().unwrap_or_default());
        let best = |share: &dyn Fn(&Trigrams) -> f32| titles.iter().map(share).fold(0.0, f32::max);
        let (named, covered) = (best(&|title| name.share_in(title)), best(&|title| title.share_in(&name)));
        let (here, elsewhere) = (is_here(product, page), is_elsewhere(product, page));
        let is_alone = only_name == Some(&product.facts.name);
        let is_plausible = match product.role {
            Role::MainEntity => true,
            Role::Listed => here && named >= NAMED,
            Role::Unstated if here => true,
            Role::Unstated if product.facts.name.is_none() => !elsewhere && products.len() == 1,
            Role::Unstated if is_alone && titles.is_empty() => true,
            Role::Unstated if is_alone && !elsewhere => {
                named.max(covered) >= UNRELATED || !product.offers.is_empty()
            }
            Role::Unstated if is_alone => named >= 0.8 || (named >= NAMED && covered >= NAMED),
            Role::Unstated if elsewhere => named >= 0.95 && covered >= 0.8,
            Role::Unstated => named >= NAMED && named + covered >= 1.1,
        };
        let points = [
            (here, 2.0),
            (product.role == Role::MainEntity, 2.0),
            (!product.offers.is_empty() || product.facts.sku.is_some(), 0.3),
            (!elsewhere, 1.0),
        ];
        is_plausible.then(|| {
            named + covered + points.iter().filter(|(holds, _)| *holds).map(|(_, worth)| worth).sum::<f32>()
        })
    };
    let scored = products.iter().enumerate().filter_map(|(index, product)| Some((index, score(product)?)));
    // `max_by` keeps the last of equals, and the first is wanted.
    scored.rev().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
}

/// One offer for each variant, or `None` if two descriptions of the product disagree on its price.
fn merge(mut products: Vec<Product>) -> Option<Vec<Offer>> {
    // A list of variants says more than a plug-in's summary of it.
    products.sort_by_key(|product| product.offers.len() < 2);
    let mut merged: Vec<Offer> = Vec::new();
    let mut known = HashMap::new();
    for product in products {
        if let ([kept], [offer]) = (&mut merged[..], &product.offers[..])
            && !are_distinct(kept, offer)
        {
            if kept.price != offer.price {
                return None;
            }
            fill(kept, offer);
            continue;
        }
        let repeats_variants = !merged.is_empty();
        for offer in product.offers {
            let is_summary = || offer.from_price.is_some() || merged[0].name == offer.name;
            if repeats_variants && offer.sku.is_none() && offer.gtin.is_none() && is_summary() {
                continue;
            }
            let variant = offer.sku.clone().or_else(|| offer.gtin.clone());
            let detail = (!repeats_variants || variant.is_none())
                .then(|| (offer.name.clone(), offer.url.clone(), offer.gtin.clone(), offer.condition));
            let details: &mut Vec<_> =
                known.entry((variant, offer.price, offer.currency.clone())).or_default();
            if details.is_empty() || (detail.is_some() && details.last() != Some(&detail)) {
                details.push(detail);
                merged.push(offer);
            }
        }
    }
    Some(merged)
}

fn are_distinct(a: &Offer, b: &Offer) -> bool {
    let differ = |a: &Option<String>, b: &Option<String>| a.is_some() && b.is_some() && a != b;
    let at_other_price = a.price != b.price && (differ(&a.sku, &b.sku) || differ(&a.name, &b.name));
    at_other_price
        || differ(&a.gtin, &b.gtin)
        || differ(&a.currency, &b.currency)
        || (differ(&a.sku, &b.sku) && differ(&a.name, &b.name))
}

/// A page shows the variant that its address selects, else the first that can be bought new in its currency.
pub(super) fn put_shown_variant_first(offers: &mut [Offer], page: &Page) {
    if offers.len() < 2 {
        return;
    }
    let address = page.addresses.first().map(links::canonical);
    let values: HashSet<_> = address.iter().flat_map(Url::query_pairs).map(|(_, value)| value).collect();
    let is_selected = |offer: &Offer| {
        address.as_ref().is_some_and(|address| offer.url.as_deref() == Some(address.as_str()))
            || [&offer.sku, &offer.item_id].into_iter().flatten().any(|id| values.contains(id.as_str()))
    };
    let currency = open_graph::currency(page).or(page.currency.as_deref());
    let rank = |offer: &Offer| {
        (
            !is_selected(offer),
            currency.is_some() && offer.currency.as_deref() != currency,
            offer.availability == Some(Availability::OutOfStock),
            offer.condition.is_some_and(|condition| condition != Condition::New),
        )
    };
    if let Some(shown) = (0..offers.len()).min_by_key(|&index| rank(&offers[index])) {
        offers[..=shown].rotate_right(1);
    }
}
