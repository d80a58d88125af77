//! The decision about one request, in the order in which the rules apply.

use super::Turn;
use crate::permit::Answer;
use crate::policy::Limits;
use crate::store::{Handle, Store};
use crate::{Decision, Delay, Denial, Permit, Refusal, Request, Wait, address, robots};

/// Room on the wire for all of robots.txt that is read, so that its own limit is reached first.
const ROBOTS_WIRE_BYTES: u64 = 2 * robots::MAX_BYTES as u64;

impl From<Wait> for Refusal {
    fn from(wait: Wait) -> Self {
        Self::Wait(wait)
    }
}

/// Who a request concerns, with their limits.
pub(super) struct Parties<'a> {
    pub owner: u32,
    pub target: u32,
    pub owner_limits: &'a Limits,
    pub target_limits: &'a Limits,
}

impl<S: Store> Turn<'_, S> {
    #[inline]
    pub(super) fn ask(&mut self, request: &Request<'_>) -> Decision {
        let decision = match self.decide(request) {
            Ok(decision) => decision,
            Err(Refusal::Deny(Denial::NotAdmitted)) => Decision::Admit,
            Err(Refusal::Deny(denial)) => Decision::Deny(denial),
            Err(Refusal::Wait(wait)) => Decision::Wait(wait),
        };
        if let Some(hop) = request.hop {
            match &decision {
                Decision::Deny(_) => self.abandon(hop),
                Decision::Wait(wait) => self.keep_following(hop, wait.until_ms),
                Decision::Robots(permit) => self.keep_following(hop, permit.deadline),
                _ => self.keep_following(hop, self.now),
            }
        }
        decision
    }

    #[inline]
    fn decide(&mut self, request: &Request<'_>) -> Result<Decision, Refusal> {
        // A known origin leads to its site, which spares a second lookup by name.
        let known_origin = self.store.find_origin(&request.url);
        let target = match known_origin {
            Some(origin) => self.store.origin(origin).site,
            None => self.store.find_site(request.site).ok_or(Denial::NotAdmitted)?,
        };
        let owner = match request.owner.filter(|owner| *owner != request.site) {
            Some(owner) => self.store.find_site(owner).ok_or(Denial::NotAdmitted)?,
            None => target,
        };
        let chain = self.chain(owner)?;
        let (mut owners, mut targets) = (None, None);
        let owner_limits = self.limits(owner, &mut owners);
        let target_limits = if owner == target { owner_limits } else { self.limits(target, &mut targets) };
        let parties = Parties { owner, target, owner_limits, target_limits };

        self.expire_lost_permit(owner, owner_limits);
        self.check_stops(owner)?;
        if owner != target {
            self.expire_lost_permit(target, target_limits);
            self.check_other_target(owner, target)?;
        }
        self.check_scope(request, owner, target, owner_limits)?;
        let due = self.check_owner(owner, chain, owner_limits, false)?;
        self.enter(owner, due, owner_limits);

        let mut robots_of = request.hop.and_then(|hop| hop.robots_of);
        let conditional = robots_of.is_none() && self.check_revisit(request, owner, owner_limits)?;
        if self.store.site(owner).pace.flight != 0 {
            // The request under way holds its whole byte allowance, so the budget cannot be judged yet.
            self.store.site(owner).pace.check(self.now, self.gap(target, target_limits), Delay::Busy)?;
        }
        self.store.site(owner).check_budget(request.kind, owner_limits)?;
        let mut redirects = request.hop.map_or(0, |hop| hop.count);
        if robots_of.is_none() {
            let origin = known_origin.map_or_else(|| self.add_origin(&request.url, target), Ok)?;
            robots_of = self.check_robots(request, origin, owner, target_limits)?;
            redirects = if robots_of.is_some() { 0 } else { redirects };
        } else if !request.url.is_within(self.store.site_name(target)) {
            return Err(Denial::BadUrl.into());
        }
        self.grant(request, &parties, chain, Purpose { robots_of, redirects, conditional })
    }

    /// Keeps the gaps, sees the state saved, and charges everything at once.
    #[inline]
    fn grant(
        &mut self,
        request: &Request<'_>,
        parties: &Parties<'_>,
        chain: Option<u32>,
        Purpose { robots_of, redirects, conditional }: Purpose,
    ) -> Result<Decision, Refusal> {
        let &Parties { owner, target, owner_limits: limits, target_limits } = parties;
        let now = self.now;
        let (gap, block_gap, global_gap) =
            (self.gap(target, target_limits), self.block_gap(), self.global_gap());
        let site = self.store.site(target);
        if now < site.paused_until {
            return Err(Wait { until_ms: site.paused_until, why: Delay::Paused(site.cause()) }.into());
        }
        site.pace.check(now, gap, Delay::Gap)?;
        if self.policy.one_at_a_time {
            self.shared.global.check(now, global_gap, Delay::GlobalGap)?;
        }
        let Some(address) = request.address else { return Ok(Decision::Resolve) };
        if !self.shared.allows_private && !address::is_public(address) {
            return Err(Denial::PrivateAddress.into());
        }

        let (size_cap, time) = match robots_of {
            Some(_) => (ROBOTS_WIRE_BYTES, limits.page_deadline_ms),
            None if request.kind.is_download() => (limits.download_bytes, limits.download_deadline_ms),
            None => (limits.page_bytes, limits.page_deadline_ms),
        };
        let allowance = size_cap.min(limits.bytes.saturating_sub(self.store.site(owner).bytes));
        let unsaved = self.shared.saves && {
            self.reserve(owner, allowance, limits);
            let chain_awaits = chain.is_some_and(|chain| self.awaits_save(chain));
            self.awaits_save(owner) | self.awaits_save(target) | chain_awaits
        };
        let serial = self.shared.next_serial();
        let deadline = now.saturating_add(time);
        let mut block = self.block(address)?;
        block.as_ref().map_or(Ok(()), |block| block.check(now, block_gap, Delay::BlockGap))?;
        if unsaved {
            return Ok(Decision::Save);
        }

        block.iter_mut().for_each(|block| block.occupy(serial, deadline, block_gap));
        if self.policy.one_at_a_time {
            self.shared.global.occupy(serial, deadline, global_gap);
        }
        self.store.site_mut(target).pace.occupy(serial, deadline, gap);
        let time_sent = self.history_time();
        let payer = self.store.site_mut(owner);
        let owner_free_at = payer.pace.free_at;
        if owner != target {
            payer.pace.occupy(serial, deadline.max(owner_free_at), 0);
        }
        payer.requests += 1;
        payer.pages += u32::from(robots_of.is_none() && request.kind.counts_as_page());
        payer.bytes += allowance;
        let history = request.history.and(payer.run, time_sent);
        let permit = Permit {
            serial,
            target: self.handle(target),
            owner: self.handle(owner),
            robots_of,
            redirects,
            kind: request.kind,
            conditional: conditional && robots_of.is_none(),
            history,
            address,
            granted_at: now,
            deadline,
            owner_free_at,
            allowance,
            decoded_cap: size_cap,
            answer: Answer::default(),
        };
        Ok(if robots_of.is_some() { Decision::Robots(permit) } else { Decision::Go(permit) })
    }
}

/// What is actually to be sent: the request itself, or robots.txt ahead of it.
struct Purpose {
    robots_of: Option<Handle>,
    redirects: u8,
    conditional: bool,
}
