//! Hands a fleet's due sites out by an index, so that no worker walks them all.
//!
//! A turn is only a hint. The lease and the gate still decide whether a site is visited.

use std::time::Duration;

use mannerly_std::PolicyFile;
use sha2::{Digest, Sha256};

use super::{fingerprint, leases};
use crate::Database;
use crate::database::Backend;
use crate::sql::postgres::{NOW, SETUP_LOCK, UNSYNCED};
use crate::sql::{Mode, Result, params};

/// A list's turns are dropped when nobody has taken one for this long.
const FORGOTTEN_AFTER_MS: u64 = 7 * 86_400_000;
const LONGEST_WAIT: Duration = Duration::from_hours(24);
/// The start of the statement. Unlike a running clock, it lets the index be used.
const START: &str = "CAST(date_part('epoch', now()) * 1000 AS BIGINT)";

/// The turns of one list of sites under one policy.
#[derive(Debug)]
pub struct WorkQueue {
    database: Database,
    list: String,
    lease_ms: u64,
}

impl Database {
    /// Joins the workers that have these sites. `None` for a data folder, which has only one worker.
    #[doc(hidden)]
    pub fn work_queue<'a>(
        &self,
        policy: &PolicyFile,
        sites: impl Iterator<Item = &'a str>,
    ) -> Result<Option<WorkQueue>> {
        let Backend::Server(server) = &*self.0 else { return Ok(None) };
        let mut sites: Vec<_> = sites.collect();
        sites.sort_unstable();
        let sites = sites.join("\n");
        let hash = Sha256::new().chain_update(fingerprint::of(policy)).chain_update(&sites).finalize();
        let list: String = hash[..8].iter().map(|byte| format!("{byte:02x}")).collect();
        let forget = format!(
            "DELETE FROM turns WHERE list IN (SELECT list FROM turns GROUP BY list HAVING MAX(due_at) < {START} - $1)"
        );
        let add = format!(
            "INSERT INTO turns SELECT $1, unnest(string_to_array($2, chr(10))), {START}
             WHERE NOT EXISTS (SELECT FROM turns WHERE list = $1) ON CONFLICT DO NOTHING"
        );
        server.transact(Mode::Fleet, |sql| {
            sql.execute(SETUP_LOCK, params![])?;
            sql.execute(&forget, params![FORGOTTEN_AFTER_MS])?;
            sql.execute(&add, params![list, sites])
        })?;
        Ok(Some(WorkQueue { database: self.clone(), list, lease_ms: server.lease().as_secs() * 1000 }))
    }
}

impl WorkQueue {
    /// Up to `most` due sites that no worker has, the longest due first; empty if there is none. Their
    /// turns come again after a lease's time, in case this worker dies.
    pub fn claim(&self, most: u32) -> Result<Vec<String>> {
        let text = format!(
            "UPDATE turns SET due_at = {NOW} + $3 WHERE list = $1 AND site = ANY (ARRAY(
                 SELECT site FROM turns WHERE list = $1 AND due_at <= {START}
                 ORDER BY due_at LIMIT $2 FOR UPDATE SKIP LOCKED))
             RETURNING site, COALESCE((SELECT {} FROM leases WHERE name = site), TRUE), {UNSYNCED}",
            leases::is_free()
        );
        loop {
            let turns: Vec<(String, bool)> = self.database.transact(Mode::Single, |sql| {
                sql.query(&text, params![self.list, most, self.lease_ms], |row| {
                    Ok((row.get(0)?, row.get(1)?))
                })
            })?;
            if turns.is_empty() || turns.iter().any(|(_, is_free)| *is_free) {
                return Ok(turns.into_iter().filter_map(|(site, is_free)| is_free.then_some(site)).collect());
            }
        }
    }

    /// Says when a site is next worth asking about.
    pub fn postpone(&self, site: &str, wait: Duration) -> Result<()> {
        let text = format!(
            "UPDATE turns SET due_at = {START} + $3 WHERE list = $1 AND site = $2 RETURNING {UNSYNCED}"
        );
        let wait = wait.min(LONGEST_WAIT).as_millis() as u64;
        self.database
            .transact(Mode::Single, |sql| sql.execute(&text, params![self.list, site, wait]).map(drop))
    }
}
