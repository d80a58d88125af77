//! When robots.txt is read, and what follows from each answer.

use mannerly_core::*;

use crate::crawler::*;
use crate::policies::*;

const CLOSED: &str = "User-agent: *\nDisallow: /";

#[test]
fn a_slow_robots_txt_that_disallows_everything_is_the_only_request() {
    let mut bot = Crawler::new(plain());
    let robots = bot.permit("a.dk/1").unwrap();
    bot.sleep(3 * SECOND);
    assert_eq!(bot.delay("a.dk/2").0, Delay::Busy);
    bot.answer(robots, &text(CLOSED));
    assert_eq!((bot.get("a.dk/1"), bot.get("a.dk/2")), (Err(Denial::Robots), Err(Denial::Robots)));
    assert_eq!(bot.standing("a.dk").requests_left, 999);
}

#[test]
fn a_redirect_to_a_disallowed_path_is_not_followed() {
    let mut bot = Crawler::new(plain());
    bot.serve("b.dk/robots.txt", text("User-agent: *\nDisallow: /private"));
    assert_eq!(bot.get_with("a.dk/1", redirect("b.dk/private")), Err(Denial::Robots));
    assert_eq!(bot.log(), ["0s a.dk/robots.txt", "2s a.dk/1", "2s b.dk/robots.txt"]);
}

#[test]
fn each_run_reads_robots_txt_again() {
    let mut bot = Crawler::new(plain());
    assert_eq!(bot.get("a.dk/1"), USABLE);
    bot.serve("a.dk/robots.txt", text(CLOSED));
    assert_eq!(bot.get("a.dk/2"), USABLE);
    bot.next_run("a.dk").unwrap();
    assert_eq!(bot.get("a.dk/1"), Err(Denial::Robots));
}

#[test]
fn only_404_and_410_mean_no_rules() {
    let challenge = text("<html><title>Just a moment...</title></html>");
    let late = text("").head_after(MINUTE);
    let unreadable = [400, 401, 403, 429, 500, 503, 304].map(status);
    for reply in unreadable.into_iter().chain([challenge, late, text("User-agent: *").broken()]) {
        let mut bot = Crawler::new(plain());
        bot.serve("a.dk/robots.txt", reply);
        assert!(bot.get("a.dk/1").is_err() && bot.get("a.dk/2").is_err());
        assert_eq!(bot.log(), ["0s a.dk/robots.txt"]);
    }
    for code in [404, 410] {
        let mut bot = Crawler::new(weekly());
        bot.serve("a.no/robots.txt", status(code));
        assert_eq!(bot.get("a.no/1"), USABLE, "not an error, even where any error holds");
    }
}

#[test]
fn five_redirects_are_followed_and_no_more() {
    for (first, then) in [("a.dk/robots.txt", Denial::RobotsUnreadable), ("a.dk/1", Denial::TooManyRedirects)]
    {
        for hops in [5, 6] {
            let mut bot = Crawler::new(plain());
            bot.serve(first, redirect("a.dk/hop1"));
            (1..hops).for_each(|hop| {
                bot.serve(&format!("a.dk/hop{hop}"), redirect(&format!("a.dk/hop{}", hop + 1)))
            });
            assert_eq!(bot.get("a.dk/1"), if hops == 5 { USABLE } else { Err(then) });
            assert_eq!(bot.hits.iter().filter(|hit| hit.url.contains("hop")).count(), 5);
        }
    }
}

#[test]
fn pages_wait_for_a_redirected_robots_txt_until_it_is_abandoned() {
    let mut bot = Crawler::new(plain());
    let permit = bot.permit("a.dk/1").unwrap();
    let Outcome::Redirect(hop) = bot.answer(permit, &status(302)) else { panic!("no redirect") };
    bot.sleep(10 * SECOND);
    assert_eq!(bot.delay("a.dk/2").0, Delay::Busy);
    bot.gate.abandon(bot.now(), hop);
    assert_eq!(bot.get("a.dk/2"), Err(Denial::RobotsUnreadable));
}

#[test]
fn a_site_stays_in_memory_until_its_redirected_robots_txt_is_read() {
    let mut bot = Crawler::new(plain());
    let permit = bot.permit("a.dk/1").unwrap();
    let Outcome::Redirect(hop) = bot.answer(permit, &status(302)) else { panic!("no redirect") };
    assert!(!bot.gate.unload(bot.now(), "a.dk"));
    let permit = bot.permit(of(Kind::Page, "cdn.net/moved").paid_by("b.dk").after(hop)).unwrap();
    assert!(!bot.gate.unload(bot.now(), "a.dk"));
    bot.answer(permit, &text("User-agent: *\nCrawl-delay: 90"));
    assert!(bot.gate.unload(bot.now(), "a.dk"));
    assert_eq!(bot.delay("a.dk/1"), (Delay::Gap, 90));
}

