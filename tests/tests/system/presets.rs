//! Each preset's whole job, from a shop's address to its offers.

use mannerly_extract::pdf;
use mannerly_tests::{Reply, Shop, Workdir};
use serde_json::{Value, json};

use crate::discovering::{GIF, REVISIT_AT_ONCE, changing, links, pictured, shelf, versioned};

const MENU: &str = "<html><h1>Carta</h1><ul><li>Patatas bravas 5,50 €</li><li>Croquetas de jamón 7,00 €</li>\
    <li>Tortilla de patatas 6,20 €</li></ul>";

fn api(body: &Value) -> Reply {
    Reply::ok("application/json", body.to_string())
}

/// The paths that a crawl of the shop asks for, robots.txt apart.
fn crawl(work: &Workdir, shop: &Shop, args: &[&str]) -> Vec<String> {
    let before = shop.hits().len();
    work.crawl(args);
    assert_eq!(shop.paths()[before], "/robots.txt");
    shop.paths().split_off(before + 1)
}

#[test]
fn feeds_finds_an_api_remembers_it_and_then_pays_only_304s() {
    const LIST: &str = "/wp-json/wc/store/v1/products?per_page=100";
    let shop = Shop::start(|hit| {
        let item = |id: u32, parent: u32, name: &str, price: &str, variations: Value| {
            let prices = json!({"price": price, "currency_code": "DKK", "currency_minor_unit": 2});
            json!({"id": id, "parent": parent, "name": name, "prices": prices, "variations": variations})
        };
        let (items, pages) = match hit.path.strip_prefix(LIST) {
            Some("&page=1") => (json!([item(1, 0, "Shirt", "1000", json!([{"id": 3}, {"id": 4}]))]), "2"),
            Some("&page=2") => (json!([item(2, 0, "Cap", "500", json!([]))]), "2"),
            Some("&type=variation&page=1") => (
                json!([item(3, 1, "Shirt S", "1000", json!([])), item(4, 1, "Shirt L", "1200", json!([]))]),
                "1",
            ),
            _ => return Reply::status(404),
        };
        versioned(hit, "1", api(&items).header("X-WP-TotalPages", pages))
    });
    let (work, url) = (Workdir::new("feeds", ""), shop.url("/"));
    let first = crawl(&work, &shop, &[&url]);
    assert_eq!(first.len(), 4, "{first:?}");
    assert_eq!(shelf(&work), ["Cap 5.00", "Shirt L 12.00", "Shirt S 10.00"]);
    assert_eq!(crawl(&work, &shop, &[&url]).len(), 3);
    assert!(shop.hits().iter().rev().take(3).all(|hit| hit.status == 304));
    assert_eq!(shelf(&work), ["Cap 5.00", "Shirt L 12.00", "Shirt S 10.00"]);
}

#[test]
fn feeds_probes_once_within_its_budget_and_never_reads_a_product_page() {
    let shop = Shop::with_products(3, |_| None);
    let (work, url) = (Workdir::new("feeds", ""), shop.url("/p/0"));
    assert!(work.crawl(&[&url]).stderr.contains("no feed was found"));
    let probes = shop.paths();
    assert!(probes.len() <= 25 && probes.iter().all(|path| !path.starts_with("/p/")), "{probes:?}");
    work.crawl(&[&url]);
    assert_eq!(shop.paths(), probes);
}

#[test]
fn feeds_probes_again_when_its_feed_is_gone_or_is_no_feed() {
    for replacement in [Reply::status(404), Reply::html("<html><h1>Our new shop</h1>")] {
        let (shop, set_day) = changing(move |day, hit| match (day, hit.path.as_str()) {
            (0, "/feed.xml") => Reply::text("id\ttitle\tprice\n1\tOld\t1 EUR\n"),
            (1, "/feed.xml") => replacement.clone(),
            (1, "/google.xml") => Reply::text("id\ttitle\tprice\n2\tNew\t2 EUR\n"),
            _ => Reply::status(404),
        });
        let work = Workdir::new("feeds", "");
        for (day, offer) in [(0, "Old 1"), (1, "Old 1"), (1, "New 2")] {
            set_day(day);
            work.crawl(&[&shop.url("/")]);
            assert_eq!(shelf(&work), [offer]);
        }
    }
}

