//! A response, as the embedded driver reads it.
#![no_main]
#![allow(dead_code)]

#[path = "../../driver-embedded/src/http/mod.rs"]
mod http;

use mannerly_core::{Flow, Url};

/// The head, the redirect's target and the body, if the response is whole.
fn read(mut stream: &[u8], piece: usize) -> Option<(String, String, Vec<u8>)> {
    let sent = stream.len();
    let mut source = |buffer: &mut [u8]| {
        let most = piece.min(buffer.len());
        std::io::Read::read(&mut stream, &mut buffer[..most]).map_err(|_| http::Broken)
    };
    let (mut reader, mut response) = (http::Reader::new(&mut source), http::Response::default());
    let head =
        http::read_head(&mut reader, &Url::new(true, "shop.example", 443, "/a/b?c"), &mut response).ok()?;
    if response.has_location {
        let location = response.location.as_str();
        assert!(location.bytes().all(|byte| byte.is_ascii_graphic()), "{location:?} cannot be sent");
        let mut again = http::Link::default();
        again.set(None, location.as_bytes()).expect("a resolved link resolves");
        assert_eq!(again.as_str(), location);
    }
    let (mut body, mut on_wire) = (Vec::new(), 0);
    let mut sink = |piece: &[u8], length| {
        body.extend_from_slice(piece);
        on_wire += length;
        Flow::Continue
    };
    http::read_body(&mut reader, &response, &mut sink).ok()?;
    assert!((body.len()..=sent).contains(&on_wire));
    Some((format!("{head:?}"), response.location.as_str().to_owned(), body))
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    assert_eq!(read(input, usize::MAX), read(input, 1 + input.len() % 7));
});
