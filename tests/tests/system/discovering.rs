//! How a crawl finds products, and when it concludes that one is gone.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use flate2::write::GzEncoder;
use mannerly_tests::{Hit, Reply, Shop, Workdir};
use serde_json::{Value, json};

/// Lets a test's second run come straight after its first.
pub const REVISIT_AT_ONCE: &str = "[revisit]\nafter = \"0s\"\nper_day = \"none\"\n";
/// One transparent pixel.
pub const GIF: &[u8] = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff!\xf9\x04\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

/// The current offers' names and prices, sorted.
pub fn shelf(work: &Workdir) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap_or("-").to_owned();
    let offers = work.json(&["offers"]);
    let mut shelf: Vec<_> =
        offers.iter().map(|offer| text(&offer["name"]) + " " + &text(&offer["price"])).collect();
    shelf.sort();
    shelf
}

/// A shop whose answers depend on a number that the test changes between runs.
pub fn changing(answer: impl Fn(usize, &Hit) -> Reply + Send + Sync + 'static) -> (Shop, impl Fn(usize)) {
    let day = Arc::new(AtomicUsize::new(0));
    let today = day.clone();
    (Shop::start(move |hit| answer(today.load(Relaxed), hit)), move |next| day.store(next, Relaxed))
}

/// Answers 304 to a request that names this version.
pub fn versioned(hit: &Hit, etag: &str, reply: Reply) -> Reply {
    let etag = format!("\"{etag}\"");
    if hit.headers.get("if-none-match") == Some(&etag) {
        Reply::status(304)
    } else {
        reply.header("ETag", &etag)
    }
}

pub fn links(targets: impl IntoIterator<Item = impl AsRef<str>>) -> Reply {
    let link = |target: &str| format!("<a href=\"{target}\">{target}</a>");
    Reply::html(format!(
        "<html><body>{}",
        targets.into_iter().map(|target| link(target.as_ref())).collect::<String>()
    ))
}

pub fn pictured(name: &str, image: &str) -> Reply {
    let product = json!({"@type": "Product", "name": name, "image": image, "offers": {"price": "5.00"}});
    Reply::html(format!("<html><script type=\"application/ld+json\">{product}</script>"))
}

