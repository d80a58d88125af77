//! SQLite: one connection in WAL mode, shared by the threads of a process.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode};

use super::{Mode, Result, Row, Sql, Statements, Value, Visit, params};
use crate::Error;

/// How long to wait for another process's write.
const BUSY_TIMEOUT: Duration = Duration::from_secs(60);

/// Each request changes a few bytes in a dozen pages, so small pages spare an SD card.
pub(crate) const PAGE_BYTES: u32 = 2048;

/// A checkpoint syncs twice, so it is done per 16 MB of log. The limit gives the space back after a
/// larger transaction.
const SETTINGS: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
    PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 33554432";

pub(crate) struct Sqlite(Mutex<Session>);

struct Session {
    connection: Connection,
    path: PathBuf,
    syncs: bool,
    /// Writes that go into the next commit.
    deferred: Vec<DeferredWrite>,
}

type DeferredWrite = Box<dyn Fn(&mut Sql<'_>) -> Result<()> + Send>;

impl Sqlite {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let open = || {
            let connection = Connection::open(path)?;
            connection.busy_timeout(BUSY_TIMEOUT)?;
            connection.set_prepared_statement_cache_capacity(128);
            connection.pragma_update(None, "page_size", PAGE_BYTES)?;
            connection.execute_batch(SETTINGS)?;
            Ok(connection)
        };
        let connection = open().map_err(|error| explain(error, path))?;
        Ok(Self(Mutex::new(Session {
            connection,
            path: path.to_owned(),
            syncs: false,
            deferred: Vec::new(),
        })))
    }

    /// Adds a write to the next commit, which spares it one of its own.
    pub(crate) fn write_later(&self, work: impl Fn(&mut Sql<'_>) -> Result<()> + Send + 'static) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).deferred.push(Box::new(work));
    }

    pub(crate) fn transact<T>(&self, mode: Mode, work: impl FnOnce(&mut Sql<'_>) -> Result<T>) -> Result<T> {
        let session = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // A thread that panicked may have left its transaction open.
        session.roll_back()?;
        let result = session.transact(mode, work);
        if result.is_err() {
            // The first error says more, and the next call tries again.
            let _ = session.roll_back();
        }
        result
    }
}

impl Session {
    fn transact<T>(&mut self, mode: Mode, work: impl FnOnce(&mut Sql<'_>) -> Result<T>) -> Result<T> {
        match mode {
            Mode::Single => work(&mut Sql(self)),
            Mode::Read => self.enclose("BEGIN", work),
            Mode::Write | Mode::Synced | Mode::Fleet => {
                self.set_syncing(mode == Mode::Synced)?;
                let deferred = std::mem::take(&mut self.deferred);
                let all = |sql: &mut Sql<'_>| {
                    deferred.iter().try_for_each(|write| write(sql)).and_then(|()| work(sql))
                };
                self.enclose("BEGIN IMMEDIATE", all).inspect_err(|_| self.deferred = deferred)
            }
        }
    }

