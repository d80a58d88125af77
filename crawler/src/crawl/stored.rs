//! Reading a stored response again, under today's settings.

use anyhow::Result;
use mannerly_extract::{Context, Error, feed};
use mannerly_std::PolicyFile;
use mannerly_std::policy::SiteEntry;
use mannerly_store::Database;
use mannerly_store::catalog::frontier::{Role, RunId};
use mannerly_store::catalog::offers::Sighting;
use mannerly_store::catalog::responses::StoredPage;
use mannerly_store::catalog::sites::SiteFacts;
use url::Url;

use super::copies::Copies;
use super::listings::{Listings, Place};
use crate::clock::now;
use crate::read::{Contents, FeedIds, Reader, contained, has_price};

/// One site's stored pages.
pub struct Stored<'a> {
    database: &'a Database,
    file: &'a PolicyFile,
    entry: &'a SiteEntry,
    facts: SiteFacts,
}

impl<'a> Stored<'a> {
    pub fn new(database: &'a Database, file: &'a PolicyFile, entry: &'a SiteEntry) -> Result<Self> {
        Ok(Self { database, file, entry, facts: database.site_facts(&entry.name)? })
    }

    fn reader(&self) -> Reader<'_> {
        Reader { job: self.file.job_of(self.entry), entry: self.entry, facts: &self.facts }
    }

    /// The pages in the order of their addresses, a few at a time.
    pub fn pages(&self) -> impl Iterator<Item = Result<StoredPage>> {
        let (mut batch, mut after) = (Vec::new().into_iter(), Some(String::new()));
        std::iter::from_fn(move || {
            if batch.len() == 0 {
                match self.database.stored_pages_of(&self.entry.name, &after.take()?) {
                    Ok(pages) => batch = pages.into_iter(),
                    Err(error) => return Some(Err(error.into())),
                }
                after = batch.as_slice().last().map(|last| last.page.url.clone());
            }
            batch.next().map(Ok)
        })
    }

    /// The outer error is the storage's, and the inner one the document's.
    pub fn read(&self, stored: &StoredPage) -> Result<Result<Contents, Error>> {
        let (reader, page) = (self.reader(), &stored.page);
        let mut headers = stored.head.lines().filter_map(|line| line.split_once(':'));
        let content_type = headers.find(|(name, _)| name.eq_ignore_ascii_case("content-type"));
        let content_type = content_type.map(|(_, value)| value.trim());
        let context = reader.context(Some(Url::parse(&stored.final_url)?), content_type, page.fetched_at);
        let context = Context { may_be_cut: !stored.head.contains("\ncontent-length:"), ..context };
        let mut body = Vec::new();
        self.database.unpack_body(&stored.checksum, &mut body)?;
        Ok(contained(|| {
            let mut contents = Contents::default();
            if page.role == Role::Feed {
                feed::read(body.as_slice(), &context, |item| contents.offers.extend(item.ok()))?;
                return Ok(contents);
            }
            contents = reader.page(page, &body, &context)?;
            if page.role != Role::Data && !self.entry.data.is_empty() && !has_price(&contents.offers) {
                // Its product data speaks for it.
                contents.offers.clear();
            }
            Ok(contents)
        }))
    }

    /// Replaces the page's offers, and gives their number.
    pub fn save(&self, stored: &StoredPage, contents: Contents) -> Result<u64> {
        let (reader, site) = (self.reader(), self.entry.name.as_str());
        let mut page = stored.page.clone();
        if reader.job.merge_copies && page.role != Role::Feed {
            let Some(holder) = Copies::default().settle(self.database, site, &page, &contents)? else {
                return Ok(0);
            };
            page = holder;
        }
        let rows = match page.role {
            Role::Feed => {
                let (mut ids, mut listings) = (FeedIds::default(), Listings::default());
                let place = Place::new(Url::parse(&page.url)?);
                let admitted = contents
                    .offers
                    .into_iter()
                    .map(|offer| listings.admit(&place, offer, self.database, site));
                let offers = admitted.collect::<Result<Vec<_>>>()?;
                offers
                    .into_iter()
                    .flatten()
                    .map(|offer| reader.feed_row(&page.url, offer, page.fetched_at, &mut ids))
                    .collect()
            }
            _ => reader
                .rows(&contents.address.map_or_else(|| Url::parse(&stored.final_url), Ok)?, contents.offers),
        }?;
        let at = RunId { site, run: stored.run };
        self.database.replace_offers(
            Sighting { at, page: &page, receipt: stored.receipt, now: stored.seen_at },
            &rows,
        )?;
        if page.role == Role::Feed {
            self.database.settle_variants(at, now())?;
        }
        Ok(rows.len() as u64)
    }
}
