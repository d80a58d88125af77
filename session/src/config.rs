//! Where a session finds its policy, and keeps its state.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use mannerly_std::{Options, PolicyFile};
use mannerly_store::Database;

use crate::Error;

/// What to open a session with. The path of a policy file converts into one.
#[must_use]
pub struct Config {
    policy: PathBuf,
    data: PathBuf,
    database: Option<String>,
    start_urls: Vec<String>,
    options: Options,
}

impl Config {
    /// This policy file, with the data folder `mannerly-data`.
    pub fn new(policy: impl AsRef<Path>) -> Self {
        let (database, start_urls, options) = Default::default();
        Self { policy: policy.as_ref().into(), data: "mannerly-data".into(), database, start_urls, options }
    }

    /// Names the data folder, which one process can have at a time.
    pub fn data(self, folder: impl AsRef<Path>) -> Self {
        Self { data: folder.as_ref().into(), ..self }
    }

    /// Names a PostgreSQL database in place of the folder, which several processes can share.
    pub fn database(self, url: &str) -> Self {
        Self { database: Some(url.to_owned()), ..self }
    }

    /// Lists a URL, as `mannerly crawl URL` does, for a policy that permits only listed addresses.
    pub fn start_url(mut self, url: &str) -> Self {
        self.start_urls.push(url.to_owned());
        self
    }

    /// Permits loopback and private addresses.
    pub fn allow_private(mut self, allow: bool) -> Self {
        self.options.allow_private = allow;
        self
    }

    /// Dials this address for a host. Several for one host are tried in turn.
    pub fn resolve(mut self, host: &str, address: IpAddr) -> Self {
        self.options.resolve.push((host.to_owned(), address));
        self
    }

    /// Trusts the certificate authorities of a PEM file in place of Mozilla's.
    pub fn ca_file(mut self, file: impl AsRef<Path>) -> Self {
        self.options.ca_file = Some(file.as_ref().into());
        self
    }

    /// Sets the longest wait that a fetch sleeps through; five minutes by default. A longer one is a denial.
    pub fn patience(mut self, patience: Duration) -> Self {
        self.options.patience = patience;
        self
    }

    pub(crate) fn open(mut self) -> Result<(PolicyFile, Database, Options), Error> {
        let wrong = |error: mannerly_std::PolicyError| Error::Setup(error.to_string());
        let mut policy = PolicyFile::load(self.policy).map_err(wrong)?;
        for url in &self.start_urls {
            policy.add_url(url).map_err(wrong)?;
        }
        let database = match &self.database {
            Some(url) => Database::connect(url)?,
            // The usual temporary folder may be held in memory.
            None => Database::open_folder(self.options.spool_dir.insert(self.data))?,
        };
        Ok((policy, database, self.options))
    }
}

impl<P: AsRef<Path>> From<P> for Config {
    fn from(policy: P) -> Self {
        Self::new(policy)
    }
}
