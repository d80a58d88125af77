//! Shopify's and WooCommerce's APIs, feeds that need a rule, and bodies without a certain end.

use std::net::Ipv4Addr;
use std::ops::Range;

use mannerly_tests::{Hit, Reply, Shop, Workdir};
use serde_json::{Value, json};

use crate::discovering::{REVISIT_AT_ONCE, changing, shelf, versioned};

fn api(body: &Value) -> Reply {
    Reply::ok("application/json", body.to_string())
}

fn page_number(hit: &Hit) -> u32 {
    hit.path.rsplit_once("&page=").map_or(1, |(_, page)| page.parse().unwrap())
}

/// A Shopify store whose pages hold these products.
fn shopify(hit: &Hit, currency: &str, pages: &[Range<u32>]) -> Reply {
    let product = |id: u32| json!({"title": id.to_string(), "variants": [{"id": id, "price": "1.00"}]});
    match hit.path.split('?').next().unwrap() {
        "/meta.json" => api(&json!({"currency": currency})),
        "/products.json" => {
            let ids = pages.get(page_number(hit) as usize - 1).cloned().unwrap_or_default();
            versioned(
                hit,
                &format!("{ids:?}"),
                api(&json!({"products": ids.map(product).collect::<Vec<_>>()})),
            )
        }
        _ => Reply::status(404),
    }
}

fn woocommerce_item(id: u32) -> Value {
    json!({"id": id, "name": id.to_string(), "prices": {"price": "5", "currency_minor_unit": 0}})
}

fn field(work: &Workdir, name: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap_or("-").to_owned();
    let mut values: Vec<_> =
        work.json(&["offers"]).iter().map(|offer| text(&offer["name"]) + " " + &text(&offer[name])).collect();
    values.sort();
    values
}

#[test]
fn each_shopify_store_of_a_site_has_its_own_currency() {
    let shop = Shop::start_at(Ipv4Addr::LOCALHOST, |hit| match hit.headers["host"].starts_with("eu.") {
        true => shopify(hit, "EUR", &[2..3, 3..3]),
        false => shopify(hit, "DKK", &[1..2, 2..2]),
    });
    let work = Workdir::new("feeds", "");
    let list = |host| format!("http://{host}:{}/products.json?limit=250", shop.port());
    let (first, second) = (list("shop.example.com"), list("eu.example.com"));
    for _ in 0..2 {
        work.crawl(&[
            &first,
            &second,
            "--resolve=shop.example.com:127.0.0.1",
            "--resolve=eu.example.com:127.0.0.1",
        ]);
        assert_eq!(field(&work, "currency"), ["1 DKK", "2 EUR"]);
    }
}

#[test]
fn a_new_shopify_currency_is_noticed_though_the_list_is_unchanged() {
    let (shop, set_day) = changing(|day, hit| match day {
        2 if hit.path == "/meta.json" => Reply::status(500),
        _ => shopify(hit, if day == 0 { "DKK" } else { "EUR" }, &[1..2, 2..3]),
    });
    let work = Workdir::new("feeds", "");
    for (day, currency) in ["DKK", "EUR", "EUR"].into_iter().enumerate() {
        set_day(day);
        work.crawl(&[&shop.url("/")]);
        assert_eq!(field(&work, "currency"), [1, 2].map(|id| format!("{id} {currency}")));
    }
    assert_eq!(shop.paths().iter().filter(|path| *path == "/meta.json").count(), 3);
    assert_eq!(shop.hits().last().unwrap().status, 304);
}

#[test]
fn a_short_shopify_page_does_not_end_the_list() {
    let (shop, set_day) = changing(|day, hit| shopify(hit, "EUR", &[day as u32..250, 250..260]));
    let work = Workdir::new("feeds", "");
    for day in 0..2 {
        set_day(day);
        work.crawl(&[&shop.url("/")]);
        assert_eq!(shelf(&work).len(), 260 - day);
    }
}

#[test]
fn a_woocommerce_list_that_falls_short_of_its_total_delists_nothing() {
    let (shop, set_day) = changing(|day, hit| {
        let start = (page_number(hit) - 1) * 100;
        let ids = match day {
            _ if !hit.path.starts_with("/wp-json/") => return Reply::status(404),
            1 => 0..100,
            2 if start > 0 => 0..0,
            _ => start..250.min(start + 100),
        };
        api(&ids.map(woocommerce_item).collect()).header("X-WP-Total", "250").header("X-WP-TotalPages", "3")
    });
    let work = Workdir::new("feeds", "");
    for (day, message) in
        ["250 offers", "repeats an earlier page", "X-WP-Total says 250"].into_iter().enumerate()
    {
        set_day(day);
        let output = work.crawl(&[&shop.url("/")]);
        assert!(output.stderr.contains(message), "{output:?}");
        assert_eq!(shelf(&work).len(), 250);
    }
}

#[test]
fn woocommerce_variations_follow_their_parent() {
    let (shop, set_day) = changing(|day, hit| {
        let with = |id, more: Value| {
            let mut item = woocommerce_item(id);
            item.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
            item
        };
        let parent =
            |id: u32| with(id, json!({"brands": [{"name": "Acme"}], "variations": [{"id": id + 10}]}));
        let variation = |id: u32| {
            with(id + 10, json!({"parent": id, "brands": [], "is_purchasable": id == 1 || day < 2}))
        };
        match hit.path.strip_prefix("/wp-json/wc/store/v1/products?per_page=100") {
            // From day 1 on the second product is a draft. From day 2 on the products are unchanged.
            Some("&page=1") if day == 0 => api(&json!([parent(1), parent(2)])),
            Some("&page=1") => versioned(hit, "1", api(&json!([parent(1)]))),
            Some("&type=variation&page=1") => api(&json!([variation(1), variation(2)])),
            _ => Reply::status(404),
        }
    });
    let work = Workdir::new("feeds", "");
    for (day, brands) in [&["11 Acme", "12 Acme"][..], &["11 Acme"], &["11 Acme"]].into_iter().enumerate() {
        set_day(day);
        work.crawl(&[&shop.url("/")]);
        assert_eq!(field(&work, "brand"), brands, "day {day}");
    }
}

