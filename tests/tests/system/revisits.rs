//! What a later run makes of offers, when part of the shop answers 304.

use jiff::{SignedDuration, Timestamp};
use mannerly_tests::{Hit, Reply, Shop, Workdir, wait_until};
use serde_json::{Value, json};

use crate::discovering::{REVISIT_AT_ONCE, changing, links, shelf, versioned};

fn marked_up(product: &Value) -> Reply {
    Reply::html(format!("<html><script type=\"application/ld+json\">{product}</script>"))
}

fn listing(hit: &Hit, paths: &[&str]) -> Reply {
    versioned(hit, &paths.concat(), Reply::sitemap(paths.iter().map(|path| hit.url(path))))
}

fn index(hit: &Hit, paths: &[&str]) -> Reply {
    let entries: String =
        paths.iter().map(|path| format!("<sitemap><loc>{}</loc></sitemap>", hit.url(path))).collect();
    Reply::ok("application/xml", format!("<sitemapindex>{entries}</sitemapindex>"))
}

/// Crawls once a day, and compares the shelf's names after each.
fn assert_days(answer: impl Fn(usize, &Hit) -> Reply + Send + Sync + 'static, days: &[&str]) {
    let ((shop, set_day), work) = (changing(answer), Workdir::new("rotation", REVISIT_AT_ONCE));
    for (day, names) in days.iter().enumerate() {
        set_day(day);
        work.crawl(&[&shop.url("/")]);
        assert_eq!(shelf(&work).join(" ").replace(" 1.00", ""), *names, "day {day}");
    }
}

fn product(hit: &Hit) -> Reply {
    let name = hit.path.strip_prefix("/p/");
    name.map_or(Reply::status(404), |name| versioned(hit, "1", Reply::product(name, "1.00")))
}

fn with_feed(shop: &Shop, settings: &str) -> String {
    format!(
        "pace.block_interval = \"20ms\"\n[[site]]\nurl = \"{0}\"\nfeed = \"{0}feed.tsv\"\n{settings}",
        shop.url("/")
    )
}

#[test]
fn a_product_outlives_its_second_address() {
    let answer = |day, hit: &Hit| {
        let offer = json!({"price": "1.00", "url": hit.url("/boot")});
        let boot = versioned(
            hit,
            "1",
            marked_up(&json!({"@type": "Product", "name": "Boot", "sku": "B1", "offers": offer})),
        );
        match (day, hit.path.as_str()) {
            (_, "/sitemap.xml") => listing(hit, &["/boot", "/sale/boot"]),
            (_, "/boot") | (0, "/sale/boot") => boot,
            _ => Reply::status(404),
        }
    };
    assert_days(answer, &["Boot", "Boot", "Boot"]);
}

#[test]
fn a_sitemap_that_returns_to_its_index_brings_its_products_back() {
    let answer = |day, hit: &Hit| match hit.path.as_str() {
        "/sitemap.xml" => index(hit, &["/one.xml", "/two.xml"][..if day == 1 { 1 } else { 2 }]),
        "/one.xml" => listing(hit, &["/p/a"]),
        "/two.xml" => listing(hit, &["/p/b"]),
        _ => product(hit),
    };
    assert_days(answer, &["a b", "a", "a b"]);
}

#[test]
fn a_product_in_two_sitemaps_ends_when_it_has_left_both() {
    let answer = |day, hit: &Hit| match hit.path.as_str() {
        "/sitemap.xml" => index(hit, &["/new.xml", "/all.xml"]),
        "/new.xml" => listing(hit, if day == 0 { &["/p/a", "/p/b"] } else { &["/p/b"] }),
        "/all.xml" => listing(hit, if day < 3 { &["/p/a", "/p/b"] } else { &["/p/b"] }),
        _ => product(hit),
    };
    assert_days(answer, &["a b", "a b", "a b", "a b", "b"]);
}

