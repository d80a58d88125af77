//! Requests that concern more than one site: owner and target, and chains.

use mannerly_core::*;

use crate::crawler::*;
use crate::policies::*;

fn image<'a>(url: &'a str, owner: &'a str) -> Get<'a> {
    of(Kind::Image, url).paid_by(owner)
}

fn chained(policy: Policy) -> Crawler {
    let mut bot = Crawler::new(policy);
    bot.terms("a.no").chain = "chain:coop";
    bot.terms("b.no").chain = "chain:coop";
    bot
}

#[test]
fn the_owner_pays_and_the_target_sets_the_pace() {
    let mut bot = Crawler::new(plain());
    bot.serve("cdn.net/robots.txt", text("User-agent: *\nCrawl-delay: 5\nDisallow: /x"));
    assert_eq!(bot.get(image("cdn.net/a", "a.dk")), USABLE);
    assert_eq!(bot.get(image("cdn.net/x", "a.dk")), Err(Denial::Robots));
    assert_eq!(bot.get(image("cdn.net/b", "b.dk")), USABLE);
    assert_eq!(
        bot.log(),
        ["0s cdn.net/robots.txt", "5s cdn.net/a", "10s cdn.net/robots.txt", "15s cdn.net/b"]
    );
    assert_eq!(["a.dk", "b.dk", "cdn.net"].map(|site| bot.standing(site).requests_left), [998, 998, 1000]);
}

#[test]
fn a_403_from_a_shared_host_ends_only_that_owners_requests_there() {
    let mut bot = Crawler::new(rotation());
    assert_eq!(bot.get_with(image("cdn.net/a1", "a.cz"), status(403)), failed(Cause::Forbidden));
    bot.crash(DAY);
    assert_eq!(bot.get(image("cdn.net/a2", "a.cz")), Err(Denial::ShutOut));
    assert_eq!((bot.get("a.cz/1"), bot.get(image("cdn.net/b", "b.cz"))), (USABLE, USABLE));
    bot.sleep(30 * DAY);
    assert_eq!(bot.get(image("cdn.net/a2", "a.cz")), USABLE);
}

#[test]
fn an_owner_that_many_hosts_refuse_keeps_to_its_own_site() {
    let mut bot = Crawler::new(plain());
    for url in ["cdn1.net/a", "cdn2.net/a", "cdn3.net/a"] {
        assert_eq!(bot.get_with(image(url, "a.dk"), status(403)), failed(Cause::Forbidden));
    }
    assert_eq!((bot.get(image("cdn3.net/b", "a.dk")), bot.get("a.dk/1")), (Err(Denial::ShutOut), USABLE));
}

#[test]
fn throttling_by_a_shared_host_pauses_it_for_every_owner() {
    let mut bot = Crawler::new(rotation());
    assert_eq!(bot.get_with(image("cdn.net/a", "a.cz"), status(429)), failed(Cause::Throttled));
    assert_eq!(bot.delay(image("cdn.net/b", "b.cz")), (Delay::Paused(Cause::Throttled), 30 * DAY / SECOND));
    assert_eq!(bot.get("a.cz/1"), USABLE);
}

#[test]
fn a_stopped_site_gets_no_request_on_behalf_of_another() {
    let mut bot = Crawler::new(plain());
    assert_eq!(bot.get_with("a.dk/1", status(403)), failed(Cause::Forbidden));
    assert_eq!(bot.get_with("b.dk/1", redirect("a.dk/2")), Err(Denial::RunStopped(Cause::Forbidden)));
}

#[test]
fn any_error_ends_the_round_and_holds_the_chain() {
    let errors = [404, 410, 403, 429, 500, 418].map(status).into_iter().chain([
        page().body(" \n"),
        page().broken(),
        text("{}").header("Content-Type", "application/json"),
    ]);
    for reply in errors {
        let mut bot = chained(weekly());
        assert!(matches!(bot.get_with("a.no/1", reply), Ok(Outcome::Gone | Outcome::Failed(_))));
        bot.crash(MINUTE);
        assert!(matches!(bot.get("a.no/2"), Err(Denial::Held(_))));
        assert!(matches!(bot.get("b.no/1"), Err(Denial::ChainHeld(_))));
        assert!(matches!(bot.get_with("c.no/1", redirect("b.no/1")), Err(Denial::ChainHeld(_))));
        assert_eq!(bot.get("c.no/2"), USABLE);
    }
}

#[test]
fn an_early_review_does_not_resume_the_chains_round() {
    let mut policy = weekly();
    policy.limits.every_ms = 0;
    let mut bot = chained(policy);
    assert_eq!(bot.get("b.no/1"), USABLE);
    assert_eq!(bot.get_with("a.no/1", status(404)), Ok(Outcome::Gone));
    bot.review("a.no");
    bot.review("chain:coop");
    for site in ["a.no", "b.no"] {
        bot.sleep_until("2026-01-05 07:30+01");
        assert!(bot.ask(&format!("{site}/2")).is_err());
    }
    assert_eq!(bot.get_with("c.no/1", redirect("b.no/2")), Err(Denial::RunStopped(Cause::BadStatus)));
    assert_eq!(bot.get("b.no/2"), USABLE);
    bot.assert_time("2026-01-12 06:00+01");
}

#[test]
fn a_chain_stays_in_memory_while_an_answer_is_awaited() {
    let mut bot = chained(weekly());
    assert_eq!(bot.get("a.no/1"), USABLE);
    let permit = bot.permit("a.no/2").unwrap();
    bot.gate.tidy(bot.now());
    assert!(!bot.gate.unload(bot.now(), "chain:coop"));
    bot.answer(permit, &status(500));
    assert!(bot.gate.unload(bot.now(), "chain:coop"));
    assert_eq!(bot.get("b.no/1"), Err(Denial::ChainHeld(Cause::ServerError)));
}

#[test]
fn a_lost_permit_holds_the_chain() {
    let mut bot = chained(weekly());
    drop(bot.permit("a.no/1").unwrap());
    assert_eq!(bot.get("a.no/1"), Err(Denial::Held(Cause::NoAnswer)));
    assert_eq!(bot.get("b.no/1"), Err(Denial::ChainHeld(Cause::NoAnswer)));
}
