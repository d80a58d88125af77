//! Which of an item's prices a customer pays, and in what currency.

use rust_decimal::{Decimal, RoundingStrategy};

use super::dialect::Field;
use super::names::choose_among;
use super::record::{Record, Value};
use super::{Faults, Outcome, amount};
use crate::words::excerpt;
use crate::{Context, Offer, Sale, price, sale};

pub(super) const AMBIGUOUS: &str = "its price is ambiguous";

/// An offer with only its prices and currency. `national` is the dialect's currency.
pub(super) fn read(item: &Record, context: &Context, national: Option<&str>, faults: &mut Faults) -> Outcome {
    // A variant with a price of its own takes no sale or former price from its parent.
    let prices = item.parent.filter(|_| !item.has_price()).unwrap_or(item);
    let fallback = item.get(Field::Currency).and_then(|text| {
        let code = if text == "RUR" { Some("RUB") } else { price::currency(text) };
        if code.is_none() {
            faults.add("currency", || format!("{} is not an ISO 4217 code", excerpt(text)));
        }
        code
    });
    let fallback = fallback.or(context.currency.as_deref()).or(national);
    let wanted = context.currency.as_deref();

    let mut fields = [Field::CurrentPrice, Field::GrossPrice, Field::Price, Field::RegularPrice].into_iter();
    let stated = fields.find(|&field| !prices.own(field).is_empty());
    let reduced = prices.own(Field::SalePrice).first().filter(|value| states_amount(value));
    let field = stated.or(reduced.map(|_| Field::SalePrice)).unwrap_or(Field::NetPrice);
    let value = only_one(prices.own(field), wanted)?;
    let currency = currency_of(value).or(reduced.and_then(currency_of)).or(fallback);
    let (regular, vat_included) = match field {
        Field::NetPrice => {
            with_vat(&value.text, item.get(Field::VatRate)).map(|(price, vat)| (price, Some(vat)))?
        }
        _ => (in_currency(value, currency)?, (field == Field::GrossPrice).then_some(true)),
    };
    let former = [Field::WasPrice, Field::RegularPrice].into_iter();
    let mut former = former
        .chain((field == Field::CurrentPrice).then_some(Field::Price))
        .flat_map(|field| prices.own(field));
    let former = former
        .find(|value| states_amount(value) && currency_of(value).is_none_or(|own| Some(own) == currency));
    let mut offer = Offer {
        price: Some(regular),
        currency: currency.map(str::to_owned),
        was_price: former.and_then(|value| faults.unless("former price", in_currency(value, currency))),
        vat_included,
        ..Offer::default()
    };
    let Some(reduced) = reduced.filter(|_| field != Field::CurrentPrice) else { return Ok(offer) };
    if let (Field::GrossPrice, [plain, ..]) = (field, prices.own(Field::Price))
        && plain.text != value.text
    {
        // Nothing says whether the sale price includes VAT.
        return Err(ambiguous(&[reduced, value, plain]));
    }
    let sale_currency = currency_of(reduced).or(currency);
    let price = faults.unless("sale price", in_currency(reduced, sale_currency));
    let period = price.and_then(|_| faults.unless("sale", period(prices)));
    let always = (i64::MIN, i64::MAX);
    let holds = period.is_some_and(|(start, end)| {
        context.fetched_at.map_or((start, end) == always, |now| (start..=end).contains(&now))
    });
    match price.zip(period) {
        _ if field == Field::SalePrice && !holds => return Err("its only price is that of a sale".into()),
        Some((price, _)) if holds && (sale_currency != currency || regular.is_zero()) => {
            (offer.price, offer.was_price) = (Some(price), None);
            offer.currency = sale_currency.map(str::to_owned);
        }
        // Exporters swap the two fields, or leave an old sale price behind.
        Some((price, period)) if sale_currency == currency && price < regular => {
            offer.sale = (period != always).then_some(Sale { price, regular, period });
            if holds {
                (offer.price, offer.was_price) = (Some(price), Some(regular));
            }
        }
        _ => {}
    }
    Ok(offer)
}

