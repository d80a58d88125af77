//! The decision about one request, in the order in which the rules apply.

use super::Context;
use super::grant::Purpose;
use super::sites::Parties;
use crate::exclusions::Screened;
use crate::request::is_host;
use crate::store::Store;
use crate::time::Instant;
use crate::{Decision, Delay, Denial, Refusal, Request, Wait, block_of};

impl<S: Store> Context<'_, S> {
    #[inline]
    pub(crate) fn ask(&mut self, request: &Request<'_>) -> Decision {
        let decision = match self.decide(request) {
            Ok(decision) => decision,
            Err(Refusal::Deny(Denial::NotAdmitted)) => Decision::Admit,
            Err(Refusal::Deny(denial)) => Decision::Deny(denial),
            Err(Refusal::Wait(wait)) => Decision::Wait(wait),
        };
        if let Some(hop) = request.hop {
            match &decision {
                Decision::Deny(_) => self.abandon(hop),
                Decision::Wait(wait) => self.keep_following(hop, Instant::from_ms(wait.until_ms)),
                Decision::Robots(permit) => self.keep_following(hop, permit.deadline),
                _ => self.keep_following(hop, self.now),
            }
        }
        decision
    }

    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    fn decide(&mut self, request: &Request<'_>) -> Result<Decision, Refusal> {
        // The path is looked over while the rows are on their way from memory.
        self.store.prefetch(&request.url, request.address.map(block_of));
        let path = Screened::new(request.url.path);
        // A known origin leads to its site, which spares a second lookup by name.
        let origin = self.store.find_origin(&request.url);
        let target = match origin {
            Some(origin) => self.store.origin(origin).site,
            None => self.store.find_site(request.site).ok_or(Denial::NotAdmitted)?,
        };
        let owner = match request.owner.filter(|owner| *owner != request.site) {
            Some(owner) => self.store.find_site(owner).ok_or(Denial::NotAdmitted)?,
            None => target,
        };
        let chain = self.chain(owner)?;
        let mut own_limits = (None, None);
        let parties = self.parties(owner, target, &mut own_limits);

        self.expire_lost_permit(owner, parties.owner_limits);
        self.check_stops(owner)?;
        if owner != target {
            self.expire_lost_permit(target, parties.target_limits);
            self.check_other_target(target)?;
        }
        self.check_scope(request, path, owner, target, parties.owner_limits)?;
        let due = self.check_owner(owner, chain, parties.owner_limits, request.asker)?;
        self.enter(owner, due, parties.owner_limits);
        // Only now, because a new run may have lifted it.
        if owner != target && self.is_shut_out(owner, target) {
            return Err(Denial::ShutOut.into());
        }
        let purpose = self.choose_purpose(request, origin, &parties)?;
        self.check_gaps(&parties)?;
        self.grant(request, &parties, chain, purpose)
    }

    /// Applies the revisit rules, the budget and robots.txt, and says what is to be sent.
    #[inline]
    fn choose_purpose(
        &mut self,
        request: &Request<'_>,
        origin: Option<u32>,
        parties: &Parties<'_>,
    ) -> Result<Purpose, Refusal> {
        let &Parties { owner, target, owner_limits, target_limits } = parties;
        let (redirects, robots_of) = request.hop.map_or((0, None), |hop| (hop.count, hop.robots_of));
        let conditional = robots_of.is_none() && self.check_revisit(request, owner, owner_limits)?;

        let payer = self.store.site(owner);
        if payer.pace.is_busy() {
            // The request under way may use its whole byte allowance, so the budget cannot be judged yet.
            payer.pace.check(self.now, self.gap(target, target_limits), Delay::Busy)?;
        }
        payer.budget.check(request.kind, payer.run.current().round, owner_limits)?;

        if origin.is_none()
            && !(is_host(request.url.host) && request.url.is_within(self.store.site_name(target)))
        {
            return Err(Denial::BadUrl.into());
        }
        // With its origin gone from memory, the file's Crawl-delay would be read and not kept.
        if robots_of.is_some_and(|origin| self.origin(origin).is_none()) {
            return Err(Denial::RobotsUnreadable.into());
        }
        if robots_of.is_none() {
            let origin = origin.map_or_else(|| self.add_origin(&request.url, target), Ok)?;
            if let Some(unread) = self.check_robots(request, origin, owner, target_limits)? {
                return Ok(Purpose { robots_of: Some(unread), redirects: 0, conditional: false });
            }
        }
        Ok(Purpose { robots_of, redirects, conditional })
    }

    /// The target's pause and gap, and the gap across all sites. The block's must wait for the address.
    #[inline]
    fn check_gaps(&self, parties: &Parties<'_>) -> Result<(), Wait> {
        let site = self.store.site(parties.target);
        if self.now < site.refusals.paused_until() {
            return Err(Wait::new(site.refusals.paused_until(), Delay::Paused(site.refusals.cause())));
        }
        site.pace.check(self.now, self.gap(parties.target, parties.target_limits), Delay::Gap)?;
        if self.policy.one_at_a_time {
            self.shared.global.check(self.now, self.global_gap(), Delay::GlobalGap)?;
        }
        Ok(())
    }
}
