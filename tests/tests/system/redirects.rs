//! Shops that send a crawl elsewhere.

use std::time::Duration;

use mannerly_tests::{Hit, Reply, Shop, Workdir, wait_until};

use crate::crawling::{start, stop};
use crate::discovering::{REVISIT_AT_ONCE, changing, links, shelf, versioned};

const FEED: &str = "id\ttitle\tprice\n1\tTea\t5.00 EUR\n";

fn sitemap(hit: &Hit, paths: &[&str]) -> Reply {
    Reply::sitemap(paths.iter().map(|path| hit.url(path)))
}

#[test]
fn a_run_that_is_killed_after_a_redirect_resumes_at_its_target() {
    let shop = Shop::serving(&[("/", Reply::redirect("/home")), ("/home", Reply::product("Cup", "5.00"))]);
    let work = Workdir::new("nightly", "pace.interval = \"1500ms\"\nfind.sitemaps = false");
    let crawl = start(&work, "crawl", &shop);
    wait_until("the front page is asked for", || shop.hits().len() == 2);
    std::thread::sleep(Duration::from_millis(700));
    stop(crawl, "KILL");
    work.set_policy("nightly", "find.sitemaps = false");
    work.crawl(&[&shop.url("/")]);
    assert_eq!(shop.paths(), ["/robots.txt", "/", "/robots.txt", "/home"]);
    assert_eq!(shelf(&work), ["Cup 5.00"]);
}

#[test]
fn ctrl_c_lets_the_answer_under_way_arrive() {
    let slow = |hit: &Hit| Reply::sitemap([hit.url("/p/0")]).delay(Duration::from_millis(500));
    let shop = Shop::with_products(1, move |hit| (hit.path == "/sitemap.xml").then(|| slow(hit)));
    let work = Workdir::new("rotation", "schedule.every = \"12h\"");
    let crawl = start(&work, "crawl", &shop);
    wait_until("the sitemap is asked for", || shop.hits().len() == 2);
    stop(crawl, "INT");
    work.crawl(&[&shop.url("/")]);
    assert_eq!(shelf(&work), ["Product 0 9.90"]);
}

#[test]
fn a_product_that_redirects_to_its_successor_ends_and_the_successor_stays() {
    let (shop, set_day) = changing(|day, hit| match (day, hit.path.as_str()) {
        (0 | 1, "/sitemap.xml") => sitemap(hit, &["/a", "/b"]),
        (_, "/sitemap.xml") => sitemap(hit, &["/b"]),
        (0, "/a") => versioned(hit, "1", Reply::product("A", "1.00")),
        (_, "/a") => Reply::redirect("/b"),
        (_, "/b") => versioned(hit, "1", Reply::product("B", "2.00")),
        _ => Reply::status(404),
    });
    let work = Workdir::new("rotation", REVISIT_AT_ONCE);
    for (day, expected) in [&["A 1.00", "B 2.00"][..], &["B 2.00"], &["B 2.00"]].into_iter().enumerate() {
        set_day(day);
        work.crawl(&[&shop.url("/")]);
        assert_eq!(shelf(&work), expected, "day {day}");
    }
    assert_eq!(shop.paths().iter().filter(|path| *path == "/b").count(), 3);
}

#[test]
fn validators_go_only_to_the_address_that_gave_them() {
    let (shop, set_day) = changing(|day, hit| match (day, hit.path.as_str()) {
        (_, "/sitemap.xml") => sitemap(hit, &["/a", "/b"]),
        (0, "/a") => versioned(hit, "1", Reply::product("A", "1.00")),
        (_, "/a") => Reply::redirect("/category"),
        (_, "/category") => versioned(hit, "1", links(["/b"])),
        (_, "/b") => Reply::redirect("/b/"),
        (_, "/b/") => versioned(hit, "1", Reply::product("B", "2.00")),
        _ => Reply::status(404),
    });
    let work = Workdir::new("rotation", REVISIT_AT_ONCE);
    work.crawl(&[&shop.url("/")]);
    set_day(1);
    work.crawl(&[&shop.url("/")]);
    assert_eq!(shelf(&work), ["B 2.00"]);
    let unchanged = shop.hits().into_iter().filter(|hit| hit.status == 304);
    assert_eq!(unchanged.map(|hit| hit.path).collect::<Vec<_>>(), ["/b/"]);
}

#[test]
fn a_sitemap_with_two_names_is_read_once_and_still_delists() {
    let (shop, set_day) = changing(|day, hit| match hit.path.as_str() {
        "/robots.txt" => Reply::text("Sitemap: /sitemap.xml\nSitemap: /real.xml"),
        "/sitemap.xml" => Reply::redirect("/real.xml"),
        "/real.xml" => sitemap(hit, &["/a", "/b"][day..]),
        path => Reply::product(path, "1.00"),
    });
    let work = Workdir::new("nightly", "");
    work.crawl(&[&shop.url("/")]);
    set_day(1);
    work.crawl(&[&shop.url("/")]);
    assert!(!shelf(&work).contains(&"/a 1.00".to_owned()) && shelf(&work).contains(&"/b 1.00".to_owned()));
}

