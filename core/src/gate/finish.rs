//! What a response means, and what follows from it.

use core::num::NonZeroU16;

use super::Context;
use super::sites::Parties;
use crate::answer::Media;
use crate::permit::Answer;
use crate::policy::{Limits, Reaction};
use crate::robots::Rules;
use crate::state::{Incident, OriginHandle, RobotsState, padded};
use crate::store::Store;
use crate::time::MINUTE;
use crate::{Cause, Ending, Flow, Head, Hop, Outcome, Permit};

/// The longest gap that a slow server causes.
const LONGEST_STRETCH: u64 = MINUTE;

impl<S: Store> Context<'_, S> {
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn head(&mut self, permit: &mut Permit, head: &Head) -> Flow {
        self.release_block(permit);
        let answer = &mut permit.answer;
        answer.status = Some(NonZeroU16::new(head.status).unwrap_or(NonZeroU16::MIN));
        answer.challenge = head.challenge;
        answer.encoding = head.encoding;
        answer.may_be_html = matches!(head.media, Media::Html | Media::Unstated);
        answer.retry_after = head.retry_after(self.wall);
        answer.latency = u32::try_from(self.now.since(permit.granted_at)).unwrap_or(u32::MAX);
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
        if permit.answer.status.is_none() {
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
        let outcome = classify(&permit, &ending, &parties);
        if matches!(outcome, Outcome::Failed(Cause::NoConnection | Cause::NotSent)) {
            self.refund(&permit, &parties);
            return outcome;
        }
        self.settle_account(&permit, &ending, &parties);
        let outcome = self.act_on(outcome, &permit, &ending, &parties);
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
            let permits = &mut self.store.site_mut(chain).chain_permits;
            *permits = permits.saturating_sub(1);
        }
    }

    /// Takes back the charge for a request that never left. Only the gap is kept.
    #[cold]
    fn refund(&mut self, permit: &Permit, parties: &Parties<'_>) {
        let gap = self.gap(parties.target, parties.target_limits);
        self.store.site_mut(parties.target).pace.release(permit.serial, self.now, gap);
        let payer = self.store.site_mut(parties.owner);
        if payer.born == permit.owner.born && payer.run.current().number == permit.run() {
            payer.budget.refund(permit.pages(), permit.charged_bytes());
        }
    }

    /// Refunds the bytes that were not used, and fixes the run's start at its first answer.
    #[inline]
    fn settle_account(&mut self, permit: &Permit, ending: &Ending<'_>, parties: &Parties<'_>) {
        let payer = self.store.site_mut(parties.owner);
        if payer.born != permit.owner.born || payer.run.current().number != permit.run() {
            return;
        }
        // A server that is cut off for size has sent more than we read, and nobody knows how much.
        let too_large = permit.answer.fault == Some(Cause::TooLarge) && !matches!(ending, Ending::Cancelled);
        let assumed = if too_large { permit.allowance.min(parties.owner_limits.page_bytes) } else { 0 };
        payer.budget.settle(permit.charged_bytes(), permit.answer.wire.max(assumed));
        let is_first_answer = payer.run.start_is_provisional();
        if is_first_answer {
            payer.run.settle_start(self.now, parties.owner_limits);
        }
        let has_returned =
            permit.kind.is_download() && payer.budget.return_large_reserve(parties.owner_limits);
        self.changed_if(is_first_answer || has_returned, parties.owner);
    }

    #[inline]
    fn act_on(
        &mut self,
        outcome: Outcome,
        permit: &Permit,
        ending: &Ending<'_>,
        parties: &Parties<'_>,
    ) -> Outcome {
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
        if is_page && may_hide_challenge(&permit.answer, ending) {
            self.stop_asking(incident(cause), parties);
        }
        if self.act_on_failure(incident(cause), parties) { Outcome::Later(cause) } else { outcome }
    }

    fn finish_robots(
        &mut self,
        origin: OriginHandle,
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
            (Outcome::Redirect(_), _) => self.following(permit),
            (Outcome::Later(_) | Outcome::Failed(Cause::Cancelled), _) => RobotsState::Unknown,
            _ => RobotsState::Unreadable { permit: permit.serial, at: permit.granted_at },
        };
        self.set_robots_state(origin, state);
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

/// Whether a page came compressed and stayed so. It cannot be told from a challenge.
fn may_hide_challenge(answer: &Answer, ending: &Ending<'_>) -> bool {
    let is_undecoded = matches!(ending, Ending::Undecodable) || answer.is_undecoded();
    answer.may_be_html && answer.status == NonZeroU16::new(200) && is_undecoded
}

#[cfg_attr(not(target_os = "none"), inline)]
#[cfg_attr(target_os = "none", inline(never))]
fn classify(permit: &Permit, ending: &Ending<'_>, parties: &Parties<'_>) -> Outcome {
    let answer = &permit.answer;
    let limits: &Limits = parties.target_limits;
    let Some(status) = answer.status else {
        return Outcome::Failed(match ending {
            Ending::NoConnection => Cause::NoConnection,
            Ending::NotSent => Cause::NotSent,
            Ending::Cancelled => answer.fault.unwrap_or(Cause::Cancelled),
            _ => answer.fault.unwrap_or(Cause::NoAnswer),
        });
    };
    Outcome::Failed(match status.get() {
        _ if answer.challenge || answer.detector.is_challenge() => Cause::Challenge,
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
        // These promise the content for later, or hold a part of it that nobody asked for.
        202 | 206 => Cause::BadStatus,
        // An empty robots.txt has no rules, but an empty page or feed would delist its offers.
        204 | 205 if permit.robots_of.is_none() => Cause::Empty,
        ..200 | 300.. => Cause::BadStatus,
        _ => match (answer.fault, ending) {
            (Some(fault), _) => fault,
            (None, Ending::Cancelled) => Cause::Cancelled,
            _ if answer.wrong_type => Cause::WrongType,
            (None, Ending::Broken | Ending::Undecodable | Ending::NoConnection | Ending::NotSent) => {
                Cause::NoAnswer
            }
            _ if answer.is_undecoded() => Cause::NoAnswer,
            (None, Ending::Robots(rules)) if rules.is_unreadable() => Cause::WrongType,
            _ if parties.owner_limits.any_error_holds
                && permit.robots_of.is_none()
                && answer.detector.is_blank() =>
            {
                Cause::Empty
            }
            _ => return Outcome::Usable,
        },
    })
}
