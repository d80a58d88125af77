//! Responses of every framing, whole, broken and in any pieces.

use std::sync::LazyLock;

use mannerly_core::{Cause, Denial};
use mannerly_embedded::{Error, Fetched};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::rig::{Rig, export, response};

const FEED: &str = "http://shop.example/feed";
const CHUNKED: &str = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";
const BROKEN: Result<Vec<u8>, Error> = Err(Error::Failed(Cause::NoAnswer));

static POLICY: LazyLock<Vec<u8>> = LazyLock::new(|| {
    export("feeds", "response = { download_bytes = '20kB', download_deadline = '60s' }", &[FEED])
});

/// The body, which must be the same however the reads are divided.
fn body_of(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let [whole, rest @ ..] = [usize::MAX, 1, 7].map(|read_bytes| {
        let mut rig = Rig::answering(&POLICY, bytes);
        rig.servers.read_bytes = read_bytes;
        rig.feed(FEED).map(|(_, body)| body)
    });
    assert!(rest.iter().all(|other| *other == whole), "{whole:?} but {rest:?}");
    whole
}

#[test]
fn the_request_names_the_bot_and_asks_for_no_encoding() {
    let mut rig = Rig::answering(&POLICY, response("200 OK", "a"));
    rig.feed("http://shop.example:8080/feed?a=1").unwrap();
    let lines: Vec<_> = rig.servers.log[1].text.split("\r\n").collect();
    assert_eq!(lines[..2], ["GET /feed?a=1 HTTP/1.1", "Host: shop.example:8080"]);
    assert!(lines[2].starts_with("User-Agent: TestBot/") && lines[2].contains("+https://example.org/bot"));
    assert_eq!(lines[3..], ["Accept: */*", "Accept-Encoding: identity", "Connection: close", "", ""]);
}

#[test]
fn every_framing_gives_the_body() {
    let long_line = format!("Content-Security-Policy: {}", "a".repeat(5000));
    let fills_the_buffer = (505..515).map(|length| format!("X: {}", "a".repeat(length - 3)));
    let with_header = |line| format!("HTTP/1.1 200 OK\r\n{line}\r\nContent-Length: 5\r\n\r\nhello!");
    let cases = [
        "HTTP/1.1 200 OK\r\ncontent-LENGTH:5 \r\n\r\nhello and more".to_owned(),
        "HTTP/1.0 200\nServer: bare line feeds\n\nhello".to_owned(),
        "HTTP/1.1 103 Hints\r\nContent-Length: 9\r\n\r\nHTTP/1.1 200 OK\r\n\r\nhello".to_owned(),
        format!("{CHUNKED}2;name=value\r\nhe\r\n003\r\nllo\r\n0\r\nTrailer: yes\r\n\r\n"),
        "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nTransfer-Encoding: Chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n"
            .into(),
    ];
    for case in cases.into_iter().chain(fills_the_buffer.chain([long_line]).map(with_header)) {
        assert_eq!(body_of(case.as_bytes()), Ok(b"hello".to_vec()), "{case}");
    }
}

#[test]
fn a_malformed_response_is_never_used() {
    let heads = [
        "Content-Length: -1",
        "Content-Length: 2\r\nContent-Length: 5",
        "Content-Length: 5x",
        "Content-Length : 2",
        "Content-Length:\r\n 2",
        "Transfer-Encoding: gzip, chunked",
        "Content-Encoding: gzip",
        &"X: y\r\n".repeat(12_000),
        &"x".repeat(70_000),
    ];
    let chunks =
        ["zz\r\nhello", "\r\n", "2\r\nhello\r\n0\r\n\r\n", "10000000000000005\r\nhello\r\n0\r\n\r\n"];
    let others = ["", "hello", "HTTP/2 200\r\n\r\n", "HTTP/1.1 2000\r\n\r\n", "HTTP/1.1 099\r\n\r\n"];
    let cases = (heads.iter().map(|head| format!("HTTP/1.1 200 OK\r\n{head}\r\n\r\nhello")))
        .chain(chunks.map(|chunks| format!("{CHUNKED}{chunks}")))
        .chain(others.map(str::to_owned))
        .chain(["HTTP/1.1 100 Continue\r\n\r\n".repeat(3000) + "HTTP/1.1 200 OK\r\n\r\nhello"]);
    for case in cases {
        assert_eq!(body_of(case.as_bytes()), BROKEN, "{case:.200}");
    }
}

