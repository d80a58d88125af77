//! How a site's saved record stands to its state in memory.

use super::Next;

#[derive(Debug, Clone, Default)]
pub(crate) struct Saving {
    record: RecordState,
    is_queued: bool,
    revision: u16,
    /// The next site in the queue of records to write.
    next: Next,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum RecordState {
    /// None exists, and nothing has happened to the site.
    #[default]
    Absent,
    /// None exists, and one must be written.
    Needed,
    Outdated,
    Current,
}

impl Saving {
    pub(super) fn loaded() -> Self {
        Self { record: RecordState::Current, ..Self::default() }
    }

    /// Even an untouched site needs a record before a request, so that whoever admits it next waits a gap.
    #[inline]
    pub fn is_current(&self) -> bool {
        self.record == RecordState::Current
    }

    pub fn has_record(&self) -> bool {
        matches!(self.record, RecordState::Outdated | RecordState::Current)
    }

    pub fn has_changes(&self) -> bool {
        self.is_queued || matches!(self.record, RecordState::Needed | RecordState::Outdated)
    }

    pub fn is_queued(&self) -> bool {
        self.is_queued
    }

    pub fn revision(&self) -> u16 {
        self.revision
    }

    pub fn revise(&mut self) {
        self.revision = self.revision.wrapping_add(1);
    }

    /// Puts the site, whose id is `id`, first in the queue unless it is in it.
    pub fn enqueue(&mut self, id: u32, queue: &mut Next) {
        self.record = if self.has_record() { RecordState::Outdated } else { RecordState::Needed };
        if !core::mem::replace(&mut self.is_queued, true) {
            self.next = core::mem::replace(queue, Next::to(id));
        }
    }

    /// Takes the site, which is first in the queue, out of it.
    pub fn dequeue(&mut self, queue: &mut Next) {
        (self.is_queued, *queue) = (false, self.next);
    }

    pub fn confirm(&mut self, revision: u16) {
        if revision == self.revision {
            self.record = RecordState::Current;
        }
    }
}
