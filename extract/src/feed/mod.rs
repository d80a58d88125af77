//! Product feeds and shop APIs, read as a stream.
//!
//! `table` and `elements` turn rows and XML into records, by the names in `dialect`, and `record` makes an
//! offer of each. The shop APIs have types and nesting of their own, and begin in `json`.

mod dialect;
mod elements;
mod json;
mod names;
mod outline;
mod pricing;
mod record;
mod shipping;
mod shopify;
mod short_rows;
mod table;
mod woocommerce;

use std::io::Read;

use rust_decimal::Decimal;
use url::Url;

pub(crate) use elements::has_products;
pub use names::check_rule_field;
pub use shopify::shopify_currency;
pub(crate) use table::is_table;

use self::dialect::Dialect;
use self::record::Record;
use crate::format::{Text, web_url};
use crate::words::{excerpt, one_line};
use crate::{Context, Error, Offer, Source, html, price};

const MAX_BYTES: u64 = 2 << 30;
/// For the fields that an offer keeps; a description may fill the whole item.
const MAX_FIELD_BYTES: usize = 8192;

/// What a completely read feed, or one page of an API, held.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Summary {
    pub source: Source,
    /// Products or rows, broken ones too, before variants are counted.
    pub items: usize,
    /// WooCommerce listed variable products, whose variants' prices need `?type=variation`.
    pub has_variations: bool,
    /// What was left out of items that were kept, with one line for each kind of field.
    pub notes: Vec<String>,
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
    let summary = Summary { source: Source::Merchant, items: 0, has_variations: false, notes: Vec::new() };
    let mut output =
        Output { each: &mut each, summary, faults: Faults::default(), offers: 0, ambiguity: None };
    match text.first_character() {
        Some('<') => elements::read(text, context, &mut output),
        Some('{' | '[') => json::read(text.body, context, &mut output),
        Some(_) => table::read(text, context, &mut output),
        None => Err(not_a_feed("it is empty")),
    }?;
    if let Some(why) = output.ambiguity.filter(|_| output.offers == 0) {
        return Err(Error::Malformed(why));
    }
    output.summary.notes.extend(output.faults.notes());
    Ok(output.summary)
}

/// An offer, or why there is none.
type Outcome = Result<Offer, String>;

struct Output<'a> {
    each: &'a mut dyn FnMut(Result<Offer, Error>),
    summary: Summary,
    faults: Faults,
    offers: usize,
    /// The first item whose price could not be chosen.
    ambiguity: Option<String>,
}

impl Output<'_> {
    /// Counts one item and passes on the offers of its visible records.
    fn records<'r>(
        &mut self,
        records: impl IntoIterator<Item = &'r Record<'r>>,
        dialect: &Dialect,
        context: &Context,
    ) {
        let (mut faults, source) = (std::mem::take(&mut self.faults), self.summary.source);
        faults.item = self.summary.items + 1;
        let visible = records.into_iter().filter(|record| !record.is_hidden());
        self.item(visible.map(|record| record.offer(dialect, source, context, &mut faults)));
        self.faults = faults;
    }

    /// Counts one item and passes on its offers, one per variant.
    fn item(&mut self, offers: impl IntoIterator<Item = Outcome>) {
        self.summary.items += 1;
        let Summary { source, items, .. } = self.summary;
        for offer in offers {
            match &offer {
                Ok(_) => self.offers += 1,
                Err(why) if why.starts_with(pricing::AMBIGUOUS) => {
                    _ = self.ambiguity.get_or_insert_with(|| why.clone())
                }
                Err(_) => {}
            }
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

/// Optional fields that could not be read. Each costs its item only that field.
#[derive(Default)]
struct Faults {
    /// The number of the item that is being read.
    item: usize,
    /// For each kind of field, how many were left out and why the first was.
    kinds: Vec<(&'static str, usize, String)>,
}

impl Faults {
    fn add(&mut self, what: &'static str, why: impl FnOnce() -> String) {
        match self.kinds.iter_mut().find(|(kind, ..)| *kind == what) {
            Some((_, count, _)) => *count += 1,
            None => self.kinds.push((what, 1, format!("item {}: {}", self.item, why()))),
        }
    }

    fn unless<T>(&mut self, what: &'static str, read: Result<T, String>) -> Option<T> {
        read.map_err(|why| self.add(what, || why)).ok()
    }

    fn notes(self) -> impl Iterator<Item = String> {
        self.kinds.into_iter().map(|(what, count, first)| match count {
            1 => format!("the {what} is left out of {first}"),
            _ => format!("the {what} is left out {count} times, first of {first}"),
        })
    }
}

/// The rules that hold for an offer in any format.
fn tidy(mut offer: Offer, item: usize) -> Result<Offer, Error> {
    let Offer { name, brand, url, image_url, sku, item_id, model, size, colour, parent, .. } = &offer;
    for field in
        [name, brand, url, image_url, sku, item_id, model, size, colour, parent].into_iter().flatten()
    {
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
    for text in [&mut offer.name, &mut offer.brand, &mut offer.size, &mut offer.colour].into_iter().flatten()
    {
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
