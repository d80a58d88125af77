//! The sites that wait for a visit, by due time. One that waits here costs a few bytes.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use std::time::Duration;

use anyhow::Result;
use mannerly_std::policy::SiteEntry;
use mannerly_std::{CLOCK_SLACK_MS, PolicyFile};
use mannerly_store::WorkQueue;

use crate::clock::{millis, monotonic, now};

/// The scheduler asks five times a second, so a site that is handed out this early is never late.
const EARLY_MS: u64 = 250;
/// A policy without an interval must not make a busy loop.
const SHORTEST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_hours(24);
/// For a site that is held or opted out, where no time is known.
const LOOK_AGAIN: Duration = Duration::from_mins(1);
/// Few, so that workers that are idle together share what falls due.
const CLAIMED_AT_ONCE: u32 = 8;
const CLAIM_WHEN_BUSY: Duration = Duration::from_millis(10);
const CLAIM_WHEN_IDLE: Duration = Duration::from_secs(1);

/// Where a site goes after its visit.
pub enum Repeat {
    Never,
    Here,
    /// To the database, from which any worker may claim it.
    InFleet(WorkQueue),
}

/// A site whose time has come.
pub struct Turn<'a> {
    pub entry: &'a SiteEntry,
    /// On the monotonic clock.
    pub due_at: u64,
    pub is_first: bool,
}

pub struct Agenda<'a> {
    pub repeat: Repeat,
    sites: Mutex<Sites<'a>>,
}

#[derive(Default)]
struct Sites<'a> {
    /// By due time, and then by arrival.
    waiting: BTreeMap<(u64, u64), Turn<'a>>,
    arrivals: u64,
    visiting: HashSet<&'a str>,
    /// The wall clock less the monotonic one.
    clock_offset: u64,
}

impl<'a> Sites<'a> {
    fn add(&mut self, turn: Turn<'a>) {
        self.arrivals += 1;
        self.waiting.insert((turn.due_at, self.arrivals), turn);
    }

    /// After the clock was set or the machine slept, every wait must be worked out again.
    fn follow_clock(&mut self) {
        let offset = now().saturating_sub(monotonic());
        if std::mem::replace(&mut self.clock_offset, offset).abs_diff(offset) > CLOCK_SLACK_MS {
            for turn in std::mem::take(&mut self.waiting).into_values() {
                self.add(Turn { due_at: 0, ..turn });
            }
        }
    }
}

impl<'a> Agenda<'a> {
    /// A fleet's agenda starts empty, and is filled by [`claim`](Self::claim).
    pub fn new(entries: impl Iterator<Item = &'a SiteEntry>, repeat: Repeat) -> Self {
        let mut sites = Sites::default();
        sites.follow_clock();
        if !matches!(repeat, Repeat::InFleet(_)) {
            entries.for_each(|entry| sites.add(Turn { entry, due_at: 0, is_first: true }));
        }
        Self { repeat, sites: sites.into() }
    }

    /// The site that has been due for longest. `Ready(None)` means that no more will come.
    pub fn next(&self) -> Poll<Option<Turn<'a>>> {
        let sites = &mut *self.sites();
        sites.follow_clock();
        match sites.waiting.first_entry() {
            Some(first) if first.get().due_at <= monotonic() + EARLY_MS => {
                sites.visiting.insert(&first.get().entry.name);
                Poll::Ready(Some(first.remove()))
            }
            None if matches!(self.repeat, Repeat::Never) => Poll::Ready(None),
            _ => Poll::Pending,
        }
    }

    /// Takes a site back after its visit, with the time until the next is worth making, if waiting will help.
    pub fn put_back(&self, entry: &'a SiteEntry, wait: Option<Duration>) -> Result<()> {
        let wait = wait.unwrap_or(LOOK_AGAIN).clamp(SHORTEST_WAIT, LONGEST_WAIT);
        let mut sites = self.sites();
        sites.visiting.remove(entry.name.as_str());
        match &self.repeat {
            Repeat::Never => {}
            Repeat::Here => {
                sites.add(Turn { entry, due_at: monotonic() + millis(wait) + 1, is_first: false })
            }
            Repeat::InFleet(queue) => {
                drop(sites);
                queue.postpone(&entry.name, wait)?;
            }
        }
        Ok(())
    }

    /// Claims a few due sites if the last ones have all been taken, and says when to call again.
    pub fn claim(&self, queue: &WorkQueue, policy: &'a PolicyFile) -> Result<Duration> {
        if !self.sites().waiting.is_empty() {
            return Ok(CLAIM_WHEN_BUSY);
        }
        let claimed = queue.claim(CLAIMED_AT_ONCE)?;
        let mut sites = self.sites();
        for entry in claimed.iter().filter_map(|site| policy.site(site)) {
            // A turn can come again during its visit, while that is without its lease.
            if !sites.visiting.contains(entry.name.as_str()) {
                sites.add(Turn { entry, due_at: 0, is_first: false });
            }
        }
        Ok(if claimed.is_empty() { CLAIM_WHEN_IDLE } else { CLAIM_WHEN_BUSY })
    }

    /// When the next site is due, if none is being visited.
    #[cfg(test)]
    pub fn idle_until(&self) -> Option<u64> {
        let sites = self.sites();
        sites.waiting.values().next().filter(|_| sites.visiting.is_empty()).map(|turn| turn.due_at)
    }

    fn sites(&self) -> MutexGuard<'_, Sites<'a>> {
        self.sites.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
