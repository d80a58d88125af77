//! Sites coming into memory and leaving it.

use super::Turn;
use crate::policy::{self, Limits, Terms};
use crate::store::{Flag, Handle, Part, Site, Store};
use crate::{Cause, Denial, record, seal};

/// Room for [`Limits`] in postcard, with every field at its largest.
const LIMITS_BYTES: usize = 320;

/// Who a request concerns, with their limits.
pub(super) struct Parties<'a> {
    pub owner: u32,
    pub target: u32,
    pub owner_limits: &'a Limits,
    pub target_limits: &'a Limits,
}

impl<'a, S: Store> Turn<'a, S> {
    pub(super) fn admit(
        &mut self,
        name: &str,
        saved: Option<&[u8]>,
        terms: &Terms<'_>,
    ) -> Result<(), Denial> {
        if self.store.find_site(name).is_some() {
            return Ok(());
        }
        if !(1..=253).contains(&name.len()) {
            return Err(Denial::BadUrl);
        }
        let id = self.store.add_site(name).map_err(|_| Denial::StoreFull)?;
        let read = saved.map(|bytes| record::read(name, bytes, self.now, self.wall).ok_or(bytes));
        let (site, notes) = read.clone().and_then(Result::ok).unwrap_or_default();
        let born = self.shared.next_serial();
        *self.store.site_mut(id) = Site { born, run_serial: born, ..site };
        if self.set_terms(id, terms).is_err() || self.store.set_part(id, Part::NOTES, notes).is_err() {
            self.store.remove_site(id);
            return Err(Denial::StoreFull);
        }

        let mut own = None;
        let limits = self.limits(id, &mut own);
        let since = if saved.is_some() { self.now } else { self.shared.started_at };
        let gap = self.gap(id, limits);
        let site = self.store.site_mut(id);
        site.pace.rest(since, gap);
        if let Some(Err(damaged)) = read {
            // Nothing is known, so assume the worst: a run that has just begun and spent everything.
            // The numbers come from the bytes, so that every process names this hold alike.
            site.hold_id = seal::checksum(0, damaged) | 1;
            site.run = site.hold_id >> 1;
            site.stop_cause = Some(Cause::RecordUnreadable);
            site.set(Flag::Held, true);
            site.anchor_run(self.now, limits);
        } else if site.is(Flag::RunUnanchored) && site.requests > 0 {
            // The run's first request may have gone out at any time before the crash.
            site.anchor_run_without_answer(self.now, limits);
            self.changed(id);
        } else if site.is(Flag::Unsaved) {
            self.changed(id);
        }
        Ok(())
    }

    pub(super) fn set_terms(&mut self, id: u32, terms: &Terms<'_>) -> Result<(), Denial> {
        let mut buffer = [0; LIMITS_BYTES];
        let own = terms.limits.as_ref().filter(|limits| limits.check_tightens(&self.policy.limits).is_ok());
        let limits = match own {
            Some(limits) => &*postcard::to_slice(limits, &mut buffer).map_err(|_| Denial::StoreFull)?,
            None => &[],
        };
        let listed = if own.unwrap_or(&self.policy.limits).listed_only { terms.listed } else { "" };
        let site = self.store.site_mut(id);
        site.set(Flag::Incomplete, true);
        site.set(Flag::HasLimits, !limits.is_empty());
        site.set(Flag::HasChain, !terms.chain.is_empty());
        site.set(Flag::HasExcluded, !terms.excluded.is_empty());
        let parts = [
            (Part::LIMITS, limits),
            (Part::CHAIN, terms.chain.as_bytes()),
            (Part::LISTED, listed.as_bytes()),
            (Part::EXCLUDED, terms.excluded.as_bytes()),
        ];
        for (part, bytes) in parts {
            self.store.set_part(id, part, bytes).map_err(|_| Denial::StoreFull)?;
        }
        self.store.site_mut(id).set(Flag::Incomplete, false);
        Ok(())
    }

