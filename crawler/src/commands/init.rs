//! `mannerly init`.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::bail;
use clap::builder::PossibleValuesParser;
use mannerly_std::PolicyFile;

use super::locations;
use crate::output::note;
use crate::usage::Usage;

/// The service is meant to be left alone, often on a small memory card.
const SERVICE_LIMITS: &str = r#"[keep]
## These two suit a memory card of 8 GB.
receipts = "90d"
folder_cap = "2GB"
"#;

#[derive(clap::Args)]
#[command(after_help = "Example:
  mannerly init --name ExampleBot --url https://example.org/bot --email bot@example.org --preset nightly")]
pub struct Args {
    /// The bot's name, which shops write in robots.txt
    #[arg(long)]
    name: String,
    /// The address of the bot's public page
    #[arg(long)]
    url: String,
    /// Where shops can reach you; the nightly preset needs it
    #[arg(long)]
    email: Option<String>,
    /// The promises to start from
    #[arg(long, default_value = "rotation", ignore_case = true, value_parser = PossibleValuesParser::new(PolicyFile::PRESETS))]
    preset: String,
    /// The policy file
    #[arg(long, value_name = "FILE", default_value = locations::new_policy())]
    policy: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut text = PolicyFile::template(&args.preset, &args.name, &args.url, args.email.as_deref())
        // The keys at fault came from the flags of the same names.
        .map_err(|error| Usage(error.to_string().replacen("bot.", "--", 1)))?;
    let mut next = "run `mannerly crawl URL`";
    if locations::is_service_policy(&args.policy) {
        text = text.replacen("# [keep]\n", SERVICE_LIMITS, 1);
        next = "add your shops to the policy and run `systemctl enable --now mannerly`";
    }
    let path = args.policy.display();
    match File::create_new(&args.policy).and_then(|mut file| file.write_all(text.as_bytes())) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!("{path} already exists; edit it, or name another file with --policy")
        }
        Err(error) => bail!("cannot write {path}: {error}; name another file with --policy"),
        Ok(()) => {}
    }
    note(format_args!("Wrote {path}. Publish the output of `mannerly page` at {}, then {next}.", args.url));
    Ok(ExitCode::SUCCESS)
}
