//! One queue for each site, so that callers are served in order and only the first of them asks the gate.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use tokio::sync::{Mutex as Queue, OwnedMutexGuard};

use crate::locked;

/// The right to fetch from a site, until it is dropped.
pub type Turn = OwnedMutexGuard<()>;

#[derive(Default)]
pub(crate) struct Turns(Mutex<HashMap<String, Weak<Queue<()>>>>);

impl Turns {
    /// It needs no runtime.
    pub fn wait(&self, site: String) -> impl Future<Output = Turn> + use<> {
        let mut queues = locked(&self.0);
        if queues.len() == queues.capacity() {
            queues.retain(|_, queue| queue.strong_count() > 0);
        }
        let place = queues.entry(site).or_default();
        let queue = place.upgrade().unwrap_or_default();
        *place = Arc::downgrade(&queue);
        queue.lock_owned()
    }
}
