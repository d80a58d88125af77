//! `mannerly receipts`.

use std::process::ExitCode;

use serde_json::json;

use crate::cli::{self, FormatArgs};
use crate::desk::{DeskArgs, words};
use crate::output::{Format, Rows, note, row};

const BRIEF: &[&str] = &["id", "time", "address", "status", "bytes", "outcome", "url", "rule"];
#[rustfmt::skip]
const ALL: &[&str] = &[
    "id", "time", "url", "address", "status", "bytes", "rule", "outcome", "ended", "site", "owner", "run", "kind",
];

#[derive(clap::Args)]
#[command(after_help = "Examples:
  mannerly receipts shop.example
  mannerly receipts --format jsonl > receipts.jsonl")]
pub struct Args {
    /// Only the requests that this site received or paid for
    site: Option<String>,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    desk: DeskArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let site = cli::optional_site(args.site.as_deref())?;
    let database = args.desk.data.open()?;
    let mut rows =
        Rows::new(args.format.format, if args.format.format == Format::Table { BRIEF } else { ALL });
    let mut after = 0;
    loop {
        let page = database.receipts_after(site.as_deref(), after)?;
        let Some(last) = page.last() else { break };
        after = last.id;
        for receipt in page {
            rows.push(row(json!({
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
            })))?;
        }
    }
    if rows.finish()? == 0 {
        note("No requests.");
    }
    Ok(ExitCode::SUCCESS)
}
