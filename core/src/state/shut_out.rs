//! The other sites that have refused a shop's requests, such as the host of its images.

use core::num::NonZeroU32;

use super::saved::Bit;
use super::{Tag, Version1};
use crate::time::{Instant, SECOND};

#[derive(Debug, Clone, Default)]
pub(crate) struct ShutOut {
    from: Targets,
    /// Until then it outlasts the run.
    until: Instant,
}

#[derive(Debug, Clone, Copy, Default)]
enum Targets {
    #[default]
    None,
    Named(Tag, Option<Tag>),
    /// More refused than can be named.
    All,
}

impl ShutOut {
    pub fn until(&self) -> Instant {
        self.until
    }

    /// `target` is called only if some site has refused.
    #[inline]
    pub fn covers(&self, target: impl FnOnce() -> Tag) -> bool {
        match self.from {
            Targets::None => false,
            Targets::Named(first, second) => [Some(first), second].contains(&Some(target())),
            Targets::All => true,
        }
    }

    pub fn add(&mut self, target: Tag) {
        self.from = match self.from {
            _ if self.covers(|| target) => self.from,
            Targets::None => Targets::Named(target, None),
            Targets::Named(first, None) => Targets::Named(first, Some(target)),
            _ => Targets::All,
        };
    }

    pub fn extend(&mut self, until: Instant) {
        // A second more, because `until` comes from a clock that was rounded down.
        self.until = self.until.max(until + SECOND);
    }

    /// A new run starts afresh, unless the time away goes on.
    pub fn lapse(&mut self, now: Instant) {
        if self.until <= now {
            self.from = Targets::None;
        }
    }

    pub(super) fn write(&self, record: &mut Version1<'_>, now: Instant) {
        record.set(Bit::ShutOutOfAll, matches!(self.from, Targets::All));
        if let Targets::Named(first, second) = self.from {
            record.shut_out = [first.0.get(), second.map_or(0, |tag| tag.0.get())];
        }
        record.shut_out_for = self.until.since(now);
    }

    pub(super) fn read(record: &Version1<'_>, after: impl Fn(u64) -> Instant) -> Self {
        let from = match record.shut_out.map(|tag| NonZeroU32::new(tag).map(Tag)) {
            _ if record.has(Bit::ShutOutOfAll) => Targets::All,
            [Some(first), second] => Targets::Named(first, second),
            [None, _] => Targets::None,
        };
        Self { from, until: after(record.shut_out_for) }
    }
}
