//! When a run begins and ends.

use super::Turn;
use crate::policy::{Limits, Round, Window};
use crate::store::{Flag, Site, Store};
use crate::time::calendar::{self, Opening};
use crate::time::{HOUR, MINUTE, SECOND};
use crate::{Delay, Denial, Refusal, Wait};

/// A run that nobody ends lasts `every`, but at least this long. Otherwise a short `every` would
/// renew a budget while it is being spent.
const SHORTEST_LAPSE: u64 = 12 * HOUR;

/// A run that is under way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Run {
    /// Tells this run from the site's others.
    pub number: u32,
    /// What kind of run it is.
    pub round: Round,
}

/// What the schedule permits now.
pub(super) enum Due {
    Continue,
    Begin(Round, Option<Opening>),
}

impl Site {
    /// Counts the run's time from `now`.
    pub(super) fn anchor_run(&mut self, now: u64, limits: &Limits) {
        self.set(Flag::RunUnanchored, false);
        self.run_lapses_at = now.saturating_add(limits.every_ms.max(SHORTEST_LAPSE));
        if self.round != Round::Check {
            self.due_at = now.saturating_add(limits.every_ms);
            self.full_week = calendar::week_of_opening(self.opening);
        }
    }

    /// The same after a first request that may never have arrived. If the run goes on, its next answer
    /// settles the matter. A window's run is known by its opening, and cannot be put off again and again.
    pub(super) fn anchor_run_without_answer(&mut self, now: u64, limits: &Limits) {
        self.anchor_run(now, limits);
        self.set(Flag::RunUnanchored, self.is(Flag::RunOpen) && self.opening == 0);
    }

    /// Lets a later window make good a round that was held before its first page.
    pub(super) fn put_off_round(&mut self, now: u64) {
        if self.is_full_round() && self.is(Flag::RunOpen) && self.pages == 0 {
            (self.full_week, self.due_at) = (0, now);
        }
    }

    #[inline]
    fn is_full_round(&self) -> bool {
        self.opening != 0 && self.round != Round::Check
    }
}

