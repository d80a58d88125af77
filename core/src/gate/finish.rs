//! What a response means, and what follows from it.

use super::Turn;
use super::pace::padded;
use super::refusals::Incident;
use super::sites::Parties;
use crate::answer::Media;
use crate::permit::Answer;
use crate::policy::{Limits, Reaction};
use crate::robots::Rules;
use crate::store::{Flag, Handle, RobotsState, Store};
use crate::time::MINUTE;
use crate::{Cause, Ending, Flow, Head, Hop, Outcome, Permit};

/// The longest gap that a slow server causes.
const LONGEST_STRETCH: u64 = MINUTE;

impl<S: Store> Turn<'_, S> {
    #[inline]
    pub(super) fn head(&mut self, permit: &mut Permit, head: &Head) -> Flow {
        self.release_block(permit);
        let answer = &mut permit.answer;
        answer.status = head.status.max(1);
        answer.challenge = head.challenge;
        answer.retry_after = head.retry_after(self.wall);
        answer.latency = u32::try_from(self.now.saturating_sub(permit.granted_at)).unwrap_or(u32::MAX);
        if self.now > permit.deadline {
            permit.fail(Cause::NoAnswer);
        } else if (200..300).contains(&head.status) && permit.robots_of.is_none() {
            let mut own = None;
            let limits =
                self.still(permit.owner).map_or(&self.policy.limits, |owner| self.limits(owner, &mut own));
            if head.length.is_some_and(|length| length > permit.allowance) {
                permit.fail(Cause::TooLarge);
            } else if limits.strict_types && !head.media.suits(permit.kind, limits.kinds) {
                // HTML is read all the same, because it may be a challenge.
                permit.answer.wrong_type = true;
                permit.answer.enough = head.media != Media::Html;
            }
        }
        permit.flow()
    }

    #[inline]
    fn release_block(&mut self, permit: &Permit) {
        let (now, gap) = (self.now, self.block_gap());
        if let Ok(Some(block)) = self.block(permit.address) {
            block.release(permit.serial, now, gap);
        }
    }

    #[inline]
    pub(super) fn finish(&mut self, permit: Permit, ending: Ending<'_>) -> Outcome {
        if permit.answer.status == 0 {
            self.release_block(&permit);
        }
        if self.policy.one_at_a_time {
            let gap = self.global_gap();
            self.shared.global.release(permit.serial, self.now, gap);
        }
        // Only a permit that expired can outlive its sites, and it was counted as a failure then.
        let Some(target) = self.still(permit.target) else { return Outcome::Failed(Cause::NoAnswer) };
        let owner = self.still(permit.owner).unwrap_or(target);
        let mut own_limits = (None, None);
        let parties = self.parties(owner, target, &mut own_limits);

        self.release_owner(&permit, &parties);
        self.settle_account(&permit, &ending, &parties);
        let outcome = self.act_on(classify(&permit, &ending, &parties), &permit, &parties);
        if let Some(origin) = permit.robots_of {
            self.finish_robots(origin, outcome, &permit, ending, &parties);
        }

        // Last, because robots.txt may just have changed the gap.
        let stretched = u64::from(permit.answer.latency) * u64::from(parties.target_limits.stretch);
        let gap = self.gap(target, parties.target_limits).max(padded(stretched.min(LONGEST_STRETCH)));
        self.store.site_mut(target).pace.release(permit.serial, self.now, gap);
        outcome
    }

    #[inline]
    fn release_owner(&mut self, permit: &Permit, parties: &Parties<'_>) {
        if parties.owner != parties.target {
            self.store.site_mut(parties.owner).pace.release(permit.serial, permit.owner_free_at, 0);
        }
        if let Ok(Some(chain)) = self.chain(parties.owner) {
            let pace = &mut self.store.site_mut(chain).pace;
            pace.flight = pace.flight.saturating_sub(1);
        }
    }

    /// Refunds the bytes that were not used, and fixes the run's start at its first answer.
    #[inline]
    fn settle_account(&mut self, permit: &Permit, ending: &Ending<'_>, parties: &Parties<'_>) {
        let payer = self.store.site_mut(parties.owner);
        if payer.born != permit.owner.born || payer.run != permit.history.run {
            return;
        }
        // A server that is cut off for size has sent more than we read, and nobody knows how much.
        let too_large = permit.answer.fault == Some(Cause::TooLarge) && !matches!(ending, Ending::Cancelled);
        let assumed = if too_large { permit.allowance.min(parties.owner_limits.page_bytes) } else { 0 };
        payer.bytes =
            payer.bytes.saturating_sub(permit.allowance).saturating_add(permit.answer.wire.max(assumed));
        if payer.is(Flag::RunUnanchored) {
            payer.anchor_run(self.now, parties.owner_limits);
            self.changed(parties.owner);
        }
        if permit.kind.is_download() {
            self.return_large_reserve(parties.owner, parties.owner_limits);
        }
    }

    #[inline]
    fn act_on(&mut self, outcome: Outcome, permit: &Permit, parties: &Parties<'_>) -> Outcome {
        let Answer { status, retry_after, .. } = permit.answer;
        let incident = |cause| Incident { cause, status, retry_after };
        let is_page = permit.robots_of.is_none();
        let cause = match outcome {
            Outcome::Failed(Cause::Cancelled) => return outcome,
            Outcome::Failed(cause) => cause,
            Outcome::Gone if is_page && parties.owner_limits.any_error_holds => Cause::BadStatus,
            _ => {
                self.end_errors(parties.target);
                // A server that throttles pages still serves robots.txt, which must not end the back-off.
                if is_page && matches!(outcome, Outcome::Usable | Outcome::Unchanged) {
                    self.end_throttling(parties.target);
                }
                self.honour_retry_after(parties.target, incident(Cause::Throttled));
                return outcome;
            }
        };
        if self.act_on_failure(incident(cause), parties) { Outcome::Later(cause) } else { outcome }
    }

    fn finish_robots(
        &mut self,
        origin: Handle,
        outcome: Outcome,
        permit: &Permit,
        ending: Ending<'_>,
        parties: &Parties<'_>,
    ) {
        let state = match (outcome, ending) {
            (Outcome::Usable, Ending::Robots(rules)) => {
                return self.install(origin, rules, permit.answer.checksum, permit);
            }
            (Outcome::Gone, _) => return self.install(origin, Rules::ALLOW_ALL, 0, permit),
            (Outcome::Redirect(_), _) => RobotsState::Following,
            (Outcome::Later(_) | Outcome::Failed(Cause::Cancelled), _) => RobotsState::Unknown,
            _ => RobotsState::Unreadable,
        };
        self.set_robots_state(origin, state, permit);
        let pause = parties.target_limits.robots_error_pause_ms;
        if outcome == Outcome::Failed(Cause::ServerError) && pause > 0 {
            let incident =
                Incident { status: permit.answer.status, ..Incident::new(Cause::RobotsUnavailable) };
            // After a redirect, it is the first site's robots.txt that failed.
            let site = self.origin(origin).map_or(parties.target, |origin| origin.site);
            self.react(site, Reaction::Away(pause), incident, parties.target_limits);
        }
    }
}

