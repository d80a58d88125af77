//! One item's fields, from a row or from XML, and the offer that they make.

use std::borrow::Cow;
use std::rc::Rc;

use jiff::civil::Date;

use super::dialect::{Dialect, Field};
use super::names::Meaning;
use super::{Faults, Outcome, bounded, link, pricing, shipping};
use crate::format::web_url;
use crate::words::excerpt;
use crate::{Availability, Condition, Context, Offer, Source, gtin, stock};

const HIDDEN: [&str; 10] =
    ["0", "false", "no", "archived", "staging", "hidden", "draft", "inactive", "disabled", "private"];
const YES: [&str; 9] = ["true", "yes", "y", "ja", "si", "sí", "oui", "tak", "ano"];
const NO: [&str; 8] = ["false", "no", "n", "nein", "nej", "nei", "non", "nie"];
/// What exporters write for a field that has no value.
const PLACEHOLDERS: [&str; 6] = ["-", "n/a", "na", "null", "none", "no"];

/// A text that is not empty, and what it stands for.
pub(super) struct Value<'a> {
    pub meaning: Rc<Meaning>,
    /// Decides between values of the same name, the lowest first.
    pub order: u8,
    pub text: Cow<'a, str>,
}

impl Value<'_> {
    pub fn is_placeholder(&self) -> bool {
        PLACEHOLDERS.iter().any(|word| word.eq_ignore_ascii_case(&self.text))
    }
}

pub(super) struct Record<'a> {
    values: Vec<Value<'a>>,
    /// A variant inherits what it does not state.
    pub parent: Option<&'a Record<'a>>,
}

impl<'a> Record<'a> {
    pub fn new(mut values: Vec<Value<'a>>, parent: Option<&'a Record<'a>>) -> Self {
        values.sort_by_key(|value| (value.meaning.field, value.meaning.rank, value.order));
        Self { values, parent }
    }

    /// Its own values for a field, the preferred one first.
    pub fn own(&self, field: Field) -> &[Value<'a>] {
        let rest = &self.values[self.values.partition_point(|value| value.meaning.field < field)..];
        &rest[..rest.partition_point(|value| value.meaning.field == field)]
    }

    pub fn all(&self, field: Field) -> &[Value<'a>] {
        match (self.own(field), self.parent) {
            ([], Some(parent)) => parent.own(field),
            (own, _) => own,
        }
    }

    pub fn get(&self, field: Field) -> Option<&str> {
        Some(&self.all(field).first()?.text)
    }

    pub fn has_price(&self) -> bool {
        self.values.first().is_some_and(|value| value.meaning.field.is_price())
    }

    pub fn is_hidden(&self) -> bool {
        self.all(Field::Visibility).iter().any(|value| is_among(&value.text, &HIDDEN))
    }

    pub fn offer(
        &self,
        dialect: &Dialect,
        source: Source,
        context: &Context,
        faults: &mut Faults,
    ) -> Outcome {
        let url = self.address(Field::Url, "link", context, faults);
        let national = if source == Source::Heureka && is_slovak(url.as_deref(), context) {
            Some("EUR")
        } else {
            dialect.currency
        };
        let priced = pricing::read(self, context, national, faults)?;
        let (shipping, shipping_to) =
            shipping::read(self.all(Field::Shipping), priced.currency.as_deref(), faults);
        let text = |field| self.get(field).map(bounded);
        let own = |field| self.own(field).first().map(|value| bounded(&value.text));
        let parent_id = || self.parent?.get(Field::Id).or(self.parent?.get(Field::Url)).map(bounded);
        Ok(Offer {
            name: self.name(source),
            sku: own(Field::Sku),
            gtin: self.gtin(faults),
            brand: text(Field::Brand),
            availability: self.availability(dialect),
            url,
            item_id: own(Field::Id),
            model: own(Field::Model),
            condition: self.get(Field::Condition).and_then(Condition::named),
            shipping,
            shipping_to,
            image_url: self.address(Field::Image, "image", context, faults),
            size: text(Field::Size),
            colour: text(Field::Colour),
            parent: text(Field::Parent).or_else(parent_id),
            ..priced
        })
    }

