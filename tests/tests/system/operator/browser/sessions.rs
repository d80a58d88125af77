//! Signing in and out, and the pages for errors.

use mannerly_tests::Workdir;

use super::{Browser, TOKEN};
use crate::operator::{Server, agent};

#[test]
#[ignore = "needs chromium and chromedriver"]
fn each_browser_has_its_own_session_and_its_own_notices() {
    let dir = Workdir::new("rotation", "[[site]]\nurl = 'https://shop.example'");
    let server = Server::start(&dir, &["serve", "--token", TOKEN]);
    let page = format!("{}/site?name=shop.example&still=true", server.console);
    let [first, second] = [(); 2].map(|()| Browser::start(&dir));
    for browser in [&first, &second] {
        browser.open(&page);
        browser.fill("token", "mistyped");
        browser.follow("Sign in", "That is not the token");
        browser.fill("token", TOKEN);
        browser.follow("Sign in", "next visit");
        assert_eq!(browser.evaluate("location.href"), page);
    }
    let cookie = first.session_cookie();
    assert_ne!(cookie["value"], second.session_cookie()["value"]);
    let hours = (cookie["expiry"].as_i64().unwrap() - jiff::Timestamp::now().as_second() + 1800) / 3600;
    assert_eq!(hours, 12);

    // The second browser loads a page between the first one's action and its next page.
    let key = first.evaluate("document.querySelector('[name=key]').value");
    let session = format!("mannerly-session={}", cookie["value"].as_str().unwrap());
    let action = agent().post(format!("{}/actions/opt-out", server.console)).header("cookie", &session);
    let done = action.send_form([("site", "shop.example"), ("key", key.as_str().unwrap())]).unwrap();
    second.open(&page);
    second.expect("Opt in again");
    assert!(!second.text().contains("has opted out"));
    let notice = done.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    let own_page = || agent().get(&page).header("cookie", format!("{session}; {notice}")).call().unwrap();
    assert!(own_page().body_mut().read_to_string().unwrap().contains("has opted out"));

    first.follow("Sign out", "Token");
    assert_eq!(own_page().status(), 401, "a copy of the cookie has ended too");
    for path in ["/missing", "/site?name=other.example", "/evidence/x", "/actions/opt-in"] {
        second.open(&format!("{}{path}", server.console));
        second.element("//p[@role = 'alert']");
        second.look("error");
        second.follow("Exclusions", "Sites that opted out");
    }
}
