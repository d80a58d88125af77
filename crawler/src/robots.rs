//! robots.txt rules outside a crawl.

use std::io::Read;
use std::path::Path;

use anyhow::Context;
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
        let mut text = Vec::new();
        // One byte more tells the compiler that the last line was cut off.
        let mut file = input::text(input::open(path)?).take(robots::MAX_BYTES as u64 + 1);
        file.read_to_end(&mut text).with_context(|| format!("cannot read {}", path.display()))?;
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
