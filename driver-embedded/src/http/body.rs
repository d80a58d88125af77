//! The three ways in which a body ends: a length, a last chunk, or the close of the connection.

use mannerly_core::Flow;

use super::head::number;
use super::{Broken, Reader, Response};
use mannerly_core::fetch::split_before;

/// For the lines between two chunks, and for the trailers.
const FRAMING_BYTES: usize = 8 * 1024;

/// Takes a piece of the body, and how many bytes it took on the wire with its framing.
type Sink<'a> = &'a mut dyn FnMut(&[u8], usize) -> Flow;

/// Reads to the body's end, or until `sink` says to stop.
pub(crate) fn read_body(reader: &mut Reader<'_>, response: &Response, sink: Sink<'_>) -> Result<(), Broken> {
    match response.status {
        101 | 204 | 304 => Ok(()),
        _ if response.unreadable || response.is_encoded => Err(Broken),
        _ if response.chunked => read_chunks(reader, sink),
        _ => read_run(reader, response.length, sink).map(|_| ()),
    }
}

fn read_run(reader: &mut Reader<'_>, mut left: Option<u64>, sink: Sink<'_>) -> Result<Flow, Broken> {
    while left != Some(0) {
        let framing = reader.taken();
        let piece = reader.piece(left.unwrap_or(u64::MAX))?;
        if piece.is_empty() {
            return if left.is_none() { Ok(Flow::Continue) } else { Err(Broken) };
        }
        left = left.map(|left| left - piece.len() as u64);
        if sink(piece, framing + piece.len()) == Flow::Stop {
            return Ok(Flow::Stop);
        }
        reader.taken();
    }
    Ok(Flow::Continue)
}

fn read_chunks(reader: &mut Reader<'_>, sink: Sink<'_>) -> Result<(), Broken> {
    loop {
        let line = reader.line(FRAMING_BYTES)?;
        let size = number(split_before(line.text, b";").0.trim_ascii_end(), 16);
        match size.filter(|_| !line.is_cut).ok_or(Broken)? {
            0 => break,
            size if read_run(reader, Some(size), sink)? == Flow::Stop => return Ok(()),
            _ if reader.line(FRAMING_BYTES)?.text.is_empty() => {}
            _ => return Err(Broken),
        }
    }
    while !reader.line(FRAMING_BYTES)?.text.is_empty() {}
    let _ = sink(&[], reader.taken());
    Ok(())
}
