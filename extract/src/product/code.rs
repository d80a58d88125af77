//! A product's code where the markup gives none.

use memchr::memmem;

use super::page::Page;

/// Sizes, years and model numbers have fewer.
const LEAST_DIGITS: usize = 5;
const MAX_CANDIDATES: usize = 8;

/// A part of the page's path that it also prints as a value: after a label's colon, or alone in an element.
pub(super) fn in_address_and_text(page: &Page) -> Option<String> {
    let parts = page.addresses.first()?.path().rsplit(|c: char| !c.is_ascii_alphanumeric());
    // Addresses join a number to a prefix of their own, as in `p481516`.
    let parts = parts.flat_map(|part| [part, part.rsplit(char::is_alphabetic).next().unwrap_or(part)]);
    let codes = parts.filter(|part| part.bytes().filter(u8::is_ascii_digit).count() >= LEAST_DIGITS);
    let is_printed = |code: &&str| {
        memmem::find_iter(page.text.as_bytes(), code).any(|at| {
            let is_filler = |c: char| c.is_whitespace() || ")]〉）".contains(c);
            page.text[..at].trim_end().ends_with(['>', ':', '：', '#'])
                && page.text[at + code.len()..].trim_start_matches(is_filler).starts_with('<')
        })
    };
    codes.take(MAX_CANDIDATES).find(is_printed).map(String::from)
}
