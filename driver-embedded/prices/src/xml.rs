//! XML as events, a byte at a time. It forgives the same faults of shops' templates as `mannerly extract`.

use heapless::Vec;

use crate::{Error, MAX_ID_BYTES};

/// The beginning of a text, without the spaces before it.
#[derive(Default, Clone, PartialEq)]
pub struct Text {
    bytes: Vec<u8, MAX_ID_BYTES, u8>,
    is_cut: bool,
}

impl Text {
    pub fn push(&mut self, byte: u8) {
        if !byte.is_ascii_whitespace() {
            self.is_cut |= self.bytes.push(byte).is_err();
        } else if !self.bytes.is_empty() {
            _ = self.bytes.push(byte);
        }
    }

    pub fn extend(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.push(byte));
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.is_cut = false;
    }

    pub fn start(&self) -> &[u8] {
        self.bytes.trim_ascii_end()
    }

    /// All of it, trimmed, if it fitted and is UTF-8.
    pub fn whole(&self) -> Option<&str> {
        str::from_utf8(&self.bytes).ok().filter(|_| !self.is_cut).map(str::trim)
    }
}

pub enum Event<'a> {
    /// A start tag's name. Its attributes follow, and then `Opened`.
    Open(&'a [u8]),
    Attribute(&'a [u8], &'a Text),
    /// `is_sound` is false if the tag holds a `<`, and so may have swallowed real tags.
    Opened {
        is_empty: bool,
        is_sound: bool,
    },
    Close(&'a [u8]),
    Text(&'a [u8]),
}

type Sink<'a> = dyn FnMut(Event) -> Result<(), Error> + 'a;

#[derive(Default, Clone, Copy)]
enum State {
    #[default]
    Text,
    /// After `<`.
    Markup,
    /// After `<!`.
    Declaration,
    Doctype,
    /// These three count the closing marks that were read last.
    Comment(u8),
    Cdata(u8),
    Instruction(u8),
    TagName,
    AttributeName,
    /// After `=`.
    Value,
    EndTag,
}

#[derive(Default)]
pub struct Lexer {
    state: State,
    name: Text,
    value: Text,
    /// From its `&` on, while one is being read.
    entity: Vec<u8, 12, u8>,
    quote: Option<u8>,
    previous: u8,
    is_sound: bool,
}

impl Lexer {
    pub fn push(&mut self, mut bytes: &[u8], sink: &mut Sink) -> Result<(), Error> {
        while let [byte, rest @ ..] = bytes {
            let plain = match self.state {
                State::Text if self.entity.is_empty() => {
                    bytes.iter().take_while(|byte| !matches!(byte, b'<' | b'&')).count()
                }
                State::Cdata(0) => bytes.iter().take_while(|&&byte| byte != b']').count(),
                _ => 0,
            };
            if plain > 0 {
                sink(Event::Text(&bytes[..plain]))?;
                bytes = &bytes[plain..];
            } else {
                self.state = self.next(*byte, sink)?;
                (self.previous, bytes) = (*byte, rest);
            }
        }
        Ok(())
    }

    fn next(&mut self, byte: u8, sink: &mut Sink) -> Result<State, Error> {
        Ok(match (self.state, byte) {
            (State::Text, b'<') => {
                self.end_entity(sink)?;
                self.name.clear();
                self.is_sound = true;
                State::Markup
            }
            (State::Text, _) => self.character(byte, sink).map(|()| State::Text)?,
            (State::Markup, b'!') => State::Declaration,
            (State::Markup, b'?') => State::Instruction(0),
            (State::Markup, b'/') => State::EndTag,
            (State::Markup, _) => {
                self.state = State::TagName;
                self.tag(byte, sink)?
            }
            (State::Declaration, _) => {
                self.name.push(byte.to_ascii_uppercase());
                match self.name.start() {
                    b"--" => State::Comment(0),
                    b"[CDATA[" => State::Cdata(0),
                    b"DOCTYPE" => State::Doctype,
                    name if name.len() >= 7 || byte == b'>' => return Err(Error::Malformed),
                    _ => State::Declaration,
                }
            }
            (State::Doctype, b'<') => return Err(Error::Malformed),
            (State::Doctype | State::Comment(2) | State::Cdata(2) | State::Instruction(1), b'>') => {
                State::Text
            }
            (State::Doctype, _) => State::Doctype,
            (State::Comment(marks), _) => State::Comment(if byte == b'-' { 2.min(marks + 1) } else { 0 }),
            (State::Instruction(_), _) => State::Instruction(u8::from(byte == b'?')),
            (State::Cdata(marks @ ..2), b']') => State::Cdata(marks + 1),
            (State::Cdata(_), b']') => sink(Event::Text(b"]")).map(|()| State::Cdata(2))?,
            (State::Cdata(marks), _) => {
                sink(Event::Text(&[b']', b']', byte][2 - usize::from(marks)..]))?;
                State::Cdata(0)
            }
            (State::TagName | State::AttributeName | State::Value | State::EndTag, _) => {
                self.tag(byte, sink)?
            }
        })
    }

    fn tag(&mut self, byte: u8, sink: &mut Sink) -> Result<State, Error> {
        self.is_sound &= byte != b'<';
        let was_quoted = self.quote.is_some();
        let is_quote = self.quote.map_or(matches!(byte, b'"' | b'\''), |quote| quote == byte);
        if is_quote {
            self.quote = (!was_quoted).then_some(byte);
        }
        let ends_tag = !was_quoted && byte == b'>';
        let ends_word = ends_tag || !was_quoted && byte.is_ascii_whitespace();
        let is_empty = ends_tag && self.previous == b'/';
        let mut next = self.state;
        match self.state {
            State::EndTag if ends_tag => return sink(Event::Close(self.name.start())).map(|()| State::Text),
            State::TagName if ends_word => {
                let name = self.name.start();
                sink(Event::Open(name.strip_suffix(b"/").filter(|_| is_empty).unwrap_or(name)))?;
                self.name.clear();
                next = State::AttributeName;
            }
            State::AttributeName if byte == b'=' => {
                self.value.clear();
                next = State::Value;
            }
            State::Value
                if ends_tag || is_quote && was_quoted || ends_word && !self.value.start().is_empty() =>
            {
                self.end_entity(sink)?;
                sink(Event::Attribute(self.name.start(), &self.value))?;
                self.name.clear();
                next = State::AttributeName;
            }
            State::Value if is_quote => {}
            State::Value => self.character(byte, sink)?,
            _ => self.name.push(byte),
        }
        if ends_tag {
            sink(Event::Opened { is_empty, is_sound: self.is_sound })?;
            next = State::Text;
        }
        Ok(next)
    }

    /// One byte of text or of an attribute's value.
    fn character(&mut self, byte: u8, sink: &mut Sink) -> Result<(), Error> {
        if byte == b'&' {
            self.end_entity(sink)?;
        } else if byte == b';'
            && let Some(character) = entity(&self.entity)
        {
            self.entity.clear();
            return self.emit(character.encode_utf8(&mut [0; 4]).as_bytes(), sink);
        }
        if (byte == b'&' || !self.entity.is_empty()) && self.entity.push(byte).is_ok() {
            return Ok(());
        }
        self.end_entity(sink)?;
        self.emit(&[byte], sink)
    }

    /// What turns out to be no entity stays as it was written.
    fn end_entity(&mut self, sink: &mut Sink) -> Result<(), Error> {
        let written = core::mem::take(&mut self.entity);
        self.emit(&written, sink)
    }

    fn emit(&mut self, bytes: &[u8], sink: &mut Sink) -> Result<(), Error> {
        match self.state {
            State::Value => self.value.extend(bytes),
            _ => sink(Event::Text(bytes))?,
        }
        Ok(())
    }
}

fn entity(written: &[u8]) -> Option<char> {
    let numbered =
        |digits, radix| char::from_u32(u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()?);
    match written.strip_prefix(b"&")? {
        b"amp" => Some('&'),
        b"lt" => Some('<'),
        b"gt" => Some('>'),
        b"quot" => Some('"'),
        b"apos" => Some('\''),
        b"nbsp" => Some('\u{a0}'),
        b"euro" => Some('€'),
        b"pound" => Some('£'),
        [b'#', b'x' | b'X', digits @ ..] => numbered(digits, 16),
        [b'#', digits @ ..] => numbered(digits, 10),
        _ => None,
    }
}

/// A name's prefix, and the rest.
pub fn split_prefix(name: &[u8]) -> (&[u8], &[u8]) {
    name.iter().position(|&byte| byte == b':').map_or((&[], name), |at| (&name[..at], &name[at + 1..]))
}

/// Stands for a name in any case, so that open elements take little room (FNV-1a).
pub fn name_hash(name: &[u8]) -> u32 {
    name.iter().fold(0x811c_9dc5, |hash, byte| {
        (hash ^ u32::from(byte.to_ascii_lowercase())).wrapping_mul(0x0100_0193)
    })
}
