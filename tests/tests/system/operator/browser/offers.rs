//! The Offers screens.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use jiff::ToSpan;
use mannerly_extract::pdf::sample;
use mannerly_tests::{Reply, Shop, Workdir};
use serde_json::json;

use super::Browser;
use crate::operator::{GTIN, Server, agent, column, ok, shop_selling};

/// A shop that serves its first pages, and its second once the switch is set.
fn changing(pages: impl Fn(bool, &str) -> Option<Reply> + Send + Sync + 'static) -> (Shop, impl Fn()) {
    let is_later = Arc::new(AtomicBool::new(false));
    let switch = is_later.clone();
    let shop = Shop::start(move |hit| {
        pages(is_later.load(Ordering::Relaxed), &hit.path).unwrap_or(Reply::status(404))
    });
    (shop, move || switch.store(true, Ordering::Relaxed))
}

fn correct(browser: &Browser, field: &str, value: &str, reason: &str) {
    browser.click(&format!("//option[@value = '{field}']"));
    browser.fill("value", value);
    browser.fill("reason", reason);
    browser.submit("//button[. = 'Correct']");
}

fn weekly_offers(dir: &Workdir, browser: &Browser) {
    let day = |from_today: i32| {
        jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date() + from_today.days()
    };
    let (shop, next_week) = changing(move |is_later, path| {
        let days = |from, to| {
            format!("<p>Gjelder {}-{}", day(from).strftime("%d.%m.%Y"), day(to).strftime("%d.%m.%Y"))
        };
        let offers = [
            ("Brunost", if is_later { "59,90" } else { "49,90" }, days(-2, if is_later { 9 } else { 2 })),
            ("Kaffe", "Medlemspris 29,90", days(-2, 2)),
            ("Pizza", "3 for 2", days(-2, 2)),
            ("Laks", "199,00 pr kg", days(-2, 2)),
            ("Brus", "19,90 + pant", days(-2, 2)),
            ("Ribbe", "89,90", days(-9, -3)),
            ("Torsk", "79,90", days(3, 9)),
        ];
        let cards =
            offers.map(|(name, deal, days)| format!("<div class=vare><h3>{name}</h3><p>{deal}{days}</div>"));
        (path == "/tilbud").then(|| Reply::html(format!("<html><h1>Ukens tilbud</h1>{}", cards.concat())))
    });
    dir.set_policy("weekly", &format!("[[site]]\nurl = '{}'\ncurrency = 'NOK'", shop.url("/tilbud")));
    dir.crawl(&[]);
    let server = Server::start(dir, &["serve"]);
    browser.open(&format!("{}/offers?site={}", server.console, shop.site()));
    for deal in ["5 offers", "29.90 NOK for members", "3 for 2", "199.00 NOK per kg", "plus deposit"] {
        browser.expect(deal);
    }
    assert!(!browser.text().contains("Ribbe"));
    browser.follow("Also show 2 offers for other days", "not current: upcoming");
    browser.look("offers-weekly");
    browser.follow("Ribbe", "not current: its last day has passed");
    browser.expect(&format!("{} to {}", day(-9), day(-3)));

    browser.follow("Offers", "Brunost");
    browser.follow("Brunost", "49.90 NOK");
    correct(browser, "price", "39,90 kr", "Misread");
    browser.expect("corrected: price");
    next_week();
    dir.crawl(&[]);
    browser.follow("Offers", "59.90 NOK");
    browser.follow("Brunost", "This ended with its week");
}

fn menu(dir: &Workdir, browser: &Browser) {
    let (shop, next_visit) = changing(|is_later, path| {
        let first = if is_later { "" } else { "<p>Vino de la casa 3,00 €" };
        let page = format!(
            "<html><h1>Carta</h1><h2>Tapas</h2><p>Tortilla 6,20 €<p>Croquetas media ración 5,00 € ración 9,00 €
             <h2>Arroces</h2><p>Paella desde 45 €<p>Arroz negro 18,00 €<h2>Bebidas</h2>{first}<p>Vino de la casa 12,00 €"
        );
        (path == "/carta").then(|| Reply::html(page))
    });
    dir.set_policy("menus", "revisit.after = '0s'");
    dir.crawl(&[&shop.url("/carta")]);
    let server = Server::start(dir, &["serve"]);
    browser.open(&format!("{}/offers?site={}", server.console, shop.site()));
    let text = browser.text();
    let order = [
        "Tapas",
        "Tortilla",
        "media ración",
        "Arroces",
        "Paella",
        "from 45.00 EUR",
        "Arroz negro",
        "Bebidas",
    ];
    assert!(order.map(|part| text.find(part).expect(&text)).is_sorted(), "{text}");
    browser.look("offers-menu");
    next_visit();
    dir.crawl(&[&shop.url("/carta")]);
    assert_eq!(column(dir, &["offers", "--search", "vino"], "price"), ["12.00"]);
    let earlier = column(dir, &["offers", "--history", "--search", "vino"], "previous_price");
    assert!(earlier.len() > 1 && earlier.iter().all(|price| price == "null"), "{earlier:?}");
}

