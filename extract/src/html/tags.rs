//! A page's tags in order, found with `memchr` and borrowed from the text.
//!
//! Most pages need only a few scripts or links, and this finds them several times as fast as the fastest
//! library. `benches/benches/html.rs` measures that, and checks that both find the same tags.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use memchr::{memchr, memchr_iter, memrchr};

/// Elements whose content is text, whatever it looks like.
const RAW_TEXT: [&str; 4] = ["script", "style", "textarea", "title"];

static COMMENT_END: LazyLock<Finder> = LazyLock::new(|| Finder::new("-->"));
static END_TAG: LazyLock<Finder> = LazyLock::new(|| Finder::new("</"));

/// A start or end tag.
#[derive(Debug, Clone, Copy, PartialEq)]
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
pub fn tags(page: &str) -> Tags<'_> {
    Tags { page, position: markup_start(page.as_bytes(), 0) }
}

/// Those of [`tags`] that have one of these lower-case names, at a fraction of the cost.
pub fn tags_named<'a>(page: &'a str, names: &[&str]) -> impl Iterator<Item = Tag<'a>> {
    let (mut tags, names) = (tags(page), Names::new(names));
    std::iter::from_fn(move || tags.next_named(&names))
}

/// A place among a page's tags.
#[derive(Clone)]
pub struct Tags<'a> {
    page: &'a str,
    /// The `<` of the next tag or comment, or the page's end.
    position: usize,
}

impl<'a> Iterator for Tags<'a> {
    type Item = Tag<'a>;

    fn next(&mut self) -> Option<Tag<'a>> {
        while self.skip_comment() {}
        let (page, bytes) = (self.page, self.page.as_bytes());
        let start = std::mem::replace(&mut self.position, bytes.len()) + 1;
        let is_name_end = |byte: &u8| byte.is_ascii_whitespace() || matches!(byte, b'>' | b'/');
        let name_end = start + 1 + bytes.get(start + 1..)?.iter().position(is_name_end)?;
        let end = tag_end(bytes, name_end)?;
        let name = &page[start..name_end];
        let is_raw = RAW_TEXT.iter().any(|raw| raw.eq_ignore_ascii_case(name)) && bytes[end - 1] != b'/';
        self.position =
            if is_raw { raw_text_end(bytes, end + 1, name) } else { markup_start(bytes, end + 1) };
        Some(Tag { name, attributes: &page[name_end..end], text: &page[end + 1..self.position] })
    }
}

impl<'a> Tags<'a> {
    /// Where in the page the next tag starts.
    pub(crate) fn offset(&self) -> usize {
        self.position
    }

    /// The next tag with one of these names. Most of the others are never parsed.
    pub(crate) fn next_named(&mut self, names: &Names) -> Option<Tag<'a>> {
        loop {
            let stop = self.position + names.first_stop(&self.page.as_bytes()[self.position..])?;
            self.skip_towards(stop);
            while self.position <= stop {
                if !self.skip_comment()
                    && let tag = self.next()?
                    && names.wanted.iter().any(|name| tag.is(name))
                {
                    return Some(tag);
                }
            }
        }
    }

    /// Jumps over ordinary tags and text to the last `>` before `stop`, unless that could be inside a
    /// quoted value. It can be only if the last quote of one kind before it follows a `=`.
    fn skip_towards(&mut self, stop: usize) {
        let bytes = self.page.as_bytes();
        let Some(length) = memrchr(b'>', &bytes[self.position..stop]) else { return };
        let skipped = &bytes[self.position..self.position + length];
        let is_open =
            |quote| memrchr(quote, skipped).is_some_and(|at| skipped[..at].trim_ascii_end().ends_with(b"="));
        if !is_open(b'"') && !is_open(b'\'') {
            self.position = markup_start(bytes, self.position + length);
        }
    }

    /// Passes a comment or declaration, if one is next.
    fn skip_comment(&mut self) -> bool {
        let bytes = self.page.as_bytes();
        let inside = self.position + 2;
        let length = match bytes[self.position..] {
            [_, b'!', b'-', b'-', ..] => COMMENT_END.find(&bytes[inside..]),
            [_, b'!' | b'?', ..] => memchr(b'>', &bytes[inside..]),
            _ => return false,
        };
        self.position = length.map_or(bytes.len(), |length| markup_start(bytes, inside + length));
        true
    }
}

/// The tags to look for, and those that change how the text after them is read.
pub(crate) struct Names<'a> {
    wanted: &'a [&'a str],
    /// For each of the three bytes after a `<`: by its value, a bit for every name that it fits.
    fits: [[u16; 256]; 3],
}

impl<'a> Names<'a> {
    /// Each name is in lower case, with two characters or more.
    pub fn new(wanted: &'a [&'a str]) -> Self {
        let mut fits = [[0; 256]; 3];
        for (index, name) in wanted.iter().chain(&RAW_TEXT).chain(&["!--"]).enumerate() {
            let bit = 1 << (index % 16);
            for (place, table) in fits.iter_mut().enumerate() {
                match name.as_bytes().get(place) {
                    Some(letter) => {
                        table[usize::from(*letter)] |= bit;
                        table[usize::from(letter.to_ascii_uppercase())] |= bit;
                    }
                    None => table.iter_mut().for_each(|names| *names |= bit),
                }
            }
        }
        Self { wanted, fits }
    }

    /// The first `<` that may open one of them or a comment.
    fn first_stop(&self, bytes: &[u8]) -> Option<usize> {
        let fits = |place: usize, byte: u8| self.fits[place][usize::from(byte)];
        memchr_iter(b'<', bytes)
            .find(|&at| matches!(bytes[at..], [_, a, b, c, ..] if fits(0, a) & fits(1, b) & fits(2, c) != 0))
    }
}

fn starts_with_name(bytes: &[u8], name: &str) -> bool {
    bytes.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name.as_bytes()))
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
    let mut end_tags = END_TAG.find_iter(&bytes[from..]).map(|offset| from + offset);
    end_tags.find(|at| starts_with_name(&bytes[at + 2..], name)).unwrap_or(bytes.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const PIECES: &str = "<|>|</|<a href=|<p |\"|'|=| |x|é|/|<!--|-->|<!x|<?|<meta|<META a='|<metal>|<h1>|<script>|</script>|<Style>|</style|<title/>";

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5000, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn skipping_finds_what_reading_every_tag_finds(pieces in prop::collection::vec(0..PIECES.split('|').count(), 0..24)) {
            let page: String = pieces.into_iter().filter_map(|index| PIECES.split('|').nth(index)).collect();
            let names = ["meta", "h1", "script"];
            let every = tags(&page).filter(|tag| names.iter().any(|name| tag.is(name)));
            prop_assert_eq!(tags_named(&page, &names).collect::<Vec<_>>(), every.collect::<Vec<_>>());
        }
    }
}
