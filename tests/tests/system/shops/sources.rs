//! Each shop is read from the cheapest source that works.

use mannerly_tests::{Hit, Reply, Shop, Workdir};

use super::*;
use crate::discovering::{changing, shelf};

fn with_sitemap(listed: &'static [&str]) -> Shop {
    Shop::start(move |hit: &Hit| match hit.path.as_str() {
        "/sitemap.xml" => Reply::sitemap(listed.iter().map(|path| hit.url(path))),
        path => linked_shop(path),
    })
}

fn asked_for(shop: &Shop, path: &str) -> usize {
    shop.paths().iter().filter(|asked| *asked == path).count()
}

fn feed(hit: &Hit) -> Reply {
    let link = hit.url("/kettle");
    Reply::ok("text/csv", format!("id,title,link,price\n1,From the feed,{link},5.00 EUR\n"))
}

#[test]
fn links_are_followed_in_the_first_run_where_there_is_nothing_else() {
    let (shop, work) = (Shop::start(|hit| linked_shop(&hit.path)), Workdir::new("shops", ""));
    work.crawl(&[&shop.url("/")]);
    assert_eq!(shelf(&work), every_product());
    assert!(work.json(&["offers"]).iter().all(|offer| offer["availability"] == "in_stock"));
    work.crawl(&[&shop.url("/")]);
    assert_eq!((asked_for(&shop, "/feed.xml"), asked_for(&shop, "/kettle")), (1, 2));
    assert_eq!(asked_for(&shop, "/robots.txt"), 2);
}

#[test]
fn a_published_feed_spares_every_page() {
    let shop = Shop::start(|hit| if hit.path == "/catalog.csv" { feed(hit) } else { linked_shop(&hit.path) });
    let work = Workdir::new("shops", "");
    work.crawl(&[&shop.url("/")]);
    assert_eq!((shelf(&work), asked_for(&shop, "/")), (vec!["From the feed 5.00".into()], 0));
}

#[test]
fn pages_take_the_place_of_a_feed_that_is_gone() {
    let (shop, set_day) = changing(|day, hit| match hit.path.as_str() {
        "/given.csv" if day == 0 => feed(hit),
        path => linked_shop(path),
    });
    let site = format!("[[site]]\nurl = {:?}\nfeed = {:?}", shop.url("/"), shop.url("/given.csv"));
    let work = Workdir::new("shops", &site);
    work.crawl(&[]);
    assert_eq!(shelf(&work).len(), 1);
    set_day(1);
    assert!(work.crawl(&[]).stderr.contains("so its pages were read"));
    assert_eq!(shelf(&work), every_product());
}

#[test]
fn a_sitemap_that_lists_the_products_spares_the_links() {
    let shop = with_sitemap(&["/kettle", "/teapot", "/mug", "/caddy", "/strainer"]);
    let work = Workdir::new("shops", "");
    for _ in 0..2 {
        work.crawl(&[&shop.url("/")]);
    }
    assert_eq!(shelf(&work), every_product());
    assert_eq!(["/sitemap.xml", "/mug", "/all", "/about"].map(|path| asked_for(&shop, path)), [2, 2, 0, 0]);
}

#[test]
fn links_make_up_for_a_sitemap_that_is_stale_partial_or_without_products() {
    for listed in [&["/about"][..], &["/kettle", "/old", "/older"], &["/kettle", "/all"]] {
        let (shop, work) = (with_sitemap(listed), Workdir::new("shops", ""));
        work.crawl(&[&shop.url("/")]);
        assert_eq!(shelf(&work), every_product(), "{listed:?}");
    }
}

#[test]
fn a_site_can_do_without_a_source_but_cannot_add_one() {
    let shop = Shop::start(|hit| linked_shop(&hit.path));
    let site = |line: &str| format!("[[site]]\nurl = {:?}\n{line}", shop.url("/"));
    let work = Workdir::new("shops", &site("find.probe = false\nfind.sitemaps = false"));
    work.crawl(&[]);
    assert_eq!(
        (shelf(&work).len(), asked_for(&shop, "/feed.xml"), asked_for(&shop, "/sitemap.xml")),
        (5, 0, 0)
    );
    work.set_policy("rotation", &site("find.links = \"products\""));
    let refused = work.run(&["crawl"]);
    assert!(refused.code == 2 && refused.stderr.contains("find.links"), "{refused:?}");
}

#[test]
fn a_site_without_prices_gets_a_reason_and_a_next_step() {
    let linked = || Shop::start(|hit| linked_shop(&hit.path));
    for (preset, shop, reason) in [
        ("rotation", linked(), "the shops preset"),
        ("rotation", with_sitemap(&["/kettle"]), "extract.visible_price"),
        ("shops", Shop::serving(&[("/", Reply::html("<div id=app>Loading</div>"))]), "scripts may build it"),
        (
            "shops",
            Shop::serving(&[("/robots.txt", Reply::text("User-agent: *\nDisallow: /"))]),
            "forbids its pages",
        ),
    ] {
        let work = Workdir::new(preset, "");
        let said = work.crawl(&[&shop.url("/")]).stderr;
        assert!(said.contains(reason), "{said}");
        assert!(work.json(&["status"])[0]["why"].to_string().contains(reason), "{reason}");
    }
}
