//! Making a permit, and charging for it.

use super::Context;
use super::sites::Parties;
use crate::permit::{Answer, bytes_in_steps};
use crate::policy::Limits;
use crate::state::OriginHandle;
use crate::state::budget::Need;
use crate::store::Store;
use crate::{Cause, Decision, Delay, Denial, Kind, Permit, Refusal, Request, address, robots};

/// Room on the wire for all of robots.txt that is read, so that its own limit is reached first.
const ROBOTS_WIRE_BYTES: u64 = 2 * robots::MAX_BYTES as u64;

/// What is actually to be sent: the request itself, or robots.txt ahead of it.
pub(super) struct Purpose {
    pub robots_of: Option<OriginHandle>,
    pub redirects: u8,
    pub conditional: bool,
}

impl Purpose {
    /// The response's size cap, and the time that it may take.
    #[inline]
    fn caps(&self, kind: Kind, limits: &Limits) -> (u64, u64) {
        match self.robots_of {
            Some(_) => (ROBOTS_WIRE_BYTES, limits.page_deadline_ms),
            None if kind.is_download() => (limits.download_bytes, limits.download_deadline_ms),
            None => (limits.page_bytes, limits.page_deadline_ms),
        }
    }
}

impl<S: Store> Context<'_, S> {
    /// The last steps: the address, the saved state and the block. Then everything is charged at once.
    #[inline]
    pub(super) fn grant(
        &mut self,
        request: &Request<'_>,
        parties: &Parties<'_>,
        chain: Option<u32>,
        purpose: Purpose,
    ) -> Result<Decision, Refusal> {
        let &Parties { owner, target, owner_limits: limits, .. } = parties;
        let Some(address) = request.address else { return Ok(Decision::Resolve) };
        if !self.shared.allows_private && !address::is_public(address) {
            return Err(Denial::PrivateAddress.into());
        }
        let (size_cap, time) = purpose.caps(request.kind, limits);
        let allowance = size_cap.min(self.store.site(owner).budget.bytes_left(limits));
        let is_sparing = request.reserves_sparingly && self.shared.saves;
        let steps = if is_sparing { 1 } else { u8::MAX };
        let (now, block_gap) = (self.now, self.block_gap());
        if purpose.robots_of.is_none() {
            self.resume_round(owner, limits);
        }
        if self.shared.saves {
            // A crash forfeits what is reserved, so nothing is until the block is free.
            self.block(address)?.map_or(Ok(()), |block| block.check(now, block_gap, Delay::BlockGap))?;
            let payer = self.store.site_mut(owner);
            let pages = u32::from(purpose.robots_of.is_none() && request.kind.counts_as_page());
            let need = Need { pages, bytes: bytes_in_steps(allowance, steps), allowance, is_sparing };
            let has_reserved = payer.budget.reserve(need, payer.run.current().round, limits);
            self.changed_if(has_reserved, owner);
            // Not `||`: each call also queues its record.
            if self.awaits_save(owner)
                | self.awaits_save(target)
                | chain.is_some_and(|id| self.awaits_save(id))
            {
                return Ok(Decision::Save);
            }
        }

        let (serial, deadline) = (self.shared.next_serial(), now + time);
        if let Some(block) = self.block(address)? {
            block.check(now, block_gap, Delay::BlockGap)?;
            block.occupy(serial, deadline, block_gap);
        }
        let payer = self.store.site(owner);
        let permit = Permit {
            serial,
            target: self.handle(target),
            owner: self.handle(owner),
            robots_of: purpose.robots_of,
            redirects: purpose.redirects,
            kind: request.kind,
            conditional: purpose.conditional,
            history: self.history_after(request.history, payer.run.current().number, limits),
            address,
            granted_at: now,
            deadline,
            owner_free_at: payer.pace.free_at(),
            allowance,
            steps,
            decoded_cap: size_cap,
            answer: Answer::default(),
        };
        self.charge(&permit, parties, chain);
        Ok(if permit.robots_of.is_some() { Decision::Robots(permit) } else { Decision::Go(permit) })
    }

    pub(super) fn charge_more(&mut self, permit: &mut Permit) {
        let before = permit.charged_bytes();
        permit.steps = permit.steps.saturating_add(1);
        match self
            .still(permit.owner)
            .filter(|owner| self.store.site(*owner).run.current().number == permit.run())
        {
            Some(owner) => {
                let is_short = self.store.site_mut(owner).budget.charge_more(permit.charged_bytes() - before);
                self.changed_if(is_short, owner);
            }
            // Another worker has the run, and does not know of these bytes.
            None => permit.fail(Cause::Cancelled),
        }
    }

    #[inline]
    fn charge(&mut self, permit: &Permit, parties: &Parties<'_>, chain: Option<u32>) {
        let &Permit { serial, deadline, .. } = permit;
        if self.policy.one_at_a_time {
            let gap = self.global_gap();
            self.shared.global.occupy(serial, deadline, gap);
        }
        let gap = self.gap(parties.target, parties.target_limits);
        self.store.site_mut(parties.target).pace.occupy(serial, deadline, gap);

        let payer = self.store.site_mut(parties.owner);
        if parties.owner != parties.target {
            payer.pace.occupy(serial, deadline.max(permit.owner_free_at), 0);
        }
        payer.budget.charge(permit.pages(), permit.charged_bytes());

        if let Some(chain) = chain {
            // The answer may have to hold the chain, so it must stay in memory until then.
            let chain = self.store.site_mut(chain);
            chain.chain_permits = chain.chain_permits.saturating_add(1);
            chain.pace.rest(deadline, 1);
        }
    }
}
