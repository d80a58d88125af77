//! Caps on how much a parser may read, since parsers buffer a field whole.

use std::cell::Cell;
use std::io::{self, Read};
use std::rc::Rc;

use crate::Error;

/// A Shopify product with 2,048 variants takes about half of this.
const MAX_ITEM_BYTES: u64 = 4 << 20;

/// A number of bytes that a guarded reader may still give.
#[derive(Clone)]
pub(crate) struct Allowance {
    used: Rc<Cell<u64>>,
    limit: u64,
    subject: &'static str,
}

impl Allowance {
    pub fn new(limit: u64, subject: &'static str) -> Self {
        Self { used: Rc::default(), limit, subject }
    }

    /// To be renewed before each item.
    pub fn per_item() -> Self {
        Self::new(MAX_ITEM_BYTES, "one item")
    }

    pub fn renew(&self) {
        self.used.set(0);
    }

    pub fn guard<R: Read>(&self, reader: R) -> Guarded<R> {
        Guarded { reader, allowance: self.clone() }
    }
}

pub(crate) struct Guarded<R> {
    reader: R,
    allowance: Allowance,
}

impl<R: Read> Read for Guarded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Allowance { used, limit, subject } = &self.allowance;
        let count = self.reader.read(buffer)?;
        used.set(used.get() + count as u64);
        if used.get() > *limit {
            let size =
                if *limit < 1 << 20 { format!("{limit} bytes") } else { format!("{} MiB", limit >> 20) };
            return Err(io::Error::new(
                io::ErrorKind::FileTooLarge,
                format!("{subject} of more than {size}"),
            ));
        }
        Ok(count)
    }
}

/// Tells a spent allowance from a failed read.
pub(crate) fn read_error(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::FileTooLarge => Error::Limit(error.to_string()),
        _ => Error::Io(error),
    }
}
