//! `mannerly page`.

use std::io::{self, Write};
use std::process::ExitCode;

use super::args::PolicyArgs;
use crate::page::render;

#[derive(clap::Args)]
#[command(after_help = "Publish it at the policy's bot.url, and again after each change to the policy.

Example:
  mannerly page --lang da > bot.html")]
pub struct Args {
    /// The language: en, da, sv, nb, de, es, cs, pl, fr, it or nl
    #[arg(long, value_name = "LANG", default_value = "en")]
    lang: String,
    #[command(flatten)]
    policy: PolicyArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let page = render(&args.policy.load()?, &args.lang)?;
    writeln!(io::stdout(), "{page}")?;
    Ok(ExitCode::SUCCESS)
}
