//! Paths that no crawler should request, whatever robots.txt says.

mod prefilter;
mod words;

pub(crate) use self::words::lists;
use self::words::{
    ACTING_KEYS, ACTION_KEYS, ACTIONS, CHECKOUT, LISTS, LONGEST_WORD, MEDICAL, PATH_WORDS, QUERY_WORDS,
    ROUTING_KEYS, VERBS,
};
use crate::Denial;
use crate::policy::Limits;
use crate::robots::BARE_METAL;

/// A path and query, after the part of its check that needs no site's limits.
#[derive(Clone, Copy)]
pub(crate) struct Screened<'a> {
    text: &'a [u8],
    query_of_harmless: Option<&'a [u8]>,
}

impl<'a> Screened<'a> {
    #[inline]
    pub fn new(path: &'a str) -> Self {
        let text = path.as_bytes();
        Self { text, query_of_harmless: if BARE_METAL { None } else { prefilter::query_of_harmless(text) } }
    }

    /// Denies a path that a server could read as another one, and the excluded paths and queries.
    #[inline]
    pub fn check(self, limits: &Limits) -> Result<(), Denial> {
        match self.query_of_harmless.map_or_else(|| check_up_to_query(self.text, limits), Ok)? {
            [_, query @ ..] if query_acts(query, limits) => Err(Denial::ExcludedPath),
            _ => Ok(()),
        }
    }
}

/// Gives the query with its `?`.
fn check_up_to_query<'a>(bytes: &'a [u8], limits: &Limits) -> Result<&'a [u8], Denial> {
    let sendable = bytes.iter().fold(true, |so_far, byte| so_far & byte.is_ascii_graphic() & (*byte != b'#'));
    if !sendable || bytes.first() != Some(&b'/') {
        return Err(Denial::BadUrl);
    }
    let (path, query) = match BARE_METAL {
        true => crate::fetch::split_before(bytes, b"?"),
        false => bytes.split_at(memchr::memchr(b'?', bytes).unwrap_or(bytes.len())),
    };
    for segment in path.split(|byte| matches!(byte, b'/' | b'\\')) {
        check_segment(segment, limits)?;
    }
    if limits.exclude_checkout && changes_a_list(path) { Err(Denial::ExcludedPath) } else { Ok(query) }
}

/// `/reviews/add/` and `product/compare.add` do; `/reviews/` and `/add-ons/` do not.
fn changes_a_list(path: &[u8]) -> bool {
    let mut parts = path.split(|byte| matches!(byte, b'/' | b'.' | b';'));
    parts.any(|part| PATH_WORDS.may_hold(part) && lists(LISTS, part)) && parts.any(|part| lists(VERBS, part))
}

fn query_acts(query: &[u8], limits: &Limits) -> bool {
    query.split(|byte| matches!(byte, b'&' | b';')).any(|pair| acts(pair, limits))
}

#[inline]
fn check_segment(segment: &[u8], limits: &Limits) -> Result<(), Denial> {
    let end = segment.iter().take(LONGEST_WORD + 1).position(|byte| matches!(byte, b'.' | b';' | b'%'));
    let excluded = match end.and_then(|at| segment.get(at)) {
        Some(b'%') => return check_escaped(segment, limits),
        _ if matches!(segment, b"." | b"..") => return Err(Denial::BadUrl),
        // `/cart.js` and `/login.php;session` are the same pages as `/cart` and `/login`.
        _ => is_word(segment.get(..end.unwrap_or(segment.len())).unwrap_or_default(), limits),
    };
    if excluded { Err(Denial::ExcludedPath) } else { Ok(()) }
}

fn check_escaped(segment: &[u8], limits: &Limits) -> Result<(), Denial> {
    let mut buffer = [0; LONGEST_WORD + 1];
    match decode(segment, &mut buffer, true) {
        b"." | b".." => Err(Denial::BadUrl),
        text if names_a_word(text, 1, limits) => Err(Denial::ExcludedPath),
        _ => Ok(()),
    }
}

