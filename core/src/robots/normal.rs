//! The one spelling in which paths and patterns are compared.
//!
//! It is printable ASCII. A bare `*` or `$` is always an operator, because the literal ones are escaped.

use super::BARE_METAL;

pub(super) const ONES: u64 = u64::from_le_bytes([1; 8]);
pub(super) const HIGH_BITS: u64 = ONES * 0x80;

/// Whether a byte stands for itself and needs no second look. `!`, `"` and `#` get one, to keep this cheap.
fn is_plain(byte: u8) -> bool {
    matches!(byte, b'&'..=b'~') && byte != b'*'
}

/// Sets the high bit of the first byte that is not plain, and perhaps of later ones.
#[inline]
fn not_plain(word: [u8; 8]) -> u64 {
    let word = u64::from_le_bytes(word);
    let low = word.wrapping_sub(ONES * b'&' as u64);
    let star = (word ^ (ONES * b'*' as u64)).wrapping_sub(ONES);
    (low | star | word | word.wrapping_add(ONES)) & HIGH_BITS
}

/// Splits off the leading plain bytes.
#[inline]
pub(super) fn split_plain(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at_checked(plain_len(text)).unwrap_or((text, &[]))
}

#[inline]
fn plain_len(text: &[u8]) -> usize {
    let Some(last) = text.last_chunk().filter(|_| !BARE_METAL) else {
        return text.iter().take_while(|&&byte| is_plain(byte)).count();
    };
    for (index, word) in text.as_chunks().0.iter().enumerate() {
        let found = not_plain(*word);
        if found != 0 {
            return index * 8 + found.trailing_zeros() as usize / 8;
        }
    }
    text.len() - 8 + not_plain(*last).trailing_zeros() as usize / 8
}

/// One character in normal spelling: itself or its escape.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spelling {
    bytes: [u8; 3],
    len: u8,
}

impl Spelling {
    /// For a byte that was written as itself.
    pub(super) fn of_bare(byte: u8) -> Self {
        Self::new(byte, byte.is_ascii_graphic() && !matches!(byte, b'*' | b'$'))
    }

    /// For a byte that was written as `%` and two more, if those are hex digits.
    pub(super) fn of_escape(high: u8, low: u8, in_query: bool) -> Option<Self> {
        let byte = (char::from(high).to_digit(16)? * 16 + char::from(low).to_digit(16)?) as u8;
        let unreserved = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_' | b'~');
        // These mean nothing in a URL. Authors type them bare, and URL libraries send them escaped.
        let meaningless = matches!(byte, b'"' | b'<' | b'>' | b'^' | b'`' | b'{' | b'|' | b'}');
        // In a query these separate nothing, and match in either spelling (RFC 9309, figure 4).
        let is_data = in_query && matches!(byte, b':' | b'/' | b'?' | b'@' | b'[' | b']' | b',');
        Some(Self::new(byte, unreserved || meaningless || is_data))
    }

    fn new(byte: u8, bare: bool) -> Self {
        let hex = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble & 15)];
        if bare {
            Self { bytes: [byte, 0, 0], len: 1 }
        } else {
            Self { bytes: [b'%', hex(byte >> 4), hex(byte)], len: 3 }
        }
    }

    /// The first character of `text`, and what follows it.
    #[inline]
    fn split_first(text: &[u8], in_query: bool) -> Option<(Self, &[u8])> {
        if let [b'%', high, low, rest @ ..] = text
            && let Some(spelling) = Self::of_escape(*high, *low, in_query)
        {
            return Some((spelling, rest));
        }
        text.split_first().map(|(&byte, rest)| (Self::of_bare(byte), rest))
    }

    pub(super) fn bytes(&self) -> &[u8] {
        self.bytes.get(..usize::from(self.len)).unwrap_or_default()
    }
}

/// Whether literal text is in normal spelling already, as a path and as a query.
#[inline]
pub(super) fn is_normal(text: &[u8]) -> bool {
    is_all_plain(text) || escapes_are_normal(split_plain(text).1)
}

/// Takes 32 bytes a step, overlapping at the end, so that most paths run the same branches.
#[inline]
fn is_all_plain(text: &[u8]) -> bool {
    let Some(last) = text.len().checked_sub(8) else { return text.iter().all(|&byte| is_plain(byte)) };
    let at = |start: usize| {
        text.get(start.min(last)..).and_then(<[u8]>::first_chunk).map_or(0, |word| not_plain(*word))
    };
    let (mut start, mut found) = (0, 0);
    while start < text.len() {
        found |= at(start) | at(start + 8) | at(start + 16) | at(start + 24);
        start += 32;
    }
    found == 0
}

#[inline(never)]
fn escapes_are_normal(mut rest: &[u8]) -> bool {
    while let Some((spelling, after)) = Spelling::split_first(rest, true) {
        if rest.len() - after.len() != spelling.bytes().len()
            || !rest.iter().zip(spelling.bytes()).all(|(a, b)| a == b)
        {
            return false;
        }
        rest = split_plain(after).1;
    }
    true
}

/// Literal text in normal spelling, a byte at a time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Normalised<'a> {
    rest: &'a [u8],
    current: Spelling,
    position: u8,
    verbatim: bool,
    query: Query,
}

/// Whether the escapes that mean nothing in a query are decoded there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Query {
    Kept,
    Ahead,
    Reached,
}

impl<'a> Normalised<'a> {
    /// `verbatim` is for text that is normal already, where a second pass could decode twice.
    pub(super) fn new(text: &'a [u8], verbatim: bool) -> Self {
        Self { rest: text, current: Spelling::default(), position: 0, verbatim, query: Query::Kept }
    }

    /// A request target always starts with a slash, even if the URL's path is empty.
    pub(super) fn path(path: &'a [u8]) -> Self {
        let rest = path.strip_prefix(b"/").unwrap_or(path);
        Self { current: Spelling::of_bare(b'/'), ..Self::new(rest, false) }
    }

    pub(super) fn decoding_query(self) -> Self {
        Self { query: Query::Ahead, ..self }
    }

    /// The whole text, if it fits in `buffer`.
    pub(super) fn collect_into(mut self, buffer: &mut [u8]) -> Option<&[u8]> {
        let len = buffer.iter_mut().zip(&mut self).map(|(slot, byte)| *slot = byte).count();
        buffer.get(..len).filter(|_| self.next().is_none())
    }
}

impl Iterator for Normalised<'_> {
    type Item = u8;

    #[inline]
    fn next(&mut self) -> Option<u8> {
        if self.position >= self.current.len {
            let (&byte, rest) = self.rest.split_first()?;
            if self.verbatim || is_plain(byte) {
                if byte == b'?' && self.query == Query::Ahead {
                    self.query = Query::Reached;
                }
                self.rest = rest;
                return Some(byte);
            }
            (self.current, self.rest) = Spelling::split_first(self.rest, self.query == Query::Reached)?;
            self.position = 0;
        }
        self.position += 1;
        self.current.bytes.get(usize::from(self.position - 1)).copied()
    }
}
