//! A site's own rules for single fields (`[site.fields]`).

use rust_decimal::Decimal;
use scraper::{ElementRef, Html, Selector};
use serde_json::Value;
use serde_json_path::JsonPath;

use super::page::Page;
use super::plain;
use super::visible::{View, short_text};
use crate::words::{excerpt, tidy};
use crate::{Condition, Error, Offer, Source, gtin, html, pattern, price, stock};

const FIELDS: &str = "name price was_price member_price currency sku gtin brand model availability condition \
    shipping unit_price unit quantity size colour parent url image_url";
/// What one page says of these holds for all its variants. Any other field is that of the variant shown.
const SHARED: [&str; 4] = ["currency", "brand", "condition", "parent"];
/// A longer text is a description, in which a number may be anything.
const LONGEST_PRICE: usize = 80;

#[derive(Debug, Clone)]
enum Place {
    Element { selector: Selector, attribute: Option<String> },
    Json(JsonPath),
}

/// Where one site's pages have some of their fields.
#[derive(Debug, Clone, Default)]
pub struct Rules(Vec<(&'static str, Place)>);

/// What the rules look in.
pub(super) struct Material<'a> {
    pub page: &'a Page<'a>,
    pub document: &'a Html,
    pub view: &'a View<'a>,
    pub data: &'a [Value],
}

impl Rules {
    /// Takes the field from the first element that a selector finds: from an attribute, or else its text.
    pub fn add_css(&mut self, field: &str, css: &str, attribute: Option<&str>) -> Result<(), Error> {
        let invalid = |_| Error::Malformed(format!("{field}: {css:?} is not a valid CSS selector"));
        let selector = Selector::parse(css).map_err(invalid)?;
        self.add(field, Place::Element { selector, attribute: attribute.map(String::from) })
    }

    /// Takes the field from the page's embedded JSON, by an RFC 9535 path.
    pub fn add_json(&mut self, field: &str, path: &str) -> Result<(), Error> {
        let invalid =
            |error| Error::Malformed(format!("{field}: {path:?} is not a valid JSON path: {error}"));
        self.add(field, Place::Json(JsonPath::parse(path).map_err(invalid)?))
    }

    fn add(&mut self, field: &str, place: Place) -> Result<(), Error> {
        let known = FIELDS.split_whitespace().find(|known| *known == field).ok_or_else(|| {
            let fields: Vec<_> = FIELDS.split_whitespace().collect();
            Error::Malformed(format!("{field} is no field of a page; the fields are {}", fields.join(", ")))
        })?;
        self.0.push((known, place));
        Ok(())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn reads_json(&self) -> bool {
        self.0.iter().any(|(_, place)| matches!(place, Place::Json(_)))
    }

    /// Whether the price's rule finds something, which makes the page a product's.
    pub(super) fn finds_price(&self, material: &Material) -> bool {
        self.0.iter().any(|(field, place)| *field == "price" && place.find(field, material).is_some())
    }

    /// A rule that finds nothing leaves its field as it was read. One that finds something unfit empties it,
    /// and gives a problem.
    pub(super) fn apply(&self, offers: &mut [Offer], material: &Material) -> Vec<Error> {
        let mut problems = Vec::new();
        for (field, place) in &self.0 {
            let Some(found) = place.find(field, material) else { continue };
            let count = if SHARED.contains(field) { offers.len() } else { 1 };
            let mut fits = true;
            for offer in offers.iter_mut().take(count) {
                if offer.as_read.is_none() {
                    offer.as_read = Some(Box::new(offer.clone()));
                }
                fits = set(offer, field, &found, material.page);
            }
            if !fits {
                let found =
                    if found.is_code { "a script or style sheet".into() } else { excerpt(&found.text) };
                problems.push(Error::Malformed(format!(
                    "the rule for {field} finds {found}, which is no {field}"
                )));
            }
        }
        for offer in offers {
            offer.was_price = offer.was_price.filter(|was| offer.price.is_some_and(|price| *was > price));
        }
        problems
    }
}

struct Found {
    text: String,
    /// It was written for people, so `1.249` is over a thousand.
    is_shown: bool,
    is_code: bool,
}

impl Place {
    fn find(&self, field: &str, material: &Material) -> Option<Found> {
        let for_machines = |text: &str| Found { text: text.trim().into(), is_shown: false, is_code: false };
        match self {
            Self::Json(path) => {
                let roots = material.data.iter().chain(&material.page.json_ld.values);
                let value = roots.flat_map(|root| path.query(root)).find(|value| !value.is_null())?;
                let text = plain::label(value).filter(|_| !is_amount(field) || !value.is_object());
                let amount = || plain::amount_in(value).map(|amount| amount.to_string());
                Some(for_machines(&text.or_else(amount).unwrap_or_else(|| value.to_string())))
            }
            Self::Element { selector, attribute } => {
                let read = |element: ElementRef| match attribute {
                    Some(name) => element.attr(name).map(for_machines),
                    None if html::holds_code(element) => Some(Found { is_code: true, ..for_machines("") }),
                    None => match short_text(element, is_amount(field) && field != "was_price").trim() {
                        "" => ["content", "value", "src"]
                            .iter()
                            .find_map(|name| element.attr(name))
                            .map(for_machines),
                        text => Some(Found { is_shown: true, ..for_machines(text) }),
                    },
                };
                let own = material
                    .document
                    .select(selector)
                    .filter(|found| !material.view.is_another_products(*found));
                own.filter_map(read).find(|found| found.is_code || !found.text.is_empty())
            }
        }
    }
}

fn is_amount(field: &str) -> bool {
    field.ends_with("price") || field == "shipping"
}

/// Says whether the text fits the field.
fn set(offer: &mut Offer, field: &str, found: &Found, page: &Page) -> bool {
    fn put<T>(place: &mut Option<T>, value: Option<T>) -> bool {
        *place = value;
        place.is_some()
    }
    let text = found.text.as_str();
    let amount = || amount(found).filter(|amount| !amount.is_zero() || field == "shipping");
    let address = || page.resolve(text).map(String::from);
    match field {
        "price" => {
            let currency = price::parse(text).and_then(|price| price.currency).map(String::from);
            offer.currency = currency.or(offer.currency.take());
            (offer.source, offer.from_price) = (amount().map(|_| Source::Fields), None);
            put(&mut offer.price, amount())
        }
        "was_price" => put(&mut offer.was_price, amount()),
        "member_price" => put(&mut offer.member_price, amount()),
        "unit_price" => put(&mut offer.unit_price, amount()),
        "shipping" => put(&mut offer.shipping, amount()),
        "currency" => {
            let code = price::currency(text).or_else(|| price::parse(text)?.currency);
            put(&mut offer.currency, code.map(String::from))
        }
        "gtin" => put(&mut offer.gtin, gtin::parse(text)),
        "availability" => put(&mut offer.availability, stock::read_value(text)),
        "condition" => put(&mut offer.condition, Condition::named(text)),
        "url" => put(&mut offer.url, address()),
        "image_url" => put(&mut offer.image_url, address()),
        "name" => put(&mut offer.name, tidy(text)),
        "sku" => put(&mut offer.sku, tidy(text.split_once(": ").map_or(text, |(_label, code)| code))),
        "brand" => put(&mut offer.brand, tidy(text)),
        "model" => put(&mut offer.model, tidy(text)),
        "unit" => put(&mut offer.unit, tidy(text)),
        "quantity" => put(&mut offer.quantity, tidy(text)),
        "size" => put(&mut offer.size, tidy(text)),
        "colour" => put(&mut offer.colour, tidy(text)),
        _ => put(&mut offer.parent, tidy(text)),
    }
}

/// The one amount in a text. A number among words must have a currency, or follow a label such as `Price:`.
fn amount(found: &Found) -> Option<Decimal> {
    let text = Some(found.text.as_str()).filter(|text| text.len() <= LONGEST_PRICE)?;
    if !found.is_shown {
        return price::in_markup(text);
    }
    let mut marked = price::scan(text).filter(|number| number.marked).map(|number| number.price.amount);
    match marked.next() {
        Some(first) => marked.all(|other| other == first).then_some(first),
        None => {
            let is_bare = pattern!(r"(?i)^((price|pre[ic]\w+|pri\w+|cena):? ?)?[\d.,' ]+$").is_match(text);
            price::parse(text).filter(|_| is_bare).map(|price| price.amount)
        }
    }
}