#[test]
fn variants_with_pages_of_their_own_are_no_category() {
    let answer = |_, hit: &Hit| {
        let variant = |name: &str| {
            let offer = json!({"price": "1.00", "url": hit.url(&format!("/shirt-{name}"))});
            json!({"@type": "Product", "name": format!("Shirt {name}"), "sku": name, "offers": offer})
        };
        match hit.path.as_str() {
            "/sitemap.xml" => listing(hit, &["/shirt"]),
            "/shirt" => marked_up(
                &json!({"@type": "ProductGroup", "name": "Shirt", "hasVariant": [variant("L"), variant("S")]}),
            ),
            _ => Reply::status(404),
        }
    };
    assert_days(answer, &["Shirt L Shirt S"]);
}

#[test]
fn the_cursor_reaches_a_listed_page_that_looks_like_a_filter() {
    let shop = Shop::start(|hit| match hit.path.as_str() {
        "/sitemap.xml" => listing(hit, &["/p/a", "/p/b", "/p/c?color=red"]),
        _ => product(hit),
    });
    let work = Workdir::new("rotation", &format!("budget.pages = 2\n{REVISIT_AT_ONCE}"));
    (0..2).for_each(|_| drop(work.crawl(&[&shop.url("/")])));
    assert_eq!(shelf(&work).len(), 3);
}

#[test]
fn neither_session_ids_nor_endless_links_keep_a_product_from_being_read_again() {
    let shop = Shop::start(|hit| {
        let fresh = format!("{:?}", hit.started).replace(|c: char| !c.is_ascii_digit(), "");
        match hit.path.as_str() {
            "/sitemap.xml" => listing(hit, &["/p/a"]),
            path if path == "/" || path.starts_with("/day/") => links([
                format!("/p/a?PHPSESSID={fresh:0>26}"),
                format!("/day/{fresh}"),
                format!("/day/x{fresh}"),
            ]),
            _ => product(hit),
        }
    });
    let work = Workdir::new("nightly", "budget.requests = 10");
    (0..2).for_each(|_| drop(work.crawl(&[&shop.url("/")])));
    assert_eq!(
        shop.paths().into_iter().filter(|path| path.starts_with("/p/")).collect::<Vec<_>>(),
        ["/p/a", "/p/a"]
    );
}

#[test]
fn a_sale_ends_on_its_date_though_the_feed_is_unchanged() {
    let end = Timestamp::now() + SignedDuration::from_secs(2);
    let feed = format!(
        "id\ttitle\tprice\tsale_price\tsale_price_effective_date\n1\tTea\t9.00 EUR\t5.00 EUR\t2020-01-01/{end}\n"
    );
    let shop = Shop::serving(&[("/feed.tsv", Reply::text(feed))]);
    let work = Workdir::new("feeds", &with_feed(&shop, ""));
    work.crawl(&[]);
    wait_until("the sale is over", || shelf(&work) == ["Tea 9.00"]);
    assert!(Timestamp::now() > end && work.json(&["offers"])[0]["was_price"].is_null());
    let history = work.json(&["offers", "--history"]);
    let last = history.last().unwrap();
    assert_eq!(last["price"], "9.00");
    // A slow machine may read the feed only after the sale.
    if history.len() > 1 {
        let ended: Timestamp = last["seen_at"].as_str().unwrap().parse().unwrap();
        assert_eq!(ended.as_second(), end.as_second() + 1);
    }
}

#[test]
fn a_new_currency_setting_reaches_an_unchanged_feed() {
    let shop = Shop::start(|hit| versioned(hit, "1", Reply::text("id\ttitle\tprice\n1\tTea\t5.00\n")));
    let work = Workdir::new("feeds", &with_feed(&shop, ""));
    work.crawl(&[]);
    work.set_policy("feeds", &with_feed(&shop, "currency = \"DKK\""));
    (0..2).for_each(|_| drop(work.crawl(&[])));
    assert_eq!(work.json(&["offers"])[0]["currency"], "DKK");
    assert_eq!(shop.hits().last().unwrap().status, 304);
}