#[test]
fn a_probe_is_not_followed_to_a_page() {
    let shop = Shop::start(|hit| match hit.path.as_str() {
        "/robots.txt" => Reply::status(404),
        "/google.xml" => Reply::redirect("/product/google-pixel/"),
        _ => Reply::redirect("/"),
    });
    let work = Workdir::new("feeds", "pace.block_interval = \"20ms\"");
    assert!(work.crawl(&[&shop.url("/")]).stderr.contains("no feed was found"));
    assert!(
        shop.paths().iter().all(|path| path != "/" && !path.starts_with("/product/")),
        "{:?}",
        shop.paths()
    );
}

#[test]
fn probes_pay_for_a_move_to_another_origin_once() {
    let new = Shop::serving(&[("/catalog.csv", Reply::text(FEED))]);
    let origin = new.url("");
    let old = Shop::start_at(new.site().parse().unwrap(), move |hit| match hit.path.as_str() {
        "/robots.txt" => Reply::status(404),
        path => Reply::redirect(&format!("{origin}{path}")),
    });
    let work = Workdir::new("feeds", "pace.block_interval = \"20ms\"");
    work.crawl(&[&old.url("/")]);
    assert_eq!((shelf(&work), old.hits().len()), (vec!["Tea 5.00".to_owned()], 2));
}

#[test]
fn a_sitemap_of_another_sites_pages_is_reported() {
    let other = Shop::with_products(1, |_| None);
    let robots = format!("Sitemap: {}", other.url("/sitemap.xml"));
    let shop = Shop::serving(&[("/robots.txt", Reply::text(robots))]);
    let output = Workdir::new("rotation", "").crawl(&[&shop.url("/")]);
    assert!(output.stderr.contains("if the shop has moved"), "{output:#?}");
}

#[test]
fn one_redirect_to_a_stranger_does_not_send_the_other_probes_there() {
    let stranger = Shop::serving(&[("/products.xml", Reply::text(FEED.replace("Tea", "Other")))]);
    let shop = Shop::serving(&[
        ("/sitemap.xml", Reply::redirect(&stranger.url("/sitemap.xml"))),
        ("/google.xml", Reply::text(FEED)),
    ]);
    let work = Workdir::new("feeds", "pace.block_interval = \"20ms\"");
    work.crawl(&[&shop.url("/")]);
    assert_eq!((shelf(&work), stranger.hits().len()), (vec!["Tea 5.00".to_owned()], 2));
}

#[test]
fn a_found_feed_is_not_followed_to_a_page_but_looked_for_again() {
    let (shop, set_day) = changing(|day, hit| match (day, hit.path.as_str()) {
        (0, "/feed.xml") => Reply::text(FEED),
        (_, "/feed.xml") => Reply::redirect("/product/feed-bowl/"),
        (1.., "/google.xml") => Reply::text(FEED.replace("5.00", "6.00")),
        _ => Reply::status(404),
    });
    let work = Workdir::new("feeds", "pace.block_interval = \"20ms\"");
    for day in 0..3 {
        set_day(day);
        work.crawl(&[&shop.url("/")]);
    }
    assert!(shop.paths().iter().all(|path| !path.starts_with("/product/")));
    assert_eq!(shelf(&work), ["Tea 6.00"]);
}

#[test]
fn a_product_that_redirects_to_another_passes_on_no_history() {
    let (shop, set_day) = changing(|day, hit| match (day, hit.path.as_str()) {
        (_, "/sitemap.xml") => sitemap(hit, &["/a", "/b"]),
        (0, "/a") => Reply::product("Sock", "1.00"),
        (0, "/b") => Reply::product("Hat", "2.00"),
        (_, "/a") => Reply::redirect("/sofa"),
        (_, "/b") => Reply::redirect("/cart"),
        (_, "/sofa") => Reply::product("Sofa", "900.00"),
        _ => Reply::status(404),
    });
    let work = Workdir::new("rotation", REVISIT_AT_ONCE);
    work.crawl(&[&shop.url("/")]);
    let before: Vec<_> = work.json(&["offers"]).iter().map(|offer| offer["id"].clone()).collect();
    set_day(1);
    work.crawl(&[&shop.url("/")]);
    assert_eq!(shelf(&work), ["Sofa 900.00"]);
    assert!(!before.contains(&work.json(&["offers"])[0]["id"]));
}

#[test]
fn a_menu_that_is_now_linked_directly_too_keeps_no_old_dish() {
    let (shop, set_day) = changing(|day, hit| match hit.path.as_str() {
        "/" => links(&["/carta/", "/carta"][1 - day..]),
        "/carta" => Reply::redirect("/carta/"),
        "/carta/" => {
            let dishes = ["Croquetas", "Tortilla", ["Bravas", "Pulpo"][day]];
            Reply::html(format!(
                "<h1>Carta</h1>{}",
                dishes.map(|dish| format!("<p>{dish} 5,50 €</p>")).concat()
            ))
        }
        _ => Reply::status(404),
    });
    let work = Workdir::new("menus", "");
    for day in 0..2 {
        set_day(day);
        work.crawl(&[&shop.url("/")]);
    }
    assert_eq!(shelf(&work), ["Croquetas 5.50", "Pulpo 5.50", "Tortilla 5.50"]);
}
