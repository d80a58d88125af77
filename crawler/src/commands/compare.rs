//! `mannerly compare`.

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::json;

use super::args::{AdminArgs, FormatArgs};
use crate::admin::compare::{Compared, Identity, Rates, Terms};
use crate::admin::corrections::padded_gtin;
use crate::admin::offers::columns;
use crate::output::{Format, Rows, note, row};
use crate::usage::Usage;

#[derive(clap::Args)]
#[command(
    after_help = "Each shop is ranked once, by its best offer. What can be bought new comes first, and then
the cheapest. Without --rates, each currency is ranked by itself.

Examples:
  mannerly compare 4006381333931
  mannerly compare 4006381333931 --country DE --rates eurofxref-daily.xml
  mannerly compare --format csv > comparison.csv"
)]
pub struct Args {
    /// A GTIN (EAN or UPC) or an offer's id; every product that several shops offer if left out
    product: Option<String>,
    /// Rank by the total with shipping to this country, such as DE
    #[arg(long, value_name = "CODE", visible_alias = "ship-to")]
    country: Option<String>,
    /// Convert currencies with this XML or CSV file of the European Central Bank
    #[arg(long, value_name = "FILE", env = "MANNERLY_RATES")]
    rates: Option<PathBuf>,
    /// The currency to convert to, if not EUR
    #[arg(long, value_name = "CODE", requires = "rates")]
    currency: Option<String>,
    /// Also print each shop's other offers of the product, without a rank
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    admin: AdminArgs,
}

#[rustfmt::skip]
const BRIEF: &[&str] = &[
    "gtin", "rank", "total", "total_currency", "price", "currency", "shipping", "vat_included", "availability",
    "condition", "note", "matched_by", "site", "name", "url",
];
const ADDED: &[&str] = &["product", "matched_by", "total", "total_currency", "rates_date", "note"];

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let rates = args.rates.as_deref().map(Rates::load).transpose()?;
    let terms = Terms::new(args.country.as_deref(), rates, args.currency.as_deref())?;
    let wrong =
        |text| Usage(format!("{text:?} is not a GTIN or an offer's id; check its 8, 12, 13 or 14 digits"));
    let wanted = args.product.as_deref().map(str::trim);
    let is_id = |text: &str| text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    if let Some(text) = wanted.filter(|text| !is_id(text) && padded_gtin(text).is_none()) {
        return Err(wrong(text).into());
    }
    let admin = args.admin.open()?;
    let filter = admin.offer_filter()?;
    let mut columns = match args.format.format {
        Format::Table => BRIEF.to_vec(),
        _ => [&["rank"], &columns()[..], ADDED].concat(),
    };
    if args.format.format == Format::Table && terms.country.is_none() && terms.rates.is_none() {
        columns.retain(|column| !column.starts_with("total"));
    }
    let mut rows = Rows::new(args.format.format, &columns);
    let mut print = |ranked: Vec<Compared>| {
        let product = ranked.iter().map(|one| &one.entry.row.key).min();
        for one in ranked.iter().filter(|one| args.all || one.is_shops_best) {
            let mut fields = filter.fields(&one.entry)?;
            fields.extend(row(json!({
                "rank": one.rank,
                "product": product,
                "matched_by": Identity::of(&one.entry).name(),
                "shipping": one.shipping,
                "total": one.total,
                "total_currency": one.total.and(one.currency.as_ref()),
                "rates_date": terms.rates.as_ref().filter(|_| one.is_converted).map(|rates| rates.date.to_string()),
                "note": one.note(),
            })));
            rows.push(fields)?;
        }
        anyhow::Ok(())
    };
    if let Some(text) = wanted {
        // Twelve digits may be either.
        let offer = admin.database.offer_by_key(&text.to_lowercase())?.map(|row| Identity::Link(row.key));
        let identity = offer.or_else(|| padded_gtin(text).map(Identity::Gtin)).ok_or_else(|| wrong(text))?;
        print(filter.compare(&identity, &terms)?)?;
    } else {
        let products = filter.all_products()?;
        for offers in products.groups().values().filter(|offers| offers.len() > 1) {
            let ranked = filter.rank(offers, &terms)?;
            if ranked.iter().any(|one| one.entry.row.site != ranked[0].entry.row.site) {
                print(ranked)?;
            }
        }
    }
    match (rows.finish()?, &terms.rates) {
        (0, _) if wanted.is_some() => note("That product has no current offer with a price."),
        (0, _) => note("No two shops offer the same product."),
        (_, Some(rates)) => {
            note(format_args!("Totals in {} are at the rates of {}.", terms.currency, rates.date))
        }
        _ => {}
    }
    Ok(ExitCode::SUCCESS)
}
