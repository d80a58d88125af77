//! The journal of the only crawl on a data folder, which needs no leases.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use mannerly_core::History;
use mannerly_std::journal::{Answered, Flush, Journal, Orders, Sending};

use super::statements;
use crate::Database;
use crate::database::Backend;
use crate::sql::Mode;

pub(crate) struct Alone {
    database: Database,
    log: PathBuf,
    /// How records are written: synced one by one, until the driver takes that over.
    saving: Mode,
    /// Whether the caller saves what each usable answer held, in a commit that can take its receipt along.
    saves_answers: bool,
    _crawl_lock: File,
}

impl Alone {
    pub(crate) fn new(database: Database, log: PathBuf, crawl_lock: File, saves_answers: bool) -> Self {
        Self { database, log, saving: Mode::Synced, saves_answers, _crawl_lock: crawl_lock }
    }
}

impl Journal for Alone {
    fn last_saved_at(&mut self) -> io::Result<Option<u64>> {
        Ok(self.database.transact(Mode::Single, statements::last_saved_at)?)
    }

    fn record(&mut self, site: &str) -> io::Result<Option<Vec<u8>>> {
        Ok(self.database.transact(Mode::Single, |sql| statements::record(sql, site))?)
    }

    fn save(&mut self, site: &str, record: &[u8], unix_ms: Option<u64>) -> io::Result<bool> {
        self.database.transact(self.saving, |sql| statements::save(sql, site, record, unix_ms))?;
        Ok(true)
    }

    /// Syncing the log is all that a synced commit adds, and SQLite syncs what it moves out of the log.
    /// The file stays while our connection is open, and holds no lock that closing it could drop.
    fn defer_syncing(&mut self) -> io::Result<Option<Flush>> {
        let log = File::options().write(true).open(&self.log)?;
        self.saving = Mode::Write;
        Ok(Some(Box::new(move || log.sync_data())))
    }

    fn orders(&mut self, site: &str) -> io::Result<Orders> {
        Ok(self.database.transact(Mode::Single, |sql| statements::orders(sql, site))?)
    }

    fn history(&mut self, url: &str) -> io::Result<History> {
        Ok(self.database.transact(Mode::Single, |sql| statements::history(sql, url))?)
    }

    fn sending(&mut self, request: &Sending<'_>) -> io::Result<Option<u64>> {
        Ok(Some(self.database.write(|sql| statements::sending(sql, request))?))
    }

    fn answered(&mut self, receipt: u64, answer: &Answered<'_>) -> io::Result<()> {
        match (&*self.database.0, answer) {
            (
                Backend::Folder(folder),
                &Answered { outcome: "ok", robots: None, unix_ms, status, bytes, .. },
            ) if self.saves_answers => {
                let mut answer = Answered::new("ok");
                (answer.unix_ms, answer.status, answer.bytes) = (unix_ms, status, bytes);
                folder.sqlite.write_later(move |sql| statements::answered(sql, receipt, &answer));
                Ok(())
            }
            _ => Ok(self.database.write(|sql| statements::answered(sql, receipt, answer))?),
        }
    }
}

impl Drop for Alone {
    fn drop(&mut self) {
        // A failure only leaves the last receipts without an outcome, as a crash does.
        let _ = self.database.write(|_| Ok(()));
    }
}
