//! robots.txt through the public API.

mod corpus;
mod properties;
mod reading;
mod reference;
mod small_buffers;

use mannerly_core::robots::{Agent, Compiler, Rules, buffer_size};

const BOT: Agent = Agent::new("ShopBot");

/// Compiled bytes, detached from the buffer as a store would keep them.
#[derive(Debug, PartialEq)]
struct Compiled(Vec<u8>);

impl Compiled {
    fn new(agent: Agent, file: impl AsRef<[u8]>) -> Self {
        let compiled = Self::within(buffer_size(file.as_ref().len()), agent, [file.as_ref()]);
        assert!(!compiled.rules().overflowed());
        compiled
    }

    /// Compiles rules under `User-agent: *`.
    fn for_all(lines: &str) -> Self {
        Self::new(BOT, format!("User-agent: *\n{lines}"))
    }

    fn within<'c>(size: usize, agent: Agent, chunks: impl IntoIterator<Item = &'c [u8]>) -> Self {
        let mut buffer = vec![0xA5; size];
        let mut compiler = Compiler::new(agent, &mut buffer);
        chunks.into_iter().for_each(|chunk| compiler.push(chunk));
        Self(compiler.finish().as_bytes().to_vec())
    }

    fn rules(&self) -> Rules<'_> {
        Rules::from_bytes(&self.0)
    }

    fn allows(&self, path: &str) -> bool {
        self.rules().check(path).allowed()
    }

    fn cites(&self, path: &str) -> String {
        self.rules().check(path).rule().map(|rule| rule.to_string()).unwrap_or_default()
    }

    #[track_caller]
    fn expect(&self, allowed: &[&str], denied: &[&str]) {
        allowed.iter().for_each(|path| assert!(self.allows(path), "{path} by {}", self.cites(path)));
        denied.iter().for_each(|path| assert!(!self.allows(path), "{path} is allowed"));
    }
}
