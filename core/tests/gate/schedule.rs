//! When runs begin: intervals, windows, daylight saving and wrong clocks.

use mannerly_core::policy::{Round, Window, Windows};
use mannerly_core::*;

use crate::crawler::*;
use crate::policies::*;

fn nights() -> Policy {
    with(|limits| limits.windows = windows(&[(DAILY, 22, 6, Round::Full)]))
}

#[track_caller]
fn assert_next(bot: &mut Crawler, round: Round, time: &str) {
    assert_eq!(bot.next_run("a.no").unwrap().round, round);
    bot.assert_time(time);
}

#[test]
fn the_next_run_is_counted_from_the_start_of_the_last() {
    for (policy, next) in [(rotation(), "2026-01-05 19:00+01"), (menus(), "2026-02-04 07:00+01")] {
        let mut bot = Crawler::new(policy);
        assert_eq!(bot.get("a.no/1"), USABLE);
        bot.sleep(3 * HOUR);
        assert_eq!(bot.get("a.no/2"), USABLE);
        bot.command("a.no", Command::EndRun);
        assert_eq!(bot.delay("a.no/3").0, Delay::NotDue);
        assert_next(&mut bot, Round::Full, next);
    }
}

#[test]
fn a_run_counts_from_its_first_request_however_late_that_is() {
    let mut bot = Crawler::new(plain());
    bot.next_run("a.no").unwrap();
    bot.sleep(2 * HOUR);
    assert_eq!(bot.get("a.no/1"), USABLE);
    assert_next(&mut bot, Round::Full, "2026-01-05 21:00+01");
}

#[test]
fn a_run_whose_first_request_was_lost_counts_from_its_first_answer() {
    for crashes in [false, true] {
        let mut bot = Crawler::new(plain());
        drop(bot.permit("a.no/1").unwrap());
        if crashes {
            bot.crash(0);
        }
        bot.sleep(MINUTE);
        assert_eq!(bot.get("a.no/cart"), Err(Denial::ExcludedPath));
        bot.sleep(HOUR);
        assert_eq!(bot.get("a.no/1"), USABLE);
        assert_next(&mut bot, Round::Full, "2026-01-05 20:01+01");
    }
}

#[test]
fn no_request_starts_after_its_window_closes() {
    let mut bot = Crawler::at("2026-01-06 05:59+01", nights());
    bot.sleep(40 * SECOND);
    let permit = bot.permit("a.no/1").unwrap();
    assert!(permit.send_by_ms() < MINUTE);
    bot.answer(permit, &status(404));
    bot.sleep(6 * SECOND);
    assert_eq!(bot.delay("a.no/1"), (Delay::WindowClosed, 16 * 3600 + 14));
}

#[test]
fn windows_follow_both_daylight_saving_changes() {
    for [noon, opens, last_minute, closes, opens_again] in [
        [
            "2026-03-28 12:00+01",
            "2026-03-28 22:00+01",
            "2026-03-29 05:59+02",
            "2026-03-29 06:00+02",
            "2026-03-29 22:00+02",
        ],
        [
            "2026-10-24 12:00+02",
            "2026-10-24 22:00+02",
            "2026-10-25 05:59+01",
            "2026-10-25 06:00+01",
            "2026-10-25 22:00+01",
        ],
    ] {
        let mut bot = Crawler::at(noon, nights());
        assert_eq!(bot.get("a.no/1"), USABLE);
        bot.assert_time(opens);
        bot.sleep_until(last_minute);
        assert_eq!(bot.get("a.no/2"), USABLE);
        bot.assert_time(last_minute);
        assert_eq!(bot.standing("a.no").run.unwrap().number, 1, "one night is one run");
        bot.sleep_until(closes);
        assert_eq!(bot.get("a.no/3"), USABLE);
        bot.assert_time(opens_again);
    }
}

#[test]
fn a_window_in_the_hour_that_changes_opens_never_or_once() {
    let policy = with(|limits| {
        limits.every_ms = 0;
        limits.windows =
            Windows::new(&[Window::new(DAILY, 2 * 60 + 10, 2 * 60 + 40, Round::Full).unwrap()]).unwrap();
    });
    let mut bot = Crawler::at("2026-03-28 12:00+01", policy.clone());
    assert_next(&mut bot, Round::Full, "2026-03-30 02:10+02");
    let mut bot = Crawler::at("2026-10-24 12:00+02", policy);
    assert_next(&mut bot, Round::Full, "2026-10-25 02:10+02");
    assert_next(&mut bot, Round::Full, "2026-10-26 02:10+01");
}

