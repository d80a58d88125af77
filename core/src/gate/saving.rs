//! Which records wait to be written.

use super::Turn;
use crate::store::{Flag, Part, Store};
use crate::{Record, Ticket, record};

impl<'a, S: Store> Turn<'a, S> {
    /// Notes a change that must be on disk before the site's next request.
    pub(super) fn changed(&mut self, id: u32) {
        if self.shared.saves {
            let site = self.store.site_mut(id);
            site.revision = site.revision.wrapping_add(1);
            site.set(Flag::Unsaved, true);
            self.enqueue(id);
        }
    }

    /// Whether a request must wait for this site's record.
    #[inline]
    pub(super) fn awaits_save(&mut self, id: u32) -> bool {
        let site = self.store.site(id);
        let awaits = site.is(Flag::Unsaved) || !site.is(Flag::Recorded);
        if awaits {
            // Again, in case the driver took the record and failed to write it.
            self.store.site_mut(id).set(Flag::Unsaved, true);
            self.enqueue(id);
        }
        awaits
    }

    fn enqueue(&mut self, id: u32) {
        let site = self.store.site_mut(id);
        if !site.is(Flag::Queued) {
            site.set(Flag::Queued, true);
            site.next_unsaved = core::mem::replace(&mut self.shared.first_unsaved, id + 1);
        }
    }

    pub(super) fn dequeue(&mut self, id: u32) {
        if self.store.site(id).is(Flag::Queued) {
            let mut link = core::mem::take(&mut self.shared.first_unsaved);
            while let Some(queued) = link.checked_sub(1) {
                let site = self.store.site_mut(queued);
                link = site.next_unsaved;
                site.set(Flag::Queued, false);
                if queued != id {
                    self.enqueue(queued);
                }
            }
        }
    }

    pub(super) fn poll_save(self, buffer: &'a mut [u8]) -> Option<Record<'a>> {
        let id = self.shared.first_unsaved.checked_sub(1)?;
        let ticket = Ticket { site: self.handle(id), revision: self.store.site(id).revision };
        let store = self.store;
        store.site_mut(id).set(Flag::Queued, false);
        self.shared.first_unsaved = store.site(id).next_unsaved;
        let store: &'a S = store;
        let site = store.site_name(id);
        let state = (store.site(id), store.part(id, Part::NOTES));
        Some(Record { site, bytes: record::write(site, state, (self.now, self.wall), buffer)?, ticket })
    }
}

pub(super) fn confirm(store: &mut impl Store, ticket: Ticket) {
    if ticket.site.id < store.site_ids() {
        let site = store.site_mut(ticket.site.id);
        if (site.born, site.revision) == (ticket.site.born, ticket.revision) {
            site.set(Flag::Unsaved, false);
            site.set(Flag::Recorded, true);
        }
    }
}
