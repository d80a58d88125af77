//! Where a run starts: the site's feed, the places to look for one, or its sitemaps and start pages.

use mannerly_core::robots;
use mannerly_core::{Kind, Policy, planning};
use mannerly_extract::{links, menu};
use mannerly_std::policy::{Job, Links, SiteEntry, url_matches};
use mannerly_std::{Keeper, PolicyFile};
use mannerly_store::catalog::frontier::{Found, Role};
use mannerly_store::catalog::sites::SiteFacts;
use url::Url;

use super::frontier::rank;
use super::{feeds, link_filter};
use crate::clock::now;
use crate::robots::Compiled;

/// robots.txt may name any number of sitemaps and allowed paths.
const MOST_FROM_ROBOTS: usize = 1000;

/// What a run reads its offers from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Feed,
    /// It is looking for a feed.
    Probes,
    /// It looked for a feed lately and found none.
    Nothing,
    Pages,
}

pub struct Plan<'a> {
    job: &'a Job,
    pub source: Source,
    pub starts: Vec<Url>,
    pub feeds: Vec<String>,
    /// Links wait, because the sitemaps list the products or may yet.
    pub relies_on_sitemaps: bool,
}

impl<'a> Plan<'a> {
    pub fn new(file: &'a PolicyFile, entry: &'a SiteEntry, facts: &SiteFacts) -> Self {
        let (kinds, job) = (file.policy().limits.kinds, file.job_of(entry));
        let starts = file.start_urls(entry, now());
        let starts: Vec<Url> = starts.iter().filter_map(|url| Url::parse(url).ok()).collect();
        let mut feeds = Vec::new();
        if kinds.contains(Kind::Feed) {
            feeds
                .extend(entry.feed.as_ref().map(|feed| file.dated(feed, now())).or(facts.given_feed.clone()));
            feeds.extend(starts.iter().filter(|url| feeds::is_given_as_feed(url)).map(Url::to_string));
            // A site that the policy gives no probing does without what probing once found.
            if feeds.is_empty() && (job.probe || !file.job().probe) {
                feeds.extend(facts.found_feed.clone());
            }
        }
        let source = match () {
            () if !feeds.is_empty() => Source::Feed,
            () if job.probe && planning::probe_is_due(facts.probed_at, now()) => Source::Probes,
            () if kinds.contains(Kind::Page) => Source::Pages,
            () => Source::Nothing,
        };
        Self { job, source, starts, feeds, relies_on_sitemaps: false }
    }

    /// A start URL for each origin whose robots.txt must be read before the seeds are known.
    pub fn robots_wanted(&self) -> Vec<Url> {
        let job = self.job;
        let guides = match self.source {
            Source::Probes => true,
            Source::Pages => job.sitemaps || job.links == Links::Menu,
            Source::Feed | Source::Nothing => false,
        };
        if guides || job.hide_when_closed {
            self.one_start_per_origin().cloned().collect()
        } else {
            Vec::new()
        }
    }

    pub fn one_start_per_origin(&self) -> impl Iterator<Item = &Url> {
        let mut seen = std::collections::HashSet::new();
        self.starts.iter().filter(move |url| seen.insert(url.origin()))
    }

    /// The roles whose pages stay in the frontier from run to run.
    pub fn lasting(&self) -> Vec<Role> {
        let (job, by_pages) = (self.job, self.source == Source::Pages);
        let roles = [
            (Role::Listed, by_pages && job.sitemaps),
            (Role::Linked, by_pages && job.links == Links::Products),
            (Role::Terms, by_pages && job.terms),
            (Role::Image, job.thumbnails),
        ];
        roles.into_iter().filter(|(_, lasts)| *lasts).map(|(role, _)| role).collect()
    }

