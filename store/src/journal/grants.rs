//! A fleet's two writes for each request, as one statement each.
//!
//! A statement commits by itself, so it takes one round trip and a frozen worker holds no lock. It is sent
//! again if its connection breaks, so both must be harmless to repeat, even out of order.

use mannerly_std::journal::{Answered, Sending};

use super::leases::{Fenced, LISTED, PACE, lists};
use super::membership;
use super::statements::history_key;
use crate::sql::postgres::{NOW, UNSYNCED};
use crate::sql::{Result, Sql, params};

/// Stores the receipt and the history, and keeps other workers from the leases until the deadline. Gives
/// `None` and stores nothing if a lease has changed hands. `serial` counts this worker's requests.
pub(super) fn sending(
    sql: &mut Sql<'_>,
    request: &Sending<'_>,
    leases: &[Fenced],
    worker: &str,
    serial: u64,
) -> Result<Option<u64>> {
    let text = format!(
        "WITH ours AS (SELECT name FROM leases WHERE {LISTED} ORDER BY name FOR UPDATE),
         allowed AS (SELECT FROM workers WHERE id = $3 AND (SELECT COUNT(*) FROM ours) = $4),
         first_time AS (
             INSERT INTO commits SELECT $3, $5, {NOW} FROM allowed ON CONFLICT (link)
             DO UPDATE SET serial = excluded.serial, at = excluded.at WHERE commits.serial < excluded.serial
             RETURNING 1
         ), occupied AS (
             UPDATE leases SET busy_until = GREATEST(busy_until, {NOW} + $6)
             WHERE name = ANY (ARRAY(SELECT name FROM ours)) AND EXISTS (SELECT FROM first_time)
         ), remembered AS (
             INSERT INTO histories (url, history) SELECT $7, $8 FROM first_time WHERE $8 IS NOT NULL
             ON CONFLICT (url) DO UPDATE SET history = excluded.history
         ), receipt AS (
             INSERT INTO receipts (sent_at, owner, site, run, kind, url, address, rule)
             SELECT $9, $10, $11, $12, $13, $14, $15, $16 FROM first_time RETURNING id
         )
         SELECT (SELECT id FROM receipt) FROM allowed"
    );
    let Sending { unix_ms, owner, target, run, kind, url, address, rule, history, deadline, .. } = request;
    let ((names, fences), count) = (lists(leases), leases.len() as u64);
    let time = u32::try_from(deadline.as_millis()).unwrap_or(u32::MAX);
    let (key, history) = (history_key(url), history.map(|history| history.to_bytes().to_vec()));
    let address = address.to_string();
    let values = params![
        names, fences, worker, count, serial, time, *key, history, unix_ms, owner, target, run, kind, url,
        address, rule
    ];
    match sql.query_one(&text, values, |row| row.get::<Option<u64>>(0))? {
        Some(Some(receipt)) => Ok(Some(receipt)),
        // An earlier try was stored. The owner is still leased, so nobody has added a receipt since.
        Some(None) => {
            let text = "SELECT id FROM receipts WHERE owner = $1 AND url = $2 ORDER BY id DESC LIMIT 1";
            sql.query_one(text, params![owner, url], |row| row.get(0))
        }
        None => membership::require(sql, worker).map(|()| None),
    }
}

/// Completes a receipt, ends its hold on the `idle` leases, and releases those of the pace. It is not
/// synced: undone, the request only looks as if it were still under way.
pub(super) fn answered(
    sql: &mut Sql<'_>,
    receipt: u64,
    answer: &Answered<'_>,
    idle: &[Fenced],
    worker: &str,
) -> Result<u64> {
    let text = format!(
        "WITH ended AS (
             UPDATE receipts SET ended_at = $5, status = $6, bytes = $7, outcome = $8
             WHERE id = $4 AND outcome IS NULL RETURNING id
         ), counted AS (
             INSERT INTO request_totals (outcome, shard, requests, bytes) SELECT $8, id % 16, 1, $7 FROM ended
             ON CONFLICT (outcome, shard) DO UPDATE
             SET requests = request_totals.requests + 1, bytes = request_totals.bytes + excluded.bytes
         ), vacated AS (
             UPDATE leases SET busy_until = 0, held = CASE WHEN {PACE} THEN 0 ELSE held END
             WHERE {LISTED} AND EXISTS (SELECT FROM ended)
         )
         SELECT {UNSYNCED}"
    );
    let ((names, fences), Answered { unix_ms, status, bytes, outcome, .. }) = (lists(idle), answer);
    sql.execute(&text, params![names, fences, worker, receipt, unix_ms, status, bytes, outcome])
}