#[test]
fn feeds_asks_a_shopify_shop_for_its_currency_and_stops_at_a_repeated_page() {
    let shop = Shop::start(|hit| match hit.path.split('?').next().unwrap() {
        "/meta.json" => api(&json!({"currency": "DKK"})),
        "/products.json" => {
            api(&json!({"products": [{"title": "Tea", "variants": [{"id": 1, "price": "9.00"}]}]}))
        }
        _ => Reply::status(404),
    });
    let work = Workdir::new("feeds", "");
    let asked = crawl(&work, &shop, &[&shop.url("/products.json?limit=1")]);
    assert_eq!(asked, ["/products.json?limit=1", "/meta.json", "/products.json?limit=1&page=2"]);
    assert_eq!(work.json(&["offers"])[0]["currency"], "DKK");
}

#[test]
fn nightly_reads_categories_data_and_terms_inside_its_register() {
    let (shop, set_day) = changing(|day, hit| match hit.path.as_str() {
        "/robots.txt" if day == 1 => Reply::text("User-agent: *\nDisallow: /"),
        "/se/" => links(["/se/koksknivar", "/se/kopvillkor", "/dk/", "/se/recept"]),
        "/se/kopvillkor" => Reply::html("<html><p>Alla priser anges inklusive moms.</p>"),
        "/se/koksknivar" => links(["/se/kniv", "/se/bryne"]),
        "/se/kniv" => Reply::product("Kniv", if day == 0 { "300.00" } else { "250.00" }),
        "/se/bryne" => versioned(hit, "1", Reply::html("<html><script>fetch('/api/product/7')</script>")),
        "/api/product/7" => api(&json!({"name": "Bryne", "price": format!("9{day}.00"), "currency": "SEK"})),
        _ => Reply::status(404),
    });
    let site = format!("[[site]]\nurl = \"{}\"\ndata = [\"/api/product/*\"]", shop.url("/se/"));
    let work = Workdir::new("nightly", &site);
    let asked = crawl(&work, &shop, &[]);
    assert_eq!(
        asked,
        ["/se/", "/se/kopvillkor", "/se/koksknivar", "/se/kniv", "/se/bryne", "/api/product/7"]
    );
    assert_eq!(shelf(&work), ["Bryne 90.00", "Kniv 300.00"]);
    assert!(work.json(&["offers"]).iter().all(|offer| offer["vat_included"] == true));

    set_day(1);
    assert_eq!(crawl(&work, &shop, &[]), [""; 0]);
    assert_eq!(shelf(&work), [""; 0]);
    set_day(2);
    crawl(&work, &shop, &[]);
    assert_eq!(shelf(&work), ["Bryne 92.00", "Kniv 250.00"]);
    assert_eq!(work.json(&["offers", "--history"]).len(), 4);
}

#[test]
fn a_check_round_asks_only_about_known_pages_with_validators() {
    let shop = Shop::with_products(3, |hit| {
        (hit.path == "/p/1").then(|| versioned(hit, "1", Reply::product("Cup", "5.00")))
    });
    let (work, url) = (Workdir::new("nightly", ""), shop.url("/"));
    work.crawl(&[&url]);
    let hour = jiff::Timestamp::now().as_second() / 3600;
    let hours = |from: i64, to: i64| format!("daily {:02}:00-{:02}:00", (hour + from) % 24, (hour + to) % 24);
    let windows = format!("windows = [\"{} check\", \"{}\"]", hours(23, 2), hours(6, 8));
    work.set_policy("nightly", &format!("[schedule]\nzone = \"UTC\"\n{windows}"));
    assert_eq!(crawl(&work, &shop, &[&url]), ["/p/1"]);
    assert_eq!((shop.hits().last().unwrap().status, shelf(&work).len()), (304, 3));
}

#[test]
fn a_price_loses_its_place_with_its_response_so_the_page_is_fetched_whole() {
    let shop = Shop::start(|hit| match hit.path.as_str() {
        "/cup" => versioned(hit, "1", Reply::product("Cup", "5.00")),
        _ => Reply::status(404),
    });
    let (work, url) = (Workdir::new("nightly", ""), shop.url("/cup"));
    work.crawl(&[&url]);
    work.set_policy("nightly", "[keep]\nresponses = \"1s\"");
    std::thread::sleep(std::time::Duration::from_millis(1100));
    work.crawl(&[&url]);
    work.set_policy("nightly", "");
    assert_eq!(shop.hits().last().unwrap().status, 200);
    assert_eq!(shelf(&work), ["Cup 5.00"]);
}

