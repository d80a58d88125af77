//! A page's tags in order, found with `memchr` and borrowed from the text.
//!
//! Most pages need only a few scripts or links, and this costs a small fraction of a tree.

use std::borrow::Cow;

use memchr::{memchr, memmem};

/// Elements whose content is text, whatever it looks like.
const RAW_TEXT: [&str; 4] = ["script", "style", "textarea", "title"];

/// A start or end tag.
#[derive(Debug, Clone, Copy)]
pub struct Tag<'a> {
    /// As written; an end tag's starts with `/`.
    pub name: &'a str,
    /// The undecoded text from here to the next tag or comment; for a script, its whole content.
    pub text: &'a str,
    attributes: &'a str,
}

impl<'a> Tag<'a> {
    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    /// The value of an attribute, with entities decoded.
    pub fn attribute(&self, name: &str) -> Option<Cow<'a, str>> {
        self.attributes()
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| super::unescape(value))
    }

    /// Names and undecoded values.
    pub fn attributes(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let mut rest = self.attributes;
        std::iter::from_fn(move || {
            rest = rest.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == '/');
            let first = rest.chars().next()?.len_utf8();
            let length = rest[first..].find(|c: char| c.is_ascii_whitespace() || c == '=' || c == '/');
            let (name, after) = rest.split_at(length.map_or(rest.len(), |length| first + length));
            rest = after.trim_ascii_start();
            let Some(after) = rest.strip_prefix('=').map(str::trim_ascii_start) else {
                return Some((name, ""));
            };
            let value;
            (value, rest) = match after.chars().next() {
                Some(quote @ ('"' | '\'')) => after[1..].split_once(quote).unwrap_or((&after[1..], "")),
                _ => after.split_once(|c: char| c.is_ascii_whitespace()).unwrap_or((after, "")),
            };
            Some((name, value))
        })
    }
}

/// The tags of a page, outside its comments and scripts.
pub fn tags(page: &str) -> impl Iterator<Item = Tag<'_>> {
    let bytes = page.as_bytes();
    let mut position = markup_start(bytes, 0);
    std::iter::from_fn(move || {
        while matches!(bytes.get(position + 1)?, b'!' | b'?') {
            let closer: &[u8] = if bytes[position..].starts_with(b"<!--") { b"-->" } else { b">" };
            let length = memmem::find(&bytes[position + 2..], closer);
            position = length.map_or(bytes.len(), |length| markup_start(bytes, position + 2 + length));
        }
        let start = position + 1;
        position = bytes.len();
        let is_name_end = |byte: &u8| byte.is_ascii_whitespace() || matches!(byte, b'>' | b'/');
        let name_end = start + 1 + bytes[start + 1..].iter().position(is_name_end)?;
        let end = tag_end(bytes, name_end)?;
        let name = &page[start..name_end];
        position = if RAW_TEXT.iter().any(|raw| raw.eq_ignore_ascii_case(name)) && bytes[end - 1] != b'/' {
            raw_text_end(bytes, end + 1, name)
        } else {
            markup_start(bytes, end + 1)
        };
        Some(Tag { name, attributes: &page[name_end..end], text: &page[end + 1..position] })
    })
}

/// The next `<` that opens a tag, comment or declaration.
fn markup_start(bytes: &[u8], mut from: usize) -> usize {
    while let Some(offset) = memchr(b'<', &bytes[from..]) {
        from += offset + 1;
        if bytes
            .get(from)
            .is_some_and(|next| next.is_ascii_alphabetic() || matches!(next, b'/' | b'!' | b'?'))
        {
            return from - 1;
        }
    }
    bytes.len()
}

/// The `>` that ends a tag; one inside a quoted value does not.
fn tag_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += bytes[at..].iter().position(|byte| matches!(byte, b'>' | b'='))?;
        if bytes[at] == b'>' {
            return Some(at);
        }
        let value = bytes[at + 1..].trim_ascii_start();
        at = bytes.len() - value.len();
        at += match *value.first()? {
            quote @ (b'"' | b'\'') => memchr(quote, &value[1..])? + 2,
            _ => value.iter().position(|byte| byte.is_ascii_whitespace() || *byte == b'>')?,
        };
    }
}

fn raw_text_end(bytes: &[u8], from: usize, name: &str) -> usize {
    let closes = |&at: &usize| {
        bytes.get(at + 1) == Some(&b'/')
            && bytes
                .get(at + 2..at + 2 + name.len())
                .is_some_and(|next| next.eq_ignore_ascii_case(name.as_bytes()))
    };
    memchr::memchr_iter(b'<', &bytes[from..]).map(|offset| from + offset).find(closes).unwrap_or(bytes.len())
}
