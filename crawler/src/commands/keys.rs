//! `mannerly keys`.

use std::io::{self, Write};
use std::process::ExitCode;

use mannerly_signing::Signer;
use mannerly_std::unix_ms;

use super::args::PolicyArgs;
use crate::usage::Usage;

#[derive(clap::Args)]
#[command(after_help = "Publish it at /.well-known/http-message-signatures-directory on the host of bot.url.

Examples:
  mannerly keys > http-message-signatures-directory
  mannerly keys --headers")]
pub struct Args {
    /// Print the response headers to serve it with, in place of the directory
    #[arg(long)]
    headers: bool,
    /// How long the signatures in those headers hold
    #[arg(long, value_name = "N", default_value_t = 90, value_parser = clap::value_parser!(u16).range(1..))]
    days: u16,
    #[command(flatten)]
    policy: PolicyArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let signer = Signer::load(&args.policy.load()?).map_err(|error| Usage(error.to_string()))?;
    let advice = "the policy has no bot.signing_key; make one with `mannerly keygen -o bot.key`";
    let signer = signer.ok_or_else(|| Usage(advice.into()))?;
    let directory = signer.directory(unix_ms() / 1000, u64::from(args.days) * 86_400);
    if args.headers {
        directory.headers.iter().try_for_each(|(name, value)| writeln!(io::stdout(), "{name}: {value}"))?;
    } else {
        write!(io::stdout(), "{}", directory.body)?;
    }
    Ok(ExitCode::SUCCESS)
}
