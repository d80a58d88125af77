//! `mannerly reextract`.

use std::process::ExitCode;

use anyhow::Result;
use mannerly_extract::feed;
use mannerly_std::PolicyFile;
use mannerly_std::policy::SiteEntry;
use mannerly_store::Database;
use mannerly_store::catalog::frontier::{Role, RunId};
use mannerly_store::catalog::offers::Sighting;
use mannerly_store::catalog::responses::StoredPage;
use url::Url;

use super::args::{DataArgs, PolicyArgs, SiteArgs};
use crate::admin::{self, bodies};
use crate::clock::now;
use crate::output::note;
use crate::read::{FeedIds, Reader, contained, has_price};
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
    let mut after = (only.clone().unwrap_or_default(), String::new());
    loop {
        let mut batch = database.stored_pages((&after.0, &after.1))?;
        batch.retain(|stored| only.as_ref().is_none_or(|site| *site == stored.site));
        let Some(last) = batch.last() else { break };
        after = (last.site.clone(), last.page.url.clone());
        for stored in &batch {
            offers += read_again(&policy, &database, stored)?;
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

fn read_again(policy: &PolicyFile, database: &Database, stored: &StoredPage) -> Result<u64> {
    let StoredPage { site, page, .. } = stored;
    let mut unlisted = SiteEntry::default();
    unlisted.name.clone_from(site);
    let (entry, facts) = (policy.site(site).unwrap_or(&unlisted), database.site_facts(site)?);
    let reader = Reader { job: policy.job(), entry, facts: &facts };
    let mut headers = stored.head.lines().filter_map(|line| line.split_once(':'));
    let content_type = headers.find(|(name, _)| name.eq_ignore_ascii_case("content-type"));
    let content_type = content_type.map(|(_, value)| value.trim());
    let from = Url::parse(&stored.final_url)?;
    let context = reader.context(Some(from.clone()), content_type, page.fetched_at);
    let mut body = Vec::new();
    database.unpack_body(&stored.checksum, &mut body)?;

    let read = contained(|| {
        if page.role != Role::Feed {
            return Ok(reader.page(page, &body, &context)?.offers);
        }
        let mut offers = Vec::new();
        feed::read(body.as_slice(), &context, |item| offers.extend(item.ok())).map(|_| offers)
    });
    let mut offers = match read {
        Ok(offers) => offers,
        Err(error) => {
            note(format_args!("{}: {error}; its offers stay as they were", page.url));
            return Ok(0);
        }
    };
    if page.role != Role::Data && !entry.data.is_empty() && !has_price(&offers) {
        // Its product data speaks for it.
        offers.clear();
    }
    let rows = match page.role {
        Role::Feed => {
            let mut ids = FeedIds::default();
            offers.into_iter().map(|offer| reader.feed_row(&page.url, offer, &mut ids)).collect()
        }
        _ => reader.rows(&from, offers),
    }?;
    let at = RunId { site, run: stored.run };
    database.replace_offers(Sighting { at, page, receipt: stored.receipt, now: stored.seen_at }, &rows)?;
    if page.role == Role::Feed {
        database.prefer_variants(site, now())?;
    }
    Ok(rows.len() as u64)
}
