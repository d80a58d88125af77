//! One way to run a statement on either database. Placeholders are `$1`, `$2` and so on, and a
//! statement has no other `$`.

pub(crate) mod postgres;
pub(crate) mod sqlite;
mod value;

pub(crate) use value::{FromValue, ToValue, Value};

use crate::Error;
pub(crate) use crate::error::Result;

/// The parameters of a statement, borrowed.
macro_rules! params {
    ($($value:expr),* $(,)?) => { &[$($crate::sql::ToValue::to_value(&$value)),*] };
}
pub(crate) use params;

/// What a piece of work needs from the database.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// No transaction: each statement stands alone, and must be harmless to repeat.
    Single,
    /// One snapshot.
    Read,
    /// One transaction that survives the death of the process.
    Write,
    /// One transaction that survives a power cut, and overlaps no other `Write` or `Synced`.
    Synced,
    /// A fleet's own transaction, which locks its rows itself and so waits for no `Synced` one.
    Fleet,
}

/// What each database provides.
trait Statements {
    /// Runs a statement, shows each row to `visit`, and gives the number of rows changed.
    fn run(&mut self, text: &str, params: &[Value<'_>], visit: Visit<'_>) -> Result<u64>;

    /// Runs an `INSERT` of one row into a table with a `ROW_ID`, and gives that row's number.
    fn insert(&mut self, text: &str, params: &[Value<'_>]) -> Result<u64>;

    /// Runs a migration, written in the dialect that `migrations/0001.sql` describes.
    fn migrate(&mut self, script: &str) -> Result<()>;

    fn tables(&mut self) -> Result<Vec<String>>;
}

type Visit<'a> = &'a mut dyn FnMut(&Row<'_>) -> Result<()>;

/// An open connection or transaction.
pub(crate) struct Sql<'a>(&'a mut dyn Statements);

impl Sql<'_> {
    /// Gives the number of rows changed.
    pub(crate) fn execute(&mut self, text: &str, params: &[Value<'_>]) -> Result<u64> {
        self.0.run(text, params, &mut |_| Ok(()))
    }

    /// Gives the new row's `id`.
    pub(crate) fn insert(&mut self, text: &str, params: &[Value<'_>]) -> Result<u64> {
        self.0.insert(text, params)
    }

    pub(crate) fn query<T>(
        &mut self,
        text: &str,
        params: &[Value<'_>],
        mut read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.0.run(text, params, &mut |row| read(row).map(|row| rows.push(row)))?;
        Ok(rows)
    }

    /// The first row, if there is one.
    pub(crate) fn query_one<T>(
        &mut self,
        text: &str,
        params: &[Value<'_>],
        read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.query(text, params, read)?.into_iter().next())
    }

    /// Shows each row as it is, without keeping it.
    pub(crate) fn each(
        &mut self,
        text: &str,
        mut visit: impl FnMut(&[Value<'_>]) -> Result<()>,
    ) -> Result<()> {
        self.0.run(text, &[], &mut |row| visit(row.0)).map(drop)
    }

    pub(crate) fn migrate(&mut self, script: &str) -> Result<()> {
        self.0.migrate(script)
    }

    pub(crate) fn tables(&mut self) -> Result<Vec<String>> {
        self.0.tables()
    }
}

/// One row of a result.
pub(crate) struct Row<'a>(&'a [Value<'a>]);

impl Row<'_> {
    pub(crate) fn get<T: FromValue>(&self, column: usize) -> Result<T> {
        self.0.get(column).cloned().and_then(T::from_value).ok_or_else(|| {
            Error::Query(format!("column {column} does not hold a {}", std::any::type_name::<T>()))
        })
    }
}