    /// A site's limits. Its own are decoded into `own`, so that other sites pay for no copy.
    #[inline]
    pub(super) fn limits<'b>(&self, id: u32, own: &'b mut Option<Limits>) -> &'b Limits
    where
        'a: 'b,
    {
        if self.store.site(id).is(Flag::HasLimits) {
            *own = policy::take(&mut self.store.part(id, Part::LIMITS));
        }
        own.as_ref().unwrap_or(&self.policy.limits)
    }

    #[inline]
    pub(super) fn parties<'b>(
        &self,
        owner: u32,
        target: u32,
        own: &'b mut (Option<Limits>, Option<Limits>),
    ) -> Parties<'b>
    where
        'a: 'b,
    {
        let owner_limits = self.limits(owner, &mut own.0);
        let target_limits = if owner == target { owner_limits } else { self.limits(target, &mut own.1) };
        Parties { owner, target, owner_limits, target_limits }
    }

    pub(super) fn text(&self, id: u32, part: Part) -> &str {
        core::str::from_utf8(self.store.part(id, part)).unwrap_or_default()
    }

    /// The site's chain, if it has one; an error if that is not admitted.
    #[inline]
    pub(super) fn chain(&self, id: u32) -> Result<Option<u32>, Denial> {
        if !self.store.site(id).is(Flag::HasChain) {
            return Ok(None);
        }
        self.store.find_site(self.text(id, Part::CHAIN)).map(Some).ok_or(Denial::NotAdmitted)
    }

    #[inline]
    pub(super) fn handle(&self, id: u32) -> Handle {
        Handle { id, born: self.store.site(id).born }
    }

    /// The site's id, unless it left memory since the handle was made.
    #[inline]
    pub(super) fn still(&self, site: Handle) -> Option<u32> {
        (site.id < self.store.site_ids() && self.store.site(site.id).born == site.born).then_some(site.id)
    }

    pub(super) fn unload(&mut self, id: u32) -> bool {
        if self.store.site(id).pace.flight != 0 && self.chain(id).is_ok() {
            self.expire_lost_permit(id, self.limits(id, &mut None));
        }
        let site = self.store.site(id);
        let saved = self.shared.saves && !site.is(Flag::Unsaved) && !site.is(Flag::Queued);
        let unloadable =
            site.pace.flight == 0 && !self.is_following(id) && (saved || self.is_forgettable(site));
        if unloadable {
            if !self.shared.saves {
                self.shared.forgotten_run = self.shared.forgotten_run.max(site.run);
            }
            self.discard(id);
        }
        unloadable
    }

    pub(super) fn discard(&mut self, id: u32) {
        self.dequeue(id);
        let mut link = self.store.site(id).first_origin;
        while let Some(origin) = link.checked_sub(1) {
            link = self.store.origin(origin).next;
            self.store.remove_origin(origin);
        }
        self.store.remove_site(id);
    }

    /// Whether a fresh site would be treated no more freely than this one.
    fn is_forgettable(&self, site: &Site) -> bool {
        let stops = [Flag::Held, Flag::OptedOut, Flag::Suspended, Flag::Queued];
        let shut_out_until = u64::from(site.shut_out_until) * 1000;
        let busy_until = site.pace.free_at.max(site.paused_until).max(shut_out_until);
        !stops.iter().any(|flag| site.is(*flag))
            && busy_until.max(site.run_lapses_at).max(site.due_at) <= self.now
            && site.errors == 0
            && site.opening == 0
            && !(site.run > 0 && self.policy.limits.hold_on_robots_change)
    }

    pub(super) fn tidy(&mut self) {
        let now = self.now;
        for id in 0..self.store.site_ids() {
            let site = self.store.site(id);
            // Unloading a site in mid-run is safe, but would cost it a gap and a robots.txt request.
            let resting = site.pace.free_at <= now && !(site.is(Flag::RunOpen) && now < site.run_lapses_at);
            if site.born != 0 && resting {
                self.unload(id);
            }
        }
        self.store.retain_blocks(&mut |block| block.free_at > now);
    }
}
