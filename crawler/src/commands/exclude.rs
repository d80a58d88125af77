//! `mannerly exclude`.

use std::process::ExitCode;

use mannerly_store::catalog::operator::ExclusionKind;
use serde_json::json;

use super::args::AdminArgs;
use super::args::FormatArgs;
use crate::admin::exclusions;
use crate::output::{Rows, note, row};
use crate::usage;
use crate::words;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  mannerly exclude shop.example --path /outlet/ --reason 'asked by email'
  mannerly exclude shop.example --product 4006381333931
  mannerly exclude shop.example --path /outlet/ --undo
  mannerly exclude    # list them all")]
pub struct Args {
    /// A domain, an IP address or any URL of the site
    site: Option<String>,
    /// Never request or show what matches this robots.txt pattern
    #[arg(long, value_name = "PATTERN", group = "what", requires = "site")]
    path: Option<String>,
    /// Never show the offers with this SKU, GTIN or URL
    #[arg(long, value_name = "CODE", group = "what", requires = "site")]
    product: Option<String>,
    /// Why, for the record
    #[arg(long, value_name = "TEXT", requires = "what")]
    reason: Option<String>,
    /// End the exclusion
    #[arg(long, requires = "what", conflicts_with = "reason")]
    undo: bool,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    admin: AdminArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let site = usage::optional_site(args.site.as_deref())?;
    let (site, kind, value) = match (&site, &args.path, &args.product) {
        (Some(site), Some(path), _) => (site, ExclusionKind::Path, path),
        (Some(site), _, Some(code)) => (site, ExclusionKind::Product, code),
        _ => return list(&args, site.as_deref()),
    };
    let report = if args.undo {
        args.admin.with_any_policy(args.admin.data.open()?).lift_exclusion(site, kind, value)?
    } else {
        let exclusion = exclusions::exclusion(site, kind, value, args.reason.as_deref())?;
        args.admin.with_any_policy(args.admin.database_for_orders()?).exclude(&exclusion)?
    };
    note(report.text);
    Ok(ExitCode::SUCCESS)
}

fn list(args: &Args, site: Option<&str>) -> anyhow::Result<ExitCode> {
    let mut rows = Rows::new(args.format.format, &["site", "kind", "value", "since", "reason"]);
    for exclusion in args.admin.data.open()?.exclusions(site)? {
        rows.push(row(json!({
            "site": exclusion.site,
            "kind": exclusion.kind.name(),
            "value": exclusion.value,
            "since": words::time(exclusion.since),
            "reason": exclusion.reason,
        })))?;
    }
    if rows.finish()? == 0 {
        note("No exclusions. Add one with SITE and --path or --product.");
    }
    Ok(ExitCode::SUCCESS)
}
