//! `mannerly copy`.

use std::io::{self, Write};
use std::process::ExitCode;

use mannerly_store::Database;

use super::args::DataArgs;
use crate::output::note;
use crate::usage::Usage;

#[derive(clap::Args)]
#[command(
    after_help = "Copies everything or nothing, and leaves the folder as it is. The database must be empty.

Example:
  mannerly copy --data mannerly-data --database postgres://mannerly@db.example/prices"
)]
pub struct Args {
    #[command(flatten)]
    data: DataArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let url =
        args.data.url().ok_or_else(|| Usage("name the PostgreSQL database with --database URL".into()))?;
    let tables = Database::open_existing(&args.data.data)?.copy_into(&Database::connect(url)?)?;
    note("Copied. Crawl only with --database from now on: the folder no longer learns of any stop.");
    let mut out = io::stdout().lock();
    for (table, rows) in tables.iter().filter(|(_, rows)| *rows > 0) {
        writeln!(out, "{rows:>12}  {table}")?;
    }
    Ok(ExitCode::SUCCESS)
}
