//! One site's runs, hours and refusals, request by request.

use jiff::tz::TimeZone;
use mannerly_core::Kind;
use mannerly_core::policy::{Limits, Reaction, Round};

use super::gaps::Pace;
use super::hours::{self, Hours, Opening};
use super::refusals::{Errors, Refusal};
use super::request::{Breach, HOUR, MINUTE, Place, Promise, Request, SECOND, millis};
use super::runs::{self, BYTES_IN_FLIGHT, Cost, Runs};
use crate::words::duration;

/// After this long, what we remember of errors and of robots.txt may belong to another run.
const LONG_SILENCE: i64 = HOUR;
/// A run that nobody ends may be resumed for at least this long.
const SHORTEST_LAPSE: i64 = 12 * HOUR;

pub struct Context<'a> {
    pub limits: &'a Limits,
    pub zone: &'a TimeZone,
    /// The time of the log's first line, whoever sent it.
    pub log_began: i64,
}

#[derive(Default)]
pub struct Site {
    pub pace: Pace,
    /// The times of its first and latest requests.
    seen: Option<(i64, i64)>,
    runs: Runs,
    /// The number and start of the run that the receipts are in.
    numbered_run: Option<(u32, i64)>,
    opening: Option<Opening>,
    swept_week: Option<i64>,
    errors: Errors,
    away: Option<(i64, u64, Refusal)>,
    is_held: bool,
    /// How often a run began after a hold, which only a review permits.
    pub returns_after_hold: u64,
    shows_robots: bool,
    follows_robots: bool,
    robots: Robots,
}

#[derive(Default, Clone, Copy, PartialEq, Eq)]
enum Robots {
    #[default]
    Unknown,
    Read,
    Unreadable(Place),
}

impl Site {
    /// Whether this asks for robots.txt, or follows its redirect.
    pub fn asks_robots(&self, request: &Request) -> bool {
        match &request.receipt {
            Some(receipt) => receipt.kind.is_none(),
            None => request.is_robots_txt() || self.follows_robots,
        }
    }

    /// Judges a request that this site pays for.
    pub fn judge(&mut self, request: &Request, context: &Context<'_>, breaches: &mut Vec<Breach>) {
        let is_robots = self.asks_robots(request);
        if self.silence(request) >= LONG_SILENCE {
            (self.errors, self.robots) = Default::default();
        }
        let cost = cost(request, is_robots, context.limits);
        let is_in_run = if context.limits.windows.as_slice().is_empty() {
            breaches.extend(self.enter_by_time(request, context));
            true
        } else {
            self.enter_by_window(request, cost, context).unwrap_or_else(|breach| {
                breaches.push(breach);
                false
            })
        };
        let spent = is_in_run.then(|| self.runs.charge(cost, context.limits)).flatten();
        let refused = self.check_away(request).or_else(|| self.check_robots_read(request, is_robots));
        let is_stopped = spent.as_ref().is_some_and(|breach| breach.promise == Promise::Refusal);
        if is_in_run && !is_stopped && std::mem::take(&mut self.is_held) {
            self.returns_after_hold += 1;
        }
        breaches.extend(spent.filter(|_| !is_stopped || refused.is_none()));
        breaches.extend(refused);

        self.seen = Some((self.seen.map_or(request.time, |(first, _)| first), request.time));
        // Another site's refusal ends only the requests to that site.
        if request.receipt.as_ref().is_none_or(|receipt| receipt.owner == request.site) {
            self.note_answer(request, is_robots, is_in_run, context.limits);
        }
    }

    fn silence(&self, request: &Request) -> i64 {
        self.seen.map_or(i64::MAX, |(_, latest)| request.time - latest)
    }

    fn enter_by_time(&mut self, request: &Request, context: &Context<'_>) -> Option<Breach> {
        let (limits, time) = (context.limits, request.time);
        let every = millis(limits.every_ms);
        if let Some(receipt) = &request.receipt {
            if self.numbered_run.is_some_and(|(number, _)| number == receipt.run) {
                return None;
            }
            self.runs.begin(request.place, time, Round::Full);
            // A run begins with robots.txt, so without that its start is not among these receipts.
            let began = if request.is_robots_txt() { time } else { time - every };
            let since = time - self.numbered_run.replace((receipt.run, began))?.1;
            let (passed, promised) = (duration(since.unsigned_abs()), duration(limits.every_ms));
            let detail = format!("a new run {passed} after the last began; the promise is {promised}");
            return (0..every).contains(&since).then(|| Breach::new(Promise::Hours, detail));
        }
        let Some((first, _)) = self.seen else {
            let may_be_resumed = time - context.log_began < every.max(SHORTEST_LAPSE);
            let is_start = request.is_robots_txt() && !may_be_resumed;
            let began = if is_start { runs::earliest_start(time, limits) } else { time - every };
            self.runs.begin(request.place, began, Round::Full);
            return None;
        };
        // Every run begins with robots.txt, but many servers do not log it, and a cache may answer for it.
        let may_be_hidden = match self.shows_robots {
            true => self.silence(request) >= LONG_SILENCE,
            false => {
                self.silence(request) >= 5 * MINUTE || runs::earliest_start(first + every, limits) <= time
            }
        };
        let earliest = match request.is_robots_txt() {
            true => runs::earliest_start(time, limits),
            false if may_be_hidden => time - self.silence(request),
            false => return None,
        };
        self.runs.may_begin(request.place, earliest, time + SECOND, limits);
        None
    }

