//! JSON-LD blocks, including those that a template has mangled.

use serde_json::Value;

use super::{Tag, tags_named, unescape};

/// For one page or piece of product data, as a parsed value takes up to 80 times the memory of its text.
pub(crate) const MAX_JSON_BYTES: usize = 4 << 20;
pub(crate) const MAX_JSON_OBJECTS: usize = 100_000;

/// Every JSON-LD block of a page. One that is beyond repair or over a limit is left out.
pub fn json_ld(text: &str) -> Vec<Value> {
    let mut blocks = JsonLd::default();
    tags_named(text, &["script"]).for_each(|script| blocks.add(&script));
    blocks.values
}

/// A page's blocks so far.
#[derive(Default)]
pub(crate) struct JsonLd {
    pub values: Vec<Value>,
    /// The limit that a block was left out for.
    pub over_limit: Option<String>,
    bytes: usize,
    objects: usize,
}

impl JsonLd {
    /// Scripts of other types are ignored.
    pub fn add(&mut self, script: &Tag) {
        if !is_json_ld(script) {
            return;
        }
        let (bytes, objects) =
            (self.bytes + script.text.len(), self.objects + most_objects(script.text.as_bytes()));
        if bytes > MAX_JSON_BYTES || objects > MAX_JSON_OBJECTS {
            let size = MAX_JSON_BYTES >> 20;
            self.over_limit = Some(format!("JSON-LD of more than {size} MiB or {MAX_JSON_OBJECTS} objects"));
            return;
        }
        (self.bytes, self.objects) = (bytes, objects);
        for value in parse(script.text) {
            match value {
                Ok(value) => self.values.push(value),
                // serde_json has no code for this error.
                Err(error) if error.to_string().starts_with("recursion limit") => {
                    self.over_limit = Some("a JSON-LD block nested 128 levels deep or more".into());
                }
                Err(_) => {}
            }
        }
    }
}

pub(crate) fn is_json_ld(script: &Tag) -> bool {
    script.attribute("type").is_some_and(|kind| kind.to_ascii_lowercase().contains("ld+json"))
}

pub(crate) fn most_objects(json: &[u8]) -> usize {
    memchr::memchr_iter(b'{', json).count()
}

fn parse(block: &str) -> Vec<serde_json::Result<Value>> {
    if let Ok(value) = serde_json::from_str(block) {
        return vec![Ok(value)];
    }
    let block = block.replace("<![CDATA[", "");
    let block = if block.contains('"') { repair(&block) } else { repair(&unescape(&block)) };
    serde_json::Deserializer::from_str(&block).into_iter().collect()
}

/// Drops comments, stray commas and whatever stands between top-level values, and fills in missing
/// values, commas and last brackets.
fn repair(block: &str) -> String {
    let mut json = String::with_capacity(block.len());
    let mut closers = Vec::new();
    let mut rest = block;
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        match c {
            '/' if rest.starts_with('*') => rest = rest.split_once("*/").map_or("", |(_, after)| after),
            '/' if rest.starts_with('/') => rest = rest.split_once('\n').map_or("", |(_, after)| after),
            '{' | '[' => {
                if !closers.is_empty() && json.ends_with(['}', ']']) {
                    json.push(',');
                }
                closers.push(if c == '{' { '}' } else { ']' });
                json.push(c);
            }
            _ if closers.is_empty() || c.is_whitespace() => {}
            '"' | '\'' => {
                if !json.ends_with(['{', '[', ',', ':']) {
                    json.push(',');
                }
                rest = copy_string(rest, c, &mut json);
            }
            ',' | '}' | ']' => {
                if json.ends_with(':') {
                    json.push_str("null");
                } else if json.ends_with(',') {
                    json.pop();
                }
                if c != ',' || !json.ends_with(['{', '[']) {
                    json.push(c);
                }
                if c != ',' {
                    closers.pop();
                }
            }
            _ => json.push(c),
        }
    }
    // A block that stops anywhere else may have lost a part of its last value.
    if json.ends_with(['}', ']']) {
        json.extend(closers.iter().rev());
    }
    json
}

/// Copies a string's content as valid JSON and returns what follows its closing quote.
fn copy_string<'a>(text: &'a str, quote: char, json: &mut String) -> &'a str {
    json.push('"');
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        let rest = chars.as_str();
        match c {
            '\\' => match chars.next() {
                Some('u') if !rest.bytes().skip(1).take(4).all(|byte| byte.is_ascii_hexdigit()) => {
                    json.push('u')
                }
                Some(next @ ('"' | '\\' | '/' | 'b' | 'f' | 'n' | 'r' | 't' | 'u')) => {
                    json.extend(['\\', next])
                }
                Some(next) if !next.is_control() => json.push(next),
                _ => {}
            },
            _ if c == quote && closes_string(rest) => break,
            '"' => json.push_str("\\\""),
            _ if c.is_control() => json.push(' '),
            _ => json.push(c),
        }
    }
    json.push('"');
    chars.as_str()
}

/// A quote ends its string only if JSON goes on after it, unlike the one in `27" screen`.
fn closes_string(after: &str) -> bool {
    let next = after.trim_start();
    match next.chars().next() {
        None | Some(':' | '}' | ']') => true,
        Some(',') => next[1..].trim_start().starts_with(['"', '\'', '{', '[', '}', ']', '/', ',']),
        Some('"') => after[..after.len() - next.len()].contains('\n'),
        _ => next.starts_with("//") || next.starts_with("/*"),
    }
}
