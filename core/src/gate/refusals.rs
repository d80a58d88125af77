//! What a refusal or an error does to a site, its chain and the shop that paid for the request.

use super::Context;
use super::sites::Parties;
use crate::Cause;
use crate::policy::{Limits, Reaction};
use crate::state::{Incident, Tag};
use crate::store::Store;

impl<S: Store> Context<'_, S> {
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

    /// Ends the owner's requests to the target for the rest of its run.
    pub(super) fn stop_asking(&mut self, incident: Incident, parties: &Parties<'_>) {
        if parties.owner == parties.target {
            self.react(parties.owner, Reaction::StopRun, incident, parties.owner_limits);
        } else {
            self.shut_out(parties.owner, parties.target, Reaction::StopRun);
        }
    }

    #[inline]
    pub(super) fn honour_retry_after(&mut self, id: u32, incident: Incident) {
        if let Some(time) = incident.retry_after {
            self.pause(id, time, incident);
        }
    }

    /// Ends an owner's requests to another target, for the rest of the run or the time away.
    fn shut_out(&mut self, owner: u32, target: u32, reaction: Reaction) {
        let tag = Tag::of_site(self.store.site_name(target));
        let shut_out = &mut self.store.site_mut(owner).shut_out;
        shut_out.add(tag);
        if let Reaction::Away(time) = reaction {
            shut_out.extend(self.now + time);
        }
        self.changed(owner);
    }

    /// Does to a site what the policy says for an incident.
    pub(super) fn react(&mut self, id: u32, reaction: Reaction, incident: Incident, limits: &Limits) {
        let mut pause = incident.retry_after.unwrap_or(0);
        if reaction == Reaction::Pause || incident.cause == Cause::Throttled {
            pause = self.store.site_mut(id).refusals.back_off(incident.retry_after, limits);
        }
        if let Reaction::Away(time) = reaction {
            pause = pause.max(time);
        }
        self.pause(id, pause, incident);
        if reaction != Reaction::Pause {
            self.stop_run(id);
        }
        if reaction == Reaction::Hold {
            self.store.site_mut(id).run.require_full_run();
            self.hold(id, incident);
        }
    }

    fn stop_run(&mut self, id: u32) {
        let site = self.store.site_mut(id);
        site.run.stop();
        site.budget.unreserve();
        self.changed(id);
    }

    fn pause(&mut self, id: u32, time: u64, incident: Incident) {
        let (now, today) = (self.now, self.today());
        let refusals = &mut self.store.site_mut(id).refusals;
        refusals.pause(now, time);
        refusals.note(incident, today);
        self.changed(id);
    }

    pub(super) fn hold(&mut self, id: u32, incident: Incident) {
        let today = self.today();
        let refusals = &mut self.store.site_mut(id).refusals;
        refusals.note(incident, today);
        refusals.put_on_hold();
        self.changed(id);
    }

    /// Ends the round for the owner and its whole chain, and holds them.
    fn hold_with_chain(&mut self, owner: u32, incident: Incident, limits: &Limits) {
        self.stop_run(owner);
        self.store.site_mut(owner).run.require_full_run();
        self.hold(owner, incident);
        if let Ok(Some(chain)) = self.chain(owner) {
            // An early release must not let the chain's other sites carry on with this round.
            self.pause(chain, self.store.site(owner).run.round_ends_at(limits).since(self.now), incident);
            self.hold(chain, incident);
        }
    }

    /// Any other answer ends a row of errors.
    #[inline]
    pub(super) fn end_errors(&mut self, id: u32) {
        let had_errors = self.store.site_mut(id).refusals.end_errors();
        self.changed_if(had_errors, id);
    }

    #[inline]
    pub(super) fn end_throttling(&mut self, id: u32) {
        let was_throttled = self.store.site_mut(id).refusals.end_throttling();
        self.changed_if(was_throttled, id);
    }

    /// Counts an error, and says whether the row is as long as the policy tolerates.
    fn count_error(&mut self, id: u32, limits: &Limits) -> bool {
        self.changed(id);
        self.store.site_mut(id).refusals.count_error(limits)
    }

    #[inline]
    pub(super) fn expire_lost_permit(&mut self, id: u32, limits: &Limits) {
        if self.store.site_mut(id).pace.expire(self.now) {
            self.count_lost_permit(id, limits);
        }
    }

    #[cold]
    fn count_lost_permit(&mut self, id: u32, limits: &Limits) {
        let incident = Incident::new(Cause::NoAnswer);
        let run = &mut self.store.site_mut(id).run;
        if run.start_is_provisional() {
            run.assume_start_without_answer(self.now, limits);
        }
        if limits.any_error_holds {
            self.hold_with_chain(id, incident, limits);
        } else if self.count_error(id, limits) {
            self.react(id, limits.on_errors, incident, limits);
        }
    }
}

/// Whether this counts towards [`Limits::error_limit`].
fn is_counted(cause: Cause) -> bool {
    matches!(cause, Cause::ServerError | Cause::NoAnswer)
}
