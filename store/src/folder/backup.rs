//! Copies of the database, taken while it is in use.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use super::{Folder, UPGRADE_BACKUP, give_to_folder_owner, unusable};
use crate::Error;
use crate::sql::{Mode, Result, params};

/// What a backup before an upgrade leaves free, for the migration and the crawl.
const SPARE_BYTES: u64 = 64 << 20;

impl Folder {
    /// Writes one snapshot to a file, which appears only once it is whole and synced.
    pub(crate) fn back_up(&self, target: &Path) -> Result<()> {
        // SQLite would read a relative name that starts with `file:` as a URI.
        let target = std::path::absolute(target)?;
        let partial = target.with_added_extension("partial");
        let name = partial.to_str().ok_or_else(|| io::Error::other("the path is not UTF-8"))?;
        remove_if_present(&partial)?;
        let file = File::create_new(&partial)?;
        let write = || {
            self.sqlite.transact(Mode::Single, |sql| sql.execute("VACUUM INTO $1", params![name]))?;
            file.sync_all()?;
            Ok(fs::rename(&partial, &target)?)
        };
        write().map_err(|error| {
            let _ = fs::remove_file(&partial);
            match error {
                Error::DiskFull(_) => Error::DiskFull(target.display().to_string()),
                error => error,
            }
        })
    }

    /// A migration is one transaction, so it is safe to go on where there is no room for a backup.
    pub(super) fn back_up_before_upgrade(&self) -> Result<()> {
        let available = fs4::available_space(&self.path).map_err(|error| unusable(&self.path, &error))?;
        if available < self.database_bytes()? + SPARE_BYTES {
            tracing::warn!("upgrading the database without a backup, because the disk has no room for one");
            return Ok(());
        }
        self.back_up(&self.path.join(UPGRADE_BACKUP))?;
        give_to_folder_owner(&self.path, UPGRADE_BACKUP);
        Ok(())
    }

    pub(crate) fn remove_upgrade_backup(&self) -> Result<()> {
        Ok(remove_if_present(&self.path.join(UPGRADE_BACKUP))?)
    }
}

fn remove_if_present(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
