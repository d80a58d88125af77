//! Brings a database's tables up to this release's format.

use crate::Error;
use crate::sql::{Result, Sql, params};

/// A released migration is never edited. The format is the number of those applied.
const MIGRATIONS: &[&str] = &[
    include_str!("../migrations/0001.sql"),
    include_str!("../migrations/0002.sql"),
    include_str!("../migrations/0003.sql"),
    include_str!("../migrations/0004.sql"),
    include_str!("../migrations/0005.sql"),
    include_str!("../migrations/0006.sql"),
    include_str!("../migrations/0007.sql"),
];

pub(crate) const LATEST: u32 = MIGRATIONS.len() as u32;

/// The database's format: 0 when it is empty.
pub(crate) fn format(sql: &mut Sql<'_>) -> Result<u32> {
    if !sql.tables()?.iter().any(|table| table == "settings") {
        return Ok(0);
    }
    let text = "SELECT CAST(value AS BIGINT) FROM settings WHERE key = 'format'";
    match sql.query_one(text, params![], |row| row.get(0))?.unwrap_or(0) {
        found if found > LATEST => Err(Error::LaterFormat { found, known: LATEST }),
        found => Ok(found),
    }
}

/// Call this in a transaction that keeps other processes from doing the same.
pub(crate) fn apply(sql: &mut Sql<'_>) -> Result<()> {
    for script in &MIGRATIONS[format(sql)? as usize..] {
        sql.migrate(script)?;
    }
    sql.execute(
        "INSERT INTO settings VALUES ('format', $1) ON CONFLICT (key) DO UPDATE SET value = excluded.value",
        params![LATEST.to_string()],
    )?;
    Ok(())
}
