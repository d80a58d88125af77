//! Budgets and stops, which last for a run.
//!
//! A log does not say where one run ends and the next begins. So every reading that the policy permits
//! is followed, and a request is a breach only when it is one in all of them.

use mannerly_core::policy::{Limits, Round};

use super::refusals::Refusal;
use super::request::{Breach, HOUR, Place, Promise, millis};
use crate::words::size;

const MOST_READINGS: usize = 16;
/// What a server may count as sent after the client has stopped reading.
pub const BYTES_IN_FLIGHT: u64 = 16_000_000;

/// What one request takes from its run's budget.
#[derive(Debug, Clone, Copy)]
pub struct Cost {
    pub is_page: bool,
    pub bytes: u64,
}

#[derive(Debug, Clone)]
struct Run {
    /// The earliest time at which it may have begun.
    began: i64,
    first: Place,
    round: Round,
    requests: u64,
    pages: u64,
    bytes: u64,
    stopped: Option<Refusal>,
}

/// The readings of which run a site is in, from the oldest to the newest.
#[derive(Debug, Default)]
pub struct Runs(Vec<Run>);

impl Runs {
    /// A new run has certainly begun.
    pub fn begin(&mut self, first: Place, began: i64, round: Round) {
        self.0 = vec![Run::new(first, began, round)];
    }

    /// A new run may have begun between `earliest` and `latest`, if the schedule lets it.
    pub fn may_begin(&mut self, first: Place, earliest: i64, latest: i64, limits: &Limits) {
        let every = millis(limits.every_ms);
        let Some(due) = self.0.first().map(|run| run.began + every).filter(|due| *due <= latest) else {
            return;
        };
        self.0.push(Run::new(first, due.max(earliest), Round::Full));
        if self.0.len() > MOST_READINGS {
            // The merged reading is as kind as either of the two.
            let oldest = self.0.remove(0);
            self.0[0].began = oldest.began;
        }
    }

    pub fn charge(&mut self, cost: Cost, limits: &Limits) -> Option<Breach> {
        let breach = if self.0.iter().all(|run| run.fault(cost, limits).is_some()) {
            self.0.last().and_then(|run| run.fault(cost, limits))
        } else {
            self.0.retain(|run| run.fault(cost, limits).is_none());
            None
        };
        for run in &mut self.0 {
            run.requests += 1;
            run.pages += u64::from(cost.is_page);
            run.bytes = run.bytes.saturating_add(cost.bytes);
        }
        breach
    }

    pub fn stop(&mut self, refusal: Refusal) {
        self.0.iter_mut().for_each(|run| _ = run.stopped.get_or_insert(refusal));
    }
}

/// A run whose first line stands at `time` may have begun somewhat earlier, on another of the site's hosts.
pub fn earliest_start(time: i64, limits: &Limits) -> i64 {
    time - (millis(limits.every_ms) / 4).min(HOUR)
}

impl Run {
    fn new(first: Place, began: i64, round: Round) -> Self {
        Self { began, first, round, requests: 0, pages: 0, bytes: 0, stopped: None }
    }

    /// What one more request would break.
    fn fault(&self, cost: Cost, limits: &Limits) -> Option<Breach> {
        let over = |spent: String, budget: String| {
            let detail = format!("{spent} in one run, from {} on; the budget is {budget}", self.first);
            Some(Breach::new(Promise::Budget, detail))
        };
        let is_check = self.round == Round::Check;
        let requests = if is_check { limits.requests.min(limits.check_requests) } else { limits.requests };
        // A server also counts the framing of chunks.
        let most_bytes = limits.bytes.saturating_add(limits.bytes / 50);
        let bytes = self.bytes.saturating_add(cost.bytes);
        if let Some(refusal) = self.stopped {
            Some(Breach::new(Promise::Refusal, format!("the run went on after {refusal}, which ends it")))
        } else if self.requests >= requests.into() {
            over(format!("{} requests", self.requests + 1), requests.to_string())
        } else if cost.is_page && self.pages >= limits.pages.into() {
            over(format!("{} pages", self.pages + 1), limits.pages.to_string())
        } else if self.bytes > most_bytes || bytes > most_bytes.saturating_add(BYTES_IN_FLIGHT) {
            over(size(bytes), size(limits.bytes))
        } else {
            None
        }
    }
}
