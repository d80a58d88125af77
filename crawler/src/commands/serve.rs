//! `mannerly serve`.

use std::process::ExitCode;

use super::args::AdminArgs;
use super::reload::{self, Reload};
use crate::console::{self, ConsoleArgs};
use crate::site_lists;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  mannerly serve
  MANNERLY_TOKEN=\"$(cat token)\" mannerly serve --listen 0.0.0.0:8080 --allow-host pi.local
  mannerly serve --owners 127.0.0.1:8081")]
pub struct Args {
    #[command(flatten)]
    console: ConsoleArgs,
    #[command(flatten)]
    admin: AdminArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    args.console.check()?;
    let policy = args.admin.policy.load_if_present()?;
    let mut reload = Reload::new(&args.admin.policy, policy.clone(), &[])?;
    let policy = policy.map(site_lists::complete).transpose()?;
    let database =
        if policy.is_some() { args.admin.database_for_orders()? } else { args.admin.data.open()? };
    let console = console::spawn(&args.console, database, policy)?;
    while console.is_serving() {
        std::thread::sleep(reload::POLL);
        let reloaded = reload.poll().map(|policy| {
            let policy = policy?;
            let whole = site_lists::complete(policy.clone())?;
            let sites = whole.sites().count();
            console.set_policy(whole).map(|()| reload.accept(policy, sites))
        });
        reloaded.and_then(Result::err).inspect(reload::report_failure);
    }
    Ok(ExitCode::FAILURE)
}
