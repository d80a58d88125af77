//! How much room a data folder takes.

use std::fs;

use super::{DATABASE, Folder, LOG, unusable};
use crate::sql::{Mode, Result, params};

pub(crate) struct Size {
    /// The bytes of all its files.
    pub(crate) files: u64,
    /// The same without SQLite's log and free pages.
    pub(crate) content: u64,
}

impl Folder {
    pub(crate) fn size(&self) -> Result<Size> {
        let mut size = Size { files: 0, content: self.database_bytes()? };
        for entry in fs::read_dir(&self.path).map_err(|error| unusable(&self.path, &error))?.flatten() {
            // A temporary file may be gone already.
            let length = entry.metadata().map_or(0, |metadata| metadata.len());
            size.files += length;
            if entry.file_name() != DATABASE && entry.file_name() != LOG {
                size.content += length;
            }
        }
        Ok(size)
    }

    /// The bytes of the pages in use.
    pub(super) fn database_bytes(&self) -> Result<u64> {
        let text = "SELECT (page_count - freelist_count) * page_size
            FROM pragma_page_count(), pragma_freelist_count(), pragma_page_size()";
        Ok(self
            .sqlite
            .transact(Mode::Single, |sql| sql.query_one(text, params![], |row| row.get(0)))?
            .unwrap_or(0))
    }

    /// Empties the log. If the files still take more than `limit`, as after a cap was lowered, rewrites the
    /// database without its free pages, provided that the disk holds the two copies which that takes.
    pub(crate) fn shrink(&self, limit: u64) -> Result<()> {
        const EMPTY_LOG: &str = "PRAGMA wal_checkpoint(TRUNCATE)";
        let run = |text| self.sqlite.transact(Mode::Single, |sql| sql.execute(text, params![]));
        run(EMPTY_LOG)?;
        // A reader may have kept the log from being emptied, which a rewrite would only make worse.
        let is_too_large = super::length(&self.path, LOG)? == 0 && self.size()?.files > limit;
        if is_too_large && fs4::available_space(&self.path)? > 3 * self.database_bytes()? {
            run("VACUUM")?;
            run(EMPTY_LOG)?;
        }
        Ok(())
    }
}
