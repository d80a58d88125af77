//! `mannerly reextract`.

use std::process::ExitCode;

use anyhow::Result;
use mannerly_std::policy::SiteEntry;

use super::args::{DataArgs, PolicyArgs, SiteArgs};
use crate::admin::{self, bodies};
use crate::crawl::stored::Stored;
use crate::output::note;
use crate::words;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  mannerly reextract
  mannerly reextract bar.example")]
pub struct Args {
    #[command(flatten)]
    site: SiteArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    data: DataArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let only = args.site.name()?;
    let (policy, database) = (args.policy.load_with_lists()?, args.data.open()?);
    let (mut pages, mut offers) = (0, 0);
    for site in only.clone().map_or_else(|| database.sites_with_responses(), |site| Ok(vec![site]))? {
        let mut unlisted = SiteEntry::default();
        unlisted.name = site;
        let stored = Stored::new(&database, &policy, policy.site(&unlisted.name).unwrap_or(&unlisted))?;
        for page in stored.pages() {
            let page = page?;
            match stored.read(&page)? {
                Ok(contents) => {
                    contents
                        .problems
                        .iter()
                        .for_each(|problem| note(format_args!("{}: {problem}", page.page.url)));
                    offers += stored.save(&page, contents)?;
                }
                Err(error) => note(format_args!("{}: {error}; its offers stay as they were", page.page.url)),
            }
            pages += 1;
        }
    }
    if pages == 0 {
        note("No pages are stored.");
        admin::note_nothing(&database, only.as_deref(), bodies::WHEN_STORED)?;
    } else {
        let (offers, pages) = (words::count(offers, "offer"), words::count(pages, "stored page"));
        note(format_args!("Read {offers} from {pages}, without a request."));
    }
    Ok(ExitCode::SUCCESS)
}
