//! What all sites of a crawl share.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context as _, Result};
use mannerly_std::{Client, Options, PolicyFile};
use mannerly_store::Database;

use super::retention::Retention;
use super::signals;

/// A client and its database.
pub struct Crawl {
    pub(super) client: Arc<Client>,
    pub database: Database,
    pub(super) retention: Retention,
    /// The error that stopped the crawl.
    failure: Mutex<Option<anyhow::Error>>,
}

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

    /// Saves once the last task has ended, and gives the error that stopped the crawl.
    pub(super) fn finish(&self) -> Result<()> {
        let rested = self.client.keeper().rest();
        if let Some(failure) = self.failure.lock().unwrap_or_else(PoisonError::into_inner).take() {
            return Err(failure).context("the crawl stopped");
        }
        rested?;
        self.retention.prune(&self.database)
    }

    /// Ends every visit, and leaves its run open.
    pub fn stop(&self) {
        self.client.stop();
    }

    pub fn is_stopped(&self) -> bool {
        self.client.is_stopped()
    }

    /// Stops every site, because nothing more could be kept.
    pub(super) fn fail(&self, error: anyhow::Error) {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
        self.client.stop();
    }
}
