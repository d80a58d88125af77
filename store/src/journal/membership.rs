//! A worker's row in `workers`, and the heartbeat that keeps all its leases alive.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use mannerly_std::PolicyFile;

use super::{fingerprint, leases};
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
    released: Arc<Mutex<HashSet<String>>>,
    heartbeat: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Membership {
    pub(super) fn join(server: &Postgres, policy: &PolicyFile) -> Result<Self> {
        let (id, policy, lease) = (unique_name()?, fingerprint::of(policy), server.lease());
        let started = Instant::now();
        let alive = Arc::new(Mutex::new(started..started + lease / 2));
        server.transact(Mode::Fleet, |sql| enrol(sql, &id, &policy, lease.as_secs() * 1000))?;
        server.set_worker(&id);
        let (stop, stopped) = mpsc::channel();
        let (server, worker, stretch) = (server.dedicated(), id.clone(), Arc::clone(&alive));
        let released = Arc::<Mutex<HashSet<String>>>::default();
        let unsynced = Arc::clone(&released);
        // A failed beat or farewell only lets the leases run out, which is safe.
        let thread = thread::Builder::new().name("heartbeat".into()).spawn(move || {
            while stopped.recv_timeout(lease / BEATS_PER_LEASE) == Err(RecvTimeoutError::Timeout) {
                let sent = Instant::now();
                if let Ok(1) = server.once(|sql| beat(sql, &unsynced, &worker)) {
                    extend(&stretch, sent, lease);
                }
            }
            let _ = server.once(|sql| sql.execute("DELETE FROM workers WHERE id = $1", params![worker]));
        })?;
        Ok(Self { id, alive, released, heartbeat: Some((stop, thread)) })
    }

    /// The leases that were released without a sync. The heartbeat releases them again, or a crash of the
    /// server could leave them with a live worker that thinks it has none.
    pub(super) fn released(&self) -> MutexGuard<'_, HashSet<String>> {
        self.released.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn has_been_alive_since(&self, then: Instant) -> bool {
        self.alive.lock().is_ok_and(|alive| alive.start <= then && Instant::now() < alive.end)
    }
}

/// The beat comes last, so that its sync covers every release before it. The lock keeps the worker from
/// taking one of those leases again meanwhile.
fn beat(sql: &mut Sql<'_>, released: &Mutex<HashSet<String>>, worker: &str) -> Result<u64> {
    let mut released = released.lock().unwrap_or_else(PoisonError::into_inner);
    if !released.is_empty() {
        leases::release(sql, &released.iter().map(String::as_str).collect::<Vec<_>>(), worker)?;
    }
    let beats = sql.execute(&format!("UPDATE workers SET seen_at = {NOW} WHERE id = $1"), params![worker])?;
    released.clear();
    Ok(beats)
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
