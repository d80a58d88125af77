//! Reads lines as their bytes arrive, so that no line has to fit anywhere.

use super::agent::Groups;
use super::record::ALLOW;
use super::rule_list::RuleList;
use super::syntax::{BOM, Key, Word, delay_millis, ends_content, ends_word, is_blank};
use super::{Agent, BARE_METAL, MAX_BYTES, Rules};

/// Compiles one robots.txt, chunk by chunk, keeping only the groups that apply.
///
/// A buffer smaller than [`buffer_size`](super::buffer_size) may lose the index, then precision: the rules
/// only ever get stricter, and the Crawl-delay is kept. Chunk boundaries never change the result.
#[derive(Debug)]
pub struct Compiler<'a> {
    groups: Groups<'a>,
    list: RuleList<'a>,
    state: State,
    word: Word,
    /// Without a colon, only a line of exactly two words counts.
    has_colon: bool,
    bytes_read: usize,
    is_binary: bool,
    starts_like_bom: bool,
}

/// Compressed data and UTF-16 show a control character well within this many bytes. Of 4,044 real files,
/// only those in UTF-16 and one icon do.
const SNIFFED_BYTES: usize = 128;

#[derive(Clone, Copy, Debug)]
enum State {
    /// This many bytes of a byte order mark have been seen.
    Bom(u8),
    LineStart,
    Key,
    AfterKey(Key),
    BeforeValue(Key),
    /// In a pattern that applies to us.
    Pattern(Key),
    /// In the first word of any other value.
    Word(Key),
    /// After the second word of a line that has no colon.
    AfterValue(Key),
    SkipLine,
}

impl<'a> Compiler<'a> {
    /// Starts a file. The rules are compiled into `buffer`, whatever it holds now.
    pub fn new(agent: Agent<'a>, buffer: &'a mut [u8]) -> Self {
        Self {
            groups: Groups::new(agent),
            list: RuleList::new(buffer),
            state: State::Bom(0),
            word: Word::EMPTY,
            has_colon: false,
            bytes_read: 0,
            is_binary: false,
            starts_like_bom: false,
        }
    }

    /// Reads the file's next bytes.
    pub fn push(&mut self, chunk: &[u8]) {
        let mut rest = chunk.get(..MAX_BYTES - self.bytes_read).unwrap_or(chunk);
        self.sniff(rest);
        self.bytes_read += rest.len();
        let mut state = self.state;
        while let [byte, after @ ..] = rest {
            (state, rest) = match state {
                State::LineStart => self.line_start(rest),
                State::SkipLine => skip_line(rest),
                State::Bom(seen) if BOM.get(usize::from(seen)) == Some(byte) => (State::Bom(seen + 1), after),
                State::Bom(_) => (State::LineStart, rest),
                State::Key => self.key(rest),
                State::AfterKey(_) | State::AfterValue(_) if is_blank(*byte) => (state, after),
                State::AfterKey(key) => {
                    self.has_colon = *byte == b':';
                    (State::BeforeValue(key), if self.has_colon { after } else { rest })
                }
                State::BeforeValue(key) => self.before_value(key, rest),
                State::Pattern(key) => self.pattern(key, rest),
                State::Word(key) => self.word(key, rest),
                State::AfterValue(key) if ends_content(*byte) => self.end_line(key, rest),
                State::AfterValue(_) => {
                    self.list.abandon_rule();
                    (State::SkipLine, rest)
                }
            };
        }
        self.state = state;
    }

    /// Read as text, a compressed or UTF-16 file would seem to have no rules.
    fn sniff(&mut self, chunk: &[u8]) {
        // No UTF-8 text starts with these, and brotli often does.
        self.is_binary |= self.bytes_read == 0 && matches!(chunk, [0x80..0xc0 | 0xf8..=0xff, ..]);
        let start = chunk.get(..SNIFFED_BYTES.saturating_sub(self.bytes_read)).unwrap_or(chunk);
        // A damaged byte order mark spoils only its line.
        self.starts_like_bom |= self.bytes_read == 0 && chunk.first() == BOM.first();
        let mark = if self.starts_like_bom { BOM.len().saturating_sub(self.bytes_read) } else { 0 };
        let start = start.get(mark..).unwrap_or_default();
        // Without an early exit, the loop is vectorised.
        self.is_binary |=
            start.iter().fold(false, |found, byte| found | (*byte < 9) | (14..32).contains(byte));
    }

