//! Corrections, exclusions and evidence.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use mannerly_tests::{Reply, Shop, Workdir};

use super::{GTIN, column, ok, shop_selling};

#[test]
fn a_correction_and_a_removal_survive_crawls_until_they_are_undone() {
    let (dir, shop) = (Workdir::new("nightly", ""), Shop::with_products(2, |_| None));
    dir.crawl(&[&shop.url("/")]);
    let ids = column(&dir, &["offers"], "id");
    assert_eq!(dir.run(&["correct", &ids[0], "price=cheap"]).code, 2);
    ok(&dir, &["correct", &ids[0], "price=7,50", "--reason", "complaint"]);
    ok(&dir, &["correct", &ids[0], "brand=Acme"]);
    ok(&dir, &["remove", &ids[1]]);
    dir.crawl(&[&shop.url("/")]);

    let offers = dir.json(&["offers"]);
    assert_eq!((offers.len(), &offers[0]["price"], &offers[0]["brand"]), (1, &"7.50".into(), &"Acme".into()));
    assert_eq!(column(&dir, &["offers", "--history"], "id"), [&*ids[0]]);
    assert_eq!(column(&dir, &["correct"], "action"), ["corrected", "removed"]);
    ok(&dir, &["correct", &ids[0], "--undo"]);
    ok(&dir, &["remove", &ids[1], "--undo"]);
    assert_eq!(column(&dir, &["offers"], "price"), ["9.90", "9.90"]);
}

#[test]
fn an_excluded_path_is_neither_requested_nor_shown() {
    let (dir, shop) = (Workdir::new("nightly", ""), Shop::with_products(2, |_| None));
    dir.crawl(&[&shop.url("/")]);
    ok(&dir, &["exclude", &shop.site(), "--path", &shop.url("/p/1"), "--reason", "asked"]);
    assert_eq!(column(&dir, &["offers"], "name"), ["Product 0"]);
    assert_eq!(column(&dir, &["exclude"], "reason"), ["asked"]);
    assert_eq!(column(&dir, &["status"], "exclusions"), [r#"["/p/1"]"#]);

    dir.crawl(&[&shop.url("/")]);
    let visits = |path: &str| shop.paths().iter().filter(|hit| *hit == path).count();
    assert_eq!((visits("/p/0"), visits("/p/1")), (2, 1));
    ok(&dir, &["exclude", &shop.site(), "--path", "/p/1", "--undo"]);
    assert_eq!(dir.json(&["offers"]).len(), 2);
}

#[test]
fn an_excluded_product_is_known_by_any_length_of_its_gtin() {
    let (dir, shop) = (Workdir::new("rotation", ""), shop_selling("Pen", GTIN, "2.00", "EUR"));
    dir.crawl(&[&shop.url("/")]);
    assert_eq!(dir.json(&["compare", GTIN]).len(), 1);
    ok(&dir, &["exclude", &shop.site(), "--product", &format!("0{GTIN}")]);
    assert!(dir.json(&["offers"]).is_empty() && dir.json(&["compare", GTIN]).is_empty());
}

#[test]
fn evidence_and_warc_hold_the_body_as_served() {
    let (dir, shop) = (Workdir::new("nightly", ""), shop_selling("Pen", GTIN, "2.00", "EUR"));
    dir.crawl(&[&shop.url("/")]);
    let served = super::agent().get(shop.url("/p/0")).call().unwrap().body_mut().read_to_string().unwrap();
    let id = column(&dir, &["offers"], "id").remove(0);
    assert_eq!(ok(&dir, &["evidence", &id, "--body"]).stdout, served);
    let response = ok(&dir, &["evidence", &id]).stdout;
    assert!(response.starts_with("HTTP/1.1 200") && response.ends_with(&served));

    ok(&dir, &["export", "warc", "-o", "all.warc.gz"]);
    let (mut warc, file) = (String::new(), std::fs::File::open(dir.path().join("all.warc.gz")).unwrap());
    flate2::read::MultiGzDecoder::new(file).read_to_string(&mut warc).unwrap();
    let mut records = Vec::new();
    let mut rest = warc.as_str();
    while let Some((head, after)) = rest.split_once("\r\n\r\n") {
        assert!(head.starts_with("WARC/1.1\r\n"));
        let (block, after) = after.split_at(head.rsplit_once("Content-Length: ").unwrap().1.parse().unwrap());
        records.push((head, block));
        rest = after.strip_prefix("\r\n\r\n").unwrap();
    }
    let target = format!("WARC-Target-URI: {}\r\n", shop.url("/p/0"));
    assert_eq!(records.iter().find(|(head, _)| head.contains(&target)).unwrap().1, response);
}

#[test]
fn a_thumbnail_is_exported_and_shown_until_its_site_opts_out() {
    let pixel =
        "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";
    let page = r#"<script type="application/ld+json">{"@type": "Product", "name": "Pen", "image": "/pen.png",
        "offers": {"@type": "Offer", "price": "2.00", "priceCurrency": "EUR"}}</script>"#;
    let shop = Shop::with_products(1, move |hit| match &*hit.path {
        "/p/0" => Some(Reply::html(page)),
        "/pen.png" => Some(Reply::ok("image/png", BASE64_STANDARD.decode(pixel).unwrap())),
        _ => None,
    });
    let dir = Workdir::new("rotation", "");
    dir.crawl(&[&shop.url("/")]);
    let id = column(&dir, &["offers"], "id").remove(0);
    ok(&dir, &["export", "thumbnails", "-o", "before"]);
    let jpeg = std::fs::read(dir.path().join(format!("before/{id}.jpg"))).unwrap();
    assert!(jpeg.starts_with(b"\xff\xd8"));
    let server = super::Server::start(&dir, &["serve"]);
    let shown = || super::agent().get(format!("{}/offers/{id}/thumbnail", server.console)).call().unwrap();
    assert_eq!(shown().body_mut().read_to_vec().unwrap(), jpeg);

    ok(&dir, &["opt-out", &shop.site()]);
    ok(&dir, &["export", "thumbnails", "-o", "after"]);
    assert_eq!(dir.path().join("after").read_dir().unwrap().count(), 0);
    assert!(shown().status().is_client_error());
}
