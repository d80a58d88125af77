//! Faults that are not the shop's, and answers that only look like a page or like robots.txt.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering::SeqCst};

use flate2::{Compression, write::GzEncoder};
use mannerly_tests::{Reply, Shop, Workdir};

const RULES: &str = "User-agent: *\nDisallow: /p/1\n";

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn weekly_page() -> Shop {
    Shop::serving(&[("/offers", Reply::product("Tea", "9.90"))])
}

#[test]
fn a_robots_txt_that_is_not_utf8_is_unreadable() {
    for file in [utf16(RULES), gzip(&utf16(&format!("\u{feff}{RULES}")))] {
        let (workdir, served) = (Workdir::new("rotation", ""), file.clone());
        let shop = Shop::with_products(3, move |hit| {
            (hit.path == "/robots.txt").then(|| Reply::text(served.clone()))
        });
        workdir.crawl(&[&shop.url("/")]);
        assert_eq!(shop.paths(), ["/robots.txt"]);

        std::fs::write(workdir.path().join("robots.txt"), file).unwrap();
        let verdict = workdir.run(&["robots", "robots.txt", "--agent", "TestBot", "/p/2"]).stdout;
        assert!(verdict.starts_with("deny\t/p/2\trobots.txt is unreadable"), "{verdict}");
    }
}

#[test]
fn the_robots_command_reads_gzip_and_escapes_in_a_query() {
    let workdir = Workdir::new("rotation", "");
    let file = gzip(format!("{RULES}Disallow: /q?u=https%3A%2F%2Fx.example").as_bytes());
    std::fs::write(workdir.path().join("robots.txt"), file).unwrap();
    let paths = ["/p/1", "/p/2", "/q?u=https://x.example", "/q?u=https%3a%2F%2Fx.example"];
    let verdicts =
        workdir.run(&[&["robots", "robots.txt", "--agent", "TestBot"], &paths[..]].concat()).stdout;
    let words = Vec::from_iter(verdicts.lines().filter_map(|line| line.split('\t').next()));
    assert_eq!(words, ["deny", "allow", "deny", "deny"]);
}

#[test]
fn an_empty_202_or_an_unasked_206_delists_nothing() {
    let status = Arc::new(AtomicU16::new(200));
    let answer = status.clone();
    let shop = Shop::with_products(2, move |hit| match (answer.load(SeqCst), hit.path.as_str()) {
        (202, "/p/0") => Some(Reply::status(202).header("Content-Type", "text/html")),
        (206, "/p/0") => Some(Reply::status(206).header("Content-Type", "text/html").body("<html><body>Te")),
        _ => None,
    });
    let workdir = Workdir::new("rotation", "revisit = { after = '0s', per_day = 'none' }");
    for next in [200, 202, 206] {
        status.store(next, SeqCst);
        workdir.crawl(&[&shop.url("/")]);
        assert_eq!(workdir.json(&["offers"]).len(), 2, "after {next}");
    }
    assert_eq!(shop.paths().iter().filter(|path| *path == "/p/0").count(), 3);
}

#[test]
fn a_dead_first_address_is_passed_over() {
    let (shop, workdir) = (weekly_page(), Workdir::new("weekly", ""));
    let (url, live) =
        (format!("http://shop.example:{}/offers", shop.port()), format!("shop.example:{}", shop.site()));
    workdir.crawl(&["--resolve", "shop.example:127.0.0.9", "--resolve", &live, &url]);
    assert_eq!(shop.paths(), ["/robots.txt", "/offers"]);
}

#[test]
fn a_shop_that_cannot_be_reached_is_not_held_and_keeps_its_run() {
    let shop = weekly_page();
    let url = format!("http://shop.example:{}/offers", shop.port());
    let workdir =
        Workdir::new("weekly", &format!("schedule.every = '30d'\n[[site]]\nurl = '{url}'\nchain = 'coop'"));
    let report = workdir.crawl(&["--resolve", "shop.example:127.0.0.9"]);
    assert!((report.stdout + &report.stderr).contains("no connection could be made"));
    let receipts = workdir.json(&["receipts", "shop.example"]);
    assert!(!receipts.is_empty() && receipts.iter().all(|receipt| receipt["outcome"] == "no_connection"));

    workdir.crawl(&["--resolve", &format!("shop.example:{}", shop.site())]);
    assert_eq!(shop.paths(), ["/robots.txt", "/offers"]);
}
