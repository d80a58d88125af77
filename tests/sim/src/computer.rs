//! The clocks and the disk of the machine that the crawler runs on.

use std::cell::Cell;
use std::collections::HashMap;

use fastrand::Rng;
use mannerly_core::{History, Now, RECORD_BYTES};
use mannerly_std::journal::Orders;

use super::world::World;

#[derive(Debug, Clone, Copy)]
pub(super) struct Clocks {
    /// The true time.
    pub now: u64,
    pub booted_at: u64,
    /// What the wall clock reads beyond the truth; `None` until it is trusted.
    pub error: Option<i64>,
}

thread_local! {
    /// Per thread, because the std driver takes its simulated clock as a plain function.
    static CLOCKS: Cell<Clocks> = const { Cell::new(Clocks { now: 0, booted_at: 0, error: None }) };
}

pub(super) fn clocks() -> Clocks {
    CLOCKS.get()
}

pub(super) fn set_clocks(change: impl FnOnce(&mut Clocks)) {
    let mut clocks = clocks();
    change(&mut clocks);
    CLOCKS.set(clocks);
}

/// The true time.
pub(super) fn now() -> u64 {
    clocks().now
}

/// What the crawler reads.
pub(super) fn reading() -> Now {
    let Clocks { now, booted_at, error } = clocks();
    let monotonic = Now::new(now - booted_at);
    error.map_or(monotonic, |error| monotonic.with_wall(now.saturating_add_signed(error)))
}

/// What survives a crash.
pub(super) struct Disk {
    rng: Rng,
    pub places: HashMap<String, usize>,
    records: Vec<Vec<u8>>,
    pub orders: Vec<Orders>,
    pub histories: Vec<History>,
    pub validators: Vec<bool>,
    /// The run of the last receipt.
    pub last_run: u32,
    /// How long the next receipt takes to write.
    pub stall: u64,
    /// The process has died, so nothing more is written.
    pub is_cut_off: bool,
}

impl Disk {
    pub fn new(world: &World, rng: Rng) -> Self {
        Self {
            rng,
            places: world.sites.iter().map(|site| site.name.clone()).zip(0..).collect(),
            records: world.sites.iter().map(|_| Vec::with_capacity(RECORD_BYTES)).collect(),
            orders: vec![Orders::default(); world.sites.len()],
            histories: vec![History::NONE; world.resources.len()],
            validators: vec![false; world.resources.len()],
            last_run: 0,
            stall: 0,
            is_cut_off: false,
        }
    }

    pub fn record(&self, site: usize) -> Option<&[u8]> {
        Some(self.records[site].as_slice()).filter(|bytes| !bytes.is_empty())
    }

    /// Says whether the process lived to see it written.
    pub fn save(&mut self, site: &str, record: &[u8]) -> bool {
        // Dying here is rare by chance, and is where the order of writes matters.
        self.is_cut_off |= self.rng.u32(..5000) == 0;
        if !self.is_cut_off {
            let file = &mut self.records[self.places[site]];
            file.clear();
            file.extend_from_slice(record);
        }
        !self.is_cut_off
    }

    pub fn write_receipt(&mut self, resource: usize, run: u32, history: Option<History>) {
        self.last_run = run;
        self.histories[resource] = history.unwrap_or(self.histories[resource]);
        set_clocks(|clocks| clocks.now += std::mem::take(&mut self.stall));
    }
}
