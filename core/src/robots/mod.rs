//! robots.txt (RFC 9309): a streaming compiler, and a matcher for what it compiles.
//!
//! ```
//! use mannerly_core::robots::{Agent, Compiler};
//!
//! let mut buffer = [0; 256];
//! let mut compiler = Compiler::new(Agent::new("ShopBot"), &mut buffer);
//! compiler.push(b"User-agent: *\nDisal");
//! compiler.push(b"low: /*?sort=\n");
//! let rules = compiler.finish();
//!
//! assert!(rules.check("/shoes").allowed());
//! let verdict = rules.check("/shoes?sort=price");
//! assert!(!verdict.allowed());
//! assert_eq!(verdict.rule().unwrap().to_string(), "Disallow: /*?sort=");
//! ```

mod agent;
mod compiler;
mod glob;
mod index;
mod normal;
mod record;
mod rule_list;
mod rules;
mod syntax;
mod verdict;

pub use agent::Agent;
pub use compiler::Compiler;
pub use glob::pattern_matches;
pub use rules::Rules;
pub use syntax::sitemaps;
pub use verdict::{Rule, Verdict};

/// Without an OS, flash and stack are scarcer than time, so shortcuts that change no result are left out.
pub(crate) const BARE_METAL: bool = cfg!(any(target_os = "none", feature = "small-code"));

/// How much of a file is read. RFC 9309 §2.5 asks for at least 500 KiB.
///
/// Later bytes are ignored, and so is a line that has not ended by then.
pub const MAX_BYTES: usize = 1 << 20;

/// A buffer size that holds all the rules of any file of `file_len` bytes, and their index.
pub const fn buffer_size(file_len: usize) -> usize {
    // Escaping at most triples a pattern, and three times a line's key pays for its header and index entry.
    3 * if file_len < MAX_BYTES { file_len } else { MAX_BYTES } + 32
}
