//! JSON-LD blocks, including those that a template has mangled.

use serde_json::Value;

use super::{Tag, tags_named, unescape};

/// A parsed value takes many times the memory of its text.
const MAX_BLOCK_BYTES: usize = 4 << 20;

/// Every JSON-LD block of a page. One that is beyond repair, over 4 MiB or nested over 128 deep is left out.
pub fn json_ld(text: &str) -> Vec<Value> {
    tags_named(text, &["script"]).flat_map(|tag| json_ld_in(&tag)).collect()
}

/// The JSON-LD values in a script: none if it has another type.
pub(crate) fn json_ld_in(tag: &Tag) -> Vec<Value> {
    let is_json_ld = |kind: &str| kind.to_ascii_lowercase().contains("ld+json");
    if !tag.attribute("type").is_some_and(|kind| is_json_ld(&kind)) || tag.text.len() > MAX_BLOCK_BYTES {
        return Vec::new();
    }
    if let Ok(value) = serde_json::from_str(tag.text) {
        return vec![value];
    }
    let block = tag.text.replace("<![CDATA[", "");
    let block = if block.contains('"') { repair(&block) } else { repair(&unescape(&block)) };
    serde_json::Deserializer::from_str(&block).into_iter().map_while(Result::ok).collect()
}

/// Drops comments, stray commas and whatever stands between top-level values, and fills in missing
/// values and commas.
fn repair(block: &str) -> String {
    let mut json = String::with_capacity(block.len());
    let mut depth = 0_usize;
    let mut rest = block;
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        match c {
            '/' if rest.starts_with('*') => rest = rest.split_once("*/").map_or("", |(_, after)| after),
            '/' if rest.starts_with('/') => rest = rest.split_once('\n').map_or("", |(_, after)| after),
            '{' | '[' => {
                depth += 1;
                json.push(c);
            }
            _ if depth == 0 || c.is_whitespace() => {}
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
                depth -= usize::from(c != ',');
            }
            _ => json.push(c),
        }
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
