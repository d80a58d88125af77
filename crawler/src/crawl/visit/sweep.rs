//! One run over one site: robots.txt, then feeds and sitemaps, then pages, then images.

use anyhow::Result;
use mannerly_core::policy::Round;
use mannerly_core::{Cause, Denial, Kind, Outcome, Run};
use mannerly_extract::feed;
use mannerly_std::policy::{Goods, SiteEntry};
use mannerly_std::{Error, Fetch, Keeper, Response};
use mannerly_store::catalog::frontier::{Miss, Page, Role, SiteRun};
use mannerly_store::catalog::sites::SiteFacts;
use url::Url;

use super::Move;
use crate::crawl::frontier::{Frontier, Stage};
use crate::crawl::intake::{Intake, Taken};
use crate::crawl::plan::{Plan, Source};
use crate::crawl::progress::Meter;
use crate::crawl::{Crawl, feeds, is_on_site, leads, now, read};

/// The request that is under way.
enum Asked {
    Robots(Url),
    Page(Page),
    /// The currency of a shop whose first page of products waits for it.
    Currency(Page, Box<Response>),
}

pub struct Sweep<'a> {
    crawl: &'a Crawl,
    entry: &'a SiteEntry,
    at: SiteRun<'a>,
    is_check: bool,
    facts: SiteFacts,
    plan: Plan,
    /// `None` once the frontier is open.
    robots_wanted: Option<Vec<Url>>,
    /// Why an origin's robots.txt could not be read.
    robots_failure: Option<Error>,
    frontier: Frontier<'a>,
    asked: Option<Asked>,
    asked_for_currency: bool,
    last_api_page: Option<String>,
    /// The requests and bytes that sitemaps must leave for pages.
    kept_for_pages: Option<(u32, u64)>,
    /// A probe got no clear answer, so probing has not shown that there is no feed.
    probe_failed: bool,
    spent: Option<Denial>,
}

impl<'a> Sweep<'a> {
    pub fn new(crawl: &'a Crawl, entry: &'a SiteEntry, run: Run) -> Result<Self> {
        let (at, is_check) = (SiteRun { site: &entry.name, run: run.number }, run.round == Round::Check);
        let facts = crawl.database.site_facts(at.site)?;
        let plan = Plan::new(crawl.policy(), entry, &facts);
        Ok(Self {
            robots_wanted: Some(plan.robots_wanted(crawl.policy())),
            frontier: Frontier::new(&crawl.database, at, is_check),
            crawl,
            entry,
            at,
            is_check,
            facts,
            plan,
            robots_failure: None,
            asked: None,
            asked_for_currency: false,
            last_api_page: None,
            kept_for_pages: None,
            probe_failed: false,
            spent: None,
        })
    }

