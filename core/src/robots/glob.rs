//! Matches one pattern against one path.
//!
//! Each literal between stars takes its leftmost place, which is never the wrong one, so nothing backtracks.

use super::BARE_METAL;
use super::normal::{HIGH_BITS, Normalised, ONES, is_normal};

/// Whether a pattern as a person wrote it matches a path. Both are normalised first.
#[doc(hidden)]
pub fn pattern_matches(pattern: &str, path_and_query: &str) -> bool {
    let (pattern, path) = (pattern.as_bytes(), path_and_query.as_bytes());
    let literals_are_normal = || split_anchor(pattern).0.split(|&byte| byte == b'*').all(is_normal);
    if pattern.is_empty() {
        false
    } else if !BARE_METAL && path.starts_with(b"/") && is_normal(path) && literals_are_normal() {
        matches(pattern, path)
    } else {
        matches_stream(pattern, false, Normalised::path(path))
    }
}

fn split_anchor(pattern: &[u8]) -> (&[u8], bool) {
    pattern.strip_suffix(b"$").map_or((pattern, false), |body| (body, true))
}

/// Both sides are in normal spelling.
pub(super) fn matches(pattern: &[u8], path: &[u8]) -> bool {
    let (pattern, anchored) = split_anchor(pattern);
    // A normal path holds no star, so this stops at the first one.
    let shared = shared_len(pattern, path);
    let mut path = path.get(shared..).unwrap_or_default();
    let mut pattern = match pattern.get(shared..) {
        Some([b'*', rest @ ..]) => rest,
        Some([]) => return !anchored || path.is_empty(),
        _ => return false,
    };
    loop {
        let star = pattern.iter().position(|&byte| byte == b'*');
        let Some((literal, [_, rest @ ..])) = star.and_then(|star| pattern.split_at_checked(star)) else {
            return if anchored { path.ends_with(pattern) } else { after(pattern, path).is_some() };
        };
        let Some(remaining) = after(literal, path) else { return false };
        (pattern, path) = (rest, remaining);
    }
}

/// What follows the first `literal` in `text`.
///
/// Looks for places where two of the literal's bytes fit: its first, and the one that failed last time. That
/// needs no preparation, so it wins on URLs. A text that keeps nearly matching goes to a linear search.
#[inline]
fn after<'t>(literal: &[u8], mut text: &'t [u8]) -> Option<&'t [u8]> {
    const NEAR_MISSES: usize = 8;

    let Some(&first) = literal.first() else { return Some(text) };
    let mut probe = literal.len() - 1;
    for _ in 0..NEAR_MISSES {
        let places = text.len().checked_sub(literal.len())? + 1;
        let at =
            find_pair(text.get(..places)?, first, text.get(probe..probe + places)?, *literal.get(probe)?)?;
        let place = text.get(at..)?;
        probe = shared_len(literal, place);
        if probe == literal.len() {
            return place.get(probe..);
        }
        text = place.get(1..)?;
    }
    after_in_linear_time(literal, text)
}

/// The first position at which `left` holds `a` and `right`, of the same length, holds `b`.
#[inline]
fn find_pair(left: &[u8], a: u8, right: &[u8], b: u8) -> Option<usize> {
    let Some(final_word) = left.len().checked_sub(8) else {
        return left.iter().zip(right).position(|pair| pair == (&a, &b));
    };
    let mut at = 0;
    loop {
        let differences =
            (word(left, at)? ^ (ONES * u64::from(a))) | (word(right, at)? ^ (ONES * u64::from(b)));
        let found = differences.wrapping_sub(ONES) & !differences & HIGH_BITS;
        if found != 0 {
            return Some(at + found.trailing_zeros() as usize / 8);
        }
        if at == final_word {
            return None;
        }
        at += 8;
        if at == 8 && left.len() > 2 * BLOCK {
            at += len_without_pair(left.get(at..)?, a, right.get(at..)?, b);
        }
        at = at.min(final_word);
    }
}

