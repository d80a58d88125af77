//! `mannerly receipts`.

use std::process::ExitCode;

use serde_json::json;

use super::args::AdminArgs;
use super::args::{FormatArgs, SiteArgs};
use crate::admin::{self, receipts};
use crate::output::{Format, Rows, row};
use crate::words;

const BRIEF: &[&str] = &["id", "time", "address", "status", "bytes", "outcome", "url", "rule"];
#[rustfmt::skip]
const ALL: &[&str] = &[
    "id", "time", "url", "address", "status", "bytes", "rule", "outcome", "ended", "site", "owner", "run", "kind",
];

#[derive(clap::Args)]
#[command(after_help = "A site's receipts are of the requests that it received or paid for.

Examples:
  mannerly receipts shop.example
  mannerly receipts --format jsonl > receipts.jsonl")]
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
    let database = args.admin.data.open()?;
    let mut rows =
        Rows::new(args.format.format, if args.format.format == Format::Table { BRIEF } else { ALL });
    receipts::visit(&database, site.as_deref(), |receipt| {
        Ok(rows.push(row(json!({
            "id": receipt.id,
            "time": words::exact_time(receipt.sent_at),
            "url": receipt.url,
            "address": receipt.address,
            "status": receipt.status,
            "bytes": receipt.bytes,
            "rule": receipt.rule,
            "outcome": receipt.outcome,
            "ended": receipt.ended_at.map(words::exact_time),
            "site": receipt.site,
            "owner": receipt.owner,
            "run": receipt.run,
            "kind": receipt.kind,
        })))?)
    })?;
    if rows.finish()? == 0 {
        admin::note_nothing(&database, site.as_deref(), "No requests.")?;
    }
    Ok(ExitCode::SUCCESS)
}
