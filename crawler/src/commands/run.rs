//! `mannerly run`.

use std::collections::{HashMap, HashSet};
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use clap::ArgGroup;

use super::crawl_args::CrawlArgs;
use crate::alerts::Alerts;
use crate::console::{self, ConsoleArgs};
use crate::crawl::{Crawl, Progress, signals};
use crate::output::note;

/// A policy without an interval must not make this a busy loop.
const SHORTEST_SLEEP: Duration = Duration::from_secs(1);
/// Waits are worked out again this often, in case the clock was set or the machine slept.
const LONGEST_SLEEP: Duration = Duration::from_mins(15);
/// For a site that is held, opted out or unreachable, where no time is known.
const LOOK_AGAIN: Duration = Duration::from_mins(1);

#[derive(clap::Args)]
#[command(after_help = "Examples:
  mannerly run --serve
  mannerly run --sites shops.csv --database postgres://crawler@db.example/prices")]
#[command(group = ArgGroup::new("listeners").args(["listen", "allow_host", "owners", "trusted_proxy"]).multiple(true).requires("serve"))]
pub struct Args {
    #[command(flatten)]
    setup: CrawlArgs,
    /// Serve the operator's console too
    #[arg(long, help_heading = "Console")]
    serve: bool,
    #[command(flatten)]
    console: ConsoleArgs,
}

pub fn run(Args { setup, serve, console }: Args) -> anyhow::Result<ExitCode> {
    if serve {
        console.check()?;
    }
    let (crawl, chosen) = setup.open()?;
    if serve {
        console::spawn(&console, setup.data.open()?, Some(crawl.policy().clone()))?;
    }
    let _alerts = Alerts::start(&crawl.database, crawl.policy())?;
    let threads = setup.threads.into();
    match crawl.database.work_queue(crawl.policy(), chosen.iter().map(String::as_str))? {
        Some(queue) => {
            crawl.work_through(&queue, threads, |wait| wait.unwrap_or(LOOK_AGAIN).max(SHORTEST_SLEEP))?
        }
        None => run_alone(&crawl, chosen, threads)?,
    }
    note("Stopped. The next start resumes any run that was under way.");
    Ok(ExitCode::SUCCESS)
}

fn run_alone(crawl: &Crawl, chosen: HashSet<String>, threads: usize) -> anyhow::Result<()> {
    let due: HashMap<String, Instant> = chosen.into_iter().map(|site| (site, Instant::now())).collect();
    let due = Mutex::new(due);
    let due = || due.lock().unwrap_or_else(PoisonError::into_inner);
    let next_visit = |site: &str, wait: Option<Duration>| {
        let wait = wait.unwrap_or(LOOK_AGAIN).clamp(SHORTEST_SLEEP, LONGEST_SLEEP);
        due().insert(site.to_owned(), Instant::now() + wait);
    };
    // The first pass also tells why the other sites wait.
    let mut progress = Progress::new();
    while !crawl.is_stopped() {
        let is_due = |site: &str| due().get(site).is_some_and(|time| *time <= Instant::now());
        let sites = crawl.policy().sites().filter(|site| is_due(&site.name));
        let passed = crawl.pass(sites, threads, &progress, &next_visit);
        progress.summarise();
        passed?;
        let next = due().values().min().copied().unwrap_or_else(Instant::now);
        signals::sleep(next.saturating_duration_since(Instant::now()).max(SHORTEST_SLEEP));
        progress = Progress::terse();
    }
    Ok(())
}
