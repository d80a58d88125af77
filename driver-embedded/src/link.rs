//! URLs in the form in which they are sent, so that the gate judges the path that the server acts on.

use heapless::Vec;
use mannerly_core::Url;

/// The longest URL that is fetched, after percent-encoding.
const URL_BYTES: usize = 320;

/// An absolute URL in ASCII, without dot segments, a default port or a fragment.
#[derive(Debug, Default)]
pub(crate) struct Link(Vec<u8, URL_BYTES>);

impl Link {
    pub fn as_str(&self) -> &str {
        core::str::from_utf8(&self.0).unwrap_or_default()
    }

    pub fn url(&self) -> Option<Url<'_>> {
        Url::parse(self.as_str())
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.0.clone_from(&other.0);
    }

    /// Resolves `reference` against `base` (RFC 3986, section 5.2). What servers read in different ways,
    /// a backslash or a control character, is refused.
    pub fn set(&mut self, base: Option<&Url<'_>>, reference: &[u8]) -> Option<()> {
        self.0.clear();
        let reference = split_before(reference.trim_ascii(), b"#").0;
        let (path, mut query) = split_before(reference, b"?");
        if path.contains(&b'\\') {
            return None;
        }
        let (https, path) = match split_before(path, b":/") {
            (scheme, [b':', rest @ ..]) => {
                let https = scheme.eq_ignore_ascii_case(b"https");
                (rest.starts_with(b"//") && (https || scheme.eq_ignore_ascii_case(b"http")))
                    .then_some((https, rest))?
            }
            _ => (base?.is_https(), path),
        };
        self.push(if https { b"https://" } else { b"http://" })?;
        let (folder, path) = if let Some(rest) = path.strip_prefix(b"//") {
            let (authority, path) = split_before(rest, b"/");
            self.push(authority)?;
            self.0.make_ascii_lowercase();
            // Written again, so that equal origins are spelled alike.
            let url = self.url()?;
            let (host_end, port) = ("http://".len() + usize::from(https) + url.host().len(), url.port());
            self.0.truncate(host_end);
            self.push_port(https, port)?;
            (&b"/"[..], path.get(1..).unwrap_or_default())
        } else {
            let base = base?;
            self.push(base.host().as_bytes())?;
            self.push_port(https, base.port())?;
            let (base_path, base_query) = split_before(base.path().as_bytes(), b"?");
            match path {
                [] if query.is_empty() => {
                    query = base_query;
                    (base_path, path)
                }
                [] => (base_path, path),
                [b'/', rest @ ..] => (&b"/"[..], rest),
                _ => (base_path.get(..=base_path.iter().rposition(|byte| *byte == b'/')?)?, path),
            }
        };
        self.push_path(folder, path)?;
        self.push_encoded(query, b" \"<>'")
    }

    fn push_path(&mut self, folder: &[u8], mut path: &[u8]) -> Option<()> {
        let root = self.0.len() + 1;
        self.push(folder)?;
        loop {
            let (segment, rest) = split_before(path, b"/");
            match dots(segment) {
                1 => {}
                2 => {
                    let parent = self.0.split_last()?.1.iter().rposition(|byte| *byte == b'/')?;
                    self.0.truncate(root.max(parent + 1));
                }
                _ => self.push_encoded(path.get(..=segment.len()).unwrap_or(segment), b" \"<>`{}")?,
            }
            let [_, rest @ ..] = rest else { return Some(()) };
            path = rest;
        }
    }

    fn push_port(&mut self, https: bool, port: u16) -> Option<()> {
        if port != if https { 443 } else { 80 } {
            self.push(b":")?;
            for unit in [10_000, 1000, 100, 10, 1] {
                if port >= unit || unit == 1 {
                    self.push(&[b'0' + (port / unit % 10) as u8])?;
                }
            }
        }
        Some(())
    }

    fn push_encoded(&mut self, text: &[u8], escaped: &[u8]) -> Option<()> {
        let hex = |digit: u8| b"0123456789ABCDEF"[usize::from(digit & 15)];
        text.iter().try_for_each(|&byte| match byte {
            _ if byte.is_ascii_control() => None,
            _ if byte.is_ascii() && !escaped.contains(&byte) => self.push(&[byte]),
            _ => self.push(&[b'%', hex(byte >> 4), hex(byte)]),
        })
    }

    fn push(&mut self, bytes: &[u8]) -> Option<()> {
        self.0.extend_from_slice(bytes).ok()
    }

    /// The host, with the port unless it is the default.
    pub fn authority(&self) -> &[u8] {
        split_before(split_before(&self.0, b"/").1.get(2..).unwrap_or_default(), b"/").0
    }
}

/// How many dots a segment has, in any spelling, if it has nothing else.
fn dots(mut segment: &[u8]) -> usize {
    let mut count = 0;
    while let [b'.', rest @ ..] | [b'%', b'2', b'e' | b'E', rest @ ..] = segment {
        (segment, count) = (rest, count + 1);
    }
    if segment.is_empty() { count } else { 0 }
}

/// The bytes before the first of `marks`, and the rest with the mark.
pub(crate) fn split_before<'a>(bytes: &'a [u8], marks: &[u8]) -> (&'a [u8], &'a [u8]) {
    let at = bytes.iter().position(|byte| marks.iter().any(|mark| mark == byte));
    at.and_then(|at| bytes.split_at_checked(at)).unwrap_or((bytes, &[]))
}
