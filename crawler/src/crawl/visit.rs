//! One visit to a site: wait until it is due, carry its run out, and report.

use std::time::{Duration, Instant};

use anyhow::Result;
use mannerly_core::{Delay, Denial, Refusal, planning};
use mannerly_std::policy::SiteEntry;
use mannerly_std::{Error, Response, Step};
use mannerly_store::Fence;

use super::agenda::{Agenda, Turn};
use super::context::Crawl;
use super::diagnosis::{INTERRUPTED, is_problem};
use super::progress::{Progress, SiteProgress, when};
use super::site_run::{Move, SiteRun};
use crate::clock::{millis, monotonic};

/// Long enough for a dead worker's lease to run out.
const WAIT_FOR_OTHER_WORKER: Duration = Duration::from_secs(90);
const ASK_AGAIN: Duration = Duration::from_secs(1);
/// A site that is due again this soon stays in memory. That covers the longest pause for one that is down.
const SOON: Duration = Duration::from_mins(20);

pub struct Visit<'a, 'b> {
    crawl: &'a Crawl,
    agenda: &'b Agenda<'a>,
    entry: &'a SiteEntry,
    due_at: u64,
    progress: SiteProgress<'a>,
    /// Only a site's first visit says why it is not due.
    is_first: bool,
    run: Option<Box<SiteRun<'a>>>,
    /// In a fleet, the lease under which the run was begun.
    fence: Fence,
    elsewhere_since: Option<Instant>,
}

impl<'a, 'b> Visit<'a, 'b> {
    pub fn new(crawl: &'a Crawl, agenda: &'b Agenda<'a>, turn: Turn<'a>, progress: &'a Progress) -> Self {
        let Turn { entry, due_at, is_first } = turn;
        let progress = progress.of_site(&entry.name);
        Self {
            crawl,
            agenda,
            entry,
            due_at,
            progress,
            is_first,
            run: None,
            fence: Fence::default(),
            elsewhere_since: None,
        }
    }

    pub fn next(&mut self, last: Option<Result<Response, Error>>) -> Step {
        self.fence.enforce();
        let step = self.step(last).or_else(|error| match error.downcast_ref() {
            Some(mannerly_store::Error::LeaseLost) => {
                // What the run remembers is out of date. If the site comes back, it is read again.
                self.run = None;
                self.crawl.client.keeper().leave(&self.entry.name)?;
                Ok(Step::Sleep(ASK_AGAIN))
            }
            _ => Err(error),
        });
        let step = step.unwrap_or_else(|error| {
            self.crawl.fail(error);
            // The first error is the one to report.
            let _ = self.leave(None);
            Step::Done
        });
        Fence::default().enforce();
        step
    }

    fn step(&mut self, last: Option<Result<Response, Error>>) -> Result<Step> {
        let keeper = self.crawl.client.keeper();
        if matches!(last, Some(Ok(_))) {
            self.elsewhere_since = None;
        }
        let next = match &mut self.run {
            Some(run) => run.next(last, &mut self.progress)?,
            None if self.crawl.is_stopped() => return Ok(Step::Done),
            None if monotonic() < self.due_at => {
                return Ok(Step::Sleep(Duration::from_millis(self.due_at.saturating_sub(monotonic()))));
            }
            None => match keeper.begin_run(&self.entry.name) {
                Ok(begun) => {
                    self.fence = self.crawl.database.fence(&self.entry.name)?;
                    self.fence.enforce();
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
                self.leave(None)?;
                return Ok(Step::Sleep(ASK_AGAIN));
            }
            Move::Break(Error::NotYet { why, wait, .. }) => (Some(why.to_string()), Some(wait)),
            Move::Break(Error::Stopped) => (Some(INTERRUPTED.into()), None),
            Move::Break(Error::Denied(denial)) => (Some(explain(denial, &self.entry.name)), None),
            Move::Break(error) => (Some(error.to_string()), None),
        };
        let wait = self.report(remark, wait)?;
        self.leave(wait)?;
        self.agenda.put_back(self.entry, wait)?;
        Ok(Step::Done)
    }

    fn waits_for_other_worker(&mut self) -> bool {
        self.elsewhere_since.get_or_insert_with(Instant::now).elapsed() < WAIT_FOR_OTHER_WORKER
    }

    fn leave(&mut self, wait: Option<Duration>) -> Result<()> {
        if let Some(mut run) = self.run.take() {
            let saved = run.save();
            let (keeper, site) = (self.crawl.client.keeper(), &self.entry.name);
            if wait.is_some_and(|wait| wait <= SOON) {
                keeper.leave_for_now(site)?
            } else {
                keeper.leave(site)?
            }
            saved?;
        }
        Ok(())
    }

    /// Says how the visit ended, and when the next is due.
    fn report(&mut self, remark: Option<String>, mut wait: Option<Duration>) -> Result<Option<Duration>> {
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
        if self.run.is_some() || self.is_first {
            self.progress.finish(self.run.is_some(), &remarks.join("; "));
        }
        Ok(wait)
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
