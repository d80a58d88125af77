//! What a run may spend, and the caps on one response.

use mannerly_core::*;

use crate::crawler::*;
use crate::policies::*;

#[test]
fn the_request_budget_counts_robots_txt_redirects_and_errors() {
    let mut bot = Crawler::new(with(|limits| limits.requests = 25));
    for number in 0..30 {
        let replies = [redirect("www.a.dk/new"), status(500), page().head_after(9 * SECOND)];
        bot.serve(&format!("a.dk/{number}"), replies[number % 3].clone());
    }
    assert_eq!(bot.exhaust(Kind::Page, "a.dk/"), Denial::RequestBudget);
    assert_eq!(bot.log().len(), 25);
    bot.next_run("a.dk").unwrap();
    assert_eq!(bot.exhaust(Kind::Page, "a.dk/"), Denial::RequestBudget);
    assert_eq!(bot.log().len(), 25);
}

#[test]
fn the_page_budget_leaves_out_robots_txt_sitemaps_and_images() {
    let mut bot = Crawler::new(rotation());
    assert_eq!(bot.get(of(Kind::Sitemap, "a.cz/sitemap.xml")), USABLE);
    assert_eq!(bot.exhaust(Kind::Page, "a.cz/p"), Denial::PageBudget);
    assert_eq!(bot.get(of(Kind::Image, "a.cz/1.jpg")), USABLE);
    assert_eq!(bot.log().len(), 303);
}

#[test]
fn probing_ends_at_its_budget_and_the_feed_that_was_found_goes_on() {
    let mut bot = Crawler::new(feeds());
    assert_eq!(bot.exhaust(Kind::Probe, "a.dk/guess"), Denial::ProbeBudget);
    assert_eq!(bot.log().len(), 25);
    assert_eq!(bot.exhaust(Kind::Feed, "a.dk/products.json?page="), Denial::PageBudget);
    assert_eq!(bot.log().len(), 200);
}

#[test]
fn the_byte_budget_counts_the_wire_and_cuts_the_last_response() {
    let mut bot = Crawler::new(with(|limits| limits.bytes = 2_500_000));
    let empty_gzip_members = text("").on_wire(1_000_000);
    assert_eq!(bot.get_with("a.dk/1", empty_gzip_members), USABLE);
    assert_eq!(bot.standing("a.dk").bytes_left, 1_500_000);
    assert_eq!(bot.get("a.dk/1"), USABLE);
    assert_eq!(bot.get("a.dk/1"), failed(Cause::TooLarge));
    assert_eq!(bot.get("a.dk/2"), Err(Denial::ByteBudget));
}

#[test]
fn a_response_is_capped_on_the_wire_and_decoded() {
    let mut bot = Crawler::new(with(|limits| (limits.page_bytes, limits.download_bytes) = (5000, 9000)));
    for (kind, cap) in [(Kind::Page, 5000), (Kind::Feed, 9000)] {
        let get = of(kind, "a.dk/1");
        assert_eq!(bot.get_with(get, page().body(vec![b'x'; cap])), USABLE);
        let announced = page().header("Content-Length", &(cap + 1).to_string());
        for reply in [announced, page().on_wire(cap + 1), page().body(vec![b'x'; cap + 1]).on_wire(50)] {
            assert_eq!(bot.get_with(get, reply), failed(Cause::TooLarge));
        }
    }
}

#[test]
fn a_response_has_a_deadline() {
    let mut bot = Crawler::new(plain());
    assert_eq!(bot.get_with("a.dk/1", page().body_takes(30 * SECOND)), USABLE);
    assert_eq!(bot.get_with("a.dk/2", page().body_takes(31 * SECOND)), failed(Cause::NoAnswer));
    assert_eq!(bot.get(of(Kind::Feed, "a.dk/2")), USABLE);
    assert_eq!(
        bot.get_with(of(Kind::Feed, "a.dk/3"), page().body_takes(11 * MINUTE)),
        failed(Cause::NoAnswer)
    );
}

#[test]
fn a_short_schedule_does_not_renew_a_budget_in_mid_run() {
    let mut bot = Crawler::new(with(|limits| (limits.requests, limits.every_ms) = (10, 0)));
    assert_eq!(bot.exhaust(Kind::Page, "a.dk/"), Denial::RequestBudget);
    bot.sleep(HOUR);
    assert_eq!(bot.get("a.dk/more"), Err(Denial::RequestBudget));
}
