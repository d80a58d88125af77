//! The data folder: a SQLite database, a marker that says there must be one, and the crawl's lock.

mod backup;
mod size;

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::sql::sqlite::{PAGE_BYTES, Sqlite};
use crate::sql::{Mode, Result, params};
use crate::{Error, migrations};

const DATABASE: &str = "mannerly.db";
const LOG: &str = "mannerly.db-wal";
const LOG_INDEX: &str = "mannerly.db-shm";
const UPGRADE_BACKUP: &str = "before-upgrade.db";
const LOCK: &str = "crawl.lock";
/// Empty until the database is set up. It tells a lost database from a new folder.
const MARKER: &str = "mannerly.marker";
const MARKER_TEXT: &str = "This is a mannerly data folder. mannerly.db holds the crawl's opt-outs, refusals, \
    budgets and results.\nKeep, move and back up the folder as a whole.\n";

pub(crate) struct Folder {
    path: PathBuf,
    pub(crate) sqlite: Sqlite,
}

impl Folder {
    pub(crate) fn create(path: &Path) -> Result<Self> {
        if length(path, MARKER)? > 0 {
            return Self::open(path);
        }
        fs::create_dir_all(path).map_err(|error| unusable(path, &error))?;
        let mut marker = open_file(path, MARKER)?;
        // Processes that start together set the folder up one at a time.
        marker.lock().map_err(|error| unusable(path, &error))?;
        if length(path, MARKER)? > 0 {
            drop(marker);
            return Self::open(path);
        }
        let sqlite = Sqlite::open(&path.join(DATABASE))?;
        for name in [DATABASE, LOG, LOG_INDEX] {
            give_to_folder_owner(path, name);
        }
        sqlite.transact(Mode::Synced, migrations::apply)?;
        sqlite.transact(Mode::Single, |sql| sql.execute("PRAGMA wal_checkpoint(TRUNCATE)", params![]))?;
        let written = marker.write_all(MARKER_TEXT.as_bytes()).and_then(|()| marker.sync_all());
        written.map_err(|error| unusable(path, &error))?;
        Ok(Self { path: path.to_owned(), sqlite })
    }

    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file = path.join(DATABASE);
        let damaged = |how: &str| Err(Error::Damaged(file.clone(), how.to_owned()));
        let is_marked = length(path, MARKER)? > 0;
        match length(path, DATABASE)? {
            0 if is_marked => return damaged("it is empty or missing"),
            0 => return Err(Error::NoData(path.to_owned())),
            // SQLite would read the rest of a cut page as zeros.
            bytes if bytes % u64::from(PAGE_BYTES) != 0 && length(path, LOG)? == 0 => {
                return damaged("it is cut short");
            }
            _ => {}
        }
        let folder = Self { path: path.to_owned(), sqlite: Sqlite::open(&file)? };
        match folder.sqlite.transact(Mode::Read, migrations::format)? {
            migrations::LATEST => {}
            0 if is_marked => return damaged("its tables are missing"),
            0 => return Err(Error::NoData(path.to_owned())),
            _ => folder.upgrade()?,
        }
        Ok(folder)
    }

    fn upgrade(&self) -> Result<()> {
        // Of processes that start together, only the first finds the old format.
        let marker = open_file(&self.path, MARKER)?;
        marker.lock().map_err(|error| unusable(&self.path, &error))?;
        if self.sqlite.transact(Mode::Read, migrations::format)? < migrations::LATEST {
            self.back_up_before_upgrade()?;
            self.sqlite.transact(Mode::Synced, migrations::apply)?;
        }
        Ok(())
    }

    /// SQLite's write-ahead log.
    pub(crate) fn log(&self) -> PathBuf {
        self.path.join(LOG)
    }

    /// The sole right to crawl from this folder, until the file is closed or the process dies.
    pub(crate) fn lock(&self) -> Result<File> {
        let file = open_file(&self.path, LOCK)?;
        match file.try_lock() {
            Ok(()) => Ok(file),
            Err(TryLockError::WouldBlock) => Err(Error::InUse(self.path.clone())),
            Err(TryLockError::Error(error)) => Err(unusable(&self.path, &error)),
        }
    }
}

fn open_file(folder: &Path, name: &str) -> Result<File> {
    let file = File::options().create(true).write(true).truncate(false).open(folder.join(name));
    give_to_folder_owner(folder, name);
    file.map_err(|error| unusable(folder, &error))
}

/// A command under sudo must leave no file that the folder's own user cannot open.
fn give_to_folder_owner(folder: &Path, name: &str) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, lchown};
        let file = folder.join(name);
        if let (Ok(owner), Ok(made)) = (folder.metadata(), file.symlink_metadata())
            && made.uid() == 0
            && owner.uid() != 0
            && made.nlink() == 1
        {
            // Only root may do this, and only root needs to.
            let _ = lchown(file, Some(owner.uid()), Some(owner.gid()));
        }
    }
}

/// 0 for a file that is not there.
fn length(folder: &Path, name: &str) -> Result<u64> {
    match fs::metadata(folder.join(name)) {
        Ok(metadata) => Ok(metadata.len()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(0),
        Err(error) => Err(unusable(folder, &error)),
    }
}

fn unusable(folder: &Path, error: &io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            Error::DiskFull(folder.display().to_string())
        }
        _ => Error::Folder(folder.to_owned(), error.to_string()),
    }
}
