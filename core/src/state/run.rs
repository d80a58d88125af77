//! A site's present or last run, and when the next may begin.

use core::num::{NonZeroU16, NonZeroU32};

use super::saved::Bit;
use super::{Serial, Version1};
use crate::policy::{Limits, Round, Window};
use crate::time::calendar::{self, Calendar, Opening};
use crate::time::{HOUR, Instant, MINUTE, Wall};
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

/// What the schedule permits.
pub(crate) enum Due {
    Continue,
    Begin(Round, Option<Opening>),
}

/// Who wants a run, which decides how early a new one begins.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Asker {
    /// A driver that begins runs by itself gets one as soon as it is due.
    Driver,
    /// So does the first fetch after the site came into memory.
    Fetch,
    /// Any other request waits until the last run has lapsed.
    Request,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Ended,
    Open,
    /// Ended by a refusal or by errors.
    Stopped,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct RunState {
    phase: Phase,
    round: Round,
    /// The run has had no answer yet. The server counts from the first request, which may have to wait.
    start_is_provisional: bool,
    /// A run was begun or resumed since the site came into memory.
    was_entered: bool,
    /// A full run has begun, and no hold has come since.
    had_full_run: bool,
    number: u32,
    /// robots.txt counts for this run only if it was read by a later permit.
    began_after: Option<Serial>,
    /// When the run is over, even if nobody ends it.
    lapses_at: Instant,
    /// When the next full run may begin.
    due_at: Instant,
    /// The id of the window's opening that the run belongs to.
    opening: Option<NonZeroU32>,
    /// The week of the last full round in a window that was not put off.
    full_week: Option<NonZeroU16>,
}

impl RunState {
    #[inline]
    pub fn current(&self) -> Run {
        Run { number: self.number, round: self.round }
    }

    pub fn has_ever_begun(&self) -> bool {
        self.number > 0
    }

    pub fn is_under_way(&self, now: Instant) -> bool {
        self.phase == Phase::Open && now < self.lapses_at
    }

    pub fn is_stopped(&self) -> bool {
        self.phase == Phase::Stopped
    }

    #[inline]
    pub fn start_is_provisional(&self) -> bool {
        self.start_is_provisional
    }

    pub fn due_at(&self) -> Instant {
        self.due_at
    }

    /// When the run's time or window is over.
    pub fn round_ends_at(&self, limits: &Limits) -> Instant {
        if limits.windows.as_slice().is_empty() { self.due_at } else { self.lapses_at }
    }

    /// Whether a site without any run would wait no less than this one.
    pub fn is_forgettable(&self, now: Instant) -> bool {
        self.lapses_at.max(self.due_at) <= now && self.opening.is_none()
    }

    /// Whether the permit was granted in this run, and since the site came into memory.
    #[inline]
    pub fn includes(&self, permit: Serial) -> bool {
        self.began_after.is_some_and(|start| permit.is_after(start))
    }

    pub fn admit(&mut self, serial: Serial) {
        self.began_after = Some(serial);
    }

    /// Assumes the worst about a site whose record could not be read: a run that has just ended.
    pub fn assume_spent(&mut self, number: u32, now: Instant, limits: &Limits) {
        self.number = number;
        self.settle_start(now, limits);
    }

    #[inline]
    pub fn resume(&mut self) {
        self.was_entered = true;
    }

    /// Begins the next run. `forgotten` is the number that a site without any run counts on from.
    pub fn begin(&mut self, (round, opening): (Round, Option<Opening>), serial: Serial, forgotten: u32) {
        self.number = if self.has_ever_begun() { self.number } else { forgotten }.wrapping_add(1).max(1);
        (self.phase, self.round, self.began_after) = (Phase::Open, round, Some(serial));
        self.opening = opening.and_then(|opening| NonZeroU32::new(opening.id));
        self.had_full_run |= round != Round::Check;
        self.was_entered = true;
    }

    /// Counts the run's time from `now`.
    pub fn settle_start(&mut self, now: Instant, limits: &Limits) {
        self.start_is_provisional = false;
        self.lapses_at = now + limits.every_ms.max(SHORTEST_LAPSE);
        if self.round != Round::Check {
            self.due_at = now + limits.every_ms;
            self.full_week = self.opening.and_then(|id| NonZeroU16::new(calendar::week_of_opening(id.get())));
        }
    }

    /// The same until the run's first answer.
    pub fn assume_start(&mut self, now: Instant, limits: &Limits) {
        self.settle_start(now, limits);
        self.start_is_provisional = true;
    }

    /// The same after a first request that may never have arrived. If the run goes on, its next answer
    /// settles the matter. A window's run is known by its opening, and cannot be put off again and again.
    pub fn assume_start_without_answer(&mut self, now: Instant, limits: &Limits) {
        self.settle_start(now, limits);
        self.start_is_provisional = self.phase == Phase::Open && self.opening.is_none();
    }

    /// Lets a later window make good a round that has had no page. Says whether the record changed.
    pub fn put_off_round(&mut self, now: Instant) -> bool {
        let applies = self.is_full_round() && self.phase == Phase::Open && self.full_week.is_some();
        if applies {
            (self.full_week, self.due_at) = (None, now);
        }
        applies
    }

