//! Many sites with their robots.txt in force, and the requests to ask about.

use std::borrow::Cow;
use std::net::{IpAddr, Ipv4Addr};

use fastrand::Rng;
use mannerly_core::policy::Terms;
use mannerly_core::robots::Rules;
use mannerly_core::store::Store;
use mannerly_core::{Decision, Ending, Gate, Head, Now, Outcome, Policy, Request, Url};

use crate::workload::AGENT;

/// The gap per site and per block.
pub const GAP_MS: u64 = 2000;
/// The simulated time between two requests, which lets the gaps and most Crawl-delays pass.
pub const STEP_MS: u64 = 2 * 60 * 1000;
const UNIX_MS: u64 = 1_800_000_000_000;

/// One request, as a crawler's queue would hold it.
pub struct Visit {
    /// Host and path in one piece: `www.`, the site's name, the path and the query.
    url: Cow<'static, str>,
    path_start: u32,
    /// Each site has a block of its own, which is the worst case for the tables.
    pub address: Ipv4Addr,
}

impl Visit {
    /// A request to the site of this number.
    pub fn new(site: usize, path: &str) -> Self {
        let mut rng = Rng::with_seed(site as u64);
        let name: String = (0..rng.usize(2..14)).map(|_| rng.lowercase()).collect();
        // From 11.0.0.0 on, the first five million blocks are public.
        let address = Ipv4Addr::from_bits((11 << 24) + ((site as u32) << 8) + 1);
        let host = format!("www.{name}-{site:x}.test");
        Self { path_start: host.len() as u32, url: (host + path).into(), address }
    }

    /// The host name.
    #[inline]
    pub fn host(&self) -> &str {
        &self.url[..self.path_start as usize]
    }

    /// The path and query.
    #[inline]
    pub fn path(&self) -> &str {
        &self.url[self.path_start as usize..]
    }

    /// The registrable domain.
    #[inline]
    pub fn site(&self) -> &str {
        &self.url["www.".len()..self.path_start as usize]
    }

    #[inline]
    fn request(&self) -> Request<'_> {
        Request::new(self.site(), Url::new(true, self.host(), 443, self.path()))
            .address(IpAddr::V4(self.address))
    }
}

/// `count` requests to random sites of `sites`. Site `n` serves file `n % paths.len()`.
pub fn visits(count: usize, sites: usize, paths: &[Vec<&str>]) -> Vec<Visit> {
    let mut rng = Rng::with_seed(4);
    let visit = || {
        let site = rng.usize(..sites);
        rng.choice(&paths[site % paths.len()]).map(|path| Visit::new(site, path))
    };
    let mut visits: Vec<Visit> = std::iter::repeat_with(visit).flatten().take(count).collect();
    // A crawler has just read the URL that it asks about. So the URLs lie in order, not all over the heap.
    let mut urls: &str = visits.iter().map(|visit| &*visit.url).collect::<String>().leak();
    for visit in &mut visits {
        let url;
        (url, urls) = urls.split_at(visit.url.len());
        visit.url = url.into();
    }
    visits
}

/// A gate and its simulated clock.
pub struct Fleet<S> {
    gate: Gate<S>,
    monotonic_ms: u64,
}

impl<S: Store> Fleet<S> {
    /// Admits `sites` sites, and answers each one's request for robots.txt.
    pub fn new(store: S, sites: usize, rules: &[Rules<'_>]) -> Self {
        let mut policy = Policy::new(AGENT, AGENT).expect("the name is a token");
        (policy.block_interval_ms, policy.limits.interval_ms) = (GAP_MS, GAP_MS);
        // These are checked and charged as ever, but outlast the benchmark.
        policy.limits.requests = u32::MAX;
        (policy.limits.every_ms, policy.limits.robots_max_age_ms) = (1 << 50, 1 << 50);
        let mut gate = Gate::new(Now::new(0), policy, store).expect("the policy is sound");
        gate.danger_without_saving();
        let mut fleet = Self { gate, monotonic_ms: 0 };
        for site in 0..sites {
            let (visit, now) = (Visit::new(site, "/"), fleet.tick());
            fleet.gate.admit(now, visit.site(), None, &Terms::default()).expect("the store has room");
            let Decision::Robots(mut permit) = fleet.gate.ask(now, &visit.request()) else {
                panic!("a site's first request is for robots.txt");
            };
            let _ = fleet.gate.head(now, &mut permit, &Head::new(200));
            // The gate fails a file that is not text. Its rules deny everything, so those stand in.
            let file = Some(rules[site % rules.len()]).filter(|rules| !rules.is_unreadable());
            let outcome = fleet.gate.finish(now, permit, Ending::Robots(file.unwrap_or(Rules::DENY_ALL)));
            assert_eq!(outcome, Outcome::Usable);
        }
        fleet
    }

    #[inline]
    fn now(&self) -> Now {
        Now::new(self.monotonic_ms).with_wall(UNIX_MS + self.monotonic_ms)
    }

    #[inline]
    fn tick(&mut self) -> Now {
        self.monotonic_ms += STEP_MS;
        self.now()
    }

    /// Lets the gaps pass, asks, and answers a permit with 200. Says whether all of that went well.
    #[inline]
    pub fn fetch(&mut self, visit: &Visit) -> bool {
        let now = self.tick();
        let Decision::Go(mut permit) = self.gate.ask(now, &visit.request()) else { return false };
        let _ = self.gate.head(now, &mut permit, &Head::new(200));
        matches!(self.gate.finish(now, permit, Ending::Complete), Outcome::Usable)
    }

    /// Asks while the clock stands still.
    #[inline]
    pub fn ask(&mut self, visit: &Visit) -> Decision {
        self.gate.ask(self.now(), &visit.request())
    }

    /// Lets the gaps pass, and then starts them all at once with a request to each site.
    pub fn start_gaps(&mut self, visits: &[Visit]) {
        let now = self.tick();
        for visit in visits {
            if let Decision::Go(permit) = self.ask(visit) {
                self.gate.finish(now, permit, Ending::Cancelled);
            }
        }
    }
}
