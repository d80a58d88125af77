//! A product as a JSON object whose fields are plainly named, in whatever spelling.

mod money;

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::page::Page;
use super::scale::Shown;
use super::{fill, schema};
use crate::words::tidy;
use crate::{Availability, Condition, Error, Offer, Source, gtin, stock};
use money::Money;

const MAX_VARIANTS: usize = 10_000;
pub(super) const NAMES: [&str; 6] =
    ["name", "title", "productname", "producttitle", "displayname", "itemname"];

/// One offer for each variant that has a price, else the product's own. `shown` is what the page around the
/// data prints; without a page, a whole number is taken as it is written.
pub(super) fn offers(product: &Value, page: &Page, shown: Option<&Shown>) -> Result<Vec<Offer>, Error> {
    let listed = field(product, &["variants", "variations", "skus", "productvariants"]);
    let variants: Vec<&Value> = field(product, &["mastervariant"]).into_iter().chain(items(listed)).collect();
    if variants.len() > MAX_VARIANTS {
        return Err(Error::Limit(format!("a product with more than {MAX_VARIANTS} variants")));
    }
    // Shopify's themes and `.js` have whole numbers of hundredths; its `.json` has decimal strings.
    let is_shopify = variants
        .first()
        .is_some_and(|variant| variant.get("option1").is_some() || variant.get("public_title").is_some());
    let read = |object| offer(object, page, Money::of(object, is_shopify));
    let (mut whole, is_unscaled) = read(product);
    if is_shopify && whole.url.is_none() {
        let own = text(product, &["handle"]).and_then(|handle| page.resolve(&format!("/products/{handle}")));
        whole.url = own.map(String::from);
    }
    let parent = whole.sku.as_ref().or(whole.item_id.as_ref()).filter(|_| variants.len() > 1).cloned();
    let common = Offer { was_price: None, availability: None, parent, ..schema::shared(&whole) };
    let variants = variants.into_iter().map(|variant| {
        let (mut offer, is_unscaled) = read(variant);
        set_options(&mut offer, variant, product);
        let options: Vec<&str> =
            [&offer.colour, &offer.size].into_iter().flatten().map(String::as_str).collect();
        let own_name = offer.name.take().or((!options.is_empty()).then(|| options.join(" / ")));
        offer.name = schema::variant_name(whole.name.as_deref(), own_name);
        if let (true, Some(url), Some(id)) = (is_shopify, &whole.url, variant["id"].as_u64()) {
            offer.url = Some(format!("{}?variant={id}", url.split('?').next().unwrap_or(url)));
        }
        fill(&mut offer, &common);
        (offer, is_unscaled)
    });
    // A price alone could be a delivery's or a basket's.
    let is_offer = |(offer, _): &(Offer, bool)| {
        offer.price.is_some() && (offer.name.is_some() || offer.sku.is_some() || offer.gtin.is_some())
    };
    let mut offers: Vec<_> = variants.filter(is_offer).collect();
    if offers.is_empty() {
        offers.extend(Some((whole, is_unscaled)).filter(is_offer));
    }
    let (mut offers, unscaled): (Vec<Offer>, Vec<bool>) = offers.into_iter().unzip();
    if let Some(shown) = shown.filter(|_| unscaled.iter().all(|is_unscaled| *is_unscaled)) {
        money::settle_scale(&mut offers, shown, page);
    }
    Ok(offers)
}

/// The amount in an object such as `{"centAmount": 990}`.
pub(super) fn amount_in(money: &Value) -> Option<Decimal> {
    Money::of(&json!({ "price": money }), false).price
}

/// Also says whether the price is a whole number that could be in hundredths.
fn offer(object: &Value, page: &Page, money: Money) -> (Offer, bool) {
    let address = |names: &[&str]| page.resolve(&text(object, names)?).map(String::from);
    let offer = Offer {
        name: text(object, &NAMES),
        price: money.price,
        was_price: money.was_price,
        member_price: money.member_price,
        from_price: money.is_lowest.then_some(true),
        currency: money.currency.map(String::from),
        sku: text(
            object,
            &["sku", "articlenumber", "productnumber", "itemnumber", "productcode", "reference"],
        ),
        gtin: ["gtin", "gtin13", "ean", "ean13", "barcode", "upc"]
            .iter()
            .find_map(|name| gtin::parse(&text(object, &[name])?)),
        brand: text(object, &["brand", "brandname", "vendor", "manufacturer"]),
        model: text(object, &["mpn", "model"]),
        item_id: text(object, &["id", "variationid", "productid"]),
        availability: availability(object),
        condition: text(object, &["condition"]).as_deref().and_then(Condition::named),
        vat_included: field(object, &["vatincluded", "taxincluded", "taxesincluded"])
            .and_then(Value::as_bool),
        url: address(&["url", "permalink"]),
        image_url: address(&["imageurl", "image", "featuredimage", "images"]),
        source: Some(Source::PageData),
        ..Offer::default()
    };
    (offer, money.is_unscaled)
}