    fn keeper(&self) -> &'a Keeper {
        self.crawl.client.keeper()
    }

    pub fn save(&mut self) -> Result<()> {
        self.frontier.save()
    }

    pub fn next(&mut self, last: Option<Result<Response, Error>>, meter: &mut Meter<'_>) -> Result<Move> {
        let interruption = match self.asked.take().zip(last) {
            None => None,
            Some((Asked::Robots(url), answer)) => self.robots_answered(&url, answer.err(), meter)?,
            Some((Asked::Page(page), Ok(response))) => self.answered(page, response, meter)?,
            Some((Asked::Page(page), Err(error))) => self.refused(page, error, meter)?,
            Some((Asked::Currency(..), Err(error @ (Error::Stopped | Error::Storage(_))))) => {
                Some(Move::Break(error))
            }
            Some((Asked::Currency(page, products), answer)) => {
                if let Some(meta) = answer.ok().filter(|meta| meta.len() < 1 << 20) {
                    self.facts.currency = feed::shopify_currency(&meta.bytes()?);
                    self.crawl.database.save_site_facts(self.at.site, &self.facts)?;
                }
                self.take(page, &products, meter)?;
                None
            }
        };
        if let Some(interruption) = interruption {
            return Ok(interruption);
        }
        if let Some(url) = self.robots_wanted.as_mut().and_then(Vec::pop) {
            let fetch = Fetch::new(url.as_str()).owner(self.at.site).robots_only();
            meter.asking("robots.txt");
            self.asked = Some(Asked::Robots(url));
            return Ok(Move::Fetch(fetch));
        }
        if self.robots_wanted.take().is_some()
            && let Some(end) = self.open()?
        {
            return Ok(end);
        }
        self.next_page(meter)
    }

    fn robots_answered(
        &mut self,
        url: &Url,
        error: Option<Error>,
        meter: &mut Meter<'_>,
    ) -> Result<Option<Move>> {
        match error {
            None | Some(Error::RobotsRead | Error::Denied(Denial::Robots | Denial::RobotsOverflow)) => {}
            Some(error @ (Error::Failed { .. } | Error::Resolve(_) | Error::Denied(_))) => {
                if self.plan.one_start_per_origin().nth(1).is_some() {
                    meter.problem(url.as_str(), &error);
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
                return Ok(Some(self.cut_short(error)?));
            }
        }
        let hidden = file.job().hide_when_closed && origins().all(|url| keeper.is_closed(url));
        if hidden != self.facts.hidden {
            self.facts.hidden = hidden;
            self.crawl.database.save_site_facts(self.at.site, &self.facts)?;
        }
        if hidden {
            return Ok(Some(Move::End(Some(
                "robots.txt disallows everything, so its offers are hidden".into(),
            ))));
        }
        let seeds = self.plan.seeds(keeper, self.entry, self.is_check);
        self.crawl.database.open_frontier(self.at, &self.plan.lasting(file), &seeds)?;
        Ok(None)
    }

    /// A site that answered has had its run. One that was never reached has not.
    fn cut_short(&self, error: Error) -> Result<Move> {
        let answered = matches!(error, Error::Failed { .. } | Error::Denied(Denial::RobotsUnreadable));
        Ok(if answered && self.may_go_on()? {
            Move::End(Some(error.to_string()))
        } else {
            Move::Break(error)
        })
    }

    fn may_go_on(&self) -> Result<bool> {
        Ok(self.keeper().standing(self.at.site)?.run.is_some_and(|run| run.number == self.at.run))
    }

    fn next_page(&mut self, meter: &mut Meter<'_>) -> Result<Move> {
        loop {
            match (self.frontier.next()?, self.frontier.stage()) {
                (Some(page), _) if page.role == Role::Sitemap && !self.has_room_for_sitemap()? => {
                    meter.skipped("sitemaps have had half of the run's budget");
                    self.frontier.enter(Stage::Pages)?;
                }
                (Some(page), _) => {
                    let fetch = self.request(&page);
                    meter.asking(&page.url);
                    self.asked = Some(Asked::Page(page));
                    return Ok(Move::Fetch(fetch));
                }
                (None, Stage::Sources) => {
                    if self.plan.source == Source::Pages && !self.is_check {
                        self.crawl.database.settle_sitemaps(self.at, now())?;
                    }
                    self.frontier.enter(Stage::Pages)?;
                }
                (None, Stage::Pages) => self.frontier.enter(Stage::Images)?,
                (None, Stage::Images) => return self.finish(meter),
            }
        }
    }

    /// An index of thousands of sitemaps must not keep every page from being read.
    fn has_room_for_sitemap(&mut self) -> Result<bool> {
        let standing = self.keeper().standing(self.at.site)?;
        let (requests, bytes) = (standing.requests_left, standing.bytes_left);
        let kept = self.kept_for_pages.get_or_insert((requests / 2, bytes / 2));
        Ok(requests >= kept.0 && bytes >= kept.1)
    }

    fn request(&self, page: &Page) -> Fetch {
        let path = page.url.split('?').next().unwrap_or_default();
        let kind = match page.role {
            Role::Feed => Kind::Feed,
            Role::Probe => Kind::Probe,
            Role::Sitemap | Role::Stores => Kind::Sitemap,
            Role::Data => Kind::Data,
            Role::Image => Kind::Image,
            Role::Lead if self.entry.lookup.is_some() => Kind::Document,
            _ if leads::is_pdf(path) => Kind::Document,
            _ => Kind::Page,
        };
        // No link leads to a sitemap; its depth counts indexes.
        let depth = if kind == Kind::Sitemap { 0 } else { u8::try_from(page.depth).unwrap_or(u8::MAX) };
        let fetch = Fetch::new(&page.url).owner(self.at.site).kind(kind).depth(depth);
        let is_stale = !self.is_check && self.crawl.retention.wants_fresh_copy(page.fetched_at);
        if is_stale { fetch } else { fetch.validators(page.validators.clone()) }
    }

    fn answered(&mut self, page: Page, response: Response, meter: &mut Meter<'_>) -> Result<Option<Move>> {
        match response.outcome() {
            Outcome::Unchanged => {
                meter.tally.unchanged += 1;
                self.frontier.miss(page, Miss::Unchanged)?;
            }
            Outcome::Gone => {
                meter.tally.gone += 1;
                self.forget_if_found_feed(&page)?;
                // A missing feed says nothing about its products.
                let miss = if page.role == Role::Feed { Miss::Failed } else { Miss::Gone };
                self.frontier.miss(page, miss)?;
            }
            _ => {
                meter.tally.fetched += 1;
                meter.tally.bytes += response.len();
                if let Some(fetch) = self.currency_request(&page, &response)? {
                    self.asked = Some(Asked::Currency(page, Box::new(response)));
                    return Ok(Some(Move::Fetch(fetch)));
                }
                self.take(page, &response, meter)?;
            }
        }
        Ok(None)
    }

    /// A shop that has changed its platform is probed again in the next run.
    fn forget_if_found_feed(&mut self, page: &Page) -> Result<()> {
        if self.facts.found_feed.take_if(|feed| *feed == page.url).is_some() {
            self.crawl.database.save_site_facts(self.at.site, &self.facts)?;
        }
        Ok(())
    }

    fn currency_request(&mut self, page: &Page, response: &Response) -> Result<Option<Fetch>> {
        let is_known = self.entry.currency.is_some() || self.facts.currency.is_some();
        if is_known || self.asked_for_currency || !matches!(page.role, Role::Feed | Role::Probe) {
            return Ok(None);
        }
        let start = read::opening(response.reader()?).map(|(_, start)| start).unwrap_or_default();
        let url = feeds::currency_document(&Url::parse(response.url())?, &start);
        self.asked_for_currency = url.is_some();
        let kind = if page.role == Role::Probe { Kind::Probe } else { Kind::Feed };
        Ok(url.map(|url| Fetch::new(url.as_str()).owner(self.at.site).kind(kind)))
    }

    fn take(&mut self, page: Page, response: &Response, meter: &mut Meter<'_>) -> Result<()> {
        let Self { crawl, entry, at, facts, last_api_page, .. } = self;
        let mut intake = Intake { crawl, entry, at: *at, facts, last_api_page, meter, response, now: now() };
        match intake.take(&page)? {
            Taken::Saved(role, best) => {
                match (page.role, role) {
                    (Role::Probe, Role::Feed) => self.plan.source = Source::Feed,
                    (Role::Feed, Role::Sitemap) => self.plan.source = Source::Pages,
                    _ => {}
                }
                best.into_iter().for_each(|rank| self.frontier.grew(rank));
                Ok(())
            }
            Taken::Dropped => self.frontier.miss(page, Miss::Gone),
            Taken::Unreadable(error) => {
                meter.problem(&page.url, error);
                self.forget_if_found_feed(&page)?;
                self.frontier.miss(page, Miss::Failed)
            }
        }
    }

    /// Sorts out what concerns one address from what concerns the whole run.
    fn refused(&mut self, page: Page, error: Error, meter: &mut Meter<'_>) -> Result<Option<Move>> {
        let origin = Url::parse(&page.url).map(|url| url.origin()).ok();
        let is_only_origin = self.plan.starts.iter().all(|start| Some(start.origin()) == origin);
        let is_vital = is_only_origin || page.role == Role::Feed;
        let miss = match &error {
            Error::Denied(denial @ (Denial::RequestBudget | Denial::ByteBudget | Denial::ProbeBudget)) => {
                self.spent = Some(*denial);
                self.frontier.save()?;
                return self.finish(meter).map(Some);
            }
            Error::Denied(Denial::PageBudget) => {
                self.spent = Some(Denial::PageBudget);
                return self.frontier.enter(Stage::Images).map(|()| None);
            }
            Error::Denied(
                Denial::BadUrl
                | Denial::KindNotPermitted
                | Denial::TooDeep
                | Denial::NeverHost
                | Denial::ExcludedPath
                | Denial::Excluded
                | Denial::NotListed
                | Denial::Robots
                | Denial::RobotsOverflow,
            ) => Miss::Barred,
            Error::Denied(Denial::AlreadyFetched | Denial::TooSoon) => Miss::TooSoon,
            Error::Denied(Denial::TooManyRedirects) => Miss::Failed,
            Error::Failed { cause: Cause::Cancelled, .. } => return Ok(Some(Move::Break(Error::Stopped))),
            Error::Failed { status, .. } => {
                // A place without a feed may answer with any client error.
                let is_wrong_place =
                    page.role == Role::Probe && matches!(status, Some(200..=400 | 405..=428));
                if !is_wrong_place {
                    self.probe_failed = true;
                    meter.problem(&page.url, &error);
                }
                return self.frontier.miss(page, Miss::Failed).map(|()| None);
            }
            Error::Resolve(_) | Error::Denied(Denial::PrivateAddress | Denial::RobotsUnreadable)
                if is_vital =>
            {
                return self.cut_short(error).map(Some);
            }
            Error::NotYet { .. } if is_on_site(&page.url, self.at.site) || is_vital => {
                return Ok(Some(Move::Break(error)));
            }
            Error::NotYet { .. } | Error::Denied(_) | Error::Resolve(_) if self.may_go_on()? => {
                Miss::Postponed
            }
            _ => return Ok(Some(Move::Break(error))),
        };
        match error {
            Error::NotYet { why, .. } => meter.skipped(format_args!("on another site: {why}")),
            _ => meter.skipped(error),
        }
        self.probe_failed |= page.role == Role::Probe;
        self.frontier.skip(page, miss);
        Ok(None)
    }

    fn finish(&mut self, meter: &Meter<'_>) -> Result<Move> {
        let (database, job) = (&self.crawl.database, self.crawl.policy().job());
        let spent = self.spent.map(|denial| format!("{denial}, and the rest waits"));
        let remark = match self.plan.source {
            Source::Probes | Source::Nothing => {
                if self.plan.source == Source::Probes && !self.probe_failed && !self.is_check {
                    self.facts.probed_at = Some(now());
                    database.save_site_facts(self.at.site, &self.facts)?;
                }
                Some("no feed was found; if the shop has one, give it as the site's `feed`".into())
            }
            Source::Pages if job.what != Goods::WeeklyOffers => {
                let is_empty = meter.tally.fetched + meter.tally.unchanged == 0 && meter.tally.gone > 0;
                spent.or(is_empty.then(|| "no page or sitemap was found there".into()))
            }
            _ if self.is_check => spent,
            _ => {
                let is_complete = database.settle_whole_site(self.at, now())?;
                let incomplete = "the run is incomplete, so nothing is delisted";
                (!is_complete)
                    .then(|| spent.map_or(incomplete.into(), |spent| format!("{spent}; {incomplete}")))
            }
        };
        if self.plan.source == Source::Feed {
            database.prefer_variants(self.at.site, now())?;
        }
        Ok(Move::End(remark))
    }
}