#[test]
fn rotation_continues_from_its_cursor_without_fetching_the_sitemap_again() {
    let shop = Shop::with_products(5, |_| None);
    let (work, url) = (Workdir::new("rotation", "[budget]\npages = 2"), shop.url("/"));
    assert_eq!(crawl(&work, &shop, &[&url]), ["/sitemap.xml", "/p/0", "/p/1"]);
    assert_eq!(crawl(&work, &shop, &[&url]), ["/p/2", "/p/3"]);
    assert_eq!(crawl(&work, &shop, &[&url]), ["/p/4"]);
    work.set_policy("rotation", &format!("{REVISIT_AT_ONCE}[budget]\npages = 2"));
    assert_eq!(crawl(&work, &shop, &[&url]), ["/sitemap.xml", "/p/0", "/p/1"]);
    assert_eq!(shelf(&work).len(), 5);
}

#[test]
fn rotation_makes_each_thumbnail_once_and_prefers_a_given_feed() {
    let shop = Shop::with_products(2, |hit| match hit.path.as_str() {
        "/p/0" => Some(pictured("Cup", "/cup.gif")),
        "/p/1" => Some(pictured("Jug", "/broken.gif")),
        "/cup.gif" => Some(Reply::ok("image/gif", GIF)),
        "/broken.gif" => Some(Reply::ok("image/gif", &b"GIF89a\xff\xff\xff\xff\0\0\0,"[..])),
        "/heureka" => Some(Reply::ok(
            "text/xml",
            "<SHOP><SHOPITEM><ITEM_ID>1</ITEM_ID><PRODUCTNAME>Hrnek</PRODUCTNAME><PRICE_VAT>99,90</PRICE_VAT>\
             </SHOPITEM></SHOP>",
        )),
        _ => None,
    });
    let (work, url) = (Workdir::new("rotation", REVISIT_AT_ONCE), shop.url("/"));
    assert_eq!(crawl(&work, &shop, &[&url]), ["/sitemap.xml", "/p/0", "/p/1", "/cup.gif", "/broken.gif"]);
    assert!(!crawl(&work, &shop, &[&url]).contains(&"/cup.gif".to_owned()));
    assert_eq!(work.run(&["export", "thumbnails", "-o", "out"]).code, 0);
    let id = work.json(&["offers", "--search", "Cup"])[0]["id"].as_str().unwrap().to_owned();
    assert!(std::fs::read(work.path().join(format!("out/{id}.jpg"))).unwrap().starts_with(b"\xff\xd8"));

    work.set_policy("rotation", &format!("[[site]]\nurl = \"{url}\"\nfeed = \"{url}heureka\""));
    assert_eq!(crawl(&work, &shop, &[]), ["/heureka"]);
    assert_eq!(shelf(&work), ["Hrnek 99.90"]);
}

#[test]
fn menus_follows_promising_links_from_a_map_and_reads_stored_pages_again() {
    let portal = Shop::serving(&[]);
    let on_portal = format!("http://www.tripadvisor.es:{}/carta", portal.port());
    let shop = Shop::serving(&[
        ("/", links(["/historia", "/foto.jpg", "/impressum", on_portal.as_str(), "/carta"])),
        (
            "/carta",
            Reply::html(format!("{MENU}<a href=\"/postres.pdf\">Postres</a><a href=\"/roto.pdf\">x</a>")),
        ),
        ("/historia", links(["/equipo"])),
        ("/equipo", links(["/carta-vieja"])),
        ("/roto.pdf", Reply::ok("application/pdf", "%PDF-1.4 broken")),
        (
            "/postres.pdf",
            Reply::ok(
                "application/pdf",
                pdf::sample::write(&[
                    (50.0, 800.0, 18.0, "Carta de postres"),
                    (50.0, 750.0, 12.0, "Flan casero 4,50 €"),
                    (50.0, 730.0, 12.0, "Tarta de queso 5,00 €"),
                    (50.0, 710.0, 12.0, "Arroz con leche 4,00 €"),
                ]),
            ),
        ),
    ]);
    let work = Workdir::new("menus", "");
    let map = json!({"elements": [{"type": "node", "id": 1, "tags": {"amenity": "bar", "website": shop.url("/")}}]});
    std::fs::write(work.path().join("map.json"), map.to_string()).unwrap();
    let pinned = format!("www.tripadvisor.es:{}", portal.site());
    let asked = crawl(&work, &shop, &["--sites", "map.json", "--resolve", &pinned]);
    assert_eq!(asked, ["/", "/carta", "/postres.pdf", "/roto.pdf", "/historia", "/equipo"]);
    assert!(portal.hits().is_empty());
    let offers = shelf(&work);
    assert!(offers.len() == 6 && offers.contains(&"Flan casero 4.50".to_owned()), "{offers:?}");

    work.set_policy("menus", &format!("[[site]]\nurl = \"{}\"\narea = \"Triana\"", shop.url("/")));
    assert_eq!(work.run(&["reextract"]).code, 0);
    assert!(work.json(&["offers"]).iter().all(|offer| offer["area"] == "Triana"));
    assert_eq!((shelf(&work), shop.hits().len()), (offers, asked.len() + 1));
}

