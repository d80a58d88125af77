//! The gate with its clock, and the saved records that are not yet durable.

use std::io;
use std::sync::Mutex;

use mannerly_core::{Gate, Now, Ticket};

use super::clock::Clock;
use crate::journal::Flush;
use crate::{HashStore, locked};

/// Its lock is apart from the journal's and never held during I/O, so that a slow journal cannot keep a
/// response waiting past its deadline.
pub(super) struct SharedGate {
    gate: Mutex<(Gate<HashStore>, Clock)>,
    /// Locked for the whole of a sync, so that others wait for it and then find their part done.
    flush: Option<Mutex<Flush>>,
    unsynced: Mutex<Vec<Ticket>>,
}

impl SharedGate {
    pub fn new(gate: Gate<HashStore>, clock: Clock, flush: Option<Flush>) -> Self {
        Self { gate: Mutex::new((gate, clock)), flush: flush.map(Mutex::new), unsynced: Mutex::default() }
    }

    /// The time is read under the lock, so that the gate never sees it go backwards.
    pub fn now<T>(&self, work: impl FnOnce(&mut Gate<HashStore>, Now) -> T) -> T {
        self.with(|gate, clock| work(gate, clock.now()))
    }

    pub fn with<T>(&self, work: impl FnOnce(&mut Gate<HashStore>, &mut Clock) -> T) -> T {
        let (gate, clock) = &mut *locked(&self.gate);
        work(gate, clock)
    }

    pub fn knows(&self, site: &str) -> bool {
        self.with(|gate, _| gate.knows(site))
    }

    pub fn clock(&self) -> Clock {
        self.with(|_, clock| *clock)
    }

    /// Takes the ticket of a record that the journal has saved.
    pub fn written(&self, ticket: Ticket) {
        match self.flush {
            Some(_) => locked(&self.unsynced).push(ticket),
            None => self.with(|gate, _| gate.saved(ticket)),
        }
    }

    /// Returns once every record written so far is durable. After an error they stay unconfirmed, so
    /// the gate has each written again before its site's next request.
    pub fn sync(&self) -> io::Result<()> {
        let Some(mut flush) = self.flush.as_ref().map(locked) else { return Ok(()) };
        let tickets = std::mem::take(&mut *locked(&self.unsynced));
        if !tickets.is_empty() {
            flush()?;
            self.with(|gate, _| tickets.into_iter().for_each(|ticket| gate.saved(ticket)));
        }
        Ok(())
    }
}