#[test]
fn between_sweeps_only_a_few_conditional_requests_are_sent() {
    let mut bot = Crawler::at("2026-01-05 12:00+01", nightly());
    assert_next(&mut bot, Round::Full, "2026-01-05 22:00+01");
    for number in 0..30 {
        assert_eq!(bot.get_with(&format!("a.no/{number}"), page().header("ETag", "1")), USABLE);
    }
    assert_next(&mut bot, Round::Check, "2026-01-06 06:00+01");
    bot.log();
    assert_eq!(bot.get("a.no/unknown"), Err(Denial::NotConditional));
    assert_eq!(bot.exhaust(Kind::Page, "a.no/"), Denial::RequestBudget);
    assert_eq!(bot.hits.len(), 20);
    assert!(bot.hits[1..].iter().all(|hit| hit.conditional));
}

#[test]
fn tuesday_is_used_only_if_mondays_round_did_not_take_place() {
    let mut bot = Crawler::at("2026-01-04 12:00+01", weekly());
    assert_next(&mut bot, Round::Full, "2026-01-05 06:00+01");
    assert_next(&mut bot, Round::Check, "2026-01-05 13:00+01");
    assert_next(&mut bot, Round::Full, "2026-01-12 06:00+01");
    bot.sleep_until("2026-01-19 20:00+01");
    assert_next(&mut bot, Round::CatchUp, "2026-01-20 06:00+01");
    assert_next(&mut bot, Round::Full, "2026-01-26 06:00+01");
}

#[test]
fn a_round_held_for_a_changed_robots_txt_takes_place_once() {
    for (reviewed, fetched) in
        [("2026-01-12 09:00+01", "2026-01-12 09:00+01"), ("2026-01-12 20:00+01", "2026-01-13 06:00+01")]
    {
        let mut bot = Crawler::new(weekly());
        assert_eq!(bot.get("a.no/1"), USABLE);
        bot.serve("a.no/robots.txt", text("# new"));
        bot.sleep_until("2026-01-12 06:00+01");
        assert_eq!(bot.get("a.no/1"), Err(Denial::Held(Cause::RobotsChanged)));
        bot.crash(HOUR);
        bot.sleep_until(reviewed);
        bot.review("a.no");
        assert_eq!(bot.get("a.no/1"), USABLE);
        bot.assert_time(fetched);
        bot.sleep(10 * HOUR);
        assert_next(&mut bot, Round::Full, "2026-01-19 06:00+01");
    }
}

#[test]
fn windows_stay_shut_without_trusted_time() {
    let mut bot = Crawler::at("2026-01-05 23:00+01", nights());
    bot.clock_error = None;
    assert_eq!(bot.get("a.no/1"), Err(Denial::NoClock));
}

#[test]
fn after_a_jump_a_window_must_be_open_by_both_readings() {
    for (error, opens) in [(HOUR as i64, "2026-01-05 22:00+01"), (-(HOUR as i64), "2026-01-05 23:00+01")] {
        let mut bot = Crawler::at("2026-01-05 20:00+01", nights());
        bot.clock_error = Some(error);
        assert_eq!(bot.get("a.no/1"), USABLE);
        bot.assert_time(opens);
        bot.sleep_until(if error > 0 { "2026-01-06 05:00+01" } else { "2026-01-06 06:00+01" });
        assert!(bot.ask("a.no/2").is_err());
    }
}

#[test]
fn a_jump_that_holds_for_a_day_is_a_correction() {
    let mut bot = Crawler::at("2026-01-05 12:00+01", nights());
    bot.clock_error = Some(12 * HOUR as i64);
    assert_eq!(bot.delay("a.no/1").0, Delay::WindowClosed);
    bot.sleep(DAY);
    assert!(bot.ask("a.no/1").is_ok());
}

#[test]
fn a_jump_ends_no_pause_even_for_a_site_that_left_memory() {
    let mut bot = Crawler::new(rotation());
    assert_eq!(bot.get_with("a.no/1", status(429)), failed(Cause::Throttled));
    assert!(bot.gate.unload(bot.now(), "a.no"));
    bot.clock_error = Some(40 * DAY as i64);
    assert_eq!(bot.delay("a.no/2").1, 30 * DAY / SECOND);
}
