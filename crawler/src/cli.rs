//! The command line.

use std::process::ExitCode;

use clap::{ArgAction, CommandFactory, Parser, Subcommand};

use crate::{commands, logging};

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
    /// Log each request to standard error; twice, log each decision too
    #[arg(short, long, global = true, action = ArgAction::Count, display_order = 900)]
    verbose: u8,
}

#[derive(Subcommand)]
enum Command {
    /// Crawl five sample shops on this machine, and show the offers and the kept promises
    #[command(
        after_help = "It needs no policy, reaches no other machine and keeps nothing.\n\nExample:\n  mannerly demo"
    )]
    Demo(commands::demo::Args),
    /// Write a commented policy file
    Init(commands::init::Args),
    /// Say what a shop offers and needs, from a few requests
    Inspect(commands::inspect::Args),
    /// Visit each site that is due, and then exit
    Crawl(commands::crawl::Args),
    /// Keep crawling on the policy's schedule
    Run(commands::run::Args),
    /// Print the current offers, or their price changes
    Offers(commands::offers::Args),
    /// Print what has happened to the offers, in order
    Changes(commands::changes::Args),
    /// Compare one product's price across shops
    Compare(commands::compare::Args),
    /// Print every request made, and why it was allowed
    Receipts(commands::receipts::Args),
    /// Print each site's state, any problem, its budget left and its next visit
    Status(commands::status::Args),
    /// Show what awaits your decision, such as a shop that refused us, and answer it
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
    /// Fetch for programs in any language, under the policy's promises
    Gateway(commands::gateway::Args),
    /// Check the policy, list each site's permitted paths, or export it for a device
    Policy(commands::policy::Args),
    /// Say whether this machine's clock is trusted, or say that it is right
    Clock(commands::clock::Args),
    /// Write the bot's public page as HTML
    Page(commands::page::Args),
    /// Make a key that signs the bot's requests
    Keygen(commands::keygen::Args),
    /// Print the directory of public keys that shops verify those signatures with
    Keys(commands::keys::Args),
    /// Check an access log, or our own receipts, against the policy
    Audit(commands::audit::Args),
    /// Write a copy of the data folder's database to a file
    Backup(commands::backup::Args),
    /// Copy a data folder into an empty PostgreSQL database
    Copy(commands::copy::Args),
    /// Print the offers in a saved page, feed or PDF
    Extract(commands::extract::Args),
    /// Read the offers again from stored pages, without fetching
    Reextract(commands::reextract::Args),
    #[command(hide = true)]
    ReadPdf(commands::read_pdf::Args),
    /// Check paths against a robots.txt file
    Robots(commands::robots::Args),
    /// Measure how many decisions this machine makes in a second
    Bench(commands::bench::Args),
    /// Print a completion script for a shell
    Completions(commands::completions::Args),
}

impl Cli {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        logging::start(self.verbose);
        match self.command {
            Command::Demo(args) => commands::demo::run(args),
            Command::Init(args) => commands::init::run(args),
            Command::Inspect(args) => commands::inspect::run(args),
            Command::Crawl(args) => commands::crawl::run(args),
            Command::Run(args) => commands::run::run(args),
            Command::Offers(args) => commands::offers::run(args),
            Command::Changes(args) => commands::changes::run(args),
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
            Command::Gateway(args) => commands::gateway::run(args),
            Command::Policy(args) => commands::policy::run(args),
            Command::Clock(args) => commands::clock::run(args),
            Command::Page(args) => commands::page::run(args),
            Command::Keygen(args) => commands::keygen::run(args),
            Command::Keys(args) => commands::keys::run(args),
            Command::Audit(args) => commands::audit::run(args),
            Command::Backup(args) => commands::backup::run(args),
            Command::Copy(args) => commands::copy::run(args),
            Command::Extract(args) => commands::extract::run(args),
            Command::Reextract(args) => commands::reextract::run(args),
            Command::ReadPdf(args) => commands::read_pdf::run(args),
            Command::Robots(args) => commands::robots::run(args),
            Command::Bench(args) => commands::bench::run(args),
            Command::Completions(args) => commands::completions::run(args, &Self::command()),
        }
    }
}

#[cfg(test)]
mod tests {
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
