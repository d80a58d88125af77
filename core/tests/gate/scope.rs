//! What may be requested at all. These are pure decisions: nothing is sent anywhere.

use mannerly_core::*;

use crate::crawler::*;
use crate::policies::*;

#[test]
fn cart_login_and_account_paths_are_excluded_by_whole_segment() {
    let mut bot = Crawler::new(plain());
    let excluded = "/cart /kurv/ /sv/kassa /kosik?x=1 /es/carrito/1 /Warenkorb /cart.js /login.php;s=1 \
        /ko%C5%A1%C3%ADk /%63art /my-account/orders /catalog/product_compare/add/product/7/ /tea_7/reviews/add/ \
        /tea_7/reviews/3/vote/ /compare/remove/7";
    for path in excluded.split(' ') {
        assert_eq!(bot.get(&format!("a.dk{path}")), Err(Denial::ExcludedPath), "{path}");
    }
    assert!(bot.hits.is_empty());
    for path in [
        "/cartridges",
        "/go-cart",
        "/kurve/flet",
        "/p?q=cart",
        "/recept/kladdkaka",
        "/tea/reviews/",
        "/reviews/add-ons",
        "/add/reviews",
    ] {
        assert_eq!(bot.get(&format!("a.dk{path}")), USABLE, "{path}");
    }
}

#[test]
fn queries_that_act_are_excluded() {
    let mut bot = Crawler::new(plain());
    for query in [
        "add-to-cart=12",
        "a=1&add_to_cart=2",
        "controller=cart",
        "route=checkout/cart",
        "route=checkout%2Fcart",
        "action=yith-woocompare-add-product&id=7",
        "route=product/compare.add",
        "add_to_compare=7",
    ] {
        assert_eq!(bot.get(&format!("a.dk/p?{query}")), Err(Denial::ExcludedPath), "{query}");
    }
    for query in
        ["page=2", "page=add-ons", "action=address", "controller=product&id=1", "route=product/product"]
    {
        assert_eq!(bot.get(&format!("a.dk/p?{query}")), USABLE, "{query}");
    }
    assert_eq!(bot.get_with("a.dk/buy", redirect("a.dk/?add-to-cart=1")), Err(Denial::ExcludedPath));
}

#[test]
fn prescription_and_patient_paths_can_be_excluded() {
    let mut bot = Crawler::at("2026-01-05 22:00+01", nightly());
    for url in ["a.se/recept/1", "a.se/sv/patient", "a.se/prescriptions"] {
        assert_eq!(bot.get(url), Err(Denial::ExcludedPath), "{url}");
    }
}

#[test]
fn a_url_that_a_server_could_read_as_another_is_denied() {
    let mut bot = Crawler::new(plain());
    for url in
        ["a.dk/x/../cart", "a.dk/x/%2e%2E/y", "a.dk/a b", "a.dk/a\r\nHost: b", "a.dk/a#b", "WWW.a.dk/1"]
    {
        assert_eq!(bot.get(url), Err(Denial::BadUrl), "{url}");
    }
    let elsewhere = Request::new("a.dk", Url::parse("https://nota.dk/").unwrap());
    assert!(matches!(bot.gate.ask(bot.now(), &elsewhere), Decision::Deny(Denial::BadUrl)));
}

#[test]
fn standing_exclusions_cover_paths_and_take_effect_at_once() {
    let mut policy = plain();
    policy.set_excluded("/search /*.zip$").unwrap();
    let mut bot = Crawler::new(policy);
    assert_eq!(bot.get("a.dk/p/1"), USABLE);
    bot.terms("a.dk").excluded = "/p/1$ cdn.net/a/";
    let terms = bot.terms("a.dk").clone();
    bot.gate.set_terms(bot.now(), "a.dk", &terms).unwrap();
    for url in ["a.dk/search?q=1", "a.dk/all.zip", "a.dk/p/1", "www.a.dk/p/1", "cdn.net/a/1"] {
        assert_eq!(bot.get(of(Kind::Page, url).paid_by("a.dk")), Err(Denial::Excluded), "{url}");
    }
    assert_eq!((bot.get("a.dk/p/12"), bot.get("b.dk/p/1")), (USABLE, USABLE));
}

