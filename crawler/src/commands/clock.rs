//! `mannerly clock`.

use std::io::{self, Write};
use std::process::ExitCode;

use super::args::AdminArgs;
use crate::admin::Admin;
use crate::clock::now;
use crate::words;

#[derive(clap::Args)]
#[command(
    after_help = "A clock that is earlier than the last save is not trusted, and windows then stay shut.

Example:
  mannerly clock --reset"
)]
pub struct Args {
    /// Say that the clock is right now, although it was ahead before
    #[arg(long)]
    reset: bool,
    #[command(flatten)]
    admin: AdminArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let admin = Admin { database: args.admin.data.open()?, policy: None };
    if args.reset {
        admin.database.reset_clock()?;
    }
    let verdict = admin.clock_warning()?.unwrap_or_else(|| "the clock is trusted".into());
    writeln!(io::stdout(), "{}: {verdict}", words::time(now()))?;
    Ok(ExitCode::SUCCESS)
}