    fn name(&self, source: Source) -> Option<String> {
        let own = |field| self.own(field).first().map(|value| &*value.text);
        let joined = |parts: &[Option<&str>], separator| {
            let parts: Vec<String> = parts.iter().flatten().map(|part| bounded(part)).collect();
            (!parts.is_empty()).then(|| parts.join(separator))
        };
        let (name, inherited) =
            (self.get(Field::Name), self.parent.and_then(|parent| parent.get(Field::Name)));
        match (own(Field::Name), inherited) {
            _ if source == Source::Yml && name.is_none() => {
                joined(&[Field::Kind, Field::Brand, Field::Model].map(own), " ")
            }
            _ if own(Field::NameExtension).is_some() => joined(&[name, own(Field::NameExtension)], " "),
            _ if matches!(source, Source::Heureka | Source::Zbozi) => name.map(bounded),
            (None, Some(_)) => joined(&[inherited, own(Field::Colour), own(Field::Size)], " - "),
            (Some(own), Some(whole)) if own.len() < whole.len() || !own.contains(whole) => {
                joined(&[inherited, name], " - ")
            }
            _ => name.map(bounded),
        }
    }

    fn address(
        &self,
        field: Field,
        what: &'static str,
        context: &Context,
        faults: &mut Faults,
    ) -> Option<String> {
        let value = self.all(field).iter().find(|value| !value.is_placeholder())?;
        // A column may list several pictures.
        let list = [";http", ",http", "|http", ", http"].iter().filter(|_| field == Field::Image);
        let end = list.filter_map(|next| value.text.find(next)).min().unwrap_or(value.text.len());
        let url = link(&bounded(&value.text[..end]), context);
        // Without the feed's own address, a relative one is no fault.
        if url.is_none() && context.url.is_some() {
            faults.add(what, || format!("{} is not a web address", excerpt(&value.text)));
        }
        url
    }

    fn gtin(&self, faults: &mut Faults) -> Option<String> {
        let values = self.own(Field::Gtin);
        values.iter().find_map(|value| first_gtin(&value.text)).or_else(|| {
            let is_stated =
                |value: &&Value| !value.is_placeholder() && !value.text.trim_matches('0').is_empty();
            let text = &values.iter().find(is_stated)?.text;
            faults.add("GTIN", || match text.to_ascii_uppercase().contains("E+") {
                true => {
                    format!("a spreadsheet has rounded it to {}; format the column as text", excerpt(text))
                }
                false => format!("{} has a wrong length or check digit", excerpt(text)),
            });
            None
        })
    }

    fn availability(&self, dialect: &Dialect) -> Option<Availability> {
        let stated = self.all(Field::Availability).iter().find_map(|value| {
            match dialect.codes.iter().find(|(code, _)| code.eq_ignore_ascii_case(&value.text)) {
                Some(&(_, meaning)) => meaning,
                None => in_stock(&value.text),
            }
        });
        stated
            .or_else(|| dispatch(self.get(Field::Dispatch)?))
            .or_else(|| self.all(Field::Stock).iter().find_map(|value| in_stock(&value.text)))
    }
}

fn is_among(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// A term, a count, or yes or no.
fn in_stock(text: &str) -> Option<Availability> {
    let has_some = match text.parse::<f32>() {
        Ok(count) => count > 0.0,
        Err(_) if is_among(text, &YES) => true,
        Err(_) if is_among(text, &NO) => false,
        Err(_) => return stock::read(text),
    };
    Some(if has_some { Availability::InStock } else { Availability::OutOfStock })
}

fn dispatch(text: &str) -> Option<Availability> {
    match text.parse::<u16>() {
        Ok(0) => Some(Availability::InStock),
        Ok(_) => Some(Availability::Backorder),
        Err(_) => text.parse::<Date>().ok().map(|_| Availability::Preorder),
    }
}

/// The field holds a list, or one code that a spreadsheet has formatted as a number.
fn first_gtin(field: &str) -> Option<String> {
    field.split([',', ';', '|']).find_map(gtin::parse).or_else(|| {
        let plain = field.trim_end_matches(".0").replace([',', '.'], "").to_ascii_uppercase();
        match plain.split_once("E+") {
            // The code is still there if every digit was kept.
            Some((digits, power)) if power.parse() == Ok(digits.len().checked_sub(1)?) => gtin::parse(digits),
            _ => gtin::parse(&plain),
        }
    })
}

/// The product's own address tells best, since a feed may be hosted elsewhere.
fn is_slovak(product_url: Option<&str>, context: &Context) -> bool {
    let url = product_url.filter(|url| url.contains(".sk")).and_then(|url| web_url(url, None));
    let url = url.as_ref().or(context.url.as_ref().filter(|_| product_url.is_none()));
    url.and_then(|url| url.domain()).is_some_and(|host| host.ends_with(".sk"))
}
