//! One run over one site: robots.txt, then feeds and sitemaps, then pages, then images.

mod currency;
mod refusals;
mod requests;
mod sources;

use std::collections::HashMap;

use anyhow::Result;
use mannerly_core::policy::Round;
use mannerly_core::{Delay, Denial, Outcome, Run, Standing, planning};
use mannerly_std::policy::{Job, Links, SiteEntry};
use mannerly_std::{Error, Fetch, Keeper, Response};
use mannerly_store::catalog::frontier::{Page, Role, RunId};
use mannerly_store::catalog::misses::Miss;
use mannerly_store::catalog::sites::SiteFacts;
use url::Url;

use crate::clock::now;
use crate::crawl::context::Crawl;
use crate::crawl::copies::Copies;
use crate::crawl::frontier::{Frontier, Stage, rank};
use crate::crawl::ingest::{Ingest, Taken};
use crate::crawl::listings::Listings;
use crate::crawl::plan::{Plan, Source};
use crate::crawl::progress::SiteProgress;
use crate::crawl::stored::Stored;
use crate::read;

/// What a run wants next.
pub enum Move {
    Fetch(Fetch),
    /// The run is over. The text says what it left undone.
    End(Option<String>),
    /// The run cannot go on now, and stays open.
    Break(Error),
}

/// The request that is under way.
enum Asked {
    Robots(Url),
    Page(Page),
    /// A store's currency, with the page of products that waits for it, and its response if it has one.
    Currency(Url, Page, Option<Box<Response>>),
}

pub struct SiteRun<'a> {
    crawl: &'a Crawl,
    entry: &'a SiteEntry,
    job: &'a Job,
    at: RunId<'a>,
    pub is_check: bool,
    facts: SiteFacts,
    plan: Plan<'a>,
    copies: Copies,
    /// `None` once the frontier is open.
    robots_wanted: Option<Vec<Url>>,
    /// Why an origin's robots.txt could not be read.
    robots_failure: Option<Error>,
    frontier: Frontier<'a>,
    asked: Option<Asked>,
    asked_stores: Vec<Url>,
    /// A 304 would keep the old currency.
    has_new_currency: bool,
    listings: Listings,
    /// Where each origin has sent a probe on to, so that the next ones go straight there.
    moved_origins: HashMap<String, String>,
    before_sitemaps: Option<Standing>,
    /// A probe got no clear answer, so probing has not shown that there is no feed.
    probe_failed: bool,
    /// The shop has said of some address that nothing is there, which a maintenance page does not.
    heard_not_found: bool,
    feed_is_missing: bool,
    /// Probing stops when the run has no more requests left than this.
    pub kept_for_pages: u32,
    /// The first address that robots.txt disallowed or that failed, with the reason.
    first_refusal: Option<String>,
    spent: Option<Denial>,
    is_judged: bool,
}

impl<'a> SiteRun<'a> {
    pub fn new(crawl: &'a Crawl, entry: &'a SiteEntry, run: Run) -> Result<Self> {
        let (at, is_check) = (RunId { site: &entry.name, run: run.number }, run.round == Round::Check);
        let facts = crawl.database.site_facts(at.site)?;
        let job = crawl.policy().job_of(entry);
        let reading = read::settings_checksum(entry, job);
        if reading != facts.reading {
            crawl.database.change_reading_from(at, reading.as_deref())?;
            // A resumed run may not ask again for what it read under the old settings.
            let stored = Stored::new(&crawl.database, crawl.policy(), entry)?;
            for page in stored.pages() {
                let page = page?;
                if page.run == at.run
                    && let Ok(contents) = stored.read(&page)?
                {
                    stored.save(&page, contents)?;
                }
            }
        }
        let plan = Plan::new(crawl.policy(), entry, &facts);
        Ok(Self {
            robots_wanted: Some(plan.robots_wanted()),
            frontier: Frontier::new(&crawl.database, at, is_check),
            crawl,
            entry,
            job,
            at,
            is_check,
            facts,
            plan,
            copies: Copies::default(),
            robots_failure: None,
            asked: None,
            asked_stores: Vec::new(),
            has_new_currency: false,
            listings: Listings::default(),
            moved_origins: HashMap::new(),
            before_sitemaps: None,
            probe_failed: false,
            heard_not_found: false,
            feed_is_missing: false,
            kept_for_pages: 0,
            first_refusal: None,
            spent: None,
            is_judged: false,
        })
    }