#[test]
fn a_response_that_is_cut_anywhere_is_never_used() {
    for whole in [response("200 OK", "hello"), format!("{CHUNKED}5\r\nhello\r\n0\r\n\r\n").into()] {
        (0..whole.len()).for_each(|length| assert_eq!(body_of(&whole[..length]), BROKEN, "{length}"));
    }
    let mut rig = Rig::new(&POLICY, |_| "HTTP/1.1 200 OK\r\n\r\nUser-agent: *\n".into());
    rig.servers.resets = true;
    assert_eq!(rig.feed(FEED), Err(Denial::RobotsUnreadable.into()));
    assert_eq!(rig.paths(), ["/robots.txt"]);
}

#[test]
fn a_refusal_counts_although_its_body_is_broken() {
    let refusal = b"HTTP/1.1 403 No\r\nContent-Encoding: br\r\n\r\n...";
    assert_eq!(body_of(refusal), Err(Error::Failed(Cause::Forbidden)));
}

#[test]
fn reading_ends_at_the_size_cap_and_chunk_framing_counts() {
    let padded_chunks = CHUNKED.to_owned() + &format!("1;{}\r\na\r\n", "x".repeat(100)).repeat(1000);
    for case in [format!("HTTP/1.1 200 OK\r\n\r\n{}", "a".repeat(100_000)), padded_chunks] {
        let mut rig = Rig::answering(&POLICY, case);
        assert_eq!(rig.feed(FEED), Err(Error::Failed(Cause::TooLarge)));
        assert!((20_000..21_500).contains(&rig.servers.bytes_read), "{}", rig.servers.bytes_read);
    }
}

#[test]
fn reading_ends_at_the_deadline_in_the_head_or_the_body() {
    let slow = "a".repeat(1000);
    for case in [response(&format!("200 OK\r\nX: {slow}"), ""), response("200 OK", &slow)] {
        let mut rig = Rig::answering(&POLICY, case);
        (rig.servers.read_bytes, rig.servers.ms_per_read) = (1, 500);
        assert_eq!(rig.feed(FEED), Err(Error::Failed(Cause::NoAnswer)));
        assert_eq!(rig.servers.bytes_read - crate::rig::NOT_FOUND.len(), 121);
    }
}

#[test]
fn a_validator_cannot_add_a_header() {
    let mut rig = Rig::answering(&POLICY, response("200 OK\r\nETag: \"a\"\rCookie: b", "a"));
    for _ in 0..2 {
        assert_eq!(rig.feed(FEED).unwrap().0, Fetched::Body);
    }
    assert_eq!(rig.servers.log[2].text, rig.servers.log[1].text);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_response_reads_alike_in_any_pieces(
        case in 0..3_usize,
        edits in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>(), 0..4), 1..5),
    ) {
        let mut bytes = [
            response("200 OK\r\nETag: \"1\"\r\nContent-Type: text/xml", "<rss/>"),
            response("302 Found\r\nLocation: ../a/%2e/b?c#d\r\nRetry-After: Fri, 06 Nov 2026 08:49:37 GMT", ""),
            format!("{CHUNKED}2;a\r\nhe\r\n3\r\nllo\r\n0\r\nA: b\r\n\r\n").into(),
        ][case].clone();
        for (at, byte, edit) in edits {
            let at = at.index(bytes.len());
            match edit {
                0 => bytes[at] = byte,
                1 => bytes.insert(at, b"\r\n:0f; "[usize::from(byte) % 7]),
                2 => drop(bytes.splice(at..at, [byte; 600])),
                _ => drop(bytes.remove(at)),
            }
        }
        let _ = body_of(&bytes);
    }
}