#[test]
fn woocommerce_is_found_without_permalinks_and_in_a_folder() {
    for (start, robots, api_path) in [
        ("/", None, "/?rest_route=/wc/store/v1/products&"),
        ("/", Some("User-agent: *\nDisallow: /private"), "/index.php?rest_route=/wc/store/v1/products&"),
        ("/", None, "/shop/wp-json/wc/store/v1/products?"),
        ("/butik", None, "/butik/wp-json/wc/store/v1/products?"),
        ("/butik/", None, "/butik/index.php?rest_route=/wc/store/v1/products&"),
        ("/", Some("User-agent: *\nDisallow: /laden/wp-admin/"), "/laden/wp-json/wc/store/v1/products?"),
    ] {
        let shop = Shop::start(move |hit| match robots {
            Some(robots) if hit.path == "/robots.txt" => Reply::text(robots),
            _ if hit.path.starts_with(api_path) => api(&json!([woocommerce_item(1)])),
            _ => Reply::status(404),
        });
        let work = Workdir::new("feeds", "");
        work.crawl(&[&shop.url(start)]);
        assert_eq!(shelf(&work), ["1 5"], "{api_path}");
    }
}

#[test]
fn a_column_rule_names_the_price_of_a_feed() {
    let table = "id;name;price_trade;price_retail\n1;Cup;5;8\n";
    let shop = Shop::serving(&[("/feed.csv", Reply::text(table))]);
    let site = format!("[[site]]\nurl = \"{}\"\nfeed = \"{}\"\n", shop.url("/"), shop.url("/feed.csv"));
    let work = Workdir::new("feeds", &site);
    assert!(work.crawl(&[]).stderr.contains(r#""price_trade" or "price_retail""#));
    work.set_policy("feeds", &format!("{site}fields.price = {{ column = \"price_retail\" }}"));
    work.crawl(&[]);
    assert_eq!(shelf(&work), ["Cup 8"]);
    std::fs::write(work.path().join("feed.csv"), table).unwrap();
    let offers =
        work.json(&["extract", "feed.csv", "--url", &shop.url("/feed.csv"), "--policy", "mannerly.toml"]);
    assert_eq!(offers[0]["price"], "8");
}

/// Ends the body by closing the connection.
fn unproved(reply: Reply) -> Reply {
    reply.stream(|_| Ok(()))
}

#[test]
fn a_table_without_a_length_gives_no_half_row_and_delists_nothing() {
    const TABLE: &str = "id\ttitle\tprice\n1\tCup\t5.00\n2\tOven\t1249.95\n3\tPot\t7.00\n";
    let (shop, set_day) = changing(|day, hit| match (day, hit.path.as_str()) {
        (_, "/robots.txt") => Reply::status(404),
        (0, _) => Reply::text(TABLE),
        _ => unproved(Reply::text(TABLE.split(["49.95", "2\tOven"][day - 1]).next().unwrap())),
    });
    let work = Workdir::new("feeds", "keep.responses = \"30d\"");
    for day in 0..3 {
        set_day(day);
        let output = work.crawl(&[&shop.url("/feed.tsv")]);
        assert_eq!(output.stderr.contains("may be cut short"), day > 0, "{output:?}");
        assert_eq!(work.run(&["reextract"]).code, 0);
        assert_eq!(shelf(&work), ["Cup 5.00", "Oven 1249.95", "Pot 7.00"]);
    }
}

#[test]
fn a_sitemap_or_page_without_a_length_delists_nothing() {
    let (shop, set_day) = changing(|day, hit| match (day, hit.path.as_str()) {
        (0, "/sitemap.xml") => Reply::text(format!("{}\n{}\n", hit.url("/p/1"), hit.url("/p/22"))),
        (_, "/sitemap.xml") => unproved(Reply::text(format!("{}\n{}", hit.url("/p/1"), hit.url("/p/2")))),
        (1, "/p/1") => unproved(Reply::html("<html><head><title>1</title><scr")),
        (_, path) => path.strip_prefix("/p/").map_or(Reply::status(404), |name| Reply::product(name, "5.00")),
    });
    let work = Workdir::new("rotation", REVISIT_AT_ONCE);
    for day in 0..2 {
        set_day(day);
        work.crawl(&[&shop.url("/")]);
        assert_eq!(shelf(&work), ["1 5.00", "22 5.00"]);
    }
    assert!(!shop.paths().contains(&"/p/2".to_owned()));
}

#[test]
fn xml_is_never_read_as_a_menu() {
    let dish = |name| format!("<thing>\n<what>{name} de la carta</what>\n<costs>11,50 €</costs>\n</thing>");
    let xml = format!("<things>{}</things>", ["Pizza", "Tarta", "Sopa", "Paella"].map(dish).concat());
    let shop = Shop::serving(&[("/carta", Reply::ok("text/xml", xml.clone()))]);
    let work = Workdir::new("menus", "");
    work.crawl(&[&shop.url("/carta")]);
    assert!(shelf(&work).is_empty());
    std::fs::write(work.path().join("things.xml"), xml).unwrap();
    let output = work.run(&["extract", "things.xml"]);
    assert!(output.code == 1 && output.stderr.contains("not a product feed"), "{output:?}");
}
