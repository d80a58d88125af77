//! The shop APIs' JSON, one product in memory at a time.

use std::fmt;
use std::io::{BufReader, Read};

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::{Output, bounded, not_a_feed, shopify, woocommerce};
use crate::format::{Allowance, json_error};
use crate::{Context, Error, Source};

pub(super) fn read(text: impl Read, context: &Context, output: &mut Output) -> Result<(), Error> {
    let allowance = Allowance::per_item();
    let mut parser = serde_json::Deserializer::from_reader(BufReader::new(allowance.guard(text)));
    let mut answer = Answer { context, output, allowance, source: Source::Woocommerce, recognised: false };
    answer.deserialize(&mut parser).and_then(|()| parser.end()).map_err(json_error)?;
    if !answer.recognised {
        return Err(not_a_feed("it is JSON, but neither Shopify's nor WooCommerce's products"));
    }
    Ok(())
}

/// A field's text or number, unless it is empty.
pub(super) fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(bounded(text.trim())).filter(|text| !text.is_empty()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// WooCommerce answers with a list or one product, and Shopify with a list under `products`.
struct Answer<'a, 'b> {
    context: &'a Context,
    output: &'a mut Output<'b>,
    allowance: Allowance,
    source: Source,
    recognised: bool,
}

impl Answer<'_, '_> {
    fn product(&mut self, product: &Value) {
        self.output.summary.source = self.source;
        match self.source {
            Source::Shopify if product["variants"].is_array() => {
                self.output.item(shopify::offers(product, self.context))
            }
            Source::Woocommerce if product["prices"].is_object() => {
                self.output.summary.has_variations |= woocommerce::has_variations(product);
                self.output.item([woocommerce::offer(product, self.context)]);
            }
            _ => return self.output.item([Err("it is not a product with prices".into())]),
        }
        self.recognised = true;
    }
}

impl<'de> DeserializeSeed<'de> for &mut Answer<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        match self.source {
            Source::Shopify => parser.deserialize_seq(self),
            _ => parser.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for &mut Answer<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of products")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        self.output.summary.source = self.source;
        while let Some(product) = list.next_element::<Value>()? {
            self.allowance.renew();
            self.product(&product);
        }
        // An empty page ends a listing.
        self.recognised |= self.output.summary.items == 0;
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let mut rest = Map::new();
        while let Some(key) = object.next_key::<String>()? {
            if key != "products" {
                rest.insert(key, object.next_value()?);
            } else if self.source == Source::Shopify {
                return Err(de::Error::duplicate_field("products"));
            } else {
                self.source = Source::Shopify;
                object.next_value_seed(&mut *self)?;
            }
        }
        if let Some(product) = rest.get("product").filter(|product| product["variants"].is_array()) {
            self.source = Source::Shopify;
            self.product(product);
        } else if self.source == Source::Woocommerce && rest.contains_key("prices") {
            self.product(&Value::Object(rest));
        }
        Ok(())
    }
}
