//! Reading one response, and keeping what it holds.

use anyhow::Result;
use mannerly_core::Kind;
use mannerly_extract::format::Format;
use mannerly_extract::{Context, Error, Offer, feed, links, sitemap, terms};
use mannerly_std::Response;
use mannerly_std::policy::{Goods, Links, SiteEntry};
use mannerly_store::catalog::frontier::{Found, Page, Role, RunId};
use mannerly_store::catalog::offers::{NewOffer, Reading, Sighting};
use mannerly_store::catalog::page_list::PageList;
use mannerly_store::catalog::responses::checksum;
use mannerly_store::catalog::sites::SiteFacts;
use url::Url;

use super::context::Crawl;
use super::copies::Copies;
use super::frontier::rank;
use super::link_filter::LinkFilter;
use super::listings::{Listings, Place, Turn};
use super::plan::Plan;
use super::progress::SiteProgress;
use super::stopping::Stopping;
use crate::read::{self, Contents, FeedIds, Reader, contained, ending, thumbnail};
use crate::sales;

/// What became of a response.
pub enum Taken {
    /// It is saved as this role, and added pages from this rank on.
    Saved(Role, Option<u32>),
    /// Nothing of it is kept, by the shop's wish or because it is not what was looked for.
    Dropped,
    Unreadable(Error),
    /// The crawl was stopped before it was saved, and the page still waits.
    Stopped,
}

pub struct Ingest<'a, 'b> {
    pub crawl: &'a Crawl,
    pub entry: &'a SiteEntry,
    pub at: RunId<'a>,
    pub plan: &'a Plan<'a>,
    pub facts: &'a mut SiteFacts,
    pub copies: &'a mut Copies,
    pub listings: &'a mut Listings,
    pub progress: &'a mut SiteProgress<'b>,
    pub response: &'a Response,
    pub now: u64,
}