fn search(dir: &Workdir, browser: &Browser) {
    let (shop, next_visit) = changing(|is_later, path| {
        let item = |n| {
            format!(
                "<SHOPITEM><ITEM_ID>{n}</ITEM_ID><PRODUCTNAME>Čaj {n}</PRODUCTNAME><PRICE_VAT>{n}</PRICE_VAT></SHOPITEM>"
            )
        };
        let items: String = (1..=if is_later { 110 } else { 111 }).map(item).collect();
        (path == "/feed.xml").then(|| Reply::ok("application/xml", format!("<SHOP>{items}</SHOP>")))
    });
    let site =
        format!("[[site]]\nurl = '{}'\nfeed = '{}'\ncurrency = 'CZK'", shop.url("/"), shop.url("/feed.xml"));
    dir.set_policy("shops", &format!("revisit.after = '0s'\n{site}"));
    dir.crawl(&[]);
    next_visit();
    dir.crawl(&[]);
    let server = Server::start(dir, &["serve"]);
    browser.open(&format!("{}/offers", server.console));
    browser.fill("q", "caj");
    browser.click("//option[@value = '-price']");
    browser.follow("Search", "110 offers, of which these are 1 to 50");
    let first = || browser.evaluate("document.querySelector('.lead a').innerText");
    assert_eq!(first(), "Čaj 110");
    browser.follow("Next page", "51 to 100");
    browser.follow("Next page", "101 to 110");
    browser.follow("Previous page", "51 to 100");
    assert_eq!(first(), "Čaj 60");
    browser.click("//input[@name = 'all']");
    browser.follow("Search", "not current: delisted");
    assert_eq!(first(), "Čaj 111");
}

fn corrections(dir: &Workdir, browser: &Browser) {
    let shops =
        [shop_selling("Kettle", GTIN, "20.00", "EUR"), shop_selling("Vattenkokare", GTIN, "190", "SEK")];
    dir.set_policy("nightly", "");
    dir.crawl(&[&shops[0].url("/"), &shops[1].url("/")]);
    std::fs::write(dir.path().join("rates.csv"), "Date,SEK\n2026-03-02,10").unwrap();
    let server = Server::start(dir, &["serve", "--rates", "rates.csv"]);
    browser.open(&format!("{}/offers?q=kettle", server.console));
    browser.follow("Kettle", "19.00 EUR");
    browser.expect("at the rates of 2026-03-02");
    correct(browser, "price", "cheap", "Asked by email");
    browser.expect("cannot be the price");
    let typed = "[...document.querySelectorAll('[aria-invalid], [name=reason]')].map(field => field.value)";
    assert_eq!(browser.evaluate(typed), json!(["cheap", "Asked by email"]));
    browser.look("offer-refused");
    correct(browser, "price", "18,50 €", "Asked by email");
    correct(browser, "availability", "out of stock", "Sold out in the shop");
    browser.follow("Remove", "it was removed");
    browser.look("offer-corrected");
    // The form is sent twice, as a double click does.
    let form = browser.evaluate("[...new FormData(document.querySelector('[value=removal]').form)]");
    let pairs: Vec<(String, String)> = serde_json::from_value(form).unwrap();
    let pairs = pairs.into_iter().chain([("field".into(), "removal".into())]);
    assert_eq!(
        agent().post(format!("{}/actions/undo", server.console)).send_form(pairs).unwrap().status(),
        303
    );
    browser.follow("Undo", "corrected: availability, price");
    ["18.50 EUR", "Asked by email", "Sold out in the shop"].into_iter().for_each(|text| browser.expect(text));
    browser.submit("//button[@value = 'availability']");
    browser.expect("corrected: price");

    ok(dir, &["exclude", &shops[1].site(), "--product", GTIN]);
    browser.follow("Exclusions", "Vattenkokare");
    browser.look("exclusions-named");
    browser.follow("Kettle", "The shop says: 20.00");
}

fn evidence(dir: &Workdir, browser: &Browser) {
    let padding = "<p>Lorem ipsum".repeat(25_000);
    let page = format!("<html><h1>Carta</h1><!--{padding}--><p>Jamón ibérico 21,50 €<p>Piña 4,00 €")
        .replace('€', "EUR");
    let latin: Vec<u8> = page.chars().map(|letter| u8::try_from(letter).unwrap()).collect();
    let pdf =
        sample::write(&[(40.0, 700.0, 12.0, "Gazpacho 7,50 €"), (40.0, 680.0, 12.0, "Salmorejo 8,50 €")]);
    let shops =
        [Reply::ok("text/html; charset=iso-8859-1", latin), Reply::ok("application/pdf", pdf.clone())]
            .map(|reply| Shop::serving(&[("/carta", reply)]));
    dir.set_policy("menus", "keep.responses = '30d'");
    dir.crawl(&[&shops[0].url("/carta"), &shops[1].url("/carta")]);
    let server = Server::start(dir, &["serve"]);
    for (name, price) in [("Jamón ibérico", "21,50"), ("Salmorejo", "8,50")] {
        browser.open(&format!("{}/offers?q={name}", server.console));
        browser.follow(name, "EUR");
        browser.follow("Show the evidence", &format!("{name} {price}"));
        assert_eq!(browser.evaluate("document.querySelector('mark').innerText"), price);
    }
    browser.look("evidence-pdf");
    let link = browser.evaluate("document.querySelector('[href$=download]').href");
    let mut file = agent().get(link.as_str().unwrap()).call().unwrap();
    assert!(file.headers()["content-disposition"].to_str().unwrap().starts_with("attachment"));
    assert_eq!(file.body_mut().read_to_vec().unwrap(), pdf);
}

on_both_databases! {
    #[ignore = "needs chromium and chromedriver"]
    fn an_operator_reads_searches_and_corrects_offers(new) {
        let browser = Browser::start(&Workdir::new("nightly", ""));
        // They share the browser, which is slow to start, but one that fails does not hide the others.
        let passed = [weekly_offers, menu, search, corrections, evidence]
            .map(|part| std::panic::catch_unwind(|| part(&new("nightly", ""), &browser)).is_ok());
        assert_eq!(passed, [true; 5]);
    }
}
