//! The gate's decisions reach the wire, judged by the servers' log on a simulated clock.

use mannerly_core::{Cause, Command, Delay, Denial, Kind};
use mannerly_embedded::{Error, Fetch, Fetched};

use crate::mock_flash::MockFlash;
use crate::rig::{NOT_FOUND, Rig, Seen, export, response};

const FEED: &str = "http://shop.example/feed";
const DAY: u64 = 86_400_000;

fn feed_with_validators(seen: &Seen) -> Vec<u8> {
    match seen.path() {
        "/robots.txt" => NOT_FOUND.into(),
        _ if seen.text.contains("If-None-Match: \"1\"\r\nIf-Modified-Since: yesterday\r\n") => {
            "HTTP/1.1 304 Not Modified\r\nContent-Length: 6\r\n\r\n".into()
        }
        _ => response("200 OK\r\nETag: \"1\"\r\nLast-Modified: yesterday", "<rss/>"),
    }
}

#[test]
fn one_sleep_covers_each_wait() {
    let policy = export("feeds", "pace.interval = '1s'", &[FEED]);
    let mut rig = Rig::new(&policy, |seen| match seen.path() {
        "/robots.txt" => response("200 OK", "User-agent: *\nCrawl-delay: 7\n"),
        _ if seen.at < DAY => response("429 Slow down\r\nRetry-After: 86400", ""),
        _ => response("200 OK", "<rss/>"),
    });
    let mut fetch = Fetch::new(FEED).unwrap().kind(Kind::Feed);
    let mut reasons = Vec::new();
    while let Err(Error::NotYet { sleep_ms, why, .. }) =
        rig.client.fetch(&mut rig.servers, &mut fetch, &mut |_| {})
    {
        reasons.push(why);
        rig.time.pass(sleep_ms);
    }
    assert_eq!(reasons, [Delay::Gap, Delay::Gap, Delay::Paused(Cause::Throttled), Delay::Gap]);
    assert_eq!(rig.paths(), ["/robots.txt", "/feed", "/robots.txt", "/feed"]);
    let waits = rig.servers.log.windows(2).map(|pair| pair[1].at - pair[0].at);
    assert!(waits.zip([7000, DAY, 7000]).all(|(wait, least)| (least..least + 1000).contains(&wait)));
}

#[test]
fn an_unchanged_feed_costs_a_304_after_a_restart() {
    let (policy, flash) = (export("feeds", "", &[FEED]), MockFlash::<4>::erased(8192));
    for expected in [Fetched::Body, Fetched::Unchanged] {
        assert_eq!(Rig::on(flash.clone(), &policy, feed_with_validators).feed(FEED).unwrap().0, expected);
    }
}

#[test]
fn a_url_is_not_requested_again_too_soon_after_a_restart() {
    let (policy, flash) = (export("rotation", "", &[FEED]), MockFlash::<4>::erased(8192));
    Rig::on(flash.clone(), &policy, feed_with_validators).feed(FEED).unwrap();
    let mut rig = Rig::on(flash, &policy, feed_with_validators);
    assert_eq!(rig.feed(FEED), Err(Denial::TooSoon.into()));
    assert!(rig.paths().is_empty());
}

#[test]
fn a_year_of_daily_polls_takes_few_erases() {
    let (policy, flash) = (export("feeds", "schedule.every = '24h'", &[FEED]), MockFlash::<4>::erased(8192));
    let mut rig = Rig::on(flash.clone(), &policy, feed_with_validators);
    for _ in 0..365 {
        rig.client.begin_run("shop.example").unwrap();
        rig.feed(FEED).unwrap();
        rig.client.command("shop.example", Command::EndRun).unwrap();
        let Err(Error::NotYet { sleep_ms, why: Delay::NotDue, .. }) = rig.client.begin_run("shop.example")
        else {
            panic!("the next run is due at once")
        };
        rig.time.pass(sleep_ms);
    }
    assert_eq!(rig.paths().len(), 2 * 365);
    let chip = flash.0.borrow();
    println!("{} bytes a day, and {} erases", chip.written / 365, chip.erases);
    assert!(chip.written <= 365 * 640 && chip.erases <= 60);
}

