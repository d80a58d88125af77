//! One product, one offer, however many addresses it has.

use mannerly_tests::{Reply, Shop, Workdir};

use super::*;
use crate::discovering::{changing, shelf};

fn product_requests(shop: &Shop, is_product: impl Fn(&str) -> bool) -> usize {
    shop.paths().iter().filter(|path| is_product(path)).count()
}

fn ids(work: &Workdir) -> Vec<String> {
    work.json(&["offers"]).iter().map(|offer| offer["id"].to_string()).collect()
}

/// Five products, each under two categories, and one under a brand too.
pub fn shop_with_categories() -> Shop {
    let own = |number| format!("/index.php?route=product&product_id={number}");
    Shop::start(move |hit| {
        let list = |extra: &str| tiles(0..5, |number| own(number) + extra);
        let number = hit.path.split("product_id=").nth(1).and_then(|rest| rest[..1].parse().ok());
        match (hit.path.as_str(), number) {
            ("/", _) => page("Welcome", "", "<a href=/sale>Sale</a><a href=/brand>Brand</a>"),
            ("/all", _) => page("All", "", &(list("&path=1") + "<a href=/all?sort=price>Cheapest first</a>")),
            ("/sale", _) => page("Sale", "", &list("&path=2")),
            ("/brand", _) => page("Brand", "", &tiles([2], |number| own(number) + "&manufacturer_id=8")),
            (_, Some(number)) => {
                let acting = "<a href='/?action=yith-woocompare-add-product'>Compare</a><a href=/reviews/add/>Review</a>";
                let translation = format!("<link rel=alternate hreflang=de href=/de/{number}>");
                product(number, &format!("<link rel=canonical href='{}'>{translation}", own(number)), acting)
            }
            _ => Reply::status(404),
        }
    })
}

#[test]
fn category_and_brand_parameters_cost_one_request_each() {
    let (shop, work) = (shop_with_categories(), Workdir::new("shops", ""));
    work.crawl(&[&shop.url("/")]);
    assert_eq!(shelf(&work), every_product());
    assert!(work.json(&["offers"]).iter().all(|offer| offer["url"].to_string().matches('&').count() == 1));
    assert_eq!(product_requests(&shop, |path| path.contains("product_id")), 5 + 2);
    work.crawl(&[&shop.url("/")]);
    assert_eq!(product_requests(&shop, |path| path.contains("product_id")), 7 + 5);
    assert_eq!(product_requests(&shop, |path| path.contains("add") || path.contains("sort")), 0);
}

#[test]
fn a_copy_takes_over_when_the_original_is_gone() {
    let (shop, set_day) = changing(|day, hit| match (hit.path.as_str(), named(&hit.path)) {
        ("/", _) => page("Welcome", "", "<a href=/a/mug>Mug</a><a href=/sale/mug>Mug</a>"),
        ("/a/mug", _) if day > 0 => Reply::status(404),
        (_, Some(number)) => product(number, "<link rel=canonical href=/mug>", ""),
        _ => Reply::status(404),
    });
    let work = Workdir::new("shops", "");
    work.crawl(&[&shop.url("/")]);
    let before = ids(&work);
    set_day(1);
    work.crawl(&[&shop.url("/")]);
    assert_eq!((before.len(), ids(&work)), (1, before));
}

#[test]
fn translations_are_read_once() {
    for declares_them in [true, false] {
        let shop = Shop::start(move |hit| {
            let alternates = |number: usize| {
                let link =
                    |code| format!("<link rel=alternate hreflang={code} href=/{code}{}>", address(number));
                if declares_them { link("en") + &link("de") } else { String::new() }
            };
            match named(&hit.path) {
                _ if hit.path == "/sitemap.xml" => Reply::sitemap(
                    (0..5).flat_map(|number| ["/en", "/de"].map(|code| hit.url(code) + &address(number))),
                ),
                Some(number) if hit.path.starts_with("/en") => product(number, &alternates(number), ""),
                Some(number) => {
                    let body =
                        format!("<p>Artikelnummer: S-10{number}<p class=price>{} €", PRODUCTS[number].1);
                    page(&format!("Stahlware {number}"), &alternates(number), &body)
                }
                None => Reply::status(404),
            }
        });
        let work = Workdir::new("shops", "");
        for _ in 0..2 {
            work.crawl(&[&shop.url("/")]);
        }
        assert_eq!(shelf(&work), every_product());
        assert_eq!(
            product_requests(&shop, |path| path.starts_with("/de")),
            if declares_them { 0 } else { 5 }
        );
    }
}

#[test]
fn different_products_stay_apart_under_one_name_or_one_wrong_canonical_link() {
    let shop = Shop::start(|hit| {
        let shirt =
            |price| page("Shirt", "<link rel=canonical href=/all>", &format!("<p class=price>{price} €"));
        match hit.path.as_str() {
            "/" => page("Welcome", "", "<a href=/red>a</a><a href=/blue>b</a><a href=/blue?size=xl>c</a>"),
            "/red" | "/blue" => shirt("10.00"),
            "/blue?size=xl" => shirt("12.00"),
            _ => Reply::status(404),
        }
    });
    let work = Workdir::new("shops", "");
    work.crawl(&[&shop.url("/")]);
    assert_eq!(shelf(&work), ["Shirt 10.00", "Shirt 10.00", "Shirt 12.00"]);
}

#[test]
fn a_list_that_pages_in_a_named_order_is_read_to_its_end() {
    let shop = Shop::start(|hit| {
        let number =
            hit.path.strip_prefix("/all?order=name&page=").map_or(0, |number| number.parse().unwrap());
        let next = if number < 4 {
            format!("<a href='/all?order=name&page={}'>Next</a>", number + 1)
        } else {
            "".into()
        };
        if hit.path.starts_with("/all") {
            page("All", "", &(tiles([number], address) + &next))
        } else {
            linked_shop(&hit.path)
        }
    });
    let work = Workdir::new("shops", "");
    work.crawl(&[&shop.url("/")]);
    assert_eq!(shelf(&work), every_product());
}

#[test]
fn links_that_add_to_their_own_address_come_to_an_end() {
    for more in ["selected_facets=rating:4", "only=new", "nest/more/"] {
        let shop = Shop::start(move |hit| {
            let join = if more.ends_with('/') {
                "/"
            } else if hit.path.contains('?') {
                "&"
            } else {
                "?"
            };
            let link = format!("<a href='{}{join}{more}'>More</a>", hit.path.trim_end_matches('/'));
            if hit.path.starts_with("/all") {
                page("All", "", &(tiles(0..5, address) + &link))
            } else {
                linked_shop(&hit.path)
            }
        });
        let work = Workdir::new("shops", "find.probe = false\nbudget.pages = 50");
        work.crawl(&[&shop.url("/")]);
        assert_eq!(shelf(&work), every_product());
        assert!(product_requests(&shop, |path| path.starts_with("/all")) <= 3, "{:?}", shop.paths());
    }
}
