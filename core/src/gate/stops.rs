//! The operator's commands, and the stops that keep a request from a site.

use super::Context;
use crate::Denial;
use crate::state::Tag;
use crate::store::Store;
use crate::time::{UnixSeconds, seconds};

/// What a driver or the operator tells the gate about a site. Giving one twice changes nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Command {
    /// The pass over the site is done. Leave this out for a run that is to be resumed. A run that never
    /// reached its site stays open.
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

impl<S: Store> Context<'_, S> {
    pub(super) fn command(&mut self, id: u32, command: Command) {
        let today = self.today();
        let site = self.store.site_mut(id);
        let has_changed = match command {
            Command::EndRun => return self.end_run(id),
            Command::Rest => return self.rest(id),
            Command::Release(hold) => site.refusals.release(hold),
            _ => {
                let consent = site.consent.after(command, today);
                core::mem::replace(&mut site.consent, consent) != consent
            }
        };
        self.changed_if(has_changed, id);
    }

    pub(super) fn today(&self) -> Option<UnixSeconds> {
        UnixSeconds::new(seconds(self.wall?.latest))
    }

    /// The stops that only the operator lifts.
    #[inline]
    pub(super) fn check_stops(&self, id: u32) -> Result<(), Denial> {
        let site = self.store.site(id);
        site.consent.check()?;
        match site.refusals.hold() {
            Some(_) => Err(Denial::Held(site.refusals.cause())),
            None if site.terms.are_complete => Ok(()),
            None => Err(Denial::StoreFull),
        }
    }

    /// The stops of a target that is not the owner.
    pub(super) fn check_other_target(&self, target: u32) -> Result<(), Denial> {
        self.check_stops(target)?;
        let site = self.store.site(target);
        match self.chain(target)?.map(|chain| &self.store.site(chain).refusals) {
            Some(chain) if chain.hold().is_some() => Err(Denial::ChainHeld(chain.cause())),
            Some(chain) if self.now < chain.paused_until() => Err(Denial::RunStopped(chain.cause())),
            // A site that stopped its own run hears nothing on another's behalf until the next is due.
            _ if site.run.is_stopped() && self.now < site.run.due_at() => {
                Err(Denial::RunStopped(site.refusals.cause()))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn is_shut_out(&self, owner: u32, target: u32) -> bool {
        self.store.site(owner).shut_out.covers(|| Tag::of_site(self.store.site_name(target)))
    }
}
