//! PostgreSQL: a few connections, and transactions that outlast a restart of the server.

mod address;
mod link;
mod tls;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use address::Address;
pub(crate) use link::{Link, explain};

use super::{Mode, Result, Sql, params};
use crate::{Error, migrations};

/// The database's clock in Unix milliseconds, as SQL.
pub(crate) const NOW: &str = "CAST(date_part('epoch', clock_timestamp()) * 1000 AS BIGINT)";

/// As a column of any statement, spares its transaction the wait for the disk. A crash of the server
/// may then undo it, unless a later transaction was synced.
pub(crate) const UNSYNCED: &str = "set_config('synchronous_commit', 'off', TRUE)";

/// Lets one process at a time set up, join or fill the database. The number spells "mannerly".
pub(crate) const TAKE_TURN: &str = "SELECT 1 FROM pg_advisory_xact_lock(7881702243302534265)";

/// The lock that keeps an opt-out or a clean-up apart from the writes that it must see or stop, as
/// SQLite's single writer does.
const WRITERS: i64 = 7881702243302534266;

/// For the catalog. A worker has two more, for its journal and its heartbeat.
const CONNECTIONS: usize = 3;
/// How long work waits for a server that has gone away.
const PATIENCE: Duration = Duration::from_secs(60);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const WEEK_MS: u64 = 7 * 86_400_000;

pub(crate) struct Postgres {
    address: Arc<Address>,
    /// Each is opened when it is first needed.
    links: Vec<Mutex<Option<Link>>>,
    turn: AtomicUsize,
}

/// The result of a transaction whose commit was sent and never answered.
struct Doubt<T> {
    value: T,
    link: String,
    serial: i64,
}

impl Postgres {
    /// Does not retry, so that a wrong address is reported at once.
    pub(crate) fn connect(url: &str) -> Result<Self> {
        let server = Self::new(Arc::new(Address::parse(url)?), CONNECTIONS);
        let mut link = server.open()?;
        if migrations::format(&mut link.sql())? < migrations::LATEST {
            link.batch(&format!("BEGIN; {TAKE_TURN}"))?;
            migrations::apply(&mut link.sql())?;
            link.batch("COMMIT")?;
        }
        *server.slot() = Some(link);
        Ok(server)
    }

    fn new(address: Arc<Address>, connections: usize) -> Self {
        Self {
            address,
            links: (0..connections).map(|_| Mutex::new(None)).collect(),
            turn: AtomicUsize::new(0),
        }
    }

    /// The same database on one connection of its own, which other work cannot hold up.
    pub(crate) fn apart(&self) -> Self {
        Self::new(Arc::clone(&self.address), 1)
    }

    pub(crate) fn open(&self) -> Result<Link> {
        Link::open(&self.address)
    }

    pub(crate) fn lease(&self) -> Duration {
        self.address.lease
    }

    /// Drops the commit marks of connections that are long gone.
    pub(crate) fn tidy(sql: &mut Sql<'_>) -> Result<u64> {
        sql.execute(&format!("DELETE FROM commits WHERE at < {NOW} - $1"), params![WEEK_MS])
    }

    /// Applies `work` exactly once, on a new connection if need be. The commit is synced unless
    /// `work` says [`UNSYNCED`].
    pub(crate) fn transact<T>(
        &self,
        mode: Mode,
        mut work: impl FnMut(&mut Sql<'_>) -> Result<T>,
    ) -> Result<T> {
        let (mut doubt, mut failing_since, mut pause) = (None, None, Duration::from_millis(5));
        loop {
            match self.with_link(|link| attempt(link, mode, &mut work, &mut doubt)) {
                Err(Error::Connection(_))
                    if failing_since.get_or_insert_with(Instant::now).elapsed() < PATIENCE => {}
                result => return result,
            }
            std::thread::sleep(pause);
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// One try, outside a transaction.
    pub(crate) fn once<T>(&self, work: impl FnOnce(&mut Sql<'_>) -> Result<T>) -> Result<T> {
        self.with_link(|link| work(&mut link.sql()))
    }

    /// After an error or a panic the connection is closed, which rolls its transaction back.
    fn with_link<T>(&self, work: impl FnOnce(&mut Link) -> Result<T>) -> Result<T> {
        let mut slot = self.slot();
        let mut link = slot.take().map_or_else(|| self.open(), Ok)?;
        let value = work(&mut link)?;
        *slot = Some(link);
        Ok(value)
    }

    fn slot(&self) -> MutexGuard<'_, Option<Link>> {
        self.links.iter().find_map(|slot| slot.try_lock().ok()).unwrap_or_else(|| {
            let slot = &self.links[self.turn.fetch_add(1, Ordering::Relaxed) % self.links.len()];
            slot.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
        })
    }
}

fn attempt<T>(
    link: &mut Link,
    mode: Mode,
    work: &mut impl FnMut(&mut Sql<'_>) -> Result<T>,
    doubt: &mut Option<Doubt<T>>,
) -> Result<T> {
    if let Some(earlier) = doubt {
        let was_committed = last_commit(link, &earlier.link)? == Some(earlier.serial);
        if let (Some(earlier), true) = (doubt.take(), was_committed) {
            return Ok(earlier.value);
        }
    }
    match mode {
        Mode::Single => return work(&mut link.sql()),
        Mode::Read => link.batch("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")?,
        Mode::Write => begin_marked(link, &format!("SELECT pg_advisory_xact_lock_shared({WRITERS})"))?,
        Mode::Synced => begin_marked(link, &format!("SELECT pg_advisory_xact_lock({WRITERS})"))?,
        Mode::Fleet => begin_marked(link, "")?,
    }
    let value = work(&mut link.sql())?;
    match link.batch("COMMIT") {
        Ok(()) => Ok(value),
        Err(error) => {
            *doubt =
                (mode != Mode::Read).then(|| Doubt { value, link: link.name.clone(), serial: link.serial });
            Err(error)
        }
    }
}

/// The mark is a row, because the server may give a transaction's own number out again after a crash.
fn begin_marked(link: &mut Link, lock: &str) -> Result<()> {
    link.serial += 1;
    let script = format!(
        "BEGIN; INSERT INTO commits VALUES ('{}', {}, {NOW})
         ON CONFLICT (link) DO UPDATE SET serial = excluded.serial, at = excluded.at; {lock}",
        link.name, link.serial
    );
    link.batch(&script)
}

/// Writing to the mark waits for the lost connection's transaction to end, one way or the other.
fn last_commit(link: &mut Link, lost: &str) -> Result<Option<i64>> {
    let text = format!(
        "INSERT INTO commits VALUES ($1, 0, {NOW}) ON CONFLICT (link) DO UPDATE SET at = excluded.at RETURNING serial"
    );
    link.sql().query_one(&text, params![lost], |row| row.get(0))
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
