//! The console and the owners' form in a real browser, through to the next crawl.
//!
//! With `MANNERLY_SCREENSHOTS=DIR`, the pages are saved there at desktop and phone width.

mod feeds;
mod offers;
mod orders;
mod owners;
mod sessions;
mod sites;
mod webdriver;

use std::sync::atomic::{AtomicUsize, Ordering};

use mannerly_tests::{Reply, Shop, Workdir};

use super::{GTIN, Server, agent, ok, product_page, standing};
use webdriver::Browser;

const TOKEN: &str = "a-token-for-this-test";

/// A shop that every preset can crawl, with a policy that lists it under this name.
fn listed_shop(preset: &str, host: &str, shop: &Shop, extra: &str) -> (Workdir, String) {
    let path = if matches!(preset, "weekly" | "menus") { "/p/0" } else { "/" };
    let site = format!("[[site]]\nurl = 'http://{host}:{}{path}'\n{extra}", shop.port());
    let policy = format!("pace.block_interval = '20ms'\nrevisit = {{ after = '0s', per_day = 4 }}\n{site}");
    (Workdir::new(preset, &policy), format!("--resolve={host}:{}", shop.site()))
}

/// Fills in the owners' form on the open page, and sends it.
fn send_form(browser: &Browser, kind: &str, site: &str, url: &str) {
    browser.click(&format!("//input[@value = '{kind}']"));
    browser.fill("site", site);
    if !url.is_empty() {
        browser.fill("url", url);
    }
    browser.submit("//form//button");
}

/// Sends the owners' form without a browser, and gives the answer's status.
fn post_form(address: &str, sender: &str, [kind, site, text]: [&str; 3]) -> u16 {
    let request = agent().post(address).header("x-forwarded-for", sender);
    request.send_form([("kind", kind), ("site", site), ("text", text)]).unwrap().status().as_u16()
}

/// Crawls five shops three times: two sell the same kettle, one refuses, one throttles and one is plain.
fn crawl_sample_shops(dir: &Workdir) -> Vec<Shop> {
    let selling = |count, prices: [&'static str; 3]| {
        let visits = AtomicUsize::new(0);
        Shop::with_products(count, move |hit| {
            let price = || prices[visits.fetch_add(1, Ordering::Relaxed)];
            (hit.path == "/p/0").then(|| product_page("Steel kettle, 1.7 l", GTIN, price(), "EUR"))
        })
    };
    let failing =
        |reply: Reply| Shop::with_products(4, move |hit| (hit.path == "/p/3").then(|| reply.clone()));
    let shops = [
        ("kitchen.example", selling(9, ["49.90", "54.90", "44.50"])),
        ("hardware.example", selling(3, ["47.00"; 3])),
        ("books.example", failing(Reply::status(403).body("<h1>Automated access is not permitted</h1>"))),
        ("garden.example", failing(Reply::status(429).header("Retry-After", "86400"))),
        ("tea.example", Shop::with_products(2, |_| None)),
    ];
    let mut args = Vec::new();
    for (name, shop) in &shops {
        args.extend([format!("--resolve={name}:{}", shop.site()), format!("http://{name}:{}/", shop.port())]);
    }
    for _ in 0..3 {
        dir.crawl(&Vec::from_iter(args.iter().map(String::as_str)));
    }
    shops.into_iter().map(|(_, shop)| shop).collect()
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn an_operator_and_a_shop_owner_do_their_work_in_a_browser() {
    let dir = Workdir::new("nightly", "pace.interval = '100ms'\nbudget.requests = 40");
    let _shops = crawl_sample_shops(&dir);
    ok(&dir, &["exclude", "kitchen.example", "--path", "/outlet/", "--reason", "Asked by email"]);
    let server = Server::start(&dir, &["serve", "--token", TOKEN]);
    let browser = Browser::start(&dir);

    browser.open(&server.owners);
    browser.look("owners");
    browser.fill("text", "Please stop reading our prices.");
    send_form(&browser, "opt_out", "www.tea.example", "");
    assert_eq!(standing(&dir, "tea.example"), "suspended");
    browser.look("received");

    browser.open(&server.console);
    browser.look("sign-in");
    browser.fill("token", TOKEN);
    browser.follow("Sign in", "kitchen.example");
    browser.look("sites");
    browser.follow("Review", "Automated access is not permitted");
    browser.look("review");
    browser.follow("Release", "Released books.example");
    assert_eq!(standing(&dir, "books.example"), "due");
    browser.follow("Confirm the opt-out", "tea.example has opted out");

    browser.follow("Offers", "Steel kettle");
    browser.look("offers");
    browser.fill("q", "kettle");
    browser.fill("site", "kitchen.example");
    browser.click("//button[. = 'Search']");
    browser.element("//tbody[count(tr) = 1]");
    browser.follow("Steel kettle, 1.7 l", "54.90 EUR");
    browser.look("offer");
    browser.follow("Show the evidence", r#""price":"44.50""#);
    assert!(
        browser.evaluate("document.title").as_str().unwrap().starts_with("Receipt"),
        "the shop's script ran"
    );
    browser.look("evidence");

    browser.follow("kitchen.example", "The gap before each request");
    browser.element("//span[starts-with(., 'shortest')]");
    browser.look("site");
    browser.follow("Opt out", "kitchen.example has opted out");
    assert!(dir.json(&["offers", "kitchen.example"]).is_empty());
    browser.follow("Exclusions", "Asked by email");
    browser.look("exclusions");
}
