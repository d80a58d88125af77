//! A polite HTTP client with its data folder, so that stops, budgets and receipts outlive the process.
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let session = mannerly_session::Session::open("mannerly.toml")?;
//! let page = session.get("https://shop.example/tea")?;
//! println!("{}", page.text()?);
//! session.close()?;
//! # Ok(()) }
//! ```
//!
//! The async client of `mannerly-reqwest`, the Python adapters and `mannerly gateway` are built on it.

mod blocking;
mod config;
mod error;
mod request;
mod steps;
mod turns;
mod validators;

use std::collections::HashSet;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mannerly_std::{Client, Options, PolicyFile};
use mannerly_store::Database;

pub use config::Config;
pub use error::Error;
pub use mannerly_core::Kind;
pub use mannerly_std::Response;
pub use request::Request;
#[doc(hidden)]
pub use {
    blocking::{Blocking, unblock},
    request::kind_of,
    steps::{Action, Call},
    turns::Turn,
    validators::KeptValidators,
};

/// A client that keeps a policy's promises. Threads can share it.
///
/// The first request to a site begins a run. [`close`](Self::close) ends the runs, so that the next
/// session waits until each site is due. After a mere drop, the next session resumes them.
pub struct Session {
    client: Arc<Client>,
    validators: KeptValidators,
    turns: turns::Turns,
    /// Those that were asked for since the runs were last ended.
    sites: Mutex<HashSet<String>>,
}

impl Session {
    /// Reads the policy, and takes the data folder or joins the database's fleet.
    pub fn open(config: impl Into<Config>) -> Result<Self, Error> {
        let (policy, database, options) = config.into().open()?;
        Self::with_database(policy, database, options)
    }

    /// The same from its parts.
    #[doc(hidden)]
    pub fn with_database(
        policy: PolicyFile,
        database: Database,
        mut options: Options,
    ) -> Result<Self, Error> {
        options.journal = Some(database.journal(&policy)?);
        let (client, (turns, sites)) = (Arc::new(Client::with_options(policy, options)?), Default::default());
        Ok(Self { client, validators: KeptValidators::new(database), turns, sites })
    }

    /// Fetches a URL: reads robots.txt if need be, sleeps through the gaps, and follows redirects.
    ///
    /// An error status is a response. Under a policy that demands conditional requests, so is a 304 for a URL
    /// that has not changed since it was last given out.
    pub fn get(&self, request: impl Into<Request>) -> Result<Response, Error> {
        let request = request.into();
        let (url, _turn) = (request.url.clone(), pollster::block_on(self.turn(&request.url)));
        let mut call = self.start(request)?;
        loop {
            match self.advance(&mut call)? {
                Continue(wait) => std::thread::sleep(wait),
                Break(response) => {
                    self.deliver(&url, &response);
                    return Ok(response);
                }
            }
        }
    }

    /// Says that the pass over every site is done, once the requests that are waiting have been served. Each
    /// site is then denied until its next run is due.
    pub fn end_runs(&self) -> Result<(), Error> {
        self.sites().iter().try_for_each(|site| {
            let _turn = pollster::block_on(self.turn(site));
            self.end_run(site)
        })
    }

    /// [Ends the runs](Self::end_runs), and frees the data folder.
    pub fn close(self) -> Result<(), Error> {
        self.end_runs()
    }
}

/// Every value behind our locks stays usable after a panic.
fn locked<T>(value: &Mutex<T>) -> MutexGuard<'_, T> {
    value.lock().unwrap_or_else(PoisonError::into_inner)
}
