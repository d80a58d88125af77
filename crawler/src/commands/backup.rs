//! `mannerly backup`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};

use super::args::AdminArgs;
use crate::clock::now;
use crate::output::note;
use crate::usage::Usage;
use crate::words;

#[derive(clap::Args)]
#[command(
    after_help = "It works during a crawl too. To restore, put the file in an empty data folder as mannerly.db.

Examples:
  mannerly backup
  mannerly backup /mnt/usb/prices.db"
)]
pub struct Args {
    /// A new file, or a folder to put one in that is named after the time
    #[arg(default_value = ".")]
    path: PathBuf,
    #[command(flatten)]
    admin: AdminArgs,
}

pub fn run(Args { mut path, admin }: Args) -> anyhow::Result<ExitCode> {
    if admin.data.url().is_some() {
        return Err(Usage("this command backs up a data folder; use pg_dump for PostgreSQL".into()).into());
    }
    let database = admin.data.open()?;
    if path.is_dir() {
        let time = jiff::Timestamp::from_millisecond(now().try_into()?)?;
        path.push(time.strftime("mannerly-%Y%m%dT%H%M%SZ.db").to_string());
    }
    let name = path.display();
    ensure!(!path.exists(), "{name} already exists; name a new file");
    database.back_up(&path).with_context(|| format!("cannot write the backup {name}"))?;
    note(format_args!("Wrote {name} ({}).", words::size(path.metadata()?.len())));
    Ok(ExitCode::SUCCESS)
}
