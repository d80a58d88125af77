//! Product feeds and shop APIs, read as a stream.

mod heureka;
mod json;
mod merchant;
mod rss;
mod shopify;
mod table;
mod woocommerce;

use std::io::Read;

use rust_decimal::Decimal;
use url::Url;

pub(crate) use rss::has_products;
pub use shopify::shopify_currency;
pub(crate) use table::is_table;

use crate::format::{Text, web_url};
use crate::words::{excerpt, one_line};
use crate::xml::Document;
use crate::{Context, Error, Offer, Source, html, price};

const MAX_BYTES: u64 = 2 << 30;
/// For the fields that an offer keeps; a description may fill the whole item.
const MAX_FIELD_BYTES: usize = 8192;

/// What a completely read feed, or one page of an API, held.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Summary {
    pub source: Source,
    /// Products or rows, broken ones too, before variants are counted: a short page is the last.
    pub items: usize,
    /// WooCommerce listed variable products, whose variants' prices need `?type=variation`.
    pub has_variations: bool,
}

/// Gives `each` every offer, or the reason why an item was skipped. The content tells the format.
///
/// An error means that this is not a product feed, or that it was not read to its end.
pub fn read(
    reader: impl Read,
    context: &Context,
    mut each: impl FnMut(Result<Offer, Error>),
) -> Result<Summary, Error> {
    let text = Text::open(reader, MAX_BYTES, context)?;
    let summary = Summary { source: Source::Merchant, items: 0, has_variations: false };
    let mut output = Output { each: &mut each, summary };
    match text.first_character() {
        Some('<') => {
            let document = Document::open(text.body)?;
            match document.root.name.as_str() {
                "rss" | "feed" | "rdf" => rss::read(document, context, &mut output),
                "shop" => heureka::read(document, context, &mut output),
                "html" => Err(not_a_feed("it is an HTML page")),
                other => Err(not_a_feed(&format!("it starts with the element {}", excerpt(other)))),
            }
        }
        Some('{' | '[') => json::read(text.body, context, &mut output),
        Some(_) => table::read(text, context, &mut output),
        None => Err(not_a_feed("it is empty")),
    }?;
    Ok(output.summary)
}

/// An offer, or why there is none.
type Outcome = Result<Offer, String>;

struct Output<'a> {
    each: &'a mut dyn FnMut(Result<Offer, Error>),
    summary: Summary,
}

impl Output<'_> {
    /// Counts one item and passes on its offers, one per variant.
    fn item(&mut self, offers: impl IntoIterator<Item = Outcome>) {
        self.summary.items += 1;
        let Summary { source, items, .. } = self.summary;
        for offer in offers {
            let offer = offer.map_err(|why| Error::Malformed(format!("item {items}: {why}")));
            let offer = offer.and_then(|offer| tidy(Offer { source: Some(source), ..offer }, items));
            // Every further variant could copy the same huge field.
            let is_over_limit = matches!(offer, Err(Error::Limit(_)));
            (self.each)(offer);
            if is_over_limit {
                break;
            }
        }
    }
}

/// The rules that hold for an offer in any format.
fn tidy(mut offer: Offer, item: usize) -> Result<Offer, Error> {
    let Offer { name, brand, url, image_url, sku, item_id, model, .. } = &offer;
    for field in [name, brand, url, image_url, sku, item_id, model].into_iter().flatten() {
        if field.len() > MAX_FIELD_BYTES {
            return Err(Error::Limit(format!(
                "item {item} has a field of more than {MAX_FIELD_BYTES} bytes"
            )));
        }
        if field.contains(char::REPLACEMENT_CHARACTER) {
            let why = "is not in the feed's character set (UTF-8 unless it declares another)";
            return Err(Error::Malformed(format!("item {item}: {} {why}", excerpt(field))));
        }
    }
    for text in [&mut offer.name, &mut offer.brand].into_iter().flatten() {
        *text = one_line(&html::unescape(text));
    }
    // Shops write zero for "price on request".
    offer.price = offer.price.filter(|price| !price.is_zero());
    offer.was_price = offer.was_price.filter(|was| offer.price.is_some_and(|price| *was > price));
    Ok(offer)
}

/// Enough of a field to tell that it is too long, so that variants which inherit it copy no more.
fn bounded(text: &str) -> String {
    text[..text.ceil_char_boundary(MAX_FIELD_BYTES + 1)].to_owned()
}

fn amount(text: &str) -> Result<Decimal, String> {
    price::machine(text).ok_or_else(|| format!("{} is not a price", excerpt(text)))
}

fn link(text: &str, context: &Context) -> Option<String> {
    web_url(text, context.url.as_ref()).map(Url::into)
}

fn not_a_feed(why: &str) -> Error {
    Error::Malformed(format!("not a product feed: {why}"))
}
