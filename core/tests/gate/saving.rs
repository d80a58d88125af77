//! Crashes, damaged records and a full store.

use mannerly_core::policy::Reaction;
use mannerly_core::*;

use crate::crawler::*;
use crate::policies::*;

#[test]
fn nothing_is_granted_until_its_record_is_confirmed() {
    let mut bot = Crawler::new(plain());
    bot.admit("a.dk").unwrap();
    bot.sleep(MINUTE);
    let mut buffer = [0; RECORD_BYTES];
    let mut take = |bot: &mut Crawler| {
        assert!(matches!(bot.ask_once("a.dk/1", true), Decision::Save));
        bot.gate.poll_save(bot.now(), &mut buffer).unwrap().ticket
    };
    // The first write fails, and the site changes while the second is under way.
    take(&mut bot);
    let stale = take(&mut bot);
    for command in [Command::Suspend, Command::Resume] {
        bot.gate.command(bot.now(), "a.dk", command).unwrap();
    }
    bot.gate.saved(stale);
    let current = take(&mut bot);
    bot.gate.saved(current);
    assert!(matches!(bot.ask_once("a.dk/1", true), Decision::Robots(_)));
}

#[test]
fn a_crash_at_any_request_never_refunds_the_budget() {
    for before_crash in 0..70 {
        let mut bot = Crawler::new(with(|limits| limits.requests = 80));
        (0..before_crash).for_each(|_| assert_eq!(bot.get("a.dk/1"), USABLE));
        let _in_flight = bot.permit("a.dk/1").unwrap();
        bot.crash(SECOND);
        assert_eq!(bot.exhaust(Kind::Page, "a.dk/"), Denial::RequestBudget);
        assert!((76..=80).contains(&(bot.hits.len() + 1)), "{} after {before_crash}", bot.hits.len());
    }
}

#[test]
fn a_crash_forfeits_a_downloads_allowance_only_while_it_is_under_way() {
    let mut bot = Crawler::new(feeds());
    let feed = of(Kind::Feed, "a.dk/feed");
    assert_eq!(bot.get_with(feed, text("<rss>").on_wire(50_000_000)), USABLE);
    bot.crash(MINUTE);
    assert_eq!(bot.standing("a.dk").bytes_left, 150_000_000);
    assert_eq!(bot.get(feed), USABLE);
    let _in_flight = bot.permit(feed).unwrap();
    bot.crash(MINUTE);
    assert_eq!(bot.get(feed), Err(Denial::ByteBudget));
}

#[test]
fn a_crash_while_a_download_waits_for_its_block_forfeits_no_bytes() {
    let mut bot = Crawler::new(feeds());
    bot.addresses.extend(["a.dk", "b.dk"].map(|site| (site.into(), [203, 0, 114, 1].into())));
    assert_eq!(bot.get(of(Kind::Feed, "a.dk/feed")), USABLE);
    assert_eq!(bot.get(of(Kind::Feed, "b.dk/feed")), USABLE);
    assert_eq!(bot.delay(of(Kind::Feed, "a.dk/more")).0, Delay::BlockGap);
    bot.save();
    bot.crash(MINUTE);
    assert_eq!(bot.get(of(Kind::Feed, "a.dk/more")), USABLE);
}

#[test]
fn a_clean_exit_forfeits_nothing_and_writes_come_in_batches() {
    let mut bot = Crawler::new(plain());
    (0..199).for_each(|_| assert_eq!(bot.get("a.dk/1"), USABLE));
    assert!(bot.writes <= 10, "{}", bot.writes);
    let before = bot.standing("a.dk");
    bot.gate.rest(bot.now());
    bot.save();
    bot.crash(MINUTE);
    assert_eq!((bot.standing("a.dk"), before.requests_left), (before, 800));
}

#[test]
fn a_restart_waits_one_full_gap_with_the_saved_crawl_delay() {
    let mut bot = Crawler::new(plain());
    bot.serve("a.dk/robots.txt", text("User-agent: *\nCrawl-delay: 40"));
    assert_eq!(bot.get("a.dk/1"), USABLE);
    bot.crash(0);
    assert_eq!((bot.delay("a.dk/2"), bot.delay("new.dk/1")), ((Delay::Gap, 40), (Delay::Gap, 2)));
}

#[test]
fn without_trusted_time_downtime_counts_as_zero_and_uptime_counts() {
    let mut bot = Crawler::new(rotation());
    assert_eq!(bot.get_with("a.cz/1", status(403)), failed(Cause::Forbidden));
    bot.clock_error = None;
    for days_left in [30, 20, 10] {
        bot.crash(100 * DAY);
        assert_eq!(bot.delay("a.cz/2").1, days_left * DAY / SECOND);
        bot.sleep(10 * DAY);
        bot.gate.rest(bot.now());
        bot.save();
    }
}

