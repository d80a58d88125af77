//! Comparing and tidying words.

use std::collections::HashSet;

use crate::html;

/// No name or identifier is longer.
const MAX_TEXT_BYTES: usize = 1000;

/// A word or heading without case or separators: `Image Link` and `image_link` give `imagelink`.
pub(crate) fn keyword(text: &str) -> String {
    let mut word = text.to_lowercase();
    word.retain(|c| !c.is_whitespace() && !matches!(c, '_' | '-'));
    word
}

/// `InStock` from `https://schema.org/InStock` or `schema:InStock`.
pub(crate) fn local_name(name: &str) -> &str {
    name.trim().trim_end_matches('/').rsplit(['/', ':', '#']).next().unwrap_or(name)
}

/// The beginning of a stranger's text, quoted and escaped for a message.
pub(crate) fn excerpt(text: &str) -> String {
    format!("{:?}", &text[..text.floor_char_boundary(80)])
}

/// A name with single spaces in place of line breaks, tabs and other control characters.
pub(crate) fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for word in text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty()) {
        line.extend([if line.is_empty() { "" } else { " " }, word]);
    }
    line
}

/// A field's text on one line, with entities decoded. Templates print missing values in several ways.
pub(crate) fn tidy(text: &str) -> Option<String> {
    let text = text.trim_start();
    let text = html::unescape(&text[..text.floor_char_boundary(MAX_TEXT_BYTES)]);
    let line = one_line(&text);
    let is_missing = ["", "-", "null", "undefined", "n/a"].iter().any(|word| line.eq_ignore_ascii_case(word));
    (!is_missing && !line.starts_with("{{")).then_some(line)
}

/// Whether lower-case `text` holds one of the `|`-separated phrases as whole words. A phrase that ends
/// in `*` may go on.
pub(crate) fn mentions(text: &str, phrases: &str) -> bool {
    find_phrase(text, phrases).is_some()
}

/// Where the earliest of the phrases starts.
pub(crate) fn find_phrase(text: &str, phrases: &str) -> Option<usize> {
    // Scripts from here on in Unicode put no spaces between words.
    let joins = |c: char| c.is_alphabetic() && c < '\u{0e00}';
    let found = phrases.split('|').filter_map(|phrase| {
        let stem = phrase.trim_end_matches('*');
        if !text.contains(stem) {
            return None;
        }
        text.match_indices(stem).map(|(at, _)| at).find(|&at| {
            let opens = !stem.starts_with(joins) || !text[..at].ends_with(joins);
            opens && (!phrase.ends_with(joins) || !text[at + stem.len()..].starts_with(joins))
        })
    });
    found.min()
}

/// A class or id as lower-case words: `oldPrice--big` gives `old price  big`.
pub(crate) fn identifier_words(identifier: &str) -> String {
    let mut words = String::with_capacity(identifier.len() + 4);
    let mut after_lower_case = false;
    for c in identifier.chars().take(MAX_TEXT_BYTES) {
        if c.is_ascii_uppercase() && after_lower_case {
            words.push(' ');
        }
        words.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        after_lower_case = c.is_ascii_lowercase();
    }
    words
}

/// A name as its runs of three letters, which compare in any script and any word order.
pub(crate) struct Trigrams(HashSet<[char; 3]>);

impl Trigrams {
    pub fn new(text: &str) -> Self {
        let mut letters: Vec<char> =
            text.chars().take(300).filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
        // A name such as `K2` must still match itself.
        if (1..3).contains(&letters.len()) {
            letters.resize(3, ' ');
        }
        Self(letters.array_windows().copied().collect())
    }

    /// How much of this name is in the other, from 0 to 1.
    pub fn share_in(&self, other: &Self) -> f32 {
        self.0.intersection(&other.0).count() as f32 / self.0.len().max(1) as f32
    }
}
