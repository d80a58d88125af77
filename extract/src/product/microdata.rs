//! Microdata, rewritten as the JSON-LD that says the same.

use std::collections::HashMap;

use scraper::{ElementRef, Html};
use serde_json::{Map, Value};

use super::visible::{Traits, short_text};
use crate::words::local_name;
use crate::{Error, price};

const MAX_ITEM_DEPTH: usize = 24;
/// `itemref` can name one element many times, so visits are counted.
const MAX_VISITS: usize = 2_000_000;
const MAX_VALUE_BYTES: usize = 1000;

/// The page's top-level items.
pub(crate) fn items(document: &Html) -> Result<Vec<Value>, Error> {
    let elements = || document.root_element().descendent_elements();
    let mut reader = Reader { by_id: HashMap::new(), visits: 0, items: Vec::new() };
    if elements().any(|element| element.attr("itemref").is_some()) {
        reader.by_id = elements().filter_map(|element| Some((element.attr("id")?, element))).collect();
    }
    reader.collect(vec![document.root_element()], None, 0);
    if reader.visits > MAX_VISITS {
        return Err(Error::Limit("microdata with too many parts".into()));
    }
    Ok(reader.items)
}

struct Reader<'a> {
    by_id: HashMap<&'a str, ElementRef<'a>>,
    visits: usize,
    items: Vec<Value>,
}

impl<'a> Reader<'a> {
    fn item(&mut self, element: ElementRef<'a>, depth: usize) -> Value {
        let referenced = element.attr("itemref").unwrap_or_default().split_ascii_whitespace();
        let mut pending: Vec<_> =
            element.child_elements().chain(referenced.filter_map(|id| self.by_id.get(id).copied())).collect();
        pending.reverse();
        self.visits += pending.len();
        let mut properties = self.collect(pending, Some(element), depth + 1);
        properties.insert("@type".into(), types(element).collect());
        properties.into()
    }

    /// Reads the properties under some elements, given last first, without entering nested items.
    fn collect(
        &mut self,
        mut pending: Vec<ElementRef<'a>>,
        owner: Option<ElementRef>,
        depth: usize,
    ) -> Map<String, Value> {
        let mut properties = Map::new();
        let in_product = owner.is_some_and(|owner| types(owner).any(|kind| kind == "Product"));
        let in_list = owner.is_some_and(|owner| types(owner).any(|kind| kind == "ItemList"));
        while let Some(element) = pending.pop() {
            self.visits += 1;
            if self.visits > MAX_VISITS || depth > MAX_ITEM_DEPTH {
                break;
            }
            let mut name = element.attr("itemprop").and_then(|names| {
                // Of several names, the one that matters here is the price, else the first.
                let mut names = names.split_ascii_whitespace().map(local_name);
                names.clone().find(|name| *name == "price").or(names.next())
            });
            let is_item = element.attr("itemscope").is_some() || element.attr("itemtype").is_some();
            if is_item && !is_leaf(element) {
                let is = |wanted: &[&str]| types(element).any(|kind| wanted.contains(&kind));
                let (is_offer, is_product) = (is(&["Offer", "AggregateOffer"]), is(&["Product"]));
                if (is_offer || is_product) && !in_list && self.is_recommendation(element) {
                    continue;
                }
                name = name
                    .or((in_product && is_offer).then_some("offers"))
                    .or((in_list && is_product).then_some("itemListElement"));
                let item = self.item(element, depth);
                match name.filter(|_| owner.is_some()) {
                    Some(name) => add(&mut properties, name, item, false),
                    None => self.items.push(item),
                }
                continue;
            }
            if let Some(name) =
                name.filter(|name| owner.is_some() && !matches!(*name, "description" | "reviewBody"))
            {
                self.visits += 50;
                if let Some(value) = value(element, name) {
                    // Breadcrumbs without a scope of their own leak names into the product.
                    add(&mut properties, name, value.into(), element.value().name() == "h1");
                }
            }
            pending.extend(element.children().rev().filter_map(ElementRef::wrap));
        }
        properties
    }

    /// Whether an item stands in a nearby box of other products.
    fn is_recommendation(&mut self, item: ElementRef) -> bool {
        self.visits += 50;
        let boxes = item.ancestors().filter_map(ElementRef::wrap).take(6);
        let mut boxes = boxes.take_while(|element| {
            element.attr("itemscope").is_none() && !matches!(element.value().name(), "body" | "main")
        });
        boxes.any(|element| Traits::names_recommendations(element))
            && !item.descendent_elements().take(500).any(|element| element.value().name() == "h1")
    }
}

fn types(element: ElementRef<'_>) -> impl Iterator<Item = &str> {
    element.attr("itemtype").unwrap_or_default().split_ascii_whitespace().take(8).map(local_name)
}

/// A `<meta>` or `<link>` holds a value even when it is given a type.
fn is_leaf(element: ElementRef) -> bool {
    matches!(element.value().name(), "meta" | "link")
}

fn add(properties: &mut Map<String, Value>, name: &str, value: Value, first: bool) {
    if let Value::Array(values) = properties.entry(name).or_insert_with(|| Value::Array(Vec::new())) {
        values.push(value);
        if first {
            let last = values.len() - 1;
            values.swap(0, last);
        }
    }
}

fn value(element: ElementRef, name: &str) -> Option<String> {
    let is_price = ["price", "lowPrice", "highPrice"].iter().any(|price| price.eq_ignore_ascii_case(name));
    let is_struck =
        || element.ancestors().take(2).filter_map(ElementRef::wrap).chain([element]).any(Traits::is_struck);
    if is_price && is_struck() {
        return None;
    }
    let is_label = matches!(name, "name" | "brand" | "manufacturer" | "sku" | "mpn" | "model");
    let attribute = match element.value().name() {
        "a" | "link" | "area" if !is_label && !is_price => "href",
        "img" | "source" if element.attr("data-src").is_some() => "data-src",
        "img" | "source" if !is_label => "src",
        "data" | "meter" | "input" => "value",
        "time" => "datetime",
        _ => "content",
    };
    let stated = ["content", attribute]
        .into_iter()
        .find_map(|name| element.attr(name).filter(|value| !value.trim().is_empty()));
    let stated = stated.map(|value| &value[..value.floor_char_boundary(MAX_VALUE_BYTES)]);
    if let Some(value) = stated.filter(|value| !is_price || price::in_markup(value.trim()).is_some()) {
        return Some(value.into());
    }
    let text = stated.map_or_else(|| short_text(element, is_price), String::from);
    if !is_price {
        return Some(text);
    }
    // Text is written for people: `1.249 €` is over a thousand.
    let price = price::parse(&text).filter(|_| !text.trim_start().starts_with('-'))?;
    // A lower amount after it may be the real price, a saving or a net price.
    if price::scan(&text).any(|other| other.marked && other.price.amount < price.amount) {
        return None;
    }
    Some(match price.currency {
        Some(code) if price.amount.scale() != 3 => format!("{} {code}", price.amount),
        _ => price.amount.to_string(),
    })
}
