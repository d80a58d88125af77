//! Whether healthy shops got what the policy permits. Downtime and wrong clocks excuse nothing.

use mannerly_core::policy::Round;

use super::{Answer, Checker, Hit};
use crate::HOUR;
use crate::event::Close;

impl Checker<'_> {
    /// A response that a crash cut off counts as its whole size cap. If that was all of the run's
    /// remaining bytes, the policy permits nothing more in this run.
    pub(super) fn note_forfeit(&mut self, hit: Hit<'_>, answer: Answer<'_>) {
        let (limits, run) = (&self.policy.limits, &self.runs[hit.site]);
        let took_all = run.bytes + hit.resource.caps(limits).0 >= limits.bytes;
        if answer.close == Close::Reset && took_all && self.world.sites[hit.site].faults == 0 {
            self.forfeited[hit.site] += self.permitted(hit.site, Round::Full).saturating_sub(run.served);
        }
    }

    pub(super) fn least_progress(&self) -> f64 {
        let rounds = self.permitted_rounds();
        let healthy = (0..self.world.shops).filter(|shop| self.world.sites[*shop].faults == 0);
        let progress = |shop: usize| {
            let permitted =
                rounds.iter().map(|(round, count)| count * self.permitted(shop, *round)).sum::<u64>()
                    - self.forfeited[shop];
            self.served[shop] as f64 / permitted as f64
        };
        healthy.map(progress).fold(f64::INFINITY, f64::min)
    }

    /// How many full rounds and checks the schedule has room for.
    fn permitted_rounds(&self) -> [(Round, u64); 2] {
        let (start, end) = (self.world.start, self.world.end);
        if self.schedule.windows.is_empty() {
            return [(Round::Full, (end - start).div_ceil(self.policy.limits.every_ms)), (Round::Check, 0)];
        }
        let hours = (start..end).step_by(HOUR as usize);
        let mut openings: Vec<_> = hours.filter_map(|at| self.schedule.find_opening(at)).collect();
        openings.dedup();
        let rounds = openings.iter().map(|opening| opening.round()).skip_while(|round| *round != Round::Full);
        [Round::Full, Round::Check]
            .map(|round| (round, rounds.clone().filter(|other| *other == round).count() as u64))
    }

    /// The requests of one run, besides robots.txt.
    fn permitted(&self, shop: usize, round: Round) -> u64 {
        let links = self.world.sites[shop].links.iter().map(|link| &self.world.resources[*link]);
        let open =
            links.filter(|link| self.check_scope(link).is_ok() && self.robots.files[0].allows(&link.path));
        let (pages, others): (Vec<_>, Vec<_>) = open.partition(|link| link.is_page());
        let wanted = (pages.len() as u32).min(self.policy.limits.pages) + others.len() as u32;
        wanted.min(self.request_budget(shop, round) - 1).into()
    }
}
