//! Clears most paths in one pass, eight bytes at a time and with few branches.

use super::words::PATH_WORDS;

const ONES: u64 = u64::from_le_bytes([1; 8]);
const HIGH_BITS: u64 = ONES * 0x80;

/// The query with its `?`, if the whole text can be sent and nothing before the query is excluded.
/// `None` says only that a closer look is needed.
#[inline]
pub(super) fn query_of_harmless(text: &[u8]) -> Option<&[u8]> {
    let last = text.len().checked_sub(8).filter(|_| text.len() < 128 && text[0] == b'/')?;
    let (mut stops, mut unusual, mut questions) = (1u128 << text.len(), 0, 0);
    for step in 0..text.len().div_ceil(32) {
        for at in [0, 8, 16, 24].map(|offset| last.min(32 * step + offset)) {
            let word = u64::from_le_bytes(*text.get(at..)?.first_chunk()?);
            // Below `&` are the space, `#` and `%`. The sums carry only from bytes that are unusual anyway.
            unusual |= word | word.wrapping_add(ONES) | !word.wrapping_add(ONES * (0x80 - b'&' as u64));
            unusual |= equal(word, b'\\');
            let question_or_semicolon = equal(word | (ONES * 4), b'?');
            questions |= question_or_semicolon;
            stops |= u128::from(gather(equal(word | ONES, b'/') | question_or_semicolon)) << at;
        }
    }
    // Every word that a closer look would find lies between two stops.
    let (mut suspect, mut start) = (unusual & HIGH_BITS != 0, 1);
    stops &= !1;
    while stops != 0 {
        let end = stops.trailing_zeros() as usize;
        let is_dot_segment = (end == start) & (text.get(end) == Some(&b'.'));
        suspect |= is_dot_segment | PATH_WORDS.may_hold(text.get(start..end)?);
        (start, stops) = (end + 1, stops & (stops - 1));
    }
    let query = if questions & HIGH_BITS == 0 { None } else { memchr::memchr(b'?', text) };
    text.get(query.unwrap_or(text.len())..).filter(|_| !suspect)
}

/// Sets the high bit of each ASCII byte that equals `byte`.
#[inline]
fn equal(word: u64, byte: u8) -> u64 {
    !(word ^ (ONES * u64::from(byte))).wrapping_add(ONES * 0x7f)
}

/// The high bits of the eight bytes.
#[inline]
fn gather(word: u64) -> u8 {
    ((word & HIGH_BITS).wrapping_mul(0x0002_0408_1020_4081) >> 56) as u8
}