fn acts(pair: &[u8], limits: &Limits) -> bool {
    let (key, value) = crate::fetch::split_before(pair, b"=");
    let value = value.get(1..).unwrap_or_default();
    let (mut key_buffer, mut value_buffer) = ([0; LONGEST_WORD], [0; 64]);
    let key = decode(key, &mut key_buffer, false);
    if !QUERY_WORDS.may_hold(key) {
        return false;
    }
    if !lists(ROUTING_KEYS, key) {
        return limits.exclude_checkout && lists(ACTING_KEYS, key);
    }
    let names_action = lists(ACTION_KEYS, key);
    let (action, route) = (decode(value, &mut key_buffer, false), decode(value, &mut value_buffer, true));
    let acting = QUERY_WORDS.may_hold(action) && (lists(ACTING_KEYS, action) || lists(ACTIONS, action))
        || names_action && route.split(|byte| !byte.is_ascii_alphabetic()).any(|word| lists(VERBS, word))
        || changes_a_list(route);
    limits.exclude_checkout && acting || names_a_word(route, usize::MAX, limits)
}

fn names_a_word(text: &[u8], parts: usize, limits: &Limits) -> bool {
    text.split(|byte| matches!(byte, b'/' | b'.' | b';')).take(parts).any(|part| is_word(part, limits))
}

#[inline]
fn is_word(word: &[u8], limits: &Limits) -> bool {
    PATH_WORDS.may_hold(word)
        && (limits.exclude_checkout && lists(CHECKOUT, word)
            || limits.exclude_medical && lists(MEDICAL, word))
}

/// Percent-decodes as much as fits, with or without `-` and `_`.
#[inline]
fn decode<'a>(mut text: &[u8], buffer: &'a mut [u8], keeps_dashes: bool) -> &'a [u8] {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut length = 0;
    while let (Some(place), [first, rest @ ..]) = (buffer.get_mut(length), text) {
        (*place, text) = match (first, rest.first().and_then(digit), rest.get(1).and_then(digit)) {
            (b'%', Some(high), Some(low)) => ((high * 16 + low) as u8, rest.get(2..).unwrap_or_default()),
            _ => (*first, rest),
        };
        length += usize::from(keeps_dashes || !matches!(place, b'-' | b'_'));
    }
    buffer.get(..length).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    extern crate std;

    use std::vec::Vec;

    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn words(list: &'static [u8]) -> impl Iterator<Item = &'static [u8]> {
        list.split(|byte| *byte == b' ')
    }

    #[test]
    fn filters_pass_every_listed_word_in_any_case() {
        for word in [CHECKOUT, MEDICAL, LISTS].into_iter().flat_map(words) {
            assert!(PATH_WORDS.may_hold(word) && PATH_WORDS.may_hold(&word.to_ascii_uppercase()));
        }
        for word in [ACTING_KEYS, ROUTING_KEYS, ACTIONS].into_iter().flat_map(words) {
            assert!(QUERY_WORDS.may_hold(word) && QUERY_WORDS.may_hold(&word.to_ascii_uppercase()));
        }
    }

    fn piece() -> impl Strategy<Value = Vec<u8>> {
        let of = |list| select(words(list).map(<[u8]>::to_vec).collect::<Vec<_>>());
        prop_oneof![
            12 => of(b"/ / / / . .. ; ? & = - shoes x a-rather-long-name-of-a-product"),
            1 => of(b"cart LOGIN patient %63art %2e reviews/add"),
            1 => any::<u8>().prop_map(|byte| [byte].into()),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_prefilter_clears_only_what_the_full_check_clears(pieces in prop::collection::vec(piece(), 0..24)) {
            let text = [&b"/"[..], &pieces.concat()].concat();
            let limits = Limits { exclude_medical: true, ..Limits::default() };
            if let Some(query) = prefilter::query_of_harmless(&text) {
                prop_assert_eq!(check_up_to_query(&text, &limits), Ok(query));
            }
        }
    }
}