#[test]
fn menus_starts_at_an_allowed_path_and_drops_a_page_that_turns_noindex() {
    let (shop, set_day) = changing(|day, hit| match (day, hit.path.as_str()) {
        (_, "/robots.txt") => Reply::text("User-agent: *\nDisallow: /\nAllow: /carta"),
        (1, _) => Reply::html(MENU).header("X-Robots-Tag", "testbot: noindex"),
        (3, _) => Reply::html(format!("<meta name=\"robots\" content=\"noindex\">{MENU}")),
        _ => Reply::html(MENU),
    });
    let work = Workdir::new("menus", "");
    for (day, dishes) in [3, 0, 3, 0].into_iter().enumerate() {
        set_day(day);
        assert_eq!(crawl(&work, &shop, &[&shop.url("/")]), ["/carta"]);
        assert_eq!(shelf(&work).len(), dishes, "{day}");
    }
    assert!(work.run(&["reextract"]).stderr.contains("No pages are stored"));
}

#[test]
fn weekly_looks_up_a_leaflet_follows_no_link_and_forgets_the_last_one() {
    let (shop, set_week) = changing(|week, hit| match hit.path.as_str() {
        "/tilbud" => Reply::html(
            r#"<html><div class="vare"><b>Brunost</b><i>49,90</i><img src="/ost.jpg"></div><a href="/mer">Mer</a>"#,
        ),
        "/butikker.xml" => {
            versioned(hit, "1", Reply::sitemap(["/butikk/1", "/butikk/2", "/om"].map(|path| hit.url(path))))
        }
        "/butikk/1" | "/butikk/2" => links([format!("/avis/{week}.pdf"), "/om".into()]),
        "/avis/0.pdf" | "/avis/1.pdf" => {
            let name = ["Kyllingfilet", "Laksefilet"][week];
            let pieces = [(40.0, 700.0, 14.0, name), (40.0, 645.0, 48.0, "89"), (95.0, 663.0, 22.0, "90")];
            Reply::ok("application/pdf", pdf::sample::write(&pieces))
        }
        _ => Reply::status(404),
    });
    let site = format!(
        r#"[[site]]
        url = "{0}/tilbud"
        chain = "Mat"
        selectors = {{ item = ".vare", name = "b", price = "i" }}
        lookup = {{ sitemap = "{0}/butikker.xml", stores = "{0}/butikk/*", leaflets = "{0}/avis/*.pdf" }}"#,
        shop.url("")
    );
    let work = Workdir::new("weekly", &site);
    assert_eq!(
        crawl(&work, &shop, &[]),
        ["/butikker.xml", "/tilbud", "/butikk/1", "/avis/0.pdf", "/butikk/2"]
    );
    assert_eq!(shelf(&work), ["Brunost 49.90", "Kyllingfilet 89.90"]);
    assert!(
        work.json(&["offers"]).iter().all(|offer| offer["chain"] == "Mat" && offer["image_url"].is_null())
    );
    set_week(1);
    assert_eq!(
        crawl(&work, &shop, &[]),
        ["/butikker.xml", "/tilbud", "/butikk/1", "/avis/1.pdf", "/butikk/2"]
    );
    assert_eq!(shelf(&work), ["Brunost 49.90", "Laksefilet 89.90"]);
}
