//! PostgreSQL: a pool of connections, and transactions that outlast a restart of the server.

mod address;
mod connection;
mod parameters;
mod pool;
mod tls;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use address::Address;
pub(crate) use connection::{Connection, explain};
use pool::Pool;

use super::{Mode, Result, Sql, params};
use crate::{Error, migrations};

/// The database's clock in Unix milliseconds, as SQL.
pub(crate) const NOW: &str = "CAST(date_part('epoch', clock_timestamp()) * 1000 AS BIGINT)";

/// As a column of any statement, spares its transaction the wait for the disk. A crash of the server
/// may then undo it, unless a later transaction was synced.
pub(crate) const UNSYNCED: &str = "set_config('synchronous_commit', 'off', TRUE)";

/// Lets one process at a time set up, join or fill the database. The number spells "mannerly".
pub(crate) const SETUP_LOCK: &str = "SELECT 1 FROM pg_advisory_xact_lock(7881702243302534265)";

/// The lock that keeps an opt-out or a clean-up apart from the writes that it must see or stop, as
/// SQLite's single writer does.
const WRITE_LOCK: i64 = 7881702243302534266;

/// For the catalog. A worker has two more, for its journal and its heartbeat.
const CONNECTIONS: usize = 3;
/// How long a crawl waits for a server that has gone away.
const CRAWL_RETRY_TIME: Duration = Duration::from_secs(60);
/// The same for the console and the other commands, where a person waits for the answer.
const COMMAND_RETRY_TIME: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const WEEK_MS: u64 = 7 * 86_400_000;

pub(crate) struct Postgres {
    address: Arc<Address>,
    pool: Pool,
    serves_crawl: AtomicBool,
    /// The name under which this process last joined the fleet.
    worker: Arc<Mutex<String>>,
}

/// The result of a transaction whose commit was sent and never answered.
struct UnconfirmedCommit<T> {
    value: T,
    connection: String,
    serial: i64,
}

impl Postgres {
    /// Does not retry, so that a wrong address is reported at once.
    pub(crate) fn connect(url: &str) -> Result<Self> {
        let address = Arc::new(Address::parse(url)?);
        let pool = Pool::new(&address, CONNECTIONS);
        pool.with_connection(|connection| {
            if migrations::format(&mut connection.sql())? < migrations::LATEST {
                connection.batch(&format!("BEGIN; {SETUP_LOCK}"))?;
                migrations::apply(&mut connection.sql())?;
                connection.batch("COMMIT")?;
            }
            Ok(())
        })?;
        Ok(Self { address, pool, serves_crawl: false.into(), worker: Arc::default() })
    }

    /// The same database on one connection of its own, which other work cannot hold up.
    pub(crate) fn dedicated(&self) -> Self {
        let serves_crawl = self.serves_crawl.load(Ordering::Relaxed).into();
        Self {
            address: Arc::clone(&self.address),
            pool: Pool::new(&self.address, 1),
            serves_crawl,
            worker: self.worker.clone(),
        }
    }

    /// From now on, work waits for a server that has gone away as long as a crawl does.
    pub(crate) fn serve_crawl(&self) {
        self.serves_crawl.store(true, Ordering::Relaxed);
    }

    /// A connection outside the pool, for work that changes the session's settings.
    pub(crate) fn open(&self) -> Result<Connection> {
        Connection::open(&self.address)
    }

