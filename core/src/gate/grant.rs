//! Making a permit, and charging for it.

use super::Context;
use super::sites::Parties;
use crate::permit::Answer;
use crate::policy::Limits;
use crate::state::OriginHandle;
use crate::store::Store;
use crate::{Decision, Delay, Denial, Kind, Permit, Refusal, Request, address, robots};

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
        let (now, block_gap) = (self.now, self.block_gap());
        if purpose.robots_of.is_none() {
            self.resume_round(owner, limits);
        }
        if self.shared.saves {
            // A crash forfeits what is reserved, so nothing is until the block is free.
            self.block(address)?.map_or(Ok(()), |block| block.check(now, block_gap, Delay::BlockGap))?;
            let payer = self.store.site_mut(owner);
            let has_reserved = payer.budget.reserve(allowance, payer.run.current().round, limits);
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
            decoded_cap: size_cap,
            answer: Answer::default(),
        };
        self.charge(&permit, parties, chain);
        Ok(if permit.robots_of.is_some() { Decision::Robots(permit) } else { Decision::Go(permit) })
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
        payer.budget.charge(permit.pages(), permit.allowance);

        if let Some(chain) = chain {
            // The answer may have to hold the chain, so it must stay in memory until then.
            let chain = self.store.site_mut(chain);
            chain.chain_permits = chain.chain_permits.saturating_add(1);
            chain.pace.rest(deadline, 1);
        }
    }
}
