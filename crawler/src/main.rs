//! The `mannerly` command.

mod audit;
mod bench;
mod cli;
mod commands;
mod console;
mod crawl;
mod demo;
mod desk;
mod output;
mod page;

use std::io;
use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    cli::Cli::parse().run().unwrap_or_else(|error| report(&error))
}

fn report(error: &anyhow::Error) -> ExitCode {
    // `mannerly offers | head` has done its job.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    output::note(format_args!("error: {}", output::one_line(error)));
    let is_wrong_call = error.is::<cli::Usage>() || error.is::<mannerly_std::PolicyError>();
    ExitCode::from(if is_wrong_call { 2 } else { 1 })
}
