//! Keeps the gate in step with the journal: records, orders and leases.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::net::IpAddr;
use std::sync::Arc;

use mannerly_core::{Command, RECORD_BYTES, Ticket};

use super::clock::unix_ms;
use super::shared_gate::SharedGate;
use crate::journal::{Journal, Lease};
use crate::{Error, PolicyFile};

/// Sites come and go between two scans of the gate's tables.
const ADMISSIONS_PER_TIDY: usize = 512;

pub(super) struct Persistence {
    pub gate: Arc<SharedGate>,
    pub journal: Box<dyn Journal>,
    /// The sites whose runs this worker has begun, with their robots.txt files by origin.
    pub runs: HashMap<String, HashMap<String, Arc<[u8]>>>,
    /// For each site in the gate, a hash of what its terms were made from.
    terms: HashMap<String, u64>,
    hasher: RandomState,
    /// Records that the gate has handed out and the journal has not yet taken.
    unwritten: VecDeque<(String, Vec<u8>, Ticket)>,
    tidy_at: usize,
}

impl Persistence {
    pub fn new(gate: Arc<SharedGate>, journal: Box<dyn Journal>) -> Self {
        let (runs, terms, hasher, unwritten) = Default::default();
        Self { gate, journal, runs, terms, hasher, unwritten, tidy_at: ADMISSIONS_PER_TIDY }
    }

    /// Takes the lease of a site or chain, and forgets the site if another worker has had it.
    pub fn lease_site(&mut self, name: &str, held: &mut Vec<String>) -> Result<(), Error> {
        if self.lease(name, held)? == Lease::Taken {
            // Whatever we had not saved is out of date too, and must not replace the other's record.
            self.unwritten.retain(|(site, ..)| site != name);
            self.gate.now(|gate, now| gate.discard(now, name));
        }
        Ok(())
    }

    /// Takes the lease of an address's block, or for `None` that of the pace across all sites.
    pub fn lease_pace(&mut self, address: Option<IpAddr>, held: &mut Vec<String>) -> Result<(), Error> {
        let block = address.map(|address| format!("block:{:x}", mannerly_core::block_of(address)));
        if self.lease(block.as_deref().unwrap_or("pace:all"), held)? == Lease::Taken {
            self.gate.now(|gate, now| gate.take_over(now, address))?;
        }
        Ok(())
    }

    fn lease(&mut self, name: &str, held: &mut Vec<String>) -> Result<Lease, Error> {
        let lease = self.journal.lease(name)?;
        if lease == Lease::Elsewhere {
            held.retain(|other| other != name);
            return Err(Error::Elsewhere);
        } else if !held.iter().any(|other| other == name) {
            held.push(name.to_owned());
        }
        Ok(lease)
    }

    /// Admits a site or chain if need be, and applies the operator's orders.
    pub fn load(&mut self, name: &str, file: &PolicyFile) -> Result<(), Error> {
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
                self.gate.now(|gate, now| gate.load(now, name, record.as_deref(), &terms.as_terms()))?;
            } else {
                self.gate.now(|gate, now| gate.set_terms(now, name, &terms.as_terms()))?;
            }
            self.terms.insert(name.to_owned(), sources);
        }
        let consent = if orders.opted_out { Command::OptOut } else { Command::OptIn };
        let suspension = if orders.suspended { Command::Suspend } else { Command::Resume };
        let mut commands =
            [consent, suspension].into_iter().chain(orders.released_hold.map(Command::Release));
        Ok(self.gate.now(|gate, now| commands.try_for_each(|command| gate.command(now, name, command)))?)
    }

    /// Writes every changed record, and says whether there was one. They are durable after
    /// [`SharedGate::sync`]. After an error they stay queued for the next call.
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
                self.gate.written(*ticket);
            } else {
                self.gate.now(|gate, now| gate.discard(now, site));
            }
            self.unwritten.pop_front();
        }
        Ok(has_changes)
    }

    /// Saves, and gives up leases but for those of sites whose runs go on here.
    pub fn give_back(&mut self, leases: &mut Vec<String>) -> io::Result<()> {
        self.save()?;
        let mut borrowed = leases.drain(..).filter(|name| !self.runs.contains_key(name));
        borrowed.try_for_each(|name| self.journal.release(&name))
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
