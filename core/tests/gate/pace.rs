//! Gaps per site, per block and across all sites.

use mannerly_core::*;

use crate::crawler::*;
use crate::policies::*;

#[test]
fn the_gap_runs_from_the_end_of_a_response() {
    let mut bot = Crawler::new(plain());
    bot.serve("a.dk/slow", page().head_after(3 * SECOND).body_takes(4 * SECOND));
    for url in ["a.dk/slow", "a.dk/2", "a.dk/3"] {
        assert_eq!(bot.get(url), USABLE);
    }
    assert_eq!(bot.log(), ["0s a.dk/robots.txt", "2s a.dk/slow", "11s a.dk/2", "13s a.dk/3"]);
}

#[test]
fn subdomains_and_ports_share_the_gap_but_not_robots_txt() {
    let mut bot = Crawler::new(plain());
    for url in ["www.a.dk/1", "a.dk:8443/2", "b.dk/3"] {
        assert_eq!(bot.get(url), USABLE);
    }
    assert_eq!(
        bot.log(),
        [
            "0s www.a.dk/robots.txt",
            "2s www.a.dk/1",
            "4s a.dk:8443/robots.txt",
            "6s a.dk:8443/2",
            "6s b.dk/robots.txt",
            "8s b.dk/3"
        ]
    );
}

#[test]
fn a_site_has_one_request_at_a_time() {
    let mut bot = Crawler::new(plain());
    let permit = bot.permit("a.dk/1").unwrap();
    bot.sleep(20 * SECOND);
    assert_eq!(bot.delay("img.a.dk/2"), (Delay::Busy, 2));
    bot.answer(permit, &status(404));
    assert_eq!(bot.delay("img.a.dk/2"), (Delay::Gap, 2));
}

#[test]
fn a_redirect_keeps_the_gap_of_the_site_that_it_reaches() {
    let mut bot = Crawler::new(plain());
    bot.serve("b.dk/robots.txt", text("User-agent: *\nCrawl-delay: 10"));
    bot.serve("a.dk/old", redirect("b.dk/new"));
    for url in ["b.dk/1", "a.dk/old", "b.dk/2"] {
        assert_eq!(bot.get(url), USABLE);
    }
    assert_eq!(
        bot.log(),
        [
            "0s b.dk/robots.txt",
            "10s b.dk/1",
            "10s a.dk/robots.txt",
            "12s a.dk/old",
            "20s b.dk/robots.txt",
            "30s b.dk/new",
            "40s b.dk/2"
        ]
    );
}

#[test]
fn unseen_names_in_one_block_are_a_gap_apart() {
    for block in ["203.0.113.#", "2001:db8:7:#::1", "::ffff:203.0.113.#"] {
        let mut bot = Crawler::new(feeds());
        let mut times = vec![];
        for number in 1..=5 {
            let site = format!("shop{number}.dk");
            bot.addresses.insert(site.clone(), block.replace('#', &number.to_string()).parse().unwrap());
            let permit = bot.permit(of(Kind::Feed, &format!("{site}/feed"))).unwrap();
            times.push(bot.elapsed / SECOND);
            bot.answer(permit, &status(404));
        }
        assert_eq!(times, [1, 2, 3, 4, 5], "{block}");
    }
}

#[test]
fn the_gap_of_a_block_runs_from_the_head() {
    let mut bot = Crawler::new(feeds());
    for (site, address) in
        [("a.dk", [203, 0, 113, 1]), ("b.dk", [203, 0, 113, 2]), ("c.dk", [203, 0, 114, 1])]
    {
        bot.addresses.insert(site.into(), address.into());
    }
    let mut long_download = bot.permit(of(Kind::Feed, "a.dk/feed")).unwrap();
    bot.sleep(5 * SECOND);
    assert_eq!(bot.delay(of(Kind::Feed, "b.dk/feed")).0, Delay::Busy);
    assert!(bot.ask(of(Kind::Feed, "c.dk/feed")).is_ok());
    assert_eq!(bot.gate.head(bot.now(), &mut long_download, &Head::new(200)), Flow::Continue);
    assert_eq!(bot.delay(of(Kind::Feed, "b.dk/feed")), (Delay::BlockGap, 1));
    assert_eq!(bot.standing("b.dk").requests_left, 1000, "a wait charges nothing");
    bot.sleep(1100);
    assert!(bot.ask(of(Kind::Feed, "b.dk/feed")).is_ok());
}

#[test]
fn one_at_a_time_holds_across_all_sites() {
    let mut bot = Crawler::new(weekly());
    bot.serve("a.no/1", page().body_takes(5 * SECOND));
    assert_eq!((bot.get("a.no/1"), bot.get("b.no/1")), (USABLE, USABLE));
    assert_eq!(bot.log(), ["0s a.no/robots.txt", "2s a.no/1", "9s b.no/robots.txt", "11s b.no/1"]);
    assert_eq!(bot.delay("c.no/1"), (Delay::GlobalGap, 2));
}

