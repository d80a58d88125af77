//! `mannerly compare`.

use std::process::ExitCode;

use super::args::AdminArgs;
use super::args::FormatArgs;
use super::offers::fields;
use crate::admin::offers::{columns, padded_gtin};
use crate::output::{Format, Rows, note};
use crate::usage::Usage;

#[derive(clap::Args)]
#[command(after_help = "Offers are ranked within each currency, cheapest first.

Examples:
  mannerly compare 4006381333931
  mannerly compare --format csv > comparison.csv")]
pub struct Args {
    /// The product's GTIN (EAN or UPC); every product that several shops offer if left out
    gtin: Option<String>,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    admin: AdminArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let read = |text: &str| {
        padded_gtin(text)
            .ok_or_else(|| Usage(format!("{text:?} is not a GTIN; check its 8, 12, 13 or 14 digits")))
    };
    let wanted = args.gtin.as_deref().map(read).transpose()?;
    let admin = args.admin.open()?;
    let columns = match args.format.format {
        Format::Table => {
            vec!["gtin", "rank", "price", "currency", "shipping", "availability", "site", "name", "url"]
        }
        _ => [vec!["rank"], columns()].concat(),
    };
    let mut rows = Rows::new(args.format.format, &columns);
    let offer_filter = admin.offer_filter()?;
    let gtins = match &wanted {
        Some(gtin) => vec![gtin.clone()],
        None => admin.database.shared_gtins()?,
    };
    for gtin in gtins {
        let ranked = offer_filter.compare(&gtin)?;
        if wanted.is_some() || ranked.iter().any(|(_, entry)| entry.row.site != ranked[0].1.row.site) {
            for (rank, entry) in ranked {
                let mut fields = fields(&entry)?;
                fields.insert("rank".into(), rank.into());
                rows.push(fields)?;
            }
        }
    }
    if rows.finish()? == 0 {
        note(if wanted.is_some() {
            "No current offer has that GTIN."
        } else {
            "No two shops offer the same GTIN."
        });
    }
    Ok(ExitCode::SUCCESS)
}
