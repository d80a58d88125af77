//! The statements on `leases`. Safety rests on the fence and `busy_until` alone; whether a holder is
//! alive only decides when another worker may have its turn.

use super::membership;
use crate::sql::postgres::{NOW, UNSYNCED};
use crate::sql::{Result, Sql, params};

/// A lease's name, and its fence when this worker last took it.
pub(super) type Fenced = (String, i64);

/// Stands for a lease that this worker never took. Fences start at 1.
pub(super) const NO_FENCE: i64 = 0;

/// The rows named by `$1` and `$2`, which [`lists`] gives, if the worker `$3` still has them. The
/// fence alone would not tell, because a crash can undo a taking and let its number be used again.
pub(super) const LISTED: &str = "name = ANY (string_to_array($1, chr(10))) AND holder = $3
    AND fence = (CAST(string_to_array($2, ' ') AS BIGINT[]))[array_position(string_to_array($1, chr(10)), name)]";

/// Whether a row is the lease of a block or of the pace across all sites, as SQL.
pub(super) const PACE: &str = "(name LIKE 'block:%' OR name = 'pace:all')";

/// The same for a name. Such a lease is taken for one request at a time.
pub(super) fn is_pace(name: &str) -> bool {
    name.starts_with("block:") || name == "pace:all"
}

pub(super) fn lists(leases: &[Fenced]) -> (String, String) {
    let (names, fences): (Vec<_>, Vec<_>) =
        leases.iter().map(|(name, fence)| (name.as_str(), fence.to_string())).unzip();
    (names.join("\n"), fences.join(" "))
}

/// Whether a row of `leases` may be taken by a worker that is not its holder, as SQL.
pub(super) fn is_free() -> String {
    format!(
        "busy_until <= {NOW}
         AND (held = 0 OR NOT EXISTS (SELECT FROM workers WHERE id = holder AND {}))",
        membership::is_alive()
    )
}

/// Gives the fence if the lease is now this worker's. One statement, so that a frozen worker holds no
/// lock, and harmless to repeat. It need not be synced, because the first write under it is.
pub(super) fn take(sql: &mut Sql<'_>, name: &str, worker: &str) -> Result<Option<i64>> {
    let text = format!(
        "WITH free AS (
             SELECT name FROM leases WHERE name = $1 AND CASE WHEN holder = $2 THEN held = 0 ELSE {} END
             FOR UPDATE SKIP LOCKED
         ), taken AS (
             UPDATE leases SET holder = $2, held = 1, fence = fence + CAST(holder <> $2 AS INT)
             WHERE name IN (SELECT name FROM free) RETURNING fence
         ), created AS (
             INSERT INTO leases (name, holder, held, fence, busy_until)
             SELECT $1, $2, 1, 1, 0 WHERE NOT EXISTS (SELECT FROM leases WHERE name = $1)
             ON CONFLICT DO NOTHING RETURNING fence
         )
         SELECT fence, {UNSYNCED} FROM (SELECT fence FROM taken UNION ALL SELECT fence FROM created) AS new
         UNION ALL SELECT fence, NULL FROM leases WHERE name = $1 AND holder = $2 AND held = 1",
        is_free()
    );
    sql.query_one(&text, params![name, worker], |row| row.get(0))
}

/// Synced, or a crash could leave the lease with a live worker that thinks it has none.
pub(super) fn release(sql: &mut Sql<'_>, names: &[&str], worker: &str) -> Result<u64> {
    sql.execute(
        "UPDATE leases SET held = 0 WHERE name = ANY (string_to_array($1, chr(10))) AND holder = $2 AND held = 1",
        params![names.join("\n"), worker],
    )
}

/// Whether no other worker has had the lease since; if so, none can until the transaction ends.
pub(super) fn pin(sql: &mut Sql<'_>, (name, fence): &Fenced, worker: &str) -> Result<bool> {
    let text = "SELECT fence = $2 AND holder = $3 FROM leases WHERE name = $1 FOR UPDATE";
    Ok(sql.query_one(text, params![name, fence, worker], |row| row.get(0))?.unwrap_or(*fence == NO_FENCE))
}
