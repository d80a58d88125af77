//! schema.org Menu, in JSON-LD and microdata.

use std::collections::{HashMap, HashSet};

use scraper::{ElementRef, Html};
use serde_json::{Map, Value};

use crate::{Context, Offer, Source, html, price};

const MAX_DEPTH: usize = 64;

pub(super) fn offers(source: &str, page: &Html, context: &Context) -> Vec<Offer> {
    let found = read(&Value::Array(html::json_ld(source)), context);
    if found.iter().any(|offer| offer.price.is_some()) {
        return found;
    }
    let mut microdata = Map::new();
    collect_microdata(page.root_element(), &mut microdata, 0);
    read(&Value::Object(microdata), context)
}

/// Gives microdata the shape of JSON-LD.
fn collect_microdata(parent: ElementRef, item: &mut Map<String, Value>, depth: usize) {
    for element in parent.child_elements().filter(|_| depth < MAX_DEPTH) {
        let value = if element.attr("itemscope").is_some() {
            let mut inner = Map::from_iter([("@type".to_owned(), element.attr("itemtype").into())]);
            collect_microdata(element, &mut inner, depth + 1);
            Value::Object(inner)
        } else {
            collect_microdata(element, item, depth + 1);
            if element.attr("itemprop").is_none() {
                continue;
            }
            element.attr("content").map_or_else(|| element.text().collect(), str::to_owned).into()
        };
        let property = element.attr("itemprop").and_then(|names| names.split_whitespace().next());
        if let Value::Array(values) =
            item.entry(property.unwrap_or("@graph")).or_insert(Value::Array(Vec::new()))
        {
            values.push(value);
        }
    }
}

fn read(root: &Value, context: &Context) -> Vec<Offer> {
    let mut reader = Reader { context, by_id: HashMap::new(), visited: HashSet::new(), offers: Vec::new() };
    let mut sections = Vec::new();
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        if let Some(id) = node["@id"].as_str().filter(|_| node.as_object().is_some_and(|keys| keys.len() > 1))
        {
            reader.by_id.insert(id, node);
        }
        if is(node, "MenuSection") {
            sections.push(node);
        }
        pending.extend(children(node).into_iter().rev());
    }
    // Sections first, so that a dish which is defined apart from its section still gets it.
    for node in sections.into_iter().chain([root]) {
        reader.walk(node, None, 0);
    }
    reader.offers
}

struct Reader<'a> {
    context: &'a Context,
    by_id: HashMap<&'a str, &'a Value>,
    visited: HashSet<*const Value>,
    offers: Vec<Offer>,
}

impl<'a> Reader<'a> {
    fn resolve(&self, node: &'a Value) -> &'a Value {
        node["@id"].as_str().and_then(|id| self.by_id.get(id).copied()).unwrap_or(node)
    }

    fn walk(&mut self, node: &'a Value, section: Option<&str>, depth: usize) {
        let node = self.resolve(node);
        if depth > MAX_DEPTH || !self.visited.insert(node) {
            return;
        }
        let own = text(&node["name"]).filter(|_| is(node, "MenuSection"));
        if is(node, "MenuItem") {
            self.dish(node, section);
        }
        for child in children(node) {
            self.walk(child, own.as_deref().or(section), depth + 1);
        }
    }

    fn dish(&mut self, item: &'a Value, section: Option<&str>) {
        let Some(name) = text(&item["name"]) else { return };
        let dish = Offer {
            name: Some(name),
            section: section.map(str::to_owned),
            url: self.context.url.as_ref().map(ToString::to_string),
            source: Some(Source::MenuMarkup),
            ..Offer::default()
        };
        let before = self.offers.len();
        for offer in each(&item["offers"]).iter().chain([item]) {
            let offer = self.resolve(offer);
            let specification = each(&offer["priceSpecification"]).first().unwrap_or(&Value::Null);
            let field = |key: &str| text(&offer[key]).or_else(|| text(&specification[key]));
            let Some(written) = field("price").or_else(|| field("lowPrice")) else { continue };
            let printed = price::parse(&written);
            let amount = price::machine(&written).or(printed.as_ref().map(|price| price.amount));
            let currency = field("priceCurrency").map(|code| code.to_uppercase());
            self.offers.push(Offer {
                price: amount.filter(|amount| amount.is_sign_positive() && !amount.is_zero()),
                currency: currency
                    .or_else(|| printed?.currency.map(str::to_owned))
                    .or_else(|| self.context.currency.clone()),
                from_price: field("price").is_none().then_some(true),
                quantity: text(&offer["name"]).filter(|label| Some(label) != dish.name.as_ref()),
                ..dish.clone()
            });
        }
        if self.offers.len() == before {
            self.offers.push(dish);
        }
    }
}

fn children(node: &Value) -> Vec<&Value> {
    match node {
        Value::Array(values) => values.iter().collect(),
        Value::Object(values) => values.values().collect(),
        _ => Vec::new(),
    }
}

fn each(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn is(node: &Value, kind: &str) -> bool {
    each(&node["@type"])
        .iter()
        .filter_map(Value::as_str)
        .any(|name| name.rsplit(['/', ':']).next() == Some(kind))
}

fn text(value: &Value) -> Option<String> {
    let value = each(value).first()?;
    match value.get("@value").unwrap_or(value) {
        Value::String(text) => {
            Some(text.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
        }
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}
