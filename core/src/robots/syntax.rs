//! The words of a robots.txt line.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, tag_no_case, take_till1, take_while, take_while1};
use nom::combinator::recognize;

use crate::fetch::split_before;

pub(super) const BOM: &[u8] = b"\xEF\xBB\xBF";

type Parsed<'a, T> = nom::IResult<&'a [u8], T, ()>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Key {
    UserAgent,
    Allow,
    Disallow,
    CrawlDelay,
}

impl Key {
    /// Looks up a key in lower case, without its hyphens and spaces.
    pub(super) fn from_letters(letters: &[u8]) -> Option<Self> {
        const SPELLINGS: [(&[u8], Key); 9] = [
            (b"useragent", Key::UserAgent),
            (b"crawldelay", Key::CrawlDelay),
            (b"allow", Key::Allow),
            (b"disallow", Key::Disallow),
            (b"dissallow", Key::Disallow),
            (b"dissalow", Key::Disallow),
            (b"disalow", Key::Disallow),
            (b"diasllow", Key::Disallow),
            (b"disallaw", Key::Disallow),
        ];
        SPELLINGS.iter().find(|(spelling, _)| *spelling == letters).map(|&(_, key)| key)
    }

    /// Recognises the usual spellings a word at a time. Returns what follows the colon.
    #[inline]
    pub(super) fn strip_usual(line: &[u8]) -> Option<(Self, &[u8])> {
        match line {
            [b'A' | b'a', b'l', b'l', b'o', b'w', b':', rest @ ..] => Some((Self::Allow, rest)),
            [b'D' | b'd', rest @ ..] => Some((Self::Disallow, rest.strip_prefix(b"isallow:")?)),
            [b'U' | b'u', b's', b'e', b'r', b'-', b'A' | b'a', rest @ ..] => {
                Some((Self::UserAgent, rest.strip_prefix(b"gent:")?))
            }
            _ => None,
        }
    }
}

/// The start of a key or short value, which may arrive in pieces. It needs no room in the lent buffer.
#[derive(Debug)]
pub(super) struct Word {
    bytes: [u8; Self::CAPACITY],
    len: usize,
}

impl Word {
    pub(super) const CAPACITY: usize = 64;
    pub(super) const EMPTY: Self = Self { bytes: [0; Self::CAPACITY], len: 0 };

    pub(super) fn clear(&mut self) {
        self.len = 0;
    }

    pub(super) fn extend(&mut self, bytes: &[u8]) {
        let room = self.bytes.get_mut(self.len..).unwrap_or_default();
        self.len += super::record::copy_prefix(room, bytes);
    }

    pub(super) fn bytes(&self) -> &[u8] {
        self.bytes.get(..self.len).unwrap_or_default()
    }
}

pub(super) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | 0x0B | 0x0C)
}

/// A comment ends a line's content as a line break does.
pub(super) fn ends_content(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r' | b'#')
}

pub(super) fn ends_word(byte: u8) -> bool {
    byte <= b'#' && (is_blank(byte) || ends_content(byte))
}

pub(super) fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

pub(super) fn product_token(value: &[u8]) -> &[u8] {
    value.split(|&byte| !is_token_byte(byte)).next().unwrap_or_default()
}

/// Reads a Crawl-delay, rounding up to whole milliseconds.
pub(super) fn delay_millis(value: &[u8]) -> Option<u64> {
    let (whole, fraction) = split_before(value, b".");
    let fraction = fraction.get(1..).unwrap_or_default();
    if whole.len() + fraction.len() == 0 {
        return None;
    }
    let (mut millis, mut has_remainder) = (0_u64, false);
    for place in 0..whole.len() + fraction.len().max(3) {
        let digit = whole.get(place).or_else(|| fraction.get(place - whole.len())).unwrap_or(&b'0');
        let digit = char::from(*digit).to_digit(10)?;
        if place < whole.len() + 3 {
            millis = millis.saturating_mul(10).saturating_add(digit.into());
        } else {
            has_remainder |= digit > 0;
        }
    }
    Some(millis.saturating_add(has_remainder.into()))
}

/// The values of a whole file's `Sitemap:` lines, which belong to no group. They may be relative or junk.
pub fn sitemaps(file: &[u8]) -> impl Iterator<Item = &str> {
    let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let read = match file.get(..super::MAX_BYTES) {
        Some(read) => read.get(..read.iter().rposition(is_break).unwrap_or(0)).unwrap_or_default(),
        None => file,
    };
    read.strip_prefix(BOM).unwrap_or(read).split(is_break).filter_map(sitemap)
}

fn sitemap(line: &[u8]) -> Option<&str> {
    let blanks = || take_while(is_blank);
    let key = alt((tag_no_case("sitemap"), tag_no_case("site-map")));
    let colon = recognize((blanks(), tag(":"), blanks()));
    let parsed: Parsed<_> =
        (blanks(), key, alt((colon, take_while1(is_blank))), take_till1(ends_content)).parse(line);
    let (_, (_, _, separator, value)) = parsed.ok()?;
    let value = value.trim_ascii();
    let is_prose = !separator.contains(&b':') && value.iter().any(|&byte| is_blank(byte));
    core::str::from_utf8(value).ok().filter(|_| !is_prose)
}
