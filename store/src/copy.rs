//! Moves a data folder's whole content into PostgreSQL.

use std::io::{self, BufWriter, Write};

use crate::database::Backend;
use crate::sql::postgres::{Connection, SETUP_LOCK, explain};
use crate::sql::{Mode, Result, Sql, Value, params};
use crate::{Database, Error};

impl Database {
    /// Copies every row of this data folder into an empty PostgreSQL database, all or nothing, and
    /// gives the rows of each table. No crawl may be using the folder.
    #[doc(hidden)]
    pub fn copy_into(&self, target: &Self) -> Result<Vec<(String, u64)>> {
        let (Backend::Folder(folder), Backend::Server(server)) = (&*self.0, &*target.0) else {
            return Err(Error::Query("only a data folder can be copied, and only into PostgreSQL".into()));
        };
        let _crawl_lock = folder.lock()?;
        let mut connection = server.open()?;
        connection.batch(&format!("SET idle_in_transaction_session_timeout = 0; BEGIN; {SETUP_LOCK}"))?;
        let counts = folder.sqlite.transact(Mode::Read, |source| {
            let mut tables = source.tables()?;
            // The search index is built anew, in PostgreSQL's own form.
            tables.retain(|table| table != "commits" && !table.starts_with("search_"));
            tables.sort_unstable();
            connection.batch(&format!("LOCK {} IN EXCLUSIVE MODE", tables.join(", ")))?;
            connection.batch("DELETE FROM settings WHERE key = 'format'")?;
            for table in &tables {
                if connection.sql().execute(&format!("SELECT 1 FROM {table} LIMIT 1"), params![])? > 0 {
                    return Err(Error::NotEmpty(table.clone()));
                }
            }
            let copy = |table: String| copy_table(source, &mut connection, &table).map(|rows| (table, rows));
            let counts = tables.into_iter().map(copy).collect::<Result<_>>()?;
            continue_numbering(&mut connection.sql())?;
            Ok(counts)
        })?;
        connection.batch("ANALYZE; COMMIT")?;
        Ok(counts)
    }
}

/// The same migrations made both tables, so their columns are in the same order.
fn copy_table(source: &mut Sql<'_>, connection: &mut Connection, table: &str) -> Result<u64> {
    let mut rows =
        connection.client.copy_in(&format!("COPY {table} FROM STDIN (FORMAT csv)")).map_err(explain)?;
    let mut out = BufWriter::new(&mut rows);
    source.each(&format!("SELECT * FROM {table}"), |row| Ok(write_row(&mut out, row)?))?;
    out.flush()?;
    drop(out);
    rows.finish().map_err(explain)
}

/// In PostgreSQL's CSV, only an unquoted empty field is NULL.
fn write_row(out: &mut impl Write, row: &[Value<'_>]) -> io::Result<()> {
    for (at, value) in row.iter().enumerate() {
        out.write_all(if at == 0 { b"" } else { b"," })?;
        match value {
            Value::Null(_) => {}
            Value::Integer(number) => write!(out, "{number}")?,
            Value::Text(text) => write!(out, "\"{}\"", text.replace('"', "\"\""))?,
            Value::Blob(bytes) => {
                out.write_all(b"\\x")?;
                bytes.iter().try_for_each(|byte| write!(out, "{byte:02x}"))?;
            }
        }
    }
    out.write_all(b"\n")
}

fn continue_numbering(target: &mut Sql<'_>) -> Result<()> {
    ["receipts", "messages"].iter().try_for_each(|table| {
        let text = format!("SELECT setval(pg_get_serial_sequence('{table}', 'id'), MAX(id)) FROM {table}");
        target.execute(&text, params![]).map(drop)
    })
}
