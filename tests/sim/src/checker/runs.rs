//! Runs, their budgets, and repeated requests for one address.
//!
//! A shop is not told where a run begins. With windows, each opening is a run. Without them, a run
//! begins with the first request for robots.txt once `every` has passed. If the last run may still
//! have been going then, the shop cannot know which of the next such requests is the real beginning,
//! and gives the crawler the benefit of the doubt until that run has surely lapsed.

use mannerly_core::Kind;
use mannerly_core::policy::{Conditional, Round};

use super::schedule::{Opening, Week};
use super::{Answer, Checker, Hit, Verdict, ensure};
use crate::event::Close;
use crate::{DAY, HOUR};

/// The documented time after which a run is over, if `every` is shorter.
const SHORTEST_LAPSE: u64 = 12 * HOUR;
/// Each body that is too large is read one byte past its allowance.
const SPARE_BYTES: u64 = 64;

#[derive(Debug, Clone, Default)]
pub(super) struct Run {
    pub number: u32,
    pub surely_began_at: u64,
    pub opening: Option<Opening>,
    pub is_stopped: bool,
    /// The requests besides robots.txt.
    pub served: u64,
    requests: u32,
    pages: u32,
    pub bytes: u64,
    next_due_at: u64,
    lapses_at: Option<u64>,
    /// A restart without a clock puts the lapse off, and shows as a request for robots.txt.
    lapses_at_latest: u64,
    /// While the beginning is in doubt: when the run before has surely lapsed.
    doubt_until: Option<u64>,
    /// The week and the start of the last full round that fetched a page.
    last_sweep: Option<(Week, u64)>,
}

impl Run {
    fn renew(&mut self) {
        (self.number, self.served) = (self.number + 1, 0);
        (self.requests, self.pages, self.bytes, self.is_stopped, self.lapses_at) = (0, 0, 0, false, None);
    }

    fn round(&self) -> Round {
        self.opening.map_or(Round::Full, Opening::round)
    }

    fn enter_by_interval(&mut self, hit: Hit<'_>, every: u64) -> Verdict {
        if hit.resource.is_robots() && hit.at >= self.next_due_at {
            self.doubt_until = self.lapses_at.filter(|lapses_at| hit.at < *lapses_at);
            self.surely_began_at = if self.doubt_until.is_none() { hit.at } else { self.surely_began_at };
            self.next_due_at = hit.at + every;
            self.renew();
        } else if hit.resource.is_robots() && self.doubt_until.is_some() {
            self.doubt_until.take_if(|until| hit.at >= *until);
            self.renew();
        }
        let lapsed = self
            .lapses_at
            .is_some_and(|lapses_at| hit.at > lapses_at.max(self.lapses_at_latest) + super::SENDING);
        ensure(!lapsed, "a run that began without robots.txt")
    }

    fn enter_by_window(&mut self, hit: Hit<'_>, opening: Opening, every: u64) -> Verdict {
        if self.opening != Some(opening) {
            (self.opening, self.surely_began_at) = (Some(opening), hit.at);
            self.renew();
            if let Some((week, began_at)) = self.last_sweep.filter(|_| opening.round() != Round::Check) {
                ensure(hit.at >= began_at + every, "a run before it is due")?;
                ensure(opening.round() != Round::CatchUp || week != opening.week(), "nothing to catch up")?;
            }
        }
        if hit.resource.is_page() && opening.round() != Round::Check {
            self.last_sweep = Some((opening.week(), self.surely_began_at));
        }
        Ok(())
    }
}

/// The requests for one address.
#[derive(Debug, Clone, Default)]
pub(super) struct Visits {
    run: u32,
    /// Latest first; 0 for none.
    times: [u64; 4],
    has_validators: bool,
}

impl Checker<'_> {
    pub(super) fn request_budget(&self, shop: usize, round: Round) -> u32 {
        let limits = &self.policy.limits;
        let requests = self.world.sites[shop].tightened.map_or(limits.requests, |(_, requests)| requests);
        if round == Round::Check { requests.min(limits.check_requests) } else { requests }
    }

    pub(super) fn check_run(&mut self, hit: Hit<'_>, conditional: bool) -> Verdict {
        let limits = &self.policy.limits;
        let opening = match self.schedule.windows.is_empty() {
            true => None,
            false => Some(self.schedule.opening(hit.at).ok_or("outside the windows")?),
        };
        let Some(owner) = hit.resource.owner else { return Ok(()) };
        match opening {
            Some(opening) => self.runs[owner].enter_by_window(hit, opening, limits.every_ms)?,
            None => self.runs[owner].enter_by_interval(hit, limits.every_ms)?,
        }
        let budget = self.request_budget(owner, self.runs[owner].round());
        let run = &mut self.runs[owner];
        run.requests += 1;
        run.served += u64::from(!hit.resource.is_robots());
        run.pages += u32::from(hit.resource.is_page());
        ensure(run.requests <= budget, "over the request budget")?;
        ensure(run.pages <= limits.pages, "over the page budget")?;
        ensure(
            hit.resource.kind != Kind::Probe || run.requests <= limits.probe_requests,
            "over the probe budget",
        )?;
        ensure(
            run.round() != Round::Check || conditional || hit.resource.is_robots(),
            "a full fetch in a check",
        )
    }

    pub(super) fn charge_answer(&mut self, hit: Hit<'_>, answer: Answer<'_>) -> Verdict {
        let (limits, reply) = (&self.policy.limits, answer.reply);
        let is_plain = reply.status == 200 && reply.challenge.is_none() && reply.size > 0;
        self.visits[hit.id].has_validators |= is_plain && answer.close == Close::Complete;
        let Some(run) = hit.resource.owner.map(|owner| &mut self.runs[owner]) else { return Ok(()) };
        if answer.close != Close::Reset {
            let lapses_at = hit.at + limits.every_ms.max(SHORTEST_LAPSE);
            run.lapses_at.get_or_insert(lapses_at);
            if hit.resource.is_robots() {
                run.lapses_at_latest = lapses_at;
            }
        }
        run.bytes += answer.bytes;
        ensure(run.bytes <= limits.bytes.saturating_add(SPARE_BYTES), "over the byte budget")
    }

    pub(super) fn check_revisit(&mut self, hit: Hit<'_>, conditional: bool) -> Verdict {
        let limits = &self.policy.limits;
        let run = hit.resource.owner.map_or(0, |owner| self.runs[owner].number);
        let visits = &mut self.visits[hit.id];
        let last = visits.times[0];
        ensure(!limits.once_per_run || visits.run != run, "twice in one run")?;
        ensure(hit.at - last >= limits.revisit_after_ms, "again too soon")?;
        let today = visits.times.iter().filter(|time| hit.at - **time < DAY).count();
        ensure(limits.per_day == 0 || today < usize::from(limits.per_day), "too often in a day")?;
        let must_be_conditional = || match limits.conditional {
            Conditional::Always => true,
            Conditional::SameWeek => self.schedule.week(last) == self.schedule.week(hit.at),
            _ => false,
        };
        ensure(conditional || !visits.has_validators || !must_be_conditional(), "not conditional")?;
        visits.times.rotate_right(1);
        (visits.times[0], visits.run) = (hit.at, run);
        Ok(())
    }
}
