//! Makes saved records durable, with one sync for all that were written meanwhile.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use mannerly_core::Ticket;

use super::shared_gate::SharedGate;
use crate::journal::Flush;

pub(super) struct Syncer {
    gate: SharedGate,
    /// Locked for the whole of a sync, so that others wait for it and then find their part done.
    flush: Option<Mutex<Flush>>,
    unsynced: Mutex<Vec<Ticket>>,
}

impl Syncer {
    pub fn new(gate: SharedGate, flush: Option<Flush>) -> Self {
        Self { gate, flush: flush.map(Mutex::new), unsynced: Mutex::default() }
    }

    /// Takes the ticket of a record that the journal has saved.
    pub fn written(&self, ticket: Ticket) {
        match self.flush {
            Some(_) => locked(&self.unsynced).push(ticket),
            None => self.gate.with(|gate| gate.saved(ticket)),
        }
    }

    /// Returns once every record written so far is durable. After an error they stay unconfirmed, so
    /// the gate has each written again before its site's next request.
    pub fn sync(&self) -> io::Result<()> {
        let Some(flush) = &self.flush else { return Ok(()) };
        let mut flush = locked(flush);
        let tickets = std::mem::take(&mut *locked(&self.unsynced));
        if !tickets.is_empty() {
            flush()?;
            self.gate.with(|gate| tickets.into_iter().for_each(|ticket| gate.saved(ticket)));
        }
        Ok(())
    }
}

fn locked<T>(value: &Mutex<T>) -> MutexGuard<'_, T> {
    value.lock().unwrap_or_else(PoisonError::into_inner)
}
