//! An offer in the words that a shop would print.

use mannerly_extract::Offer;
use rust_decimal::Decimal;
use serde_json::Value;

use super::view::label;
use crate::output;

pub fn name(offer: &Offer) -> &str {
    offer.name.as_deref().unwrap_or("Unnamed offer")
}

pub fn money(amount: &Decimal, currency: &Option<String>) -> String {
    format!("{amount} {}", currency.as_deref().unwrap_or_default()).trim_end().to_owned()
}

/// The parts of the deal, the main one first.
fn parts(offer: &Offer) -> Vec<String> {
    let money = |amount: Decimal| money(&amount, &offer.currency);
    let per_unit = offer.unit.as_ref().map(|unit| format!(" per {unit}")).unwrap_or_default();
    // Goods that are sold by weight have one price, which is the price per unit.
    let is_by_unit = offer.unit_price.is_none_or(|unit_price| Some(unit_price) == offer.price);
    let from = if offer.from_price == Some(true) { "from " } else { "" };
    let deposit = offer.deposit.map(|deposit| format!("plus {} deposit", money(deposit)));
    let parts = [
        offer.price.map(|price| format!("{from}{}{}", money(price), if is_by_unit { &per_unit } else { "" })),
        offer.multi_buy.clone(),
        offer.percent_off.map(|percent| format!("{percent}% off")),
        offer.member_price.map(|price| format!("{} for members", money(price))),
        offer.unit_price.filter(|_| !is_by_unit).map(|price| money(price) + &per_unit),
        deposit.or_else(|| (offer.plus_deposit == Some(true)).then(|| "plus deposit".into())),
        (offer.vat_included == Some(false)).then(|| "without VAT".into()),
    ];
    parts.into_iter().flatten().collect()
}

pub fn headline(offer: &Offer) -> String {
    parts(offer).into_iter().next().unwrap_or_else(|| "No price".into())
}

pub fn small_print(offer: &Offer) -> String {
    parts(offer).into_iter().skip(1).collect::<Vec<_>>().join(", ")
}

/// Such as `2026-01-05 to 2026-01-11`.
pub fn days(offer: &Offer) -> String {
    match (&offer.valid_from, &offer.valid_to) {
        (Some(first), Some(last)) => format!("{first} to {last}"),
        (Some(first), None) => format!("from {first}"),
        (None, Some(last)) => format!("until {last}"),
        (None, None) => String::new(),
    }
}

/// A fact's value in words.
pub fn value(fact: &str, value: &Value) -> String {
    match value {
        Value::Null => "unknown".into(),
        Value::Bool(answer) => if *answer { "yes" } else { "no" }.into(),
        Value::String(term) if fact == "availability" => label(term),
        value => output::text(value).into_owned(),
    }
}

pub fn stock(offer: &Offer) -> String {
    offer.availability.map_or("–".into(), |stock| value("availability", &serde_json::json!(stock)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_deal_reads_as_it_was_printed() {
        let deals = [
            (json!({"member_price": "29.90"}), "29.90 NOK for members"),
            (json!({"price": "20", "multi_buy": "3 for 2"}), "20 NOK|3 for 2"),
            (json!({"unit_price": "99", "unit": "kg"}), "99 NOK per kg"),
            (json!({"price": "99", "unit_price": "99", "unit": "kg"}), "99 NOK per kg"),
            (
                json!({"price": "15", "unit_price": "10", "unit": "l", "deposit": "3"}),
                "15 NOK|10 NOK per l|plus 3 NOK deposit",
            ),
            (json!({"price": "45", "from_price": true, "plus_deposit": true}), "from 45 NOK|plus deposit"),
        ];
        for (facts, printed) in deals {
            let offer = Offer { currency: Some("NOK".into()), ..serde_json::from_value(facts).unwrap() };
            assert_eq!(parts(&offer).join("|"), printed);
        }
    }
}
