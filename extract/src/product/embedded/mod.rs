//! The data that a page carries for its own scripts. No script is run.

mod literal;
mod packed;
mod product;

use serde_json::{Value, json};

pub(super) use product::offers;

use super::page::Page;
use crate::{html, pattern};

/// What one page's data may grow to, in values. A long string counts for one in every 32 bytes.
const MAX_VALUES: usize = 1_000_000;
/// JSON inside a string inside JSON is read this many times over.
const MOST_LAYERS: usize = 3;

/// Every piece of data on a page, unpacked.
#[derive(Default)]
pub(super) struct State {
    pub roots: Vec<Value>,
    pub is_over_limit: bool,
}

impl State {
    /// Data that names no price is passed over, unless `everything` is asked for.
    pub fn read(page: &Page, everything: bool) -> Self {
        let is_wanted = |text: &str| {
            everything
                || pattern!(r"(?i-u)price|amount|preis|pris|prix|precio|prezzo|prijs|cena").is_match(text)
        };
        let (mut roots, mut stream, mut allowance) = (Vec::new(), String::new(), Allowance(MAX_VALUES));
        for tag in html::tags(page.text) {
            for (name, value) in tag.attributes().filter(|(_, value)| value.starts_with(['{', '['])) {
                let data = is_wanted(value).then(|| allowance.parse(&html::unescape(value))).flatten();
                roots.extend(data.map(|data| json!({ name: data })));
            }
            if !tag.is("script") || html::is_json_ld(&tag) {
                continue;
            }
            if tag.text.contains("__next_f") {
                // One row may be cut across several scripts.
                let pushed = literal::all(tag.text, &mut allowance);
                stream.extend(pushed.iter().filter(|part| part[0] == 1).filter_map(|part| part[1].as_str()));
            } else if is_wanted(tag.text) {
                match allowance.parse(tag.text) {
                    Some(data) => roots.push(data),
                    None => roots.extend(literal::all(tag.text, &mut allowance)),
                }
            }
        }
        if is_wanted(&stream) {
            roots.push(packed::stream_rows(&stream, &mut allowance));
        }
        roots.iter_mut().for_each(|root| unpack(root, 0, &mut allowance));
        Self { roots, is_over_limit: allowance.0 == 0 }
    }

    /// The schema.org blocks that a script would add to the page.
    pub fn json_ld(&self) -> Vec<Value> {
        let mut blocks = Vec::new();
        walk(&self.roots, |value| {
            let is_block = value.get("@context").is_some();
            blocks.extend(is_block.then(|| value.clone()));
            !is_block
        });
        blocks
    }
}

/// Replaces JSON that is written inside a string, and flattened lists, with what they stand for.
fn unpack(value: &mut Value, layers: usize, allowance: &mut Allowance) {
    let unpacked = match &*value {
        _ if layers == MOST_LAYERS => None,
        Value::String(text) if text.trim_start().starts_with(['{', '[']) => allowance.parse(text),
        list => packed::unflatten(list, allowance),
    };
    match (unpacked, value) {
        (Some(unpacked), value) => {
            *value = unpacked;
            unpack(value, layers + 1, allowance);
        }
        (_, Value::Array(items)) => items.iter_mut().for_each(|item| unpack(item, layers, allowance)),
        (_, Value::Object(fields)) => fields.values_mut().for_each(|field| unpack(field, layers, allowance)),
        _ => {}
    }
}

/// Visits values in the order of the text. `enters` says whether to look inside one.
fn walk<'a>(roots: &'a [Value], mut enters: impl FnMut(&'a Value) -> bool) {
    let mut pending: Vec<&Value> = roots.iter().rev().collect();
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) if enters(value) => pending.extend(items.iter().rev()),
            Value::Object(fields) if enters(value) => pending.extend(fields.values().rev()),
            _ => {}
        }
    }
}

/// How many more values may be made. References let a small text stand for a huge tree.
struct Allowance(usize);

impl Allowance {
    fn spend(&mut self, values: usize) -> bool {
        self.0 = self.0.saturating_sub(values);
        self.0 > 0
    }

    fn parse(&mut self, text: &str) -> Option<Value> {
        let values = memchr::memchr3_iter(b',', b'{', b'[', text.as_bytes()).count();
        let is_json = text.trim_start().starts_with(['{', '[', '"']);
        (is_json && self.spend(values)).then(|| serde_json::from_str(text).ok())?
    }

    fn copy(&mut self, value: &Value) -> Value {
        let mut values = value.as_str().map_or(0, |text| text.len() / 32);
        if self.0 > 0 {
            walk(std::slice::from_ref(value), |part| {
                values += part
                    .as_array()
                    .map(Vec::len)
                    .or(part.as_object().map(|fields| fields.len()))
                    .unwrap_or(0);
                true
            });
        }
        if self.spend(values) { value.clone() } else { Value::Null }
    }
}
