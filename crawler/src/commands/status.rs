//! `mannerly status`.

use std::process::ExitCode;

use super::args::AdminArgs;
use super::args::{FormatArgs, SiteArgs};
use crate::admin::Admin;
use crate::admin::site_rows::COLUMNS;
use crate::admin::standing::{SiteStatus, State};
use crate::output::{Format, Rows, note};
use crate::words;

const BRIEF: &[&str] = &["site", "standing", "since", "budget_left", "next_visit", "exclusions", "why"];

#[derive(clap::Args)]
#[command(after_help = "Examples:
  mannerly status
  mannerly status shop.example --format jsonl")]
pub struct Args {
    #[command(flatten)]
    site: SiteArgs,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    admin: AdminArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let site = args.site.name()?;
    let policy = args.admin.policy_with_lists()?;
    let scratch;
    let database = match args.admin.data.open() {
        // The policy's sites have a standing before the first crawl, and reading leaves no folder behind.
        Err(error) if super::args::is_no_data(&error) && policy.is_some() => {
            note(format_args!("Nothing has been crawled into {} yet.", args.admin.data.data.display()));
            scratch = tempfile::tempdir()?;
            mannerly_store::Database::open_folder(scratch.path())?
        }
        opened => opened?,
    };
    let admin = Admin { database, policy };
    let statuses = match &site {
        Some(site) => vec![admin.known_status(site)?],
        None => admin.statuses()?,
    };
    let mut rows =
        Rows::new(args.format.format, if args.format.format == Format::Table { BRIEF } else { COLUMNS });
    for (status, mut fields) in statuses.iter().zip(admin.site_rows(&statuses)?) {
        if args.format.format == Format::Table {
            fields["site"] = words::site(&status.saved.site).into();
        }
        rows.push(fields)?;
    }
    if rows.finish()? == 0 {
        note("No sites. Add a [[site]] to the policy, or run `mannerly crawl URL`.");
    }
    if admin.policy.is_none() {
        note("Budgets, chains and next visits need the policy; name it with --policy.");
    }
    if let Some(warning) = admin.clock_warning()? {
        note(format_args!("warning: {warning}"));
    }
    if statuses.iter().any(|status| status.problem.is_some() && status.saved.given_feed.is_some()) {
        note("To stop using an accepted feed, run `mannerly review SITE --drop-feed`.");
    }
    if statuses.iter().any(|status| status.state == State::Paused) {
        note("Nobody can lift a pause, because the bot's page promises it.");
    }
    let is_held = |status: &SiteStatus| status.state == State::Held;
    if statuses.iter().any(is_held) || !admin.database.waiting_messages()?.is_empty() {
        note("Something awaits your review; run `mannerly review`.");
    }
    Ok(ExitCode::SUCCESS)
}