    fn enclose<T>(&mut self, begin: &str, work: impl FnOnce(&mut Sql<'_>) -> Result<T>) -> Result<T> {
        Sql(self).execute(begin, params![])?;
        let value = work(&mut Sql(self))?;
        Sql(self).execute("COMMIT", params![])?;
        Ok(value)
    }

    fn set_syncing(&mut self, syncs: bool) -> Result<()> {
        if self.syncs != syncs {
            self.batch(if syncs { "PRAGMA synchronous = FULL" } else { "PRAGMA synchronous = NORMAL" })?;
            self.syncs = syncs;
        }
        Ok(())
    }

    fn roll_back(&self) -> Result<()> {
        if self.connection.is_autocommit() { Ok(()) } else { self.batch("ROLLBACK") }
    }

    fn batch(&self, script: &str) -> Result<()> {
        self.connection.execute_batch(script).map_err(|error| explain(error, &self.path))
    }
}

impl Statements for Session {
    fn run(&mut self, text: &str, params: &[Value<'_>], visit: Visit<'_>) -> Result<u64> {
        let failed = |error| explain(error, &self.path);
        // SQLite takes `$2` for a name, and only `?2` for the second parameter.
        let mut statement = self.connection.prepare_cached(&text.replace('$', "?")).map_err(failed)?;
        for slot in 1..=statement.parameter_count() {
            let value = match params.get(slot - 1) {
                None => return Err(Error::Query(format!("a parameter is missing for {text}"))),
                Some(Value::Null(_)) => ValueRef::Null,
                Some(Value::Integer(number)) => ValueRef::Integer(*number),
                Some(Value::Text(text)) => ValueRef::Text(text.as_bytes()),
                Some(Value::Blob(bytes)) => ValueRef::Blob(bytes),
            };
            statement.raw_bind_parameter(slot, value).map_err(failed)?;
        }
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next().map_err(failed)? {
            let columns =
                (0..row.as_ref().column_count()).map(|at| match row.get_ref(at).map_err(failed)? {
                    ValueRef::Null => Ok(Value::Null(None)),
                    ValueRef::Integer(number) => Ok(Value::Integer(number)),
                    ValueRef::Text(text) => Ok(Value::Text(String::from_utf8_lossy(text))),
                    ValueRef::Blob(bytes) => Ok(Value::Blob(bytes)),
                    ValueRef::Real(_) => Err(Error::Query(format!("column {at} holds a fraction"))),
                });
            visit(&Row(&columns.collect::<Result<Vec<_>>>()?))?;
        }
        Ok(self.connection.changes())
    }

    /// `RETURNING` would build a temporary table for each row.
    fn insert(&mut self, text: &str, params: &[Value<'_>]) -> Result<u64> {
        Sql(self).execute(text, params)?;
        Ok(self.connection.last_insert_rowid().cast_unsigned())
    }

    fn migrate(&mut self, script: &str) -> Result<()> {
        self.batch(&script.replace("\n--sqlite ", "\n").replace("ROW_ID", "INTEGER PRIMARY KEY"))
    }

    fn tables(&mut self) -> Result<Vec<String>> {
        let text = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'";
        Sql(self).query(text, params![], |row| row.get(0))
    }
}

fn explain(error: rusqlite::Error, path: &Path) -> Error {
    let folder = path.parent().unwrap_or(path).to_owned();
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
            Error::Damaged(path.to_owned(), error.to_string())
        }
        Some(ErrorCode::DiskFull) => Error::DiskFull(folder.display().to_string()),
        Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => {
            Error::Folder(folder, error.to_string())
        }
        Some(ErrorCode::SystemIoFailure) => Error::Query(format!(
            "{error} in {}; check that the disk is sound and not full",
            folder.display()
        )),
        _ => Error::Query(error.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_for_later_outlasts_a_failed_commit_and_is_made_once() {
        let folder = tempfile::tempdir().unwrap();
        let sqlite = Sqlite::open(&folder.path().join("test.db")).unwrap();
        let run = |text: &str| sqlite.transact(Mode::Write, |sql| sql.execute(text, params![]));
        run("CREATE TABLE things (thing)").unwrap();
        sqlite.write_later(|sql| sql.execute("INSERT INTO things VALUES (1)", params![]).map(drop));
        assert!(run("DELETE FROM nothing_here").is_err());
        assert_eq!([(); 2].map(|()| run("DELETE FROM things").unwrap()), [1, 0]);
    }

    #[test]
    fn a_full_disk_is_named_and_loses_nothing_stored() {
        let folder = tempfile::tempdir().unwrap();
        let sqlite = Sqlite::open(&folder.path().join("test.db")).unwrap();
        let run = |text: &str| sqlite.transact(Mode::Write, |sql| sql.execute(text, params![]));
        run("CREATE TABLE things AS SELECT 'kept' AS thing").unwrap();
        run("PRAGMA max_page_count = 4").unwrap();
        assert!(matches!(run("INSERT INTO things VALUES (zeroblob(99999))"), Err(Error::DiskFull(_))));
        assert_eq!(run("DELETE FROM things").unwrap(), 1);
    }
}
