//! A site's own limits.

use mannerly_core::policy::{Conditional, Limits, Reaction, Round};
use mannerly_core::*;

use crate::crawler::*;
use crate::policies::*;

#[test]
fn a_sites_tighter_limits_hold_for_it_alone_and_looser_ones_are_ignored() {
    let mut bot = Crawler::new(with(|limits| limits.requests = 3));
    (bot.limits("a.dk").interval_ms, bot.limits("a.dk").requests) = (5 * SECOND, 2);
    bot.limits("b.dk").interval_ms = 1;
    assert_eq!(bot.exhaust(Kind::Page, "a.dk/"), Denial::RequestBudget);
    assert_eq!(bot.exhaust(Kind::Page, "b.dk/"), Denial::RequestBudget);
    assert_eq!(
        bot.log(),
        ["0s a.dk/robots.txt", "5s a.dk/0", "5s b.dk/robots.txt", "7s b.dk/0", "9s b.dk/1"]
    );
}

#[test]
fn loosening_any_setting_is_an_error_that_names_its_key() {
    type Tighten = fn(&mut Limits);
    let settings: [(&str, Tighten); 34] = [
        ("pace.interval", |limits| limits.interval_ms += 1),
        ("pace.stretch", |limits| limits.stretch = 2),
        ("pace.crawl_delay_cap", |limits| limits.crawl_delay_cap_ms = MINUTE),
        ("budget.requests", |limits| limits.requests -= 1),
        ("budget.pages", |limits| limits.pages = 5),
        ("budget.probe_requests", |limits| limits.probe_requests -= 1),
        ("budget.check_requests", |limits| limits.check_requests -= 1),
        ("budget.bytes", |limits| limits.bytes -= 1),
        ("response.page_bytes", |limits| limits.page_bytes -= 1),
        ("response.page_deadline", |limits| limits.page_deadline_ms -= 1),
        ("response.download_bytes", |limits| limits.download_bytes -= 1),
        ("response.download_deadline", |limits| limits.download_deadline_ms -= 1),
        ("response.strict_types", |limits| limits.strict_types = true),
        ("scope.kinds", |limits| limits.kinds = [Kind::Feed].into_iter().collect()),
        ("scope.depth", |limits| limits.depth = 1),
        ("scope.listed_only", |limits| limits.listed_only = true),
        ("scope.exclude_medical", |limits| limits.exclude_medical = true),
        ("schedule.every", |limits| limits.every_ms += 1),
        ("schedule.windows", |limits| limits.windows = windows(&[(DAILY, 1, 5, Round::Full)])),
        ("revisit.once_per_run", |limits| limits.once_per_run = true),
        ("revisit.after", |limits| limits.revisit_after_ms = 1),
        ("revisit.per_day", |limits| limits.per_day = 4),
        ("revisit.conditional", |limits| limits.conditional = Conditional::Always),
        ("robots.max_age", |limits| limits.robots_max_age_ms -= 1),
        ("robots.error_pause", |limits| limits.robots_error_pause_ms = 1),
        ("robots.hold_on_change", |limits| limits.hold_on_robots_change = true),
        ("refusals.throttle", |limits| limits.on_throttle = Reaction::Away(1)),
        ("refusals.forbidden", |limits| limits.on_forbidden = Reaction::Hold),
        ("refusals.challenge", |limits| limits.on_challenge = Reaction::Hold),
        ("refusals.errors", |limits| limits.on_errors = Reaction::Hold),
        ("refusals.error_limit", |limits| limits.error_limit = 1),
        ("refusals.throttle_on_503", |limits| limits.throttle_on_503 = true),
        ("refusals.any_error_holds", |limits| limits.any_error_holds = true),
        ("refusals.backoff", |limits| limits.backoff_ms += 1),
    ];
    let default = Limits::default();
    for (key, tighten) in settings {
        let tight = with(tighten).limits;
        assert_eq!(tight.check_tightens(&default), Ok(()));
        assert_eq!(default.check_tightens(&tight).unwrap_err().key, key);
    }
    let with_checkout = with(|limits| limits.exclude_checkout = false).limits;
    assert_eq!(with_checkout.check_tightens(&default).unwrap_err().key, "scope.exclude_checkout");
}

#[test]
fn a_sites_windows_lie_within_the_policys_and_add_no_run() {
    let tightens = |list: &[_]| {
        let mut limits = nightly().limits;
        limits.windows = windows(list);
        limits.check_tightens(&nightly().limits).is_ok()
    };
    assert!(tightens(&[(1, 1, 5, Round::Full)]));
    assert!(!tightens(&[(1, 21, 23, Round::Full)]));
    assert!(!tightens(&[(1, 10, 12, Round::Full)]));
    assert!(!tightens(&[(1, 1, 2, Round::Full), (1, 3, 4, Round::Full)]));
}
