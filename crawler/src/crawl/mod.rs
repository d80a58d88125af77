//! The crawl engine. It chooses addresses and keeps what they hold; the gate decides whether and when.

pub mod commands;
mod feeds;
mod frontier;
mod intake;
mod leads;
mod plan;
mod progress;
pub mod read;
mod retention;
mod signals;
mod turns;
mod visit;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context as _, Result};
use mannerly_std::policy::SiteEntry;
use mannerly_std::{Client, Options, PolicyFile, Task};
use mannerly_store::Database;

use crate::desk::now;
pub use progress::Progress;
use retention::Retention;
use visit::Visit;

/// A client and its database.
pub struct Crawl {
    client: Arc<Client>,
    database: Database,
    retention: Retention,
    /// The error that stopped the crawl.
    failure: Mutex<Option<anyhow::Error>>,
}

/// Hears when a site is next worth a visit, if waiting will help at all.
type NextVisit<'a> = &'a (dyn Fn(&str, Option<Duration>) + Sync);

impl Crawl {
    /// Takes the data folder's lock or joins the fleet. From here on, Ctrl-C and SIGTERM stop it cleanly.
    pub fn new(policy: PolicyFile, database: Database, mut options: Options) -> Result<Self> {
        options.journal = Some(database.crawl_journal(&policy)?);
        let retention = Retention::new(policy.job());
        let client = Arc::new(Client::with_options(policy, options)?);
        signals::stop_on_signal(&client)?;
        Ok(Self { client, database, retention, failure: Mutex::new(None) })
    }

    pub fn policy(&self) -> &PolicyFile {
        self.client.keeper().policy_file()
    }

    /// Visits each of these sites that is due.
    pub fn pass<'a>(
        &'a self,
        sites: impl Iterator<Item = &'a SiteEntry> + Send,
        threads: usize,
        progress: &'a Progress,
        next_visit: NextVisit<'a>,
    ) -> Result<()> {
        self.retention.sweep(&self.database)?;
        self.run(threads, sites.map(|site| Visit::new(self, site, progress, next_visit)))
    }

    fn run(&self, threads: usize, tasks: impl Iterator<Item: Task> + Send) -> Result<()> {
        self.client.run(threads, tasks);
        let rested = self.client.keeper().rest();
        if let Some(failure) = self.failure.lock().unwrap_or_else(PoisonError::into_inner).take() {
            return Err(failure).context("the crawl stopped");
        }
        rested?;
        self.retention.sweep(&self.database)
    }

    pub fn is_stopped(&self) -> bool {
        self.client.is_stopped()
    }

    /// Stops every site, because nothing more could be kept.
    fn fail(&self, error: anyhow::Error) {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
        self.client.stop();
    }
}

fn millis(time: Duration) -> u64 {
    u64::try_from(time.as_millis()).unwrap_or(u64::MAX)
}

fn is_on_site(url: &str, site: &str) -> bool {
    mannerly_core::Url::parse(url).is_some_and(|url| url.is_within(site))
}
