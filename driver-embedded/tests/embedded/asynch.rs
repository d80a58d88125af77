//! The async driver, over streams that make it wait before every read and write.

use std::future::poll_fn;
use std::net::IpAddr;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use embedded_io::{ErrorKind, ErrorType};
use mannerly_core::{Delay, Denial, Kind};
use mannerly_embedded::{AsyncConnector, AsyncStream, Body, Connector, Error, Fetch, Fetched, Peer};

use crate::rig::{Rig, Seen, Servers, Stream, export, response};

struct Waiting<T>(T);

async fn wait_once() {
    let mut has_waited = false;
    poll_fn(|_| if std::mem::replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending }).await;
}

impl AsyncConnector for Waiting<&mut Servers> {
    type Stream<'a>
        = Waiting<Stream<'a>>
    where
        Self: 'a;

    async fn resolve(&mut self, host: &str, found: &mut dyn FnMut(IpAddr)) {
        self.0.resolve_all(host, found);
    }

    async fn connect(&mut self, peer: &Peer<'_>) -> Option<Self::Stream<'_>> {
        self.0.connect(peer).map(Waiting)
    }
}

impl AsyncStream for Waiting<Stream<'_>> {
    async fn close(&mut self) {
        wait_once().await;
    }
}

impl ErrorType for Waiting<Stream<'_>> {
    type Error = ErrorKind;
}

impl embedded_io_async::Read for Waiting<Stream<'_>> {
    async fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        wait_once().await;
        embedded_io::Read::read(&mut self.0, buffer)
    }
}

impl embedded_io_async::Write for Waiting<Stream<'_>> {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        wait_once().await;
        embedded_io::Write::write(&mut self.0, bytes)
    }

    async fn flush(&mut self) -> Result<(), ErrorKind> {
        embedded_io::Write::flush(&mut self.0)
    }
}

/// Gives `None` if the future is dropped after `polls`.
fn feed_async(rig: &mut Rig<'_>, url: &str, polls: usize) -> Option<Result<(Fetched, Vec<u8>), Error>> {
    let mut fetch = Fetch::new(url).unwrap().kind(Kind::Feed);
    let (mut partial, mut complete) = (Vec::new(), Vec::new());
    let mut on_body = |body: Body<'_>| match body {
        Body::Start => partial.clear(),
        Body::Piece(piece) => partial.extend(piece),
        _ => complete = partial.clone(),
    };
    let fetched = {
        let mut future = pin!(async {
            loop {
                match rig.client.fetch_async(&mut Waiting(&mut rig.servers), &mut fetch, &mut on_body).await {
                    Err(Error::NotYet { sleep_ms, .. }) => rig.time.pass(sleep_ms),
                    result => return result,
                }
            }
        });
        (0..polls).find_map(|_| match future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => Some(result),
            Poll::Pending => None,
        })?
    };
    Some(fetched.map(|fetched| (fetched, complete)))
}

fn shop(seen: &Seen) -> Vec<u8> {
    match seen.path() {
        "/robots.txt" => response("200 OK", "User-agent: *\nCrawl-delay: 3\nDisallow: /private\n"),
        "/feed" if seen.text.contains("If-None-Match") => response("304 Not Modified", ""),
        "/feed" => response("200 OK\r\nETag: \"1\"", "feed"),
        "/moved" => response("302 Found\r\nLocation: /chunks", ""),
        "/chunks" => {
            "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n".into()
        }
        "/secure" => response("302 Found\r\nLocation: https://shop.example/", ""),
        "/short" => "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc".into(),
        _ => response("403 Forbidden", ""),
    }
}

#[test]
fn it_sends_what_the_blocking_driver_sends_at_the_same_times() {
    let policy = export("feeds", "", &["http://shop.example/feed"]);
    let [mut blocking, mut waiting] = [(); 2].map(|()| Rig::new(&policy, shop));
    waiting.servers.read_bytes = 3;
    for path in ["feed", "feed", "private", "moved", "secure", "short", "refused", "feed"] {
        let url = format!("http://shop.example/{path}");
        assert_eq!(feed_async(&mut waiting, &url, usize::MAX), Some(blocking.feed(&url)), "{path}");
    }
    let log =
        |rig: &Rig<'_>| rig.servers.log.iter().map(|seen| (seen.at, seen.text.clone())).collect::<Vec<_>>();
    assert_eq!(log(&waiting), log(&blocking));
    assert_eq!(waiting.paths().join(" "), "/robots.txt /feed /feed /moved /chunks /secure /short /refused");
}

#[test]
fn a_request_that_is_dropped_keeps_its_site_waiting() {
    let policy = export("feeds", "", &["http://shop.example/feed"]);
    let mut rig = Rig::new(&policy, shop);
    rig.feed("http://shop.example/feed").unwrap();
    rig.servers.read_bytes = 1;
    assert_eq!(feed_async(&mut rig, "http://shop.example/chunks", 20), None);

    let mut fetch = Fetch::new("http://shop.example/feed").unwrap().kind(Kind::Feed);
    let next = rig.client.fetch(&mut rig.servers, &mut fetch, &mut |_| {});
    assert!(matches!(next, Err(Error::NotYet { why: Delay::Busy, .. })), "{next:?}");
    // Nobody knows how much it read, so it keeps its whole allowance.
    assert_eq!(rig.fetch(fetch), Err(Denial::ByteBudget.into()));
}