    /// Ends the file. One that is not text gives rules that [are unreadable](Rules::is_unreadable).
    pub fn finish(mut self) -> Rules<'a> {
        if self.is_binary {
            return Rules::UNREADABLE;
        }
        // At the limit this is ignored, and with it a last line that may have been cut short.
        self.push(b"\n");
        self.list.finish(self.groups.delay_millis())
    }

    #[inline]
    fn line_start<'c>(&mut self, mut rest: &'c [u8]) -> (State, &'c [u8]) {
        while !BARE_METAL && let Some((key, value)) = Key::strip_usual(rest) {
            let Some(next_line) = self.plain_rule(key, value) else {
                self.has_colon = true;
                return self.before_value(key, value);
            };
            rest = next_line;
        }
        match rest {
            [] => (State::LineStart, rest),
            // Comments, sitemaps and HTML.
            [b'#' | b'S' | b'<', ..] => skip_line(rest),
            [byte, after @ ..] if ends_word(*byte) => (State::LineStart, after),
            _ => {
                self.word.clear();
                (State::Key, rest)
            }
        }
    }

    /// Most lines of most files are tidy rules, which need none of the states.
    #[inline]
    fn plain_rule<'c>(&mut self, key: Key, value: &'c [u8]) -> Option<&'c [u8]> {
        let pattern = value.strip_prefix(b" ").unwrap_or(value);
        let layers = self.groups.layers();
        if key == Key::UserAgent || layers == 0 || !pattern.starts_with(b"/") {
            return None;
        }
        let next_line =
            self.list.add_plain_rule(layers | if key == Key::Allow { ALLOW } else { 0 }, pattern)?;
        self.groups.rule();
        Some(next_line)
    }

    fn key<'c>(&mut self, mut rest: &'c [u8]) -> (State, &'c [u8]) {
        while let [byte, after @ ..] = rest {
            let letters = self.word.bytes();
            let joins_words = is_blank(*byte) || matches!(byte, b'-' | b'_');
            let may_be_key = !letters.is_empty() || matches!(byte | 0x20, b'a' | b'c' | b'd' | b'u');
            if byte.is_ascii_alphabetic() && may_be_key {
                self.word.extend(&[byte | 0x20]);
            } else if !(joins_words && matches!(letters, b"user" | b"crawl")) {
                let key = Key::from_letters(letters).filter(|_| *byte == b':' || is_blank(*byte));
                return (key.map_or(State::SkipLine, State::AfterKey), rest);
            }
            rest = after;
        }
        (State::Key, rest)
    }

    #[inline]
    fn before_value<'c>(&mut self, key: Key, mut rest: &'c [u8]) -> (State, &'c [u8]) {
        while let [byte, after @ ..] = rest {
            if is_blank(*byte) {
                rest = after;
                continue;
            }
            if !self.has_colon && ends_content(*byte) {
                return (State::SkipLine, rest);
            }
            if matches!(key, Key::Allow | Key::Disallow) {
                let layers = self.groups.layers();
                // A pattern that starts otherwise can match no path.
                if layers != 0 && matches!(byte, b'/' | b'*') {
                    self.list.begin_rule(layers | if key == Key::Allow { ALLOW } else { 0 });
                    return self.pattern(key, rest);
                }
                if self.has_colon {
                    self.groups.rule();
                    return skip_line(rest);
                }
            }
            self.word.clear();
            return (State::Word(key), rest);
        }
        (State::BeforeValue(key), rest)
    }

    #[inline]
    fn pattern<'c>(&mut self, key: Key, rest: &'c [u8]) -> (State, &'c [u8]) {
        match self.list.extend_rule(rest, self.has_colon) {
            [] => (State::Pattern(key), &[]),
            rest if self.has_colon => self.end_line(key, rest),
            rest => (State::AfterValue(key), rest),
        }
    }

    fn word<'c>(&mut self, key: Key, rest: &'c [u8]) -> (State, &'c [u8]) {
        let end = rest.iter().position(|&byte| ends_word(byte));
        let (word, rest) = end.and_then(|end| rest.split_at_checked(end)).unwrap_or((rest, &[]));
        self.word.extend(word);
        match rest {
            [] => (State::Word(key), rest),
            _ if self.has_colon => self.end_line(key, rest),
            _ => (State::AfterValue(key), rest),
        }
    }

    #[inline]
    fn end_line<'c>(&mut self, key: Key, rest: &'c [u8]) -> (State, &'c [u8]) {
        match key {
            Key::Allow | Key::Disallow => {
                self.groups.rule();
                self.list.end_rule();
            }
            Key::UserAgent => {
                if self.groups.user_agent(&self.word) {
                    self.list.drop_first_layer(self.groups.has_second_layer());
                }
            }
            Key::CrawlDelay => self.groups.crawl_delay(delay_millis(self.word.bytes())),
        }
        match rest {
            [b'\r', b'\n', after @ ..] | [b'\n', after @ ..] => (State::LineStart, after),
            _ => (State::SkipLine, rest),
        }
    }
}

#[inline]
fn skip_line(rest: &[u8]) -> (State, &[u8]) {
    let end = match BARE_METAL {
        true => rest.iter().position(|byte| matches!(byte, b'\n' | b'\r')),
        false => memchr::memchr2(b'\n', b'\r', rest),
    };
    match end.and_then(|end| rest.get(end + 1..)) {
        Some(after) => (State::LineStart, after),
        None => (State::SkipLine, &[]),
    }
}
