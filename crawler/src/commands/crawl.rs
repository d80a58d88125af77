//! `mannerly crawl`.

use std::process::ExitCode;

use super::crawl_args::CrawlArgs;
use crate::alerts::Alerts;
use crate::crawl::Progress;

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
    let (crawl, chosen) = setup.open()?;
    let _alerts = Alerts::start(&crawl.database, crawl.policy())?;
    let progress = Progress::new();
    let sites = crawl.policy().sites().filter(|site| chosen.contains(&site.name));
    let passed = crawl.pass(sites, setup.threads.into(), &progress, &|_, _| {});
    progress.summarise();
    passed.map(|()| ExitCode::SUCCESS)
}
