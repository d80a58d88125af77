//! The transitions of a [`Fetch`].

use core::borrow::Borrow;
use core::net::IpAddr;

use super::{Chosen, Failure, Fetch, Goal, Known, Leg, Link, Report, SiteName, Stage, Step};
use crate::answer::names_feed;
use crate::policy::Terms;
use crate::store::Store;
use crate::{Cause, Decision, Delay, Denial, Ending, Gate, History, Kind, Now, Outcome, Permit, Policy};
use crate::{Request, Wait, planning};

/// A request concerns at most four records: its target, its owner and their chains. When each has been
/// loaded twice, making room for one must be dropping another.
const MOST_LOADS: u8 = 8;

impl<S: Store, P: Borrow<Policy>> Gate<S, P> {
    /// Says what to do next for a fetch. `known` must be current, so read it again before each call.
    pub fn step<L: Link>(&mut self, now: Now, fetch: &mut Fetch<L>, known: Known) -> Step {
        loop {
            match fetch.stage {
                Stage::Done(result) => {
                    fetch.stage = Stage::Deciding;
                    return Step::Done(result);
                }
                Stage::Saving(result) => {
                    fetch.stage = result.map_or(Stage::Deciding, Stage::Done);
                    if self.has_unsaved() {
                        return Step::Save;
                    }
                }
                _ => match self.decide(now, fetch, known) {
                    Ok(step) => return step,
                    Err(failure) => self.fail(now, fetch, failure),
                },
            }
        }
    }

    /// [Admits](Self::admit) a site or chain, and drops resting ones if there is no room.
    pub fn load(
        &mut self,
        now: Now,
        site: &str,
        record: Option<&[u8]>,
        terms: &Terms<'_>,
    ) -> Result<(), Denial> {
        self.admit(now, site, record, terms).or_else(|_| {
            self.tidy(now);
            self.admit(now, site, record, terms)
        })
    }

    /// Takes the addresses of [`Fetch::host`], in the order in which to try them; none if the lookup failed.
    pub fn resolved<L: Link>(&mut self, now: Now, fetch: &mut Fetch<L>, addresses: &[IpAddr]) {
        let (url, owner) = (fetch.current().url(), fetch.owner().as_ref());
        let mut context = self.at(now);
        match context.choose_address(&url, addresses) {
            Some((address, out_of)) => fetch.leg_mut().address = Some(Chosen { address, out_of }),
            None => {
                context.note_unreached(&url, fetch.current().site().as_ref(), owner, 1);
                self.fail(now, fetch, Failure::Unresolved);
            }
        }
    }

    /// Ends the request of a [`Step::Send`], once its connection is done with. `location` is the answer's
    /// `Location`, if it has one that the driver can fetch.
    pub fn report<L: Link>(
        &mut self,
        now: Now,
        fetch: &mut Fetch<L>,
        permit: Permit,
        ending: Ending<'_>,
        location: Option<L>,
    ) -> Report {
        let is_robots = permit.is_robots();
        let outcome = self.finish(now, permit, ending);
        let earlier = core::mem::replace(&mut fetch.stage, Stage::Saving(None));
        if let Outcome::Failed(cause @ (Cause::NotSent | Cause::NoConnection)) = outcome {
            self.retry_unsent(now, fetch, cause);
            let history = match earlier {
                Stage::Sending(history) if !is_robots => Some(history),
                _ => None,
            };
            return Report { outcome, is_failure: true, was_sent: false, history };
        }

        self.at(now).note_reached(&fetch.current().url());
        fetch.detour = None;
        let result = match (outcome, location) {
            (Outcome::Later(_), _) => None,
            (Outcome::Failed(Cause::Cancelled), _) => Some(Err(Failure::Failed(Cause::Cancelled))),
            (_, location) if is_robots => self.after_robots(now, fetch, outcome, location),
            (Outcome::Redirect(hop), Some(location)) => {
                fetch.owner = Some(fetch.owner().clone());
                fetch.wanted = Leg::new(location, Some(hop));
                (fetch.goal == Goal::ContentOrRedirect).then_some(Ok(outcome))
            }
            (Outcome::Redirect(_), None) => Some(Err(Denial::BadUrl.into())),
            (Outcome::Failed(cause), _) => Some(Err(Failure::Failed(cause))),
            _ => Some(Ok(outcome)),
        };
        fetch.stage = Stage::Saving(result);
        let is_failure = match outcome {
            Outcome::Failed(Cause::Cancelled) => false,
            Outcome::Gone => !is_robots && self.policy().limits.any_error_holds,
            _ => matches!(outcome, Outcome::Later(_) | Outcome::Failed(_)),
        };
        Report { outcome, is_failure, was_sent: true, history: None }
    }

