//! What is known of a shop, in a screenful.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use anyhow::{Context as _, Result};
use mannerly_core::{Kind, robots};
use mannerly_extract::Offer;
use mannerly_std::PolicyFile;
use mannerly_std::policy::{Links, SiteEntry};
use mannerly_store::catalog::census::Census;
use mannerly_store::catalog::frontier::Role;
use serde_json::json;
use url::{Position, Url};

use crate::admin::Admin;
use crate::admin::offers::Search;
use crate::crawl::diagnosis::{PAGES, why_no_prices};
use crate::crawl::stored::Stored;
use crate::robots::Compiled;
use crate::{output, words};

const OFFERS_SHOWN: usize = 4;
/// After a whole crawl, only this many of the stored pages are searched for samples.
const MOST_PAGES_READ: usize = 200;

#[derive(Default)]
struct Samples {
    offers: Vec<Offer>,
    /// A page with an amount that was not taken for its price, and that amount's selector.
    doubtful: Option<(String, String)>,
    problems: Vec<String>,
}

struct Shop<'a> {
    admin: &'a Admin,
    file: &'a PolicyFile,
    entry: &'a SiteEntry,
    url: &'a Url,
    robots: Option<Vec<u8>>,
    found_feed: Option<String>,
    census: Census,
}

/// `obstacle` is what kept the samples from being taken.
pub fn write(
    admin: &Admin,
    file: &PolicyFile,
    site: &str,
    url: &Url,
    obstacle: Option<String>,
) -> Result<String> {
    let facts = admin.database.site_facts(site)?;
    let shop = Shop {
        entry: file.site(site).context("the site is not in the policy")?,
        robots: admin.database.robots_file(site, &url.origin().ascii_serialization())?,
        found_feed: facts.found_feed,
        census: admin.database.census(site)?,
        admin,
        file,
        url,
    };
    let samples = shop.samples()?;
    let mut text = String::new();
    let rows = [
        ("robots.txt", shop.robots_txt()),
        ("Feed or API", shop.feed(facts.given_feed)),
        ("Sitemap", shop.sitemap()),
        ("Markup", shop.markup(&samples)),
        ("Full crawl", shop.estimate()?),
    ];
    let rows = rows.into_iter().chain(obstacle.map(|obstacle| ("Stopped", obstacle)));
    let rows = rows.chain(samples.problems.iter().take(3).map(|problem| ("Problem", problem.clone())));
    text.extend(rows.map(|(label, finding)| format!("{label:<12} {}\n", output::plain(&finding))));
    if samples.offers.is_empty() {
        text += &format!("\nNo offer was found. {}\n", shop.advice(&samples));
    } else {
        text += "\nSample offers:\n";
        text.extend(samples.offers.iter().map(describe));
    }
    Ok(format!("{text}\nLines for the policy:\n\n{}", shop.policy_lines(&samples)))
}

fn word(value: impl serde::Serialize) -> String {
    output::text(&json!(value)).into_owned()
}

fn describe(offer: &Offer) -> String {
    let price = format!("{} {}", word(offer.price), offer.currency.as_deref().unwrap_or("(no currency)"));
    let facts = [word(&offer.name), price, word(offer.availability), word(&offer.sku), word(&offer.gtin)];
    let facts: Vec<_> =
        facts.iter().filter(|fact| !fact.is_empty()).map(|fact| output::plain(fact)).collect();
    format!(
        "  {}\n    from {} at {}\n",
        facts.join(", "),
        word(offer.source),
        output::plain(&word(&offer.url))
    )
}

