//! Keeps the gate in step with the journal: records, orders and leases.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::Arc;

use mannerly_core::{Command, RECORD_BYTES, Ticket};

use super::clock::unix_ms;
use super::shared_gate::SharedGate;
use super::syncing::Syncer;
use crate::journal::{Journal, Lease};
use crate::{Error, PolicyFile};

/// Sites come and go between two scans of the gate's tables.
const ADMISSIONS_PER_TIDY: usize = 512;

pub(super) struct Books {
    gate: SharedGate,
    syncer: Arc<Syncer>,
    pub journal: Box<dyn Journal>,
    /// The sites whose runs this worker has begun, with their robots.txt files by origin.
    pub owned: HashMap<String, HashMap<String, Arc<[u8]>>>,
    /// For each site in the gate, a hash of what its terms were made from.
    terms: HashMap<String, u64>,
    hasher: RandomState,
    /// Records that the gate has handed out and the journal has not yet taken.
    unwritten: VecDeque<(String, Vec<u8>, Ticket)>,
    tidy_at: usize,
}

impl Books {
    pub fn new(gate: SharedGate, syncer: Arc<Syncer>, journal: Box<dyn Journal>) -> Self {
        let (owned, terms, unwritten) = Default::default();
        Self {
            gate,
            syncer,
            journal,
            owned,
            terms,
            hasher: RandomState::new(),
            unwritten,
            tidy_at: ADMISSIONS_PER_TIDY,
        }
    }

    /// Leases a site or chain, admits it and applies the operator's orders. Says whether it is new
    /// to the gate.
    pub fn bring_in(&mut self, name: &str, file: &PolicyFile) -> Result<bool, Error> {
        match self.journal.lease(name)? {
            Lease::Kept => {}
            Lease::Elsewhere => return Err(Error::Elsewhere),
            Lease::Taken => {
                // Whatever we had not saved is out of date too, and must not replace the other's record.
                self.unwritten.retain(|(site, ..)| site != name);
                self.gate.now(|gate, now| gate.discard(now, name));
            }
        }
        self.admit(name, file)
    }

    pub fn admit(&mut self, name: &str, file: &PolicyFile) -> Result<bool, Error> {
        let orders = self.journal.orders(name)?;
        let is_new = !self.gate.knows(name);
        // Listed URLs may hold the week. Every zone's weeks turn on a quarter of an hour.
        let sources = self.hasher.hash_one((&orders.excluded, unix_ms() / 900_000));
        if is_new || self.terms.get(name) != Some(&sources) {
            let mut terms = file.terms(name, unix_ms());
            if !orders.excluded.is_empty() {
                terms.excluded = format!("{}\n{}", terms.excluded, orders.excluded);
            }
            if is_new {
                let record = self.journal.record(name)?;
                self.gate.now(|gate, now| gate.admit(now, name, record.as_deref(), &terms.as_terms()))?;
            } else {
                self.gate.now(|gate, now| gate.set_terms(now, name, &terms.as_terms()))?;
            }
            self.terms.insert(name.to_owned(), sources);
        }
        let commands = [
            Some(if orders.opted_out { Command::OptOut } else { Command::OptIn }),
            Some(if orders.suspended { Command::Suspend } else { Command::Resume }),
            orders.released_hold.map(Command::Release),
        ];
        let mut commands = commands.into_iter().flatten();
        self.gate.now(|gate, now| commands.try_for_each(|command| gate.command(now, name, command)))?;
        Ok(is_new)
    }

    /// Writes every changed record, and says whether there was one. They are durable after
    /// [`Syncer::sync`]. After an error they stay queued for the next call.
    pub fn save(&mut self) -> io::Result<bool> {
        let unix_ms = self.gate.now(|gate, now| {
            let mut buffer = [0; RECORD_BYTES];
            while let Some(record) = gate.poll_save(now, &mut buffer) {
                self.unwritten.push_back((record.site.to_owned(), record.bytes.to_vec(), record.ticket));
            }
            now.unix_ms()
        });
        let has_changes = !self.unwritten.is_empty();
        while let Some((site, bytes, ticket)) = self.unwritten.front() {
            if self.journal.save(site, bytes, unix_ms)? {
                self.syncer.written(*ticket);
            } else {
                self.gate.now(|gate, now| gate.discard(now, site));
            }
            self.unwritten.pop_front();
        }
        Ok(has_changes)
    }

    /// Gives up leases, but for those of sites whose runs go on here.
    pub fn give_back(&mut self, leases: &mut Vec<String>) -> io::Result<()> {
        self.save()?;
        leases
            .drain(..)
            .filter(|name| !self.owned.contains_key(name))
            .try_for_each(|name| self.journal.release(&name))
    }

    pub fn unload(&mut self, site: &str) {
        if self.gate.now(|gate, now| gate.unload(now, site)) {
            self.terms.remove(site);
        }
    }

    /// Lets the gate drop what it no longer needs, seldom enough that the scan costs O(1) per site.
    pub fn tidy(&mut self) {
        if self.terms.len() >= self.tidy_at {
            self.gate.now(|gate, now| gate.tidy(now));
            self.terms.retain(|site, _| self.gate.knows(site));
            self.tidy_at = 2 * self.terms.len() + ADMISSIONS_PER_TIDY;
        }
    }
}