#[test]
fn a_record_without_a_date_or_from_the_future_is_dated_again() {
    for clock_error in [None, Some(400 * DAY as i64)] {
        let mut bot = Crawler::new(rotation());
        bot.clock_error = clock_error;
        assert_eq!(bot.get_with("a.cz/1", status(403)), failed(Cause::Forbidden));
        bot.clock_error = Some(0);
        for days_left in [30, 20, 10] {
            bot.crash(10 * DAY);
            assert_eq!(bot.delay("a.cz/2").1, days_left * DAY / SECOND);
            bot.save();
        }
    }
}

#[test]
fn a_run_with_a_long_pause_ends_if_its_records_date_is_in_doubt() {
    let mut bot = Crawler::new(with(|limits| (limits.every_ms, limits.on_throttle) = (DAY, Reaction::Pause)));
    bot.clock_error = Some(40 * DAY as i64);
    bot.crash(0);
    let throttled = bot.get_with("a.cz/1", status(429).header("Retry-After", "72000"));
    assert_eq!(throttled, Ok(Outcome::Later(Cause::Throttled)));
    bot.clock_error = Some(0);
    bot.crash(20 * HOUR);
    // To go on after the pause would be 40 hours after the run began, and four before the next.
    assert_eq!(bot.next_run("a.cz").map(|run| run.number), Ok(2));
    assert!(bot.now().monotonic_ms() > 23 * HOUR);
}

#[test]
fn a_damaged_record_holds_the_site_and_never_starts_it_afresh() {
    let mut bot = Crawler::new(plain());
    assert_eq!((bot.get("a.dk/1"), bot.get("b.dk/1")), (USABLE, USABLE));
    let record = bot.disk["a.dk"].clone();
    let truncated = (0..record.len()).map(|length| record[..length].to_vec());
    let flipped = (0..record.len() * 8).map(|bit| {
        let mut bytes = record.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        bytes
    });
    for damaged in truncated.chain(flipped).chain([bot.disk["b.dk"].clone()]) {
        bot.disk.insert("a.dk".into(), damaged);
        bot.crash(0);
        assert_eq!(bot.get("a.dk/2"), Err(Denial::Held(Cause::RecordUnreadable)));
    }
    bot.review("a.dk");
    assert_eq!(bot.delay("a.dk/2"), (Delay::NotDue, 12 * 3600));
}

#[test]
fn a_full_store_refuses_new_sites_and_keeps_every_stop() {
    let mut bot = Crawler::new(rotation());
    bot.gate.danger_without_saving();
    let urls: Vec<String> = (0..SITES).map(|number| format!("shop{number}.cz/1")).collect();
    urls.iter().for_each(|url| assert_eq!(bot.get_with(url, status(403)), failed(Cause::Forbidden)));
    bot.sleep(29 * DAY);
    bot.gate.tidy(bot.now());
    assert_eq!(bot.get("new.cz/1"), Err(Denial::StoreFull));
    urls.iter().for_each(|url| assert_eq!(bot.delay(url).0, Delay::Paused(Cause::Forbidden)));
    bot.sleep(2 * DAY);
    bot.gate.tidy(bot.now());
    assert_eq!(bot.get("new.cz/1"), USABLE);
}

#[test]
fn saved_sites_leave_memory_so_a_small_store_serves_any_number() {
    let mut bot = Crawler::new(feeds());
    for number in 0..200 {
        assert_eq!(bot.get(of(Kind::Feed, &format!("shop{number}.dk/feed"))), USABLE);
        bot.command(&format!("shop{number}.dk"), Command::EndRun);
        bot.gate.tidy(bot.now());
    }
    assert!(!bot.gate.knows("shop0.dk"));
    assert_eq!(bot.delay(of(Kind::Feed, "shop0.dk/feed")).0, Delay::NotDue);
}

#[test]
fn a_site_stays_in_memory_while_it_is_unsaved_or_busy() {
    let mut bot = Crawler::new(plain());
    drop(bot.permit("a.dk/1").unwrap());
    assert!(!bot.gate.unload(bot.now(), "a.dk"), "busy");
    bot.sleep(MINUTE);
    assert!(!bot.gate.unload(bot.now(), "a.dk"), "the lost permit is an unsaved error");
    bot.save();
    assert!(bot.gate.unload(bot.now(), "a.dk"));
    assert_eq!(bot.delay("a.dk/1"), (Delay::Gap, 2));
}

#[test]
fn rules_and_terms_that_do_not_fit_deny() {
    let mut bot = Crawler::new(plain());
    let rules: String = (0..300).map(|number| format!("Disallow: /{}/x\n", number * 7919)).collect();
    bot.serve("a.dk/robots.txt", text(&format!("User-agent: *\n{rules}")));
    assert_eq!(bot.get("a.dk/7919/x"), Err(Denial::RobotsOverflow));

    assert_eq!(bot.get("b.dk/1"), USABLE);
    bot.terms("b.dk").excluded = "/long ".repeat(400).leak();
    let terms = bot.terms("b.dk").clone();
    assert_eq!(bot.gate.set_terms(bot.now(), "b.dk", &terms), Err(Denial::StoreFull));
    assert_eq!(bot.get("b.dk/2"), Err(Denial::StoreFull));
}