    /// Gives a fetch up, so that no other waits for the redirect of robots.txt that it was following.
    pub fn cancel<L: Link>(&mut self, now: Now, fetch: &mut Fetch<L>) {
        if let Some(hop) = fetch.detour.take().and_then(|detour| detour.hop) {
            self.at(now).forget_redirect(hop);
        }
    }

    fn decide<L: Link>(&mut self, now: Now, fetch: &mut Fetch<L>, known: Known) -> Result<Step, Failure> {
        let kind = self.kind_of(fetch);
        let loads = match core::mem::replace(&mut fetch.stage, Stage::Deciding) {
            Stage::Loading(loads) => loads,
            _ => 0,
        };
        let mut has_tidied = false;
        loop {
            let mut context = self.at(now);
            context.allowed = fetch.leg().allowed;
            let decision = context.ask(&fetch.request(kind, known));
            fetch.leg_mut().allowed = context.allowed;
            return match decision {
                Decision::Go(permit) | Decision::Robots(permit) => {
                    fetch.stage = Stage::Sending(known.history);
                    Ok(Step::Send(permit))
                }
                Decision::Admit => self.load_next(fetch, loads),
                Decision::Resolve => {
                    let origin = self.at(now).reachability(&fetch.current().url());
                    let wait = Wait::new(origin.retry_at(), Delay::Unreachable);
                    match origin.retry_at() {
                        at if at <= now.instant() => Ok(Step::Resolve),
                        _ if origin.is_worth_retrying() => fetch.sleep(now, wait),
                        _ => Err(Failure::not_yet(now, wait)),
                    }
                }
                Decision::Save => Ok(Step::Save),
                Decision::Wait(wait) if self.is_a_little_early(now, fetch, wait) => Ok(Step::Sleep(wait)),
                Decision::Wait(wait) => fetch.sleep(now, wait),
                Decision::Deny(Denial::StoreFull) if !has_tidied => {
                    self.tidy(now);
                    has_tidied = true;
                    continue;
                }
                // The gate has given the redirect up, and what that means for the wanted URL comes next.
                Decision::Deny(_) if fetch.detour.take().is_some() => continue,
                Decision::Deny(Denial::RobotsUnreadable) => {
                    Err(fetch.robots_failure.take().map_or(Denial::RobotsUnreadable.into(), Failure::Robots))
                }
                Decision::Deny(denial) => Err(denial.into()),
            };
        }
    }

    /// Whether the fetch would begin a run that is nearly due, as when cron starts a program early.
    fn is_a_little_early<L: Link>(&self, now: Now, fetch: &Fetch<L>, wait: Wait) -> bool {
        let wait_ms = wait.until_ms.saturating_sub(now.monotonic);
        wait.why == Delay::NotDue
            && wait_ms <= fetch.patience_ms
            && planning::waits_for_run(wait_ms, &self.policy().limits)
    }

    /// Asks for the next record that is missing.
    fn load_next<L: Link>(&self, fetch: &mut Fetch<L>, loads: u8) -> Result<Step, Failure> {
        let missing = self.missing([fetch.owner().as_ref(), fetch.current().site().as_ref()]);
        let name = SiteName(missing.ok_or(Denial::NotAdmitted)?.try_into().map_err(|_| Denial::BadUrl)?);
        if loads == MOST_LOADS {
            return Err(Denial::StoreFull.into());
        }
        fetch.stage = Stage::Loading(loads + 1);
        Ok(Step::Load(name))
    }

