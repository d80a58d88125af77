//! Giving up on a large document when the crawl is stopped.

use std::io::{self, Read};

use mannerly_std::Response;

use super::context::Crawl;

/// A smaller document is stored in a moment, which is better than asking the shop for it again.
const LARGE_BYTES: u64 = 1 << 20;

/// Says when to give up on one response.
#[derive(Clone, Copy)]
pub struct Stopping<'a> {
    pub crawl: &'a Crawl,
    pub response: &'a Response,
}

impl<'a> Stopping<'a> {
    pub fn is_due(self) -> bool {
        self.response.len() > LARGE_BYTES && self.crawl.is_stopped()
    }

    /// The response's body, which fails once it is time to give up.
    pub fn body(self) -> io::Result<impl Read + Send + 'a> {
        Ok(Body(self, self.response.reader()?))
    }
}

struct Body<'a, R>(Stopping<'a>, R);

impl<R: Read> Read for Body<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.0.is_due() { Err(io::Error::other("the crawl was stopped")) } else { self.1.read(buffer) }
    }
}