    /// The first addresses. A check round asks only about pages, so it leaves the sitemaps out.
    pub fn seeds(&self, keeper: &Keeper, entry: &SiteEntry, is_check: bool) -> Vec<Found> {
        let file = keeper.policy_file();
        let robots_files =
            self.one_start_per_origin().filter_map(|url| Some((url, keeper.robots_file(url.as_str())?)));
        let mut seeds = Vec::new();
        match self.source {
            Source::Nothing => {}
            Source::Feed => seeds.extend(self.feeds.iter().map(|url| seed(url, Role::Feed, rank::FEED))),
            Source::Probes => {
                for (start, robots) in robots_files {
                    let mut named = sitemaps(start, &robots);
                    // A sitemap that will be read for its pages is not searched for a feed first.
                    named.retain(|url| {
                        feeds::is_feed_file(url) || !file.policy().limits.kinds.contains(Kind::Page)
                    });
                    seeds.extend(feeds::probes(start, &robots, named));
                }
            }
            Source::Pages => {
                // Where the feed was the only address given, the pages are looked for from the home page.
                let start = |url: &Url| {
                    if self.feeds.contains(&url.to_string()) { url.join("/").ok() } else { Some(url.clone()) }
                };
                seeds.extend(self.starts.iter().filter_map(|url| start_page(file, entry, &start(url)?)));
                let stores = entry.lookup.as_ref().map(|lookup| file.dated(&lookup.sitemap, now()));
                let stores = stores.filter(|url| !url.contains('*'));
                let stores =
                    stores.and_then(|url| Url::options().base_url(self.starts.first()).parse(&url).ok());
                seeds.extend(stores.map(|url| seed(url.as_str(), Role::Stores, rank::SITEMAP)));
                let is_given_a_sitemap = seeds.iter().any(|seed| seed.role == Role::Sitemap);
                for (start, robots) in robots_files {
                    if self.job.sitemaps && !is_given_a_sitemap {
                        let named = sitemaps(start, &robots).into_iter();
                        seeds.extend(named.map(|url| seed(url.as_str(), Role::Sitemap, rank::SITEMAP)));
                    }
                    if self.job.links == Links::Menu {
                        seeds.extend(ways_in(file.policy(), start, &robots));
                    }
                }
                seeds.retain(|seed| !is_check || seed.role != Role::Sitemap);
            }
        }
        seeds
    }
}

fn seed(url: &str, role: Role, rank: u32) -> Found {
    Found { url: url.to_owned(), role, depth: 0, rank }
}

fn start_page(file: &PolicyFile, entry: &SiteEntry, url: &Url) -> Option<Found> {
    let job = file.job_of(entry);
    // A list permits the address as it is written.
    let url = if file.policy().limits.listed_only { url.clone() } else { links::canonical(url) };
    let names_stores = |pattern: &str| url_matches(&file.dated(pattern, now()), url.as_str());
    let is_xml = [".xml", ".xml.gz", "sitemap.txt"].iter().any(|end| url.path().ends_with(end));
    if entry.lookup.as_ref().is_some_and(|lookup| names_stores(&lookup.sitemap)) {
        Some(seed(url.as_str(), Role::Stores, rank::SITEMAP))
    } else if is_xml && file.policy().limits.kinds.contains(Kind::Sitemap) {
        Some(seed(url.as_str(), if job.sitemaps { Role::Sitemap } else { Role::Stores }, rank::SITEMAP))
    } else if url.path() == "/" && url.query().is_none() && job.sitemaps && job.links == Links::None {
        // It only names the shop: a front page is no product, and its links would not be followed.
        None
    } else {
        Some(seed(url.as_str(), Role::Start, rank::START))
    }
}

/// Those that robots.txt names, or else the protocol's own place.
fn sitemaps(start: &Url, robots: &[u8]) -> Vec<Url> {
    let named = robots::sitemaps(robots).filter_map(|text| start.join(text).ok());
    let named: Vec<Url> =
        named.filter(|url| url.scheme().starts_with("http")).take(MOST_FROM_ROBOTS).collect();
    if named.is_empty() { start.join("/sitemap.xml").into_iter().collect() } else { named }
}

/// The paths that robots.txt allows by name, when it disallows the start page.
fn ways_in(policy: &Policy, start: &Url, robots: &[u8]) -> Vec<Found> {
    let compiled = Compiled::new(policy.agent(), robots);
    let rules = compiled.rules();
    if rules.check(&start[url::Position::BeforePath..url::Position::AfterQuery]).allowed() {
        return Vec::new();
    }
    let paths = rules.allowed_paths().map(|pattern| pattern.trim_end_matches(['$', '*']));
    let urls = paths.filter(|path| !path.contains('*')).filter_map(|path| start.join(path).ok());
    let urls = urls.filter(|url| url.origin() == start.origin() && !url.path().ends_with(".txt"));
    let leads = urls.filter_map(|url| link_filter::menu_lead(menu::link_promise(&url, ""), &url, 0));
    leads.take(MOST_FROM_ROBOTS).collect()
}
