//! `mannerly crawl`.

use std::process::ExitCode;

use super::crawl_args::{Choice, CrawlArgs};
use crate::alerts::Alerts;
use crate::crawl::{Agenda, Progress, Repeat};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  mannerly crawl https://shop.example
  mannerly crawl --sites shops.csv
  mannerly crawl --allow-private http://127.0.0.1:8080")]
pub struct Args {
    #[command(flatten)]
    setup: CrawlArgs,
}

pub fn run(Args { setup }: Args) -> anyhow::Result<ExitCode> {
    let Choice { policy, chosen } = setup.choose(setup.policy.load()?)?;
    let crawl = setup.open(policy, setup.data.create()?)?;
    let _alerts = Alerts::start(&crawl.database, crawl.policy())?;
    let progress = Progress::new();
    let sites = crawl.policy().sites().filter(|site| chosen.contains(&site.name));
    let crawled = crawl.follow(&Agenda::new(sites, Repeat::Never), setup.threads.map(Into::into), &progress);
    progress.summarise();
    crawled.map(|()| ExitCode::SUCCESS)
}