#[test]
fn a_feed_item_keeps_its_id_when_its_link_changes_and_twins_stay_apart() {
    let (shop, set_day) = changing(|day, _| {
        let rows = format!(
            "1\tTea\t5.00 EUR\thttps://shop.example/tea-{day}\n1\tCup\t6.00 EUR\thttps://shop.example/cup"
        );
        Reply::text(format!("id\ttitle\tprice\tlink\n{rows}\n"))
    });
    let work = Workdir::new("feeds", &with_feed(&shop, ""));
    let ids = [0, 1].map(|day| {
        set_day(day);
        work.crawl(&[]);
        work.json(&["offers"]).iter().map(|offer| offer["id"].to_string()).collect::<Vec<_>>()
    });
    assert_eq!((ids[0].len(), &ids[0]), (2, &ids[1]));
}

#[test]
fn a_removed_product_stays_removed_when_its_page_gains_a_sku() {
    let (shop, set_day) = changing(|day, hit| match hit.path.as_str() {
        "/cup" => marked_up(
            &json!({"@type": "Product", "name": "Cup", "sku": (day > 0).then_some("C1"), "offers": {"price": "1.00"}}),
        ),
        _ => Reply::status(404),
    });
    let work = Workdir::new("nightly", "");
    work.crawl(&[&shop.url("/cup")]);
    assert_eq!(work.run(&["remove", work.json(&["offers"])[0]["id"].as_str().unwrap()]).code, 0);
    for day in [1, 2] {
        set_day(day);
        work.crawl(&[&shop.url("/cup")]);
        assert_eq!(shelf(&work), [""; 0]);
    }
}

#[test]
fn weekly_asks_for_a_listed_address_as_written_and_holds_at_a_page_of_bare_tags() {
    let (shop, set_day) = changing(|day, hit| match (day, hit.path.as_str()) {
        (0, "/offers?utm_source=list") => Reply::product("Cup", "5.00"),
        (_, "/offers?utm_source=list") => Reply::html("<html><head></head><body> </body></html>"),
        _ => Reply::status(404),
    });
    let (work, url) = (Workdir::new("weekly", ""), shop.url("/offers?utm_source=list"));
    work.crawl(&[&url]);
    set_day(1);
    assert!(work.crawl(&[&url]).stderr.contains("an empty page"));
    assert_eq!(shelf(&work), ["Cup 5.00"]);
}

#[test]
fn a_product_at_two_spellings_of_its_address_outlives_either() {
    for lost in ["/boot", "/boot/"] {
        let answer = move |day, hit: &Hit| {
            let offer = json!({"price": "1.00", "url": hit.url("/boot")});
            match hit.path.as_str() {
                "/sitemap.xml" => listing(hit, &["/boot", "/boot/"]),
                path if path == "/robots.txt" || day > 0 && path == lost || day > 2 => Reply::status(404),
                _ => versioned(
                    hit,
                    "1",
                    marked_up(&json!({"@type": "Product", "name": "Boot", "offers": offer})),
                ),
            }
        };
        assert_days(answer, &["Boot", "Boot", "Boot", ""]);
    }
}

#[test]
fn two_feeds_may_use_one_id() {
    let (shop, set_day) = changing(|day, hit| {
        let row = match (day, hit.path.as_str()) {
            (_, "/dk.tsv") => "1\tTe\t10.00 DKK",
            (0, "/se.tsv") => "1\tTe\t15.00 SEK",
            _ => "2\tKopp\t20.00 SEK",
        };
        versioned(hit, &row[row.len() - 9..][..5], Reply::text(format!("id\ttitle\tprice\n{row}\n")))
    });
    let work = Workdir::new("feeds", "pace.block_interval = \"20ms\"");
    for (day, expected) in [["Te 10.00", "Te 15.00"], ["Kopp 20.00", "Te 10.00"]].into_iter().enumerate() {
        set_day(day);
        work.crawl(&[&shop.url("/dk.tsv"), &shop.url("/se.tsv")]);
        assert_eq!(shelf(&work), expected);
    }
}
