//! Whether a body is known to be whole. One that ends because its connection closes may have been cut.

use mannerly_std::Response;

/// Enough for the comments and scripts that plugins add after a page's end.
const TAIL_BYTES: usize = 64 << 10;

/// A length, a last chunk or a compressed stream's checksum would have shown a cut.
pub fn is_proved(response: &Response) -> bool {
    let has = |name, words: &[&str]| {
        response
            .header(name)
            .is_some_and(|value| words.iter().any(|word| value.to_ascii_lowercase().contains(word)))
    };
    response.header("content-length").is_some()
        || has("transfer-encoding", &["chunked"])
        || has("content-encoding", &["gzip", "deflate"])
}

/// An HTTP/1.1 head that describes the decoded body. It states a length only if the server proved one.
pub fn stored_head(response: &Response) -> String {
    let status = response.status();
    let reason = hyper::StatusCode::from_u16(status).ok().and_then(|code| code.canonical_reason());
    let about_the_wire = ["content-encoding", "transfer-encoding", "content-length"];
    let kept = response.headers().filter(|(name, _)| !about_the_wire.contains(name));
    let mut headers: String = kept.flat_map(|(name, value)| [name, ": ", value, "\r\n"]).collect();
    headers.extend(is_proved(response).then(|| format!("content-length: {}\r\n", response.len())));
    format!("HTTP/1.1 {status} {}\r\n{headers}\r\n", reason.unwrap_or_default())
}

/// A page without its closing tags, as far as its last whole tag. `None` if it has them.
pub fn of_cut_page(page: &[u8]) -> Option<&[u8]> {
    let tail = &page[page.len().saturating_sub(TAIL_BYTES)..];
    let is_closed =
        tail.windows(6).any(|tag| tag.eq_ignore_ascii_case(b"</html") || tag.eq_ignore_ascii_case(b"</body"));
    (!is_closed).then(|| &page[..page.iter().rposition(|byte| *byte == b'>').map_or(0, |at| at + 1)])
}
