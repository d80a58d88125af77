//! The forms in which frameworks pack their state so that no value is written twice.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::Allowance;

const MAX_DEPTH: usize = 64;
/// How many references are followed from a product: to its variant, to that one's price, and so on.
const MOST_REFERENCES: usize = 4;

/// Rebuilds a value from a flat list in which objects and lists hold positions, as Nuxt 3 and SvelteKit
/// (devalue) and React Router (turbo-stream) write it. `None` if this is no such list.
pub(super) fn unflatten(value: &Value, allowance: &mut Allowance) -> Option<Value> {
    let items = value.as_array()?;
    let mut objects = items.iter().filter_map(Value::as_object).peekable();
    let is_flat = items.iter().any(Value::is_string)
        && objects.peek().is_some()
        && objects.flat_map(Map::values).all(Value::is_i64);
    is_flat.then(|| rebuild(items, &0.into(), &mut Vec::new(), allowance))
}

fn rebuild(items: &[Value], position: &Value, open: &mut Vec<usize>, allowance: &mut Allowance) -> Value {
    let position = position.as_u64().and_then(|position| usize::try_from(position).ok());
    let Some(position) =
        position.filter(|at| *at < items.len() && open.len() < MAX_DEPTH && !open.contains(at))
    else {
        return Value::Null;
    };
    if !allowance.spend(1) {
        return Value::Null;
    }
    open.push(position);
    let mut inner = |position: &Value| rebuild(items, position, open, allowance);
    let value = match &items[position] {
        Value::Object(fields) => {
            // turbo-stream gives a key as a position too: `_5`.
            let named = |key: &str| items.get(key.strip_prefix('_')?.parse::<usize>().ok()?)?.as_str();
            fields.iter().map(|(key, at)| (named(key).unwrap_or(key), inner(at))).collect()
        }
        Value::Array(list) => match list.as_slice() {
            // A wrapper, such as `["Reactive", 7]`.
            [Value::String(_), at] => inner(at),
            _ => list.iter().filter(|at| at.is_number()).map(inner).collect(),
        },
        scalar => allowance.copy(scalar),
    };
    open.pop();
    value
}

/// The rows of a React Server Components stream, by their ids. A row is `id:JSON` on a line, or
/// `id:Tlength,text`.
pub(super) fn stream_rows(mut stream: &str, allowance: &mut Allowance) -> Value {
    let mut rows = Map::new();
    while let Some((id, rest)) = stream.split_once(':') {
        let text = rest.strip_prefix('T').and_then(|rest| {
            let (length, rest) =
                rest.split_at_checked(rest.bytes().take(9).position(|byte| byte == b',')?)?;
            rest[1..].split_at_checked(usize::from_str_radix(length, 16).ok()?)
        });
        let row;
        (row, stream) = text.unwrap_or_else(|| rest.split_once('\n').unwrap_or((rest, "")));
        let value = if text.is_some() { Some(row.into()) } else { allowance.parse(row) };
        rows.extend(value.map(|value| (format!("${}", id.rsplit('\n').next().unwrap_or(id)), value)));
    }
    rows.into()
}

/// The values that others refer to: a stream's rows (`$1a`) and the entries of a GraphQL cache (`Variant:7`).
#[derive(Default)]
pub(super) struct References<'a>(HashMap<&'a str, &'a Value>);

impl<'a> References<'a> {
    pub fn note(&mut self, fields: &'a Map<String, Value>) {
        let named = fields.iter().filter(|(key, _)| key.starts_with('$') || key.contains(':'));
        self.0.extend(named.map(|(key, value)| (key.as_str(), value)));
    }

    /// A copy with each reference replaced by what it names.
    pub fn resolve(&self, value: &Value, followed: usize, allowance: &mut Allowance) -> Value {
        let cached = || value["__ref"].as_str().or(value["id"].as_str().filter(|_| value["type"] == "id"));
        let name = value.as_str().filter(|text| text.starts_with('$')).or_else(cached);
        match (name.and_then(|name| self.0.get(name)), value) {
            _ if !allowance.spend(1) => Value::Null,
            (Some(target), _) if followed < MOST_REFERENCES => self.resolve(target, followed + 1, allowance),
            (Some(_), _) => Value::Null,
            (_, Value::String(text)) if text == "$undefined" => Value::Null,
            (_, Value::Array(items)) => {
                items.iter().map(|item| self.resolve(item, followed, allowance)).collect()
            }
            (_, Value::Object(fields)) => fields
                .iter()
                .map(|(key, field)| (key.as_str(), self.resolve(field, followed, allowance)))
                .collect(),
            (_, scalar) => allowance.copy(scalar),
        }
    }
}
