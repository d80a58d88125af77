//! Each URL's ETag and Last-Modified value, under a policy that demands conditional requests.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use mannerly_core::policy::Conditional;
use mannerly_policy::Link;
use mannerly_std::{PolicyFile, Validators};
use mannerly_store::Database;

use crate::{Error, locked};

/// The validators of the answers that callers were given.
pub struct KeptValidators(Arc<Queue>);

struct Queue {
    /// Locked for the whole of a write, so that a reader waits for it.
    database: Mutex<Database>,
    unwritten: Mutex<VecDeque<(Link, Validators)>>,
}

impl KeptValidators {
    /// They go to this database.
    pub fn new(database: Database) -> Self {
        Self(Arc::new(Queue { database: Mutex::new(database), unwritten: Mutex::default() }))
    }

    /// Those to send for a URL. Under other policies there are none, so that a caller who keeps no copies
    /// gets no 304.
    pub fn get(&self, policy: &PolicyFile, url: &str) -> Result<Validators, Error> {
        let Some(link) = demanded(policy, url) else { return Ok(Validators::default()) };
        self.0.write()?;
        Ok(locked(&self.0.database).validators(link.as_str())?)
    }

    /// Call this as the body is handed over: any earlier, and a caller that gave up would get a 304 for a body
    /// that it never saw. So it does not block, and an async caller needs no further await.
    pub fn keep(&self, policy: &PolicyFile, url: &str, validators: Validators) {
        let Some(link) = demanded(policy, url) else { return };
        locked(&self.0.unwritten).push_back((link, validators));
        let queue = Arc::downgrade(&self.0);
        // After a failure they stay queued, and the next `get` reports it.
        let _ = std::thread::Builder::new().spawn(move || queue.upgrade().map(|queue| queue.write()));
    }
}

impl Queue {
    fn write(&self) -> Result<(), Error> {
        let (database, next) = (locked(&self.database), || locked(&self.unwritten).pop_front());
        while let Some((link, validators)) = next() {
            if let Err(error) = database.keep_validators(&link.site, link.as_str(), &validators) {
                locked(&self.unwritten).push_front((link, validators));
                return Err(error.into());
            }
        }
        Ok(())
    }
}

impl Drop for KeptValidators {
    fn drop(&mut self) {
        // A failure here only costs the shop one more full answer.
        let _ = self.0.write();
    }
}

/// The URL as it is sent, if its site's terms demand conditional requests.
fn demanded(policy: &PolicyFile, url: &str) -> Option<Link> {
    let link = Link::new(url.to_owned())?;
    let own = policy.terms(&link.site, 0).limits;
    (own.as_ref().unwrap_or(&policy.policy().limits).conditional != Conditional::Optional).then_some(link)
}
