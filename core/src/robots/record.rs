//! One compiled rule: a flags byte, a length byte, sometimes two more bytes, then the pattern.

use super::normal::split_plain;

pub(super) const ALLOW: u8 = 1;
/// The rules of the most specific group. A path must pass each layer by itself.
pub(super) const FIRST_LAYER: u8 = 2;
/// The rules of `*`, for an agent that obeys both groups.
pub(super) const SECOND_LAYER: u8 = 4;
/// The pattern may hold `*` or `$`.
pub(super) const WILD: u8 = 8;
/// The two extra bytes are the length before shortening.
pub(super) const SHORTENED: u8 = 16;
/// The two extra bytes continue the length.
const LONG: u8 = 32;

pub(super) const SHORT_HEADER: usize = 2;
pub(super) const LONG_HEADER: usize = 4;
pub(super) const MAX_SHORT_LEN: usize = u8::MAX as usize;

#[derive(Clone, Copy, Debug)]
pub(super) struct Record<'a> {
    pub(super) flags: u8,
    /// The octets that count when several rules match.
    pub(super) weight: usize,
    pub(super) pattern: &'a [u8],
}

impl<'a> Record<'a> {
    /// The record at the start of `bytes`, and what follows it.
    #[inline]
    pub(super) fn split_first(bytes: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let (&[flags, len], mut rest) = bytes.split_first_chunk()?;
        let mut len = usize::from(len);
        let mut weight = len;
        if flags & (SHORTENED | LONG) != 0 {
            let (extra, after) = rest.split_first_chunk()?;
            let extra = u16::from_le_bytes(*extra);
            rest = after;
            if flags & LONG != 0 {
                len |= usize::from(extra) << 8;
                weight = len;
            } else {
                // A weight too large to store outranks every Allow.
                weight = if extra == u16::MAX { 1 << 24 } else { usize::from(extra) };
            }
        }
        let (pattern, rest) = rest.split_at_checked(len)?;
        Some((Self { flags, weight, pattern }, rest))
    }

    pub(super) fn allows(&self) -> bool {
        self.flags & ALLOW != 0
    }

    /// Orders matching rules: most octets first, and Allow wins a tie. Never zero for a real rule.
    pub(super) fn rank(&self) -> usize {
        self.weight * 2 + usize::from(self.allows())
    }

    /// The pattern's literal prefix, and the rest from its first `*` or `$`.
    #[inline]
    pub(super) fn split_at_operator(&self) -> (&'a [u8], &'a [u8]) {
        if self.flags & WILD == 0 {
            return (self.pattern, &[]);
        }
        let mut rest = split_plain(self.pattern).1;
        while let Some((_, after)) = rest.split_first().filter(|(byte, _)| !matches!(byte, b'*' | b'$')) {
            rest = split_plain(after).1;
        }
        (self.pattern.get(..self.pattern.len() - rest.len()).unwrap_or_default(), rest)
    }
}

/// The header of a pattern of `len` bytes, and its size. A greater `weight` marks it as shortened.
#[inline]
pub(super) fn header(flags: u8, len: usize, weight: usize) -> ([u8; LONG_HEADER], usize) {
    let flags = flags & !(SHORTENED | LONG);
    if weight > len {
        let [low, high] = u16::try_from(weight).unwrap_or(u16::MAX).to_le_bytes();
        ([flags | SHORTENED, len as u8, low, high], LONG_HEADER)
    } else if len > MAX_SHORT_LEN {
        ([flags | LONG, len as u8, (len >> 8) as u8, (len >> 16) as u8], LONG_HEADER)
    } else {
        ([flags, len as u8, 0, 0], SHORT_HEADER)
    }
}

/// The records in `bytes`, each with its offset.
#[inline]
pub(super) fn records(bytes: &[u8]) -> impl Iterator<Item = (usize, Record<'_>)> {
    let mut rest = bytes;
    core::iter::from_fn(move || {
        let offset = bytes.len() - rest.len();
        let (record, after) = Record::split_first(rest)?;
        rest = after;
        Some((offset, record))
    })
}

/// Copies as much as fits, and returns how much that was.
#[inline]
pub(super) fn copy_prefix(to: &mut [u8], from: &[u8]) -> usize {
    let len = to.len().min(from.len());
    to[..len].copy_from_slice(&from[..len]);
    len
}

/// Moves `len` bytes within `buffer`, as far as they lie inside it.
pub(super) fn shift(buffer: &mut [u8], from: usize, to: usize, len: usize) {
    if let Some(room) = buffer.len().checked_sub(from.max(to)) {
        buffer.copy_within(from..from + len.min(room), to);
    }
}
