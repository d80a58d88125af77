//! What the pages say about a site's runs.

use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use mannerly_tests::{Reply, Shop, wait_until};

use super::{Browser, listed_shop};
use crate::operator::{Running, Server, ok};

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_run_is_watched_until_a_pause_that_nobody_can_lift() {
    let may_answer = Arc::new(AtomicBool::new(false));
    let waiting = may_answer.clone();
    let shop = Shop::with_products(2, move |hit| match &*hit.path {
        "/robots.txt" => Some(Reply::text("User-agent: *\nCrawl-delay: 0.3\n")),
        "/p/1" => {
            wait_until("the run was watched", || waiting.load(Ordering::Relaxed));
            Some(Reply::status(429))
        }
        _ => None,
    });
    let (dir, resolve) = listed_shop("rotation", "shop.example", &shop, "");
    let (server, browser) = (Server::start(&dir, &["serve"]), Browser::start(&dir));
    let mut crawl = dir.command(&["crawl", "--allow-private", &resolve]);
    let _crawl = Running(crawl.stderr(Stdio::null()).spawn().unwrap());
    wait_until("the last page is requested", || shop.hits().len() == 4);
    browser.open(&format!("{}/site?name=shop.example", server.console));
    for figure in
        ["996\nleft of 1000 requests\n4 spent", "298\nleft of 300 pages", "499.9 MB", "Crawl-delay: 300 ms"]
    {
        browser.expect(figure);
    }
    may_answer.store(true, Ordering::Relaxed);

    wait_until("the page has refreshed", || browser.text().contains("Nobody can lift this pause"));
    browser.look("site-paused");
    let status = dir.json(&["status"]).remove(0);
    assert_eq!((&status["requests_left"], &status["pages_left"]), (&996.into(), &298.into()));
    let next_visit: jiff::Timestamp = status["next_visit"].as_str().unwrap().parse().unwrap();
    browser.follow("Sites", &format!("in 30 days\n{}", next_visit.strftime("%-d %b %Y")));
    assert!(ok(&dir, &["review", "shop.example", "--release"]).stderr.contains("Nobody can lift"));
    dir.crawl(&[&resolve]);
    assert_eq!(shop.hits().len(), 4);
}
