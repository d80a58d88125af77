//! robots.txt rules outside a crawl.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::Context;
use flate2::read::MultiGzDecoder;
use mannerly_core::robots::{self, Agent, Compiler, Rules};

use crate::input;

/// Rules that own their buffer.
pub struct Compiled(Vec<u8>);

impl Compiled {
    pub fn new(agent: Agent<'_>, text: &[u8]) -> Self {
        let mut buffer = vec![0; robots::buffer_size(text.len())];
        let mut compiler = Compiler::new(agent, &mut buffer);
        compiler.push(text);
        Self(compiler.finish().as_bytes().to_vec())
    }

    pub fn read(agent: Agent<'_>, path: &Path) -> anyhow::Result<Self> {
        let (mut file, mut text) = (BufReader::new(input::open(path)?), Vec::new());
        let problem = || format!("cannot read {}", path.display());
        // A crawl unpacks gzip too, and takes what is inside for UTF-8.
        let file: Box<dyn Read> = match file.fill_buf().with_context(problem)? {
            [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(file)),
            _ => Box::new(input::text(file)),
        };
        // One byte more tells the compiler that the last line was cut off.
        file.take(robots::MAX_BYTES as u64 + 1).read_to_end(&mut text).with_context(problem)?;
        Ok(Self::new(agent, &text))
    }

    pub fn rules(&self) -> Rules<'_> {
        Rules::from_bytes(&self.0)
    }
}

/// What a request for this path or URL would carry, in the spelling given.
pub fn path_and_query(given: &str) -> String {
    let given = given.split('#').next().unwrap_or_default();
    let path = match given.split_once("://") {
        Some((scheme, rest)) if scheme.chars().all(|c| c.is_ascii_alphabetic()) => {
            rest.find(['/', '?']).map_or("", |start| &rest[start..])
        }
        _ => given,
    };
    if path.starts_with('/') { path.to_owned() } else { format!("/{path}") }
}
