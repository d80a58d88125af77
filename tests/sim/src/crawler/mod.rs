//! A crawler around one of the drivers, on virtual time. It allocates nothing once it is made.

mod exchange;
mod mishaps;
mod visit;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard};

use fastrand::Rng;
use mannerly_core::Policy;
pub use mishaps::Mishaps;
use visit::Visit;

use super::computer::{Clocks, Disk, now, set_clocks};
use super::driver::{Bare, Driver, WithKeeper};
use super::event::Event;
use super::shops::Shops;
use super::world::World;

const WORKERS: usize = 12;

/// Is told each event with its true time, and may end the simulation.
type Watcher<'a> = dyn FnMut(u64, Event<'_>) -> ControlFlow<()> + 'a;

/// Passes an event on to the watcher.
type Tell<'a> = dyn FnMut(Event<'_>) + 'a;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Wake {
    Shop(usize),
    Clock,
    OptOut,
}

/// The crawler, the machine that it runs on, and its operator.
pub struct Crawler<'a> {
    world: &'a World,
    policy: &'a Policy,
    shops: Shops<'a>,
    rng: Rng,
    agenda: BinaryHeap<Reverse<(u64, Wake)>>,
    mishaps: Mishaps,
    /// When our own network is next down.
    outage: std::ops::Range<u64>,
    blames_shops: bool,

    driver: Box<dyn Driver + 'a>,
    /// The steps until the process dies.
    life: u32,
    visits: Vec<Visit>,
    idle_workers: usize,
    queue: VecDeque<usize>,

    disk: Arc<Mutex<Disk>>,
    /// Each shop's run, and how far that has come through its links. It survives a crash.
    cursors: Vec<(u32, usize)>,
    /// When the operator gets round to each stopped shop.
    appointments: Vec<Option<u64>>,
}

impl<'a> Crawler<'a> {
    /// A crawler that has never run, and that takes the core's steps itself.
    pub fn new(world: &'a World, policy: &'a Policy) -> Self {
        Self::around(world, policy, |disk| Box::new(Bare::new(world, policy, disk)))
    }

    /// The same with `Keeper`. `text` is that of the policy.
    pub(super) fn with_keeper(world: &'a World, policy: &'a Policy, text: &str) -> Self {
        Self::around(world, policy, |disk| Box::new(WithKeeper::new(world, text, disk)))
    }

    fn around(
        world: &'a World,
        policy: &'a Policy,
        driver: impl FnOnce(Arc<Mutex<Disk>>) -> Box<dyn Driver + 'a>,
    ) -> Self {
        let mut rng = Rng::with_seed(!world.seed);
        let disk = Arc::new(Mutex::new(Disk::new(world, rng.fork())));
        Self {
            world,
            policy,
            shops: Shops::new(world, rng.fork()),
            rng,
            agenda: BinaryHeap::with_capacity(world.shops + 2),
            mishaps: Mishaps::default(),
            outage: 0..0,
            blames_shops: false,
            driver: driver(disk.clone()),
            life: 0,
            visits: (0..world.shops).map(|_| Visit::default()).collect(),
            idle_workers: 0,
            queue: VecDeque::with_capacity(world.shops),
            disk,
            cursors: vec![(0, 0); world.shops],
            appointments: vec![None; world.shops],
        }
    }

    /// Makes it report a connection that was never made as a failed request, for the checker to find.
    pub fn blame_shops_for_outages(&mut self) {
        self.blames_shops = true;
    }

    /// Crawls until the world ends or the watcher has seen enough.
    pub fn run(&mut self, watcher: &mut Watcher<'_>) {
        let enough = std::cell::Cell::new(false);
        let tell = &mut |event: Event<'_>| enough.set(watcher(now(), event).is_break());
        set_clocks(|clocks| *clocks = Clocks { now: self.world.start, booted_at: 0, error: Some(0) });
        self.boot();
        while let Some(Reverse((at, wake))) = self.agenda.pop().filter(|_| !enough.get()) {
            if at >= self.world.end {
                break;
            }
            // A slow disk may have held everything up.
            set_clocks(|clocks| clocks.now = clocks.now.max(at));
            match wake {
                Wake::Shop(shop) => self.step(shop, tell),
                Wake::Clock => self.upset_clock(),
                Wake::OptOut => self.opt_out(tell),
            }
            self.life -= 1;
            if self.life == 0 || self.has_died() {
                self.crash(tell);
            }
        }
    }

    /// What the crawler has been through.
    pub fn mishaps(&self) -> Mishaps {
        self.mishaps
    }

    fn wake(&mut self, at: u64, wake: Wake) {
        self.agenda.push(Reverse((at, wake)));
    }

    fn disk(&self) -> MutexGuard<'_, Disk> {
        self.disk.lock().unwrap()
    }

    fn has_died(&self) -> bool {
        self.disk().is_cut_off
    }
}
