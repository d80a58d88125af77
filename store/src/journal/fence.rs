//! Keeps a worker that has lost a site from writing that site's offers and pages.

use std::cell::RefCell;
use std::sync::Arc;

use super::leases::{self, Fenced, NO_FENCE};
use crate::database::Backend;
use crate::sql::{Mode, Result, Sql, params};
use crate::{Database, Error};

/// A site's lease as this worker has it now. The default stands for no lease, and stops no write.
#[derive(Debug, Clone, Default)]
pub struct Fence(Option<Arc<(Fenced, String)>>);

thread_local! {
    /// Per thread, so that it covers every write of a visit, whichever code makes it.
    static IN_FORCE: RefCell<Fence> = RefCell::default();
}

impl Database {
    /// Call this once the journal has taken the site's lease. A data folder has none.
    #[doc(hidden)]
    pub fn fence(&self, site: &str) -> Result<Fence> {
        let Backend::Server(server) = &*self.0 else { return Ok(Fence::default()) };
        let (text, worker) = ("SELECT fence FROM leases WHERE name = $1 AND holder = $2", server.worker());
        let fence = server
            .transact(Mode::Single, |sql| sql.query_one(text, params![site, worker], |row| row.get(0)))?;
        Ok(Fence(Some(Arc::new(((site.to_owned(), fence.unwrap_or(NO_FENCE)), worker)))))
    }
}

impl Fence {
    /// Until the next call, this thread's writes fail with [`Error::LeaseLost`] once another worker has had the lease.
    pub fn enforce(&self) {
        IN_FORCE.set(self.clone());
    }
}

/// Begins a transaction. No other worker can take the lease until that ends.
pub(crate) fn check(sql: &mut Sql<'_>, mode: Mode) -> Result<()> {
    match IN_FORCE.with_borrow(Fence::clone).0.as_deref() {
        Some((lease, worker))
            if matches!(mode, Mode::Write | Mode::Synced) && !leases::pin(sql, lease, worker)? =>
        {
            Err(Error::LeaseLost)
        }
        _ => Ok(()),
    }
}
