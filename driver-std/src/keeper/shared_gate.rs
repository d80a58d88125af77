//! The gate with its clock, under a lock that is never held during I/O.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mannerly_core::{Gate, Now};

use super::clock::Clock;
use crate::HashStore;

/// Apart from the books, so that a slow journal cannot keep a response waiting past its deadline.
#[derive(Clone)]
pub(super) struct SharedGate(Arc<Mutex<(Gate<HashStore>, Clock)>>);

impl SharedGate {
    pub fn new(gate: Gate<HashStore>, clock: Clock) -> Self {
        Self(Arc::new(Mutex::new((gate, clock))))
    }

    /// The time is read under the lock, so that the gate never sees it go backwards.
    pub fn now<T>(&self, work: impl FnOnce(&mut Gate<HashStore>, Now) -> T) -> T {
        let (gate, clock) = &mut *self.lock();
        work(gate, clock.now())
    }

    pub fn with<T>(&self, work: impl FnOnce(&mut Gate<HashStore>) -> T) -> T {
        work(&mut self.lock().0)
    }

    pub fn knows(&self, site: &str) -> bool {
        self.lock().0.knows(site)
    }

    pub fn clock(&self) -> Clock {
        self.lock().1
    }

    pub fn judge_clock(&self, last_saved_at: Option<u64>) {
        self.lock().1.judge(last_saved_at);
    }

    fn lock(&self) -> MutexGuard<'_, (Gate<HashStore>, Clock)> {
        // The gate does not panic.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
