//! Files that others wrote.

use std::path::Path;

use mannerly_extract::{Availability, Source, sites};

use crate::{Feed, listing};

fn sample(path: &str) -> Vec<u8> {
    let folder = std::env::var("MANNERLY_TEST_DATA").expect("MANNERLY_TEST_DATA names the sample folder");
    std::fs::read(Path::new(&folder).join(path)).unwrap()
}

#[test]
#[ignore = "needs MANNERLY_TEST_DATA"]
fn feeds_and_shop_apis() {
    use Source::{Heureka, Merchant, Shopify, Woocommerce, Zbozi};
    for (path, source, items, offers, at, ending) in [
        ("feeds/google-generator-1.xml", Merchant, 2, 2, 0, "Product ABC: 5 USD"),
        ("feeds/heureka-generator-1.xml", Heureka, 3, 3, 2, "Product DEF: 10.1 CZK"),
        ("feeds/zbozi-generator-1.xml", Zbozi, 3, 3, 2, "Product DEF: 10.1 CZK was 20.1"),
        ("shopify/elsewedyshop_products_en_page1_2026-07-23.json", Shopify, 4, 9, 0, "IP65 6500K: 7136.4 ?"),
        ("shopify/elsewedyshop_products_page1_live.json", Shopify, 4, 9, 0, "IP 65: 7136.4 ?"),
        (
            "shopify/elsewedyshop_products_page4_live.json",
            Shopify,
            3,
            18,
            0,
            "- black: 2806.52 ? was 2985.66",
        ),
        ("woocommerce/demo-store-minor-unit-3.json", Woocommerce, 10, 10, 9, "Cap: 16 USD was 18"),
        (
            "woocommerce/samehgabriel_wc_store_products_2026-07-20.json",
            Woocommerce,
            18,
            18,
            15,
            ": 2089.78 EGP",
        ),
        ("woocommerce/woocommerce_variation_10491.json", Woocommerce, 1, 1, 0, ": 2776.66 EGP was 2985.66"),
    ] {
        let feed = Feed::read(sample(path));
        assert!(feed.lines()[at].ends_with(ending), "{path}: {}", feed.lines()[at]);
        assert!(feed.offers.iter().all(|offer| offer.url.is_some() && offer.item_id.is_some()), "{path}");
        let summary = feed.result.unwrap();
        assert_eq!(
            (summary.source, summary.items, feed.offers.len(), feed.skipped.len()),
            (source, items, offers, 0)
        );
    }
    let heureka = Feed::read(sample("feeds/heureka-generator-1.xml")).offers;
    assert_eq!(heureka[0].gtin.as_deref(), Some("6417182041488"));
    assert_eq!(heureka[2].availability, Some(Availability::Preorder));
}

#[test]
#[ignore = "needs MANNERLY_TEST_DATA"]
fn sitemaps() {
    for (path, count) in [
        ("crawler-commons/atom.xml", 1),
        ("crawler-commons/feed.rss", 4),
        ("crawler-commons/sitemap-images.xml", 1),
        ("crawler-commons/sitemap-links.xml", 3),
        ("crawler-commons/sitemap-mobile.xml", 3),
        ("crawler-commons/sitemap-news.xml", 2),
        ("crawler-commons/sitemap-with-bom.txt", 2),
        ("crawler-commons/sitemap.badns.xml", 2),
        ("crawler-commons/sitemap.index.xml", 15),
        ("crawler-commons/sitemap.ns.xml", 2),
        ("crawler-commons/sitemap.txt", 2),
        ("crawler-commons/xmlRss_pubDate.xml", 7),
        ("shops/salla_alsweed_sitemap_index.xml", 3),
        ("shops/salla_alsweed_sitemap_products_TRIMMED.xml", 6),
        ("shops/zid_advancedcastle_sitemap_index_2026-07-20.xml", 4),
        ("shops/zid_advancedcastle_sitemap_products_2026-07-20_refuter.xml", 167),
    ] {
        let (urls, result) = listing(sample(&format!("sitemaps/{path}")));
        assert_eq!((urls.len(), result.is_ok()), (count, true), "{path}");
    }
    let urls = listing(sample("sitemaps/crawler-commons/xmlSitemap.gz")).0;
    assert_eq!(urls[1], "http://www.example.com/catalog?item=12&desc=vacation_hawaii");
    assert_eq!(urls, listing(sample("sitemaps/crawler-commons/sitemap.txt.gz")).0);
}

#[test]
#[ignore = "needs MANNERLY_TEST_DATA"]
fn maps() {
    let read = |name: &str| sites::read(&sample(&format!("osm/{name}")));
    // Two of the six in Krems share a website.
    assert_eq!(read("krems-eateries.osm").unwrap().sites.len(), 5);
    let bayreuth = read("north-bayreuth-eateries.osm").unwrap().sites;
    assert_eq!(bayreuth.len(), 8);
    assert_eq!(bayreuth[0].url.as_str(), "https://www.gasthof-vogel.de/");
    assert_eq!(bayreuth[7].url, "http://www.bergmühle.de/".parse().unwrap());
    assert!(read("area-01.json").unwrap().sites.is_empty());
    for name in ["remark-runtime-error-01.json", "remark-runtime-error-01.xml"] {
        assert!(read(name).unwrap_err().to_string().contains("Query timed out"));
    }
}
