//! Refusals, holds and opt-outs.

use super::Turn;
use crate::policy::{Limits, Reaction};
use crate::store::{Flag, Site, Store};
use crate::time::{DAY, seconds};
use crate::{Cause, Denial, seal};

/// What a driver or the operator tells the gate about a site. Giving one twice changes nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Command {
    /// The pass over the site is done. Leave this out for a run that is to be resumed.
    EndRun,
    /// Hands back the budget that was reserved ahead, as [`Gate::rest`](crate::Gate::rest) does for all.
    Rest,
    /// The site opted out.
    OptOut,
    /// The site opted in again.
    OptIn,
    /// Send nothing for now, because someone asked to opt the site out.
    Suspend,
    /// Ends a suspension.
    Resume,
    /// The operator reviewed the hold with this [`Standing::hold`](crate::Standing::hold) number, and
    /// lifts it. A later hold has another number, so it is never lifted unseen.
    Release(u32),
}

/// A reason to stop, as the server gave it.
#[derive(Clone, Copy)]
pub(super) struct Incident {
    pub cause: Cause,
    pub status: u16,
    pub retry_after: Option<u64>,
}

impl Incident {
    pub const fn new(cause: Cause) -> Self {
        Self { cause, status: 0, retry_after: None }
    }
}

impl<S: Store> Turn<'_, S> {
    pub(super) fn command(&mut self, id: u32, command: Command) {
        let (flag, on) = match command {
            Command::EndRun => return self.end_run(id),
            Command::Rest => return self.unreserve(id),
            Command::OptOut => (Flag::OptedOut, true),
            Command::OptIn => (Flag::OptedOut, false),
            Command::Suspend => (Flag::Suspended, true),
            Command::Resume => (Flag::Suspended, false),
            Command::Release(hold) if hold == self.store.site(id).hold_id => (Flag::Held, false),
            Command::Release(_) => return,
        };
        let today = self.unix_seconds();
        let site = self.store.site_mut(id);
        if site.is(flag) != on {
            site.set(flag, on);
            if command == Command::OptOut {
                site.opted_out_since = today;
            }
            self.changed(id);
        }
    }

    fn unix_seconds(&self) -> u32 {
        self.wall.map_or(0, |wall| seconds(wall.latest))
    }

    /// The stops that only the operator lifts.
    #[inline]
    pub(super) fn check_stops(&self, id: u32) -> Result<(), Denial> {
        let site = self.store.site(id);
        if site.is(Flag::OptedOut) {
            Err(Denial::OptedOut)
        } else if site.is(Flag::Suspended) {
            Err(Denial::Suspended)
        } else if site.is(Flag::Held) {
            Err(Denial::Held(site.cause()))
        } else if site.is(Flag::Incomplete) {
            Err(Denial::StoreFull)
        } else {
            Ok(())
        }
    }

    /// The stops of a target that is not the owner.
    pub(super) fn check_other_target(&self, owner: u32, target: u32) -> Result<(), Denial> {
        self.check_stops(target)?;
        let (payer, site) = (self.store.site(owner), self.store.site(target));
        if payer.is(Flag::ShutOutOfAll) || payer.shut_out.contains(&self.tag(target)) {
            return Err(Denial::ShutOut);
        }
        if let Some(chain) =
            self.chain(target)?.map(|chain| self.store.site(chain)).filter(|chain| chain.is(Flag::Held))
        {
            return Err(Denial::ChainHeld(chain.cause()));
        }
        // A site that stopped its own run hears nothing on another's behalf until the next is due.
        if site.is(Flag::RunStopped) && self.now < site.due_at {
            Err(Denial::RunStopped(site.cause()))
        } else {
            Ok(())
        }
    }

    fn tag(&self, site: u32) -> u32 {
        seal::checksum(0, self.store.site_name(site).as_bytes()) | 1
    }

    /// Ends an owner's requests to another target, for the rest of the run or the time away.
    pub(super) fn shut_out(&mut self, owner: u32, target: u32, reaction: Reaction) {
        let tag = self.tag(target);
        let site = self.store.site_mut(owner);
        match site.shut_out.iter_mut().find(|place| **place == 0 || **place == tag) {
            Some(place) => *place = tag,
            None => site.set(Flag::ShutOutOfAll, true),
        }
        if let Reaction::Away(time) = reaction {
            site.shut_out_until =
                site.shut_out_until.max(seconds(self.now.saturating_add(time)).saturating_add(1));
        }
        self.changed(owner);
    }

    /// Does to a site what the policy says for an incident.
    pub(super) fn react(&mut self, id: u32, reaction: Reaction, incident: Incident, limits: &Limits) {
        let mut pause = incident.retry_after.unwrap_or(0);
        if reaction == Reaction::Pause || incident.cause == Cause::Throttled {
            pause = self.store.site_mut(id).back_off(incident.retry_after, limits);
        }
        if let Reaction::Away(time) = reaction {
            pause = pause.max(time);
        }
        self.pause(id, pause, incident);
        if reaction != Reaction::Pause {
            let site = self.store.site_mut(id);
            site.set(Flag::RunStopped, site.run > 0);
            self.end_run(id);
        }
        if reaction == Reaction::Hold {
            self.store.site_mut(id).set(Flag::Swept, false);
            self.hold(id, incident);
        }
    }

    pub(super) fn pause(&mut self, id: u32, time: u64, incident: Incident) {
        // A millisecond more, because `now` was rounded down.
        let until = self.now.saturating_add(time).saturating_add(u64::from(time > 0));
        let site = self.store.site_mut(id);
        site.paused_until = site.paused_until.max(until);
        self.note(id, incident);
    }

    pub(super) fn hold(&mut self, id: u32, incident: Incident) {
        self.note(id, incident);
        let site = self.store.site_mut(id);
        if !site.is(Flag::Held) {
            site.hold_id = site.hold_id.wrapping_add(1);
            site.set(Flag::Held, true);
        }
    }

    /// Keeps the reason for the operator. That of a hold stays until it is reviewed.
    fn note(&mut self, id: u32, incident: Incident) {
        let since = self.unix_seconds();
        let site = self.store.site_mut(id);
        if !site.is(Flag::Held) {
            (site.stop_cause, site.stop_status, site.stopped_since) =
                (Some(incident.cause), incident.status, since);
        }
        self.changed(id);
    }

    /// Ends the round for the owner and its whole chain, and holds them.
    pub(super) fn hold_with_chain(&mut self, owner: u32, incident: Incident, limits: &Limits) {
        // Retry-After is the target's, and is dealt with there.
        let incident = Incident { retry_after: Some(0), ..incident };
        self.react(owner, Reaction::Hold, incident, limits);
        if let Ok(Some(chain)) = self.chain(owner) {
            // An early release must not let the chain's other sites carry on with this round.
            self.pause(chain, self.store.site(owner).due_at.saturating_sub(self.now), incident);
            self.hold(chain, incident);
        }
    }

    /// Counts an error, and says whether it was the last that the policy tolerates.
    pub(super) fn count_error(&mut self, id: u32, limits: &Limits) -> bool {
        let site = self.store.site_mut(id);
        site.errors = site.errors.saturating_add(1);
        let reached = site.errors >= limits.error_limit;
        if reached {
            site.errors = 0;
        }
        self.changed(id);
        reached
    }

    #[inline]
    pub(super) fn expire_lost_permit(&mut self, id: u32, limits: &Limits) {
        let pace = &mut self.store.site_mut(id).pace;
        if pace.flight != 0 && self.now >= pace.free_at {
            pace.flight = 0;
            self.count_lost_permit(id, limits);
        }
    }

    #[cold]
    fn count_lost_permit(&mut self, id: u32, limits: &Limits) {
        let incident = Incident::new(Cause::NoAnswer);
        if self.store.site(id).is(Flag::RunUnanchored) {
            self.store.site_mut(id).anchor_run(self.now, limits);
        }
        if limits.any_error_holds {
            self.hold_with_chain(id, incident, limits);
        } else if self.count_error(id, limits) {
            self.react(id, limits.on_errors, incident, limits);
        }
    }
}

impl Site {
    /// The pause after one more throttling answer in a row.
    fn back_off(&mut self, retry_after: Option<u64>, limits: &Limits) -> u64 {
        let grown =
            limits.backoff_ms.saturating_mul(1 << self.throttles.min(20)).min(DAY.max(limits.backoff_ms));
        self.throttles = self.throttles.saturating_add(1);
        match retry_after {
            // The server's word is taken twice. If that did not help, our own back-off joins in.
            Some(asked) if self.throttles <= 2 => asked,
            _ => grown.max(retry_after.unwrap_or(0)),
        }
    }
}