#[test]
fn nothing_off_the_list_is_requested_even_by_redirect() {
    let mut bot = Crawler::new(with(|limits| limits.listed_only = true));
    bot.terms("a.no").listed = "www.a.no/offers$ files.net/a/*.pdf$";
    assert_eq!(bot.get("www.a.no/offers"), USABLE);
    assert_eq!(bot.get(of(Kind::Document, "files.net/a/42.pdf").paid_by("a.no")), USABLE);
    for url in ["www.a.no/offers/2", "a.no/offers", "b.no/offers"] {
        assert_eq!(bot.get(url), Err(Denial::NotListed), "{url}");
        assert_eq!(bot.get_with("www.a.no/offers", redirect(url)), Err(Denial::NotListed), "{url}");
    }
}

#[test]
fn only_the_permitted_kinds_are_requested() {
    assert_eq!(Crawler::new(feeds()).get("a.dk/product"), Err(Denial::KindNotPermitted));
    let mut bot = Crawler::new(menus());
    for get in [of(Kind::Image, "a.es/1"), "a.es/dish.JPG?w=1".into(), "a.es/tour.mp4".into()] {
        assert_eq!(bot.get(get), Err(Denial::KindNotPermitted));
    }
    assert_eq!(
        bot.get_with("a.es/1", text("x").header("Content-Type", "image/png")),
        failed(Cause::WrongType)
    );
    assert_eq!(bot.get_with("a.es/2", text("%PDF").header("Content-Type", "application/pdf")), USABLE);
}

#[test]
fn links_are_followed_to_a_depth() {
    let mut bot = Crawler::new(menus());
    assert_eq!(bot.get(of(Kind::Page, "a.es/1").depth(2)), USABLE);
    assert_eq!(bot.get(of(Kind::Page, "a.es/2").depth(3)), Err(Denial::TooDeep));
}

#[test]
fn some_hosts_are_never_visited() {
    let mut bot = Crawler::new(menus());
    for url in ["www.tripadvisor.es/1", "tripadvisor.com/1", "es.glovoapp.com/1"] {
        assert_eq!(bot.get(url), Err(Denial::NeverHost), "{url}");
    }
    assert_eq!(bot.get_with("a.es/1", redirect("glovoapp.com/a")), Err(Denial::NeverHost));
    assert_eq!(bot.get("tripadvisor.a.es/1"), USABLE);
}

#[test]
fn private_addresses_are_denied_unless_allowed() {
    let private = "127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 \
        ::1 :: fe80::1 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::";
    for address in private.split(' ') {
        let mut bot = Crawler::new(plain());
        bot.addresses.insert("b.dk".into(), address.parse().unwrap());
        assert_eq!(bot.get_with("a.dk/1", redirect("b.dk/1")), Err(Denial::PrivateAddress), "{address}");
        bot.gate.danger_allow_private();
        assert_eq!(bot.get("a.dk/1"), USABLE);
    }
}

#[test]
fn the_address_is_asked_for_last() {
    let mut bot = Crawler::new(plain());
    assert!(matches!(bot.ask_once("a.dk/1", false), Decision::Admit));
    bot.admit("a.dk").unwrap();
    assert!(matches!(bot.ask_once("a.dk/cart", false), Decision::Deny(_)));
    assert!(matches!(bot.ask_once("a.dk/1", false), Decision::Wait(_)));
    bot.sleep(MINUTE);
    assert!(matches!(bot.ask_once("a.dk/1", false), Decision::Resolve));
}

#[test]
fn a_probe_follows_a_redirect_only_to_what_may_be_a_feed() {
    let mut bot = Crawler::new(plain());
    for page in ["a.dk/", "a.dk/product/google-pixel/", "a.dk/search?q=feed.xml"] {
        let probe = bot.get_with(of(Kind::Probe, "a.dk/google.xml"), redirect(page));
        assert_eq!(probe, Err(Denial::KindNotPermitted), "{page}");
    }
    for feed in ["www.a.dk/google.xml", "a.dk/da/products.json?page=1", "a.dk/wp-json/wc/store/v1/products/"]
    {
        assert_eq!(bot.get_with(of(Kind::Probe, "a.dk/google.xml"), redirect(feed)), USABLE, "{feed}");
    }
}

#[test]
fn only_an_address_in_brackets_may_hold_a_colon() {
    for url in ["https://a.dk::443/", "https://a]b.dk/", "https://[a.dk]/", "https://[::1/"] {
        assert_eq!(Url::parse(url), None, "{url}");
    }
    assert_eq!(Url::parse("http://[::1]:81/").map(|url| (url.host(), url.port())), Some(("[::1]", 81)));
}
