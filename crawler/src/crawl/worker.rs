//! A fleet's worker, which takes due sites from the database's work queue as it has room for them.

use std::collections::{HashSet, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use mannerly_std::{Client, Error, Response, Step, Task};
use mannerly_store::WorkQueue;

use super::context::Crawl;
use super::progress::Progress;
use super::visit::{NextVisit, Visit};

/// The most sites that one worker has at once.
const SLOTS: usize = 1024;
/// Few, so that workers that are idle together share what falls due.
const CLAIMED_AT_ONCE: u32 = 8;
const POLL: Duration = Duration::from_secs(1);
const PRUNE_EVERY: Duration = Duration::from_mins(15);

struct Claims {
    waiting: VecDeque<String>,
    /// A turn can come again during its visit, while that is without its lease.
    visiting: HashSet<String>,
    claim_at: Instant,
    prune_at: Instant,
}

struct Worker<'a> {
    crawl: &'a Crawl,
    queue: &'a WorkQueue,
    progress: &'a Progress,
    next_visit: NextVisit<'a>,
    claims: Mutex<Claims>,
}

/// Visits one site after another, so that a long run holds up no other site.
struct Slot<'a> {
    worker: &'a Worker<'a>,
    visit: Option<(String, Visit<'a>)>,
}

impl Crawl {
    /// Visits the work queue's sites as they fall due, until the crawl is stopped. `wait` gives the time until
    /// a site's next turn, from what its visit found.
    pub fn work_through(
        &self,
        queue: &WorkQueue,
        threads: usize,
        wait: fn(Option<Duration>) -> Duration,
    ) -> Result<()> {
        let next_visit = |site: &str, found| {
            queue.postpone(site, wait(found)).unwrap_or_else(|error| self.fail(error.into()));
        };
        let (progress, now) = (Progress::terse(), Instant::now());
        let claims =
            Claims { waiting: VecDeque::new(), visiting: HashSet::new(), claim_at: now, prune_at: now };
        let worker = Worker {
            crawl: self,
            queue,
            progress: &progress,
            next_visit: &next_visit,
            claims: claims.into(),
        };
        let slots = self.policy().sites().take(SLOTS).map(|_| Slot { worker: &worker, visit: None });
        let result = self.run(threads, slots);
        progress.summarise();
        result
    }
}

impl<'a> Worker<'a> {
    fn claim(&self) -> Result<Option<(String, Visit<'a>)>> {
        let (claims, crawl, now) = (&mut *self.claims(), self.crawl, Instant::now());
        if now >= claims.prune_at {
            crawl.retention.prune(&crawl.database)?;
            claims.prune_at = now + PRUNE_EVERY;
        }
        if claims.waiting.is_empty() && now >= claims.claim_at {
            claims.waiting = self.queue.claim(CLAIMED_AT_ONCE)?.into();
            claims.claim_at = if claims.waiting.is_empty() { now + POLL } else { now };
        }
        while let Some(site) = claims.waiting.pop_front() {
            if let Some(entry) = crawl.policy().site(&site)
                && claims.visiting.insert(site.clone())
            {
                return Ok(Some((site, Visit::new(crawl, entry, self.progress, self.next_visit))));
            }
        }
        Ok(None)
    }

    fn claims(&self) -> MutexGuard<'_, Claims> {
        self.claims.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Task for Slot<'_> {
    fn next(&mut self, client: &Client, last: Option<Result<Response, Error>>) -> Step {
        if self.visit.is_none() && !client.is_stopped() {
            self.visit = self.worker.claim().unwrap_or_else(|error| {
                self.worker.crawl.fail(error);
                None
            });
        }
        let Some((site, visit)) = &mut self.visit else { return Step::Sleep(POLL) };
        match visit.next(client, last) {
            Step::Done => {
                self.worker.claims().visiting.remove(site);
                self.visit = None;
                Step::Sleep(Duration::ZERO)
            }
            step => step,
        }
    }
}