/// The value that is the price. Several that differ are ambiguous, unless a currency or the plain name
/// `price` tells them apart.
fn only_one<'v, 'a>(values: &'v [Value<'a>], wanted: Option<&str>) -> Result<&'v Value<'a>, String> {
    let first = values.first().ok_or("it has no price")?;
    if values.iter().all(|value| value.text == first.text) {
        return Ok(first);
    }
    let distance = |value: &Value| {
        let is_wanted = wanted.is_some() && currency_of(value) == wanted;
        (!is_wanted, !value.meaning.name.eq_ignore_ascii_case("price"), value.order)
    };
    let least = values.iter().map(distance).min();
    let best: Vec<&Value> = values.iter().filter(|value| Some(distance(value)) == least).collect();
    if best.iter().all(|value| value.text == best[0].text) { Ok(best[0]) } else { Err(ambiguous(&best)) }
}

fn ambiguous(values: &[&Value]) -> String {
    let mut names: Vec<&str> = values.iter().map(|value| value.meaning.name.as_str()).collect();
    names.dedup();
    match names[..] {
        [name] => format!("{AMBIGUOUS}: {} stands more than once, with different amounts", excerpt(name)),
        _ => format!("{AMBIGUOUS}: {}", choose_among(&names)),
    }
}

/// For "none", exporters write zero, a dash or the currency alone.
fn states_amount(value: &Value) -> bool {
    let text = &value.text;
    match text.bytes().any(|byte| byte.is_ascii_digit()) {
        true => text.bytes().any(|byte| matches!(byte, b'1'..=b'9')),
        false => !value.is_placeholder() && price::currency(text).is_none(),
    }
}

fn currency_of(value: &Value) -> Option<&'static str> {
    split_currency(&value.text).1.or(value.meaning.currency)
}

fn in_currency(value: &Value, currency: Option<&str>) -> Result<Decimal, String> {
    price::in_feed(split_currency(&value.text).0, currency)
}

/// An amount and the currency beside it. The usual `15.00 EUR` is split without the general parser.
pub(super) fn split_currency(text: &str) -> (&str, Option<&'static str>) {
    let (number, code) = text.split_once(' ').unwrap_or((text, ""));
    if number.starts_with(|c: char| c.is_ascii_digit())
        && number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
    {
        match code {
            "" => return (number, None),
            _ if let Some(code) = price::currency(code) => return (number, Some(code)),
            _ => {}
        }
    }
    (text, price::parse(text).and_then(|price| price.currency))
}

/// The price, and whether it includes VAT. The rate is written `21`, `21%` or `0.21`.
fn with_vat(net: &str, rate: Option<&str>) -> Result<(Decimal, bool), String> {
    // A net price is often left unrounded.
    let net = amount(net)?;
    let gross = rate.and_then(|rate| {
        let rate = price::machine(rate.trim_end_matches('%'))?;
        let share = if rate < Decimal::ONE { rate } else { rate / Decimal::ONE_HUNDRED };
        let gross = net.checked_mul(Decimal::ONE.checked_add(share)?)?;
        Some(gross.round_dp_with_strategy(2, RoundingStrategy::MidpointAwayFromZero))
    });
    Ok((gross.unwrap_or(net), gross.is_some()))
}

/// The sale's first and last Unix second.
fn period(item: &Record) -> Result<(i64, i64), String> {
    let text = |field| item.all(field).iter().find(|value| !value.is_placeholder()).map(|value| &*value.text);
    if let Some(period) = text(Field::SalePeriod) {
        let ends = period.split_once('/').and_then(|(start, end)| sale::period(start, end));
        return ends
            .ok_or_else(|| format!("its period {} is not two ISO 8601 dates around a /", excerpt(period)));
    }
    let [start, end] = [Field::SaleStart, Field::SaleEnd].map(|field| text(field).unwrap_or_default());
    sale::period(start, end)
        .ok_or_else(|| format!("its dates {} and {} are not in ISO 8601", excerpt(start), excerpt(end)))
}
