//! The attributes of a Google Merchant or Meta catalog item, whether from XML or a table.

use rust_decimal::Decimal;

use super::{Outcome, link};
use crate::words::excerpt;
use crate::{Availability, Condition, Context, Offer, Sale, gtin, price, sale};

/// Names, each a [`keyword`](crate::words::keyword), with values that are not empty. The first of a name wins.
pub(super) struct Item<'a>(pub Vec<(&'a str, &'a str)>);

impl Item<'_> {
    pub fn offer(&self, context: &Context) -> Outcome {
        let regular_text = self.get("price").ok_or("it has no price")?;
        let sale = self.current_sale(context)?;
        let regular_currency = currency_of(regular_text);
        let stated = sale.and_then(currency_of).or(regular_currency);
        let currency =
            stated.or_else(|| price::currency(self.get("currency")?)).or(context.currency.as_deref());
        let comparable = regular_currency.is_none_or(|regular| Some(regular) == currency);
        let regular = price::in_feed(regular_text, regular_currency.or(currency))?;
        let reduced = sale.map(|sale| price::in_feed(sale, currency)).transpose()?;
        // Exporters swap the two fields, or leave an old sale price behind.
        let reduced = reduced.filter(|&reduced| !comparable || regular.is_zero() || reduced < regular);
        let text = |name| self.get(name).map(str::to_owned);
        Ok(Offer {
            name: text("title"),
            price: Some(reduced.unwrap_or(regular)),
            currency: currency.map(str::to_owned),
            was_price: comparable.then_some(regular),
            sale: self.dated_sale(regular, regular_currency.or(currency)),
            sku: text("sku"),
            gtin: self.all("gtin").chain(self.all("ean")).find_map(first_gtin),
            brand: text("brand"),
            availability: self.get("availability").and_then(Availability::named),
            url: self.get("link").and_then(|url| link(url, context)),
            item_id: text("id"),
            model: text("mpn"),
            condition: self.get("condition").and_then(Condition::named),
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
        // For "no sale", exporters write zero or the currency alone.
        let is_stated =
            |sale: &&str| price::currency(sale).is_none() && price::machine(sale) != Some(Decimal::ZERO);
        let Some(sale) = self.get("saleprice").filter(is_stated) else { return Ok(None) };
        let period = self.get("salepriceeffectivedate").unwrap_or("/");
        let holds =
            period.split_once('/').and_then(|(start, end)| sale::holds(start, end, context.fetched_at));
        let fault = || format!("the sale period {} is not two ISO 8601 dates around a /", excerpt(period));
        Ok(holds.ok_or_else(fault)?.then_some(sale))
    }

    /// A sale that has dates, whether or not it applies now.
    fn dated_sale(&self, regular: Decimal, currency: Option<&str>) -> Option<Sale> {
        let (start, end) = self.get("salepriceeffectivedate")?.split_once('/')?;
        let text =
            self.get("saleprice").filter(|text| currency_of(text).is_none_or(|own| Some(own) == currency))?;
        let price =
            price::in_feed(text, currency).ok().filter(|price| !price.is_zero() && *price < regular)?;
        Some(Sale { price, regular, period: sale::period(start, end)? })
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
