//! `mannerly thumbnails`.

use std::fs;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context as _;

use crate::cli;
use crate::desk::offers::Search;
use crate::desk::{DeskArgs, words};
use crate::output::note;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  mannerly thumbnails pictures
  mannerly thumbnails pictures shop.example")]
pub struct Args {
    /// The folder to write to; each file is named after its offer's id
    folder: PathBuf,
    /// A domain, an IP address or any URL of the site; all sites if left out
    site: Option<String>,
    #[command(flatten)]
    desk: DeskArgs,
}

pub fn run(Args { folder, site, desk }: Args) -> anyhow::Result<ExitCode> {
    let site = cli::optional_site(site.as_deref())?;
    let desk = desk.open()?;
    let cannot_write = || format!("cannot write to {}", folder.display());
    fs::create_dir_all(&folder).with_context(cannot_write)?;
    let mut count = 0;
    desk.shelf()?.visit(&Search { site: site.as_deref(), ..Search::default() }, |entry| {
        if let Some(url) = &entry.offer.image_url
            && let Some(jpeg) = desk.database.thumbnail(&entry.row.site, url)?
        {
            fs::write(folder.join(format!("{}.jpg", entry.row.key)), jpeg).with_context(cannot_write)?;
            count += 1;
        }
        Ok(ControlFlow::Continue(()))
    })?;
    note(format_args!("Wrote {} to {}.", words::count(count, "thumbnail"), folder.display()));
    Ok(ExitCode::SUCCESS)
}
