//! Offers on product and category pages.
//!
//! The first source that gives the page's own product a price wins: JSON-LD, microdata, Open Graph,
//! embedded JSON, then the visible text. The others that were read fill in what it left out.

mod choose;
mod code;
mod data;
mod embedded;
pub(crate) mod graph;
mod markup;
pub(crate) mod microdata;
mod open_graph;
mod page;
mod plain;
mod properties;
mod rules;
mod scale;
mod schema;
mod shown;
mod visible;

use std::cell::LazyCell;

use url::Url;

pub use data::from_data;
pub use rules::Rules;

use crate::{Context, Error, Offer, Source, gtin, html, links};
use embedded::State;
use markup::Markup;
use page::Page;
use scale::Shown;
use visible::{Finding, View};

/// What the policy permits.
#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// Read the page's text too: for what the markup leaves out, and to check its price.
    pub visible_price: bool,
    /// Read the data that the page carries for its own scripts.
    pub embedded_json: bool,
}

/// What a page holds.
#[derive(Debug, Default)]
pub struct ProductPage {
    /// Its own product, shown variant first; or else the products of its `ItemList`.
    ///
    /// A product that the markup identifies but whose price is missing or doubtful is one offer with
    /// neither `price` nor `source`.
    pub offers: Vec<Offer>,
    /// The offers are those of an `ItemList`.
    pub is_list: bool,
    /// The pages of the other products that it shows with a price.
    pub tiles: Vec<Url>,
    pub canonical: Option<Url>,
    pub translations: Vec<Url>,
    /// A CSS selector for the likeliest amount, where no price could be told.
    pub price_selector: Option<String>,
    /// Parts that could not be read.
    pub problems: Vec<Error>,
}

/// Reads a page by what the policy permits, and then applies the site's own rules.
pub fn read(bytes: &[u8], context: &Context, options: Options, rules: &Rules) -> Result<ProductPage, Error> {
    html::check_size(bytes)?;
    let text = html::decode(bytes, context);
    let page = Page::scan(&text, context);
    let mut result = ProductPage {
        canonical: page.canonical.clone(),
        translations: page.translations(),
        problems: page.json_ld.over_limit.clone().map(Error::Limit).into_iter().collect(),
        ..ProductPage::default()
    };
    let state = LazyCell::new(|| State::read(&page, rules.reads_json()));
    let mut document = None;
    let mut markup =
        Markup::read(&page, options.embedded_json.then_some(&|| state.json_ld()), &mut document)?;
    if markup.is_list() {
        return Ok(ProductPage { offers: finish(markup.listed, &page), is_list: true, ..result });
    }
    let mut offers = std::mem::take(&mut markup.offers);
    let printed = Shown::new(&page, Vec::new());
    scale::repair(&mut offers, &markup.open_graph, &page, &printed);
    if options.embedded_json && (offers.is_empty() || may_hide_variants(&offers, &page)) {
        add_embedded(&mut offers, &state, &page, markup.facts.name.as_deref())?;
    }
    markup.complete(&mut offers);

    if options.visible_price || !rules.is_empty() {
        let name = offers.first().map_or(&markup.facts.name, |offer| &offer.name).clone();
        let name = markup.facts.name.as_deref().or(name.as_deref());
        let part = if offers.is_empty() || !rules.is_empty() { &text } else { page.text_near_product(name) };
        let document = match document.map_or_else(|| html::parse_text(part), Ok) {
            Ok(document) => document,
            Err(error) if offers.is_empty() => return Err(error),
            // The markup's price stands without the check.
            Err(_) => return Ok(ProductPage { offers: finish(offers, &page), ..result }),
        };
        let view = View::new(&document, &page, name);
        let data = if rules.reads_json() { &state.roots[..] } else { &[] };
        let material = rules::Material { page: &page, document: &document, view: &view, data };
        result.tiles = view.tile_links(&page);
        if options.visible_price {
            match view.price(&page, markup.is_product || !offers.is_empty()) {
                Finding::Price { offer, .. } if offers.is_empty() => offers.push(*offer),
                Finding::Price { offer, is_sure } => shown::check(&mut offers, &offer, is_sure, &printed),
                Finding::Priceless => markup.is_identified = false,
                Finding::Unclear { selector } => {
                    result.price_selector = selector.filter(|_| offers.is_empty())
                }
            }
        }
        let is_only_by_rule = offers.is_empty() && !markup.is_identified;
        if offers.is_empty() && (markup.is_identified || rules.finds_price(&material)) {
            offers.push(Offer::default());
        }
        markup.complete(&mut offers);
        if !offers.is_empty() {
            add_visible_facts(&mut offers, &view, &page, options);
            offers = finish(offers, &page);
            result.problems.extend(rules.apply(&mut offers, &material));
            offers.retain(|offer| offer.price.is_some() || !is_only_by_rule);
        }
    } else if offers.is_empty() && markup.is_identified {
        offers.push(Offer::default());
        markup.complete(&mut offers);
    }
    if offers.is_empty() && LazyCell::get(&state).is_some_and(|state| state.is_over_limit) {
        result.problems.push(Error::Limit("embedded JSON of more than a million values".into()));
    }
    Ok(ProductPage { offers: finish(offers, &page), ..result })
}

