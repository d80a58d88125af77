//! The checker works: it catches a crawler that follows a policy with any one setting loosened.

use mannerly_tests::sim::{self, World};

/// A preset, and what is tightened first so that each setting matters to the simulated shops.
type Base = (&'static str, &'static [(&'static str, &'static str)]);
/// A key, its looser value, and what the checker must find.
type Loosening = (&'static str, &'static str, &'static str);

const GAP: &str = "within the site's gap";
const AWAY: &str = "while it should stay away";
const DISALLOWED: &str = "disallowed by robots.txt";
const HELD: &str = "held";
const IDENTITY: &str = "another identity";

const CASES: [(Base, &[Loosening]); 7] = [
    (
        ("feeds", &[]),
        &[
            ("pace.block_interval", r#""500ms""#, "within the block's gap"),
            ("budget.pages", "201", "over the page budget"),
            ("budget.probe_requests", "26", "over the probe budget"),
            ("response.download_deadline", r#""11m""#, "waited past the deadline"),
            (
                "scope.kinds",
                r#"["sitemap", "feed", "probe", "page", "image"]"#,
                "a kind that is not permitted",
            ),
            ("revisit.conditional", r#""same-week""#, "not conditional"),
            ("refusals.throttle_on_503", "false", AWAY),
            ("refusals.backoff", r#""50s""#, AWAY),
            ("refusals.forbidden", r#""pause""#, "in a run that was stopped"),
        ],
    ),
    (
        ("nightly", &[]),
        &[
            ("bot.name", r#""OtherBot""#, IDENTITY),
            ("bot.version", r#""0""#, IDENTITY),
            ("bot.url", r#""https://other.example/""#, IDENTITY),
            ("bot.email", r#""other@bot.example""#, IDENTITY),
            ("bot.user_agent", r#""{name} {url}""#, IDENTITY),
            ("bot.former_names", "[]", DISALLOWED),
            ("pace.interval", r#""990ms""#, GAP),
            ("pace.crawl_delay_cap", r#""none""#, "Crawl-delay is over the cap"),
            ("budget.check_requests", "21", "over the request budget"),
            ("response.page_bytes", r#""11MB""#, "read past the size cap"),
            ("response.page_deadline", r#""31s""#, "waited past the deadline"),
            ("scope.listed_only", "false", "off the list"),
            ("scope.exclude_checkout", "false", "a cart or a query that acts"),
            ("scope.exclude_medical", "false", "a prescription path"),
            ("revisit.once_per_run", "false", "twice in one run"),
            ("robots.both_groups", "false", DISALLOWED),
            ("refusals.challenge", r#""stop""#, HELD),
            ("refusals.errors", r#""stop""#, HELD),
            ("refusals.error_limit", "4", HELD),
        ],
    ),
    (
        ("rotation", &[]),
        &[
            ("schedule.every", r#""11h""#, "over the page budget"),
            ("robots.error_pause", r#""13h""#, AWAY),
            ("refusals.throttle", r#""away 10d""#, AWAY),
        ],
    ),
    (
        ("menus", &[]),
        &[
            ("scope.depth", "3", "too many links deep"),
            ("scope.never_hosts", "[]", "a host that is never visited"),
        ],
    ),
    (
        ("weekly", &[]),
        &[
            ("pace.one_at_a_time", "false", "within the gap across all sites"),
            ("schedule.windows", r#"["Mon 05:59-12:00"]"#, "outside the windows"),
            ("schedule.zone", r#""Europe/Helsinki""#, "outside the windows"),
            ("response.strict_types", "false", "read an unexpected type"),
            ("robots.hold_on_change", "false", HELD),
            ("refusals.any_error_holds", "false", HELD),
        ],
    ),
    (
        (
            "feeds",
            &[
                ("pace.stretch", "3"),
                ("budget.requests", "20"),
                ("budget.bytes", r#""2MB""#),
                ("response.download_bytes", r#""300kB""#),
                ("scope.exclude", r#"["/ok/search"]"#),
                ("robots.max_age", r#""2m""#),
            ],
        ),
        &[
            ("pace.stretch", "2", "within the stretched gap"),
            ("budget.requests", "21", "over the request budget"),
            ("budget.bytes", r#""2100kB""#, "over the byte budget"),
            ("response.download_bytes", r#""310kB""#, "read past the size cap"),
            ("scope.exclude", "[]", "an excluded path"),
            ("robots.max_age", r#""3m""#, "robots.txt is too old"),
        ],
    ),
    (
        ("rotation", &[("schedule.every", r#""5h""#), ("budget.pages", "20")]),
        &[("revisit.after", r#""4h""#, "again too soon"), ("revisit.per_day", "3", "too often in a day")],
    ),
];

#[test]
fn loosening_any_setting_makes_the_checker_fail() {
    let mut misses = vec![];
    for ((preset, tightened), loosenings) in CASES {
        let promised = sim::policy(preset, tightened);
        let world = World::new(0, 60, sim::days_for(&promised) / 2, promised.policy());
        let verdict = |followed| sim::simulate(&world, &followed, &promised).0;
        if let Err(breach) = verdict(promised.clone()) {
            panic!("{preset} with {tightened:?}, not loosened: {breach}");
        }
        for &(key, value, expected) in loosenings {
            let breach = verdict(sim::policy(preset, &[tightened, &[(key, value)]].concat())).err();
            if !breach.as_ref().is_some_and(|breach| breach.what.contains(expected)) {
                misses.push(format!("{key} = {value}: {breach:?}"));
            }
        }
    }
    assert!(misses.is_empty(), "{misses:#?}");
}

#[test]
fn every_setting_of_the_gate_is_loosened() {
    let mut loosened: Vec<_> = CASES.iter().flat_map(|(_, cases)| *cases).map(|(key, ..)| *key).collect();
    let mut keys: Vec<_> = crate::gate_settings().collect();
    loosened.sort_unstable();
    keys.sort_unstable();
    assert_eq!(loosened, keys);
}
