//! How long responses and receipts are kept, and how much room they may take.

use std::io::Read;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use mannerly_std::Response;
use mannerly_std::policy::{Job, Keep};
use mannerly_store::Database;
use mannerly_store::catalog::pruning::Room;
use mannerly_store::catalog::responses::Packed;

use crate::clock::{millis, now};
use crate::read::ending;
use crate::words;

/// Pruning reads whole tables, so it is done only this often.
const PRUNE_RESPONSES_EVERY: Duration = Duration::from_hours(1);
const PRUNE_RECEIPTS_EVERY: Duration = Duration::from_hours(24);

pub struct Retention {
    keep: Keep,
    needs_response: bool,
    cap: u64,
    used: AtomicU64,
    pruned_at: AtomicU64,
    receipts: Option<Duration>,
    receipts_pruned_at: AtomicU64,
    folder_cap: Option<u64>,
    /// Held by the thread that makes room, so that the others wait for it.
    making_room: Mutex<()>,
}

impl Retention {
    pub fn new(job: &Job) -> Self {
        Self {
            keep: job.responses,
            needs_response: job.needs_response,
            cap: job.disk_cap,
            used: 0.into(),
            pruned_at: 0.into(),
            receipts: job.receipts,
            receipts_pruned_at: 0.into(),
            folder_cap: job.folder_cap,
            making_room: Mutex::new(()),
        }
    }

    pub fn keeps_responses(&self) -> bool {
        self.keep != Keep::No
    }

    /// Makes the next pruning take place, because a body has lost its response.
    pub fn prune_soon(&self) {
        self.pruned_at.store(0, Relaxed);
    }

    /// Deletes what may no longer be kept.
    pub fn prune(&self, database: &Database) -> Result<()> {
        crate::sales::apply(database)?;
        if is_due(&self.pruned_at, PRUNE_RESPONSES_EVERY) {
            self.prune_responses(database)?;
        }
        if let Some(time) = self.receipts
            && is_due(&self.receipts_pruned_at, PRUNE_RECEIPTS_EVERY)
        {
            database.delete_receipts(now().saturating_sub(millis(time)))?;
        }
        self.make_room(database)
    }

    /// Keeps the data folder within its cap, or fails.
    pub fn make_room(&self, database: &Database) -> Result<()> {
        let Some(cap) = self.folder_cap else { return Ok(()) };
        let _alone = self.making_room.lock().unwrap_or_else(PoisonError::into_inner);
        match database.make_room(cap, now())? {
            Room::Enough => {}
            Room::Freed => self.used.store(database.stored_bytes()?, Relaxed),
            Room::Full => bail!(
                "the data folder is near its cap of {}, and nothing more may be deleted; raise keep.folder_cap",
                words::size(cap)
            ),
        }
        Ok(())
    }

    fn prune_responses(&self, database: &Database) -> Result<()> {
        match self.keep {
            Keep::For(time) => database.delete_responses(now().saturating_sub(millis(time)), false)?,
            Keep::UntilOptOut => database.delete_responses(0, true)?,
            // What another policy stored in this folder is not ours to delete.
            _ => return Ok(()),
        }
        self.used.store(database.stored_bytes()?, Relaxed);
        Ok(())
    }

    /// Whether a page fetched then must be fetched whole, lest its prices lose their stored response.
    pub fn wants_fresh_copy(&self, fetched_at: u64) -> bool {
        matches!(self.keep, Keep::For(time)
            if self.needs_response && now().saturating_sub(fetched_at) > millis(time) / 2)
    }

    /// Compresses a response and claims room for it.
    pub fn pack(
        &self,
        database: &Database,
        response: &Response,
        checksum: String,
        body: impl Read,
    ) -> Result<Packed> {
        let packed = Packed::new(ending::stored_head(response), checksum, body)?;
        let room = database.room_for(&packed)?;
        ensure!(
            room == 0 || self.used.fetch_add(room, Relaxed).saturating_add(room) <= self.cap,
            "stored responses have reached the disk cap of {}; raise keep.disk_cap or shorten keep.responses",
            words::size(self.cap)
        );
        Ok(packed)
    }
}

/// Says whether `every` has passed since `last`, and if so starts the next period.
fn is_due(last: &AtomicU64, every: Duration) -> bool {
    let now = now();
    last.try_update(Relaxed, Relaxed, |last| (now.abs_diff(last) >= millis(every)).then_some(now)).is_ok()
}