#[test]
fn crawl_delay_only_ever_lengthens_the_gap() {
    for (value, at_least) in [
        ("7", 7000),
        ("2.5", 2500),
        ("0.1", 2000),
        ("0", 2000),
        ("-5", 2000),
        ("nan", 2000),
        ("inf", 2000),
        ("1e300", 2000),
    ] {
        let mut bot = Crawler::new(plain());
        let permit = bot.permit("a.dk/1").unwrap();
        bot.answer(permit, &text(&format!("User-agent: *\nCrawl-delay: {value}")));
        bot.sleep(at_least);
        assert_eq!(bot.delay("a.dk/1").0, Delay::Gap, "{value}");
    }
}

#[test]
fn a_crawl_delay_above_the_cap_skips_the_site() {
    let mut bot = Crawler::at("2026-01-05 22:00+01", nightly());
    bot.serve("a.se/robots.txt", text("User-agent: *\nCrawl-delay: 301"));
    bot.serve("b.se/robots.txt", text("User-agent: *\nCrawl-delay: 300"));
    assert_eq!(bot.get("a.se/1"), Err(Denial::RunStopped(Cause::CrawlDelay)));
    assert_eq!(bot.standing("a.se").stop.unwrap().cause, Cause::CrawlDelay);
    assert_eq!(bot.get("b.se/1"), USABLE);
    assert_eq!(bot.log(), ["0s a.se/robots.txt", "0s b.se/robots.txt", "301s b.se/1"]);
}

#[test]
fn a_crawl_delay_that_is_read_on_another_site_holds_at_once() {
    let mut bot = Crawler::new(plain());
    bot.serve("a.dk/robots.txt", redirect("host.dk/a-robots"));
    bot.serve("host.dk/a-robots", text("User-agent: *\nCrawl-delay: 30"));
    assert_eq!(bot.get("a.dk/1"), USABLE);
    assert_eq!(bot.log(), ["0s a.dk/robots.txt", "0s host.dk/a-robots", "30s a.dk/1"]);
}

#[test]
fn the_gap_stretches_while_a_server_is_slow() {
    let mut bot = Crawler::new(with(|limits| limits.stretch = 3));
    bot.serve("a.dk/slow", page().head_after(4 * SECOND));
    for url in ["a.dk/slow", "a.dk/quick", "a.dk/last"] {
        assert_eq!(bot.get(url), USABLE);
    }
    assert_eq!(bot.log(), ["0s a.dk/robots.txt", "2s a.dk/slow", "18s a.dk/quick", "20s a.dk/last"]);
}

#[test]
fn jumps_of_the_wall_clock_leave_gaps_unchanged() {
    let mut bot = Crawler::new(plain());
    for error in [0, -5 * SECOND as i64, HOUR as i64] {
        bot.clock_error = Some(error);
        assert_eq!(bot.get("a.dk/1"), USABLE);
    }
    assert_eq!(bot.log(), ["0s a.dk/robots.txt", "2s a.dk/1", "4s a.dk/1", "6s a.dk/1"]);
}

#[test]
fn taking_over_from_another_worker_starts_the_shared_gaps_again() {
    let mut policy = feeds();
    policy.one_at_a_time = true;
    let mut bot = Crawler::new(policy);
    let address = [203, 0, 113, 1].into();
    bot.addresses.insert("a.dk".into(), address);
    for (taken, why) in [(Some(address), Delay::BlockGap), (None, Delay::GlobalGap)] {
        bot.sleep(MINUTE);
        bot.gate.take_over(bot.now(), taken).unwrap();
        assert_eq!(bot.delay(of(Kind::Feed, "a.dk/feed")), (why, 1));
    }
}

#[test]
fn a_lost_permit_expires_as_a_failure() {
    let mut bot = Crawler::new(plain());
    let mut times = vec![];
    for _ in 0..3 {
        drop(bot.permit("a.dk/1").unwrap());
        times.push(bot.elapsed / SECOND);
    }
    assert_eq!(times, [2, 34, 66], "the deadline and then the gap");
    assert_eq!(bot.get("a.dk/1"), Err(Denial::RunStopped(Cause::NoAnswer)));
}

#[test]
fn a_permit_that_comes_back_late_does_not_free_its_successor() {
    let mut bot = Crawler::new(plain());
    let late = bot.permit("a.dk/1").unwrap();
    let _successor = bot.permit("a.dk/1").unwrap();
    assert_eq!(bot.answer(late, &status(200)), Outcome::Failed(Cause::NoAnswer));
    bot.sleep(10 * SECOND);
    assert_eq!(bot.delay("a.dk/1").0, Delay::Busy);
}
