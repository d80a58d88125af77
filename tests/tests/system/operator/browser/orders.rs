//! What the operator's buttons report, and whether the next crawl agrees.

use mannerly_tests::{Reply, Shop};

use super::{Browser, listed_shop, post_form, send_form};
use crate::operator::{Server, column, standing};

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_hold_and_a_request_to_opt_out_are_each_seen_and_answered() {
    let refusal = Reply::status(403).body("No robots, please");
    let shop = Shop::with_products(2, move |hit| (hit.path == "/p/1").then(|| refusal.clone()));
    let (dir, resolve) = listed_shop("nightly", "shop.example", &shop, "");
    let requests_in_crawl = || {
        let before = shop.hits().len();
        dir.crawl(&[&resolve]);
        shop.hits().len() - before
    };
    requests_in_crawl();
    let (server, browser) = (Server::start(&dir, &["serve"]), Browser::start(&dir));
    let site_page = format!("{}/site?name=shop.example&still=true", server.console);
    let ask = |text| assert_eq!(post_form(&server.owners, "", ["opt_out", "shop.example", text]), 200);
    ask("Leave us out");
    for page in [&site_page, &format!("{}/review", server.console)] {
        browser.open(page);
        ["Leave us out", "HTTP 403", "No robots, please"]
            .into_iter()
            .for_each(|evidence| browser.expect(evidence));
        browser.look(if *page == site_page { "site-held" } else { "review-held" });
    }
    assert!(column(&dir, &["status"], "why")[0].contains("HTTP 403"));
    assert!(column(&dir, &["review"], "evidence")[0].contains("No robots, please"));
    browser.follow("Release", "Released shop.example");
    browser.expect_warning("It gets no requests");
    assert_eq!(requests_in_crawl(), 0);
    browser.follow("Confirm the opt-out", "shop.example has opted out");

    browser.open(&site_page);
    ask("We mean it");
    browser.follow("Opt in again", "a new request to opt shop.example out is waiting");
    browser.look("conflict");
    assert_eq!((requests_in_crawl(), column(&dir, &["review"], "text")), (0, vec!["We mean it".into()]));
    browser.follow("Review", "We mean it");
    browser.follow("Confirm the opt-out", "has opted out");

    browser.open(&site_page);
    browser.follow("Erase…", "deletes 1 offer");
    browser.look("erase");
    browser.follow("Cancel", "next visit");
    browser.follow("Opt in again", "It is due for a visit now");
    assert_eq!(column(&dir, &["offers"], "name"), ["Product 0"]);
    browser.follow("Opt out and erase…", "cannot be undone");
    assert_eq!(standing(&dir, "shop.example"), "due");
    browser.follow("Erase for good", "Erased 1 offer");
    browser.follow("Opt in again", "has opted in again");
    assert!(dir.json(&["offers"]).is_empty() && requests_in_crawl() > 0);
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn an_offer_is_found_and_excluded_by_a_link_as_people_copy_it() {
    let shop = Shop::with_products(3, |_| None);
    let (dir, resolve) = listed_shop("nightly", "grøn.example", &shop, "");
    dir.crawl(&[&resolve]);
    let (server, browser) = (Server::start(&dir, &["serve"]), Browser::start(&dir));
    let link = "www.grøn.example/p/1?utm_source=newsletter";
    browser.open(&server.owners);
    send_form(&browser, "correction", "grøn.example", link);
    browser.expect("about grøn.example");
    browser.open(&server.console);
    browser.fill("name", "GRØN");
    browser.follow("Find", "grøn.example");
    browser.follow("Review", "grøn.example reports a wrong entry");
    browser.follow("Find the offer", "Product 1");
    assert!(!["Product 0", "xn--"].iter().any(|text| browser.text().contains(text)));
    assert_eq!(browser.evaluate("document.querySelector('[name=site]').value"), "grøn.example");

    browser.follow("Exclusions", "Excluded paths");
    let exclude = |site, kind, value| {
        browser.fill("site", site);
        browser.click(&format!("//option[@value = '{kind}']"));
        browser.fill("value", value);
        browser.submit("//button[. = 'Exclude']");
    };
    exclude("gron.example", "path", "/p/0");
    browser.expect_warning("check its spelling. Did you mean grøn.example?");
    browser.look("exclusions-misspelt");
    browser.follow("Lift", "is lifted");
    exclude("grøn.example", "product", "no-such-sku");
    browser.expect_warning("nothing is hidden yet");
    exclude("grøn.example", "product", link);
    browser.expect("which hides 1 offer.");
    exclude("grøn.example", "path", "grøn.example/p/2?utm_source=newsletter");
    browser.expect("which hides 1 offer.");
    dir.crawl(&[&resolve]);
    assert_eq!(column(&dir, &["offers"], "name"), ["Product 0"]);
    assert_eq!(shop.paths().iter().filter(|path| *path == "/p/2").count(), 1);
    assert_eq!(dir.json(&["status"]).len(), 1);
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_long_queue_has_pages_and_answered_messages_can_be_looked_up() {
    let shop = Shop::with_products(1, |_| None);
    let (dir, _) = listed_shop("rotation", "shop.example", &shop, "");
    let (server, browser) = (Server::start(&dir, &["serve"]), Browser::start(&dir));
    for n in 1..=55 {
        let message = ["correction", "shop.example", &format!("Complaint {n}.")];
        assert_eq!(post_form(&server.owners, &format!("192.0.2.{n}"), message), 200);
    }
    browser.open(&format!("{}/review", server.console));
    browser.expect("55 messages");
    browser.follow("Next page", "Complaint 55.");
    browser.follow("Mark as dealt with", "Complaint 55.");
    browser.follow("Dismiss", "53 messages");
    browser.look("review-page-2");
    browser.follow("Answered messages", "Complaint 52.");
    browser.look("answered");
    browser.fill("q", "complaint 51");
    browser.follow("Find", "accepted");
    assert!(!browser.text().contains("Complaint 52."));
    assert_eq!(column(&dir, &["review", "--answered"], "verdict"), ["dismissed", "accepted"]);
}