impl<'a> Ingest<'a, '_> {
    /// An error is the storage's, never the document's.
    pub fn take(&mut self, page: &Page) -> Result<Taken> {
        self.crawl.retention.make_room(&self.crawl.database)?;
        let url = Url::parse(self.response.url())?;
        let context =
            self.reader().context(Some(url.clone()), self.response.header("content-type"), self.now);
        let context = Context { may_be_cut: !ending::is_proved(self.response), ..context };
        let taken = match page.role {
            Role::Image => self.image(page),
            Role::Feed | Role::Probe | Role::Sitemap | Role::Stores => self.list(page, &url, &context),
            _ => self.page(page, &url, &context),
        };
        match taken {
            Err(error) if error.is::<std::io::Error>() && self.stopping().is_due() => Ok(Taken::Stopped),
            taken => taken,
        }
    }

    fn stopping(&self) -> Stopping<'a> {
        Stopping { crawl: self.crawl, response: self.response }
    }

    fn reader(&self) -> Reader<'_> {
        Reader { job: self.crawl.policy().job_of(self.entry), entry: self.entry, facts: self.facts }
    }

    fn sighting<'s>(&self, page: &'s Page) -> Sighting<'s>
    where
        'a: 's,
    {
        Sighting { at: self.at, page, receipt: self.response.receipt(), now: self.now }
    }

    fn image(&mut self, page: &Page) -> Result<Taken> {
        let image = self.response.reader()?;
        match contained(|| thumbnail::make(image)) {
            Ok(jpeg) => self.crawl.database.save_thumbnail(self.at.site, &page.url, &jpeg)?,
            Err(error) => {
                self.progress.problem(&page.url, error);
                return Ok(Taken::Dropped);
            }
        }
        Ok(Taken::Saved(Role::Image, None))
    }

    /// The content tells a feed from a sitemap, whichever was expected.
    fn list(&mut self, page: &Page, url: &Url, context: &Context) -> Result<Taken> {
        let document = self.response.reader()?;
        let format = contained(|| read::opening(document)).map_or(Format::Unknown, |(format, _)| format);
        let kinds = self.crawl.policy().policy().limits.kinds;
        match (page.role, format) {
            (Role::Probe, Format::Sitemap) | (Role::Stores, _) => self.sitemap(page, url, context),
            (Role::Probe, Format::Feed | Format::Xml | Format::Json) => self.feed(page, context),
            (Role::Probe, _) => Ok(Taken::Dropped),
            (Role::Feed, Format::Sitemap) if kinds.contains(Kind::Page) => {
                self.sitemap(&Page { role: Role::Sitemap, ..page.clone() }, url, context)
            }
            (Role::Feed, _) => self.feed(page, context),
            // A shop's sitemaps may name its feed, but a feed replaces the pages only when it is given.
            (_, Format::Feed) => Ok(Taken::Dropped),
            _ => self.sitemap(page, url, context),
        }
    }

    fn sitemap(&mut self, page: &Page, url: &Url, context: &Context) -> Result<Taken> {
        let filter = LinkFilter::new(self.crawl.policy(), self.entry, page, url);
        let (mut list, mut saving, mut stranger) = (PageList::default(), Ok(()), None);
        let stopping = self.stopping();
        let document = stopping.body()?;
        let read = contained(|| {
            sitemap::read(document, context, |entry| {
                if stranger.is_none()
                    && page.role == Role::Sitemap
                    && !entry.is_sitemap
                    && !filter.is_ours(&entry.url)
                {
                    stranger = Some(entry.url.origin().ascii_serialization());
                }
                if let Some(found) = filter.in_sitemap(entry).filter(|_| saving.is_ok()) {
                    saving = list.push(found);
                }
            })
        });
        saving?;
        let best = self.crawl.database.add_pages(self.at, &page.url, list, &|| stopping.is_due())?;
        if stopping.is_due() {
            return Ok(Taken::Stopped);
        }
        if let Some(origin) = stranger {
            let advice = "if the shop has moved, crawl that address";
            self.progress
                .problem(&page.url, format_args!("its pages on {origin} are another site's; {advice}"));
        }
        let mut reading = Reading::default();
        match read {
            Ok(()) if page.role != Role::Probe => {
                (reading.whole, reading.validators) = (true, self.response.validators());
            }
            Err(error) if page.role != Role::Probe => self.progress.problem(&page.url, error),
            _ => {}
        }
        self.crawl.database.save_reading(self.sighting(page), &reading)?;
        Ok(Taken::Saved(page.role, best))
    }

    fn feed(&mut self, page: &Page, context: &Context) -> Result<Taken> {
        let (database, stopping) = (&self.crawl.database, self.stopping());
        let (feed, stop) = (Page { role: Role::Feed, ..page.clone() }, || stopping.is_due());
        sales::apply(database)?;
        let mut update = database.update_feed(self.sighting(&feed), &stop)?;
        let (mut reading, mut images, mut saving) = (Reading::default(), PageList::default(), Ok(()));
        let (mut count, mut skipped, mut first_fault, mut ids) = (0, 0_u64, None, FeedIds::default());
        let (document, place) = (stopping.body()?, Place::new(Url::parse(&page.url)?));
        let read = contained(|| {
            feed::read(document, context, |item| match item {
                Ok(offer) if saving.is_ok() => {
                    count += 1;
                    saving = self.feed_offer(page, &place, offer, &mut ids).and_then(|item| {
                        let Some((offer, image)) = item else { return Ok(()) };
                        update.push(&offer)?;
                        Ok(image.map_or(Ok(()), |image| images.push(image))?)
                    });
                }
                Ok(_) => {}
                Err(error) => {
                    skipped += 1;
                    first_fault.get_or_insert(error);
                }
            })
        });
        saving?;
        drop(ids);
        if stop() {
            return Ok(Taken::Stopped);
        }
        if count == 0 && page.role == Role::Probe {
            return Ok(Taken::Dropped);
        }
        if let Some(fault) = first_fault {
            self.progress.problem(&page.url, format_args!("{skipped} skipped, such as {fault}"));
        }
        match read {
            Ok(summary) => {
                let Turn { next, fault } = self.listings.turn(&place, &summary, self.response);
                summary.notes.iter().chain(&fault).for_each(|note| self.progress.problem(&page.url, note));
                (reading.whole, reading.paged) = (skipped == 0 && fault.is_none(), true);
                reading.validators = self.response.validators();
                reading.found.extend(next);
            }
            Err(error) if count == 0 => return Ok(Taken::Unreadable(error)),
            Err(error) => self.progress.problem(&page.url, error),
        }
        database.add_pages(self.at, &page.url, images, &stop)?;
        if !update.save(self.reader().job.price_factor)? {
            return Ok(Taken::Stopped);
        }
        self.progress.tally.offers += count;
        if page.role == Role::Probe {
            (self.facts.found_feed, self.facts.probed_at) = (Some(page.url.clone()), None);
            self.crawl.database.save_site_facts(self.at.site, self.facts)?;
        }
        self.save(&feed, reading)?;
        Ok(Taken::Saved(Role::Feed, Some(rank::FEED)))
    }

    /// An item as it is stored, and the image that it lacks.
    fn feed_offer(
        &mut self,
        page: &Page,
        place: &Place,
        offer: Offer,
        ids: &mut FeedIds,
    ) -> Result<Option<(NewOffer, Option<Found>)>> {
        let Some(offer) = self.listings.admit(place, offer, &self.crawl.database, self.at.site)? else {
            return Ok(None);
        };
        let image = self.wanted_image(&offer)?;
        Ok(Some((self.reader().feed_row(&page.url, offer, self.now, ids)?, image)))
    }

    fn page(&mut self, page: &Page, url: &Url, context: &Context) -> Result<Taken> {
        let (file, body) = (self.crawl.policy(), self.response.bytes()?);
        let mut directives = links::Directives::default();
        if file.job().obey_noindex {
            let headers =
                self.response.headers().filter(|(name, _)| name.eq_ignore_ascii_case("x-robots-tag"));
            let headers: Vec<&str> = headers.map(|(_, value)| value).collect();
            match contained(|| Ok(links::robots_directives(&body, &headers, &file.bot().name))) {
                Ok(found) => directives = found,
                Err(error) => return Ok(Taken::Unreadable(error)),
            }
        }
        let filter = LinkFilter::new(file, self.entry, page, url);
        if directives.noindex {
            self.crawl.database.erase_page(self.at.site, &page.url, self.now)?;
            self.crawl.retention.prune_soon();
            self.progress.skipped("marked noindex");
            let is_way_in = file.job().links == Links::Menu && page.depth == 0 && !read::pdf::is_pdf(&body);
            if !is_way_in || directives.nofollow {
                return Ok(Taken::Dropped);
            }
            // Only the links of a restaurant's front page are kept, as the menu cannot be found without them.
            let found =
                contained(|| Ok(filter.in_page(&body, context, &Contents::default()))).unwrap_or_default();
            let reading = Reading { found, whole: true, ..Reading::default() };
            return Ok(Taken::Saved(
                page.role,
                self.crawl.database.save_reading(self.sighting(page), &reading)?,
            ));
        }
        if page.rank == rank::TERMS {
            self.terms(&body, context)?;
        }
        let mut reading = Reading::default();
        let has_links = page.role != Role::Data && !read::pdf::is_pdf(&body);
        // An unreadable page is still kept, so that a better reader can try it later.
        let mut contents = contained(|| self.reader().page(page, &body, context))
            .unwrap_or_else(|error| Contents { problems: vec![error.to_string()], ..Contents::default() });
        for problem in contents.problems.first().into_iter().chain(&contents.notes) {
            self.progress.problem(&page.url, problem);
        }
        let (database, mut holder) = (&self.crawl.database, page.clone());
        if self.reader().job.merge_copies && contents.problems.is_empty() {
            match self.copies.settle(database, self.at.site, page, &contents)? {
                Some(original) => holder = original,
                None => return self.save(page, reading).map(|best| Taken::Saved(page.role, best)),
            }
            let translations = filter.translations(&contents, &self.plan.starts);
            if !translations.is_empty() {
                database.save_translations(self.at, page, &translations)?;
            }
        }
        if has_links && !directives.nofollow {
            self.add_links(&filter, &body, context, &contents, &mut reading);
        }
        if has_links && !read::has_price(&contents.offers) && contents.listed.is_empty() {
            let data = contained(|| Ok(filter.data(&body, context))).unwrap_or_default();
            contents.offers.retain(|_| data.is_empty());
            reading.found.extend(data);
        }
        let Contents { offers, problems, address, .. } = contents;
        if !offers.is_empty() || problems.is_empty() {
            (reading.whole, reading.validators) = (problems.is_empty(), self.response.validators());
        }
        if let Some(main) = offers.first() {
            reading.found.extend(self.wanted_image(main)?);
        }
        self.progress.tally.offers += offers.len() as u64;
        reading.offers = self.reader().rows(address.as_ref().unwrap_or(url), offers)?;
        Ok(Taken::Saved(page.role, self.save(&holder, reading)?))
    }

    fn add_links(
        &self,
        filter: &LinkFilter,
        body: &[u8],
        context: &Context,
        contents: &Contents,
        reading: &mut Reading,
    ) {
        let (job, relies_on_sitemaps) = (self.reader().job, self.plan.relies_on_sitemaps);
        if !(relies_on_sitemaps && read::has_price(&contents.offers)) {
            reading.found = contained(|| Ok(filter.in_page(body, context, contents))).unwrap_or_default();
        }
        if relies_on_sitemaps {
            let links = reading.found.iter_mut().filter(|found| found.role == Role::Linked);
            links.for_each(|link| link.rank = rank::UNLIKELY);
        }
        // A product that is shown but not listed is what proves a sitemap incomplete.
        let tiles = contents.tiles.iter().map(Url::as_str).filter(|_| job.fallback);
        let products =
            contents.listed.iter().map(String::as_str).chain(tiles).filter_map(|url| filter.product(url));
        if job.fallback { &mut reading.products } else { &mut reading.found }.extend(products);
    }

    fn terms(&mut self, body: &[u8], context: &Context) -> Result<()> {
        let terms = contained(|| Ok(terms::read(body, context))).unwrap_or_default();
        let condition = serde_json::to_value(terms.condition)?.as_str().map(str::to_owned);
        self.facts.vat_included = terms.vat_included.or(self.facts.vat_included);
        self.facts.condition = condition.or(self.facts.condition.take());
        Ok(self.crawl.database.save_site_facts(self.at.site, self.facts)?)
    }

    fn wanted_image(&self, offer: &Offer) -> Result<Option<Found>> {
        let Some(url) = offer.image_url.as_ref().filter(|_| self.reader().job.thumbnails) else {
            return Ok(None);
        };
        let is_new = !self.crawl.database.has_thumbnail(self.at.site, url)?;
        Ok(is_new.then(|| Found { url: url.clone(), role: Role::Image, depth: 0, rank: rank::IMAGE }))
    }

    fn save(&self, page: &Page, mut reading: Reading) -> Result<Option<u32>> {
        let Crawl { database, retention, .. } = self.crawl;
        reading.price_factor = self.reader().job.price_factor;
        if retention.keeps_responses() || self.crawl.policy().job().what == Goods::WeeklyOffers {
            let checksum = checksum(self.stopping().body()?)?;
            if retention.keeps_responses() {
                let body = self.stopping().body()?;
                reading.response = Some(retention.pack(database, self.response, checksum.clone(), body)?);
            }
            reading.checksum = Some(checksum);
        }
        Ok(database.save_reading(self.sighting(page), &reading)?)
    }
}
