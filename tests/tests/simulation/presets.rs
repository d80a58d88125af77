//! Each preset keeps its promises and makes progress, through a million requests between them.

use std::ops::ControlFlow;

use mannerly_std::PolicyFile;
use mannerly_tests::sim::{self, Crawler, Event, World};

fn keeps_its_promises(preset: &str, seeds: &[u64], least_requests: u64) {
    let policy = sim::policy(preset, &[]);
    let mut requests = 0;
    for &seed in seeds {
        let world = World::new(seed, sim::SHOPS, sim::days_for(&policy), policy.policy());
        let (verdict, mishaps) = sim::simulate(&world, &policy, &policy);
        let report = verdict.unwrap_or_else(|breach| panic!("seed {seed}: {breach}"));
        println!("seed {seed}: {report:?} {mishaps:?}");
        assert!(report.least_progress >= 0.95, "seed {seed}: {report:?}");
        let counts = [mishaps.crashes, mishaps.torn_saves, mishaps.clock_jumps, mishaps.lost_permits];
        let outside = [mishaps.offline, mishaps.slow_writes, mishaps.dead_addresses, mishaps.dropped_fetches];
        assert!(!counts.contains(&0) && !outside.contains(&0), "seed {seed} was too easy: {mishaps:?}");
        requests += report.requests;
    }
    assert!(requests >= least_requests, "only {requests} requests");
}

#[test]
fn feeds_keeps_its_promises() {
    keeps_its_promises("feeds", &[0], 170_000);
}

#[test]
fn nightly_keeps_its_promises() {
    keeps_its_promises("nightly", &[1, 36], 470_000);
}

#[test]
fn rotation_keeps_its_promises() {
    keeps_its_promises("rotation", &[2, 7], 340_000);
}

#[test]
fn menus_keeps_its_promises() {
    keeps_its_promises("menus", &[3, 8], 80_000);
}

#[test]
fn weekly_keeps_its_promises() {
    keeps_its_promises("weekly", &[4], 160_000);
}

#[test]
fn shops_keeps_its_promises() {
    keeps_its_promises("shops", &[5], 100_000);
}

#[test]
fn the_keeper_keeps_every_presets_promises() {
    for (seed, preset) in (0..).zip(PolicyFile::PRESETS) {
        let policy = sim::policy(preset, &[]);
        let world = World::new(seed, 40, sim::days_for(&policy) / 2, policy.policy());
        let (verdict, mishaps) = sim::simulate_keeper(&world, preset);
        let report = verdict.unwrap_or_else(|breach| panic!("{preset}: {breach}"));
        println!("{preset}: {report:?} {mishaps:?}");
        assert!(report.least_progress >= 0.95 && report.requests > 3000, "{preset}: {report:?}");
        assert!(mishaps.crashes > 0 && mishaps.dead_addresses > 0, "{preset} was too easy: {mishaps:?}");
    }
}

#[test]
fn the_checker_finds_a_shop_that_is_blamed_for_our_outage() {
    let policy = sim::policy("weekly", &[]);
    let world = World::new(0, 20, 21, policy.policy());
    let mut crawler = Crawler::new(&world, policy.policy());
    crawler.blame_shops_for_outages();
    let breach = sim::judge(&world, crawler, &policy).0.unwrap_err();
    assert_eq!(breach.what, "blamed for a request that it never saw");
}

#[test]
fn a_seed_gives_the_same_simulation_again() {
    let policy = sim::policy("nightly", &[]);
    let simulate = |seed| sim::simulate(&World::new(seed, 20, 7, policy.policy()), &policy, &policy);
    assert_eq!(simulate(1), simulate(1));
    assert_ne!(simulate(1), simulate(3));
}

/// The simulated crawler and shops allocate nothing either, so the whole run is counted.
#[test]
fn the_core_allocates_nothing() {
    for preset in PolicyFile::PRESETS {
        let policy = sim::policy(preset, &[]);
        let world = World::new(7, 60, sim::days_for(&policy), policy.policy());
        let mut crawler = None;
        let setup = allocation_counter::measure(|| crawler = Some(Crawler::new(&world, policy.policy())));
        let (mut crawler, mut requests) = (crawler.unwrap(), 0);
        let run = allocation_counter::measure(|| {
            crawler.run(&mut |_, event| {
                requests += u32::from(matches!(event, Event::Request { .. }));
                ControlFlow::Continue(())
            });
        });
        assert!(setup.count_total > 0, "the allocator is counting");
        assert!(requests > 2000 && crawler.mishaps().crashes > 0, "{preset}: {requests} requests");
        assert_eq!(run.count_total, 0, "{preset}");
    }
}