#[test]
fn a_robots_txt_redirect_is_not_followed_once_its_site_has_left_memory() {
    let mut bot = Crawler::new(plain());
    let permit = bot.permit("a.dk/1").unwrap();
    let Outcome::Redirect(hop) = bot.answer(permit, &status(302)) else { panic!("no redirect") };
    bot.sleep(2 * MINUTE);
    assert!(bot.gate.unload(bot.now(), "a.dk"));
    assert_eq!(bot.get(of(Kind::Page, "a.dk/moved").after(hop)), Err(Denial::RobotsUnreadable));
}

#[test]
fn the_group_is_our_own_else_a_former_name_else_the_star() {
    let mut policy = plain();
    policy.set_former_names("OldBot").unwrap();
    for (groups, denied) in [
        ("User-agent: OldBot\nDisallow: /old\nUser-agent: shopbot\nDisallow: /own", "/own"),
        ("User-agent: OldBot\nDisallow: /old", "/old"),
        ("User-agent: bot\nAllow: /", "/star"),
    ] {
        let mut bot = Crawler::new(policy.clone());
        bot.serve("a.dk/robots.txt", text(&format!("{groups}\nUser-agent: *\nDisallow: /star")));
        for path in ["/own", "/old", "/star"] {
            assert_eq!(bot.get(&format!("a.dk{path}")).is_err(), path == denied, "{path} under {groups}");
        }
    }
}

#[test]
fn both_groups_must_allow_a_path() {
    let mut bot = Crawler::at("2026-01-05 22:00+01", nightly());
    bot.serve("a.se/robots.txt", text("User-agent: ShopBot\nDisallow: /own\nUser-agent: *\nDisallow: /star"));
    let outcomes = ["a.se/own", "a.se/star", "a.se/free"].map(|url| bot.get(url));
    assert_eq!(outcomes, [Err(Denial::Robots), Err(Denial::Robots), USABLE]);
}

#[test]
fn robots_txt_is_never_older_than_its_limit_when_a_request_is_sent() {
    let mut bot = Crawler::at("2026-01-05 22:00+01", nightly());
    assert_eq!(bot.get("a.se/1"), USABLE);
    bot.serve("a.se/robots.txt", text(CLOSED));
    bot.sleep(59 * MINUTE);
    assert_eq!(bot.get("a.se/2"), USABLE);
    bot.sleep(50 * SECOND);
    assert_eq!(bot.get("a.se/3"), Err(Denial::Robots), "it might be sent after the hour");
}

#[test]
fn a_server_error_on_robots_txt_can_cost_the_day() {
    let mut bot = Crawler::new(rotation());
    let permit = bot.permit("a.cz/1").unwrap();
    bot.answer(permit, &status(500));
    assert_eq!(bot.delay("a.cz/1"), (Delay::Paused(Cause::RobotsUnavailable), DAY / SECOND));
}

#[test]
fn a_changed_robots_txt_holds_the_site_until_it_is_reviewed() {
    let mut bot = Crawler::new(weekly());
    bot.serve("a.no/robots.txt", text("# one"));
    assert_eq!(bot.get("a.no/1"), USABLE);
    bot.sleep_until("2026-01-12 06:00+01");
    assert_eq!(bot.get("a.no/1"), USABLE, "unchanged");

    bot.serve("a.no/robots.txt", text("# two"));
    bot.crash(7 * DAY);
    assert_eq!(bot.get("a.no/1"), Err(Denial::Held(Cause::RobotsChanged)));
    bot.review("a.no");
    assert_eq!(bot.get("a.no/1"), USABLE);
}

#[test]
fn a_changed_robots_txt_brings_no_run_forward() {
    let mut bot = Crawler::new(with(|limits| limits.hold_on_robots_change = true));
    assert_eq!(bot.get("a.dk/1"), USABLE);
    bot.next_run("a.dk").unwrap();
    bot.serve("a.dk/robots.txt", text("# new"));
    assert_eq!(bot.get("a.dk/1"), Err(Denial::Held(Cause::RobotsChanged)));
    bot.review("a.dk");
    assert_eq!(bot.get("a.dk/1"), USABLE);
    bot.next_run("a.dk").unwrap();
    bot.assert_time("2026-01-06 07:00+01");
}

#[test]
fn the_rule_behind_a_request_can_be_named() {
    let mut bot = Crawler::new(plain());
    bot.serve("a.es/robots.txt", text("User-agent: *\nDisallow: /\nAllow: /carta"));
    assert_eq!(bot.get("a.es/carta"), USABLE);
    let rules = bot.gate.rules(&Url::parse("https://a.es/").unwrap()).unwrap();
    assert_eq!(rules.check("/carta").rule().unwrap().to_string(), "Allow: /carta");
}

#[test]
fn a_robots_txt_in_utf_16_is_unreadable_rather_than_empty() {
    let mut bot = Crawler::new(plain());
    let file: Vec<u8> = format!("\u{feff}{CLOSED}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    bot.serve("a.dk/robots.txt", text("").body(file));
    assert_eq!((bot.get("a.dk/1"), bot.hits.len()), (Err(Denial::RobotsUnreadable), 1));
}
