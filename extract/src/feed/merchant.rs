//! The attributes of a Google Merchant or Meta catalog item, whether from XML or a table.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use rust_decimal::Decimal;

use super::{Outcome, amount, link};
use crate::format::{excerpt, keyword};
use crate::{Availability, Condition, Context, Offer, gtin, price};

/// Names, each a [`keyword`], with values that are not empty. The first of a name wins.
pub(super) struct Item<'a>(pub Vec<(&'a str, &'a str)>);

impl Item<'_> {
    pub fn offer(&self, context: &Context) -> Outcome {
        let regular_text = self.get("price").ok_or("it has no price")?;
        let regular = amount(regular_text)?;
        let sale = self.current_sale(context)?;
        let regular_currency = currency_of(regular_text);
        let stated = sale.and_then(currency_of).or(regular_currency);
        let currency =
            stated.or_else(|| price::currency(self.get("currency")?)).or(context.currency.as_deref());
        let comparable = regular_currency.is_none_or(|regular| Some(regular) == currency);
        let text = |name| self.get(name).map(str::to_owned);
        Ok(Offer {
            name: text("title"),
            price: Some(sale.map_or(Ok(regular), amount)?),
            currency: currency.map(str::to_owned),
            was_price: comparable.then_some(regular),
            sku: text("sku"),
            gtin: self.all("gtin").chain(self.all("ean")).find_map(first_gtin),
            brand: text("brand"),
            availability: self.get("availability").and_then(availability),
            url: self.get("link").and_then(|url| link(url, context)),
            item_id: text("id"),
            model: text("mpn"),
            condition: self.get("condition").and_then(condition),
            shipping: self.cheapest_shipping(currency),
            image_url: self.get("imagelink").or(self.get("image[0].url")).and_then(|url| link(url, context)),
            ..Offer::default()
        })
    }

    fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(key, _)| *key == name).map(|(_, value)| *value)
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.all(name).next()
    }

    /// The sale price, if it applies at the time of the fetch.
    fn current_sale(&self, context: &Context) -> Result<Option<&str>, String> {
        let Some(sale) = self.get("saleprice") else { return Ok(None) };
        if amount(sale)?.is_zero() {
            return Ok(None);
        }
        let Some(period) = self.get("salepriceeffectivedate") else { return Ok(Some(sale)) };
        let (start, end) = period
            .split_once('/')
            .and_then(|(start, end)| Some((second(start, false)?, second(end, true)?)))
            .ok_or_else(|| {
                format!("the sale period {} is not two ISO 8601 dates around a /", excerpt(period))
            })?;
        Ok(context.fetched_at.is_some_and(|now| (start..=end).contains(&now)).then_some(sale))
    }

    fn cheapest_shipping(&self, currency: Option<&str>) -> Option<Decimal> {
        let columns = self.0.iter().filter(|(name, _)| *name == "shipping" || name.starts_with("shipping("));
        let prices = columns.flat_map(|(name, value)| {
            // `shipping(country:price)` gives its own order; the default is country:region:service:price.
            let position = name.split(['(', ':', ')']).skip(1).position(|part| part == "price").unwrap_or(3);
            shipping_groups(value).filter_map(move |group| {
                let marked = group.split(':').find(|part| currency_of(part).is_some());
                marked.or_else(|| group.split(':').take(position + 1).last())
            })
        });
        let comparable = prices.filter(|text| currency_of(text).is_none_or(|own| Some(own) == currency));
        comparable.filter_map(price::machine).min()
    }
}

/// The field holds a list, or one code that a spreadsheet has formatted as a number.
fn first_gtin(field: &str) -> Option<String> {
    let unformatted = || gtin::parse(&field.trim_end_matches(".0").replace([',', '.'], ""));
    field.split(',').find_map(gtin::parse).or_else(unformatted)
}

/// Splits at commas, but not at a decimal comma.
fn shipping_groups(value: &str) -> impl Iterator<Item = &str> {
    let digit_at = |at: usize| value.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let commas = value.match_indices(',').map(|(at, _)| at);
    let ends =
        commas.filter(move |&at| !(at > 0 && digit_at(at - 1) && digit_at(at + 1))).chain([value.len()]);
    ends.scan(0, |start, end| Some(&value[std::mem::replace(start, end + 1)..end]))
}

fn currency_of<'a>(text: &str) -> Option<&'a str> {
    price::parse(text)?.currency
}

/// One end of a sale period in Unix seconds. A date counts in full, no zone means UTC, and nothing means open.
fn second(text: &str, is_end: bool) -> Option<i64> {
    let text = text.trim();
    if text.is_empty() {
        return Some(if is_end { i64::MAX } else { i64::MIN });
    }
    if let Ok(time) = text.parse::<Timestamp>() {
        return Some(time.as_second());
    }
    let time: DateTime = match text.parse::<Date>().ok()? {
        date if is_end && !text.contains([':', 'T']) => date.at(23, 59, 59, 0),
        _ => text.parse().ok()?,
    };
    Some(Offset::UTC.to_timestamp(time).ok()?.as_second())
}

fn availability(text: &str) -> Option<Availability> {
    Some(match keyword(text).as_str() {
        "instock" | "limitedavailability" => Availability::InStock,
        "outofstock" | "discontinued" => Availability::OutOfStock,
        "preorder" => Availability::Preorder,
        "backorder" | "availablefororder" => Availability::Backorder,
        _ => return None,
    })
}

pub(super) fn condition(text: &str) -> Option<Condition> {
    Some(match keyword(text).as_str() {
        "new" => Condition::New,
        "refurbished" => Condition::Refurbished,
        "openbox" | "bazar" => Condition::Used,
        other if other.starts_with("used") => Condition::Used,
        _ => return None,
    })
}
