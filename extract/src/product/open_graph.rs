//! Open Graph product tags.

use super::fields;
use super::graph::field_amount;
use super::page::Page;
use super::words::tidy;
use crate::{Offer, Source, gtin, price};

const PREFIXES: [&str; 3] = ["product:", "og:", "og:product:"];

/// What the tags say, with or without a price.
pub(super) fn read(page: &Page) -> Offer {
    let values = |name: &'static str| PREFIXES.iter().flat_map(move |prefix| page.metas(prefix, name));
    let text = |names: &[&'static str]| names.iter().copied().flat_map(values).find_map(tidy);
    let amount = |name| values(name).find_map(field_amount);
    let positive = |name| amount(name).filter(|amount| !amount.is_zero());
    let regular = positive("price:amount").or_else(|| positive("price"));
    let price = regular.into_iter().chain(positive("sale_price:amount")).min();
    let former = [positive("original_price:amount"), positive("price:standard_amount"), regular];
    Offer {
        name: text(&["title"]),
        price,
        currency: text(&["price:currency", "sale_price:currency"])
            .and_then(|code| price::currency(&code))
            .map(String::from),
        was_price: former.into_iter().flatten().find(|&was| price.is_some_and(|price| was > price)),
        sku: text(&["retailer_item_id", "retailer_part_no", "sku"]),
        gtin: ["ean", "gtin", "upc", "isbn"].into_iter().flat_map(values).find_map(gtin::parse),
        brand: text(&["brand"]),
        model: text(&["mfr_part_no"]),
        availability: text(&["availability"]).as_deref().and_then(fields::availability),
        condition: text(&["condition"]).as_deref().and_then(fields::condition),
        shipping: amount("shipping_cost:amount"),
        image_url: page.meta("og:image").and_then(|url| page.resolve(url)).map(String::from),
        source: price.and(Some(Source::OpenGraph)),
        ..Offer::default()
    }
}
