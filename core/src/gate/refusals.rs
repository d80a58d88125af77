//! What a refusal or an error does to a site, its chain and the shop that paid for the request.

use super::Turn;
use super::sites::Parties;
use crate::Cause;
use crate::policy::{Limits, Reaction};
use crate::store::{Flag, Site, Store};
use crate::time::{DAY, seconds};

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
    /// Applies the policy's refusal rules to a failed request, and says whether it may be tried again.
    pub(super) fn act_on_failure(&mut self, incident: Incident, parties: &Parties<'_>) -> bool {
        let &Parties { owner, target, owner_limits, target_limits } = parties;
        let reaction = match incident.cause {
            // A 401 or 403 from another target is about this owner's file, not about the target.
            Cause::Forbidden if owner != target => {
                self.shut_out(owner, target, owner_limits.on_forbidden);
                None
            }
            Cause::Forbidden => Some(target_limits.on_forbidden),
            Cause::Throttled => Some(target_limits.on_throttle),
            Cause::Challenge => Some(target_limits.on_challenge),
            cause if is_counted(cause) => {
                self.count_error(target, target_limits).then_some(target_limits.on_errors)
            }
            _ => None,
        };
        if !is_counted(incident.cause) {
            self.end_errors(target);
        }
        match reaction {
            Some(reaction) => self.react(target, reaction, incident, target_limits),
            None => self.honour_retry_after(target, incident),
        }
        // The target may have no run to stop, so it is the owner that stays away from it.
        if let Some(reaction) = reaction.filter(|reaction| owner != target && *reaction != Reaction::Pause) {
            self.shut_out(owner, target, reaction);
        }
        if owner_limits.any_error_holds {
            self.hold_with_chain(owner, incident, owner_limits);
        }
        reaction == Some(Reaction::Pause) && !owner_limits.any_error_holds
    }

    #[inline]
    pub(super) fn honour_retry_after(&mut self, id: u32, incident: Incident) {
        if let Some(time) = incident.retry_after {
            self.pause(id, time, incident);
        }
    }

    /// Ends an owner's requests to another target, for the rest of the run or the time away.
    fn shut_out(&mut self, owner: u32, target: u32, reaction: Reaction) {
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
            self.stop_run(id);
        }
        if reaction == Reaction::Hold {
            self.store.site_mut(id).set(Flag::Swept, false);
            self.hold(id, incident);
        }
    }

    fn stop_run(&mut self, id: u32) {
        let site = self.store.site_mut(id);
        site.set(Flag::RunStopped, site.run > 0);
        self.end_run(id);
    }

    fn pause(&mut self, id: u32, time: u64, incident: Incident) {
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
    fn hold_with_chain(&mut self, owner: u32, incident: Incident, limits: &Limits) {
        self.stop_run(owner);
        self.store.site_mut(owner).set(Flag::Swept, false);
        self.hold(owner, incident);
        if let Ok(Some(chain)) = self.chain(owner) {
            // An early release must not let the chain's other sites carry on with this round.
            let site = self.store.site(owner);
            let round_ends =
                if limits.windows.as_slice().is_empty() { site.due_at } else { site.run_lapses_at };
            self.pause(chain, round_ends.saturating_sub(self.now), incident);
            self.hold(chain, incident);
        }
    }

    /// Any other answer ends a row of errors.
    #[inline]
    pub(super) fn end_errors(&mut self, id: u32) {
        if self.store.site(id).errors > 0 {
            self.store.site_mut(id).errors = 0;
            self.changed(id);
        }
    }

    #[inline]
    pub(super) fn end_throttling(&mut self, id: u32) {
        if self.store.site(id).throttles > 0 {
            self.store.site_mut(id).throttles = 0;
            self.changed(id);
        }
    }

    /// Counts an error, and says whether the row is as long as the policy tolerates.
    ///
    /// A stop does not end the row. The gate also counts errors that the server cannot see, so a fresh
    /// count could let a row that the server does see go on past the limit.
    fn count_error(&mut self, id: u32, limits: &Limits) -> bool {
        let site = self.store.site_mut(id);
        site.errors = site.errors.saturating_add(1);
        let reached = site.errors >= limits.error_limit;
        // Otherwise one broken page would be tried for ever.
        if reached && limits.on_errors == Reaction::Pause {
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
        if self.store.site(id).is(Flag::Chain) {
            return;
        }
        let incident = Incident::new(Cause::NoAnswer);
        let site = self.store.site_mut(id);
        if site.is(Flag::RunUnanchored) {
            site.anchor_run_without_answer(self.now, limits);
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

/// Whether this counts towards [`Limits::error_limit`].
fn is_counted(cause: Cause) -> bool {
    matches!(cause, Cause::ServerError | Cause::NoAnswer)
}