    pub(crate) fn worker(&self) -> String {
        self.worker.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn set_worker(&self, name: &str) {
        name.clone_into(&mut self.worker.lock().unwrap_or_else(PoisonError::into_inner));
    }

    pub(crate) fn lease(&self) -> Duration {
        self.address.lease
    }

    /// Drops the commit marks of connections that are long gone.
    pub(crate) fn prune_commits(sql: &mut Sql<'_>) -> Result<u64> {
        sql.execute(&format!("DELETE FROM commits WHERE at < {NOW} - $1"), params![WEEK_MS])
    }

    /// Applies `work` exactly once, on a new connection if need be. The commit is synced unless
    /// `work` says [`UNSYNCED`].
    pub(crate) fn transact<T>(
        &self,
        mode: Mode,
        mut work: impl FnMut(&mut Sql<'_>) -> Result<T>,
    ) -> Result<T> {
        let (mut unconfirmed, mut failing_since, mut pause) = (None, None, Duration::from_millis(5));
        loop {
            let result = self
                .pool
                .with_connection(|connection| attempt(connection, mode, &mut work, &mut unconfirmed));
            // Giving up on an unconfirmed commit might report a stored write as failed.
            let waits_long = unconfirmed.is_some() || self.serves_crawl.load(Ordering::Relaxed);
            let retry_time = if waits_long { CRAWL_RETRY_TIME } else { COMMAND_RETRY_TIME };
            match result {
                Err(Error::Connection(_))
                    if failing_since.get_or_insert_with(Instant::now).elapsed() < retry_time => {}
                result => return result,
            }
            std::thread::sleep(pause);
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// One try, outside a transaction.
    pub(crate) fn once<T>(&self, work: impl FnOnce(&mut Sql<'_>) -> Result<T>) -> Result<T> {
        self.pool.with_connection(|connection| work(&mut connection.sql()))
    }
}

fn attempt<T>(
    connection: &mut Connection,
    mode: Mode,
    work: &mut impl FnMut(&mut Sql<'_>) -> Result<T>,
    unconfirmed: &mut Option<UnconfirmedCommit<T>>,
) -> Result<T> {
    if let Some(earlier) = unconfirmed {
        let was_committed = last_commit(connection, &earlier.connection)? == Some(earlier.serial);
        if let (Some(earlier), true) = (unconfirmed.take(), was_committed) {
            return Ok(earlier.value);
        }
    }
    match mode {
        Mode::Single => return work(&mut connection.sql()),
        Mode::Read => connection.batch("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")?,
        Mode::Write => {
            begin_marked(connection, &format!("SELECT pg_advisory_xact_lock_shared({WRITE_LOCK})"))?
        }
        Mode::Synced => begin_marked(connection, &format!("SELECT pg_advisory_xact_lock({WRITE_LOCK})"))?,
        Mode::Fleet => begin_marked(connection, "")?,
    }
    let value = work(&mut connection.sql())?;
    match connection.batch("COMMIT") {
        Ok(()) => Ok(value),
        Err(error) => {
            *unconfirmed = (mode != Mode::Read).then(|| UnconfirmedCommit {
                value,
                connection: connection.name.clone(),
                serial: connection.serial,
            });
            Err(error)
        }
    }
}

/// The mark is a row, because the server may give a transaction's own number out again after a crash.
fn begin_marked(connection: &mut Connection, lock: &str) -> Result<()> {
    connection.serial += 1;
    let script = format!(
        "BEGIN; INSERT INTO commits VALUES ('{}', {}, {NOW})
         ON CONFLICT (link) DO UPDATE SET serial = excluded.serial, at = excluded.at; {lock}",
        connection.name, connection.serial
    );
    connection.batch(&script)
}

/// Writing to the mark waits for the lost connection's transaction to end, one way or the other.
fn last_commit(connection: &mut Connection, lost: &str) -> Result<Option<i64>> {
    let text = format!(
        "INSERT INTO commits VALUES ($1, 0, {NOW}) ON CONFLICT (link) DO UPDATE SET at = excluded.at RETURNING serial"
    );
    connection.sql().query_one(&text, params![lost], |row| row.get(0))
}

/// 128 random bits in hex.
pub(crate) fn unique_name() -> Result<String> {
    let mut bytes = [0; 16];
    let filled = tls::provider().secure_random.fill(&mut bytes);
    filled.map_err(|_| std::io::Error::other("the system gives no random numbers"))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

/// One line. The server's detail is left out, because it quotes whole rows.
fn describe(error: &postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}