fn product_or_404(hit: &Hit) -> Reply {
    hit.path.strip_prefix("/p/").map_or(Reply::status(404), |name| Reply::product(name, "5.00"))
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_spelling_of_a_sitemap_gives_the_same_pages() {
    fn xml(hit: &Hit, padding: &str) -> String {
        let entry = |path| format!("<url><loc>{padding}{}{padding}</loc></url>", hit.url(path));
        format!("<?xml version=\"1.0\"?><urlset>{}{}</urlset>", entry("/p/a"), entry("/p/b"))
    }
    let spellings: [fn(&Hit) -> Reply; 5] = [
        |hit| Reply::ok("application/x-gzip", xml(hit, "")),
        |hit| Reply::ok("application/x-gzip", gzip(xml(hit, ""))),
        |hit| Reply::ok("application/x-gzip", gzip(gzip(xml(hit, "")))).header("Content-Encoding", "gzip"),
        |hit| Reply::ok("text/xml", format!("\u{feff}\r\n{}", xml(hit, "\n   "))),
        |hit| Reply::ok("application/x-gzip", gzip(format!("{}\n{}\n", hit.url("/p/a"), hit.url("/p/b")))),
    ];
    let shops = spellings.map(|sitemap| {
        Shop::start(move |hit| match hit.path.as_str() {
            "/robots.txt" => Reply::text(format!("Sitemap: {}", hit.url("/s.xml.gz"))),
            "/s.xml.gz" => sitemap(hit),
            _ => product_or_404(hit),
        })
    });
    let urls = shops.each_ref().map(|shop| shop.url("/"));
    Workdir::new("rotation", "").crawl(&urls.each_ref().map(String::as_str));
    for shop in shops {
        assert_eq!(shop.paths(), ["/robots.txt", "/s.xml.gz", "/p/a", "/p/b"]);
    }
}

#[test]
fn a_shopify_list_that_reaches_the_ceiling_says_so_and_delists_nothing() {
    let (shop, set_day) = changing(|day, hit| {
        let page = hit.path.strip_prefix("/products.json?limit=250&page=").map(|page| page.parse().unwrap());
        let ids = match (day, page) {
            (_, None) => return Reply::status(404),
            (0, _) => 0..1,
            (_, Some(page @ 1..=100)) => page * 250..page * 250 + 250,
            _ => return Reply::status(400),
        };
        let product = |id: u32| format!(r#"{{"title":"{id}","variants":[{{"id":{id},"price":"1.00"}}]}}"#);
        Reply::ok(
            "application/json",
            format!("{{\"products\":[{}]}}", ids.map(product).collect::<Vec<_>>().join(",")),
        )
    });
    let work = Workdir::new("feeds", "[pace]\ninterval = \"1ms\"");
    work.crawl(&[&shop.url("/")]);
    set_day(1);
    let output = work.crawl(&[&shop.url("/")]);
    assert!(output.stderr.contains("25000 offers") && output.stderr.contains("incomplete"), "{output:?}");
    assert!(output.stderr.contains("no more than 25,000 products"), "{output:?}");
    assert_eq!(work.run(&["offers", "--format", "csv"]).stdout.lines().count(), 1 + 25_001);
}

#[test]
fn products_come_before_filter_variants() {
    let shop = Shop::start(|hit| match hit.path.split('?').next().unwrap() {
        "/" => links((0..400).map(|n| format!("/?color={n}")).chain((0..20).map(|n| format!("/p/{n}")))),
        _ => product_or_404(hit),
    });
    let work = Workdir::new("nightly", "[budget]\nrequests = 50\n[pace]\ninterval = \"1ms\"");
    work.crawl(&[&shop.url("/")]);
    assert_eq!((shelf(&work).len(), shop.hits().len()), (20, 50));
}

#[test]
fn a_link_that_acts_is_never_requested_and_tracking_costs_no_second_fetch() {
    let shop = Shop::start(|hit| match hit.path.as_str() {
        "/" => links(["?add-to-cart=12", "/p/a?utm_source=x", "/p/a?gclid=1&fbclid=2", "/p/a#reviews"]),
        _ => product_or_404(hit),
    });
    Workdir::new("nightly", "").crawl(&[&shop.url("/")]);
    assert_eq!(shop.paths(), ["/robots.txt", "/sitemap.xml", "/", "/p/a"]);
}

#[test]
fn a_shared_image_host_that_refuses_one_shop_still_serves_the_others() {
    let images = Shop::start(|hit| match hit.path.split('/').nth(1) {
        Some("refused") => Reply::status(403),
        Some("served") => Reply::ok("image/gif", GIF),
        _ => Reply::status(404),
    });
    let work = Workdir::new("rotation", "");
    for folder in ["refused", "served"] {
        let folder = images.url(&format!("/{folder}"));
        let shop = Shop::with_products(2, move |hit| {
            hit.path.starts_with("/p/").then(|| pictured("Cup", &format!("{folder}{}.gif", hit.path)))
        });
        work.crawl(&[&shop.url("/")]);
    }
    let asked: Vec<_> = images.paths().into_iter().filter(|path| path != "/robots.txt").collect();
    assert_eq!(asked, ["/refused/p/0.gif", "/served/p/0.gif", "/served/p/1.gif"]);
}

#[test]
fn a_304_keeps_the_offers_and_moves_their_last_seen_time() {
    let shop = Shop::start(|hit| match hit.path.as_str() {
        "/sitemap.xml" => versioned(hit, "1", Reply::sitemap([hit.url("/p/a")])),
        _ => versioned(hit, "1", product_or_404(hit)),
    });
    let work = Workdir::new("rotation", REVISIT_AT_ONCE);
    work.crawl(&[&shop.url("/")]);
    let before = work.json(&["offers"]);
    // Times are printed to the second.
    std::thread::sleep(std::time::Duration::from_secs(1));
    work.crawl(&[&shop.url("/")]);
    let after = work.json(&["offers"]);
    assert_eq!(shop.hits()[4..].iter().map(|hit| hit.status).collect::<Vec<_>>(), [304, 304]);
    assert_eq!((after.len(), &after[0]["receipt"]), (1, &before[0]["receipt"]));
    assert!(after[0]["seen_at"].as_str() > before[0]["seen_at"].as_str());
}

#[test]
fn a_captcha_in_a_contact_form_is_no_challenge_but_the_header_is() {
    let shop = Shop::with_products(3, |hit| match hit.path.as_str() {
        "/p/0" => Some(Reply::html(
            r#"<html><script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>
            <script type="application/ld+json">{"@type":"Product","name":"Cup","offers":{"price":"5.00"}}</script>
            <form><textarea name="message"></textarea><div class="g-recaptcha"></div></form>"#,
        )),
        "/p/1" => Some(Reply::status(429).header("cf-mitigated", "challenge")),
        _ => None,
    });
    let work = Workdir::new("rotation", "");
    let output = work.crawl(&[&shop.url("/")]);
    assert_eq!(shelf(&work), ["Cup 5.00"]);
    assert_eq!(shop.paths().last().unwrap(), "/p/1");
    assert!(output.stderr.contains("challenge page") && output.stderr.contains("30 days"), "{output:?}");
}

#[test]
fn only_a_404_or_a_complete_listing_delists_a_page() {
    let (shop, set_day) = changing(|day, hit| match (day, hit.path.as_str()) {
        (_, "/sitemap.xml") => {
            let entry = |path| format!("<sitemap><loc>{}</loc></sitemap>", hit.url(path));
            let index = format!("<sitemapindex>{}{}</sitemapindex>", entry("/1.xml"), entry("/2.xml"));
            versioned(hit, "1", Reply::ok("text/xml", index))
        }
        (0, "/1.xml") => Reply::sitemap(["/p/dropped", "/p/gone", "/p/moved"].map(|path| hit.url(path))),
        (_, "/1.xml") => Reply::sitemap([hit.url("/p/gone")]),
        (0, "/2.xml") => Reply::sitemap([hit.url("/p/kept")]),
        (1, "/2.xml") => Reply::status(500),
        (_, "/2.xml") => Reply::sitemap([hit.url("/p/kept"), hit.url("/p/moved")]),
        (1.., "/p/gone") => Reply::status(410),
        _ => product_or_404(hit),
    });
    let work = Workdir::new("rotation", REVISIT_AT_ONCE);
    let days: [&[&str]; 3] =
        [&["dropped", "gone", "kept", "moved"], &["dropped", "kept", "moved"], &["kept", "moved"]];
    for (day, names) in days.into_iter().enumerate() {
        set_day(day);
        work.crawl(&[&shop.url("/")]);
        assert_eq!(
            shelf(&work),
            names.iter().map(|name| format!("{name} 5.00")).collect::<Vec<_>>(),
            "{day}"
        );
    }
}

#[test]
fn only_a_feed_that_was_read_whole_delists() {
    let (shop, set_day) = changing(|day, hit| {
        let rows = [
            "a\ta\t1 EUR\nb\tb\t2 EUR",
            "a\ta\t3 EUR\nc\tc\tsoon",
            "a\ta\t3 EUR\nc\tc\tsoon",
            "a\ta\t3.00 EUR",
        ];
        let feed = Reply::text(format!("id\ttitle\tprice\n{}\n", rows[day]));
        if hit.path == "/feed.tsv" {
            versioned(hit, &rows[day].len().to_string(), feed)
        } else {
            Reply::status(404)
        }
    });
    let work = Workdir::new("feeds", "");
    let days: [&[&str]; 4] = [&["a 1", "b 2"], &["a 3", "b 2"], &["a 3", "b 2"], &["a 3.00"]];
    for (day, offers) in days.into_iter().enumerate() {
        set_day(day);
        work.crawl(&[&shop.url("/feed.tsv")]);
        assert_eq!(shelf(&work), offers, "{day}");
    }
    assert_eq!(work.json(&["offers", "--history"]).len(), 3);
}

#[test]
fn an_index_of_many_sitemaps_leaves_budget_for_pages() {
    let shop = Shop::start(|hit| match (hit.path.as_str(), hit.path.strip_prefix("/s/")) {
        ("/sitemap.xml", _) => {
            let entry = |n| format!("<sitemap><loc>{}</loc></sitemap>", hit.url(&format!("/s/{n}")));
            Reply::ok(
                "text/xml",
                format!("<sitemapindex>{}</sitemapindex>", (0..50).map(entry).collect::<String>()),
            )
        }
        (_, Some(number)) => Reply::sitemap([hit.url(&format!("/p/{number}"))]),
        _ => product_or_404(hit),
    });
    let work = Workdir::new("rotation", "[budget]\nrequests = 20\n[pace]\ninterval = \"1ms\"");
    work.crawl(&[&shop.url("/")]);
    assert_eq!((shelf(&work).len(), shop.hits().len()), (8, 20));
}
