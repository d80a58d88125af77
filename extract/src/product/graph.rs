//! schema.org data as a graph: any value may be a list or a reference, and names may carry a prefix.

use std::cell::Cell;
use std::collections::HashMap;

use rust_decimal::Decimal;
use serde_json::Value;

use crate::words::{local_name, tidy};
use crate::{Error, price};

/// References let a small document describe a huge tree, so reading is metered.
const MAX_STEPS: usize = 5_000_000;
/// What making one offer counts for, so that the meter bounds memory too.
const OFFER_STEPS: usize = 200;

pub(crate) struct Graph<'a> {
    by_id: HashMap<&'a str, &'a Value>,
    steps: Cell<usize>,
}

/// A value in a graph.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    graph: &'a Graph<'a>,
    pub value: &'a Value,
}

impl<'a> Graph<'a> {
    pub fn new(roots: &'a [Value]) -> Self {
        let mut by_id = HashMap::new();
        let mut pending: Vec<&Value> = roots.iter().collect();
        while let Some(value) = pending.pop() {
            match value {
                Value::Array(items) => pending.extend(items),
                Value::Object(fields) => {
                    if let Some(id) = value["@id"].as_str().filter(|_| !is_reference(value)) {
                        by_id.insert(id, value);
                    }
                    pending.extend(fields.values());
                }
                _ => {}
            }
        }
        Self { by_id, steps: Cell::new(0) }
    }

    fn node(&'a self, value: &'a Value) -> Node<'a> {
        let target = value["@id"].as_str().filter(|_| is_reference(value)).and_then(|id| self.by_id.get(id));
        Node { graph: self, value: target.unwrap_or(&value) }
    }

    /// The nodes of a document's blocks, each of which may be a list.
    pub fn roots(&'a self, blocks: &'a [Value]) -> impl Iterator<Item = Node<'a>> {
        blocks.iter().flat_map(items).map(|root| self.node(root))
    }

    /// Whether there is still time for this much work.
    fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get() + steps);
        self.steps.get() <= MAX_STEPS
    }

    pub fn finish(&self) -> Result<(), Error> {
        self.spend(0).then_some(()).ok_or_else(|| Error::Limit("markup with too many parts".into()))
    }
}

fn is_reference(value: &Value) -> bool {
    value.as_object().is_some_and(|fields| fields.keys().all(|key| key == "@id" || key == "@type"))
}

impl<'a> Node<'a> {
    /// Every value of a property.
    pub fn all(self, name: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
        let fields = self.value.as_object().filter(|fields| self.graph.spend(fields.len()));
        let is_named = |key: &str| {
            key.len().checked_sub(name.len()).and_then(|at| key.split_at_checked(at)).is_some_and(
                |(prefix, rest)| {
                    rest.eq_ignore_ascii_case(name) && (prefix.is_empty() || prefix.ends_with([':', '/']))
                },
            )
        };
        let value = fields.and_then(|fields| fields.iter().find(|(key, _)| is_named(key)));
        let values = value.into_iter().flat_map(|(_, value)| items(value)).flat_map(items);
        values
            .take_while(move |_| self.graph.spend(1))
            .filter(|value| !value.is_null())
            .map(move |value| self.graph.node(value))
    }

    pub fn first(self, name: &str) -> Option<Node<'a>> {
        self.all(name).next()
    }

    pub fn is_a(self, types: &[&str]) -> bool {
        let mut own = self.all("@type").chain(self.all("type")).filter_map(|kind| kind.value.as_str());
        own.any(|kind| types.iter().any(|wanted| local_name(kind).eq_ignore_ascii_case(wanted)))
    }

    /// The text of the first of these properties that has one; for an object, its name.
    pub fn text(self, names: &[&str]) -> Option<String> {
        let mut values = names.iter().flat_map(|name| self.all(name));
        values.find_map(|node| {
            node.scalar().or_else(|| {
                ["@value", "name", "@id"].iter().find_map(|key| {
                    // An identifier stands for a value only in schema.org's own enumerations.
                    node.first(key)?.scalar().filter(|text| *key != "@id" || text.contains("schema.org"))
                })
            })
        })
    }

    pub fn scalar(self) -> Option<String> {
        match self.value {
            Value::String(text) if self.graph.spend(text.len() / 16) => tidy(text),
            Value::Number(_) | Value::Bool(_) => Some(self.value.to_string()),
            _ => None,
        }
    }

    /// An address given as text or as an object.
    pub fn address(self, name: &str) -> Option<String> {
        self.all(name).find_map(|node| {
            node.scalar().or_else(|| {
                ["contentUrl", "url", "src", "@id"].iter().find_map(|key| node.first(key)?.scalar())
            })
        })
    }

    pub fn flag(self, name: &str) -> Option<bool> {
        match local_name(&self.text(&[name])?).to_ascii_lowercase().as_str() {
            "true" | "1" => Some(true),
            "false" | "0" => Some(false),
            _ => None,
        }
    }

    /// A price. Two that differ give none.
    pub fn amount(self, name: &str) -> Option<Decimal> {
        let mut amounts = self.all(name).filter_map(|node| {
            // Salesforce Commerce Cloud puts its whole price object here.
            let node = node.first("sales").unwrap_or(node);
            node.scalar().or_else(|| node.text(&["@value", "value"])).as_deref().and_then(price::in_markup)
        });
        amounts.next().filter(|first| amounts.all(|other| other == *first))
    }

    /// The currency that it states, or that is written into its price.
    pub fn currency(self) -> Option<&'static str> {
        let stated = self.text(&["priceCurrency", "currency"]).and_then(|code| price::currency(&code));
        stated.or_else(|| price::parse(&self.text(&["price"])?)?.currency)
    }

    /// Whether there is still time and room to make an offer of it.
    pub fn spend_on_offer(self) -> bool {
        self.graph.spend(OFFER_STEPS)
    }

    /// The values of all its properties.
    pub fn children(self) -> impl Iterator<Item = Node<'a>> {
        let values = self.value.as_object().into_iter().flat_map(|fields| fields.values());
        values
            .flat_map(items)
            .take_while(move |_| self.graph.spend(1))
            .map(move |value| self.graph.node(value))
    }
}

/// A list's items, or a lone value. PHP writes a list that has gained a named key as an object.
fn items(value: &Value) -> impl Iterator<Item = &Value> {
    let numbered = (0..).map_while(|index: usize| value.get(index.to_string()));
    let is_list = value.get("0").is_some();
    let plain = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    plain.iter().filter(move |_| !is_list).chain(is_list.then_some(numbered).into_iter().flatten())
}
