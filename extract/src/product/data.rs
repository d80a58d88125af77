//! The JSON that a product page loads to show its product.

use rust_decimal::Decimal;
use serde_json::Value;

use super::page::Page;
use super::{choose, fill, finish, schema};
use crate::html::{MAX_JSON_BYTES, MAX_JSON_OBJECTS};
use crate::words::tidy;
use crate::{Availability, Condition, Context, Error, Offer, Source, gtin, html, price};

const MAX_VARIANTS: usize = 10_000;
/// The keys under which an API wraps its answer.
const ENVELOPES: [&str; 8] =
    ["product", "data", "result", "item", "article", "props", "pageprops", "payload"];

/// Offers in schema.org-shaped JSON, in Shopify's `/products/handle.js`, or in an object whose fields
/// are plainly named.
pub fn from_data(bytes: &[u8], context: &Context) -> Result<Vec<Offer>, Error> {
    if bytes.len() > MAX_JSON_BYTES || html::most_objects(bytes) > MAX_JSON_OBJECTS {
        let size = MAX_JSON_BYTES >> 20;
        return Err(Error::Limit(format!(
            "product data of more than {size} MiB or {MAX_JSON_OBJECTS} objects"
        )));
    }
    let root: Value = serde_json::from_str(&html::decode(bytes, context))
        .map_err(|error| Error::Malformed(format!("product data is not readable JSON: {error}")))?;
    let page = Page::at(context);
    let mut product = &root;
    loop {
        let reading =
            choose::read(schema::products(std::slice::from_ref(product), &page, Source::PageData)?, &page);
        let mut offers = if reading.offers.is_empty() { reading.listed } else { reading.offers };
        if offers.is_empty() {
            offers = plain_offers(product, &page)?;
        }
        let inner = match product.as_array().map(Vec::as_slice) {
            Some([only]) => Some(only),
            _ => field(product, &ENVELOPES),
        };
        match inner {
            Some(inner) if offers.is_empty() => product = inner,
            _ => return Ok(finish(offers, &page)),
        }
    }
}

fn plain_offers(product: &Value, page: &Page) -> Result<Vec<Offer>, Error> {
    let variants =
        field(product, &["variants", "variations"]).and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    if variants.len() > MAX_VARIANTS {
        return Err(Error::Limit(format!("a product with more than {MAX_VARIANTS} variants")));
    }
    // Shopify's `.js` has whole numbers of hundredths; its `.json` has decimal strings.
    let is_shopify = product["handle"].is_string()
        && variants.first().is_some_and(|variant| variant.get("option1").is_some());
    let mut whole = plain_offer(product, page, is_shopify);
    if is_shopify && whole.url.is_none() {
        whole.url = text(product, &["handle"])
            .and_then(|handle| page.resolve(&format!("/products/{handle}")))
            .map(String::from);
    }
    let common = Offer { was_price: None, availability: None, ..schema::shared(&whole) };
    let variants = variants.iter().map(|variant| {
        let mut offer = plain_offer(variant, page, is_shopify);
        offer.name = schema::variant_name(whole.name.as_deref(), offer.name);
        if let (true, Some(url), Some(id)) = (is_shopify, &whole.url, variant["id"].as_u64()) {
            offer.url = Some(format!("{}?variant={id}", url.split('?').next().unwrap_or(url)));
        }
        fill(&mut offer, &common);
        offer
    });
    // A price alone could be a delivery's or a basket's.
    let is_offer = |offer: &Offer| {
        offer.price.is_some() && (offer.name.is_some() || offer.sku.is_some() || offer.gtin.is_some())
    };
    let offers: Vec<Offer> = variants.filter(is_offer).collect();
    Ok(if offers.is_empty() && is_offer(&whole) { vec![whole] } else { offers })
}

fn plain_offer(object: &Value, page: &Page, in_hundredths: bool) -> Offer {
    // Money may stand in an object of its own, with its currency.
    let money = field(object, &["price", "prices", "pricing"]).filter(|money| money.is_object());
    let amount = |names: &[&str]| {
        let holder =
            [money, Some(object)].into_iter().flatten().find(|holder| field(holder, names).is_some())?;
        let value = field(holder, names)?;
        let amount = price::in_markup(&scalar(field(value, &["amount", "value"]).unwrap_or(value))?)?;
        let places = match field(holder, &["currencyminorunit"]).and_then(Value::as_u64) {
            Some(places) => u32::try_from(places).ok()?,
            None => {
                if in_hundredths && value.is_u64() {
                    2
                } else {
                    0
                }
            }
        };
        Decimal::try_from_i128_with_scale(amount.mantissa(), amount.scale().checked_add(places)?)
            .ok()
            .filter(|amount| !amount.is_zero())
    };
    let price = [&["saleprice"][..], &["currentprice", "finalprice", "current"], &["price"]]
        .into_iter()
        .find_map(amount);
    let price = price.or_else(|| money.and_then(|_| amount(&["amount", "value"])));
    let former = [
        &["compareatprice", "wasprice", "oldprice", "originalprice", "regularprice", "listprice"][..],
        &["price"],
    ];
    let currency = [money, Some(object)]
        .into_iter()
        .flatten()
        .find_map(|holder| text(holder, &["currency", "currencycode", "pricecurrency"]));
    let address = |names: &[&str]| page.resolve(&text(object, names)?).map(String::from);
    Offer {
        name: text(object, &["name", "title", "productname"]),
        price,
        currency: currency.and_then(|code| price::currency(&code)).map(String::from),
        was_price: former.into_iter().filter_map(amount).find(|&was| price.is_some_and(|price| was > price)),
        sku: text(object, &["sku", "articlenumber"]),
        gtin: ["gtin", "gtin13", "ean", "barcode", "upc"]
            .iter()
            .find_map(|name| gtin::parse(&text(object, &[name])?)),
        brand: text(object, &["brand", "vendor", "manufacturer"]),
        model: text(object, &["mpn", "model"]),
        item_id: text(object, &["id", "productid"]),
        availability: stock(object),
        condition: text(object, &["condition"]).as_deref().and_then(Condition::named),
        vat_included: field(object, &["vatincluded", "taxincluded", "taxesincluded"])
            .and_then(Value::as_bool),
        url: address(&["url", "permalink"]),
        image_url: address(&["imageurl", "image", "featuredimage", "images"]),
        source: Some(Source::PageData),
        ..Offer::default()
    }
}

fn stock(object: &Value) -> Option<Availability> {
    let in_stock = match field(
        object,
        &["availability", "stockstatus", "instock", "isinstock", "available", "stock"],
    )? {
        Value::Bool(in_stock) => *in_stock,
        Value::Number(count) => count.as_f64()? > 0.0,
        other => return Availability::named(other.as_str()?),
    };
    Some(if in_stock { Availability::InStock } else { Availability::OutOfStock })
}

/// The first of some lower-case names, in any spelling: `salePrice`, `sale_price`.
fn field<'a>(object: &'a Value, names: &[&str]) -> Option<&'a Value> {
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

fn text(object: &Value, names: &[&str]) -> Option<String> {
    let value = field(object, names)?;
    let value = value.get(0).unwrap_or(value);
    scalar(field(value, &["src", "code", "name", "url"]).unwrap_or(value))
}

fn scalar(value: &Value) -> Option<String> {
    value.as_number().map(ToString::to_string).or_else(|| tidy(value.as_str()?))
}
