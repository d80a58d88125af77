//! What both journals read and write.

use std::borrow::Cow;

use mannerly_core::History;
use mannerly_std::journal::{Answered, Orders, RobotsFile, Sending};

use crate::Error;
use crate::sql::{Result, Sql, params};

/// PostgreSQL indexes no more than 2,700 bytes.
const LONGEST_KEY: usize = 2048;

pub(super) fn last_saved_at(sql: &mut Sql<'_>) -> Result<Option<u64>> {
    Ok(sql.query_one("SELECT MAX(saved_at) FROM records", params![], |row| row.get(0))?.flatten())
}

pub(super) fn record(sql: &mut Sql<'_>, site: &str) -> Result<Option<Vec<u8>>> {
    sql.query_one("SELECT record FROM records WHERE site = $1", params![site], |row| row.get(0))
}

pub(super) fn save(sql: &mut Sql<'_>, site: &str, record: &[u8], unix_ms: Option<u64>) -> Result<()> {
    sql.execute(
        "INSERT INTO records (site, record, saved_at) VALUES ($1, $2, $3) ON CONFLICT (site)
         DO UPDATE SET record = excluded.record, saved_at = COALESCE(excluded.saved_at, records.saved_at)",
        params![site, record, unix_ms],
    )?;
    Ok(())
}

/// One statement, because this is read before every request.
pub(super) fn orders(sql: &mut Sql<'_>, site: &str) -> Result<Orders> {
    let mut orders = Orders::default();
    let mut paths = Vec::new();
    sql.query(
        "SELECT CAST(NULL AS TEXT), opted_out_at, suspended_at, released_hold FROM orders WHERE site = $1
         UNION ALL SELECT value, NULL, NULL, NULL FROM exclusions WHERE site = $1 AND kind = 'path'",
        params![site],
        |row| {
            if let Some(path) = row.get::<Option<String>>(0)? {
                paths.push(path);
            } else {
                orders.opted_out = row.get::<Option<i64>>(1)?.is_some();
                orders.suspended = row.get::<Option<i64>>(2)?.is_some();
                orders.released_hold = row.get(3)?;
            }
            Ok(())
        },
    )?;
    paths.sort_unstable();
    orders.excluded = paths.join("\n");
    Ok(orders)
}

/// A URL, or the start and a checksum of a longer one than can be indexed.
pub(crate) fn history_key(url: &str) -> Cow<'_, str> {
    if url.len() <= LONGEST_KEY {
        return url.into();
    }
    let mut checksum = flate2::Crc::new();
    checksum.update(url.as_bytes());
    format!("{} {:08x}", &url[..url.floor_char_boundary(LONGEST_KEY)], checksum.sum()).into()
}

pub(super) fn history(sql: &mut Sql<'_>, url: &str) -> Result<History> {
    let text = "SELECT history FROM histories WHERE url = $1";
    let Some(bytes) = sql.query_one(text, params![*history_key(url)], |row| row.get::<Vec<u8>>(0))? else {
        return Ok(History::NONE);
    };
    let bytes = bytes.try_into().map_err(|_| Error::Query(format!("the history of {url} is damaged")))?;
    Ok(History::from_bytes(bytes))
}

fn set_history(sql: &mut Sql<'_>, url: &str, history: History) -> Result<u64> {
    sql.execute(
        "INSERT INTO histories (url, history) VALUES ($1, $2)
         ON CONFLICT (url) DO UPDATE SET history = excluded.history",
        params![*history_key(url), history.to_bytes()[..]],
    )
}

pub(super) fn sending(sql: &mut Sql<'_>, request: &Sending<'_>) -> Result<u64> {
    let Sending { unix_ms, owner, target, run, kind, url, address, rule, history, .. } = request;
    if let Some(history) = history {
        set_history(sql, url, *history)?;
    }
    sql.insert(
        "INSERT INTO receipts (sent_at, owner, site, run, kind, url, address, rule)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
        params![unix_ms, owner, target, run, kind, url, address.to_string(), rule],
    )
}

pub(super) fn answered(sql: &mut Sql<'_>, receipt: u64, answer: &Answered<'_>) -> Result<()> {
    sql.execute(
        "INSERT INTO request_totals (outcome, shard, requests, bytes)
         SELECT $2, id % 16, 1, COALESCE($3, 0) FROM receipts WHERE id = $1 AND outcome IS NULL
         ON CONFLICT (outcome, shard) DO UPDATE
         SET requests = request_totals.requests + 1, bytes = request_totals.bytes + excluded.bytes",
        params![receipt, answer.outcome, answer.bytes],
    )?;
    sql.execute(
        "UPDATE receipts SET ended_at = $2, status = $3, bytes = $4, outcome = $5 WHERE id = $1",
        params![receipt, answer.unix_ms, answer.status, answer.bytes, answer.outcome],
    )?;
    details(sql, receipt, answer)
}

/// What only some answers leave besides their receipt.
pub(super) fn details(sql: &mut Sql<'_>, receipt: u64, answer: &Answered<'_>) -> Result<()> {
    if let Some((url, history)) = answer.history {
        set_history(sql, url, history)?;
    }
    if let Some(RobotsFile { origin, site, body, .. }) = answer.robots {
        sql.execute(
            "INSERT INTO robots_files (origin, site, body, changed_at) VALUES ($1, $2, $3, $4)
             ON CONFLICT (origin) DO UPDATE
             SET previous = robots_files.body, body = excluded.body, changed_at = excluded.changed_at
             WHERE robots_files.body <> excluded.body",
            params![origin, site, body, answer.unix_ms],
        )?;
    }
    if let Some(evidence) = answer.evidence {
        sql.execute(
            "INSERT INTO failures (site, receipt, evidence)
             SELECT site, id, CAST($2 AS TEXT) FROM (
                 SELECT site, id FROM receipts WHERE id = $1 UNION SELECT owner, id FROM receipts WHERE id = $1
             ) AS both_sites WHERE TRUE
             ON CONFLICT (site) DO UPDATE SET receipt = excluded.receipt, evidence = excluded.evidence",
            params![receipt, evidence],
        )?;
    }
    Ok(())
}
