//! `mannerly inspect`.

mod report;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use mannerly_std::PolicyFile;
use mannerly_store::Database;

use super::args::{DataArgs, PolicyArgs};
use super::crawl_args::NetworkArgs;
use crate::admin::Admin;
use crate::admin::standing::State;
use crate::crawl::MOST_SAMPLE_REQUESTS;
use crate::crawl::stored::Stored;
use crate::output::{note, plain_lines};
use crate::usage::Usage;
use crate::words;

#[derive(clap::Args)]
#[command(
    after_help = "It makes at most 25 requests, which count as the start of the site's run. Where the policy keeps
responses, a later call reads the same samples under the policy's present rules, and makes no request.

Examples:
  mannerly inspect https://shop.example
  mannerly inspect https://shop.example/kettle"
)]
pub struct Args {
    /// The shop's home page, or the page of one product
    url: String,
    /// Take more samples, even if some are stored
    #[arg(long)]
    fetch: bool,
    #[command(flatten)]
    network: NetworkArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    data: DataArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut policy = args.policy.load_with_lists()?;
    let site = policy.add_url(&args.url).map_err(|error| Usage(error.to_string()))?.name.clone();
    let url = mannerly_std::policy::start_url(&args.url).map_err(Usage)?;
    let admin = Admin { database: args.data.create()?, policy: Some(policy.clone()) };
    let last_receipt = || {
        Ok::<_, anyhow::Error>(admin.database.latest_receipts(&site, 1)?.first().map_or(0, |last| last.id))
    };
    let (before, mut obstacle) = (last_receipt()?, None);
    if args.fetch || !has_samples(&admin.database, &policy, &site, &url)? {
        let mut limited = policy.clone();
        limited.limit_requests(&site, requests_so_far(&admin, &site)?.saturating_add(MOST_SAMPLE_REQUESTS));
        let crawl = args.network.open(limited, &args.data)?;
        note(format_args!("Taking samples of {site}, at the policy's pace."));
        obstacle = crawl.sample(crawl.policy().site(&site).context("the site is not in the policy")?)?;
    }
    let receipts = admin.database.latest_receipts(&site, 100)?;
    let requests = receipts.iter().filter(|receipt| receipt.id > before).count() as u64;
    let summary = match requests {
        0 => format!("{site}, from what is stored; no request was made."),
        _ => format!("{site}, from {} of its current run.", words::count(requests, "request")),
    };
    let report = report::write(&admin, &policy, &site, &url, obstacle)?;
    writeln!(io::stdout(), "{summary}\n\n{}", plain_lines(&report).trim_end())?;
    Ok(ExitCode::SUCCESS)
}

/// For a shop's home page, any stored response will do. Any other page must be stored itself.
fn has_samples(database: &Database, policy: &PolicyFile, site: &str, url: &url::Url) -> Result<bool> {
    let is_home_page = url.path() == "/" && url.query().is_none();
    let entry = policy.site(site).context("the site is not in the policy")?;
    if entry
        .feed
        .as_ref()
        .is_some_and(|feed| database.stored_page(site, feed).is_ok_and(|page| page.is_none()))
    {
        return Ok(false);
    }
    Ok(match is_home_page {
        true => Stored::new(database, policy, entry)?.pages().next().transpose()?.is_some(),
        false => database.stored_page(site, url.as_str())?.is_some(),
    })
}

/// What the site's open run has spent.
fn requests_so_far(admin: &Admin, site: &str) -> Result<u32> {
    let last = admin.database.latest_receipts(site, 1)?.pop();
    let Some(last) = last.filter(|_| admin.status(site).is_ok_and(|status| status.state == State::InRun))
    else {
        return Ok(0);
    };
    Ok(admin.database.spent_in_run(site, last.run)?.requests.try_into()?)
}
