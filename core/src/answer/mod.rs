//! What the gate reads from a response.

mod challenge;

pub(crate) use challenge::ChallengeDetector;

use crate::Kind;
use crate::exclusions::lists;
use crate::policy::Kinds;
use crate::time::{SECOND, Wall, http_date};

/// The facts of a response's head that the gate acts on. Make it from the status, then show it every
/// header.
#[derive(Debug, Clone, Copy)]
pub struct Head {
    pub(crate) status: u16,
    pub(crate) length: Option<u64>,
    pub(crate) media: Media,
    pub(crate) encoding: Encoding,
    pub(crate) challenge: bool,
    retry_in: Option<u64>,
    retry_at: Option<u64>,
    date: Option<u64>,
}

impl Head {
    /// A head with a final status: not 1xx.
    #[inline]
    pub const fn new(status: u16) -> Self {
        let (media, encoding) = (Media::Unstated, Encoding::Identity);
        Self {
            status,
            length: None,
            media,
            encoding,
            challenge: false,
            retry_in: None,
            retry_at: None,
            date: None,
        }
    }

    /// Takes note of one header.
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn header(&mut self, name: &str, value: &[u8]) {
        let value = value.trim_ascii();
        let named = |known: &str| name.as_bytes().eq_ignore_ascii_case(known.as_bytes());
        let says = |known: &str| value.eq_ignore_ascii_case(known.as_bytes());
        if named("retry-after") {
            self.retry_in = self.retry_in.max(delay(value));
            self.retry_at = self.retry_at.max(http_date::parse(value));
        } else if named("date") {
            self.date = http_date::parse(value);
        } else if named("content-length") {
            self.length = self.length.max(number(value));
        } else if named("content-type") {
            self.media = Media::of(value);
        } else if named("content-encoding") {
            self.encoding = self.encoding.max(Encoding::of(value));
        } else if named("cf-mitigated") || named("x-vercel-mitigated") || named("sg-captcha") {
            self.challenge |= says("challenge");
        } else if named("x-amzn-waf-action") {
            self.challenge |= says("challenge") || says("captcha");
        } else if named("x-dd-b") {
            self.challenge |= says("1") || says("2");
        }
    }

    /// Whether the body has a `Content-Encoding` to undo.
    pub fn is_encoded(&self) -> bool {
        self.encoding != Encoding::Identity
    }

    /// How long the server asked us to stay away.
    #[inline]
    pub(crate) fn retry_after(&self, wall: Option<Wall>) -> Option<u64> {
        let until_date = self.retry_at.map(|at| {
            // Either clock may be wrong, so take the longer wait; with neither, take a day.
            let now = self.date.into_iter().chain(wall.map(|wall| wall.earliest)).min();
            now.map_or(crate::time::DAY, |now| at.saturating_sub(now))
        });
        self.retry_in.max(until_date)
    }
}

/// Saturates, where the digits are too many.
pub(crate) fn number(digits: &[u8]) -> Option<u64> {
    let add = |sum: u64, digit: &u8| sum.saturating_mul(10).saturating_add(u64::from(digit - b'0'));
    (!digits.is_empty() && digits.iter().all(u8::is_ascii_digit)).then(|| digits.iter().fold(0, add))
}

/// Shopify sends `2.0`, so a fraction is accepted and rounded up.
fn delay(value: &[u8]) -> Option<u64> {
    let (whole, fraction) = crate::fetch::split_before(value, b".");
    let fraction = fraction.get(1..).map_or(Some(0), number)?;
    Some(number(whole)?.saturating_add(u64::from(fraction > 0)).saturating_mul(SECOND))
}

/// A response's `Content-Encoding`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Encoding {
    #[default]
    Identity,
    Gzip,
    Other,
}

impl Encoding {
    fn of(value: &[u8]) -> Self {
        // Some servers put "none" or a character set here.
        match () {
            () if value.is_empty() || lists(b"identity none utf-8", value) => Self::Identity,
            () if lists(b"gzip x-gzip", value) => Self::Gzip,
            () => Self::Other,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Media {
    Unstated,
    Html,
    Pdf,
    Json,
    Image,
    /// What servers call any file that they do not know, PDFs included.
    Binary,
    Video,
    Other,
}

impl Media {
    fn of(value: &[u8]) -> Self {
        const PREFIXES: [(&[u8], Media); 10] = [
            (b"text/html", Media::Html),
            (b"application/xhtml", Media::Html),
            (b"application/pdf", Media::Pdf),
            (b"application/json", Media::Json),
            (b"application/ld+json", Media::Json),
            (b"application/octet-stream", Media::Binary),
            (b"binary/octet-stream", Media::Binary),
            (b"image/", Media::Image),
            (b"video/", Media::Video),
            (b"audio/", Media::Video),
        ];
        let starts =
            |prefix: &[u8]| value.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
        PREFIXES.iter().find(|(prefix, _)| starts(prefix)).map_or(Self::Other, |(_, media)| *media)
    }

    /// Whether this is what a request of `kind` is after. A link does not tell a page from a PDF.
    pub fn suits(self, kind: Kind, permitted: Kinds) -> bool {
        match kind {
            Kind::Page => self == Self::Html || self == Self::Pdf && permitted.contains(Kind::Document),
            Kind::Document => matches!(self, Self::Pdf | Self::Binary),
            Kind::Data => matches!(self, Self::Json | Self::Other),
            Kind::Image => self == Self::Image,
            Kind::Sitemap | Kind::Feed | Kind::Probe => {
                !matches!(self, Self::Html | Self::Pdf | Self::Image | Self::Video)
            }
        }
    }
}

/// Whether a path's extension names a photo, video or sound.
pub(crate) fn names_media(path: &str) -> bool {
    has_extension(
        path,
        b"jpg jpeg png gif webp avif heic svg bmp tif tiff ico mp4 m4v mov avi webm mkv mp3 wav ogg",
    )
}

/// Whether a path names a file that could be a feed or a sitemap, or WooCommerce's API.
pub(crate) fn names_data(path: &str) -> bool {
    has_extension(path.strip_suffix('/').unwrap_or(path), b"xml json csv tsv txt rss atom gz")
        || path.as_bytes().windows(10).any(|part| part == b"/wc/store/")
}

/// Whether an operator who gives this path means a feed.
pub(crate) fn names_feed(path: &str) -> bool {
    names_data(path) || path.ends_with("/feed") || path.ends_with("/feed/")
}

fn has_extension(path: &str, extensions: &[u8]) -> bool {
    let path = crate::request::split_before(path, b'?').0.as_bytes();
    let extension = path.rsplit(|byte| *byte == b'.').next().unwrap_or_default();
    lists(extensions, extension)
}
