//! A driver for the real gate, on virtual time. It allocates nothing once it is made.

mod exchange;
mod mishaps;
mod visit;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, VecDeque};
use std::ops::ControlFlow;

use fastrand::Rng;
use mannerly_core::policy::Terms;
use mannerly_core::store::FixedStore;
use mannerly_core::{Command, Denial, Gate, History, Now, Policy, RECORD_BYTES};
pub use mishaps::Mishaps;
use visit::Visit;

use super::event::Event;
use super::shops::Shops;
use super::world::{WITHDRAWN, World};

/// Far fewer rows than there are shops, so that sites keep leaving memory and coming back.
type Store = FixedStore<40, 64, 16_384>;
const WORKERS: usize = 12;

/// Is told each event with its true time, and may end the simulation.
type Watcher<'a> = dyn FnMut(u64, Event<'_>) -> ControlFlow<()> + 'a;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Wake {
    Shop(usize),
    Clock,
    OptOut,
}

/// The crawler, the machine that it runs on, and its operator.
pub struct Crawler<'a> {
    world: &'a World,
    shops: Shops<'a>,
    rng: Rng,
    now: u64,
    agenda: BinaryHeap<Reverse<(u64, Wake)>>,
    mishaps: Mishaps,

    gate: Gate<Store>,
    booted_at: u64,
    /// What the wall clock reads beyond the truth; `None` until it is trusted.
    clock_error: Option<i64>,
    /// The steps and writes until the process dies; 0 once it has.
    life: u32,
    visits: Vec<Visit>,
    idle_workers: usize,
    queue: VecDeque<usize>,
    disk: Disk<'a>,
}

/// What survives a crash.
struct Disk<'a> {
    places: HashMap<&'a str, usize>,
    records: Vec<Vec<u8>>,
    histories: Vec<History>,
    validators: Vec<bool>,
    /// Each shop's run, and how far that has come through its links.
    cursors: Vec<(u32, usize)>,
    /// When the operator gets round to each stopped shop.
    appointments: Vec<Option<u64>>,
}

impl<'a> Crawler<'a> {
    /// A crawler that has never run.
    pub fn new(world: &'a World, policy: &Policy) -> Self {
        let mut rng = Rng::with_seed(!world.seed);
        Self {
            world,
            shops: Shops::new(world, rng.fork()),
            rng,
            now: world.start,
            agenda: BinaryHeap::with_capacity(world.shops + 2),
            mishaps: Mishaps::default(),
            gate: Gate::new(Now::new(0), policy.clone(), Store::new()).expect("the policy was checked"),
            booted_at: world.start,
            clock_error: Some(0),
            life: 0,
            visits: (0..world.shops).map(|_| Visit::default()).collect(),
            idle_workers: 0,
            queue: VecDeque::with_capacity(world.shops),
            disk: Disk {
                places: world.sites.iter().map(|site| site.name.as_str()).zip(0..).collect(),
                records: world.sites.iter().map(|_| Vec::with_capacity(RECORD_BYTES)).collect(),
                histories: vec![History::NONE; world.resources.len()],
                validators: vec![false; world.resources.len()],
                cursors: vec![(0, 0); world.shops],
                appointments: vec![None; world.shops],
            },
        }
    }

    /// Crawls until the world ends or the watcher has seen enough.
    pub fn run(&mut self, watcher: &mut Watcher<'_>) {
        let enough = std::cell::Cell::new(false);
        let tell = &mut |at, event: Event<'_>| enough.set(watcher(at, event).is_break());
        self.boot();
        while let Some(Reverse((at, wake))) = self.agenda.pop().filter(|_| !enough.get()) {
            if at >= self.world.end {
                break;
            }
            self.now = at;
            match wake {
                Wake::Shop(shop) => self.step(shop, tell),
                Wake::Clock => self.upset_clock(),
                Wake::OptOut => self.opt_out(tell),
            }
            if self.life <= 1 {
                self.crash(tell);
            } else {
                self.life -= 1;
            }
        }
    }

    /// What the crawler has been through.
    pub fn mishaps(&self) -> Mishaps {
        self.mishaps
    }

    fn clocks(&self) -> Now {
        let now = Now::new(self.now - self.booted_at);
        self.clock_error.map_or(now, |error| now.with_wall(self.now.saturating_add_signed(error)))
    }

    fn wake(&mut self, at: u64, wake: Wake) {
        self.agenda.push(Reverse((at, wake)));
    }

    /// Brings a site and its chain into memory, and makes room if there is none.
    fn admit(&mut self, id: usize) -> Result<(), Denial> {
        let (site, now) = (&self.world.sites[id], self.clocks());
        let mut terms = Terms::default();
        terms.chain = site.chain.map_or("", |chain| &self.world.sites[chain].name);
        (terms.listed, terms.excluded) = (&site.listed, WITHDRAWN);
        terms.limits = site.tightened.map(|(interval, requests)| {
            let mut limits = self.gate.policy().limits.clone();
            (limits.interval_ms, limits.requests) = (interval, requests);
            limits
        });
        let record = Some(self.disk.records[id].as_slice()).filter(|bytes| !bytes.is_empty());
        if self.gate.admit(now, &site.name, record, &terms).is_err() {
            self.gate.tidy(now);
            self.gate.admit(now, &site.name, record, &terms)?;
        }
        site.chain.map_or(Ok(()), |chain| self.admit(chain))
    }

    /// Writes the waiting records, and says whether the process lived to see it done.
    fn save(&mut self) -> bool {
        let (now, mut buffer) = (self.clocks(), [0; RECORD_BYTES]);
        while self.life > 0
            && let Some(record) = self.gate.poll_save(now, &mut buffer)
        {
            // Dying here is rare by chance, and is where the order of writes matters.
            if self.rng.u32(..5000) == 0 {
                self.life = 0;
                self.mishaps.torn_saves += 1;
                break;
            }
            let (file, ticket) = (&mut self.disk.records[self.disk.places[record.site]], record.ticket);
            file.clear();
            file.extend_from_slice(record.bytes);
            self.gate.saved(ticket);
        }
        self.life > 0
    }

    /// Says whether the command is on disk.
    fn command(&mut self, site: usize, command: Command) -> bool {
        let name = &self.world.sites[site].name;
        self.admit(site).and_then(|()| self.gate.command(self.clocks(), name, command)).is_ok() && self.save()
    }
}

/// Passes an event on to the watcher.
type Tell<'a> = dyn FnMut(u64, Event<'_>) + 'a;
