//! When the same URL may be requested again.

use mannerly_core::*;

use crate::crawler::*;
use crate::policies::*;

#[test]
fn a_url_is_requested_once_per_run() {
    let mut bot = Crawler::new(menus());
    assert_eq!(bot.get("a.es/1"), USABLE);
    bot.crash(MINUTE);
    assert_eq!(bot.get_with("a.es/2", redirect("a.es/1")), Err(Denial::AlreadyFetched));
    bot.next_run("a.es").unwrap();
    assert_eq!(bot.get("a.es/1"), USABLE);
}

#[test]
fn a_url_rests_six_hours_and_is_requested_twice_a_day() {
    let mut policy = rotation();
    policy.limits.every_ms = HOUR;
    let mut bot = Crawler::new(policy);
    let mut hours = vec![];
    while bot.elapsed < 2 * DAY {
        bot.next_run("a.cz").unwrap();
        match bot.get("a.cz/1") {
            Ok(_) => hours.push(bot.elapsed / HOUR),
            Err(denial) => assert_eq!(denial, Denial::TooSoon),
        }
    }
    assert_eq!(hours, [0, 6, 24, 30, 48]);
}

#[test]
fn runs_twelve_hours_apart_all_reach_a_url() {
    let mut bot = Crawler::new(rotation());
    for _ in 0..8 {
        bot.next_run("a.cz").unwrap();
        assert_eq!(bot.get("a.cz/1"), USABLE);
    }
    let times: Vec<u64> = bot.hits.iter().filter(|hit| hit.url == "a.cz/1").map(|hit| hit.at).collect();
    assert!(times.windows(3).all(|three| three[2] - three[0] >= DAY));
}

#[test]
fn without_a_clock_only_whole_runs_count_as_time() {
    let mut bot = Crawler::new(rotation());
    bot.clock_error = None;
    let outcomes = [(); 3].map(|()| bot.next_run("a.cz").and_then(|_| bot.get("a.cz/1")));
    assert_eq!(outcomes, [USABLE, Err(Denial::TooSoon), USABLE]);
}

#[test]
fn an_unchanged_feed_costs_one_304() {
    let mut bot = Crawler::new(feeds());
    let feed = of(Kind::Feed, "a.dk/feed");
    assert_eq!(bot.get_with(feed, status(304)), failed(Cause::BadStatus), "nothing was asked");
    assert_eq!(bot.get_with(feed, text("<rss>").header("ETag", "1")), USABLE);
    bot.next_run("a.dk").unwrap();
    assert_eq!(bot.get_with(feed, status(304)), Ok(Outcome::Unchanged));
}

#[test]
fn requests_are_conditional_within_the_iso_week() {
    let mut bot = Crawler::new(weekly());
    bot.serve("a.no/1", page().header("ETag", "1"));
    let conditional = [(); 3].map(|()| {
        assert_eq!(bot.next_run("a.no").and_then(|_| bot.get("a.no/1")), USABLE);
        bot.hits.last().unwrap().conditional
    });
    assert_eq!(conditional, [false, true, false]);
}

#[test]
fn a_forgotten_site_does_not_mistake_an_old_run_for_its_own() {
    let mut bot = Crawler::new(menus());
    bot.gate.danger_without_saving();
    assert_eq!(bot.get("a.es/1"), USABLE);
    bot.sleep(31 * DAY);
    assert!(bot.gate.unload(bot.now(), "a.es"));
    assert_eq!(bot.get("a.es/1"), USABLE);
}
