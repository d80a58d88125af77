//! The command line, and the flags that several commands share.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use mannerly_std::PolicyFile;
use mannerly_store::Database;

use crate::commands;
use crate::crawl;
use crate::output::Format;
use crate::site_lists;

const USUAL_POLICY: &str = "mannerly.toml";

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
    /// Crawl five sample shops on this machine, and show the offers and the kept promises
    #[command(
        after_help = "It needs no policy, reaches no other machine and keeps nothing.\n\nExample:\n  mannerly demo"
    )]
    Demo(crate::demo::Args),
    /// Write a commented policy file
    Init(commands::init::Args),
    /// Make one pass over the sites that are due now
    Crawl(crawl::commands::crawl::Args),
    /// Keep crawling on the policy's schedule
    Run(crawl::commands::run::Args),
    /// Print the current offers, or their price changes
    Offers(commands::offers::Args),
    /// Compare one product's price across shops
    Compare(commands::compare::Args),
    /// Print every request made, and why it was allowed
    Receipts(commands::receipts::Args),
    /// Print each site's standing, budget left and next visit
    Status(commands::status::Args),
    /// Show why a site is held, and lift the hold; or answer shop owners
    Review(commands::review::Args),
    /// Stop all requests to a site, and withdraw its offers
    OptOut(commands::opt::OutArgs),
    /// End a site's opt-out
    OptIn(commands::opt::InArgs),
    /// Exclude one path or product of a site, or list the exclusions
    Exclude(commands::exclude::Args),
    /// Correct an offer, or list the corrections
    Correct(commands::correct::Args),
    /// Remove an offer from every output
    Remove(commands::correct::RemoveArgs),
    /// Print the stored response that a price came from
    Evidence(commands::evidence::Args),
    /// Export the stored responses or thumbnails
    Export(commands::export::Args),
    /// Serve the operator's console
    Serve(commands::serve::Args),
    /// Show the policy in force, print its path register, or export it for a device
    Policy(commands::policy::Args),
    /// Say whether the clock is trusted, or trust it again
    Clock(commands::clock::Args),
    /// Write the bot's public page as HTML
    Page(crate::page::Args),
    /// Check an access log, or our own receipts, against the policy
    Audit(crate::audit::Args),
    /// Copy a data folder into an empty PostgreSQL database
    Copy(commands::copy::Args),
    /// Print the offers in a saved page, feed or PDF
    Extract(crawl::commands::extract::Args),
    /// Read the offers again from stored pages, without fetching
    Reextract(crawl::commands::reextract::Args),
    #[command(hide = true)]
    ReadPdf(crawl::read::pdf::Args),
    /// Check paths against a robots.txt file
    Robots(commands::robots::Args),
    /// Measure how many decisions this machine makes in a second
    Bench(crate::bench::Args),
    /// Print a completion script for a shell
    Completions(commands::completions::Args),
}

impl Cli {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self.command {
            Command::Demo(args) => crate::demo::run(args),
            Command::Init(args) => commands::init::run(args),
            Command::Crawl(args) => crawl::commands::crawl::run(args),
            Command::Run(args) => crawl::commands::run::run(args),
            Command::Offers(args) => commands::offers::run(args),
            Command::Compare(args) => commands::compare::run(args),
            Command::Receipts(args) => commands::receipts::run(args),
            Command::Status(args) => commands::status::run(args),
            Command::Review(args) => commands::review::run(args),
            Command::OptOut(args) => commands::opt::opt_out(args),
            Command::OptIn(args) => commands::opt::opt_in(args),
            Command::Exclude(args) => commands::exclude::run(args),
            Command::Correct(args) => commands::correct::run(args),
            Command::Remove(args) => commands::correct::remove(args),
            Command::Evidence(args) => commands::evidence::run(args),
            Command::Export(args) => commands::export::run(args),
            Command::Serve(args) => commands::serve::run(args),
            Command::Policy(args) => commands::policy::run(args),
            Command::Clock(args) => commands::clock::run(args),
            Command::Page(args) => crate::page::run(args),
            Command::Audit(args) => crate::audit::run(args),
            Command::Copy(args) => commands::copy::run(args),
            Command::Extract(args) => crawl::commands::extract::run(args),
            Command::Reextract(args) => crawl::commands::reextract::run(args),
            Command::ReadPdf(args) => crawl::read::pdf::run(args),
            Command::Robots(args) => commands::robots::run(args),
            Command::Bench(args) => crate::bench::run(args),
            Command::Completions(args) => commands::completions::run(args),
        }
    }
}

