//! A request as a log or a receipt shows it, and a promise that it broke.

use std::fmt;
use std::net::IpAddr;

use mannerly_core::Kind;

pub const SECOND: i64 = 1000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;

/// A setting's time, cut to a thousand years so that sums cannot overflow.
pub fn millis(setting: u64) -> i64 {
    setting.min(1000 * 365 * 24 * HOUR as u64) as i64
}

/// Where a request stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Line(u64),
    Receipt(u64),
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(number) => write!(out, "line {number}"),
            Self::Receipt(number) => write!(out, "receipt {number}"),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Request {
    pub place: Place,
    /// The site that received it, and its host; empty if the log does not say.
    pub site: String,
    pub host: String,
    /// In Unix milliseconds. A log gives the second in which it began (Apache) or ended (nginx).
    pub time: i64,
    pub method: String,
    pub path: String,
    pub status: Option<u16>,
    pub bytes: u64,
    pub receipt: Option<Receipt>,
}

/// What only our own receipts know.
#[derive(Debug, Clone)]
pub struct Receipt {
    pub owner: String,
    pub run: u32,
    /// `None` for robots.txt.
    pub kind: Option<Kind>,
    pub ended: Option<i64>,
    pub address: Option<IpAddr>,
    pub outcome: String,
}

const MEDIA: [&str; 14] =
    ["jpg", "jpeg", "png", "gif", "webp", "avif", "heic", "svg", "bmp", "tif", "tiff", "ico", "mp4", "webm"];

impl Request {
    /// Its true time is less than this much after `time`.
    pub fn resolution(&self) -> i64 {
        if self.receipt.is_some() { 1 } else { SECOND }
    }

    pub fn is_robots_txt(&self) -> bool {
        self.path == "/robots.txt"
    }

    pub fn has_extension(&self, extensions: &[&str]) -> bool {
        let path = self.path.split('?').next().unwrap_or_default();
        path.rsplit_once('.')
            .is_some_and(|(_, last)| extensions.iter().any(|known| known.eq_ignore_ascii_case(last)))
    }

    fn mentions(&self, words: &[&str]) -> bool {
        let path = self.path.to_ascii_lowercase();
        words.iter().any(|word| path.contains(word))
    }

    pub fn is_media(&self) -> bool {
        self.has_extension(&MEDIA)
    }

    pub fn may_be_image(&self) -> bool {
        let words = [
            "image", "img", "media", "photo", "pic", "thumb", "bild", "foto", "cdn", "asset", "upload",
            "file",
        ];
        self.is_media() || self.mentions(&words)
    }

    pub fn may_be_sitemap(&self) -> bool {
        self.has_extension(&["xml", "gz", "txt"]) || self.mentions(&["sitemap"])
    }

    /// Whether the longer deadline and the larger size cap may apply.
    pub fn may_be_download(&self) -> bool {
        self.bytes > 1_000_000
            || self.may_be_sitemap()
            || self.has_extension(&["pdf", "csv", "tsv", "json"])
            || self.mentions(&["feed", "export", "wp-json"])
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Promise {
    Gap,
    Hours,
    Budget,
    Method,
    Refusal,
    Robots,
    Scope,
}

impl Promise {
    pub fn name(self) -> &'static str {
        match self {
            Self::Gap => "gap",
            Self::Hours => "hours",
            Self::Budget => "budget",
            Self::Method => "method",
            Self::Refusal => "refusal",
            Self::Robots => "robots",
            Self::Scope => "scope",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Breach {
    pub promise: Promise,
    pub detail: String,
}

impl Breach {
    pub fn new(promise: Promise, detail: String) -> Self {
        Self { promise, detail }
    }
}
