//! A URL in the form in which it is sent, with its site.

use mannerly_core::fetch;
use url::{Position, Url};

use crate::site::{LONGEST_HOST, parse_url, site_of_url};

/// A URL with its site by the public suffix list.
#[derive(Debug, PartialEq, Eq)]
pub struct Link {
    text: String,
    /// As [`site_of`](crate::site_of) gives it.
    pub site: String,
    host_start: usize,
    host_end: usize,
    path_start: usize,
    port: u16,
}

impl Link {
    /// Reads it as [`parse_url`] does.
    pub fn new(text: String) -> Option<Self> {
        Self::already_normal(text).map_or_else(|text| parse_url(&text, None).map(Self::from_url), Some)
    }

    /// Resolves a reference, such as a `Location`, against the URL `base`.
    pub fn join(base: &str, reference: &str) -> Option<Self> {
        parse_url(reference, Some(&Url::parse(base).ok()?)).map(Self::from_url)
    }

    /// As it will be sent.
    #[inline]
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Such as `https://shop.example`.
    pub fn origin(&self) -> &str {
        &self.text[..self.path_start]
    }

    fn from_url(url: Url) -> Self {
        let [host_start, host_end, path_start] =
            [Position::BeforeHost, Position::AfterHost, Position::BeforePath].map(|at| url[..at].len());
        let (site, port) = (site_of_url(&url).to_owned(), url.port_or_known_default().unwrap_or_default());
        Self { text: url.into(), site, host_start, host_end, path_start, port }
    }

    /// Takes a URL that a full parser would leave as it is, in a fraction of that parser's time.
    fn already_normal(text: String) -> Result<Self, String> {
        let (rest, port) = match (text.strip_prefix("https://"), text.strip_prefix("http://")) {
            (Some(rest), _) => (rest, 443),
            (_, Some(rest)) => (rest, 80),
            _ => return Err(text),
        };
        let is_in_name = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.');
        let (host, path) = rest.split_at(rest.bytes().position(|byte| !is_in_name(byte)).unwrap_or(0));
        if !(is_plain_name(host.as_bytes()) && is_plain_path(path.as_bytes())) {
            return Err(text);
        }
        let (host_start, path_start) = (text.len() - rest.len(), text.len() - path.len());
        let site = psl::domain_str(host).unwrap_or(host).to_owned();
        Ok(Self { text, site, host_start, host_end: path_start, path_start, port })
    }
}

/// Not an address, whose last label is a number; without a final dot; and without Punycode, which has `--`.
fn is_plain_name(host: &[u8]) -> bool {
    let last_label = host.rsplit(|byte| *byte == b'.').next().unwrap_or_default();
    host.len() <= LONGEST_HOST
        && last_label.first().is_some_and(u8::is_ascii_lowercase)
        && !has_pair(host, |first, second| (first == b'-') & (second == b'-'))
}

/// Without a byte that would be escaped or cut off, and without a dot segment, which may be spelled `%2e`.
fn is_plain_path(path: &[u8]) -> bool {
    let is_kept = |byte| matches!(byte, b'!' | b'$'..=b'&' | b'('..=b';' | b'=' | b'?'..=b'[' | b']' | b'_' | b'a'..=b'z' | b'~');
    let starts_dots =
        |first, second| (first == b'/') & (second == b'.') | (first == b'2') & (second | 32 == b'e');
    path.first() == Some(&b'/')
        && path.iter().fold(true, |so_far, byte| so_far & is_kept(*byte))
        && !(has_pair(path, starts_dots) && has_dot_segment(path))
}

fn has_dot_segment(path: &[u8]) -> bool {
    path.split(|byte| *byte == b'/').any(|segment| matches!(segment, [b'.' | b'%', ..]))
}

/// It has no early exit, so that the compiler can look at many bytes at once.
#[inline]
fn has_pair(bytes: &[u8], is_wanted: impl Fn(u8, u8) -> bool) -> bool {
    let pairs = bytes.iter().zip(bytes.get(1..).unwrap_or_default());
    pairs.fold(false, |so_far, (first, second)| so_far | is_wanted(*first, *second))
}

impl fetch::Link for Link {
    type Site = String;

    #[inline]
    fn url(&self) -> mannerly_core::Url<'_> {
        let (host, path) = (&self.text[self.host_start..self.host_end], &self.text[self.path_start..]);
        mannerly_core::Url::new(self.host_start == "https://".len(), host, self.port, path)
    }

    #[inline]
    fn site(&self) -> &String {
        &self.site
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_that_skips_the_full_parser_is_what_that_parser_would_give() {
        let hosts = "shop www . . .com .co.uk .com - xn-- 1 0x7f 127.0.0.1 A _ :443 :81 @ é %41";
        let paths = "/ / / / . .. %2e %2E %20 2e ? & = a tea Z-9 ; : @";
        let (hosts, paths): (Vec<_>, Vec<_>) = (hosts.split(' ').collect(), paths.split(' ').collect());
        let (mut random, mut skipped) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..100_000 {
            let mut text = random.choice(["https://", "http://", "https://", "HTTP://"]).unwrap().to_owned();
            (0..random.usize(..4)).for_each(|_| text += *random.choice(&hosts).unwrap());
            text += random.choice(["/", ".example/", ".example/", ""]).unwrap();
            for _ in 0..random.usize(..7) {
                match random.u8(..6) {
                    0 => text.push(random.char('\0'..='\u{82}')),
                    _ => text += *random.choice(&paths).unwrap(),
                }
            }
            if let Ok(link) = Link::already_normal(text.clone()) {
                assert_eq!(Some(link), parse_url(&text, None).map(Link::from_url), "{text}");
                skipped += 1;
            }
        }
        assert!(skipped > 5000, "only {skipped} URLs took the short way");
    }
}
