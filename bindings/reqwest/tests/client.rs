//! What is particular to the async client. The conformance suite in `bindings/tests` covers its politeness.

use std::future::poll_fn;
use std::io::Write;
use std::pin::pin;
use std::sync::{Arc, Barrier};
use std::task::Poll;
use std::time::Duration;

use flate2::{Compression, write::GzEncoder};
use mannerly_reqwest::{Client, Config, Error};
use mannerly_tests::{Reply, Shop, Workdir};
use tokio::time::sleep;

const GAP: Duration = Duration::from_millis(20);

/// On one thread, where anything that blocked would stop every task.
fn run(test: impl Future<Output = ()>) {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(test);
}

async fn open(work: &Workdir) -> Client {
    let config = Config::new(work.path().join("mannerly.toml")).data(work.path().join("data"));
    Client::open(config.allow_private(true)).await.unwrap()
}

/// Drops the future as soon as the condition holds, unless it ends first.
async fn until<T>(future: impl Future<Output = T>, mut condition: impl FnMut() -> bool) -> Option<T> {
    let mut future = pin!(future);
    while !condition() {
        if let Poll::Ready(result) = poll_fn(|context| Poll::Ready(future.as_mut().poll(context))).await {
            return Some(result);
        }
        sleep(Duration::from_millis(1)).await;
    }
    None
}

fn shop(answer: impl Fn(&str) -> Reply + Send + Sync + 'static) -> Shop {
    Shop::start(move |hit| if hit.path == "/robots.txt" { Reply::status(404) } else { answer(&hit.path) })
}

#[test]
fn cancelling_at_any_moment_keeps_the_gap_and_blames_nobody() {
    let work = Workdir::new("rotation", "refusals.any_error_holds = true");
    let shop = shop(|path| match path.strip_prefix("/old") {
        Some(rest) => Reply::redirect(&format!("/new{rest}")),
        None => Reply::html("Tea").delay(GAP / 2),
    });
    run(async {
        let client = open(&work).await;
        // Each call is polled once more than the last, until one gets through.
        for polls in 0.. {
            let mut left = 0..polls;
            let call = until(client.get(shop.url(&format!("/old/{polls}"))), || left.next().is_none());
            if let Some(result) = call.await {
                assert_eq!(result.unwrap().text().unwrap(), "Tea");
                break;
            }
        }
        client.close().await.unwrap();
        assert_eq!(open(&work).await.get(shop.url("/after")).await.unwrap().status(), 200);
    });
    assert!(shop.shortest_gap() >= GAP);
}

#[test]
fn a_refusal_is_heard_after_its_caller_has_gone() {
    let (work, shop) = (Workdir::new("rotation", ""), shop(|_| Reply::status(403).delay(10 * GAP)));
    run(async {
        let client = open(&work).await;
        until(client.get(shop.url("/a")), || shop.hits().len() == 2).await;
        assert!(matches!(client.get(shop.url("/b")).await, Err(Error::Denied { reason: "paused", .. })));
    });
    assert_eq!(shop.paths(), ["/robots.txt", "/a"]);
}

#[test]
fn an_answer_that_nobody_took_leaves_no_validators() {
    let work = Workdir::new("feeds", "");
    let shop = shop(|_| Reply::ok("text/xml", "<rss/>").header("ETag", "\"1\"").delay(10 * GAP));
    run(async {
        let client = open(&work).await;
        assert!(until(client.get(shop.url("/feed.xml")), || shop.hits().len() == 2).await.is_none());
        for _ in 0..2 {
            client.get(shop.url("/feed.xml")).await.unwrap();
        }
    });
    let conditional = Vec::from_iter(shop.hits().iter().map(|hit| hit.headers.contains_key("if-none-match")));
    assert_eq!(conditional, [false, false, false, true]);
}

#[test]
fn the_runtime_goes_on_while_the_database_is_locked() {
    let (work, shop) = (Workdir::new("rotation", ""), shop(|_| Reply::html("Tea")));
    run(async {
        let client = open(&work).await;
        let database = rusqlite::Connection::open(work.path().join("data/mannerly.db")).unwrap();
        database.execute_batch("BEGIN IMMEDIATE").unwrap();
        let call = tokio::spawn({
            let url = shop.url("/a");
            async move { client.get(url).await }
        });
        sleep(10 * GAP).await;
        // A call that blocked this thread would have run into SQLite's timeout by now.
        assert!(!call.is_finished() && shop.hits().is_empty());
        database.execute_batch("COMMIT").unwrap();
        assert_eq!(call.await.unwrap().unwrap().status(), 200);
    });
}

#[test]
fn sites_are_fetched_side_by_side() {
    let (work, both) = (Workdir::new("rotation", ""), Arc::new(Barrier::new(2)));
    let shops = [both.clone(), both].map(|both| {
        shop(move |_| {
            both.wait();
            Reply::html("Tea")
        })
    });
    run(async {
        let (client, mut calls) = (open(&work).await, tokio::task::JoinSet::new());
        for (client, url) in shops.iter().map(|shop| (client.clone(), shop.url("/a"))) {
            calls.spawn(async move { client.get(url).await.unwrap().status() });
        }
        assert_eq!(calls.join_all().await, [200, 200]);
    });
}

#[test]
fn only_whole_bodies_within_the_cap_are_given_out() {
    let gzip = |text: &str| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    let tea = "tea ".repeat(20_000);
    let (two_members, bomb) = ([gzip(&tea), gzip("end")].concat(), gzip(&"x".repeat(2_000_000)));
    let shop = shop(move |path| {
        let body = match path {
            "/whole" => &two_members[..],
            "/cut" => &two_members[..two_members.len() - 9],
            "/head" => return Reply::html("Tea").header("X-Padding", &"x".repeat(70_000)),
            _ => &bomb,
        };
        Reply::html(body).header("Content-Encoding", "gzip")
    });
    let work = Workdir::new("rotation", "response.page_bytes = \"100KB\"");
    run(async {
        let client = open(&work).await;
        assert_eq!(client.get(shop.url("/whole")).await.unwrap().text().unwrap(), tea + "end");
        for url in ["/cut", "/head"].map(|path| shop.url(path)) {
            assert!(matches!(client.get(url).await, Err(Error::Failed { reason: "no_answer", .. })));
        }
        assert!(matches!(
            client.get(shop.url("/bomb")).await,
            Err(Error::Failed { reason: "too_large", .. })
        ));
    });
}
