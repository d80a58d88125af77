//! One site's turn in a crawl: wait until it is due, sweep it, and leave.

mod sweep;

use std::time::{Duration, Instant};

use anyhow::Result;
use mannerly_core::{Delay, Denial, Refusal, planning};
use mannerly_std::policy::SiteEntry;
use mannerly_std::{Client, Error, Fetch, Response, Step, Task};

use super::progress::{Meter, Progress, when};
use super::{Crawl, NextVisit, millis};
use sweep::Sweep;

/// Long enough for a dead worker's lease to run out.
const WAIT_FOR_OTHER_WORKER: Duration = Duration::from_secs(90);
const ASK_AGAIN: Duration = Duration::from_secs(1);

/// What a sweep wants next.
enum Move {
    Fetch(Fetch),
    /// The run is over. The text says what it left undone.
    End(Option<String>),
    /// The run cannot go on now, and stays open.
    Break(Error),
}

pub struct Visit<'a> {
    crawl: &'a Crawl,
    entry: &'a SiteEntry,
    next_visit: NextVisit<'a>,
    meter: Meter<'a>,
    sweep: Option<Box<Sweep<'a>>>,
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
            meter: progress.meter(&entry.name),
            sweep: None,
            elsewhere_since: None,
        }
    }

    fn step(&mut self, last: Option<Result<Response, Error>>) -> Result<Step> {
        let keeper = self.crawl.client.keeper();
        if matches!(last, Some(Ok(_))) {
            self.elsewhere_since = None;
        }
        let next = match &mut self.sweep {
            Some(sweep) => sweep.next(last, &mut self.meter)?,
            None if self.crawl.is_stopped() => return Ok(Step::Done),
            None => match keeper.begin_run(&self.entry.name) {
                Ok(run) => {
                    let sweep = Box::new(Sweep::new(self.crawl, self.entry, run)?);
                    self.sweep.insert(sweep).next(None, &mut self.meter)?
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
            Move::Break(Error::Stopped) => {
                (Some("interrupted; the next crawl resumes this run".into()), None)
            }
            Move::Break(Error::Denied(denial)) => (Some(self.explain(denial)), None),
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
        if let Some(mut sweep) = self.sweep.take() {
            let saved = sweep.save();
            self.crawl.client.keeper().leave(&self.entry.name)?;
            saved?;
        }
        Ok(())
    }

    /// Says how the visit ended, and when the next is due.
    fn report(&mut self, remark: Option<String>, mut wait: Option<Duration>) -> Result<()> {
        let standing = self.crawl.client.keeper().standing(&self.entry.name)?;
        let mut remarks = Vec::from_iter(remark);
        let mut add = |remark: String, gist: String| {
            if !remarks.iter().any(|earlier| earlier.contains(&gist)) {
                remarks.push(remark);
            }
        };
        match standing.refusal {
            Some(Refusal::Deny(denial)) => add(self.explain(denial), denial.to_string()),
            Some(Refusal::Wait(due)) => wait = wait.max(Some(Duration::from_millis(due.until_ms))),
            None if standing.run.is_none() => wait = wait.or(Some(Duration::ZERO)),
            None => {}
        }
        if let Some(stop) = standing.stop {
            add(format!("stopped: {}", stop.cause), stop.cause.to_string());
        }
        remarks.extend(wait.map(|wait| format!("next due {}", when(wait))));
        self.meter.finish(self.sweep.is_some(), &remarks.join("; "));
        (self.next_visit)(&self.entry.name, wait);
        Ok(())
    }

    fn explain(&self, denial: Denial) -> String {
        let site = &self.entry.name;
        match denial {
            Denial::PrivateAddress => format!("{denial}; if it is your own, add --allow-private"),
            Denial::Held(_) | Denial::ChainHeld(_) | Denial::Suspended => {
                format!("{denial}; see `mannerly review {site}`")
            }
            _ => denial.to_string(),
        }
    }
}
