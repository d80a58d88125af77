//! One visit to a site: wait until it is due, carry its run out, and report.

use std::time::{Duration, Instant};

use anyhow::Result;
use mannerly_core::{Delay, Denial, Refusal, planning};
use mannerly_std::policy::SiteEntry;
use mannerly_std::{Client, Error, Response, Step, Task};

use super::context::Crawl;
use super::diagnosis::{INTERRUPTED, is_problem};
use super::progress::{Progress, SiteProgress, when};
use super::site_run::{Move, SiteRun};
use crate::clock::millis;

/// Long enough for a dead worker's lease to run out.
const WAIT_FOR_OTHER_WORKER: Duration = Duration::from_secs(90);
const ASK_AGAIN: Duration = Duration::from_secs(1);

/// Hears when a site is next worth a visit, if waiting will help at all.
pub type NextVisit<'a> = &'a (dyn Fn(&str, Option<Duration>) + Sync);

pub struct Visit<'a> {
    crawl: &'a Crawl,
    entry: &'a SiteEntry,
    next_visit: NextVisit<'a>,
    progress: SiteProgress<'a>,
    run: Option<Box<SiteRun<'a>>>,
    elsewhere_since: Option<Instant>,
}

impl Task for Visit<'_> {
    fn next(&mut self, _: &Client, last: Option<Result<Response, Error>>) -> Step {
        self.step(last).unwrap_or_else(|error| {
            self.crawl.fail(error);
            // The first error is the one to report.
            let _ = self.leave();
            Step::Done
        })
    }
}

impl<'a> Visit<'a> {
    pub fn new(
        crawl: &'a Crawl,
        entry: &'a SiteEntry,
        progress: &'a Progress,
        next_visit: NextVisit<'a>,
    ) -> Self {
        Self {
            crawl,
            entry,
            next_visit,
            progress: progress.of_site(&entry.name),
            run: None,
            elsewhere_since: None,
        }
    }

    fn step(&mut self, last: Option<Result<Response, Error>>) -> Result<Step> {
        let keeper = self.crawl.client.keeper();
        if matches!(last, Some(Ok(_))) {
            self.elsewhere_since = None;
        }
        let next = match &mut self.run {
            Some(run) => run.next(last, &mut self.progress)?,
            None if self.crawl.is_stopped() => return Ok(Step::Done),
            None => match keeper.begin_run(&self.entry.name) {
                Ok(begun) => {
                    let run = Box::new(SiteRun::new(self.crawl, self.entry, begun)?);
                    self.run.insert(run).next(None, &mut self.progress)?
                }
                Err(Error::NotYet { why: Delay::NotDue, wait, .. })
                    if planning::waits_for_run(millis(wait), &self.crawl.policy().policy().limits) =>
                {
                    return Ok(Step::Sleep(wait));
                }
                Err(error) => Move::Break(error),
            },
        };
        let (remark, wait) = match next {
            Move::Fetch(fetch) => return Ok(Step::Fetch(fetch)),
            Move::End(remark) => {
                match keeper.end_run(&self.entry.name) {
                    Ok(()) | Err(Error::Elsewhere) => {}
                    Err(error) => return Err(error.into()),
                }
                (remark, None)
            }
            Move::Break(Error::Storage(error)) => return Err(error.into()),
            Move::Break(Error::Elsewhere) if self.waits_for_other_worker() => {
                self.leave()?;
                return Ok(Step::Sleep(ASK_AGAIN));
            }
            Move::Break(Error::NotYet { why, wait, .. }) => (Some(why.to_string()), Some(wait)),
            Move::Break(Error::Stopped) => (Some(INTERRUPTED.into()), None),
            Move::Break(Error::Denied(denial)) => (Some(explain(denial, &self.entry.name)), None),
            Move::Break(error) => (Some(error.to_string()), None),
        };
        self.report(remark, wait)?;
        self.leave()?;
        Ok(Step::Done)
    }

    fn waits_for_other_worker(&mut self) -> bool {
        self.elsewhere_since.get_or_insert_with(Instant::now).elapsed() < WAIT_FOR_OTHER_WORKER
    }

    fn leave(&mut self) -> Result<()> {
        if let Some(mut run) = self.run.take() {
            let saved = run.save();
            self.crawl.client.keeper().leave(&self.entry.name)?;
            saved?;
        }
        Ok(())
    }

    /// Says how the visit ended, and when the next is due.
    fn report(&mut self, remark: Option<String>, mut wait: Option<Duration>) -> Result<()> {
        let standing = self.crawl.client.keeper().standing(&self.entry.name)?;
        // The gate's record tells of a stop for as long as it lasts, and a remark would outlive its release.
        let is_stopped = standing.stop.is_some() || matches!(standing.refusal, Some(Refusal::Deny(_)));
        let kept = remark.as_deref().filter(|_| !is_stopped);
        // A check reads too little to show that a full run's problem is over.
        if self.run.as_ref().is_some_and(|run| !run.is_check || kept.is_some_and(is_problem)) {
            self.crawl.database.save_remark(&self.entry.name, kept)?;
        }
        let mut remarks = Vec::from_iter(remark);
        let mut add = |remark: String, gist: String| {
            if !remarks.iter().any(|earlier| earlier.contains(&gist)) {
                remarks.push(remark);
            }
        };
        match standing.refusal {
            Some(Refusal::Deny(denial)) => add(explain(denial, &self.entry.name), denial.to_string()),
            Some(Refusal::Wait(due)) => wait = wait.max(Some(Duration::from_millis(due.until_ms))),
            None if standing.run.is_none() => wait = wait.or(Some(Duration::ZERO)),
            None => wait = wait.or(standing.retry_in_ms.map(Duration::from_millis)),
        }
        if let Some(stop) = standing.stop {
            add(format!("stopped: {}", stop.cause), stop.cause.to_string());
        }
        remarks.extend(wait.map(|wait| format!("next due {}", when(wait))));
        self.progress.finish(self.run.is_some(), &remarks.join("; "));
        (self.next_visit)(&self.entry.name, wait);
        Ok(())
    }
}

/// A denial, with what the operator can do about it.
pub fn explain(denial: Denial, site: &str) -> String {
    match denial {
        Denial::PrivateAddress => format!("{denial}; if it is your own, add --allow-private"),
        Denial::Held(_) | Denial::ChainHeld(_) | Denial::Suspended => {
            format!("{denial}; see `mannerly review {site}`")
        }
        _ => denial.to_string(),
    }
}
