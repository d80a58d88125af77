//! The peer of the whole decision: a robots.txt library, and governor keyed by site and by block.
//!
//! It gets every advantage that a careful user could give it: one lookup of the host, shared compiled
//! files, integer keys, a fast hash, and a clock that costs nothing to read.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use foldhash::fast::RandomState;
use governor::clock::Clock;
use governor::middleware::NoOpMiddleware;
use governor::nanos::Nanos;
use governor::state::keyed::{DashMapStateStore, HashMapStateStore, KeyedStateStore};
use governor::{Quota, RateLimiter};

use crate::fleet::{GAP_MS, STEP_MS, Visit};
use crate::peers::Matcher;

/// governor's store behind one lock.
pub type Locked = HashMapStateStore<u32, RandomState>;
/// governor's default store.
pub type Sharded = DashMapStateStore<u32, RandomState>;

#[derive(Clone, Default)]
struct SimulatedClock(Rc<Cell<u64>>);

impl Clock for SimulatedClock {
    type Instant = Nanos;

    #[inline]
    fn now(&self) -> Nanos {
        Nanos::new(self.0.get())
    }
}

type Limiter<S> = RateLimiter<u32, S, SimulatedClock, NoOpMiddleware<Nanos>>;

/// The same sites as a [`Fleet`](crate::fleet::Fleet)'s.
pub struct Governed<'m, M, S: KeyedStateStore<u32>> {
    hosts: HashMap<Box<str>, (u32, &'m M), RandomState>,
    sites: Limiter<S>,
    blocks: Limiter<S>,
    clock: SimulatedClock,
}

impl<'m, 'f, M: Matcher<'f>, S: KeyedStateStore<u32> + Default> Governed<'m, M, S> {
    /// Every key is in its table from the start.
    pub fn new(sites: usize, matchers: &'m [M]) -> Self {
        let clock = SimulatedClock::default();
        let quota = Quota::with_period(Duration::from_millis(GAP_MS)).expect("the gap is not zero");
        let limiter = || RateLimiter::new(quota, S::default(), clock.clone());
        let mut peer = Self { hosts: HashMap::default(), sites: limiter(), blocks: limiter(), clock };
        for site in 0..sites {
            let visit = Visit::new(site, "/");
            assert!(peer.pace(site as u32, &visit));
            peer.hosts.insert(visit.host().into(), (site as u32, &matchers[site % matchers.len()]));
        }
        peer
    }

    /// Lets the gaps pass, and says whether the request is granted.
    #[inline]
    pub fn fetch(&self, visit: &Visit) -> bool {
        self.clock.0.update(|nanos| nanos + STEP_MS * 1_000_000);
        let known = self.hosts.get(visit.host());
        known.is_some_and(|&(site, matcher)| matcher.allows(visit.path()) && self.pace(site, visit))
    }

    #[inline]
    fn pace(&self, site: u32, visit: &Visit) -> bool {
        self.sites.check_key(&site).is_ok() && self.blocks.check_key(&(visit.address.to_bits() >> 8)).is_ok()
    }
}
