//! What 429, 403, challenges and errors do under each reaction.

use mannerly_core::policy::Round;
use mannerly_core::*;

use crate::crawler::*;
use crate::policies::*;

const PAUSED: Delay = Delay::Paused(Cause::Throttled);
const LATER: Result<Outcome, Denial> = Ok(Outcome::Later(Cause::Throttled));

fn feed(url: &str) -> Get<'_> {
    of(Kind::Feed, url)
}

fn refusals() -> [(Reply, Cause); 4] {
    [
        (status(429), Cause::Throttled),
        (status(401), Cause::Forbidden),
        (status(403), Cause::Forbidden),
        (page().header("cf-mitigated", "challenge"), Cause::Challenge),
    ]
}

#[test]
fn retry_after_pauses_the_whole_site_in_either_form() {
    // The gate starts at 06:00:00 GMT, and the answer comes two seconds later.
    for (value, seconds) in [
        ("60", 60),
        ("59.5", 60),
        ("Mon, 05 Jan 2026 06:10:00 GMT", 597),
        ("Monday, 05-Jan-26 06:10:00 GMT", 597),
        ("Mon Jan  5 06:10:00 2026", 597),
        ("soon", 60),
    ] {
        let mut bot = Crawler::new(feeds());
        assert_eq!(bot.get_with(feed("a.dk/1"), status(429).header("Retry-After", value)), LATER);
        assert_eq!(bot.delay(feed("www.a.dk/2")), (PAUSED, seconds), "{value}");
        assert_eq!(bot.get(feed("a.dk/2")), USABLE);
    }
}

#[test]
fn a_retry_date_is_read_by_whichever_clock_gives_the_longer_wait() {
    let reply = status(429).header("Retry-After", "Mon, 05 Jan 2026 06:10:00 GMT");
    let dated = |date| reply.clone().header("Date", date);
    for (clock_error, reply, seconds) in [
        (Some(0), dated("Mon, 05 Jan 2026 05:10:00 GMT"), 3600),
        (Some(0), dated("Mon, 05 Jan 2026 06:09:00 GMT"), 597),
        (None, dated("Mon, 05 Jan 2026 06:09:00 GMT"), 60),
        (None, reply.clone(), 86_400),
    ] {
        let mut bot = Crawler::new(feeds());
        bot.clock_error = clock_error;
        assert_eq!(bot.get_with(feed("a.dk/1"), reply), LATER);
        assert_eq!(bot.delay(feed("a.dk/1")), (PAUSED, seconds));
    }
}

#[test]
fn retry_after_never_shortens_the_gap() {
    let mut bot = Crawler::new(feeds());
    assert_eq!(bot.get_with(feed("a.dk/1"), status(429).header("Retry-After", "0")), LATER);
    assert_eq!(bot.delay(feed("a.dk/1")), (Delay::Gap, 1));
}

#[test]
fn retry_after_is_kept_on_any_status() {
    let mut bot = Crawler::new(plain());
    bot.serve("a.dk/1", redirect("a.dk/2").header("Retry-After", "20"));
    bot.serve("a.dk/2", status(500).header("Retry-After", "30"));
    assert_eq!((bot.get("a.dk/1"), bot.get("a.dk/3")), (failed(Cause::ServerError), USABLE));
    assert_eq!(bot.log(), ["0s a.dk/robots.txt", "2s a.dk/1", "22s a.dk/2", "52s a.dk/3"]);
}

#[test]
fn the_back_off_doubles_until_a_page_succeeds() {
    let mut bot = Crawler::new(feeds());
    for seconds in [60, 120, 240, 480] {
        assert_eq!(bot.get_with(feed("a.dk/1"), status(503)), LATER);
        assert_eq!(bot.delay(feed("a.dk/1")), (PAUSED, seconds));
        bot.crash(0);
    }
    assert_eq!((bot.get(feed("a.dk/2")), bot.get(feed("a.dk/1"))), (USABLE, LATER));
    assert_eq!(bot.delay(feed("a.dk/1")), (PAUSED, 60));
}

#[test]
fn status_430_and_503_with_retry_after_are_throttling() {
    for (reply, cause) in [
        (status(430), Cause::Throttled),
        (status(503).header("Retry-After", "5"), Cause::Throttled),
        (status(503), Cause::ServerError),
    ] {
        assert_eq!(Crawler::new(plain()).get_with("a.dk/1", reply), failed(cause));
    }
}

#[test]
fn a_refusal_can_stop_the_run() {
    for (reply, cause) in refusals() {
        let mut bot = Crawler::new(menus());
        assert_eq!(bot.get_with("a.es/1", reply), failed(cause));
        bot.crash(HOUR);
        assert_eq!(bot.get("a.es/2"), Err(Denial::RunStopped(cause)));
        bot.next_run("a.es").unwrap();
        bot.assert_time("2026-02-04 07:00+01");
        assert_eq!(bot.get("a.es/2"), USABLE);
    }
}

#[test]
fn a_refusal_can_mean_thirty_days_away() {
    for (reply, cause) in refusals() {
        let mut bot = Crawler::new(rotation());
        assert_eq!(bot.get_with("a.cz/1", reply), failed(cause));
        bot.crash(10 * DAY);
        assert_eq!(bot.delay("a.cz/2"), (Delay::Paused(cause), 20 * DAY / SECOND));
        assert_eq!(bot.get("a.cz/2"), USABLE);
    }
}

