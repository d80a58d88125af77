//! A response, as the embedded driver reads it.
#![no_main]
#![allow(dead_code)]

#[path = "../../driver-embedded/src/http/mod.rs"]
mod http;

use std::io::Read;

use http::Event;
use mannerly_core::Url;

/// The head, the redirect's target and the body, if the response is whole.
fn read(mut stream: &[u8], piece: usize) -> Option<(String, String, Vec<u8>)> {
    let sent = stream.len();
    let base = Url::new(true, "shop.example", 443, "/a/b?c");
    let (mut parser, mut response) = (http::Parser::new(), http::Response::default());
    let (mut head, mut body, mut on_wire) = (String::new(), Vec::new(), 0);
    loop {
        match parser.step(&base, &mut response).ok()? {
            Event::NeedsBytes => {
                let count = (&mut stream).take(piece as u64).read(parser.reader.room()).ok()?;
                parser.reader.filled(count);
            }
            Event::Progress => {}
            Event::Head(seen) => head = format!("{seen:?}"),
            Event::Piece(piece, length) => {
                body.extend_from_slice(piece);
                on_wire += length;
            }
            Event::End(length) => {
                assert!((body.len()..=sent).contains(&(on_wire + length)));
                break;
            }
        }
    }
    if response.has_location {
        let location = response.location.as_str();
        assert!(location.bytes().all(|byte| byte.is_ascii_graphic()), "{location:?} cannot be sent");
        let mut again = http::Link::default();
        again.set(None, location.as_bytes()).expect("a resolved link resolves");
        assert_eq!(again.as_str(), location);
    }
    Some((head, response.location.as_str().to_owned(), body))
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    assert_eq!(read(input, usize::MAX), read(input, 1 + input.len() % 7));
});
