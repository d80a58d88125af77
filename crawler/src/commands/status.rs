//! `mannerly status`.

use std::collections::HashMap;
use std::process::ExitCode;

use serde_json::{Map, Value, json};

use super::args::AdminArgs;
use super::args::{FormatArgs, SiteArgs};
use crate::admin::Admin;
use crate::admin::standing::{SiteStatus, State};
use crate::output::{Format, Rows, note, row};
use crate::words;

const BRIEF: &[&str] = &["site", "standing", "since", "budget_left", "next_visit", "exclusions", "why"];
#[rustfmt::skip]
const ALL: &[&str] = &[
    "site", "standing", "since", "why", "cause", "requests_left", "pages_left", "bytes_left", "next_visit",
    "last_request", "gap_ms", "chain", "feed", "exclusions",
];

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
    let mut exclusions = HashMap::<String, Vec<String>>::new();
    for exclusion in admin.database.exclusions(site.as_deref())? {
        exclusions.entry(exclusion.site).or_default().push(exclusion.value);
    }
    let mut rows =
        Rows::new(args.format.format, if args.format.format == Format::Table { BRIEF } else { ALL });
    for status in &statuses {
        let mut fields = fields(status, exclusions.remove(&status.saved.site).unwrap_or_default());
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

fn fields(status: &SiteStatus, exclusions: Vec<String>) -> Map<String, Value> {
    let left: Vec<_> = status.budgets.iter().map(|budget| budget.amount(budget.left)).collect();
    let mut fields = row(json!({
        "site": status.saved.site,
        "standing": status.state.name(),
        "since": status.since.map(words::time),
        "why": status.why,
        "cause": status.stop.as_ref().map(|stop| stop.cause.name()),
        "budget_left": left.join(", "),
        "next_visit": status.next_visit.map(words::time),
        "last_request": status.saved.last_request_at.map(words::time),
        "gap_ms": status.gap,
        "chain": status.chain,
        "feed": status.feed,
        "exclusions": exclusions,
    }));
    fields.extend(status.budgets.iter().map(|budget| (format!("{}_left", budget.unit), budget.left.into())));
    fields
}