impl Shop<'_> {
    /// Stored pages are read afresh, so that a changed rule shows at once.
    fn samples(&self) -> Result<Samples> {
        let (database, site) = (&self.admin.database, self.entry.name.as_str());
        let (stored, mut samples) = (Stored::new(database, self.file, self.entry)?, Samples::default());
        let others =
            stored.pages().filter(|page| !page.as_ref().is_ok_and(|page| page.page.url == self.url.as_str()));
        let mut is_any_stored = false;
        for page in database
            .stored_page(site, self.url.as_str())
            .transpose()
            .map(|page| Ok(page?))
            .into_iter()
            .chain(others)
            .take(MOST_PAGES_READ)
        {
            let page = page?;
            is_any_stored = true;
            let at = |problem: &dyn std::fmt::Display| format!("{}: {problem}", page.page.url);
            match stored.read(&page)? {
                Ok(contents) => {
                    samples.problems.extend(contents.problems.iter().map(|problem| at(problem)));
                    let doubtful = contents.price_selector.filter(|_| contents.tiles.len() < 5);
                    samples.doubtful = samples.doubtful.or(doubtful.map(|css| (page.page.url.clone(), css)));
                    let each = if page.page.role == Role::Feed { OFFERS_SHOWN } else { 1 };
                    samples
                        .offers
                        .extend(contents.offers.into_iter().filter(|offer| offer.price.is_some()).take(each));
                }
                Err(error) => samples.problems.push(at(&error)),
            }
            if samples.offers.len() >= OFFERS_SHOWN {
                break;
            }
        }
        if !is_any_stored {
            self.admin.offer_filter()?.visit(&Search { site: Some(site), ..Search::default() }, |entry| {
                samples.offers.extend(Some(entry.offer).filter(|offer| offer.price.is_some()));
                Ok(if samples.offers.len() < OFFERS_SHOWN {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                })
            })?;
        }
        Ok(samples)
    }

    fn robots_txt(&self) -> String {
        let Some(text) = &self.robots else { return "not read".into() };
        let compiled = Compiled::new(self.file.policy().agent(), text);
        let rules = compiled.rules();
        let verdict = match rules.check(&self.url[Position::BeforePath..Position::AfterQuery]).allowed() {
            _ if text.is_empty() => "missing or empty, so it forbids nothing",
            _ if rules.denies_everything() => "disallows everything",
            true => "allows this address",
            false => "disallows this address",
        };
        let delay = rules.crawl_delay().map(|delay| format!("; Crawl-delay {} s", delay.as_secs_f32()));
        format!("{verdict}{}", delay.unwrap_or_default())
    }

    fn feed(&self, accepted: Option<String>) -> String {
        let probes = self.census.of(&[Role::Probe]);
        let has_offers = self.census.of(&[Role::Feed]).with_offers > 0;
        match (self.entry.feed.clone().or(accepted), &self.found_feed) {
            (Some(given), _) if has_offers => format!("{given}, as given"),
            (Some(given), _) => format!("{given} is given, but no offer was read from it"),
            (None, Some(found)) => format!("{found}, found by probing"),
            _ if !self.file.job_of(self.entry).probe => {
                "not looked for, because the policy does not probe".into()
            }
            _ if probes.known == probes.unvisited + probes.barred => "not looked for".into(),
            _ => format!(
                "none at the {} usual addresses that were tried",
                probes.known - probes.unvisited - probes.barred
            ),
        }
    }

    fn sitemap(&self) -> String {
        let (sitemaps, listed) = (self.census.of(&[Role::Sitemap]), self.census.of(&[Role::Listed]));
        let named = self.robots.as_deref().and_then(|text| robots::sitemaps(text).next());
        let unread = (sitemaps.unvisited > 0).then(|| format!(" so far, with {} unread", sitemaps.unvisited));
        match named {
            _ if sitemaps.read > 0 => {
                let (files, pages) =
                    (words::count(sitemaps.read, "file"), words::count(listed.known, "page"));
                format!("{pages} listed in {files}{}", unread.unwrap_or_default())
            }
            _ if sitemaps.known > sitemaps.unvisited => "none could be read".into(),
            Some(named) => format!("robots.txt names {named}, which was not read"),
            None => "robots.txt names none, and none was looked for".into(),
        }
    }

    fn markup(&self, samples: &Samples) -> String {
        let pages = self.census.of(&PAGES);
        let sources: BTreeSet<_> = samples.offers.iter().map(|offer| word(offer.source)).collect();
        let read = words::count(pages.read, "page");
        match Vec::from_iter(sources).join(", ").as_str() {
            _ if pages.read == 0 && self.census.of(&[Role::Feed]).read > 0 => {
                "not looked at, because the feed replaces the pages".into()
            }
            _ if pages.read == 0 => "no page was read".into(),
            "" => format!("no price on the {read} read"),
            "visible" => format!("none on the {read} read, so prices come from the visible text"),
            sources => format!("prices come from {sources} ({read} read)"),
        }
    }

    fn estimate(&self) -> Result<String> {
        let status = self.admin.status(&self.entry.name)?;
        let limits = &self.file.policy().limits;
        let gap = status.gap.unwrap_or(limits.interval_ms);
        let (feeds, listed) = (self.census.of(&[Role::Feed]), self.census.of(&[Role::Listed, Role::Sitemap]));
        let (requests, is_all) = if feeds.with_offers > 0 {
            (feeds.known, feeds.unvisited == 0)
        } else if listed.with_offers > 0 {
            (listed.known, self.census.of(&[Role::Sitemap]).unvisited == 0)
        } else {
            let all = self.census.of(&[&PAGES[..], &[Role::Sitemap]].concat());
            (all.known, all.unvisited == 0)
        };
        if self.census.of(&[&PAGES[..], &[Role::Feed, Role::Sitemap]].concat()).read == 0 {
            return Ok("unknown, because nothing could be read".into());
        }
        let per_run =
            status.budgets.iter().filter(|budget| budget.unit != "bytes").map(|budget| budget.total).min();
        let runs = requests.div_ceil(per_run.unwrap_or(requests).max(1));
        Ok(format!(
            "{} {} for {} at a gap of {}, in {}",
            if is_all { "about" } else { "at least" },
            words::duration(requests.saturating_mul(gap)),
            words::count(requests, "request"),
            words::duration(gap),
            words::count(runs, "run"),
        ))
    }

    fn advice(&self, samples: &Samples) -> String {
        let pages = self.census.of(&PAGES);
        match &samples.doubtful {
            Some((page, _)) => format!("If {page} is a product's page, try the rule below."),
            None if pages.unvisited > 0 => {
                "Inspect the page of one product, or take more samples with --fetch.".into()
            }
            None => {
                let next_step = "inspect the page of one product";
                format!("The reason: {}.", why_no_prices(self.file, self.entry, &self.census, next_step))
            }
        }
    }

    fn policy_lines(&self, samples: &Samples) -> String {
        let quoted = |text: &str| toml::Value::from(text).to_string();
        let start = self.entry.urls.first().filter(|first| *first != self.url.as_str()).cloned();
        let is_product =
            samples.offers.first().is_some_and(|offer| offer.url.as_deref() == Some(self.url.as_str()));
        let own = if is_product { self.url.origin().ascii_serialization() } else { self.url.to_string() };
        let mut lines = vec!["[[site]]".to_owned(), format!("url = {}", quoted(&start.unwrap_or(own)))];
        lines.extend(
            self.entry
                .feed
                .as_ref()
                .or(self.found_feed.as_ref())
                .map(|feed| format!("feed = {}", quoted(feed))),
        );
        if samples.offers.iter().any(|offer| offer.currency.is_none()) {
            lines.push("# Its prices name no currency. Write its code here, and remove the #.".into());
            lines.push(r#"# currency = "EUR""#.into());
        }
        let job = self.file.job_of(self.entry);
        let is_stuck = job.links == Links::None && self.census.of(&[Role::Listed, Role::Feed]).known == 0;
        if is_stuck && self.file.policy().limits.kinds.contains(Kind::Page) {
            lines.push(r#"# This shop needs its links followed: use preset = "shops"."#.into());
        }
        if let Some((_, css)) = samples.doubtful.as_ref().filter(|_| samples.offers.is_empty()) {
            lines.extend(["\n[site.fields]".into(), format!("price = {{ css = {} }}", quoted(css))]);
        }
        lines.join("\n")
    }
}
