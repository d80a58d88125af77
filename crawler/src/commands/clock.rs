//! `mannerly clock`.

use std::io::{self, Write};
use std::process::ExitCode;

use crate::desk::{self, Desk, DeskArgs, words};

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
    desk: DeskArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let desk = Desk { database: args.desk.data.open()?, policy: None };
    if args.reset {
        desk.database.reset_clock()?;
    }
    let verdict = desk.clock_warning()?.unwrap_or_else(|| "the clock is trusted".into());
    writeln!(io::stdout(), "{}: {verdict}", words::time(desk::now()))?;
    Ok(ExitCode::SUCCESS)
}
