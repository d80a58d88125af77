//! Open Graph product tags.

use super::page::Page;
use crate::words::tidy;
use crate::{Condition, Offer, Source, gtin, price, sale, stock};

const PREFIXES: [&str; 3] = ["product:", "og:", "og:product:"];

/// What the tags say, with or without a price.
pub(super) fn read(page: &Page) -> Offer {
    let values = |name| values(page, name);
    let text = |names: &[&'static str]| names.iter().copied().flat_map(values).find_map(tidy);
    let amount = |name| values(name).find_map(price::in_markup);
    let positive = |name| amount(name).filter(|amount| !amount.is_zero());
    let regular = positive("price:amount").or_else(|| positive("price"));
    let [start, end] =
        ["sale_price_dates:start", "sale_price_dates:end"].map(|name| values(name).next().unwrap_or(""));
    let reduced = positive("sale_price:amount").filter(|_| sale::holds(start, end, page.now) != Some(false));
    let price = regular.into_iter().chain(reduced).min();
    let former = [positive("original_price:amount"), positive("price:standard_amount"), regular];
    Offer {
        name: text(&["title"]),
        price,
        currency: currency(page).map(String::from),
        was_price: former.into_iter().flatten().find(|&was| price.is_some_and(|price| was > price)),
        sku: text(&["retailer_item_id", "retailer_part_no", "sku"]),
        gtin: ["ean", "gtin", "upc", "isbn"].into_iter().flat_map(values).find_map(gtin::parse),
        brand: text(&["brand"]),
        model: text(&["mfr_part_no"]),
        availability: text(&["availability"]).as_deref().and_then(stock::read),
        condition: text(&["condition"]).as_deref().and_then(Condition::named),
        shipping: amount("shipping_cost:amount"),
        image_url: page.meta("og:image").and_then(|url| page.resolve(url)).map(String::from),
        source: price.and(Some(Source::OpenGraph)),
        ..Offer::default()
    }
}

pub(super) fn currency(page: &Page) -> Option<&'static str> {
    values(page, "price:currency").chain(values(page, "sale_price:currency")).find_map(price::currency)
}

fn values<'a>(page: &'a Page, name: &'static str) -> impl Iterator<Item = &'a str> {
    PREFIXES.iter().flat_map(move |prefix| page.metas(prefix, name))
}
