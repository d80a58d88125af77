//! What the pages say about a site's runs.

use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use mannerly_std::PolicyFile;
use mannerly_tests::{Reply, Shop, Workdir, wait_until};

use super::{Browser, listed_shop};
use crate::operator::{Running, Server, column, ok};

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

/// A shop that works until `is_closed`, and then answers as `refusal` says.
fn closing_shop(is_closed: &Arc<AtomicBool>, refusal: fn(&str) -> Option<Reply>) -> Shop {
    let is_closed = is_closed.clone();
    Shop::with_products(2, move |hit| {
        let feed = || (hit.path == "/feed.xml").then(|| Reply::ok("application/xml", super::feeds::FEED));
        is_closed.load(Ordering::Relaxed).then(|| refusal(&hit.path)).flatten().or_else(feed)
    })
}

/// Crawls four shops before and after they shut us out, and gives each site with a word of its reason.
fn crawl_closing_shops(preset: &str) -> (Workdir, [(String, &'static str); 4]) {
    let is_closed = Arc::new(AtomicBool::new(false));
    let blocking = closing_shop(&is_closed, |path| {
        (path == "/robots.txt").then(|| Reply::text("User-agent: *\nDisallow: /\n"))
    });
    let censored = closing_shop(&is_closed, |path| (path != "/robots.txt").then(|| Reply::status(451)));
    let down = closing_shop(&is_closed, |_| Some(Reply::status(502)));
    let gone = closing_shop(&is_closed, |_| None);
    let path = if matches!(preset, "weekly" | "menus") { "/p/0" } else { "/" };
    let cases = [(&blocking, "robots.txt"), (&censored, "451"), (&down, "502"), (&gone, "")];
    let sites = cases.map(|(shop, _)| format!("[[site]]\nurl = '{}'\n", shop.url(path))).concat();
    let cases = cases.map(|(shop, reason)| (shop.site(), reason));
    let policy = "pace.block_interval = '20ms'\nrevisit = { after = '0s', per_day = 4 }";
    let dir = Workdir::new(preset, &format!("{policy}\n{sites}"));
    dir.crawl(&[]);
    is_closed.store(true, Ordering::Relaxed);
    drop(gone);
    dir.crawl(&[]);
    (dir, cases)
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn under_every_preset_a_shop_that_shuts_us_out_shows_the_reason() {
    let browser = Browser::start(&Workdir::new("rotation", ""));
    // Side by side, because each crawl waits a while for the shop that is gone.
    let crawls =
        PolicyFile::PRESETS.iter().map(|preset| (preset, std::thread::spawn(|| crawl_closing_shops(preset))));
    for (preset, crawl) in Vec::from_iter(crawls) {
        let (dir, cases) = crawl.join().unwrap();
        let server = Server::start(&dir, &["serve"]);
        browser.open(&format!("{}/?still=true", server.console));
        browser.look(&format!("sites-{preset}"));
        for (site, reason) in cases {
            let why = column(&dir, &["status", &site], "why").remove(0);
            assert!(why != "null" && why.contains(reason), "{preset}, {reason}: {why}");
            browser.expect(&why);
        }
        assert_eq!(
            browser.evaluate("document.querySelectorAll('.due, .waiting, .in_run').length"),
            0,
            "{preset}"
        );
    }
}
