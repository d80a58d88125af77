//! The `mannerly` command.

mod admin;
mod alerts;
mod api;
mod audit;
mod cli;
mod clock;
mod commands;
mod console;
mod crawl;
mod demo;
mod gateway;
mod input;
mod logging;
mod output;
mod page;
mod read;
mod robots;
mod sales;
mod site_lists;
mod usage;
mod words;

use std::io;
use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    cli::Cli::parse().run().unwrap_or_else(|error| report(&error))
}

fn report(error: &anyhow::Error) -> ExitCode {
    // `mannerly offers | head` has done its job.
    if output::is_closed_pipe(error) {
        return ExitCode::SUCCESS;
    }
    // The store's own error, which has no code from the system, brings its advice along.
    let is_full =
        |error: &io::Error| error.kind() == io::ErrorKind::StorageFull && error.raw_os_error().is_some();
    let advice =
        if error.downcast_ref().is_some_and(is_full) { "; free some space, or write elsewhere" } else { "" };
    output::note(format_args!("error: {}{advice}", output::one_line(error)));
    let is_wrong_call = error.is::<usage::Usage>()
        || error.is::<admin::Conflict>()
        || error.is::<mannerly_std::PolicyError>()
        || matches!(error.downcast_ref(), Some(mannerly_store::Error::Address(_)));
    ExitCode::from(if is_wrong_call { 2 } else { 1 })
}
