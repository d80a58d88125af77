//! Grants per second through the real keeper and journal, with 100,000 sites in the database.
//!
//! Run it with `.ci/postgres cargo bench -p mannerly-store`. Nothing is sent: each request is answered
//! at once, so the database is what is measured. One worker on a data folder is the yardstick.

use std::collections::VecDeque;
use std::error::Error;
use std::net::Ipv4Addr;
use std::time::{Duration, Instant};

use mannerly_core::policy::Terms;
use mannerly_core::{Command, Gate, Now, RECORD_BYTES};
use mannerly_std::{End, Errand, Fetch, HashStore, Keeper, Next, Options, PolicyFile};
use mannerly_store::Database;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const SITES: u32 = 100_000;
const PAGES_PER_RUN: u32 = 50;
const LIVE_SITES: usize = 8;
const ROUND: Duration = Duration::from_secs(5);
const POLICY: &str = r#"
    preset = "rotation"
    bot = { name = "BenchBot", url = "https://example.org/bot" }
    pace = { interval = "1ms", block_interval = "1ms" }
    schedule = { every = "0s" }
"#;

fn main() -> Result<()> {
    let server = std::env::var("MANNERLY_TEST_POSTGRES").map_err(|_| "run this under .ci/postgres")?;
    let url = format!("{server}/postgres");
    let (policy, folder) = (PolicyFile::parse(POLICY)?, tempfile::tempdir()?);
    let database = Database::open_folder(folder.path())?;
    fill(&folder.path().join("mannerly.db"), &policy)?;
    database.copy_into(&Database::connect(&url)?)?;
    postgres::Client::connect(&url, postgres::NoTls)?
        .batch_execute("INSERT INTO leases SELECT site, 'gone', 0, 1, 0 FROM records; ANALYZE")?;

    let yardstick = work(&database, &policy, 0..SITES)?;
    println!("SQLite      1 worker   {yardstick:>7.0} grants/s");
    for workers in [1, 2, 4] {
        // Each worker of each round has an eighth of the sites to itself.
        let share = |part: u32| part * SITES / 8..(part + 1) * SITES / 8;
        let rate = std::thread::scope(|scope| {
            let (url, policy) = (&url, &policy);
            let start = |part| scope.spawn(move || work(&Database::connect(url)?, policy, share(part)));
            let threads: Vec<_> = (workers..2 * workers).map(start).collect();
            threads.into_iter().map(|thread| thread.join().expect("a worker panicked")).sum::<Result<f64>>()
        })?;
        println!("PostgreSQL  {workers} workers  {rate:>7.0} grants/s  {:.2} of SQLite", rate / yardstick);
    }
    Ok(())
}

fn name(site: u32) -> String {
    format!("shop{site}.example")
}

/// Gives every site the record of an ended run, in one transaction.
fn fill(file: &std::path::Path, policy: &PolicyFile) -> Result<()> {
    let now = Now::new(0);
    let mut gate = Gate::new(now, policy.policy().clone(), HashStore::new())?;
    let mut connection = rusqlite::Connection::open(file)?;
    let transaction = connection.transaction()?;
    for site in (0..SITES).map(name) {
        gate.admit(now, &site, None, &Terms::default())?;
        gate.begin_run(now, &site).map_err(|refusal| format!("{refusal:?}"))?;
        gate.command(now, &site, Command::EndRun)?;
        while let Some(record) = gate.poll_save(now, &mut [0; RECORD_BYTES]) {
            transaction.execute("INSERT INTO records VALUES (?, ?, NULL)", (record.site, record.bytes))?;
        }
    }
    Ok(transaction.commit()?)
}

struct Visit {
    site: u32,
    page: u32,
    errand: Errand,
    ask_at: Instant,
}

impl Visit {
    fn new(keeper: &Keeper, site: u32, page: u32) -> Result<Self> {
        let mut errand = keeper.errand(Fetch::new(&format!("https://{}/p/{page}", name(site))))?;
        // A /24 of its own among the live sites. It is never dialled.
        errand.set_address(Ipv4Addr::new(127, (site >> 8) as u8, site as u8, 1).into());
        Ok(Self { site, page, errand, ask_at: Instant::now() })
    }
}

/// Crawls for one round, and gives the grants per second.
fn work(database: &Database, policy: &PolicyFile, mut sites: impl Iterator<Item = u32>) -> Result<f64> {
    let mut options = Options::default();
    options.journal = Some(database.journal(policy)?);
    options.allow_private = true;
    let keeper = Keeper::new(policy.clone(), options)?;
    let (mut visits, mut grants, started) = (VecDeque::new(), 0_u32, Instant::now());
    while started.elapsed() < ROUND {
        for site in sites.by_ref().take(LIVE_SITES - visits.len()) {
            keeper.begin_run(&name(site))?;
            visits.push_back(Visit::new(&keeper, site, 1)?);
        }
        let mut visit = visits.pop_front().ok_or("the sites ran out")?;
        std::thread::sleep(visit.ask_at.saturating_duration_since(Instant::now()));
        match keeper.ask(&mut visit.errand)? {
            Next::Resolve => return Err("the address was lost".into()),
            Next::Wait(wait, _) => visit.ask_at = Instant::now() + wait,
            Next::Send(mut exchange) => {
                grants += 1;
                let status = if exchange.is_robots() { 404 } else { 200 };
                let _ = keeper.head(&mut exchange, status, [("content-type", &b"text/html"[..])]);
                let _ = (exchange.wire(6), exchange.body(b"<html>"));
                match keeper.finish(exchange, &mut visit.errand, End::Complete)? {
                    None => {}
                    Some(_) if visit.page < PAGES_PER_RUN => {
                        visit = Visit::new(&keeper, visit.site, visit.page + 1)?
                    }
                    Some(_) => {
                        keeper.end_run(&name(visit.site))?;
                        keeper.leave(&name(visit.site))?;
                        continue;
                    }
                }
            }
        }
        visits.push_back(visit);
    }
    Ok(f64::from(grants) / started.elapsed().as_secs_f64())
}
