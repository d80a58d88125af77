//! A polite HTTP/1.1 client for a machine without an OS or a heap.
//!
//! A [`Client`] carries out the decisions of [`mannerly_core`] and makes none of its own. The program
//! lends it a [`Clock`], a [`Connector`] that opens streams, and a [`Flash`] for what must survive a
//! power cut. It never sleeps: [`Error::NotYet`] says how long the program may. With the feature
//! `async`, `Client::fetch_async` does the same over embedded-io-async.
//!
//! ```
//! use mannerly_core::{Kind, policy::Export, store::FixedStore};
//! use mannerly_embedded::{Body, Client, Clock, Connector, Error, Fetch, Fetched, Flash, Memory};
//!
//! fn poll_feed(
//!     exported_policy: &[u8],
//!     (clock, mut network, flash): (impl Clock, impl Connector, impl Flash),
//!     sleep: impl Fn(u64),
//! ) -> Result<Fetched, Error> {
//!     let mut store = FixedStore::<4, 4, 8192>::new();
//!     let mut memory = Memory::<2048>::new();
//!     let mut client = Client::new(Export::parse(exported_policy)?, clock, flash, &mut store, &mut memory)?;
//!     let mut fetch = Fetch::new("http://shop.example/feed.xml")?.kind(Kind::Feed);
//!     loop {
//!         let result = client.fetch(&mut network, &mut fetch, &mut |body| match body {
//!             Body::Start => { /* reset the parser */ }
//!             Body::Piece(_bytes) => { /* feed it */ }
//!             Body::Complete => { /* keep what it found */ }
//!             _ => {}
//!         });
//!         match result {
//!             Err(Error::NotYet { sleep_ms, .. }) => sleep(sleep_ms),
//!             result => return result,
//!         }
//!     }
//! }
//! ```
#![no_std]

/// Logs through defmt if that feature is on.
macro_rules! log {
    ($format:literal $(, $argument:expr)*) => {
        #[cfg(feature = "defmt")]
        defmt::info!($format $(, $argument)*);
    };
}

#[cfg(feature = "async")]
mod asynch;
mod blocking;
mod board;
mod client;
mod error;
mod exchange;
mod fetch;
// The firmware keeps its prices in a map of this kind.
#[doc(hidden)]
pub mod flash;
mod http;

#[cfg(feature = "async")]
pub use asynch::{AsyncConnector, AsyncStream};
pub use board::{Clock, Connector, Flash, Peer};
pub use client::{Client, Memory};
pub use error::Error;
pub use fetch::{Body, Fetch, Fetched};
