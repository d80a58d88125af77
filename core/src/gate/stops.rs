//! The operator's commands, and the stops that keep a request from a site.

use super::Turn;
use crate::store::{Flag, Store};
use crate::time::seconds;
use crate::{Denial, seal};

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

impl<S: Store> Turn<'_, S> {
    pub(super) fn command(&mut self, id: u32, command: Command) {
        let (flag, on) = match command {
            Command::EndRun => return self.end_run(id),
            Command::Rest => return self.rest(id),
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

    pub(super) fn unix_seconds(&self) -> u32 {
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
    pub(super) fn check_other_target(&self, target: u32) -> Result<(), Denial> {
        self.check_stops(target)?;
        let site = self.store.site(target);
        match self.chain(target)?.map(|chain| self.store.site(chain)) {
            Some(chain) if chain.is(Flag::Held) => return Err(Denial::ChainHeld(chain.cause())),
            Some(chain) if self.now < chain.paused_until => return Err(Denial::RunStopped(chain.cause())),
            _ => {}
        }
        // A site that stopped its own run hears nothing on another's behalf until the next is due.
        if site.is(Flag::RunStopped) && self.now < site.due_at {
            Err(Denial::RunStopped(site.cause()))
        } else {
            Ok(())
        }
    }

    pub(super) fn is_shut_out(&self, owner: u32, target: u32) -> bool {
        let payer = self.store.site(owner);
        payer.is(Flag::ShutOutOfAll) || payer.shut_out[0] != 0 && payer.shut_out.contains(&self.tag(target))
    }

    pub(super) fn tag(&self, site: u32) -> u32 {
        seal::checksum(0, self.store.site_name(site).as_bytes()) | 1
    }
}
