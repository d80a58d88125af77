//! The command line, and the flags that several commands share.

use std::fmt;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::commands;
use crate::output::Format;

const EXAMPLES: &str = "Examples:
  mannerly demo
  mannerly init --name ExampleBot --url https://example.org/bot
  mannerly crawl https://shop.example
  mannerly offers --format csv > offers.csv
  mannerly status

Exit status: 0 done, 1 failed or a breach was found, 2 wrong call or policy.";

/// A price crawler that cannot break the promises on its own bot page.
#[derive(Parser)]
#[command(name = "mannerly", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Check paths against a robots.txt file
    Robots(commands::robots::Args),
    /// Print a completion script for a shell
    Completions(commands::completions::Args),
}

impl Cli {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self.command {
            Command::Robots(args) => commands::robots::run(args),
            Command::Completions(args) => commands::completions::run(args),
        }
    }
}

#[derive(clap::Args, Clone)]
pub struct PolicyArgs {
    /// The policy file
    #[arg(long, value_name = "FILE", default_value = "mannerly.toml")]
    pub policy: PathBuf,
}

#[derive(clap::Args, Clone)]
pub struct DataArgs {
    /// The data folder
    #[arg(long, value_name = "DIR", default_value = "mannerly-data")]
    pub data: PathBuf,
    /// A PostgreSQL database that several workers share, in place of the data folder
    #[arg(long, value_name = "URL", env = "MANNERLY_DATABASE", hide_env_values = true)]
    pub database: Option<String>,
}

#[derive(clap::Args, Clone, Copy)]
pub struct FormatArgs {
    /// How to print the rows
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Table)]
    pub format: Format,
}

/// A wrong call, which exits with status 2.
#[derive(Debug)]
pub struct Usage(pub String);

impl fmt::Display for Usage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// Reads a SITE argument.
pub fn site(text: &str) -> Result<String, Usage> {
    mannerly_std::site_of(text).ok_or_else(|| {
        Usage(format!("{text:?} is not a site; give a domain, an IP address or a URL, such as shop.example"))
    })
}
