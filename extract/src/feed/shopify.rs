//! Shopify's `/products.json`.

use serde_json::Value;

use super::dialect::Field;
use super::json::text;
use super::names::common_field;
use super::{Outcome, amount, link};
use crate::{Availability, Context, Offer, gtin, price};

/// The shop's base currency from its `/meta.json`; the product list states none.
pub fn shopify_currency(meta_json: &[u8]) -> Option<String> {
    let meta: Value = serde_json::from_str(&encoding_rs::UTF_8.decode(meta_json).0).ok()?;
    price::currency(meta["currency"].as_str()?).map(str::to_owned)
}

pub(super) fn offers(product: &Value, context: &Context) -> impl Iterator<Item = Outcome> {
    product["variants"].as_array().into_iter().flatten().map(move |variant| offer(product, variant, context))
}

fn offer(product: &Value, variant: &Value, context: &Context) -> Outcome {
    let id = text(&variant["id"]).ok_or("a variant has no id")?;
    let option = text(&variant["title"]).filter(|title| title != "Default Title");
    let is_variant = option.is_some();
    let image = text(&variant["featured_image"]["src"]).or_else(|| text(&product["images"][0]["src"]));
    let stated = variant["price_currency"].as_str().and_then(price::currency);
    let chosen = |field| {
        let mut names = product["options"].as_array()?.iter().map(|option| option["name"].as_str());
        let position = names.position(|name| name.and_then(common_field) == Some(field))?;
        text(&variant[format!("option{}", position + 1)])
    };
    Ok(Offer {
        name: text(&product["title"]).map(|title| match option {
            Some(option) => format!("{title} - {option}"),
            None => title,
        }),
        price: Some(amount(&text(&variant["price"]).ok_or("a variant has no price")?)?),
        currency: stated.or(context.currency.as_deref()).map(str::to_owned),
        was_price: text(&variant["compare_at_price"]).and_then(|was| price::machine(&was)),
        sku: text(&variant["sku"]),
        gtin: text(&variant["barcode"]).and_then(|code| gtin::parse(&code)),
        brand: text(&product["vendor"]),
        availability: variant["available"]
            .as_bool()
            .map(|available| if available { Availability::InStock } else { Availability::OutOfStock }),
        url: text(&product["handle"]).and_then(|handle| variant_url(&handle, &id, context)),
        item_id: Some(id),
        image_url: image.and_then(|url| link(&url, context)),
        size: chosen(Field::Size),
        colour: chosen(Field::Colour),
        parent: text(&product["id"]).filter(|_| is_variant),
        ..Offer::default()
    })
}

/// Keeps a market's prefix, as in `/en/products.json`, and drops a collection's.
fn variant_url(handle: &str, id: &str, context: &Context) -> Option<String> {
    let mut url = context.url.clone()?;
    let folder = url.path().strip_suffix("/products.json").unwrap_or("");
    let market = folder.split("/collections/").next().unwrap_or("").to_owned();
    url.set_path(&market);
    url.path_segments_mut().ok()?.pop_if_empty().extend(["products", handle]);
    url.query_pairs_mut().clear().append_pair("variant", id);
    url.set_fragment(None);
    Some(url.into())
}
