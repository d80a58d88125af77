//! `mannerly changes`.

use std::process::ExitCode;

use super::args::{AdminArgs, FormatArgs, SiteArgs};
use crate::admin::changes::{COLUMNS, since};
use crate::output::{Format, Rows, note};

#[derive(clap::Args)]
#[command(after_help = "To go on where you stopped, pass the last row's cursor to --after.

Examples:
  mannerly changes --since 24h
  mannerly changes --after 1042 --format jsonl")]
pub struct Args {
    #[command(flatten)]
    site: SiteArgs,
    /// Only the changes after the row with this cursor
    #[arg(long, value_name = "CURSOR")]
    after: Option<String>,
    /// Only the changes from this time on, such as 2026-03-02, 2026-03-02T14:00:00Z or 24h
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    admin: AdminArgs,
}

#[rustfmt::skip]
const BRIEF: &[&str] = &[
    "cursor", "time", "kind", "cause", "site", "id", "name", "previous_price", "price", "currency", "member_price",
    "availability",
];

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (site, since) = (args.site.name()?, args.since.as_deref().map_or(Ok(0), since)?);
    let admin = args.admin.open()?;
    let mut log = admin.changes(args.after.as_deref().unwrap_or_default(), since)?;
    let mut rows =
        Rows::new(args.format.format, if args.format.format == Format::Table { BRIEF } else { COLUMNS });
    while let Some(page) = log.read(500)? {
        for shown in page.iter().filter(|shown| site.as_ref().is_none_or(|site| *site == shown.change.site)) {
            rows.push(shown.fields())?;
        }
    }
    if rows.finish()? == 0 && args.format.format == Format::Table {
        note("No changes.");
    }
    Ok(ExitCode::SUCCESS)
}
