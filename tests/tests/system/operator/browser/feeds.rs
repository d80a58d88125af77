//! A feed that an owner offers is used, or the operator is told why not.

use mannerly_std::PolicyFile;
use mannerly_tests::{Reply, Shop, Workdir};

use super::{Browser, listed_shop, send_form};
use crate::operator::{Server, column, ok};

pub const FEED: &str = "<SHOP><SHOPITEM><ITEM_ID>1</ITEM_ID><PRODUCTNAME>Fed tea</PRODUCTNAME>
    <PRICE_VAT>49</PRICE_VAT></SHOPITEM></SHOP>";

fn shop_with_feed() -> Shop {
    Shop::with_products(1, |hit| match &*hit.path {
        "/export.xml" => Some(Reply::ok("application/xml", FEED)),
        "/page.xml" => Some(Reply::html("<html><body>We have moved.</body></html>")),
        _ => None,
    })
}

/// Offers a feed of the shop through the owners' form, and opens the review queue.
fn offer(browser: &Browser, server: &Server, shop: &Shop, site: &str, path: &str) {
    browser.open(&server.owners);
    send_form(browser, "feed", site, &format!("shop.example:{}{path}", shop.port()));
    browser.open(&format!("{}/review", server.console));
}

fn has_requested(shop: &Shop, path: &str) -> bool {
    shop.paths().iter().any(|requested| requested == path)
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn under_every_preset_a_feed_is_promised_only_if_the_next_crawl_requests_it() {
    let browser = Browser::start(&Workdir::new("rotation", ""));
    for preset in PolicyFile::PRESETS {
        let shop = shop_with_feed();
        let (dir, resolve) = listed_shop(preset, "shop.example", &shop, "");
        let server = Server::start(&dir, &["serve"]);
        offer(&browser, &server, &shop, "shop.example", "/export.xml");
        let reads_feeds = !matches!(*preset, "nightly" | "menus" | "weekly");
        if reads_feeds {
            browser.follow("Use this feed", "The next run of shop.example will request the feed");
        } else {
            browser.expect("This feed cannot be used, because the policy reads no feeds");
            browser.look("feed-refused");
            let refused = dir.run(&["review", "--accept", "1"]);
            assert!(refused.code == 2 && refused.stderr.contains("was not accepted"), "{refused:#?}");
        }
        dir.crawl(&[&resolve]);
        assert_eq!(has_requested(&shop, "/export.xml"), reads_feeds, "{preset}");
        assert_eq!(column(&dir, &["offers"], "name").contains(&"Fed tea".into()), reads_feeds, "{preset}");
    }
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_feed_that_is_not_used_or_fails_is_pointed_out_and_can_be_dropped() {
    let shop = shop_with_feed();
    let own_feed = format!("feed = 'http://shop.example:{}/export.xml'", shop.port());
    let (dir, _) = listed_shop("rotation", "shop.example", &shop, &own_feed);
    let (server, browser) = (Server::start(&dir, &["serve"]), Browser::start(&dir));
    offer(&browser, &server, &shop, "unknown.example", "/other.xml");
    browser.follow("Use this feed", "The feed is stored");
    browser.expect_warning("we do not visit unknown.example");
    offer(&browser, &server, &shop, "shop.example", "/other.xml");
    browser.expect("the policy gives this site the feed http://shop.example");

    let (dir, resolve) = listed_shop("rotation", "shop.example", &shop, "");
    let server = Server::start(&dir, &["serve"]);
    ok(&dir, &["exclude", "shop.example", "--path", "/outlet"]);
    offer(&browser, &server, &shop, "shop.example", "/outlet.xml");
    browser.expect("its address is excluded");
    browser.follow("Dismiss", "Dismissed");
    for (path, problem) in [
        ("/page.xml", "could not be read as a feed"),
        ("/export.xml", "null"),
        ("/missing.xml", "its accepted feed answered HTTP 404"),
    ] {
        offer(&browser, &server, &shop, "shop.example", path);
        browser.follow("Use this feed", "will request the feed");
        dir.crawl(&[&resolve]);
        let status = dir.json(&["status"]).remove(0);
        assert!(status["why"].to_string().contains(problem), "{status}");
        assert!(status["feed"].as_str().unwrap().ends_with(path) && has_requested(&shop, path));
    }
    browser.follow("Sites", "answered HTTP 404");
    browser.element("//td/span[@class = 'badge warn']");
    browser.follow("shop.example", "answered HTTP 404");
    browser.look("site-feed");
    browser.follow("Drop this feed", "Dropped the feed");
    assert!(!browser.text().contains("answered HTTP 404") && !has_requested(&shop, "/p/0"));
    dir.crawl(&[&resolve]);
    assert_eq!(column(&dir, &["offers"], "name"), ["Product 0"]);
    assert_eq!(dir.run(&["review", "shop.example", "--drop-feed"]).code, 2);
}
