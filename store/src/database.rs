//! The handle on either database.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use mannerly_std::PolicyFile;
use mannerly_std::journal::Journal;

use crate::Error;
use crate::folder::Folder;
use crate::journal::{Alone, Worker, fence};
use crate::sql::postgres::Postgres;
use crate::sql::{Mode, Result, Sql};

/// A data folder, or a PostgreSQL database. Clones share their connections.
#[derive(Clone)]
pub struct Database(pub(crate) Arc<Backend>);

pub(crate) enum Backend {
    Folder(Box<Folder>),
    Server(Postgres),
}

impl Database {
    /// Opens a data folder, and creates it if it is new.
    pub fn open_folder(path: &Path) -> Result<Self, Error> {
        Ok(Self(Arc::new(Backend::Folder(Box::new(Folder::create(path)?)))))
    }

    /// Opens a data folder that a crawl has made.
    pub fn open_existing(path: &Path) -> Result<Self, Error> {
        Ok(Self(Arc::new(Backend::Folder(Box::new(Folder::open(path)?)))))
    }

    /// Connects to PostgreSQL at a `postgres://` URL, and creates the tables if they are missing.
    ///
    /// The URL takes libpq's parameters, and those that it leaves out come from the `PG*` variables. It may
    /// also hold `lease`: the seconds for which a silent worker keeps its sites (30).
    pub fn connect(url: &str) -> Result<Self, Error> {
        Ok(Self(Arc::new(Backend::Server(Postgres::connect(url)?))))
    }

    /// Takes the folder's crawl lock, or joins the database's fleet, for as long as the journal lives.
    pub fn journal(&self, policy: &PolicyFile) -> Result<Box<dyn Journal>, Error> {
        self.open_journal(policy, false)
    }

    /// The same for a caller that saves what each usable answer held. A receipt is completed in that commit.
    #[doc(hidden)]
    pub fn crawl_journal(&self, policy: &PolicyFile) -> Result<Box<dyn Journal>, Error> {
        self.open_journal(policy, true)
    }

    fn open_journal(&self, policy: &PolicyFile, saves_answers: bool) -> Result<Box<dyn Journal>, Error> {
        Ok(match &*self.0 {
            Backend::Folder(folder) => {
                Box::new(Alone::new(self.clone(), folder.log(), folder.lock()?, saves_answers))
            }
            Backend::Server(server) => {
                server.serve_crawl();
                Box::new(Worker::join(server, policy)?)
            }
        })
    }

    /// Writes a snapshot of a data folder's database to a file, also during a crawl.
    #[doc(hidden)]
    pub fn back_up(&self, file: &Path) -> Result<(), Error> {
        match &*self.0 {
            Backend::Folder(folder) => folder.back_up(file),
            Backend::Server(_) => {
                Err(Error::Query("only a data folder can be backed up; use pg_dump".into()))
            }
        }
    }

    pub(crate) fn is_folder(&self) -> bool {
        matches!(*self.0, Backend::Folder(_))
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

    /// Like `write`, but survives a power cut and overlaps no other write. For whatever the operator
    /// orders, and for deleting what another write might come to rely on.
    pub(crate) fn write_synced<T>(&self, work: impl FnMut(&mut Sql<'_>) -> Result<T>) -> Result<T> {
        self.transact(Mode::Synced, work)
    }

    pub(crate) fn transact<T>(
        &self,
        mode: Mode,
        mut work: impl FnMut(&mut Sql<'_>) -> Result<T>,
    ) -> Result<T> {
        match &*self.0 {
            Backend::Folder(folder) => folder.sqlite.transact(mode, work),
            Backend::Server(server) => {
                server.transact(mode, |sql| fence::check(sql, mode).and_then(|()| work(sql)))
            }
        }
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Database").finish_non_exhaustive()
    }
}
