//! `crawl`, `run`, `extract` and `demo` as their user meets them.

use std::process::{Child, Command, Stdio};

use mannerly_extract::pdf;
use mannerly_tests::{Output, Reply, Shop, Workdir, wait_until};

use crate::discovering::{REVISIT_AT_ONCE, shelf};

pub fn start(work: &Workdir, command: &str, shop: &Shop) -> Child {
    work.command(&[command, "--allow-private", &shop.url("/")]).stderr(Stdio::piped()).spawn().unwrap()
}

pub fn stop(child: Child, signal: &str) -> Output {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    child.wait_with_output().unwrap().into()
}

#[test]
fn the_demo_shows_prices_and_kept_promises_and_leaves_nothing() {
    let work = Workdir::new("rotation", "");
    let output = work.run(&["demo"]);
    assert_eq!((output.code, output.stdout.matches("  kept  ").count()), (0, 15), "{output:#?}");
    for price in ["219.00", "349.00", "890.00", "5.50", "89.90"] {
        assert!(output.stdout.contains(price), "{output:#?}");
    }
    assert_eq!(work.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_wrong_call_gets_one_line_before_anything_is_fetched() {
    let (shop, work) = (Shop::with_products(1, |_| None), Workdir::new("rotation", ""));
    for wrong in [&["ftp://shop.example"][..], &["--sites", "missing.csv"], &["--ca-file", "missing.pem"]] {
        let output = work.run(&[&["crawl", "--allow-private", &shop.url("/")], wrong].concat());
        assert_eq!((output.code, output.stderr.lines().count()), (2, 1), "{output:#?}");
    }
    assert_eq!((work.run(&["crawl"]).code, shop.hits().len()), (2, 0));
}

#[test]
fn a_refused_private_address_does_not_use_up_the_run_and_a_finished_one_says_when() {
    let shop = Shop::with_products(1, |_| None);
    let work = Workdir::new("rotation", "[schedule]\nevery = \"12h\"");
    assert!(work.run(&["crawl", &shop.url("/")]).stderr.contains("--allow-private"));
    work.crawl(&[&shop.url("/")]);
    let again = work.crawl(&[&shop.url("/")]);
    assert!(again.stderr.contains("not due") && again.stderr.contains("in 12 h"), "{again:#?}");
    assert_eq!(shop.paths(), ["/robots.txt", "/sitemap.xml", "/p/0"]);
}

#[test]
fn a_start_url_may_be_a_product_page() {
    let shop = Shop::serving(&[("/cup", Reply::product("Cup", "5.00"))]);
    for preset in ["rotation", "nightly", "weekly"] {
        let work = Workdir::new(preset, "");
        work.crawl(&[&shop.url("/cup")]);
        assert_eq!(shelf(&work), ["Cup 5.00"], "{preset}");
    }
}

#[test]
fn ctrl_c_leaves_the_run_for_the_next_crawl() {
    let shop = Shop::with_products(3, |hit| {
        (hit.path == "/p/1").then(|| Reply::status(404).delay(std::time::Duration::from_secs(60)))
    });
    let work = Workdir::new("rotation", "[schedule]\nevery = \"12h\"");
    let crawl = start(&work, "crawl", &shop);
    wait_until("the slow page is asked for", || shop.hits().len() == 4);
    let output = stop(crawl, "INT");
    assert!(output.code == 0 && output.stderr.contains("interrupted"), "{output:#?}");
    work.crawl(&[&shop.url("/")]);
    assert_eq!(shop.paths()[4..], ["/robots.txt", "/p/2"]);
    assert_eq!(shelf(&work).len(), 2);
}

#[test]
fn run_comes_back_when_a_site_is_due_and_stops_on_sigterm() {
    let shop = Shop::with_products(1, |_| None);
    let work = Workdir::new("rotation", &format!("{REVISIT_AT_ONCE}[schedule]\nevery = \"2s\""));
    let run = start(&work, "run", &shop);
    wait_until("a second run has ended", || shop.hits().len() >= 6);
    assert_eq!(stop(run, "TERM").code, 0);
    let hits = shop.hits();
    assert!((hits[3].started - hits[0].started).as_secs() >= 2);
}

#[test]
fn the_disk_cap_stops_the_crawl_and_keeps_what_was_stored() {
    let shop = Shop::with_products(40, |_| None);
    let work = Workdir::new("nightly", "[keep]\ndisk_cap = \"1kB\"");
    let output = work.run(&["crawl", "--allow-private", &shop.url("/")]);
    assert!(output.code == 1 && output.stderr.contains("keep.disk_cap"), "{output:#?}");
    assert_eq!(shelf(&work).len() + 4, shop.hits().len());
}

#[test]
fn nothing_is_stored_for_a_site_that_opts_out_while_its_page_is_under_way() {
    let work = std::sync::Arc::new(Workdir::new("nightly", ""));
    let operator = work.clone();
    let shop = Shop::with_products(2, move |hit| {
        assert!(hit.path != "/p/0" || operator.run(&["opt-out", &hit.url("/"), "--erase"]).code == 0);
        None
    });
    work.crawl(&[&shop.url("/")]);
    assert_eq!(work.run(&["opt-in", &shop.site()]).code, 0);
    assert_eq!((shelf(&work).len(), shop.paths().last().unwrap().as_str()), (0, "/p/0"));
}

#[test]
fn a_broken_page_costs_only_itself() {
    let shop = Shop::with_products(2, |hit| {
        (hit.path == "/p/0").then(|| Reply::html(format!("<html><p>{}", "<div>".repeat(5000))))
    });
    let work = Workdir::new("nightly", "");
    assert!(work.crawl(&[&shop.url("/")]).stderr.contains("/p/0: over the limit"));
    assert_eq!(shelf(&work), ["Product 1 9.90"]);
}

#[test]
fn extract_tells_the_format_by_the_content() {
    let work = Workdir::new("rotation", "");
    let leaflet = pdf::sample::write(&[
        (40.0, 800.0, 18.0, "Ukens tilbud, uke 42"),
        (40.0, 700.0, 14.0, "Kyllingfilet"),
        (40.0, 645.0, 48.0, "89"),
        (95.0, 663.0, 22.0, "90"),
    ]);
    let files: [(&[u8], Option<&str>); 8] = [
        (br#"<script type="application/ld+json">{"@type":"Product","name":"Cup","offers":{"price":"5.50"}}</script>"#, Some("5.50")),
        (b"id;title;price\r\n1;Cup;6,50 EUR\r\n", Some("6.50")),
        (br#"{"products":[{"title":"Tea","variants":[{"id":1,"price":"9.00"}]}]}"#, Some("9.00")),
        (br#"{"@type":"Product","name":"Cup","offers":{"price":"7.50"}}"#, Some("7.50")),
        (&leaflet, Some("89.90")),
        (b"%PDF-1.4 broken", None),
        (b"<urlset><url><loc>https://shop.example/a</loc></url></urlset>", None),
        (b"", None),
    ];
    for (content, price) in files {
        std::fs::write(work.path().join("file"), content).unwrap();
        match price {
            Some(price) => assert_eq!(work.json(&["extract", "file"])[0]["price"], price),
            None => {
                let output = work.run(&["extract", "file"]);
                assert_eq!((output.code, output.stderr.lines().count()), (1, 1), "{output:#?}");
            }
        }
    }
}