impl<S: Store> Turn<'_, S> {
    pub(super) fn begin_run(&mut self, id: u32) -> Result<Run, Refusal> {
        let mut own = None;
        let limits = self.limits(id, &mut own);
        // A lost permit may have to hold the chain.
        self.chain(id)?;
        self.expire_lost_permit(id, limits);
        let due = self.next_visit(id, limits)?;
        self.enter(id, due, limits);
        let site = self.store.site(id);
        Ok(Run { number: site.run, round: site.round })
    }

    /// What a driver that begins runs itself may do now, or why it may not.
    pub(super) fn next_visit(&self, id: u32, limits: &Limits) -> Result<Due, Refusal> {
        self.check_stops(id)?;
        self.check_owner(id, self.chain(id)?, limits, true)
    }

    /// Whether the owner is in a run or may begin one. `asked` says that the driver asks for a run.
    #[inline]
    pub(super) fn check_owner(
        &self,
        id: u32,
        chain: Option<u32>,
        limits: &Limits,
        asked: bool,
    ) -> Result<Due, Refusal> {
        let site = self.store.site(id);
        let mut paused = site;
        if let Some(chain) = chain.map(|chain| self.store.site(chain)) {
            if chain.is(Flag::Held) {
                return Err(Denial::ChainHeld(chain.cause()).into());
            }
            paused = if chain.paused_until > site.paused_until { chain } else { site };
        }
        let from = self.now.max(paused.paused_until);
        let windows = limits.windows.as_slice();
        let (at, due) = if !windows.is_empty() {
            self.next_in_windows(site, windows, from)?
        } else if site.is(Flag::RunOpen) && from < site.run_lapses_at {
            (from, Due::Continue)
        } else {
            (from.max(if asked { site.due_at } else { site.run_lapses_at }), Due::Begin(Round::Full, None))
        };
        if at <= self.now {
            return Ok(due);
        }
        let why = match due {
            _ if from > self.now && (at == from || asked) => Delay::Paused(paused.cause()),
            _ if site.is(Flag::RunStopped) && !asked => return Err(Denial::RunStopped(site.cause()).into()),
            Due::Begin(_, None) => Delay::NotDue,
            _ => Delay::WindowClosed,
        };
        Err(Refusal::Wait(Wait { until_ms: at, why }))
    }

    /// The first instant from `from` on at which a window lets the site continue or begin a run.
    fn next_in_windows(&self, site: &Site, windows: &[Window], from: u64) -> Result<(u64, Due), Refusal> {
        let wall = self.wall.ok_or(Denial::NoClock)?;
        let calendar = &self.shared.calendar;
        let is_open = |window: &Window| calendar.is_plainly_open(*window, site.opening, wall);
        if site.is(Flag::RunOpen) && from == self.now && windows.iter().any(is_open) {
            return Ok((from, Due::Continue));
        }
        let unix = |at: u64| wall.earliest.saturating_add(at.saturating_sub(self.now));
        let candidates = windows.iter().filter_map(|window| {
            let round = window.round();
            let is_current = |opening: Opening| opening.id == site.opening;
            let resumed =
                || calendar.next_opening(*window, unix(from), |_| true).filter(|next| is_current(*next));
            let opening = site.is(Flag::RunOpen).then(resumed).flatten().or_else(|| {
                let earliest = if round == Round::Check { from } else { from.max(site.due_at) };
                calendar.next_opening(*window, unix(earliest), |opening| match round {
                    _ if is_current(opening) => false,
                    Round::Full => true,
                    Round::Check => site.is(Flag::Swept),
                    Round::CatchUp => calendar::week_of_opening(opening.id) != site.full_week,
                })
            })?;
            Some((*window, opening))
        });
        let (window, opening) = candidates.min_by_key(|(_, opening)| opening.from).ok_or(Denial::NoWindow)?;
        let at = self.now.saturating_add(opening.from.saturating_sub(wall.earliest));
        if at == self.now && wall.latest != wall.earliest {
            let by_latest = calendar.next_opening(window, wall.latest, |_| true);
            if by_latest != Some(Opening { from: wall.latest, ..opening }) {
                return Err(Refusal::Wait(Wait {
                    until_ms: at.saturating_add(MINUTE),
                    why: Delay::ClockJumped,
                }));
            }
        }
        Ok((
            at,
            if opening.id == site.opening {
                Due::Continue
            } else {
                Due::Begin(window.round(), Some(opening))
            },
        ))
    }

    #[inline]
    pub(super) fn enter(&mut self, id: u32, due: Due, limits: &Limits) {
        let site = self.store.site_mut(id);
        match due {
            Due::Begin(round, opening) => self.start(id, round, opening, limits),
            // A round that was put off takes place after all.
            Due::Continue if site.is_full_round() && site.full_week == 0 => {
                site.anchor_run(self.now, limits);
                self.changed(id);
            }
            Due::Continue => {}
        }
    }

    fn start(&mut self, id: u32, round: Round, opening: Option<Opening>, limits: &Limits) {
        let site = self.store.site_mut(id);
        let last = if site.run == 0 { self.shared.forgotten_run } else { site.run };
        site.run = last.wrapping_add(1).max(1);
        site.run_serial = self.shared.serial;
        site.round = round;
        site.opening = opening.map_or(0, |opening| opening.id);
        (site.requests, site.pages, site.bytes, site.reserved_requests, site.reserved_bytes) =
            (0, 0, 0, 0, 0);
        if round != Round::Check {
            site.set(Flag::Swept, true);
        }
        if u64::from(site.shut_out_until) * SECOND <= self.now {
            site.shut_out = [0; 2];
            site.set(Flag::ShutOutOfAll, false);
        }
        site.anchor_run(self.now, limits);
        // The server counts from the first request, which may have to wait for its turn.
        site.set(Flag::RunUnanchored, true);
        site.set(Flag::RunOpen, true);
        site.set(Flag::RunStopped, false);
        self.changed(id);
    }

    pub(super) fn end_run(&mut self, id: u32) {
        if self.store.site(id).is(Flag::RunOpen) {
            self.store.site_mut(id).set(Flag::RunOpen, false);
            self.changed(id);
        }
        self.unreserve(id);
    }
}
