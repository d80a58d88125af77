//! How long responses are kept, and how much room they may take.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Result, ensure};
use mannerly_std::Response;
use mannerly_std::policy::{Job, Keep};
use mannerly_store::Database;
use mannerly_store::catalog::responses::Packed;

use crate::clock::{millis, now};
use crate::words;

const PRUNE_EVERY: Duration = Duration::from_hours(1);

pub struct Retention {
    keep: Keep,
    needs_response: bool,
    cap: u64,
    used: AtomicU64,
    pruned_at: AtomicU64,
}

impl Retention {
    pub fn new(job: &Job) -> Self {
        Self {
            keep: job.responses,
            needs_response: job.needs_response,
            cap: job.disk_cap,
            used: 0.into(),
            pruned_at: 0.into(),
        }
    }

    pub fn keeps_responses(&self) -> bool {
        self.keep != Keep::No
    }

    /// Makes the next pruning take place, because a body has lost its response.
    pub fn prune_soon(&self) {
        self.pruned_at.store(0, Relaxed);
    }

    /// Deletes what may no longer be kept. That reads whole tables, so it is done once an hour.
    pub fn prune(&self, database: &Database) -> Result<()> {
        if now().abs_diff(self.pruned_at.load(Relaxed)) < millis(PRUNE_EVERY) {
            return Ok(());
        }
        self.pruned_at.store(now(), Relaxed);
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
    pub fn pack(&self, database: &Database, response: &Response, checksum: String) -> Result<Packed> {
        let packed = Packed::new(response.head_text(), checksum, response.reader()?)?;
        let room = database.room_for(&packed)?;
        ensure!(
            room == 0 || self.used.fetch_add(room, Relaxed).saturating_add(room) <= self.cap,
            "stored responses have reached the disk cap of {}; raise keep.disk_cap or shorten keep.responses",
            words::size(self.cap)
        );
        Ok(packed)
    }
}