    /// Says whether the request certainly belongs to the run of `self.opening`.
    fn enter_by_window(
        &mut self,
        request: &Request,
        cost: Cost,
        context: &Context<'_>,
    ) -> Result<bool, Breach> {
        let limits = context.limits;
        let is_download = request.may_be_download() || !limits.kinds.contains(Kind::Page);
        let deadline = if is_download { limits.download_deadline_ms } else { limits.page_deadline_ms };
        // nginx stamps the end, so the request began up to its deadline earlier, but after the one before.
        let longest = if request.receipt.is_some() { 0 } else { millis(deadline).min(24 * HOUR) + SECOND };
        let earliest = request.time - longest.min(self.silence(request)).max(0);
        let latest = request.time + request.resolution() - 1;
        let local = || hours::local_time(context.zone, request.time);
        let opening = match hours::find(limits.windows.as_slice(), context.zone, earliest, latest) {
            Hours::Closed => {
                return Err(Breach::new(
                    Promise::Hours,
                    format!("{} local time is outside every window", local()),
                ));
            }
            Hours::Either => return Ok(false),
            Hours::Open(opening) => opening,
        };
        if opening.round == Round::CatchUp && self.swept_week == Some(opening.week()) {
            let detail = format!("{} local time is for catching up, but this week had its round", local());
            return Err(Breach::new(Promise::Hours, detail));
        }
        if opening.round == Round::Full && cost.is_page {
            self.swept_week = Some(opening.week());
        }
        if self.opening.replace(opening) != Some(opening) {
            self.runs.begin(request.place, request.time, opening.round);
            (self.errors, self.robots) = Default::default();
        }
        Ok(true)
    }

    fn check_away(&self, request: &Request) -> Option<Breach> {
        let (since, time, refusal) = self.away?;
        let passed = request.time - since;
        (passed + request.resolution() <= millis(time)).then(|| {
            let (passed, promised) = (duration(passed.unsigned_abs()), duration(time));
            Breach::new(Promise::Refusal, format!("{passed} after {refusal}; the promise is {promised} away"))
        })
    }

    fn check_robots_read(&self, request: &Request, is_robots: bool) -> Option<Breach> {
        match self.robots {
            // Receipts span origins, each with its own robots.txt.
            Robots::Unreadable(place) if !is_robots && request.receipt.is_none() => {
                Some(Breach::new(Promise::Refusal, format!("robots.txt could not be read at {place}")))
            }
            _ => None,
        }
    }

    fn note_answer(&mut self, request: &Request, is_robots: bool, is_in_run: bool, limits: &Limits) {
        let status = request.status.unwrap_or(0);
        self.shows_robots |= is_robots;
        self.follows_robots = is_robots && matches!(status, 301..=303 | 307 | 308);
        if is_robots {
            // Once one has been read, a failure may be that of another origin.
            let failed = matches!(status, 401 | 403 | 429 | 500..) && self.robots != Robots::Read;
            self.robots = if failed { Robots::Unreadable(request.place) } else { Robots::Read };
        }
        let Some(refusal) = self.errors.refusal(request, is_robots, limits) else { return };
        if is_in_run {
            self.runs.stop(refusal);
        }
        match refusal.reaction {
            Reaction::Away(time) => self.away = Some((request.time, time, refusal)),
            reaction => self.is_held |= reaction == Reaction::Hold,
        }
    }
}

/// The least that a request can have cost.
fn cost(request: &Request, is_robots: bool, limits: &Limits) -> Cost {
    if let Some(receipt) = &request.receipt {
        let is_page = matches!(receipt.kind, Some(Kind::Page | Kind::Feed | Kind::Data | Kind::Document));
        return Cost { is_page, bytes: request.bytes };
    }
    let permits = |kind| limits.kinds.contains(kind);
    let was_read = request.status == Some(200) && !is_robots;
    // A probe asks for the first page of a feed, never for a later one.
    let may_be_probe = permits(Kind::Probe) && !request.path.contains("page=");
    let may_be_other = permits(Kind::Sitemap) && request.may_be_sitemap()
        || permits(Kind::Image) && request.may_be_image()
        || may_be_probe;
    let may_be_cut_off = (limits.page_bytes..limits.page_bytes.saturating_add(BYTES_IN_FLIGHT))
        .contains(&request.bytes)
        && !request.may_be_sitemap()
        && permits(Kind::Page);
    let bytes = if may_be_cut_off { limits.page_bytes } else { request.bytes };
    Cost { is_page: was_read && !may_be_other, bytes: if was_read { bytes } else { 0 } }
}
