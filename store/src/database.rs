//! The handle on either database.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use mannerly_std::journal::Journal;

use crate::Error;
use crate::folder::Folder;
use crate::journal::Alone;
use crate::sql::{Mode, Result, Sql};

/// A data folder, or a PostgreSQL database. Clones share their connections.
#[derive(Clone)]
pub struct Database(Arc<Folder>);

impl Database {
    /// Opens a data folder, and creates it if it is new.
    pub fn open_folder(path: &Path) -> Result<Self, Error> {
        Ok(Self(Arc::new(Folder::create(path)?)))
    }

    /// Opens a data folder that a crawl has made.
    pub fn open_existing(path: &Path) -> Result<Self, Error> {
        Ok(Self(Arc::new(Folder::open(path)?)))
    }

    /// Connects to PostgreSQL.
    pub fn connect(_url: &str) -> Result<Self, Error> {
        Err(Error::Connection("this build has no PostgreSQL driver".into()))
    }

    /// Takes the folder's crawl lock, which lasts as long as the journal.
    pub fn journal<P>(&self, _policy: &P) -> Result<Box<dyn Journal>, Error> {
        Ok(Box::new(Alone::new(self.clone(), self.0.lock()?)))
    }

    /// Reads from one snapshot.
    pub(crate) fn read<T>(&self, work: impl FnMut(&mut Sql<'_>) -> Result<T>) -> Result<T> {
        self.transact(Mode::Read, work)
    }

    /// Writes all or nothing, so that it survives the death of the process. `work` may be run again
    /// after it was rolled back.
    pub(crate) fn write<T>(&self, work: impl FnMut(&mut Sql<'_>) -> Result<T>) -> Result<T> {
        self.transact(Mode::Write, work)
    }

    /// Like `write`, and survives a power cut. For records and whatever the operator orders.
    pub(crate) fn write_synced<T>(&self, work: impl FnMut(&mut Sql<'_>) -> Result<T>) -> Result<T> {
        self.transact(Mode::Synced, work)
    }

    pub(crate) fn transact<T>(&self, mode: Mode, work: impl FnMut(&mut Sql<'_>) -> Result<T>) -> Result<T> {
        self.0.sqlite.transact(mode, work)
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Database").finish_non_exhaustive()
    }
}
