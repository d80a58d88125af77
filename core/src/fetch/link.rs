//! URLs in the form in which they are sent, so that the gate judges the path that the server acts on.

use heapless::Vec;

use crate::Url;

/// A URL that a [`Fetch`](super::Fetch) can own, with the site that it belongs to.
pub trait Link {
    /// A site's name.
    type Site: AsRef<str> + Clone + core::fmt::Debug;

    /// The URL, exactly as it will be sent.
    fn url(&self) -> Url<'_>;

    /// The registrable domain of its host, or the host itself when that is an IP address.
    fn site(&self) -> &Self::Site;
}

/// A [`Link`] of up to `BYTES` bytes that needs no allocator: an absolute URL in ASCII, without dot
/// segments, a default port or a fragment.
#[derive(Debug, Clone, Default)]
pub struct FixedLink<'a, const BYTES: usize> {
    text: Vec<u8, BYTES>,
    /// The site, such as [`Export::site_of`](crate::policy::Export::site_of) gives. It is empty at first.
    pub site: &'a str,
}

impl<'a, const BYTES: usize> Link for FixedLink<'a, BYTES> {
    type Site = &'a str;

    fn url(&self) -> Url<'_> {
        Url::parse(self.as_str()).unwrap_or(Url::new(false, "", 0, "/"))
    }

    fn site(&self) -> &&'a str {
        &self.site
    }
}

impl<const BYTES: usize> FixedLink<'_, BYTES> {
    /// The host, with the port unless it is the default.
    pub fn authority(&self) -> &[u8] {
        split_before(split_before(&self.text, b"/").1.get(2..).unwrap_or_default(), b"/").0
    }

    /// The URL.
    pub fn as_str(&self) -> &str {
        core::str::from_utf8(&self.text).unwrap_or_default()
    }

    /// Becomes `reference`, resolved against `base` (RFC 3986, section 5.2). It gives `None` for a URL that
    /// is too long or malformed, and for a backslash or control character, which servers read in different ways.
    pub fn set(&mut self, base: Option<&Url<'_>>, reference: &[u8]) -> Option<()> {
        self.text.clear();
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
            self.text.make_ascii_lowercase();
            // Written again, so that equal origins are spelled alike.
            let url = Url::parse(self.as_str())?;
            let (host_end, port) = ("http://".len() + usize::from(https) + url.host().len(), url.port());
            self.text.truncate(host_end);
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
        let root = self.text.len() + 1;
        self.push(folder)?;
        loop {
            let (segment, rest) = split_before(path, b"/");
            match dots(segment) {
                1 => {}
                2 => {
                    let parent = self.text.split_last()?.1.iter().rposition(|byte| *byte == b'/')?;
                    self.text.truncate(root.max(parent + 1));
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
            let mut unit = 10_000;
            while unit > 0 {
                if port >= unit || unit == 1 {
                    self.push(&[b'0' + (port / unit % 10) as u8])?;
                }
                unit /= 10;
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
        self.text.extend_from_slice(bytes).ok()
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
pub fn split_before<'a>(bytes: &'a [u8], marks: &[u8]) -> (&'a [u8], &'a [u8]) {
    let at = bytes.iter().position(|byte| marks.iter().any(|mark| mark == byte));
    at.and_then(|at| bytes.split_at_checked(at)).unwrap_or((bytes, &[]))
}
