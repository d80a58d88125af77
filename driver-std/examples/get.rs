//! Fetches pages politely with the blocking client, and prints what became of each.
//!
//! ```text
//! cargo run -p mannerly-std --example get -- [--allow-private] mannerly.toml URL...
//! ```
//!
//! State is kept in memory. To keep it on disk, set `options.journal` from a `mannerly_store::Database`.

use mannerly_std::{Client, Options, PolicyFile};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1).peekable();
    let mut options = Options::default();
    options.allow_private = arguments.next_if_eq("--allow-private").is_some();
    let policy = PolicyFile::load(arguments.next().ok_or("usage: get POLICY URL...")?)?;

    let client = Client::with_options(policy, options)?;
    for url in arguments {
        match client.get(&url) {
            Ok(page) => println!("{:?}, {} bytes\t{url}", page.outcome(), page.len()),
            Err(error) => println!("{error}\t{url}"),
        }
    }
    Ok(())
}