    fn keeper(&self) -> &'a Keeper {
        self.crawl.client.keeper()
    }

    pub fn save(&mut self) -> Result<()> {
        self.frontier.save()
    }

    pub fn next(
        &mut self,
        last: Option<Result<Response, Error>>,
        progress: &mut SiteProgress<'_>,
    ) -> Result<Move> {
        let next = self.advance(last, progress)?;
        // A run that is cut short may never be resumed, so what it has read is judged now.
        if matches!(
            next,
            Move::End(_) | Move::Break(Error::NotYet { .. } | Error::Denied(_) | Error::Failed { .. })
        ) && let Some(remark) = self.judge()?
        {
            progress.problem(self.at.site, remark);
        }
        Ok(next)
    }

    fn advance(
        &mut self,
        last: Option<Result<Response, Error>>,
        progress: &mut SiteProgress<'_>,
    ) -> Result<Move> {
        let interruption = match self.asked.take().zip(last) {
            None => None,
            Some((Asked::Robots(url), answer)) => self.robots_answered(&url, answer.err(), progress)?,
            Some((Asked::Page(page), Ok(response))) => self.answered(page, response, progress)?,
            Some((Asked::Page(page), Err(error))) => self.refused(page, error, progress)?,
            Some((Asked::Currency(..), Err(error @ (Error::Stopped | Error::Storage(_))))) => {
                Some(Move::Break(error))
            }
            Some((Asked::Currency(store, page, products), answer)) => {
                self.note_currency(&store, answer.ok())?;
                match products {
                    Some(products) => self.take(page, &products, progress)?,
                    None => Some(self.ask(page, progress)),
                }
            }
        };
        if let Some(interruption) = interruption {
            return Ok(interruption);
        }
        if let Some(url) = self.robots_wanted.as_mut().and_then(Vec::pop) {
            let fetch = Fetch::new(url.as_str()).owner(self.at.site).robots_only();
            progress.asking("robots.txt");
            self.asked = Some(Asked::Robots(url));
            return Ok(Move::Fetch(fetch));
        }
        if self.robots_wanted.take().is_some()
            && let Some(end) = self.open()?
        {
            return Ok(end);
        }
        self.next_page(progress)
    }

    fn robots_answered(
        &mut self,
        url: &Url,
        error: Option<Error>,
        progress: &mut SiteProgress<'_>,
    ) -> Result<Option<Move>> {
        match error {
            None | Some(Error::Denied(Denial::Robots | Denial::RobotsOverflow)) => {}
            Some(
                error @ (Error::Failed { .. }
                | Error::Resolve(_)
                | Error::Denied(_)
                | Error::NotYet { why: Delay::Unreachable, .. }),
            ) => {
                if self.plan.one_start_per_origin().nth(1).is_some() {
                    progress.problem(url.as_str(), &error);
                }
                self.robots_failure = Some(error);
            }
            Some(error) => return Ok(Some(Move::Break(error))),
        }
        Ok(None)
    }

    /// Fills the frontier, unless robots.txt has ended the run already.
    fn open(&mut self) -> Result<Option<Move>> {
        let (keeper, file) = (self.keeper(), self.crawl.policy());
        let origins = || self.plan.one_start_per_origin().map(Url::as_str);
        if let Some(error) = self.robots_failure.take() {
            self.probe_failed = true;
            if origins().all(|url| keeper.robots_file(url).is_none()) {
                return Ok(Some(self.cut_short(error)));
            }
        }
        if file.job().hide_when_closed && origins().all(|url| keeper.is_closed(url)) {
            return self.hide().map(Some);
        }
        if std::mem::take(&mut self.facts.hidden) {
            self.crawl.database.save_site_facts(self.at.site, &self.facts)?;
        }
        let seeds = self.plan.seeds(keeper, self.entry, self.is_check);
        self.crawl.database.open_frontier(self.at, &self.plan.lasting(), &seeds)?;
        Ok(None)
    }

    fn hide(&mut self) -> Result<Move> {
        self.facts.hidden = true;
        self.crawl.database.save_site_facts(self.at.site, &self.facts)?;
        Ok(Move::End(Some("robots.txt disallows everything, so its offers are hidden".into())))
    }

    fn next_page(&mut self, progress: &mut SiteProgress<'_>) -> Result<Move> {
        loop {
            match (self.frontier.next()?, self.frontier.stage()) {
                (Some(page), _) if page.role == Role::Sitemap && !self.has_room_for_sitemap()? => {
                    progress.skipped("sitemaps have had half of the run's budget");
                    self.begin_pages()?;
                }
                (Some(page), _)
                    if self.plan.relies_on_sitemaps
                        && page.role == Role::Linked
                        && page.rank >= rank::UNLIKELY =>
                {
                    self.frontier.enter(Stage::Pages)?;
                    self.weigh_sitemaps(true)?;
                }
                (Some(page), _)
                    if self.job.merge_copies
                        && self.copies.is_copy(&self.crawl.database, self.at.site, &page)? =>
                {
                    progress.skipped("a copy of another page");
                    self.frontier.skip(page, Miss::Copy);
                }
                (Some(page), _) if page.role == Role::Probe && !self.has_room_for_probe()? => {
                    self.probe_failed = true;
                    self.frontier.skip(page, Miss::Postponed);
                }
                (Some(page), _) => return Ok(self.ask(page, progress)),
                (None, Stage::Sources) => {
                    if self.fall_back_to_pages()? {
                        return self.advance(None, progress);
                    }
                    if self.plan.source == Source::Pages && !self.is_check {
                        self.crawl.database.settle_sitemaps(self.at, now())?;
                    }
                    self.begin_pages()?;
                }
                (None, Stage::Pages) => self.frontier.enter(Stage::Images)?,
                (None, Stage::Images) => return self.finish(),
            }
        }
    }

    fn begin_pages(&mut self) -> Result<()> {
        self.frontier.enter(Stage::Pages)?;
        let has_choice = self.job.fallback && self.job.sitemaps && self.job.links == Links::Products;
        if has_choice && self.plan.source == Source::Pages { self.weigh_sitemaps(false) } else { Ok(()) }
    }

    fn ask(&mut self, mut page: Page, progress: &mut SiteProgress<'_>) -> Move {
        if let Some(store) = self.known_store(&page) {
            return self.ask_currency(store, page, None);
        }
        let fetch = self.request(&mut page);
        progress.asking(page.address());
        self.asked = Some(Asked::Page(page));
        Move::Fetch(fetch)
    }

    fn has_room_for_sitemap(&mut self) -> Result<bool> {
        let standing = self.keeper().standing(self.at.site)?;
        Ok(planning::has_room_for_sitemap(self.before_sitemaps.get_or_insert(standing), &standing))
    }

    fn answered(
        &mut self,
        page: Page,
        response: Response,
        progress: &mut SiteProgress<'_>,
    ) -> Result<Option<Move>> {
        match response.outcome() {
            Outcome::Redirect(_) => return self.redirected(page, response.url(), progress),
            Outcome::Unchanged => {
                progress.tally.unchanged += 1;
                self.frontier.miss(page, Miss::Unchanged)?;
            }
            Outcome::Gone => {
                progress.tally.gone += 1;
                self.heard_not_found = true;
                self.note_missing_feed(&page)?;
                // A missing feed says nothing about its products.
                let miss = if page.role == Role::Feed { Miss::Failed } else { Miss::Gone };
                self.frontier.miss(page, miss)?;
            }
            _ => {
                progress.tally.fetched += 1;
                progress.tally.bytes += response.len();
                if let Some(store) = self.new_store(&page, &response)? {
                    return Ok(Some(self.ask_currency(store, page, Some(response))));
                }
                return self.take(page, &response, progress);
            }
        }
        Ok(None)
    }

    fn take(
        &mut self,
        page: Page,
        response: &Response,
        progress: &mut SiteProgress<'_>,
    ) -> Result<Option<Move>> {
        let &mut Self { crawl, entry, at, .. } = self;
        let Self { plan, facts, copies, listings, .. } = self;
        let now = now();
        let mut ingest = Ingest { crawl, entry, at, plan, facts, copies, listings, progress, response, now };
        match ingest.take(&page)? {
            Taken::Saved(role, best) => {
                match (page.role, role) {
                    (Role::Probe, Role::Feed) => self.plan.source = Source::Feed,
                    (Role::Feed, Role::Sitemap) => self.plan.source = Source::Pages,
                    _ => {}
                }
                best.into_iter().for_each(|rank| self.frontier.grew(rank));
            }
            Taken::Stopped => return Ok(Some(Move::Break(Error::Stopped))),
            Taken::Dropped => self.frontier.miss(page, Miss::Gone)?,
            Taken::Unreadable(error) => {
                progress.problem(&page.url, error);
                self.note_missing_feed(&page)?;
                self.frontier.miss(page, Miss::Failed)?;
            }
        }
        Ok(None)
    }
}
