//! A polite HTTP client: every request is decided, paced and charged by [`mannerly_core`].
//!
//! ```no_run
//! use mannerly_std::{Client, PolicyFile};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let client = Client::new(PolicyFile::load("mannerly.toml")?)?;
//! let page = client.get("https://shop.example/tea")?;
//! println!("{}", page.text()?);
//! # Ok(()) }
//! ```
//!
//! [`Client::run`] serves many sites on a few threads. A [`Journal`](journal::Journal) makes stops and
//! budgets outlive the process. [`Keeper`] is the same without HTTP, for a fetcher of your own.

mod client;
mod dns;
mod error;
mod fetch;
mod idle;
pub mod journal;
mod keeper;
mod options;
pub mod policy;
mod response;
mod scheduler;
mod socket;
mod transport;

pub use client::Client;
pub use error::Error;
pub use fetch::{Fetch, Validators};
pub use keeper::{End, Errand, Exchange, Keeper, Next};
pub use mannerly_hash_store::HashStore;
pub use mannerly_policy::site_of;
pub use options::Options;
pub use policy::{PolicyError, PolicyFile};
pub use response::Response;
pub use scheduler::{Step, Task};
#[doc(hidden)]
pub use {dns::Dns, keeper::CLOCK_SLACK_MS, keeper::unix_ms, response::Received};

/// Every value behind our locks stays usable if a journal or a task panics.
fn locked<T>(value: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    value.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
