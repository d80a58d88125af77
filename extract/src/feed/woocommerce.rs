//! The WooCommerce Store API's products and variations.

use rust_decimal::Decimal;
use serde_json::Value;

use super::dialect::Field;
use super::json::text;
use super::names::common_field;
use super::{Outcome, bounded, link};
use crate::words::excerpt;
use crate::{Availability, Context, Offer, html, price};

pub(super) fn has_variations(product: &Value) -> bool {
    product["variations"].as_array().is_some_and(|variations| !variations.is_empty())
}

pub(super) fn offer(product: &Value, context: &Context) -> Outcome {
    let prices = &product["prices"];
    let exponent = text(&prices["currency_minor_unit"]).and_then(|digits| digits.parse().ok());
    let exponent = exponent.ok_or("it has no currency_minor_unit")?;
    let amount = |value: &Value| text(value).map(|digits| minor_units(&digits, exponent)).transpose();
    let lowest = amount(&prices["price_range"]["min_amount"])?;
    let is_range = lowest.is_some() && lowest != amount(&prices["price_range"]["max_amount"])?;
    // The lowest regular price of a range may be another variant's.
    let discounted = !is_range && product["on_sale"] != false;
    let stated = prices["currency_code"].as_str().and_then(price::currency);
    let parent = text(&product["parent"]).filter(|id| id != "0");
    // A variation is described as `Colour: Red, Size: M`.
    let chosen = |field| {
        let mut pairs = product["variation"].as_str()?.split(", ").filter_map(|pair| pair.split_once(": "));
        pairs.find(|(name, _)| common_field(name) == Some(field)).map(|(_, value)| bounded(value))
    };
    Ok(Offer {
        name: text(&product["name"]).map(|name| match text(&product["variation"]) {
            Some(variation) => format!("{name} - {variation}"),
            None => name,
        }),
        price: if is_range { lowest } else { amount(&prices["price"])? },
        currency: stated.or(context.currency.as_deref()).map(str::to_owned),
        was_price: amount(&prices["regular_price"]).ok().flatten().filter(|_| discounted),
        sku: text(&product["sku"]).map(|sku| html::unescape(&sku).into_owned()),
        brand: text(&product["brands"][0]["name"]),
        availability: match product["is_in_stock"].as_bool() {
            _ if product["is_on_backorder"] == true => Some(Availability::Backorder),
            Some(true) => Some(Availability::InStock),
            Some(false) => Some(Availability::OutOfStock),
            None => None,
        },
        url: text(&product["permalink"]).and_then(|url| link(&url, context)),
        item_id: text(&product["id"]),
        image_url: text(&product["images"][0]["src"]).and_then(|url| link(&url, context)),
        size: chosen(Field::Size),
        colour: chosen(Field::Colour),
        variant_of: parent.clone(),
        parent,
        cannot_be_bought: product["is_purchasable"] == false,
        from_price: is_range.then_some(true),
        ..Offer::default()
    })
}

/// The exponent is the shop's setting, not the currency's.
fn minor_units(digits: &str, exponent: u32) -> Result<Decimal, String> {
    let units = digits.parse::<u64>().ok();
    units
        .and_then(|units| Decimal::try_from_i128_with_scale(units.into(), exponent).ok())
        .ok_or_else(|| format!("{} is not a price in minor units", excerpt(digits)))
}
