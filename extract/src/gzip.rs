//! Gzip, recognised by its first bytes: names and headers often lie about it.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use flate2::read::MultiGzDecoder;

use crate::format::Allowance;

pub(crate) const MAGIC: &[u8] = b"\x1f\x8b";
/// A `.gz` file, and the server's own compression on top.
const MAX_LAYERS: usize = 2;

/// The bytes inside up to two layers of gzip; plain data passes through. Reading more than `limit`
/// bytes fails with [`io::ErrorKind::FileTooLarge`].
pub fn unpack<'a>(reader: impl Read + 'a, limit: u64) -> io::Result<impl BufRead + 'a> {
    let mut data: Box<dyn Read + 'a> = Box::new(reader);
    for _ in 0..=MAX_LAYERS {
        let mut start = Vec::new();
        data.by_ref().take(MAGIC.len() as u64).read_to_end(&mut start)?;
        let packed = start == MAGIC;
        // Every layer is capped, as a middle one could be endless and unpack to nothing.
        let layer = Allowance::new(limit, "a file").guard(Cursor::new(start).chain(data));
        if !packed {
            return Ok(BufReader::new(layer));
        }
        data = Box::new(MultiGzDecoder::new(layer));
    }
    Err(io::Error::new(io::ErrorKind::FileTooLarge, format!("more than {MAX_LAYERS} layers of gzip")))
}
