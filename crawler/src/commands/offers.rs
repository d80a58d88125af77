//! `mannerly offers`.

use std::ops::ControlFlow;
use std::process::ExitCode;

use mannerly_extract::Offer;
use serde_json::json;

use super::args::AdminArgs;
use super::args::{FormatArgs, SiteArgs};
use crate::admin::offers::{Entry, FACTS, OfferFilter, Search, Status, columns};
use crate::admin::{self, Admin};
use crate::output::{Format, Rows, row};
use crate::words;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  mannerly offers shop.example --search 'green tea'
  mannerly offers --history --format csv > prices.csv")]
pub struct Args {
    #[command(flatten)]
    site: SiteArgs,
    /// Print each offer's first price and every change
    #[arg(long)]
    history: bool,
    /// Also offers that are delisted, or were last seen too long ago
    #[arg(long)]
    all: bool,
    /// Only offers with all these words in their name, brand, SKU, GTIN, model, URL or id
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    admin: AdminArgs,
}

/// The facts that fit on a terminal.
#[rustfmt::skip]
const MAIN_FACTS: &[&str] = &[
    "name", "quantity", "price", "currency", "was_price", "multi_buy", "percent_off", "member_price",
    "availability", "valid_to", "url",
];

#[rustfmt::skip]
const HISTORY: &[&str] =
    &["site", "id", "seen_at", "name", "price", "currency", "previous_price", "sku", "gtin", "url", "receipt"];

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let site = args.site.name()?;
    let admin = args.admin.open()?;
    if args.history {
        crate::sales::apply(&admin.database)?;
    }
    let columns = match args.format.format {
        _ if args.history => HISTORY.to_vec(),
        Format::Table => [&["site", "id", "status"], MAIN_FACTS].concat(),
        _ => columns(),
    };
    let mut rows = Rows::new(args.format.format, &columns);
    let words = args.search.as_deref().unwrap_or_default();
    let search =
        Search { site: site.as_deref(), words, with_past: args.history || args.all, ..Search::default() };
    let filter = admin.offer_filter()?;
    filter.visit(&search, |entry| {
        if args.history {
            push_history(&admin, &filter, &entry, &mut rows)?;
        } else {
            let mut fields = filter.fields(&entry)?;
            if args.format.format == Format::Table && filter.status(&entry) == Status::Current {
                fields.remove("status");
            }
            rows.push(fields)?;
        }
        Ok(ControlFlow::Continue(()))
    })?;
    if rows.finish()? == 0 {
        let usual = match args.search {
            Some(_) => "No offer matches that search.",
            None => "No offers. `mannerly status` shows how each site stands.",
        };
        admin::note_nothing(&admin.database, site.as_deref(), usual)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn push_history(
    admin: &Admin,
    filter: &OfferFilter<'_>,
    entry: &Entry,
    rows: &mut Rows,
) -> anyhow::Result<()> {
    let mut previous = None;
    for change in admin.database.prices_of(&entry.row)? {
        let mut fields = filter.fields(entry)?;
        fields.extend(row(json!({
            "seen_at": words::time(change.seen_at),
            "price": change.price,
            "currency": change.currency,
            "previous_price": previous,
            "receipt": change.receipt,
        })));
        rows.push(fields)?;
        previous = change.price;
    }
    Ok(())
}

/// Prints offers that were never stored.
pub struct Printer(Rows);

impl Printer {
    pub fn new(format: Format) -> Self {
        Self(Rows::new(format, if format == Format::Table { MAIN_FACTS } else { FACTS }))
    }

    pub fn push(&mut self, offer: &Offer) -> anyhow::Result<()> {
        Ok(self.0.push(row(serde_json::to_value(offer)?))?)
    }

    /// Gives their number.
    pub fn finish(self) -> anyhow::Result<usize> {
        Ok(self.0.finish()?)
    }
}