    /// Makes the next run due as if this one, which has had no request, had never begun. Says whether the
    /// record changed.
    pub fn put_off_run(&mut self, now: Instant) -> bool {
        let is_unanswered = self.phase == Phase::Open && self.start_is_provisional;
        let applies = is_unanswered && self.opening.is_none() && now < self.due_at;
        if applies {
            self.due_at = now;
        }
        applies
    }

    /// Says whether the record changed.
    pub fn delay_next(&mut self, until: Instant) -> bool {
        let is_later = until > self.due_at;
        self.due_at = self.due_at.max(until);
        is_later
    }

    #[inline]
    pub fn is_put_off_round(&self) -> bool {
        self.is_full_round() && self.full_week.is_none()
    }

    /// Says whether there was a run to end.
    pub fn end(&mut self, now: Instant, limits: &Limits) -> bool {
        let was_open = self.phase == Phase::Open;
        if was_open {
            // One that was put off counts after all, because a URL's age may be told from whole runs.
            if self.start_is_provisional && self.opening.is_none() && self.due_at <= now {
                self.assume_start(now, limits);
            }
            self.phase = Phase::Ended;
        }
        was_open
    }

    pub fn stop(&mut self) {
        self.phase = if self.has_ever_begun() { Phase::Stopped } else { Phase::Ended };
    }

    /// After a hold, change checks wait for the next full run.
    pub fn require_full_run(&mut self) {
        self.had_full_run = false;
    }

    /// The first instant from `from` on at which a site without windows may continue or begin a run.
    #[inline]
    pub fn next_by_interval(&self, from: Instant, asker: Asker) -> (Instant, Due) {
        let begins_at = match asker {
            _ if self.is_under_way(from) => return (from, Due::Continue),
            Asker::Driver => self.due_at,
            Asker::Fetch if !self.was_entered => self.due_at,
            _ => self.lapses_at,
        };
        (from.max(begins_at), Due::Begin(Round::Full, None))
    }

    /// The same for a site with windows.
    pub fn next_in_windows(
        &self,
        from: Instant,
        windows: &[Window],
        (now, wall, calendar): (Instant, Wall, &Calendar),
    ) -> Result<(Instant, Due), Refusal> {
        let open = self.opening.filter(|_| self.phase == Phase::Open);
        let is_open =
            |window: &Window| open.is_some_and(|id| calendar.is_plainly_open(*window, id.get(), wall));
        if from == now && windows.iter().any(is_open) {
            return Ok((from, Due::Continue));
        }
        let unix = |at: Instant| wall.earliest.saturating_add(at.since(now));
        let is_current = |opening: &Opening| NonZeroU32::new(opening.id) == self.opening;
        let candidates = windows.iter().filter_map(|window| {
            let round = window.round();
            let resumed = open.and_then(|_| calendar.next_opening(*window, unix(from), |_| true));
            let opening = resumed.filter(is_current).or_else(|| {
                let earliest = if round == Round::Check { from } else { from.max(self.due_at) };
                calendar.next_opening(*window, unix(earliest), |opening| match round {
                    _ if is_current(&opening) => false,
                    Round::Full => true,
                    Round::Check => self.had_full_run,
                    Round::CatchUp => {
                        NonZeroU16::new(calendar::week_of_opening(opening.id)) != self.full_week
                    }
                })
            })?;
            Some((*window, opening))
        });
        let (window, opening) = candidates.min_by_key(|(_, opening)| opening.from).ok_or(Denial::NoWindow)?;
        let at = now + opening.from.saturating_sub(wall.earliest);
        if at == now && wall.latest != wall.earliest {
            let by_latest = calendar.next_opening(window, wall.latest, |_| true);
            if by_latest != Some(Opening { from: wall.latest, ..opening }) {
                return Err(Wait::new(now + MINUTE, Delay::ClockJumped).into());
            }
        }
        Ok((at, if is_current(&opening) { Due::Continue } else { Due::Begin(window.round(), Some(opening)) }))
    }

    #[inline]
    fn is_full_round(&self) -> bool {
        self.opening.is_some() && self.round != Round::Check
    }

    pub(super) fn write(&self, record: &mut Version1<'_>, now: Instant) {
        record.set(Bit::RunOpen, self.phase == Phase::Open);
        record.set(Bit::RunStopped, self.phase == Phase::Stopped);
        record.set(Bit::StartIsProvisional, self.start_is_provisional);
        record.set(Bit::HadFullRun, self.had_full_run);
        (record.run, record.round) = (self.number, self.round);
        record.opening = self.opening.map_or(0, u32::from);
        record.full_week = self.full_week.map_or(0, u16::from);
        (record.lapses_in, record.due_in) = (self.lapses_at.since(now), self.due_at.since(now));
    }

    pub(super) fn read(record: &Version1<'_>, after: impl Fn(u64) -> Instant) -> Self {
        Self {
            phase: match (record.has(Bit::RunStopped), record.has(Bit::RunOpen)) {
                (true, _) => Phase::Stopped,
                (false, true) => Phase::Open,
                (false, false) => Phase::Ended,
            },
            round: record.round,
            start_is_provisional: record.has(Bit::StartIsProvisional),
            had_full_run: record.has(Bit::HadFullRun),
            number: record.run,
            lapses_at: after(record.lapses_in),
            due_at: after(record.due_in),
            opening: NonZeroU32::new(record.opening),
            full_week: NonZeroU16::new(record.full_week),
            ..Self::default()
        }
    }
}