#[test]
fn https_without_tls_is_refused_and_never_downgraded() {
    let policy = export("feeds", "", &[FEED]);
    let to_https = response("301 Moved\r\nLocation: https://shop.example/moved", "");
    let mut rig = Rig::answering(&policy, to_https.clone());
    assert_eq!(rig.feed("https://shop.example/feed"), Err(Error::NoTls));
    assert!(rig.paths().is_empty());
    assert_eq!(rig.feed(FEED), Err(Error::NoTls));
    assert_eq!(rig.paths(), ["/robots.txt", "/feed"]);

    let mut rig = Rig::new(&policy, move |_| to_https.clone());
    assert_eq!(rig.feed(FEED), Err(Error::NoTls));
    assert_eq!(rig.feed(FEED), Err(Denial::RobotsUnreadable.into()));
    assert_eq!(rig.paths(), ["/robots.txt"]);
}

#[test]
fn rules_for_a_former_name_hold_and_rules_that_do_not_fit_get_stricter() {
    let policy = export("feeds", "bot.former_names = ['FirstBot', 'OldBot']", &[FEED]);
    let rules: String = (0..200).map(|number| format!("Disallow: /private/{number}/feed\n")).collect();
    let mut rig = Rig::new(&policy, move |_| response("200 OK", &format!("User-agent: OldBot\n{rules}")));
    assert_eq!(rig.feed("http://shop.example/private/199/feed"), Err(Denial::RobotsOverflow.into()));
    assert_eq!(rig.paths(), ["/robots.txt"]);
}

#[test]
fn an_error_at_one_site_holds_its_chain_until_review() {
    let site = |name| format!("[[site]]\nurl = 'http://{name}.example/offers'\nchain = 'coop'\n");
    let policy = export("weekly", &(site("a") + &site("b")), &[]);
    let flash = MockFlash::<4>::erased(8192);
    let offers = |name| Fetch::new(&format!("http://{name}.example/offers")).unwrap();
    let mut rig = Rig::on(flash.clone(), &policy, |_| NOT_FOUND.into());
    let _ = rig.fetch(offers("a"));

    let mut rig = Rig::on(flash, &policy, |_| NOT_FOUND.into());
    assert_eq!(rig.fetch(offers("b")), Err(Denial::ChainHeld(Cause::BadStatus).into()));
    assert!(rig.paths().is_empty());
    let hold = rig.client.standing("chain:coop").unwrap().hold.unwrap();
    rig.client.command("chain:coop", Command::Release(hold)).unwrap();
    let _ = rig.fetch(offers("b"));
    assert_eq!(rig.paths(), ["/robots.txt", "/offers"]);
}

#[test]
fn more_sites_than_the_store_holds_take_turns() {
    let feeds = ["a", "b", "c", "d", "e"].map(|name| format!("http://{name}.example/feed"));
    let policy = export("feeds", "", &feeds.each_ref().map(String::as_str));
    let mut rig = Rig::on(MockFlash::<4>::erased(16_384), &policy, feed_with_validators);
    for expected in [Fetched::Body, Fetched::Unchanged] {
        for feed in &feeds {
            let site = feed.split('/').nth(2).unwrap();
            rig.client.begin_run(site).unwrap();
            assert_eq!(rig.feed(feed).unwrap().0, expected);
            assert_eq!(rig.servers.log.last().unwrap().host, site);
            rig.client.command(site, Command::EndRun).unwrap();
        }
    }
}

#[test]
fn a_whole_body_is_asked_for_without_validators_and_renews_them() {
    let policy = export("feeds", "", &["http://shop.example/feed"]);
    let mut version = 0;
    let mut rig = Rig::new(&policy, move |seen| {
        version += 1;
        response(&format!("200 OK\r\nETag: v{version}"), seen.path())
    });
    let feed = || Fetch::new("http://shop.example/feed").unwrap().kind(Kind::Feed);
    for fetch in [feed(), feed().whole_body(), feed()] {
        rig.fetch(fetch).unwrap();
    }
    assert!(!rig.servers.log[2].text.contains("If-None-Match"));
    assert!(rig.servers.log[3].text.contains("If-None-Match: v3\r\n"));
}
