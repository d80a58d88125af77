//! A response that the gate let through.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek, Write};
use std::path::Path;

use mannerly_core::Outcome;

use crate::Validators;

/// A larger body goes to a temporary file, so that many downloads at once stay small in memory.
const MEMORY_BYTES: usize = 1 << 20;

/// A complete response. From a [`Client`](crate::Client) it is a success, a 304, or a 404 or 410.
#[derive(Debug)]
pub struct Response {
    pub(crate) url: String,
    pub(crate) outcome: Outcome,
    pub(crate) receipt: u64,
    pub(crate) rule: Cow<'static, str>,
    pub(crate) received: Received,
}

/// What has arrived of a response.
#[derive(Debug, Default)]
pub struct Received {
    pub(crate) status: u16,
    headers: Vec<(String, String)>,
    memory: Vec<u8>,
    file: Option<File>,
    length: u64,
}

impl Received {
    /// Takes the status, and headers whose names are in lower case.
    pub fn set_head<'a>(&mut self, status: u16, headers: impl Iterator<Item = (&'a str, &'a [u8])>) {
        self.status = status;
        self.headers = headers
            .filter(|(name, _)| *name != "set-cookie")
            .map(|(name, value)| (name.to_owned(), String::from_utf8_lossy(value).into_owned()))
            .collect();
    }

    /// Takes a piece of the decoded body. Without a folder, all of it stays in memory.
    pub fn append(&mut self, piece: &[u8], spool_dir: Option<&Path>) -> io::Result<()> {
        self.length += piece.len() as u64;
        self.memory.extend_from_slice(piece);
        if self.file.is_none() && self.memory.len() > MEMORY_BYTES {
            self.file = spool_dir.map(tempfile::tempfile_in).transpose()?;
        }
        self.file.as_mut().map_or(Ok(()), |file| file.write_all(&std::mem::take(&mut self.memory)))
    }
}

trait Source: Read + Seek + Send {}
impl<T: Read + Seek + Send> Source for T {}

impl Response {
    /// The URL that answered, after any redirects.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The HTTP status.
    pub fn status(&self) -> u16 {
        self.received.status
    }

    /// [`Usable`](Outcome::Usable), [`Unchanged`](Outcome::Unchanged) or [`Gone`](Outcome::Gone); for
    /// any other error status, [`Failed`](Outcome::Failed).
    pub fn outcome(&self) -> Outcome {
        self.outcome
    }

    /// The number of the request's receipt in the journal.
    pub fn receipt(&self) -> u64 {
        self.receipt
    }

    /// The robots.txt rule that allowed the request.
    pub fn rule(&self) -> &str {
        &self.rule
    }

    /// The first header of this name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers().find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    /// The headers, with names in lower case. Cookies are left out.
    pub fn headers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.received.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// What makes a later [`Fetch`](crate::Fetch) of this URL conditional.
    pub fn validators(&self) -> Validators {
        let header = |name| self.header(name).map(str::to_owned);
        Validators { etag: header("etag"), last_modified: header("last-modified") }
    }

    /// The length of the decoded body.
    pub fn len(&self) -> u64 {
        self.received.length
    }

    /// Whether the body is empty.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Reads the decoded body from its start. Use one reader at a time.
    pub fn reader(&self) -> io::Result<impl Read + Seek + Send + '_> {
        let mut source: Box<dyn Source> = match &self.received.file {
            Some(file) => Box::new(file),
            None => Box::new(Cursor::new(&self.received.memory)),
        };
        source.rewind().map(|()| source)
    }

    /// The decoded body.
    pub fn bytes(&self) -> io::Result<Cow<'_, [u8]>> {
        if self.received.file.is_none() {
            return Ok(Cow::Borrowed(&self.received.memory));
        }
        let mut bytes = Vec::with_capacity(usize::try_from(self.len()).unwrap_or(0));
        self.reader()?.read_to_end(&mut bytes).map(|_| bytes.into())
    }

    /// The body as UTF-8, with anything else replaced.
    pub fn text(&self) -> io::Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }
}
