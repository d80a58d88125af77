//! `mannerly policy`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use mannerly_std::PolicyFile;
use serde_json::json;

use super::args::{FormatArgs, PolicyArgs, SiteArgs};
use super::box_file;
use crate::clock::now;
use crate::output::{Format, Rows, binary_sink, note, plain, row};
use crate::usage::Usage;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  mannerly policy show
  mannerly policy register shop.example
  mannerly policy export -o policy.bin")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Check the policy file, and print every setting in force
    #[command(after_help = "Example:\n  mannerly policy show --policy other.toml")]
    Show {
        #[command(flatten)]
        policy: PolicyArgs,
    },
    /// Print the path patterns that each site permits and excludes
    #[command(after_help = "Example:\n  mannerly policy register shop.example")]
    Register {
        #[command(flatten)]
        site: SiteArgs,
        #[command(flatten)]
        format: FormatArgs,
        #[command(flatten)]
        policy: PolicyArgs,
    },
    /// Write the policy as the bytes that the core reads on a device
    #[command(after_help = "Examples:
  mannerly policy export -o policy.bin
  mannerly policy export --box box.toml -o box.bin")]
    Export {
        /// The file to write; standard output if left out
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Also pack this file's watch list, TLS roots and MQTT broker, for the firmware
        #[arg(long = "box", value_name = "FILE")]
        box_file: Option<PathBuf>,
        #[command(flatten)]
        policy: PolicyArgs,
    },
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.action {
        Action::Show { policy } => {
            for (key, value) in policy.load_with_lists()?.settings() {
                writeln!(io::stdout(), "{key} = {}", plain(&value))?;
            }
        }
        Action::Register { site, format, policy } => {
            print_register(&policy.load_with_lists()?, site.name()?, format.format)?;
        }
        Action::Export { output, box_file, policy } => {
            let policy = policy.load_with_lists()?;
            if !policy.bot().signing_key.is_empty() {
                note(
                    "An export holds no key, so its requests lack the signature that the bot's page promises.",
                );
            }
            let mut bytes = policy.export(now());
            if let Some(path) = &box_file {
                bytes = box_file::pack(path, &bytes)
                    .map_err(|error| Usage(format!("{}: {error:#}", path.display())))?;
            }
            let mut out = binary_sink(output.as_deref())?;
            // It holds the broker's password.
            #[cfg(unix)]
            if let Some(path) = output.filter(|path| box_file.is_some() && path.is_file()) {
                std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
            }
            out.write_all(&bytes)?;
            out.flush()?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn print_register(file: &PolicyFile, only: Option<String>, format: Format) -> anyhow::Result<()> {
    if let Some(site) = only.as_ref().filter(|site| file.site(site).is_none()) {
        return Err(
            Usage(format!("the policy has no [[site]] for {site}; add one with its url and paths")).into()
        );
    }
    let mut rows = Rows::new(format, &["site", "rule", "pattern"]);
    for site in file.sites().filter(|site| only.as_ref().is_none_or(|only| *only == site.name)) {
        let terms = file.terms(&site.name, now());
        let listed_only = terms.limits.as_ref().unwrap_or(&file.policy().limits).listed_only;
        let permitted =
            if listed_only { &terms.listed } else { "/" }.split_whitespace().map(|path| ("permit", path));
        let excluded = file.policy().excluded().chain(terms.excluded.split_whitespace());
        for (rule, pattern) in permitted.chain(excluded.map(|path| ("exclude", path))) {
            rows.push(row(json!({ "site": site.name, "rule": rule, "pattern": pattern })))?;
        }
    }
    if rows.finish()? == 0 {
        note("The register is empty. Add a [[site]] with its url and paths to the policy.");
    }
    Ok(())
}
