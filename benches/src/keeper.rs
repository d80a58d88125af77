//! The rows `keeper-1-thread` and `keeper-2-threads`: from URL text to outcome, on real clocks.

use std::collections::HashMap;
use std::error::Error;
use std::net::Ipv4Addr;
use std::time::Duration;

use fast_robots::RobotsMatcher;
use foldhash::fast::RandomState;
use governor::clock::{Clock, MonotonicClock};
use governor::middleware::NoOpMiddleware;
use governor::state::keyed::DashMapStateStore;
use governor::{Quota, RateLimiter};
use mannerly_core::robots::Rules;
use mannerly_std::{End, Fetch, Keeper, Next, Options, PolicyFile};
use url::{Position, Url};

use crate::fleet::Visit;
use crate::peers::Matcher;
use crate::report::Report;
use crate::robots::Field;
use crate::timing::{Entrant, cpu_time, race_by, wall_time};

/// The rows of this module.
pub const ROWS: [&str; 2] = ["keeper-1-thread", "keeper-2-threads"];

const SITES: usize = 10_000;
/// How often a pass goes round all sites.
const LAPS: usize = 5;

/// The clock is the real one, so the gaps are short enough to pass before a site's turn comes again.
const GAP: Duration = Duration::from_millis(1);
const POLICY: &str = r#"
    preset = "rotation"
    bot = { name = "ShopCompareBot", url = "https://bot.example/" }
    pace = { interval = "1ms", block_interval = "1ms" }
    revisit = { after = "0s", per_day = "none" }
"#;

/// A URL, and the address that its host resolves to.
type Wanted = (String, Ipv4Addr);

/// Runs the rows.
pub fn run(field: &Field<'_>, report: &mut Report) -> Result<(), Box<dyn Error>> {
    let keeper = Keeper::new(PolicyFile::parse(POLICY)?, Options::default())?;
    let mut peer = Peer::new();
    // The peer knows no Crawl-delay, and on a real clock one would be waited for.
    let files =
        (0..field.sites.len()).filter(|&at| Rules::from_bytes(&field.ours[at].0).crawl_delay().is_none());
    // A few files are unreadable or allow none of their paths, so more sites are tried than are needed.
    let mut tried = Vec::new();
    for (number, at) in files.cycle().take(SITES * 5 / 4).enumerate() {
        let (site, home) = (field.sites[at], Visit::new(number, "/"));
        let robots = Fetch::new(&format!("https://{}/", home.host())).robots_only();
        if fetch(&keeper, robots, home.address, site.file.as_bytes()).is_ok() {
            peer.hosts.insert(home.host().into(), &field.indexed[at]);
            tried.push((home, site.paths.iter(), Vec::new()));
        }
    }
    // In laps, so that no gap is waited for.
    for _ in 0..LAPS {
        for (home, paths, granted) in &mut tried {
            let mut wanted = paths.map(|path| (format!("https://{}{path}", home.host()), home.address));
            granted.extend(wanted.find(|wanted| peer.allows(&wanted.0).is_some() && ours(&keeper, wanted)));
        }
    }
    let mut sites: Vec<_> =
        tried.into_iter().map(|(.., urls)| urls).filter(|urls| !urls.is_empty()).take(SITES).collect();
    assert_eq!(sites.len(), SITES, "too few sites allow anything");
    fastrand::Rng::with_seed(4).shuffle(&mut sites);

    for (row, threads) in
        ROWS.into_iter().zip([1, 2]).filter(|(row, _)| report.wants(row)).collect::<Vec<_>>()
    {
        let laps = |sites: &[Vec<Wanted>]| {
            (0..LAPS).flat_map(|lap| sites.iter().map(move |urls| urls[lap % urls.len()].clone())).collect()
        };
        let shares: Vec<Vec<Wanted>> = sites.chunks(SITES / threads).map(laps).collect();
        let entrants = vec![
            Entrant::new("mannerly", || pass(&shares, |wanted| ours(&keeper, wanted))),
            Entrant::new("url + psl + fast-robots + governor", || pass(&shares, |wanted| peer.fetch(wanted))),
        ];
        // Waiting for a lock takes no CPU time.
        let clock = if threads == 1 { cpu_time } else { wall_time };
        report.row(row, "request", &race_by(clock, SITES * LAPS, entrants));
    }
    Ok(())
}

/// This thread takes the first share, and a new thread each other one.
fn pass(shares: &[Vec<Wanted>], is_granted: impl Fn(&Wanted) -> bool + Sync) -> usize {
    let work = |share: &[Wanted]| assert!(share.iter().all(&is_granted), "a request was not granted");
    std::thread::scope(|scope| {
        for share in &shares[1..] {
            scope.spawn(|| work(share));
        }
        work(&shares[0]);
    });
    shares.len()
}

fn ours(keeper: &Keeper, (url, address): &Wanted) -> bool {
    fetch(keeper, Fetch::new(url), *address, b"<html>").is_ok()
}

/// Drives a fetch as a fetcher would, and answers it with 200 and this body.
fn fetch(keeper: &Keeper, fetch: Fetch, address: Ipv4Addr, body: &[u8]) -> Result<(), mannerly_std::Error> {
    let mut errand = keeper.errand(fetch)?;
    loop {
        match keeper.step(&mut errand)? {
            Next::Resolve => errand.set_address(address.into()),
            Next::Wait(wait, _) => std::thread::sleep(wait),
            Next::Send(mut exchange) => {
                let _ = (keeper.head(&mut exchange, 200, []), exchange.wire(body.len()), exchange.body(body));
                if keeper.finish(exchange, &mut errand, End::Complete)?.is_some() {
                    return Ok(());
                }
            }
        }
    }
}

type Limiter<K> =
    RateLimiter<K, DashMapStateStore<K, RandomState>, MonotonicClock, NoOpMiddleware<std::time::Instant>>;

/// What an embedder would otherwise put together. Its rules never change, so it reads them without a lock.
struct Peer<'m, 'f> {
    hosts: HashMap<Box<str>, &'m RobotsMatcher<'f>, RandomState>,
    sites: Limiter<String>,
    blocks: Limiter<u32>,
}

impl Peer<'_, '_> {
    fn new() -> Self {
        let quota = Quota::with_period(GAP).expect("the gap is not zero");
        Self {
            hosts: HashMap::default(),
            sites: RateLimiter::new(quota, Default::default(), MonotonicClock),
            blocks: RateLimiter::new(quota, Default::default(), MonotonicClock),
        }
    }

    /// The URL's site, if robots.txt allows the URL.
    fn allows(&self, text: &str) -> Option<String> {
        let url = Url::parse(text).ok()?;
        let host = url.host_str()?;
        let site = psl::domain_str(host)?;
        self.hosts
            .get(host)?
            .allows(&url[Position::BeforePath..Position::AfterQuery])
            .then(|| site.to_owned())
    }

    fn fetch(&self, (url, address): &Wanted) -> bool {
        let Some(site) = self.allows(url) else { return false };
        while let Err(early) =
            self.sites.check_key(&site).and_then(|()| self.blocks.check_key(&(address.to_bits() >> 8)))
        {
            std::thread::sleep(early.wait_time_from(MonotonicClock.now()));
        }
        true
    }
}
