//! The std client, judged by the shops' logs.

use std::io::Write;
use std::net::Ipv4Addr;
use std::time::Duration;

use flate2::{Compression, write::GzEncoder};
use mannerly_core::{Cause, Delay, Denial, Kind, Outcome};
use mannerly_std::{Client, Error, Fetch, Options, PolicyFile, Response, Step, Task};
use mannerly_tests::{Reply, Shop, Workdir, shortest_gap, wait_until};

const GAP: Duration = Duration::from_millis(20);

fn client_with(preset: &str, extra: &str, adjust: impl FnOnce(&mut Options)) -> Client {
    let mut options = Options::default();
    options.allow_private = true;
    adjust(&mut options);
    Client::with_options(PolicyFile::parse(&Workdir::policy(preset, extra)).unwrap(), options).unwrap()
}

fn client(extra: &str) -> Client {
    client_with("rotation", extra, |_| {})
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn denial(result: Result<Response, Error>) -> Denial {
    match result {
        Err(Error::Denied(denial)) => denial,
        other => panic!("not denied: {other:?}"),
    }
}

fn failure(result: Result<Response, Error>) -> Cause {
    match result {
        Err(Error::Failed { cause, .. }) => cause,
        other => panic!("did not fail: {other:?}"),
    }
}

/// Fetches its URLs one after another.
struct List(Vec<Fetch>);

impl Task for List {
    fn next(&mut self, _: &Client, _: Option<Result<Response, Error>>) -> Step {
        self.0.pop().map_or(Step::Done, Step::Fetch)
    }
}

fn pages(shop: &Shop, count: usize) -> List {
    List((0..count).map(|n| Fetch::new(&shop.url(&format!("/p/{n}")))).collect())
}

#[test]
fn robots_comes_first_and_every_request_names_the_bot() {
    let page = Reply::html("tea").header("Set-Cookie", "session=1");
    let shop = Shop::serving(&[
        ("/robots.txt", Reply::text("User-agent: *\nAllow: /a")),
        ("/a", page.clone()),
        ("/b", page),
    ]);
    let client = client("");
    let response = client.get(&shop.url("/a")).unwrap();
    assert_eq!((response.text().unwrap().as_str(), response.rule()), ("tea", "Allow: /a"));
    client.get(&shop.url("/b")).unwrap();
    assert_eq!(shop.paths(), ["/robots.txt", "/a", "/b"]);
    assert!(shop.shortest_gap() >= GAP);
    for hit in shop.hits() {
        assert_eq!(hit.method, "GET");
        assert!(
            hit.headers["user-agent"].contains("TestBot/")
                && hit.headers["user-agent"].contains("+https://example.org/bot")
        );
        assert!(!hit.headers.contains_key("cookie"));
    }
}

#[test]
fn private_addresses_are_refused_by_default() {
    let shop = Shop::serving(&[]);
    let pinned = ("shop.example".to_owned(), shop.site().parse().unwrap());
    let client = client_with("rotation", "", |options| {
        (options.allow_private, options.resolve) = (false, vec![pinned])
    });
    assert_eq!(denial(client.get(&shop.url("/"))), Denial::PrivateAddress);
    assert_eq!(denial(client.get(&format!("http://shop.example:{}/", shop.port()))), Denial::PrivateAddress);
    assert!(shop.hits().is_empty());
}

#[test]
fn a_url_with_a_login_or_another_scheme_is_refused() {
    let shop = Shop::serving(&[]);
    for url in
        [shop.url("/").replace("//", "//me:secret@"), shop.url("/").replace("http", "ftp"), "tea".to_owned()]
    {
        assert_eq!(denial(client("").get(&url)), Denial::BadUrl);
    }
    assert!(shop.hits().is_empty());
}

#[test]
fn redirect_hops_keep_the_gap_of_the_site_they_reach() {
    let b = Shop::with_products(0, |_| None);
    let to = b.url("/p/from-a-");
    let a = Shop::start(move |hit| {
        hit.path.strip_prefix("/p/").map_or(Reply::status(404), |n| Reply::redirect(&format!("{to}{n}")))
    });
    client("").run(4, [pages(&a, 8), pages(&b, 8)].into_iter());
    assert_eq!(b.paths().iter().filter(|path| path.starts_with("/p/")).count(), 16);
    assert!(b.shortest_gap() >= GAP);
}

#[test]
fn a_redirect_to_a_disallowed_path_costs_only_robots() {
    let b = Shop::serving(&[("/robots.txt", Reply::text("User-agent: *\nDisallow: /private"))]);
    let a = Shop::serving(&[("/", Reply::redirect(&b.url("/private")))]);
    assert_eq!(denial(client("").get(&a.url("/"))), Denial::Robots);
    assert_eq!(b.paths(), ["/robots.txt"]);
}

#[test]
fn unseen_names_in_one_block_are_a_gap_apart() {
    let shops: Vec<_> =
        (1..=5).map(|n| Shop::start_at(Ipv4Addr::new(127, 0, 9, n), |_| Reply::status(404))).collect();
    let name = |shop: &Shop| format!("shop-{}.example", shop.site().replace('.', "-"));
    let resolve = shops.iter().map(|shop| (name(shop), shop.site().parse().unwrap())).collect();
    let feed = |shop: &Shop| {
        List(vec![Fetch::new(&format!("http://{}:{}/feed", name(shop), shop.port())).kind(Kind::Feed)])
    };
    client_with("feeds", "", |options| options.resolve = resolve).run(5, shops.iter().map(feed));
    let hits: Vec<_> = shops.iter().flat_map(Shop::hits).collect();
    assert_eq!(hits.len(), 10);
    assert!(shortest_gap(hits) >= GAP);
}

#[test]
fn slow_robots_that_disallows_everything_is_the_only_request() {
    let shop = Shop::start(|_| Reply::text("User-agent: *\nDisallow: /").delay(Duration::from_secs(3)));
    client("").run(8, (0..8).map(|_| pages(&shop, 3)));
    assert_eq!(shop.paths(), ["/robots.txt"]);
}

#[test]
fn gzipped_robots_is_obeyed_and_a_broken_one_is_unreadable() {
    let packed = gzip(b"User-agent: *\nDisallow: /secret\n");
    for reply in [Reply::text(packed.clone()).header("Content-Encoding", "gzip"), Reply::text(packed.clone())]
    {
        let shop = Shop::serving(&[("/robots.txt", reply)]);
        assert_eq!(denial(client("").get(&shop.url("/secret"))), Denial::Robots);
    }
    let cut = Reply::text(&packed[..packed.len() - 9]);
    let short = Reply::text("User-agent: *\n").header("Content-Length", "500");
    for reply in [
        cut.clone().header("Content-Encoding", "gzip"),
        cut,
        Reply::text("x").header("Content-Encoding", "br"),
        short,
    ] {
        let shop = Shop::serving(&[("/robots.txt", reply)]);
        assert_eq!(failure(client("").get(&shop.url("/open"))), Cause::NoAnswer);
        assert_eq!(shop.paths(), ["/robots.txt"]);
    }
}

#[test]
fn robots_is_followed_through_five_redirects_and_no_more() {
    for (hops, requests) in [(5, 7), (6, 6)] {
        let shop =
            Shop::start(move |hit| match hit.path.strip_prefix("/r").map(|rest| rest.parse().unwrap_or(0)) {
                Some(n) if n < hops => Reply::redirect(&format!("/r{}", n + 1)),
                _ => Reply::text("User-agent: *\nDisallow: /secret"),
            });
        assert_eq!(client("").get(&shop.url("/open")).is_ok(), hops == 5);
        assert_eq!(shop.hits().len(), requests);
        assert!(shop.shortest_gap() >= GAP);
    }
}

#[test]
fn retry_after_silences_the_whole_site() {
    let in_an_hour = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(1);
    let date = jiff::fmt::rfc2822::DateTimePrinter::new().timestamp_to_rfc9110_string(&in_an_hour).unwrap();
    for (status, retry_after) in
        [(429, "3600".to_owned()), (429, date), (430, "3600".to_owned()), (503, "3600".to_owned())]
    {
        let shop = Shop::with_products(0, move |hit| {
            (hit.path == "/p/97").then(|| Reply::status(status).header("Retry-After", &retry_after))
        });
        let client = client("refusals.throttle = 'pause'");
        client.run(4, [pages(&shop, 100)].into_iter());
        assert_eq!(shop.paths(), ["/robots.txt", "/p/99", "/p/98", "/p/97"]);
        let Err(Error::NotYet { why, wait, .. }) = client.get(&shop.url("/other")) else {
            panic!("not paused")
        };
        assert_eq!((why, wait.as_secs() / 600), (Delay::Paused(Cause::Throttled), 5));
    }
}

#[test]
fn a_budget_counts_slow_answers_redirects_and_errors() {
    let shop = Shop::with_products(0, |hit| match hit.path.strip_prefix("/p/")?.parse::<u32>().ok()? % 3 {
        0 => Some(Reply::redirect(&format!("{}-moved", hit.path))),
        1 => Some(Reply::status(500)),
        _ => Some(Reply::html("slow").delay(GAP * 3)),
    });
    client("budget.requests = 25").run(4, [pages(&shop, 60)].into_iter());
    assert_eq!(shop.hits().len(), 25);
}

#[test]
fn a_megabyte_of_empty_gzip_members_counts_as_a_megabyte() {
    let members = gzip(b"").repeat(50_000);
    assert_eq!(members.len(), 1_000_000);
    let shop = Shop::with_products(0, move |hit| {
        let members = members.clone();
        let reply =
            Reply::status(200).header("Content-Encoding", "gzip").stream(move |out| out.write_all(&members));
        hit.path.starts_with("/p/").then_some(reply)
    });
    let client = client("budget.bytes = '1500kB'");
    assert!(client.get(&shop.url("/p/1")).unwrap().is_empty());
    assert_eq!(failure(client.get(&shop.url("/p/2"))), Cause::TooLarge);
    assert_eq!(denial(client.get(&shop.url("/p/3"))), Denial::ByteBudget);
}

#[test]
fn a_response_is_cut_off_at_its_size_cap_and_its_deadline() {
    let shop = Shop::serving(&[
        ("/bomb", Reply::html(gzip(&vec![b' '; 5_000_000])).header("Content-Encoding", "gzip")),
        ("/declared", Reply::html("").header("Content-Length", "99999999999")),
        (
            "/endless",
            Reply::html("").stream(|out| (0..100_000).try_for_each(|_| out.write_all(&[b'x'; 4096]))),
        ),
        (
            "/drip",
            Reply::html("").stream(|out| {
                (0..600).try_for_each(|_| out.write_all(b"x").map(|()| std::thread::sleep(GAP * 5)))
            }),
        ),
    ]);
    let client = client("response = { page_bytes = '100kB', page_deadline = '2s' }");
    for path in ["/bomb", "/declared", "/endless"] {
        assert_eq!(failure(client.get(&shop.url(path))), Cause::TooLarge, "{path}");
    }
    assert_eq!(failure(client.get(&shop.url("/drip"))), Cause::NoAnswer);
}

#[test]
fn a_large_body_is_read_back_whole() {
    let body: Vec<u8> = (0..3_000_000_u32).map(|n| (n % 251) as u8).collect();
    let shop = Shop::serving(&[("/big", Reply::ok("application/octet-stream", body.clone()))]);
    let response = client("").get(&shop.url("/big")).unwrap();
    assert!(response.bytes().unwrap() == body && response.bytes().unwrap() == body);
}

#[test]
fn validators_make_an_unchanged_feed_cost_one_304() {
    let shop = Shop::start(|hit| match hit.headers.get("if-none-match") {
        Some(tag) if tag == "\"v1\"" => Reply::status(304),
        _ => Reply::text("feed").header("ETag", "\"v1\""),
    });
    let (client, feed) = (client_with("feeds", "", |_| {}), Fetch::new(&shop.url("/feed")).kind(Kind::Feed));
    let first = client.fetch(feed.clone()).unwrap();
    assert_eq!(client.fetch(feed.validators(first.validators())).unwrap().outcome(), Outcome::Unchanged);
}

#[test]
fn two_threads_serve_many_sites_at_once() {
    let shops: Vec<_> = (0..40).map(|_| Shop::with_products(0, |_| None)).collect();
    client("pace.interval = '1s'").run(2, shops.iter().map(|shop| pages(shop, 2)));
    assert!(shops.iter().all(|shop| shop.hits().len() == 3 && shop.shortest_gap() >= Duration::from_secs(1)));
    let last_start = shops.iter().map(|shop| shop.hits()[0].started).max();
    assert!(
        last_start < shops.iter().map(|shop| shop.hits()[2].started).min(),
        "a waiting site held a thread"
    );
}

#[test]
fn stop_cancels_a_request_under_way() {
    let shop = Shop::start(|_| Reply::text("").delay(Duration::from_secs(600)));
    let client = client("response.page_deadline = '10m'");
    std::thread::scope(|scope| {
        let fetch = scope.spawn(|| client.get(&shop.url("/")));
        wait_until("the request arrives", || !shop.hits().is_empty());
        client.stop();
        assert!(matches!(fetch.join().unwrap(), Err(Error::Stopped)));
    });
}
