//! A shop's broken day is set aside for a person, and its ordinary days are published.

use std::ops::Range;
use std::process::Stdio;

use mannerly_tests::{Hit, Reply, Shop, Workdir, wait_until};
use serde_json::Value;

use crate::crawling::stop;
use crate::discovering::{REVISIT_AT_ONCE, changing, shelf, versioned};

fn feed(hit: &Hit, ids: Range<u32>, price: impl Fn(u32) -> &'static str) -> Reply {
    let item = |id| {
        format!("<item><g:id>{id}</g:id><title>P{id}</title><g:price>{} EUR</g:price></item>", price(id))
    };
    // With this padding, 2,100 items are a large feed.
    let items: String = ids.map(|id| item(id) + &" ".repeat(500)).collect();
    let body = format!(r#"<rss xmlns:g="http://base.google.com/ns/1.0"><channel>{items}</channel></rss>"#);
    match hit.path.as_str() {
        "/feed.xml" => {
            versioned(hit, &format!("{}-{}", body.len(), price(0)), Reply::ok("application/xml", body))
        }
        _ => Reply::status(404),
    }
}

/// A site whose answers depend on the day.
struct Days {
    shop: Shop,
    work: Workdir,
    set_day: Box<dyn Fn(usize)>,
}

impl Days {
    fn new(preset: &str, extra: &str, answer: impl Fn(usize, &Hit) -> Reply + Send + Sync + 'static) -> Self {
        let (shop, set_day) = changing(answer);
        let url = shop.url(if preset == "feeds" { "/feed.xml" } else { "/" });
        let work = Workdir::new(preset, &format!("{REVISIT_AT_ONCE}{extra}\n[[site]]\nurl = {url:?}"));
        Self { shop, work, set_day: Box::new(set_day) }
    }

    /// Crawls on a day, and gives the number of offers and of cases in review.
    fn crawl(&self, day: usize) -> (usize, usize) {
        (self.set_day)(day);
        self.work.crawl(&[]);
        self.counts()
    }

    fn counts(&self) -> (usize, usize) {
        (shelf(&self.work).len(), self.work.json(&["review"]).len())
    }

    fn case(&self) -> Value {
        self.work.json(&["review"]).remove(0)
    }

    fn answer(&self, flag: &str) {
        assert_eq!(self.work.run(&["review", flag, &self.case()["message"].to_string()]).code, 0);
    }

    fn count_at(&self, price: &str) -> usize {
        shelf(&self.work).iter().filter(|offer| offer.ends_with(&format!(" {price}"))).count()
    }
}

#[test]
fn an_empty_feed_is_set_aside_until_the_shop_mends_it() {
    let days = Days::new("feeds", "", |day, hit| feed(hit, 0..[20, 0][day], |_| "50.00"));
    assert_eq!(days.crawl(0), (20, 0));
    let before = days.work.json(&["offers"]);
    for _ in 0..4 {
        assert_eq!(days.crawl(1), (20, 1));
    }
    assert_eq!(days.work.json(&["offers"]), before);
    let (case, status) = (days.case(), days.work.json(&["status"]).remove(0));
    assert_eq!((&case["kind"], &case["message"]), (&"data".into(), &status["set_aside"]));
    assert!(status["why"].as_str().unwrap().contains("from 20 to 0"), "{status}");
    assert!(days.work.run(&["review", &days.shop.site()]).stdout.contains("50.00 EUR -> delisted"));

    assert_eq!(days.crawl(0), (20, 0));
    assert_eq!(days.crawl(1), (20, 1));
    assert_eq!(days.work.run(&["review", &days.shop.site(), "--release"]).code, 0);
    assert_eq!(days.counts(), (0, 0));
}

#[test]
fn a_shop_that_shrank_is_believed_when_later_runs_agree() {
    let days = Days::new("feeds", "", |day, hit| feed(hit, 0..[20, 4][day], |_| "50.00"));
    assert_eq!([0, 1, 1, 1].map(|day| days.crawl(day)), [(20, 0), (20, 1), (20, 1), (4, 0)]);
}

#[test]
fn a_sale_and_a_new_range_pass() {
    let days = Days::new("feeds", "", |day, hit| match day {
        0 => feed(hit, 0..20, |_| "50.00"),
        1 => feed(hit, 0..15, |_| "12.50"),
        _ => feed(hit, 100..112, |_| "9.00"),
    });
    assert_eq!([0, 1].map(|day| days.crawl(day)), [(20, 0), (15, 0)]);
    assert_eq!(days.count_at("12.50"), 15);
    assert_eq!(days.crawl(2), (12, 0));
}

#[test]
fn prices_that_fell_to_a_hundredth_wait_for_the_operator() {
    let days = Days::new("feeds", "", |day, hit| feed(hit, 0..20, |_| ["50.00", "0.50", "0.40"][day]));
    assert_eq!([0, 1].map(|day| days.crawl(day)), [(20, 0), (20, 1)]);
    assert!(days.case()["evidence"].as_str().unwrap().contains("50.00 EUR -> 0.50 EUR"));
    days.answer("--dismiss");
    assert_eq!([1, 2].map(|day| days.crawl(day)), [(20, 0), (20, 1)]);
    assert_eq!(days.count_at("50.00"), 20);
    days.answer("--accept");
    assert_eq!((days.count_at("0.40"), days.crawl(2)), (20, (20, 0)));
}

#[test]
fn one_absurd_price_is_held_back_alone_unless_the_policy_says_otherwise() {
    for (extra, cases, held) in [("", 1, 1), ("[review]\nprice_factor = \"none\"", 0, 0)] {
        let days = Days::new("feeds", extra, |day, hit| match day {
            0 => feed(hit, 0..20, |_| "50.00"),
            _ => feed(hit, 0..19, |id| if id == 7 { "4500.00" } else { "45.00" }),
        });
        assert_eq!([0, 1, 1].map(|day| days.crawl(day)), [(20, 0), (19, cases), (19, cases)]);
        assert_eq!((days.count_at("45.00"), days.count_at("50.00")), (18, held));
    }
}

fn pages(hit: &Hit, listed: u32, page: Reply) -> Reply {
    match hit.path.as_str() {
        "/sitemap.xml" => Reply::sitemap((0..listed).map(|id| hit.url(&format!("/p/{id}")))),
        path if path.starts_with("/p/") => page,
        _ => Reply::status(404),
    }
}

#[test]
fn a_redesign_is_set_aside_and_an_opt_out_does_not_wait_for_that() {
    let days = Days::new("rotation", "", |day, hit| match day {
        0 => pages(hit, 12, Reply::product(&hit.path, "5.00")),
        _ => pages(hit, 12, Reply::html("<html><body><div id=app></div></body></html>")),
    });
    assert_eq!([0, 1, 0, 1].map(|day| days.crawl(day)), [(12, 0), (12, 1), (12, 0), (12, 1)]);
    assert!(days.case()["text"].as_str().unwrap().contains("12 of 12 offers lost their price"));
    assert_eq!(days.work.run(&["opt-out", &days.shop.site()]).code, 0);
    assert_eq!(days.counts(), (0, 0));
}

#[test]
fn a_sitemap_that_lost_most_pages_is_believed_only_if_it_stays_so() {
    let days =
        Days::new("rotation", "", |day, hit| pages(hit, [12, 2][day], Reply::product(&hit.path, "5.00")));
    let expected = [(12, 0), (12, 1), (12, 0), (12, 1), (12, 1), (2, 0)];
    assert_eq!([0, 1, 0, 1, 1, 1].map(|day| days.crawl(day)), expected);
}

#[test]
fn a_large_feed_that_is_interrupted_delists_nothing_and_is_read_next_time() {
    let days = Days::new("feeds", "", |day, hit| feed(hit, 0..[20, 2100][day], |_| "50.00"));
    assert_eq!(days.crawl(0), (20, 0));
    (days.set_day)(1);
    let crawl = days.work.command(&["crawl", "--allow-private"]).stderr(Stdio::piped()).spawn().unwrap();
    let is_answered = |receipt: &&Value| receipt["kind"] == "feed" && !receipt["outcome"].is_null();
    wait_until("the feed is being stored", || {
        days.work.json(&["receipts"]).iter().filter(is_answered).count() > 1
    });
    assert_eq!(stop(crawl, "TERM").code, 0);
    let names = shelf(&days.work);
    assert!((0..20).all(|id| names.contains(&format!("P{id} 50.00"))));
    assert_eq!(days.crawl(1), (2100, 0));
}