const BLOCK: usize = 64;

/// Skips whole blocks, in a form that the compiler turns into vector instructions.
#[inline(never)]
fn len_without_pair(left: &[u8], a: u8, right: &[u8], b: u8) -> usize {
    let blocks = left.as_chunks::<BLOCK>().0.iter().zip(right.as_chunks::<BLOCK>().0);
    let lacks_pair = |(left, right): &(&[u8; BLOCK], &[u8; BLOCK])| {
        !(0..BLOCK).fold(false, |found, at| found | ((left[at] == a) & (right[at] == b)))
    };
    blocks.take_while(lacks_pair).count() * BLOCK
}

#[inline]
fn word(bytes: &[u8], at: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// The length of the common prefix.
#[inline]
fn shared_len(left: &[u8], right: &[u8]) -> usize {
    let mut at = 0;
    while let (Some(left), Some(right)) = (word(left, at), word(right, at)) {
        if left != right {
            return at + (left ^ right).trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    while left.get(at).is_some_and(|byte| right.get(at) == Some(byte)) {
        at += 1;
    }
    at
}

#[cold]
fn after_in_linear_time<'t>(literal: &[u8], text: &'t [u8]) -> Option<&'t [u8]> {
    text.get(memchr::memmem::find(text, literal)? + literal.len()..)
}

/// Like [`matches`], for a path of any length and spelling.
pub(super) fn matches_stream(pattern: &[u8], pattern_is_normal: bool, mut path: Normalised) -> bool {
    let (pattern, anchored) = split_anchor(pattern);
    let mut literals =
        pattern.split(|&byte| byte == b'*').map(|literal| Normalised::new(literal, pattern_is_normal));
    if !literals.next().is_some_and(|head| consume(head, &mut path)) {
        return false;
    }
    let tail = if anchored { literals.next_back() } else { None };
    let Some(mut path) = literals.try_fold(path, |path, literal| stream_after(literal, path)) else {
        return false;
    };
    match tail {
        Some(tail) => path.count().checked_sub(tail.count()).is_some_and(|skipped| {
            path.by_ref().take(skipped).for_each(drop);
            consume(tail, &mut path)
        }),
        None => !anchored || path.next().is_none(),
    }
}

fn consume(mut literal: Normalised, text: &mut Normalised) -> bool {
    literal.all(|byte| text.next() == Some(byte))
}

/// Rabin-Karp, because it needs neither a table nor random access.
fn stream_after<'t>(literal: Normalised, mut start: Normalised<'t>) -> Option<Normalised<'t>> {
    const BASE: u32 = 0x0100_0193;
    let append = |hash: u32, byte: u8| hash.wrapping_mul(BASE).wrapping_add(u32::from(byte));

    let mut end = start;
    let (mut wanted, mut window, mut scale) = (0, 0, 1u32);
    for byte in literal {
        wanted = append(wanted, byte);
        window = append(window, end.next()?);
        scale = scale.wrapping_mul(BASE);
    }
    while window != wanted || !consume(literal, &mut { start }) {
        window = append(window, end.next()?).wrapping_sub(scale.wrapping_mul(u32::from(start.next()?)));
    }
    Some(end)
}

#[cfg(test)]
mod tests {
    use super::pattern_matches;

    #[test]
    fn uncompiled_patterns_read_like_rules() {
        for (pattern, path, expected) in [
            ("/cart", "/cart/1", true),
            ("/cart$", "/cart/1", false),
            ("/*.php$", "/a.php/b.php", true),
            ("/kurv/*ø$", "/kurv/r%c3%b8", true),
            ("/%7Ejo", "/~jo", true),
            ("/a%2Fb", "/a/b", false),
            ("/a%2Ab", "/a*b", true),
            ("/a$b", "/a$b", true),
            ("/$", "", true),
            ("", "/", false),
        ] {
            assert_eq!(pattern_matches(pattern, path), expected, "{pattern} on {path}");
        }
    }
}