#[derive(clap::Args, Clone)]
pub struct PolicyArgs {
    /// The policy file
    #[arg(long, value_name = "FILE", default_value = USUAL_POLICY)]
    pub policy: PathBuf,
}

impl PolicyArgs {
    pub fn load(&self) -> anyhow::Result<PolicyFile> {
        if !self.policy.try_exists().unwrap_or(true) {
            let advice = "write one with `mannerly init`, or name another with --policy";
            return Err(Usage(format!("there is no policy file {}; {advice}", self.policy.display())).into());
        }
        let file = PolicyFile::load(&self.policy)?;
        for site in file.sites() {
            crawl::read::selectors(site).map_err(|error| {
                Usage(format!("{}: the selectors of {}: {error}", self.policy.display(), site.name))
            })?;
        }
        Ok(file)
    }

    /// With the sites of its `site_lists`.
    pub fn load_with_lists(&self) -> anyhow::Result<PolicyFile> {
        Ok(site_lists::complete(self.load()?)?)
    }

    /// For a command that can do without. A file that was asked for by name must exist.
    pub fn load_if_present(&self) -> anyhow::Result<Option<PolicyFile>> {
        let is_absent = self.policy == Path::new(USUAL_POLICY) && !self.policy.exists();
        if is_absent { Ok(None) } else { self.load().map(Some) }
    }
}

#[derive(clap::Args, Clone)]
pub struct DataArgs {
    /// The data folder
    #[arg(long, value_name = "DIR", default_value = "mannerly-data")]
    pub data: PathBuf,
    /// A PostgreSQL database that several workers share, in place of the data folder
    #[arg(long, value_name = "URL", env = "MANNERLY_DATABASE", hide_env_values = true)]
    database: Option<String>,
}

impl DataArgs {
    /// An empty variable counts as unset.
    pub fn url(&self) -> Option<&str> {
        self.database.as_deref().filter(|url| !url.is_empty())
    }

    /// Makes the data folder if it is new.
    pub fn create(&self) -> anyhow::Result<Database> {
        Ok(self.url().map_or_else(|| Database::open_folder(&self.data), Database::connect)?)
    }

    pub fn open(&self) -> anyhow::Result<Database> {
        Ok(self.url().map_or_else(|| Database::open_existing(&self.data), Database::connect)?)
    }
}

#[derive(clap::Args, Clone, Copy)]
pub struct FormatArgs {
    /// How to print the rows
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Table)]
    pub format: Format,
}

#[derive(clap::Args)]
pub struct SiteArgs {
    /// A domain, an IP address or any URL of the site; all sites if left out
    site: Option<String>,
}

impl SiteArgs {
    pub fn name(&self) -> Result<Option<String>, Usage> {
        optional_site(self.site.as_deref())
    }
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

/// Reads a SITE argument that may be left out.
pub fn optional_site(text: Option<&str>) -> Result<Option<String>, Usage> {
    text.map(site).transpose()
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    fn check_examples(command: &clap::Command) {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let examples: Vec<_> = help.lines().filter(|line| line.starts_with("  ")).collect();
        assert!(!examples.is_empty(), "{} has no example", command.get_name());
        for example in examples {
            let words = shlex::split(example).unwrap().into_iter().skip_while(|word| word != "mannerly");
            let words = words.take_while(|word| !matches!(word.as_str(), "<" | ">"));
            assert!(Cli::try_parse_from(words).is_ok(), "{example}");
        }
        command.get_subcommands().filter(|command| !command.is_hide_set()).for_each(check_examples);
    }

    #[test]
    fn every_command_has_examples_that_it_accepts() {
        check_examples(&Cli::command());
    }
}
