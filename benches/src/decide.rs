//! The whole decision: the rows `decide-10k`, `decide-1m`, `growth-sites` and `other-decisions`.

use std::time::Duration;

use mannerly_core::robots::Rules;
use mannerly_core::store::{FixedStore, Store};
use mannerly_core::{Decision, Denial};
use mannerly_std::HashStore;

use crate::fleet::{Fleet, STEP_MS, Visit, visits};
use crate::governed::{Governed, Locked, Sharded};
use crate::report::Report;
use crate::robots::Field;
use crate::scaling;
use crate::timing::{Entrant, race};

/// The rows of this module.
pub const ROWS: [&str; 4] = ["decide-10k", "decide-1m", "growth-sites", "other-decisions"];

/// The requests of one pass.
const PASS: usize = 50_000;
/// Each pass takes the next requests, so that it does not find a million sites' rows in the cache.
const PASSES: usize = 10;
const HEAPLESS_SITES: usize = 16;

/// Each file's rules, with the paths on which all libraries agree.
struct Agreed<'a> {
    rules: Vec<Rules<'a>>,
    granted: Vec<Vec<&'a str>>,
    denied: Vec<Vec<&'a str>>,
}

impl<'a> Agreed<'a> {
    /// The peers know nothing of carts, logins and Crawl-delays, so what those would stop is left out.
    fn new(field: &'a Field<'_>) -> Self {
        let mut unruled = Fleet::new(HashStore::new(), 1, &[Rules::ALLOW_ALL]);
        let rules: Vec<_> = field.ours.iter().map(|ours| Rules::from_bytes(&ours.0)).collect();
        let is_too_slow = |at: usize| rules[at].crawl_delay() > Some(Duration::from_millis(STEP_MS / 2));
        let mut paths = |allowed: bool| {
            let of_site = |(at, site): (usize, &&'a crate::workload::Site)| {
                let paths = site.paths.iter().map(String::as_str);
                let agreed = paths.filter(|path| field.answers(at, path) == [allowed; 4]);
                agreed.filter(|path| !is_too_slow(at) && unruled.fetch(&Visit::new(0, path))).collect()
            };
            field.sites.iter().enumerate().map(of_site).collect()
        };
        Self { granted: paths(true), denied: paths(false), rules }
    }

    fn visits(&self, sites: usize) -> Vec<Visit> {
        visits(PASS * PASSES, sites, &self.granted)
    }

    fn fetcher<'v>(
        &self,
        name: &'static str,
        store: impl Store + 'v,
        sites: usize,
        visits: &'v [Visit],
    ) -> Entrant<'v> {
        let mut fleet = Fleet::new(store, sites, &self.rules);
        checked(name, visits, move |visit| fleet.fetch(visit))
    }
}

/// An entrant that must give the expected answer to every request.
fn checked<'v>(
    name: &'static str,
    visits: &'v [Visit],
    mut as_expected: impl FnMut(&Visit) -> bool + 'v,
) -> Entrant<'v> {
    let mut passes = visits.chunks(PASS).cycle();
    Entrant::new(name, move || {
        let right = passes.next().unwrap_or_default().iter().filter(|visit| as_expected(visit)).count();
        assert_eq!(right, PASS, "{name} gave an unexpected answer");
        right
    })
}

/// Runs the rows.
pub fn run(field: &Field<'_>, report: &mut Report) {
    let agreed = Agreed::new(field);
    for (row, sites) in [("decide-10k", 10_000), ("decide-1m", 1_000_000)] {
        if report.wants(row) {
            let visits = agreed.visits(sites);
            let indexed = Governed::<_, Locked>::new(sites, &field.indexed);
            let sharded = Governed::<_, Sharded>::new(sites, &field.indexed);
            let robotxt = Governed::<_, Locked>::new(sites, &field.robotxt);
            let texting = Governed::<_, Locked>::new(sites, &field.texting);
            let entrants = vec![
                agreed.fetcher("mannerly", HashStore::new(), sites, &visits),
                checked("fast-robots + governor", &visits, |visit| indexed.fetch(visit)),
                checked("fast-robots + governor (DashMap)", &visits, |visit| sharded.fetch(visit)),
                checked("robotxt + governor", &visits, |visit| robotxt.fetch(visit)),
                checked("texting_robots + governor", &visits, |visit| texting.fetch(visit)),
            ];
            report.row(row, "decision", &race(PASS, entrants));
        }
    }
    if report.wants("growth-sites") {
        let sizes = [("1,000", 1000), ("10,000", 10_000), ("100,000", 100_000), ("1,000,000", 1_000_000)];
        let sizes = sizes.map(|(name, sites)| (name, sites, agreed.visits(sites)));
        let entrants = sizes
            .each_ref()
            .map(|(name, sites, visits)| agreed.fetcher(name, HashStore::new(), *sites, visits));
        scaling::growth("sites", "decision", PASS, entrants, report);
    }
    if report.wants("other-decisions") {
        other_decisions(&agreed, report);
    }
}

fn other_decisions(agreed: &Agreed<'_>, report: &mut Report) {
    const SITES: usize = 10_000;
    let (granted, few) = (agreed.visits(SITES), agreed.visits(HEAPLESS_SITES));
    let denied = visits(PASS * PASSES, SITES, &agreed.denied);
    let [mut waiting, mut denying] = [(); 2].map(|()| Fleet::new(HashStore::new(), SITES, &agreed.rules));
    waiting.start_gaps(&granted);
    let mut heapless = Box::new(FixedStore::<HEAPLESS_SITES, HEAPLESS_SITES, { 128 * 1024 }>::new());
    let entrants = vec![
        agreed.fetcher("Granted, 10,000 sites", HashStore::new(), SITES, &granted),
        checked("Told to wait, 10,000 sites", &granted, |visit| {
            matches!(waiting.ask(visit), Decision::Wait(_))
        }),
        checked("Denied by robots.txt, 10,000 sites", &denied, |visit| {
            matches!(denying.ask(visit), Decision::Deny(Denial::Robots))
        }),
        agreed.fetcher("Granted, 16 sites, `HashStore`", HashStore::new(), HEAPLESS_SITES, &few),
        agreed.fetcher("Granted, 16 sites, `FixedStore`", &mut *heapless, HEAPLESS_SITES, &few),
    ];
    println!();
    for timing in race(PASS, entrants).into_iter() {
        report.figure(timing.name, format!("{:.0} ns", timing.nanos));
    }
}
