//! Sites coming into memory and leaving it.

use super::Context;
use crate::codec::Codec;
use crate::policy::{Limits, Terms};
use crate::state::{Consent, Site, SiteHandle, StoredTerms};
use crate::store::{Part, Store};
use crate::time::HOUR;
use crate::{Denial, envelope, record};

/// Room for [`Limits`] in postcard, with every field at its largest.
const LIMITS_BYTES: usize = 320;

/// Who a request concerns, with their limits.
pub(super) struct Parties<'a> {
    pub owner: u32,
    pub target: u32,
    pub owner_limits: &'a Limits,
    pub target_limits: &'a Limits,
}

impl<'a, S: Store> Context<'a, S> {
    #[cfg_attr(target_os = "none", inline(never))]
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
        let record = saved.and_then(|bytes| record::read(name, bytes));
        let (born, notes) =
            (self.shared.next_serial(), record.as_ref().map_or(&[][..], |record| record.notes));
        let site = self.store.site_mut(id);
        *site =
            record.as_ref().map(|record| Site::from_record(record, self.now, self.wall)).unwrap_or_default();
        site.born = Some(born);
        site.run.admit(born);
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
        // With an unknown downtime, a run could resume after its real end, and look like a new one to the shop.
        let may_have_lapsed = record.as_ref().is_some_and(|record| !record.is_well_dated(self.wall))
            && self.now + HOUR < site.refusals.paused_until()
            && limits.windows.as_slice().is_empty();
        if let (Some(damaged), None) = (saved, &record) {
            // The numbers come from the bytes, so that every process names this hold alike.
            let hold = envelope::checksum(0, damaged) | 1;
            site.refusals.hold_unreadable(hold);
            site.run.assume_spent(hold >> 1, self.now, limits);
        } else if site.run.start_is_provisional() && site.budget.has_requests() {
            // The run's first request may have gone out at any time before the crash.
            site.run.assume_start_without_answer(self.now, limits);
            self.changed(id);
        } else if record.is_some_and(|record| record.needs_date(self.wall)) {
            self.changed(id);
        }
        if may_have_lapsed {
            self.end_run(id);
        }
        Ok(())
    }

    pub(super) fn set_terms(&mut self, id: u32, terms: &Terms<'_>) -> Result<(), Denial> {
        let mut buffer = [0; LIMITS_BYTES];
        let own = terms.limits.as_ref().filter(|limits| limits.check_tightens(&self.policy.limits).is_ok());
        let limits = match own {
            Some(limits) => {
                let mut codec = Codec::writing(&mut buffer);
                Limits { windows: limits.windows.clone(), ..*limits }.pass(&mut codec);
                codec.room().and_then(|room| buffer.get(..LIMITS_BYTES - room)).ok_or(Denial::StoreFull)?
            }
            None => &[],
        };
        let listed = if own.unwrap_or(&self.policy.limits).listed_only { terms.listed } else { "" };
        self.store.site_mut(id).terms = StoredTerms {
            limits: !limits.is_empty(),
            chain: !terms.chain.is_empty(),
            excluded: !terms.excluded.is_empty(),
            are_complete: false,
        };
        let parts = [
            (Part::LIMITS, limits),
            (Part::CHAIN, terms.chain.as_bytes()),
            (Part::LISTED, listed.as_bytes()),
            (Part::EXCLUDED, terms.excluded.as_bytes()),
        ];
        for (part, bytes) in parts {
            self.store.set_part(id, part, bytes).map_err(|_| Denial::StoreFull)?;
        }
        self.store.site_mut(id).terms.are_complete = true;
        Ok(())
    }

    /// A site's limits. Its own are decoded into `own`, so that other sites pay for no copy.
    #[inline]
    pub(super) fn limits<'b>(&self, id: u32, own: &'b mut Option<Limits>) -> &'b Limits
    where
        'a: 'b,
    {
        if self.store.site(id).terms.limits {
            let mut codec = Codec::reading(self.store.part(id, Part::LIMITS));
            own.insert(Limits::default()).pass(&mut codec);
            // The store may have had no room for them.
            if codec.unread().is_none() {
                *own = None;
            }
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
        if !self.store.site(id).terms.chain {
            return Ok(None);
        }
        self.store.find_site(self.text(id, Part::CHAIN)).map(Some).ok_or(Denial::NotAdmitted)
    }

    #[inline]
    pub(super) fn handle(&self, id: u32) -> SiteHandle {
        SiteHandle { id, born: self.store.site(id).born }
    }

    /// The site's id, unless it left memory since the handle was made.
    #[inline]
    pub(super) fn still(&self, site: SiteHandle) -> Option<u32> {
        (site.id < self.store.site_ids() && self.store.site(site.id).born == site.born).then_some(site.id)
    }

    pub(super) fn unload(&mut self, id: u32) -> bool {
        if self.store.site(id).pace.is_busy() && self.chain(id).is_ok() {
            self.expire_lost_permit(id, self.limits(id, &mut None));
        }
        let site = self.store.site(id);
        let is_in_use = site.pace.is_busy()
            || site.chain_permits > 0 && self.now < site.pace.free_at()
            || self.is_following(id);
        let is_saved = self.shared.saves && !site.saving.has_changes();
        let unloadable = !is_in_use && (is_saved || self.is_forgettable(site));
        if unloadable {
            if !self.shared.saves {
                self.shared.forgotten_run = self.shared.forgotten_run.max(site.run.current().number);
            }
            self.discard(id);
        }
        unloadable
    }

    pub(super) fn discard(&mut self, id: u32) {
        self.dequeue(id);
        let mut next = self.store.site(id).first_origin;
        while let Some(origin) = next.id() {
            next = self.store.origin(origin).next;
            self.store.remove_origin(origin);
        }
        self.store.remove_site(id);
    }

    /// Whether a fresh site would be treated no more freely than this one.
    fn is_forgettable(&self, site: &Site) -> bool {
        let busy_until = site.pace.free_at().max(site.refusals.paused_until()).max(site.shut_out.until());
        busy_until <= self.now
            && site.consent == Consent::Given
            && site.refusals.hold().is_none()
            && !site.refusals.has_errors()
            && !site.saving.is_queued()
            && site.run.is_forgettable(self.now)
            && !(site.run.has_ever_begun() && self.policy.limits.hold_on_robots_change)
    }

    pub(super) fn tidy(&mut self) {
        let now = self.now;
        for id in 0..self.store.site_ids() {
            let site = self.store.site(id);
            // Unloading a site in mid-run is safe, but would cost it a gap and a robots.txt request. One
            // that cannot be reached may keep its run open for days, and must not fill a small store.
            let is_at_work = site.run.is_under_way(now) && self.retry_at(id).is_none();
            if site.born.is_some() && site.pace.free_at() <= now && !is_at_work {
                self.unload(id);
            }
        }
        self.store.retain_blocks(&mut |block| block.free_at() > now);
    }
}