/// Markup often gives one price for a product whose variants the page's scripts know one by one.
fn may_hide_variants(offers: &[Offer], page: &Page) -> bool {
    offers.iter().all(|offer| offer.size.is_none() && offer.colour.is_none())
        && ["ariants", "ariation", "option1"].iter().any(|word| page.text.contains(word))
}

/// Takes the embedded product where the markup has none, or its variants where they bear the markup out.
fn add_embedded(
    offers: &mut Vec<Offer>,
    state: &State,
    page: &Page,
    name: Option<&str>,
) -> Result<(), Error> {
    let stated = offers.iter().filter_map(|offer| offer.price).chain(open_graph::read(page).price).collect();
    let mut embedded = embedded::offers(state, page, name, &Shown::new(page, stated))?;
    embedded.iter_mut().for_each(|offer| offer.source = Some(Source::EmbeddedJson));
    match &offers[..] {
        [] => *offers = embedded,
        [summary] if embedded.len() > 1 && embedded.iter().any(|variant| variant.price == summary.price) => {
            let parent = summary.sku.clone();
            let common = Offer { was_price: None, availability: None, parent, ..schema::shared(summary) };
            embedded.iter_mut().for_each(|variant| fill(variant, &common));
            *offers = embedded;
        }
        _ => {
            for offer in offers.iter_mut().filter(|offer| offer.sku.is_some()).take(500) {
                if let Some(same) =
                    embedded.iter().find(|other| other.sku == offer.sku && other.price == offer.price)
                {
                    // Its id would rename the stored offer.
                    fill(offer, &Offer { item_id: None, ..same.clone() });
                }
            }
            return Ok(());
        }
    }
    choose::put_shown_variant_first(offers, page);
    Ok(())
}

/// Without `visible_price`, the text gives only a name to a product that a rule has found.
fn add_visible_facts(offers: &mut Vec<Offer>, view: &View, page: &Page, options: Options) {
    let mut facts = view.facts();
    if !options.visible_price {
        return offers.iter_mut().for_each(|offer| offer.name = offer.name.take().or(facts.name.clone()));
    }
    let printed = facts.sku.take();
    if let [only] = &mut offers[..] {
        fill(only, &facts);
    }
    code::settle(offers, printed, view, page);
}

/// Adds what the document left to its context.
fn finish(mut offers: Vec<Offer>, page: &Page) -> Vec<Offer> {
    let address = page.addresses.first().map(|url| String::from(links::canonical(url)));
    let is_one_product = offers.len() > 1 && are_variants(&offers, page);
    for offer in &mut offers {
        if is_one_product {
            offer.parent = offer
                .parent
                .take()
                .or_else(|| page.canonical.as_ref().map(Url::to_string).or(address.clone()));
            let own = offer.url.as_deref().and_then(|url| Url::parse(url).ok());
            own.iter().flat_map(Url::query_pairs).for_each(|(name, value)| offer.set_option(&name, &value));
        }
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

/// Offers that differ in nothing but their price or condition are several sellers', and those of a list each
/// have a page of their own.
fn are_variants(offers: &[Offer], page: &Page) -> bool {
    let is_here = |offer: &Offer| {
        offer.url.as_deref().and_then(|url| Url::parse(url).ok()).is_none_or(|url| page.is_at(&url))
    };
    let naming = |offer: &'_ Offer| {
        [&offer.sku, &offer.gtin, &offer.item_id, &offer.name, &offer.url].map(Clone::clone)
    };
    offers.iter().all(|offer| offer.is_variant)
        || (offers.iter().any(is_here) && offers.iter().any(|offer| naming(offer) != naming(&offers[0])))
}

/// Fills the gaps in one description of a product from another. The price and its source stay as they are.
fn fill(offer: &mut Offer, other: &Offer) {
    macro_rules! fill {
        ($($field:ident)*) => { $(if offer.$field.is_none() { offer.$field.clone_from(&other.$field); })* };
    }
    fill!(name currency was_price sku gtin brand availability url item_id model condition vat_included);
    fill!(shipping image_url unit_price unit member_price valid_from valid_to size colour parent);
    if offer.shipping_to.is_empty() {
        offer.shipping_to.clone_from(&other.shipping_to);
    }
}