#[inline]
fn classify(permit: &Permit, ending: &Ending<'_>, parties: &Parties<'_>) -> Outcome {
    let answer = &permit.answer;
    let limits: &Limits = parties.target_limits;
    Outcome::Failed(match answer.status {
        _ if answer.challenge || answer.screen.is_challenge() => Cause::Challenge,
        // Shopify throttles with 430.
        429 | 430 => Cause::Throttled,
        503 if answer.retry_after.is_some() || limits.throttle_on_503 => Cause::Throttled,
        401 | 403 => Cause::Forbidden,
        500.. => Cause::ServerError,
        404 | 410 => return Outcome::Gone,
        304 if permit.conditional => return Outcome::Unchanged,
        301..=303 | 307 | 308 => {
            return Outcome::Redirect(Hop {
                count: permit.redirects.saturating_add(1),
                robots_of: permit.robots_of,
            });
        }
        1..200 | 300.. => Cause::BadStatus,
        _ => match (answer.fault, ending) {
            (Some(fault), _) => fault,
            (None, Ending::Cancelled) => Cause::Cancelled,
            _ if answer.wrong_type => Cause::WrongType,
            (None, Ending::Broken) => Cause::NoAnswer,
            _ if answer.status == 0 => Cause::NoAnswer,
            _ if parties.owner_limits.any_error_holds
                && permit.robots_of.is_none()
                && answer.screen.is_blank() =>
            {
                Cause::Empty
            }
            _ => return Outcome::Usable,
        },
    })
}
