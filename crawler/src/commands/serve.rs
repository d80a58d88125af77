//! `mannerly serve`.

use std::process::ExitCode;

use super::args::AdminArgs;
use crate::console::{self, ConsoleArgs};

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
    let policy = args.admin.policy_with_lists()?;
    let database =
        if policy.is_some() { args.admin.database_for_orders()? } else { args.admin.data.open()? };
    let stopped = console::spawn(&args.console, database, policy)?.join();
    Ok(if stopped.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
