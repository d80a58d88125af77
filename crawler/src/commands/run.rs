//! `mannerly run`.

use std::process::ExitCode;
use std::thread;

use anyhow::Result;
use clap::ArgGroup;
use mannerly_std::PolicyFile;

use super::crawl_args::{Choice, CrawlArgs};
use super::reload::{self, Reload};
use crate::alerts::Alerts;
use crate::console::{self, ConsoleArgs};
use crate::crawl::{Agenda, Crawl, Progress, Repeat, signals};
use crate::output::note;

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

pub fn run(Args { setup, serve, console }: Args) -> Result<ExitCode> {
    if serve {
        console.check()?;
    }
    let policy = setup.policy.load()?;
    let mut reload = Reload::new(&setup.policy, Some(policy.clone()), &setup.sites)?;
    let Choice { policy, mut chosen } = setup.choose(policy)?;
    let database = setup.data.create()?;
    let mut crawl = setup.open(policy, database.clone())?;
    let console = serve
        .then(|| console::spawn(&console, setup.data.open()?, Some(crawl.policy().clone())))
        .transpose()?;
    // Only at the start is it worth telling why sites are not due.
    let progress = &mut Progress::new();
    loop {
        let alerts = Alerts::start(&database, crawl.policy())?;
        let queue = database.work_queue(crawl.policy(), chosen.iter().map(String::as_str))?;
        let sites = crawl.policy().sites().filter(|site| chosen.contains(&site.name));
        let agenda = Agenda::new(sites, queue.map_or(Repeat::Here, Repeat::InFleet));
        let ended = thread::scope(|scope| {
            let watcher = scope.spawn(|| stop_for_reload(&crawl, &setup, &mut reload));
            let stop = StopOnDrop(&crawl);
            let crawled = crawl.follow(&agenda, setup.threads.map(Into::into), progress);
            drop(stop);
            crawled.map(|()| watcher.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        progress.summarise_visits();
        drop(alerts);
        let Some((policy, next)) = ended?.filter(|_| !signals::must_exit()) else { break };

        *progress = Progress::terse();
        let old_policy = crawl.policy().clone();
        // The old crawl must give up the folder's lock, or its place in the fleet.
        drop(crawl);
        crawl = match setup.open(next.policy, database.clone()) {
            Ok(crawl) => {
                console.iter().try_for_each(|console| console.set_policy(crawl.policy().clone()))?;
                chosen = next.chosen;
                reload.accept(policy, chosen.len());
                crawl
            }
            Err(error) => {
                reload::report_failure(&error);
                setup.open(old_policy, database.clone())?
            }
        };
    }
    note("Stopped. The next start resumes any run that was under way.");
    Ok(ExitCode::SUCCESS)
}

/// Stops the crawl once there is a sound policy to replace its own, and gives that without and with its lists.
fn stop_for_reload(
    crawl: &Crawl,
    setup: &CrawlArgs,
    reload: &mut Reload<'_>,
) -> Option<(PolicyFile, Choice)> {
    while !crawl.is_stopped() {
        match reload
            .poll()
            .map(|policy| policy.and_then(|policy| Ok((policy.clone(), setup.choose(policy)?))))
        {
            Some(Ok(next)) => {
                crawl.stop();
                return Some(next);
            }
            Some(Err(error)) => reload::report_failure(&error),
            None => thread::sleep(reload::POLL),
        }
    }
    None
}

/// Lets the watcher end also when the crawl fails to start, or panics.
struct StopOnDrop<'a>(&'a Crawl);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.stop();
    }
}
