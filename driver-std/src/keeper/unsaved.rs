//! The journal of a client that saves nothing.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::io;
use std::time::{Duration, Instant};

use mannerly_core::History;

use crate::journal::{Answered, Journal, Orders, Sending};

/// Keeps only what the revisit rules need, for as long as they need it.
pub(super) struct Unsaved {
    /// By a keyed hash of the URL. Two URLs with one hash, which takes billions, would share a history.
    /// An entry's age counts from the first pruning that sees it, which spares each request a look at the clock.
    histories: HashMap<u64, (History, Option<Instant>), foldhash::fast::RandomState>,
    keys: foldhash::quality::RandomState,
    keep_for: Duration,
    prune_at: usize,
    receipts: u64,
}

impl Unsaved {
    pub fn new(keep_for: Duration) -> Self {
        Self {
            histories: HashMap::default(),
            keys: Default::default(),
            keep_for,
            prune_at: 1024,
            receipts: 0,
        }
    }
}

impl Journal for Unsaved {
    fn last_saved_at(&mut self) -> io::Result<Option<u64>> {
        Ok(None)
    }

    fn record(&mut self, _site: &str) -> io::Result<Option<Vec<u8>>> {
        Ok(None)
    }

    fn save(&mut self, _site: &str, _record: &[u8], _unix_ms: Option<u64>) -> io::Result<bool> {
        Ok(true)
    }

    fn orders(&mut self, _site: &str) -> io::Result<Orders> {
        Ok(Orders::default())
    }

    fn history(&mut self, url: &str) -> io::Result<History> {
        Ok(self.histories.get(&self.keys.hash_one(url)).map_or(History::NONE, |(history, _)| *history))
    }

    fn sending(&mut self, request: &Sending<'_>) -> io::Result<Option<u64>> {
        if self.histories.len() >= self.prune_at {
            let now = Instant::now();
            self.histories.retain(|_, (_, since)| now - *since.get_or_insert(now) < self.keep_for);
            self.prune_at = self.prune_at.max(2 * self.histories.len());
        }
        let key = self.keys.hash_one(request.url);
        self.histories.extend(request.history.map(|history| (key, (history, None))));
        self.receipts += 1;
        Ok(Some(self.receipts))
    }

    fn answered(&mut self, _receipt: u64, answer: &Answered<'_>) -> io::Result<()> {
        let entry = |(url, history)| (self.keys.hash_one::<&str>(url), (history, None));
        self.histories.extend(answer.history.map(entry));
        Ok(())
    }
}
