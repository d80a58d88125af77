//! What can go wrong, in one line that says what to do next.

use std::io;
use std::path::PathBuf;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the database could not be opened, read or written. No message holds a password.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data folder cannot be made, read or written.
    #[error("cannot use {} as the data folder: {}; choose another folder or mend its permissions", .0.display(), .1)]
    Folder(PathBuf, String),
    /// The folder holds no database yet.
    #[error("there is no crawl data in {}; crawl first, or name another data folder", .0.display())]
    NoData(PathBuf),
    /// The database file is corrupt, cut short or gone.
    #[error(
        "the database {} is damaged ({}); restore the folder from a backup, because starting afresh would \
         forget every opt-out and refusal", .0.display(), .1
    )]
    Damaged(PathBuf, String),
    /// Another crawl has the data folder.
    #[error("another crawl is using the data folder {}; stop it or wait for it to end", .0.display())]
    InUse(PathBuf),
    /// The disk has no room.
    #[error("the disk that holds {0} is full; nothing stored was lost, so free some space and start again")]
    DiskFull(String),
    /// A later release has changed the tables.
    #[error("the database has format {found}, and this release reads up to format {known}; upgrade mannerly")]
    #[non_exhaustive]
    LaterFormat {
        /// The database's format.
        found: u32,
        /// The latest format that this release reads.
        known: u32,
    },
    /// The fleet's workers run under another policy; this names the settings that differ.
    #[error(
        "the workers on this database have another policy: {0}; give this worker their policy file, or stop \
         them all before starting with the new one"
    )]
    OtherPolicy(String),
    /// The worker was silent for so long that the fleet went on without it.
    #[error("this worker was silent for too long, and the fleet's policy may have changed; start it again")]
    Dismissed,
    /// Nothing was written, because another worker has taken the site over.
    #[error("another worker has taken this site over")]
    LeaseLost,
    /// A copy would have mixed two crawls.
    #[error("the PostgreSQL database is in use (its table {0} has rows); copy into a new, empty database")]
    NotEmpty(String),
    /// The database's URL cannot be used.
    #[error("cannot use the database URL: {0}")]
    Address(String),
    /// The database server cannot be reached.
    #[error("cannot connect to the database: {0}")]
    Connection(String),
    /// The database refused a statement, or holds a value that makes no sense.
    #[error("the database failed: {0}")]
    Query(String),
    /// A body could not be read or written.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Io(error) => error,
            Error::DiskFull(_) => Self::new(io::ErrorKind::StorageFull, error),
            _ => Self::other(error),
        }
    }
}
