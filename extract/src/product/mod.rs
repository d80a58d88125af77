//! Offers on product and category pages.
//!
//! The first source that gives the page's own product a price wins: JSON-LD, microdata, Open Graph,
//! then the visible text. The others that were read fill in what it left out.

mod choose;
mod code;
mod data;
mod fields;
pub(crate) mod graph;
pub(crate) mod microdata;
mod open_graph;
mod page;
mod scale;
mod schema;
mod visible;

use rust_decimal::Decimal;

pub use data::from_data;

use crate::{Context, Error, Offer, Source, gtin, html, links};
use page::Page;

/// What the policy permits.
#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// Read the page's text too: for a price or code when markup gives none, and to check microdata and Open Graph.
    pub visible_price: bool,
}

/// A page's own product, shown variant first; or else the products of its `ItemList`.
///
/// A product that the markup identifies but whose price is missing or doubtful is one offer with
/// neither `price` nor `source`.
pub fn extract(bytes: &[u8], context: &Context, options: &Options) -> Result<Vec<Offer>, Error> {
    html::check_size(bytes)?;
    let text = html::decode(bytes, context);
    let page = Page::scan(&text, context);
    let open_graph = open_graph::read(&page);
    let mut reading = choose::read(schema::products(&page.json_ld.values, &page, Source::JsonLd)?, &page);

    let has_microdata = || ["itemtype", "itemType", "ITEMTYPE"].iter().any(|word| text.contains(word));
    let mut document = None;
    if reading.offers.is_empty() && has_microdata() {
        let items = microdata::items(document.insert(html::parse_text(&text)?))?;
        let microdata = choose::read(schema::products(&items, &page, Source::Microdata)?, &page);
        reading.offers = microdata.offers;
        if let Some(facts) = microdata.facts {
            fill(reading.facts.get_or_insert_default(), &facts);
        }
        if reading.listed.is_empty() {
            reading.listed = microdata.listed;
        }
    }
    let is_marked_up = reading.facts.as_ref().is_some_and(identifies_a_product);
    let is_product = is_marked_up || page.calls_itself_a_product();
    let mut facts = reading.facts.unwrap_or_default();
    let mut offers = reading.offers;
    if offers.is_empty() && !is_product && !reading.listed.is_empty() {
        return Ok(finish(reading.listed, &page));
    }
    if offers.is_empty() && open_graph.price.is_some() {
        offers.push(Offer { name: facts.name.clone(), ..open_graph.clone() });
    }
    let is_settled =
        offers.len() > 1 || offers.first().is_some_and(|offer| offer.source == Some(Source::JsonLd));
    if options.visible_price && !is_settled {
        let document = document.map_or_else(|| html::parse_text(&text), Ok)?;
        if let Some(mut shown) =
            visible::read(&document, &page, facts.name.as_deref(), is_product || !offers.is_empty())
        {
            facts.sku = facts.sku.or(open_graph.sku.clone()).or(shown.sku.take());
            facts.gtin = facts.gtin.or(open_graph.gtin.clone()).or(shown.gtin.take());
            match offers.first_mut() {
                Some(marked_up) => compare_with_shown(marked_up, shown),
                None => offers.push(shown),
            }
        }
    }
    if offers.is_empty() && is_marked_up {
        offers.push(Offer::default());
    }

    scale::repair(&mut offers, &open_graph, &page);
    let is_single = offers.len() == 1;
    for offer in &mut offers {
        for other in [&facts, &open_graph] {
            if is_single && (other.price.is_none() || other.price == offer.price) {
                fill(offer, other);
            } else {
                let Offer { name, brand, image_url, url, .. } = other.clone();
                fill(offer, &Offer { name, brand, image_url, url, ..Offer::default() });
            }
        }
    }
    if let ([only @ Offer { sku: None, .. }], true) = (&mut offers[..], options.visible_price) {
        only.sku = code::in_address_and_text(&page).filter(|code| only.gtin.as_ref() != Some(code));
    }
    Ok(finish(offers, &page))
}

/// Templates forget a sale in their markup, and write the price without VAT in Open Graph tags.
fn compare_with_shown(marked_up: &mut Offer, mut shown: Offer) {
    let is_net = marked_up.source == Some(Source::OpenGraph)
        && marked_up.price.zip(shown.price).is_some_and(|(net, gross)| differ_by_vat(net, gross));
    if shown.price == marked_up.price {
        fill(marked_up, &shown);
    } else if shown.was_price == marked_up.price || is_net {
        fill(&mut shown, &Offer { was_price: None, ..marked_up.clone() });
        *marked_up = shown;
    }
}

/// Whether VAT could be all the difference: Europe's rates run from 2 to 27 per cent.
fn differ_by_vat(net: Decimal, gross: Decimal) -> bool {
    gross.checked_div(net).is_some_and(|ratio| (Decimal::new(102, 2)..Decimal::new(128, 2)).contains(&ratio))
}

/// Shops also call themselves a `Product`, to show their stars in search results.
fn identifies_a_product(facts: &Offer) -> bool {
    facts.sku.is_some() || facts.gtin.is_some() || facts.availability.is_some() || facts.currency.is_some()
}

/// Adds what the document left to its context.
fn finish(mut offers: Vec<Offer>, page: &Page) -> Vec<Offer> {
    let address = page.addresses.first().map(|url| String::from(links::canonical(url)));
    for offer in &mut offers {
        offer.url = offer.url.take().or_else(|| address.clone());
        // Bookshops use the ISBN as their SKU.
        let isbn = offer
            .sku
            .as_deref()
            .filter(|sku| sku.starts_with("978") || sku.starts_with("979"))
            .and_then(gtin::parse);
        offer.gtin = offer.gtin.take().or(isbn.filter(|isbn| isbn.len() == 13));
        offer.currency = offer.currency.take().or_else(|| page.currency.clone());
    }
    offers
}

/// Fills the gaps in one description of a product from another. The price and its source stay as they are.
fn fill(offer: &mut Offer, other: &Offer) {
    macro_rules! fill {
        ($($field:ident)*) => { $(if offer.$field.is_none() { offer.$field.clone_from(&other.$field); })* };
    }
    fill!(name currency was_price sku gtin brand availability url item_id model condition vat_included);
    fill!(shipping image_url unit_price unit member_price valid_from valid_to);
}
