//! `mannerly opt-out` and `mannerly opt-in`.

use std::process::ExitCode;

use mannerly_store::catalog::operator::{Message, MessageKind};

use super::args::AdminArgs;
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
    let admin = args.admin.with_any_policy(args.admin.database_for_orders()?);
    note(admin.opt_out(&site, args.erase)?.text);
    Ok(ExitCode::SUCCESS)
}

pub fn opt_in(args: InArgs) -> anyhow::Result<ExitCode> {
    let site = usage::site(&args.site)?;
    let admin = args.admin.with_any_policy(args.admin.data.open()?);
    let mut requests = admin.database.waiting_messages()?;
    requests.retain(|message| message.site == site && message.kind == MessageKind::OptOut);
    note(admin.opt_in(&site)?.text);
    for Message { id, received_at, text, .. } in requests {
        let date = words::date(received_at);
        note(format_args!(
            "warning: this dismissed message {id} of {date}, which asked to opt out: {text:?}"
        ));
    }
    Ok(ExitCode::SUCCESS)
}
