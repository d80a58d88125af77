//! Both drivers send the same requests to the same scripted shop.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use mannerly_core::Kind;
use mannerly_core::policy::Export;
use mannerly_embedded::{Client, Fetch, Fetched, Memory};
use mannerly_std::{Options, PolicyFile};
use mannerly_tests::{Hit, Reply, Shop, Workdir};

use crate::connector::{self, Linux};
use crate::mock_flash::MockFlash;
use crate::rig::{Store, fetch_through};

const PATHS: &str = "/feed /private/feed /feed /moved /to-private /loop /cart /busy /gone /broken /blåbær?ø=1 \
                     /refused /feed";
const RULES: &str = "User-agent: *\nDisallow: /\n\nUser-agent: TestBot\nDisallow: /private\n";

fn scripted_shop() -> Shop {
    let throttled = AtomicBool::new(false);
    Shop::start(move |hit: &Hit| match hit.path.as_str() {
        "/robots.txt" => Reply::redirect("/rules.txt"),
        "/rules.txt" => Reply::text(RULES),
        "/feed" if hit.headers.contains_key("if-none-match") => Reply::status(304),
        "/feed" => Reply::text("feed")
            .header("ETag", "\"1\"")
            .header("Last-Modified", "Fri, 06 Nov 2026 08:49:37 GMT"),
        "/moved" => Reply::redirect("a/../new feed"),
        "/to-private" => Reply::redirect(&hit.url("/a/%2e%2e/private/feed")),
        "/loop" => Reply::redirect("/loop"),
        "/busy" if !throttled.swap(true, Ordering::Relaxed) => Reply::status(429).header("Retry-After", "1"),
        "/gone" => Reply::status(410),
        "/broken" => Reply::text("short").header("Content-Length", "50"),
        "/refused" => Reply::status(403),
        _ => Reply::text("other"),
    })
}

fn policy(shop: &Shop) -> PolicyFile {
    PolicyFile::parse(&Workdir::policy("feeds", &format!("[[site]]\nurl = '{}'", shop.url("/feed")))).unwrap()
}

/// The body that each path gave, if any.
fn with_std(shop: &Shop) -> Vec<Option<Vec<u8>>> {
    let mut options = Options::default();
    options.allow_private = true;
    let client = mannerly_std::Client::with_options(policy(shop), options).unwrap();
    let mut validators = std::collections::HashMap::new();
    let fetch = |path| {
        let fetch = mannerly_std::Fetch::new(&shop.url(path)).kind(Kind::Feed);
        let response = client.fetch(fetch.validators(validators.remove(path).unwrap_or_default())).ok()?;
        validators.insert(path, response.validators());
        (response.status() == 200).then(|| response.bytes().unwrap().into_owned())
    };
    PATHS.split(' ').map(fetch).collect()
}

fn with_embedded(shop: &Shop) -> Vec<Option<Vec<u8>>> {
    let (bytes, mut memory) = (policy(shop).export(0), Memory::<256>::new());
    let (export, flash) = (Export::parse(&bytes).unwrap(), MockFlash::<4>::erased(8192));
    let mut client = Client::new(export, connector::now, flash, Store::new(), &mut memory).unwrap();
    client.danger_allow_private();
    let mut network = Linux::trusting(rustls::RootCertStore::empty()).unwrap();
    let fetch = |path| {
        let fetch = Fetch::new(&shop.url(path)).unwrap().kind(Kind::Feed);
        let sleep = |ms| std::thread::sleep(Duration::from_millis(ms));
        let (fetched, body) = fetch_through(&mut client, &mut network, fetch, sleep).ok()?;
        (fetched == Fetched::Body).then_some(body)
    };
    PATHS.split(' ').map(fetch).collect()
}

#[test]
fn both_drivers_send_the_same_requests() {
    let shops = [scripted_shop(), scripted_shop()];
    assert_eq!(with_std(&shops[0]), with_embedded(&shops[1]));
    let [by_std, by_embedded] = shops.each_ref().map(|shop| {
        assert!(shop.shortest_gap() >= Duration::from_millis(20));
        let mut hits = shop.hits();
        for hit in &mut hits {
            assert_eq!(hit.url(""), shop.url(""));
            // Only the std driver can decode gzip and keep a connection open.
            hit.headers.retain(|name, _| !["host", "accept-encoding", "connection"].contains(&name.as_str()));
        }
        hits.into_iter().map(|hit| (hit.method, hit.path, hit.headers, hit.status)).collect::<Vec<_>>()
    });
    assert_eq!(by_std, by_embedded);
    assert_eq!(
        shops[1].paths().join(" "),
        "/robots.txt /rules.txt /feed /feed /moved /new%20feed /to-private /loop /loop /loop /loop /loop /loop \
         /busy /busy /gone /broken /bl%C3%A5b%C3%A6r?%C3%B8=1 /refused"
    );
}
