//! What a session adds to the client, judged by the shop's log.

use std::time::Duration;

use mannerly_session::{Config, Error, Request, Session};
use mannerly_tests::{Reply, Shop, Workdir};

const HOUR: Duration = Duration::from_hours(1);

fn config(work: &Workdir) -> Config {
    Config::new(work.path().join("mannerly.toml")).data(work.path().join("data")).allow_private(true)
}

fn shop() -> Shop {
    Shop::start(|hit| match hit.path.as_str() {
        "/robots.txt" => Reply::text("User-agent: *\nDisallow: /no"),
        "/broken" => Reply::status(500).body("Sorry"),
        _ if hit.headers.contains_key("if-none-match") => Reply::status(304),
        "/stores.xml" => Reply::sitemap([""; 0]).header("ETag", "\"1\""),
        _ => Reply::html("Tea").header("ETag", "\"1\""),
    })
}

/// The reason, and the wait in whole hours.
fn denial(session: &Session, url: String) -> (&'static str, Option<u64>) {
    match session.get(url) {
        Err(Error::Denied { reason, retry_after, .. }) => {
            (reason, retry_after.map(|wait| (wait + HOUR / 2).as_secs() / HOUR.as_secs()))
        }
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_denial_says_until_when() {
    let (work, shop) = (Workdir::new("rotation", "budget.pages = 2\nschedule.every = \"20h\""), shop());
    let session = Session::open(config(&work)).unwrap();
    session.get(shop.url("/a")).unwrap();
    assert_eq!(denial(&session, shop.url("/a")), ("too_soon", Some(6)));
    assert_eq!(denial(&session, shop.url("/no")), ("robots", Some(20)));
    assert_eq!(denial(&session, shop.url("/cart")), ("excluded_path", None));
    session.get(shop.url("/b")).unwrap();
    assert_eq!(denial(&session, shop.url("/c")), ("page_budget", Some(20)));
    session.end_runs().unwrap();
    assert_eq!(denial(&session, shop.url("/c")), ("not_due", Some(20)));
    assert_eq!(shop.paths(), ["/robots.txt", "/a", "/b"]);
}

#[test]
fn a_run_that_was_ended_is_followed_by_the_next_when_that_is_due() {
    let (work, shop) = (Workdir::new("shops", ""), shop());
    let session = Session::open(config(&work)).unwrap();
    session.get(shop.url("/a")).unwrap();
    assert_eq!(denial(&session, shop.url("/a")).0, "already_fetched");
    session.end_runs().unwrap();
    session.get(shop.url("/a")).unwrap();
    assert_eq!(shop.paths(), ["/robots.txt", "/a"].repeat(2));
    assert!(shop.shortest_gap() >= Duration::from_millis(20));
}

#[test]
fn a_session_that_was_dropped_is_resumed_with_what_is_left() {
    let (work, shop) = (Workdir::new("rotation", "budget.pages = 2\nschedule.every = \"12h\""), shop());
    Session::open(config(&work)).unwrap().get(shop.url("/a")).unwrap();
    let session = Session::open(config(&work)).unwrap();
    session.get(shop.url("/b")).unwrap();
    assert_eq!(denial(&session, shop.url("/c")).0, "page_budget");
}

#[test]
fn an_error_status_is_a_response_with_its_body() {
    let (work, shop) = (Workdir::new("rotation", ""), shop());
    let response = Session::open(config(&work)).unwrap().get(shop.url("/broken")).unwrap();
    assert_eq!((response.status(), response.text().unwrap().as_str()), (500, "Sorry"));
}

#[test]
fn validators_are_sent_where_the_policy_or_the_caller_wants_them() {
    for (preset, path, second) in
        [("weekly", "/stores.xml", 304), ("weekly", "/a", 304), ("shops", "/a", 200)]
    {
        let (work, shop) = (Workdir::new(preset, ""), shop());
        let status = |request: Request| {
            let session = Session::open(config(&work).start_url(request.url())).unwrap();
            let status = session.get(request).unwrap().status();
            session.close().map(|()| status).unwrap()
        };
        let request = Request::new(&shop.url(path));
        assert_eq!([status(request.clone()), status(request.clone())], [200, second], "{preset}");
        assert_eq!(status(request.header("If-None-Match", "\"mine\"")), 304);
        assert_eq!(shop.hits().last().unwrap().headers["if-none-match"], "\"mine\"");
    }
}
