//! schema.org properties as the fields of an offer.

use rust_decimal::Decimal;

use super::graph::{Node, local_name};
use super::page::Page;
use crate::{Availability, Condition, Offer, gtin, price};

const GTIN_PROPERTIES: [&str; 8] =
    ["gtin", "gtin13", "gtin14", "gtin12", "gtin8", "ean", "isbn", "productID"];

/// What a product or an offer says apart from money.
pub(super) fn facts(node: Node, page: &Page) -> Offer {
    let address = |name| {
        node.address(name)
            .filter(|url| !url.starts_with('#'))
            .and_then(|url| page.resolve(&url))
            .map(String::from)
    };
    let product_id = node.text(&["productID"]);
    // A bare product number passes the check one time in ten, so it must at least have an EAN's length.
    let gtin = GTIN_PROPERTIES.iter().find_map(|&name| {
        node.all(name)
            .find_map(|code| gtin::parse(&code.scalar()?))
            .filter(|code| name != "productID" || code.len() == 13)
    });
    Offer {
        name: node.text(&["name"]),
        sku: node.text(&["sku"]).or_else(|| Some(product_id.as_ref()?.strip_prefix("sku:")?.trim().into())),
        item_id: product_id.filter(|id| !id.contains(':')),
        gtin,
        brand: node.text(&["brand", "manufacturer"]),
        model: node.text(&["mpn", "model"]),
        availability: node.text(&["availability"]).as_deref().and_then(availability),
        condition: node.text(&["itemCondition"]).as_deref().and_then(condition),
        url: address("url"),
        image_url: address("image"),
        ..Offer::default()
    }
}

pub(super) fn offer(node: Node, page: &Page) -> Offer {
    let mut offer = Offer {
        price: positive(node, "price"),
        currency: currency(node),
        vat_included: node.flag("valueAddedTaxIncluded"),
        valid_from: date(node, "validFrom"),
        valid_to: date(node, "priceValidUntil").or_else(|| date(node, "validThrough")),
        ..facts(node, page)
    };
    for specification in node.all("priceSpecification") {
        apply_specification(specification, &mut offer);
    }
    if offer.price.is_none() {
        offer.price = positive(node, "lowPrice");
        offer.from_price =
            (offer.price.is_some() && offer.price != positive(node, "highPrice")).then_some(true);
    }
    if node.first("validForMemberTier").is_some() {
        offer.member_price = offer.price.take();
    }
    offer.was_price = offer.was_price.filter(|&was| offer.price.is_some_and(|price| was > price));
    let rates = node.all("shippingDetails").flat_map(|details| details.all("shippingRate"));
    let rates = rates.filter(|&rate| {
        currency(rate).is_none_or(|own| offer.currency.as_ref().is_none_or(|code| *code == own))
    });
    let shipping =
        rates.filter_map(|rate| rate.amount("value").or_else(|| price::machine(&rate.scalar()?))).min();
    Offer { shipping, ..offer }
}

fn apply_specification(node: Node, offer: &mut Offer) {
    let own_currency = currency(node);
    let is_foreign = own_currency.is_some() && offer.currency.is_some() && own_currency != offer.currency;
    let is_extra = node.is_a(&["DeliveryChargeSpecification", "PaymentChargeSpecification"])
        || ["billingDuration", "priceComponentType"].iter().any(|name| node.first(name).is_some());
    let is_bulk = node
        .first("eligibleQuantity")
        .and_then(|quantity| quantity.amount("minValue"))
        .is_some_and(|least| least > Decimal::ONE);
    if is_foreign || is_extra || is_bulk {
        return;
    }
    let kind = node.text(&["priceType"]).map(|kind| local_name(&kind).to_ascii_lowercase());
    let amount = positive(node, "price");
    if node.first("validForMemberTier").is_some() {
        offer.member_price = offer.member_price.into_iter().chain(amount).min();
        return;
    }
    if let Some(unit) = node.first("referenceQuantity").and_then(unit) {
        (offer.unit_price, offer.unit) = (amount, amount.and(Some(unit)));
        return;
    }
    match kind.as_deref() {
        Some("saleprice") if amount.is_some() => {
            offer.was_price = offer.was_price.max(offer.price);
            offer.price = amount;
        }
        None => offer.price = offer.price.or(amount),
        Some("regularprice") if offer.price.is_none() => offer.price = amount,
        Some("strikethroughprice") => offer.was_price = amount.or(offer.was_price),
        Some("listprice" | "regularprice" | "msrp" | "srp") => offer.was_price = offer.was_price.or(amount),
        Some(_) => {}
    }
    if amount.is_none() || amount == offer.price {
        offer.currency = offer.currency.take().or(own_currency);
        offer.vat_included = offer.vat_included.or(node.flag("valueAddedTaxIncluded"));
    }
}

/// What a unit price buys; `None` for one piece, whose price is the ordinary one.
fn unit(quantity: Node) -> Option<String> {
    let quantity = quantity.first("valueReference").unwrap_or(quantity);
    let code = quantity.text(&["unitCode", "unitText"])?;
    let name = match code.as_str() {
        "C62" | "H87" | "EA" => return None,
        "KGM" => "kg",
        "GRM" => "g",
        "LTR" => "l",
        "MLT" => "ml",
        "MTR" => "m",
        "MTK" => "m²",
        other => other,
    };
    Some(match quantity.amount("value").filter(|&value| value != Decimal::ONE) {
        Some(value) => format!("{} {name}", value.normalize()),
        None => name.into(),
    })
}

/// Shops write zero for "ask us".
fn positive(node: Node, name: &str) -> Option<Decimal> {
    node.amount(name).filter(|amount| !amount.is_zero())
}

fn currency(node: Node) -> Option<String> {
    let stated = node.text(&["priceCurrency", "currency"]).and_then(|code| price::currency(&code));
    stated.or_else(|| price::parse(&node.text(&["price"])?)?.currency).map(String::from)
}

fn date(node: Node, name: &str) -> Option<String> {
    let text = node.text(&[name])?;
    let day = text.get(..10)?;
    day.bytes()
        .enumerate()
        .all(|(at, byte)| if matches!(at, 4 | 7) { byte == b'-' } else { byte.is_ascii_digit() })
        .then(|| day.into())
}

fn letters(term: &str) -> String {
    local_name(term).chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect()
}

pub(super) fn availability(term: &str) -> Option<Availability> {
    Some(match letters(term).as_str() {
        "instock" | "limitedavailability" | "onlineonly" | "instoreonly" | "available" | "lowstock" => {
            Availability::InStock
        }
        "outofstock" | "oos" | "soldout" | "discontinued" | "reserved" | "unavailable" => {
            Availability::OutOfStock
        }
        "preorder" | "presale" => Availability::Preorder,
        "backorder" | "onbackorder" | "madetoorder" | "availablefororder" => Availability::Backorder,
        _ => return None,
    })
}

pub(super) fn condition(term: &str) -> Option<Condition> {
    Some(match letters(term).trim_end_matches("condition") {
        "new" => Condition::New,
        "used" => Condition::Used,
        "refurbished" => Condition::Refurbished,
        "damaged" => Condition::Damaged,
        _ => return None,
    })
}