/// Options stand in a variant's own fields, in a list of names and values, or by position (`option1`).
fn set_options(offer: &mut Offer, variant: &Value, product: &Value) {
    let holders = ["selectedoptions", "attributes", "options"].map(|name| field(variant, &[name]));
    for fields in holders.into_iter().flatten().chain([variant]).filter_map(Value::as_object) {
        for (name, value) in fields.iter().filter(|(name, _)| !name.to_ascii_lowercase().ends_with("id")) {
            offer.set_option(name, &label(value).unwrap_or_default());
        }
    }
    for option in holders.into_iter().flat_map(items) {
        let name = text(option, &["attribute", "option", "group", "name", "code"]);
        if let Some((name, value)) = name.zip(text(option, &["value", "values", "label", "name"])) {
            offer.set_option(&name, &value);
        }
    }
    for (place, name) in (1..=3).zip(items(field(product, &["options"]))) {
        if let Some((name, value)) = label(name).zip(label(&variant[format!("option{place}")])) {
            offer.set_option(&name, &value);
        }
    }
}

fn availability(object: &Value) -> Option<Availability> {
    const NAMES: [&str; 16] = [
        "availability",
        "stockstatus",
        "instock",
        "isinstock",
        "isonstock",
        "availableforsale",
        "available",
        "isavailable",
        "stocklevel",
        "stock",
        "inventory",
        "quantityavailable",
        "availablestock",
        "inventoryquantity",
        "stockquantity",
        "stockcount",
    ];
    let of = |in_stock| Some(if in_stock { Availability::InStock } else { Availability::OutOfStock });
    let stated = NAMES.iter().find_map(|name| match field(object, &[name])? {
        Value::Bool(in_stock) => of(*in_stock),
        Value::Number(count) => of(count.as_f64()? > 0.0),
        Value::String(words) => stock::read(words),
        inner => availability(inner).or_else(|| match field(inner, &["status", "quantity", "level"])? {
            Value::String(words) => stock::read(words),
            count => of(count.as_f64()? > 0.0),
        }),
    });
    stated.or_else(|| of(!field(object, &["soldout", "issoldout", "outofstock", "isoutofstock"])?.as_bool()?))
}

/// A list's items, also as GraphQL wraps them.
fn items(list: Option<&Value>) -> impl Iterator<Item = &Value> {
    let list = list.map(|list| field(list, &["edges", "nodes", "items"]).unwrap_or(list));
    list.and_then(Value::as_array).into_iter().flatten().map(|item| item.get("node").unwrap_or(item))
}

/// The first of some lower-case names, in any spelling: `salePrice`, `sale_price`.
pub(super) fn field<'a>(object: &'a Value, names: &[&str]) -> Option<&'a Value> {
    let spells = |key: &str, name: &str| {
        key.bytes()
            .filter(|byte| !b"_-".contains(byte))
            .map(|byte| byte.to_ascii_lowercase())
            .eq(name.bytes())
    };
    let fields = object.as_object()?;
    names
        .iter()
        .find_map(|name| fields.iter().find(|(key, value)| !value.is_null() && spells(key, name)))
        .map(|(_, value)| value)
}

pub(super) fn text(object: &Value, names: &[&str]) -> Option<String> {
    label(field(object, names)?)
}

/// A value as text. Of a list it is the first, and of an object the part that names it.
pub(super) fn label(value: &Value) -> Option<String> {
    let value = value.get(0).unwrap_or(value);
    let value = field(value, &["src", "name", "title", "label", "code", "url", "en"]).unwrap_or(value);
    value.as_number().map(ToString::to_string).or_else(|| tidy(value.as_str()?))
}
