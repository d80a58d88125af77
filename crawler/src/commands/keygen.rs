//! `mannerly keygen`.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::output::note;

#[derive(clap::Args)]
#[command(after_help = "Only you can read the file, and an existing one is never replaced.

Example:
  mannerly keygen -o bot.key")]
pub struct Args {
    /// Where to write the private key
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let id = mannerly_signing::generate_key(&args.output)?;
    let (file, directory) = (args.output.display().to_string(), mannerly_signing::DIRECTORY_PATH);
    note(format_args!("Wrote the key {id} to {file}."));
    note(format_args!("Add signing_key = {} under [bot].", toml::Value::from(file)));
    note("For Cloudflare, which reads an earlier draft, add signature_agent = \"string\" too.");
    note(format_args!("Publish the output of `mannerly keys` at {directory} on the host of bot.url."));
    Ok(ExitCode::SUCCESS)
}
