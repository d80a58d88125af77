//! A worker's row in `workers`, and the heartbeat that keeps all its leases alive.

use std::ops::Range;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use mannerly_std::PolicyFile;

use super::fingerprint;
use crate::Error;
use crate::sql::postgres::{NOW, Postgres, SETUP_LOCK, unique_name};
use crate::sql::{Mode, Result, Sql, params};

/// Whether a row of `workers` is alive, as SQL. Nobody can beat while the server is down, so a
/// restart counts as a beat.
pub(super) fn is_alive() -> String {
    format!("GREATEST(seen_at, date_part('epoch', pg_postmaster_start_time()) * 1000) + lease_ms > {NOW}")
}

/// A worker that was suspended for less than this carries on, if the policy is still its own.
const FORGOTTEN_AFTER_MS: u64 = 7 * 86_400_000;
const BEATS_PER_LEASE: u32 = 4;

pub(super) struct Membership {
    pub(super) id: String,
    /// The latest stretch in which no other worker can have taken this one for dead.
    alive: Arc<Mutex<Range<Instant>>>,
    heartbeat: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Membership {
    pub(super) fn join(server: &Postgres, policy: &PolicyFile) -> Result<Self> {
        let (id, policy, lease) = (unique_name()?, fingerprint::of(policy), server.lease());
        let started = Instant::now();
        let alive = Arc::new(Mutex::new(started..started + lease / 2));
        server.transact(Mode::Fleet, |sql| enrol(sql, &id, &policy, lease.as_secs() * 1000))?;
        let (stop, stopped) = mpsc::channel();
        let (server, worker, stretch) = (server.dedicated(), id.clone(), Arc::clone(&alive));
        let beat = format!("UPDATE workers SET seen_at = {NOW} WHERE id = $1");
        // A failed beat or farewell only lets the leases run out, which is safe.
        let thread = thread::Builder::new().name("heartbeat".into()).spawn(move || {
            while stopped.recv_timeout(lease / BEATS_PER_LEASE) == Err(RecvTimeoutError::Timeout) {
                let sent = Instant::now();
                if let Ok(1) = server.once(|sql| sql.execute(&beat, params![worker])) {
                    extend(&stretch, sent, lease);
                }
            }
            let _ = server.once(|sql| sql.execute("DELETE FROM workers WHERE id = $1", params![worker]));
        })?;
        Ok(Self { id, alive, heartbeat: Some((stop, thread)) })
    }

    pub(super) fn has_been_alive_since(&self, then: Instant) -> bool {
        self.alive.lock().is_ok_and(|alive| alive.start <= then && Instant::now() < alive.end)
    }
}

/// Counts on only half of the lease, because the database's clock is not ours.
fn extend(alive: &Mutex<Range<Instant>>, beat_sent: Instant, lease: Duration) {
    if let Ok(mut alive) = alive.lock() {
        let now = Instant::now();
        *alive = if now < alive.end { alive.start } else { now }..beat_sent + lease / 2;
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.heartbeat.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

fn enrol(sql: &mut Sql<'_>, id: &str, policy: &str, lease_ms: u64) -> Result<()> {
    sql.execute(SETUP_LOCK, params![])?;
    Postgres::prune_commits(sql)?;
    // Without its row, a silent worker with the old policy can send nothing when it wakes.
    sql.execute(
        &format!("DELETE FROM workers WHERE NOT ({}) AND (policy <> $1 OR seen_at < {NOW} - $2)", is_alive()),
        params![policy, FORGOTTEN_AFTER_MS],
    )?;
    let text = "SELECT policy FROM workers WHERE policy <> $1 LIMIT 1";
    if let Some(theirs) = sql.query_one(text, params![policy], |row| row.get::<String>(0))? {
        return Err(Error::OtherPolicy(fingerprint::differences(policy, &theirs)));
    }
    sql.execute(&format!("INSERT INTO workers VALUES ($1, $2, {NOW}, $3)"), params![id, policy, lease_ms])?;
    Ok(())
}

pub(super) fn require(sql: &mut Sql<'_>, id: &str) -> Result<()> {
    match sql.execute("SELECT 1 FROM workers WHERE id = $1", params![id])? {
        0 => Err(Error::Dismissed),
        _ => Ok(()),
    }
}
