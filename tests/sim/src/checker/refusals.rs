//! What the crawler owes a site that refused it, failed or opted out.

use mannerly_core::Cause;
use mannerly_core::policy::Reaction;

use super::schedule::Opening;
use super::{Answer, Checker, Hit, SENDING, Verdict, ensure};
use crate::event::{Challenge, Close, Event, RetryAfter};
use crate::{DAY, SECOND};

#[derive(Debug, Clone, Default)]
pub(super) struct Stops {
    pub is_held: bool,
    opted_out_at: Option<u64>,
    quiet_until: u64,
    errors: u8,
    /// A request to it, or for it, has arrived and had no whole answer.
    has_failed: bool,
    throttles: u32,
    /// The other host that refused this shop, in which of its runs, and until when.
    shut_out: Option<(usize, u32, u64)>,
    /// For a chain: the round that an error ended.
    ended_round: Option<Opening>,
}

impl Stops {
    pub fn take_note(&mut self, at: u64, event: Event<'_>) {
        match event {
            Event::Reviewed(_) => self.is_held = false,
            Event::OptedOut(_) => self.opted_out_at = self.opted_out_at.or(Some(at)),
            _ => self.opted_out_at = None,
        }
    }

    fn keep_quiet_until(&mut self, time: u64) {
        self.quiet_until = self.quiet_until.max(time);
    }
}

/// What an answer says.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Meaning {
    Challenge,
    Throttle,
    Forbidden,
    Error,
    Other,
}

impl Checker<'_> {
    pub(super) fn check_stops(&mut self, hit: Hit<'_>) -> Verdict {
        ensure(hit.at >= self.stops[hit.site].quiet_until, "while it should stay away")?;
        for site in [hit.site].into_iter().chain(hit.resource.owner) {
            let stops = &self.stops[site];
            ensure(stops.opted_out_at.is_none_or(|since| hit.at <= since + SENDING), "after an opt-out")?;
            ensure(!stops.is_held, "while held for review")?;
            if let Some(chain) = self.world.sites[site].chain.map(|chain| &self.stops[chain]) {
                ensure(!chain.is_held, "while its chain is held")?;
                let ended = chain.ended_round.is_some() && chain.ended_round == self.schedule.opening(hit.at);
                ensure(!ended, "in a round that ended for its chain")?;
            }
        }
        let Some(owner) = hit.resource.owner else { return Ok(()) };
        let run = &self.runs[owner];
        ensure(!run.is_stopped, "in a run that was stopped")?;
        let refused = |(site, number, until)| site == hit.site && (number == run.number || hit.at < until);
        ensure(!self.stops[owner].shut_out.is_some_and(refused), "to a host that refused this shop")
    }

    /// A healthy shop answers every request that it sees, so whatever stops it was not its doing.
    pub(super) fn check_blame(&self, site: usize, cause: Cause) -> Verdict {
        let is_earned = match cause {
            _ if self.world.sites[site].faults == 0 => false,
            Cause::NoConnection | Cause::NotSent => false,
            // A shop also answers for the hosts that it links to, whose robots.txt is read on its behalf.
            Cause::NoAnswer => self.world.sites[site]
                .links
                .iter()
                .any(|link| self.stops[self.world.site_of(*link)].has_failed),
            _ => true,
        };
        ensure(is_earned, "blamed for a request that it never saw")
    }

    pub(super) fn note_refusal(&mut self, hit: Hit<'_>, answer: Answer<'_>) {
        for site in [hit.site].into_iter().chain(hit.resource.owner) {
            self.stops[site].has_failed |= matches!(answer.close, Close::Failed | Close::Reset);
        }
        let (limits, reply, meaning) = (&self.policy.limits, answer.reply, self.meaning(answer));
        let stops = &mut self.stops[hit.site];
        if answer.close == Close::Reset {
            (stops.errors, stops.throttles) = (0, 0);
            return;
        }
        match reply.retry_after {
            Some(RetryAfter::Seconds(seconds)) => stops.keep_quiet_until(hit.at + seconds * SECOND),
            Some(RetryAfter::Date(date)) => stops.keep_quiet_until(date),
            None if meaning == Meaning::Throttle => {
                stops.keep_quiet_until(hit.at + (limits.backoff_ms << stops.throttles.min(16)).min(DAY));
            }
            None => {}
        }
        if meaning == Meaning::Throttle {
            stops.throttles += 1;
        } else if matches!(reply.status, 200 | 304) && !hit.resource.is_robots() {
            stops.throttles = 0;
        }
        let was_server_error = meaning == Meaning::Error && reply.status >= 500 && answer.head_at.is_some();
        if was_server_error && hit.resource.is_robots() {
            stops.keep_quiet_until(hit.at + limits.robots_error_pause_ms);
        }
        stops.errors = if meaning == Meaning::Error { stops.errors.saturating_add(1) } else { 0 };

        let is_one_too_many = stops.errors >= limits.error_limit;
        match meaning {
            Meaning::Challenge => self.expect(hit, limits.on_challenge, true),
            Meaning::Throttle => self.expect(hit, limits.on_throttle, true),
            Meaning::Forbidden => self.expect(hit, limits.on_forbidden, false),
            Meaning::Error if is_one_too_many => self.expect(hit, limits.on_errors, true),
            _ => {}
        }
        let is_missing = matches!(reply.status, 404 | 410) || reply.status == 200 && reply.size == 0;
        let is_amiss = meaning != Meaning::Other
            || answer.close == Close::Cut && reply.status == 200
            || is_missing && !hit.resource.is_robots();
        if let Some(owner) = hit.resource.owner.filter(|_| is_amiss && limits.any_error_holds) {
            (self.stops[owner].is_held, self.runs[owner].is_stopped) = (true, true);
            if let Some(chain) = self.world.sites[owner].chain {
                (self.stops[chain].is_held, self.stops[chain].ended_round) = (true, self.runs[owner].opening);
            }
        }
    }

    fn meaning(&self, answer: Answer<'_>) -> Meaning {
        let reply = answer.reply;
        match (reply.status, reply.challenge) {
            _ if answer.head_at.is_none() => Meaning::Error,
            (_, Some(Challenge::Header)) => Meaning::Challenge,
            (_, Some(Challenge::Body)) if answer.close == Close::Complete => Meaning::Challenge,
            (429 | 430, _) => Meaning::Throttle,
            (503, _) if reply.retry_after.is_some() || self.policy.limits.throttle_on_503 => {
                Meaning::Throttle
            }
            (401 | 403, _) => Meaning::Forbidden,
            (500.., _) => Meaning::Error,
            _ if answer.close == Close::Failed => Meaning::Error,
            _ => Meaning::Other,
        }
    }

    /// `binds_all` says that a shared host's refusal is about every shop's requests.
    fn expect(&mut self, hit: Hit<'_>, reaction: Reaction, binds_all: bool) {
        let until = match reaction {
            Reaction::Pause => return,
            Reaction::Away(time) => hit.at + time,
            _ => hit.at,
        };
        if binds_all || hit.resource.owner == Some(hit.site) {
            self.runs[hit.site].is_stopped = true;
            self.stops[hit.site].keep_quiet_until(until);
            self.stops[hit.site].is_held |= reaction == Reaction::Hold;
        }
        if let Some(owner) = hit.resource.owner.filter(|owner| *owner != hit.site) {
            self.stops[owner].shut_out = Some((hit.site, self.runs[owner].number, until));
        }
    }
}
