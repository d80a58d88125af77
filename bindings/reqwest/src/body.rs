//! Reads a body for the gate, which counts it both on the wire and decoded.

use std::error::Error;
use std::io::{self, Write};

use flate2::write::MultiGzDecoder;
use mannerly_core::Flow;
use mannerly_std::{Exchange, Received};
use reqwest::header::{CONTENT_ENCODING, HeaderMap};
use tokio::task::coop::consume_budget;

/// `None` for a body that is sent as it is.
pub struct Decoder(Option<MultiGzDecoder<Vec<u8>>>);

impl Decoder {
    /// `None` for an encoding that was not asked for.
    pub fn new(headers: &HeaderMap) -> Option<Self> {
        let encoding = headers.get(CONTENT_ENCODING).map(|name| name.as_bytes().to_ascii_lowercase());
        match encoding.as_deref().map(<[u8]>::trim_ascii) {
            None | Some(b"" | b"identity" | b"none" | b"utf-8") => Some(Self(None)),
            Some(b"gzip" | b"x-gzip") => Some(Self(Some(MultiGzDecoder::new(Vec::new())))),
            Some(_) => None,
        }
    }

    /// Reads to the end, or until the gate has had enough.
    pub async fn read(
        mut self,
        response: &mut reqwest::Response,
        exchange: &mut Exchange,
        received: &mut Received,
    ) -> Result<(), Box<dyn Error + Send + Sync>> {
        let mut is_empty = true;
        while let Some(chunk) = response.chunk().await? {
            if exchange.wire(chunk.len()) == Flow::Stop {
                return Ok(());
            }
            let mut rest = &chunk[..];
            while !rest.is_empty() {
                is_empty = false;
                if show(&self.next_piece(&mut rest)?, exchange, received)? == Flow::Stop {
                    return Ok(());
                }
                consume_budget().await;
            }
        }
        if let Some(gzip) = self.0.filter(|_| !is_empty) {
            let _ = show(&gzip.finish()?, exchange, received)?;
        }
        Ok(())
    }

    /// One write decodes at most 32 KiB, so a small body cannot unpack past the cap or hold up the runtime.
    fn next_piece(&mut self, rest: &mut &[u8]) -> io::Result<Vec<u8>> {
        let Some(gzip) = &mut self.0 else { return Ok(std::mem::take(rest).to_vec()) };
        let taken = gzip.write(rest)?;
        *rest = rest.get(taken..).filter(|_| taken > 0).ok_or(io::ErrorKind::InvalidData)?;
        Ok(std::mem::take(gzip.get_mut()))
    }
}

fn show(piece: &[u8], exchange: &mut Exchange, received: &mut Received) -> io::Result<Flow> {
    received.append(piece, None).map(|()| exchange.body(piece))
}
