//! A response, read one step at a time from the bytes that have arrived. It does no I/O.

use mannerly_core::fetch::split_before;
use mannerly_core::{Head, Url};

use super::head::{number, status};
use super::{Broken, Reader, Response};

/// For all the heads of one response, interim ones included.
const HEAD_BYTES: usize = 64 * 1024;
/// For the lines between two chunks, and for the trailers.
const FRAMING_BYTES: usize = 8 * 1024;

pub(crate) struct Parser {
    pub reader: Reader,
    state: State,
    head: Head,
}

/// What is read next.
#[derive(Clone, Copy)]
enum State {
    StatusLine,
    InterimHeaders,
    Headers(u16),
    /// This many bytes of the body or of a chunk; with `None`, all until the connection closes.
    Content(Option<u64>),
    ChunkSize,
    ChunkEnd,
    Trailers,
    Unreadable,
    End,
}

pub(crate) enum Event<'a> {
    /// Fill the reader before the next step.
    NeedsBytes,
    /// The step gave nothing to act on.
    Progress,
    /// The final head.
    Head(&'a Head),
    /// A piece of the body, and how many bytes it took on the wire with its framing.
    Piece(&'a [u8], usize),
    /// The body is whole. Its last framing took this many bytes.
    End(usize),
}

impl Parser {
    pub fn new() -> Self {
        Self { reader: Reader::new(), state: State::StatusLine, head: Head::new(0) }
    }

    /// `base` is the URL that was requested.
    pub fn step(&mut self, base: &Url<'_>, response: &mut Response) -> Result<Event<'_>, Broken> {
        let limit = match self.state {
            State::Content(left) => return self.content(left, response),
            State::End => return Ok(Event::End(self.reader.taken())),
            State::Unreadable => return Err(Broken),
            State::StatusLine | State::InterimHeaders | State::Headers(_) => HEAD_BYTES,
            State::ChunkSize | State::ChunkEnd | State::Trailers => FRAMING_BYTES,
        };
        let Some(line) = self.reader.line(limit)? else { return Ok(Event::NeedsBytes) };
        self.state = match (self.state, line.text) {
            (State::StatusLine, text) => match status(text).ok_or(Broken)? {
                100 | 102..200 => State::InterimHeaders,
                status => {
                    self.head = Head::new(status);
                    State::Headers(status)
                }
            },
            (State::InterimHeaders, []) => State::StatusLine,
            (State::Headers(status), []) => {
                self.reader.taken();
                response.status = status;
                self.state = State::body_of(response);
                return Ok(Event::Head(&self.head));
            }
            (State::Headers(_), _) => {
                response.header(&line, base, &mut self.head);
                self.state
            }
            (State::ChunkSize, text) => {
                let size = number(split_before(text, b";").0.trim_ascii_end(), 16);
                match size.filter(|_| !line.is_cut).ok_or(Broken)? {
                    0 => State::Trailers,
                    size => State::Content(Some(size)),
                }
            }
            (State::ChunkEnd, []) => State::ChunkSize,
            (State::ChunkEnd, _) => return Err(Broken),
            (State::Trailers, []) => State::End,
            (state, _) => state,
        };
        Ok(Event::Progress)
    }

    fn content(&mut self, left: Option<u64>, response: &Response) -> Result<Event<'_>, Broken> {
        if left == Some(0) || left.is_none() && self.reader.is_at_end() {
            self.state = if response.chunked { State::ChunkEnd } else { State::End };
            return Ok(Event::Progress);
        }
        let Some((piece, on_wire)) = self.reader.piece(left.unwrap_or(u64::MAX))? else {
            return Ok(Event::NeedsBytes);
        };
        self.state = State::Content(left.map(|left| left - piece.len() as u64));
        Ok(Event::Piece(piece, on_wire))
    }
}

impl State {
    /// A body ends after a length, after a last chunk, or with the connection.
    fn body_of(response: &Response) -> Self {
        match response.status {
            101 | 204 | 304 => Self::End,
            _ if response.unreadable || response.is_encoded => Self::Unreadable,
            _ if response.chunked => Self::ChunkSize,
            _ => Self::Content(response.length),
        }
    }
}