#[test]
fn a_refusal_can_hold_the_site_until_it_is_reviewed() {
    for (reply, cause) in refusals() {
        let mut bot = Crawler::at("2026-01-05 22:00+01", nightly());
        assert_eq!(bot.get_with("a.se/1", reply), failed(cause));
        bot.crash(400 * DAY);
        assert_eq!(bot.get("a.se/2"), Err(Denial::Held(cause)));
        let stop = bot.standing("a.se").stop.unwrap();
        assert_eq!(
            (stop.cause, stop.since),
            (cause, Some((unix("2026-01-05 22:00+01") / SECOND) as u32 + 2))
        );
        bot.review("a.se");
        assert_eq!(bot.get("a.se/2"), USABLE);
    }
}

#[test]
fn a_reviewed_site_waits_for_retry_after_and_the_next_window() {
    for (reply, back) in [
        (status(429), "2026-01-06 22:00+01"),
        (status(429).header("Retry-After", "180000"), "2026-01-08 00:00+01"),
    ] {
        let mut bot = Crawler::at("2026-01-05 22:00+01", nightly());
        assert_eq!(bot.get_with("a.se/1", reply), failed(Cause::Throttled));
        bot.review("a.se");
        assert_eq!(bot.next_run("a.se").unwrap().round, Round::Full);
        bot.assert_time(back);
    }
}

#[test]
fn a_review_lifts_only_the_hold_that_was_seen() {
    let mut bot = Crawler::at("2026-01-05 22:00+01", nightly());
    assert_eq!(bot.get_with("a.se/1", status(403)), failed(Cause::Forbidden));
    let first = bot.standing("a.se").hold.unwrap();
    bot.review("a.se");
    bot.next_run("a.se").unwrap();
    assert_eq!(bot.get("a.se/1"), failed(Cause::Forbidden));
    bot.command("a.se", Command::Release(first));
    assert_eq!(bot.get("a.se/2"), Err(Denial::Held(Cause::Forbidden)));
}

#[test]
fn three_errors_in_a_row_stop_or_hold() {
    for (policy, denial) in
        [(plain(), Denial::RunStopped(Cause::ServerError)), (nightly(), Denial::Held(Cause::ServerError))]
    {
        let mut bot = Crawler::at("2026-01-05 22:00+01", policy);
        let replies = [status(500), status(502), page(), status(500), page().broken(), status(504)];
        for (number, reply) in replies.into_iter().enumerate() {
            assert!(bot.get_with(&format!("a.se/{number}"), reply).is_ok());
            // As when each page links only to the next, and the queue runs empty.
            bot.sleep(MINUTE);
            bot.gate.tidy(bot.now());
        }
        assert_eq!(bot.get("a.se/more"), Err(denial));
    }
}

#[test]
fn a_row_of_errors_outlasts_the_stop_that_it_caused() {
    let mut bot = Crawler::new(plain());
    for number in 0..3 {
        assert_eq!(bot.get_with(&format!("a.dk/{number}"), status(500)), failed(Cause::ServerError));
    }
    bot.next_run("a.dk").unwrap();
    bot.serve("a.dk/robots.txt", status(500));
    assert_eq!(bot.get("a.dk/3"), Err(Denial::RunStopped(Cause::ServerError)));

    bot.next_run("a.dk").unwrap();
    bot.serve("a.dk/robots.txt", status(404));
    assert_eq!(bot.get("a.dk/0"), failed(Cause::ServerError));
    assert_eq!(bot.get("a.dk/3"), USABLE, "any other answer ends the row");
}

#[test]
fn errors_that_pause_the_site_are_tried_again_once() {
    let mut bot = Crawler::new(with(|limits| limits.on_errors = policy::Reaction::Pause));
    let outcomes = [(); 4].map(|()| bot.get_with("a.dk/1", status(500)));
    assert_eq!(outcomes[2..], [Ok(Outcome::Later(Cause::ServerError)), failed(Cause::ServerError)]);
}

#[test]
fn a_request_that_we_cancel_is_not_held_against_the_site() {
    let mut bot = Crawler::new(weekly());
    let permit = bot.permit("a.no/1").unwrap();
    assert_eq!(bot.gate.finish(bot.now(), permit, Ending::Cancelled), Outcome::Failed(Cause::Cancelled));
    assert_eq!(bot.get("a.no/1"), USABLE);
}

#[test]
fn an_opt_out_stops_every_request_until_the_site_opts_in() {
    for (stop, denial, go) in [
        (Command::OptOut, Denial::OptedOut, Command::OptIn),
        (Command::Suspend, Denial::Suspended, Command::Resume),
    ] {
        let mut bot = Crawler::new(plain());
        assert_eq!(bot.get("a.dk/1"), USABLE);
        bot.command("a.dk", stop);
        bot.crash(100 * DAY);
        assert_eq!(bot.get("a.dk/1"), Err(denial));
        assert_eq!(bot.get(of(Kind::Image, "cdn.net/a").paid_by("a.dk")), Err(denial));
        assert_eq!(bot.get_with("b.dk/1", redirect("a.dk/1")), Err(denial));
        let since = (unix("2026-01-05 07:00+01") / SECOND) as u32 + 4;
        assert_eq!(bot.standing("a.dk").opted_out_since, (stop == Command::OptOut).then_some(since));
        bot.command("a.dk", go);
        assert_eq!(bot.get("a.dk/1"), USABLE);
    }
}
