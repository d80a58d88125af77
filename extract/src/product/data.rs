//! The JSON that a product page loads to show its product.

use serde_json::Value;

use super::page::Page;
use super::{choose, finish, plain, schema};
use crate::html::{MAX_JSON_BYTES, MAX_JSON_OBJECTS};
use crate::{Context, Error, Offer, Source, html};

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
            offers = plain::offers(product, &page, None)?;
        }
        let inner = match product.as_array().map(Vec::as_slice) {
            Some([only]) => Some(only),
            _ => plain::field(product, &ENVELOPES),
        };
        match inner {
            Some(inner) if offers.is_empty() => product = inner,
            _ => return Ok(finish(offers, &page)),
        }
    }
}
