//! `mannerly opt-out` and `mannerly opt-in`.

use std::process::ExitCode;

use super::args::AdminArgs;
use crate::admin;
use crate::clock::now;
use crate::output::note;
use crate::usage;
use crate::words;

#[derive(clap::Args)]
#[command(after_help = "This holds from the next request, also in a crawl that is running.

Examples:
  mannerly opt-out shop.example
  mannerly opt-out https://www.shop.example/tea --erase")]
pub struct OutArgs {
    /// A domain, an IP address or any URL of the site
    site: String,
    /// Also delete its offers, prices, thumbnails and stored responses, for good
    #[arg(long)]
    erase: bool,
    #[command(flatten)]
    admin: AdminArgs,
}

#[derive(clap::Args)]
#[command(after_help = "Example:
  mannerly opt-in shop.example")]
pub struct InArgs {
    /// A domain, an IP address or any URL of the site
    site: String,
    #[command(flatten)]
    admin: AdminArgs,
}

pub fn opt_out(args: OutArgs) -> anyhow::Result<ExitCode> {
    let site = usage::site(&args.site)?;
    let database = args.admin.database_for_orders()?;
    let since = database.opt_out(&site, now())?;
    note(format_args!(
        "{site} is opted out since {}. It gets no requests, and its offers are withdrawn.",
        words::time(since)
    ));
    admin::doubt(&database, &site)?.into_iter().for_each(note);
    if args.erase {
        let erased = database.erase_site(&site)?;
        let responses = words::count(erased.responses, "stored response");
        note(format_args!("Erased {} and {responses}.", words::count(erased.offers, "offer")));
    }
    Ok(ExitCode::SUCCESS)
}

pub fn opt_in(args: InArgs) -> anyhow::Result<ExitCode> {
    let site = usage::site(&args.site)?;
    let was_out = args.admin.data.open()?.opt_in(&site)?;
    note(format_args!("{site} {}.", if was_out { "has opted in again" } else { "had not opted out" }));
    Ok(ExitCode::SUCCESS)
}
