//! The start of a site's run, as far as its first few offers.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use mannerly_std::policy::SiteEntry;
use mannerly_std::{Client, Error, Response, Step, Task};

use super::context::Crawl;
use super::progress::{Progress, SiteProgress, when};
use super::site_run::{Move, SiteRun};

/// What an inspection may cost a shop.
pub const MOST_SAMPLE_REQUESTS: u32 = 25;
/// A sitemap, the home page, a list or two, and some products.
const REQUESTS_FOR_PAGES: u32 = 7;
/// One product may be unlike the rest.
const ENOUGH_OFFERS: u64 = 3;

struct Sampling<'a> {
    crawl: &'a Crawl,
    entry: &'a SiteEntry,
    progress: SiteProgress<'a>,
    run: Option<SiteRun<'a>>,
    /// It stops when the run has this many requests left.
    reserve: u32,
    obstacle: &'a Mutex<Option<String>>,
}

impl Crawl {
    /// The run stays open, so that the next crawl goes on with what is left of its budget. Gives what kept
    /// it from going further, if that was not the budget.
    pub fn sample(&self, entry: &SiteEntry) -> Result<Option<String>> {
        let (progress, obstacle) = (Progress::new(), Mutex::new(None));
        self.retention.prune(&self.database)?;
        let progress = progress.of_site(&entry.name);
        let sampling = Sampling { crawl: self, entry, progress, run: None, reserve: 0, obstacle: &obstacle };
        self.client.run(1, [sampling].into_iter());
        self.finish()?;
        Ok(obstacle.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Task for Sampling<'_> {
    fn next(&mut self, _: &Client, last: Option<Result<Response, Error>>) -> Step {
        self.step(last).unwrap_or_else(|error| {
            self.crawl.fail(error);
            Step::Done
        })
    }
}

impl Sampling<'_> {
    fn step(&mut self, last: Option<Result<Response, Error>>) -> Result<Step> {
        let (keeper, site) = (self.crawl.client.keeper(), &self.entry.name);
        let next = match &mut self.run {
            Some(run) => run.next(last, &mut self.progress)?,
            None => match keeper.begin_run(site) {
                Ok(begun) => {
                    self.reserve = keeper.standing(site)?.requests_left.saturating_sub(MOST_SAMPLE_REQUESTS);
                    let run = self.run.insert(SiteRun::new(self.crawl, self.entry, begun)?);
                    run.kept_for_pages = self.reserve + REQUESTS_FOR_PAGES;
                    run.next(None, &mut self.progress)?
                }
                Err(error) => Move::Break(error),
            },
        };
        let obstacle = match next {
            // Asking for more would make the gate's refusal look like the end of the run's budget.
            Move::Fetch(fetch)
                if self.progress.tally.offers < ENOUGH_OFFERS
                    && keeper.standing(site)?.requests_left > self.reserve =>
            {
                return Ok(Step::Fetch(fetch));
            }
            Move::Fetch(_) | Move::End(_) => None,
            Move::Break(Error::Storage(error)) => return Err(error.into()),
            Move::Break(Error::NotYet { why, wait, .. }) => {
                Some(format!("{why}; it is next due {}", when(wait)))
            }
            Move::Break(Error::Denied(denial)) => Some(super::visit::explain(denial, site)),
            Move::Break(error) => Some(error.to_string()),
        };
        *self.obstacle.lock().unwrap_or_else(PoisonError::into_inner) = obstacle;
        self.run.take().map_or(Ok(()), |mut run| run.save())?;
        keeper.leave(site)?;
        Ok(Step::Done)
    }
}