    /// The fetch's kind, which is settled before the first request so that redirects keep it.
    fn kind_of<L: Link>(&self, fetch: &mut Fetch<L>) -> Kind {
        let permitted = self.policy().limits.kinds;
        let is_feed = || !permitted.contains(Kind::Page) && names_feed(fetch.wanted.link.url().path);
        let kind = *fetch.kind.get_or_insert_with(|| if is_feed() { Kind::Feed } else { Kind::Page });
        if fetch.goal == Goal::RobotsOnly && !permitted.contains(kind) {
            // robots.txt is read on behalf of some request, and any permitted kind will do.
            return Kind::ALL.iter().copied().find(|kind| permitted.contains(*kind)).unwrap_or(kind);
        }
        kind
    }

    fn after_robots<L: Link>(
        &mut self,
        now: Now,
        fetch: &mut Fetch<L>,
        outcome: Outcome,
        location: Option<L>,
    ) -> Option<Result<Outcome, Failure>> {
        match (outcome, location) {
            (Outcome::Redirect(hop), Some(location)) => {
                self.at(now).allow_rereading(hop);
                // A driver may hold a lease for the present address alone, so none is kept for later.
                fetch.wanted.address = None;
                fetch.detour = Some(Leg::new(location, Some(hop)));
            }
            (Outcome::Redirect(hop), None) => self.abandon(now, hop),
            (Outcome::Failed(cause), _) => fetch.robots_failure = Some(cause),
            _ if fetch.goal == Goal::RobotsOnly => return Some(Ok(outcome)),
            _ => {}
        }
        None
    }

    /// The request never left. The next try is for the host's next address, until all have failed a few times.
    fn retry_unsent<L: Link>(&mut self, now: Now, fetch: &mut Fetch<L>, cause: Cause) {
        let addresses = fetch.leg_mut().address.take().map_or(1, |chosen| chosen.out_of);
        let (link, owner) = (fetch.current(), fetch.owner().as_ref());
        if !self.at(now).note_unreached(&link.url(), link.site().as_ref(), owner, addresses) {
            self.fail(now, fetch, Failure::Failed(cause));
        }
    }

    fn fail<L: Link>(&mut self, now: Now, fetch: &mut Fetch<L>, failure: Failure) {
        if let Some(detour) = &fetch.detour {
            let mut context = self.at(now);
            let until = match failure {
                Failure::NotYet { wait_ms, .. } => now.instant() + wait_ms,
                _ => context.reachability(&detour.link.url()).retry_at(),
            };
            // Otherwise each later fetch would ask the shop for the same redirect at once.
            context.defer_origin(&fetch.wanted.link.url(), until);
            self.cancel(now, fetch);
        }
        fetch.stage = Stage::Saving(Some(Err(failure)));
    }
}

impl<L: Link> Fetch<L> {
    fn request(&self, kind: Kind, known: Known) -> Request<'_> {
        let leg = self.leg();
        let robots_only = self.goal == Goal::RobotsOnly;
        Request {
            site: leg.link.site().as_ref(),
            url: leg.link.url(),
            owner: Some(self.owner().as_ref()),
            kind,
            depth: self.depth,
            // The revisit rules are about the URL itself, which is then not requested.
            history: if robots_only { History::NONE } else { known.history },
            has_validators: robots_only || known.has_validators,
            robots_only,
            asker: self.asker,
            reserves_sparingly: self.reserves_sparingly,
            address: leg.address.map(|chosen| chosen.address),
            hop: leg.hop,
        }
    }

    fn sleep(&self, now: Now, wait: Wait) -> Result<Step, Failure> {
        // A little more covers the padding of a gap that is just as long as the patience.
        let patience = self.patience_ms.saturating_add(self.patience_ms / 128 + 2);
        let is_for_a_later_run = matches!(wait.why, Delay::NotDue | Delay::WindowClosed | Delay::ClockJumped);
        if is_for_a_later_run || wait.until_ms.saturating_sub(now.monotonic) > patience {
            Err(Failure::not_yet(now, wait))
        } else {
            Ok(Step::Sleep(wait))
        }
    }
}
