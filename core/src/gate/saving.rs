//! Which records wait to be written.

use super::Context;
use crate::store::{Part, Store};
use crate::{Record, Ticket, record};

impl<'a, S: Store> Context<'a, S> {
    /// Notes a change that must be on disk before the site's next request.
    pub(super) fn changed(&mut self, id: u32) {
        if self.shared.saves {
            let saving = &mut self.store.site_mut(id).saving;
            saving.revise();
            saving.enqueue(id, &mut self.shared.unsaved);
        }
    }

    #[inline]
    pub(super) fn changed_if(&mut self, has_changed: bool, id: u32) {
        if has_changed {
            self.changed(id);
        }
    }

    /// Whether a request must wait for this site's record.
    #[inline]
    pub(super) fn awaits_save(&mut self, id: u32) -> bool {
        let saving = &mut self.store.site_mut(id).saving;
        let awaits = !saving.is_current();
        if awaits {
            // Again, in case the driver took the record and failed to write it.
            saving.enqueue(id, &mut self.shared.unsaved);
        }
        awaits
    }

    pub(super) fn dequeue(&mut self, id: u32) {
        if self.store.site(id).saving.is_queued() {
            let mut rest = core::mem::take(&mut self.shared.unsaved);
            while let Some(queued) = rest.id() {
                let saving = &mut self.store.site_mut(queued).saving;
                saving.dequeue(&mut rest);
                if queued != id {
                    saving.enqueue(queued, &mut self.shared.unsaved);
                }
            }
        }
    }

    pub(super) fn poll_save(self, buffer: &'a mut [u8]) -> Option<Record<'a>> {
        let id = self.shared.unsaved.id()?;
        let ticket = Ticket { site: self.handle(id), revision: self.store.site(id).saving.revision() };
        self.store.site_mut(id).saving.dequeue(&mut self.shared.unsaved);
        let store: &'a S = self.store;
        let site = store.site_name(id);
        let fields = store.site(id).to_record(store.part(id, Part::NOTES), self.now, self.wall);
        Some(Record { site, bytes: record::write(site, fields, buffer)?, ticket })
    }
}

pub(super) fn confirm(store: &mut impl Store, Ticket { site, revision }: Ticket) {
    if site.id < store.site_ids() && store.site(site.id).born == site.born {
        store.site_mut(site.id).saving.confirm(revision);
    }
}
