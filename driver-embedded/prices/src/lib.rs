//! Reads the prices of watched products from a Google Merchant (RSS or Atom) or Heureka feed.
//! The feed may be of any size and arrive in pieces. The reader needs no allocator and takes under 5 KiB.
//!
//! ```
//! use mannerly_prices::{Found, Reader};
//!
//! let watched = ["kettle-1", "4006381333931"];
//! let mut reader = Reader::new(&watched, "https://shop.example.cz/heureka.xml", None)?;
//! reader.push(b"<SHOP><SHOPITEM><ITEM_ID>kettle-1</ITEM_ID><PRICE_VAT>1 2");
//! reader.push(b"99,90</PRICE_VAT></SHOPITEM></SHOP>");
//! let [Found::Price(kettle), Found::NotListed] = reader.finish()? else { panic!() };
//! assert_eq!(kettle.to_string(), "1299.90 CZK");
//! # Ok::<(), mannerly_prices::Error>(())
//! ```
//!
//! A price is the one that `mannerly extract` reads from the same feed. This reader knows fewer unusual
//! spellings, and answers [`Found::NoPrice`] to those, to a net price without a VAT rate, and to a variant
//! that is nested in its product. It reads UTF-8, and the ASCII characters of sets such as windows-1250.
//! It does not unpack gzip.
#![no_std]

mod amount;
mod currency;
mod feed;
mod gtin;
mod item;
mod names;
mod period;
mod watched;
mod xml;

use core::fmt;

/// The most products that one [`Reader`] watches.
pub const MAX_WATCHED: usize = 64;
/// The longest id that can be watched, in bytes.
pub const MAX_ID_BYTES: usize = 100;

/// Reads one feed.
pub struct Reader<'a> {
    lexer: xml::Lexer,
    feed: feed::Feed<'a>,
    error: Option<Error>,
}

impl<'a> Reader<'a> {
    /// Each of `watched` is an item's id, or its GTIN with or without leading zeros.
    ///
    /// Heureka feeds name no currency, so it is CZK, or EUR under `.sk`. `feed_url` decides that for an item
    /// with no full address of its own. `now` is in Unix seconds. Without it, a dated sale gives no price.
    pub fn new(watched: &'a [&'a str], feed_url: &str, now: Option<i64>) -> Result<Self, Error> {
        let feed = feed::Feed::new(watched::Watched::new(watched)?, feed_url, now);
        Ok(Self { lexer: xml::Lexer::default(), feed, error: None })
    }

    /// Reads the next bytes of the body, which may be cut anywhere.
    pub fn push(&mut self, bytes: &[u8]) {
        if self.error.is_none() {
            self.error = self.lexer.push(bytes, &mut |event| self.feed.read(event)).err();
        }
    }

    /// What the feed says of each watched product, in their order. Only a whole feed gives an answer.
    pub fn finish(&self) -> Result<&[Found], Error> {
        match self.error {
            // Caching plugins append notes after the feed.
            Some(Error::Malformed) if self.feed.has_ended() => self.feed.found(),
            Some(error) => Err(error),
            None => self.feed.found(),
        }
    }

    /// The next Unix second at which a sale of a watched product has begun or ended.
    /// From then on, the feed must be read again even if it has not changed.
    pub fn outdated_at(&self) -> Option<i64> {
        self.feed.outdated_at()
    }
}

/// What a feed says of one watched product.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Found {
    /// What a customer pays now.
    Price(Price),
    /// It is listed, but its price is missing, zero or in doubt, or several items match and differ.
    NoPrice,
    /// No item that is on display has this id or GTIN.
    NotListed,
}

/// An amount of money. It is displayed as `1299.90 CZK`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Price {
    /// The amount times 10,000, so 12.50 is 125,000.
    pub ten_thousandths: u64,
    /// The ISO 4217 code, if the feed tells it.
    pub currency: Option<[u8; 3]>,
}

impl Price {
    /// The amount alone, with two to four decimals.
    pub fn amount(&self) -> impl fmt::Display + use<> {
        let (whole, mut fraction, mut width) =
            (self.ten_thousandths / 10_000, self.ten_thousandths % 10_000, 4);
        while width > 2 && fraction.is_multiple_of(10) {
            (fraction, width) = (fraction / 10, width - 1);
        }
        fmt::from_fn(move |f| write!(f, "{whole}.{fraction:0width$}"))
    }
}

impl fmt::Display for Price {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.amount().fmt(f)?;
        match self.currency.as_ref().and_then(|code| str::from_utf8(code).ok()) {
            Some(code) => write!(f, " {code}"),
            None => Ok(()),
        }
    }
}

/// Why there is no answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// More than [`MAX_WATCHED`] products are watched, or an id is empty or above [`MAX_ID_BYTES`].
    BadWatchList,
    /// The body is not Google Merchant or Heureka XML, or none of its items has a price.
    NotAFeed,
    /// The XML is broken, declares entities of its own, or is nested more than 256 deep.
    Malformed,
    /// The body ends before the feed does.
    CutShort,
}

impl Error {
    /// The reason as a sentence.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::BadWatchList => "at most 64 products can be watched, each by an id of 1 to 100 bytes",
            Self::NotAFeed => "this is not a Google Merchant or Heureka XML feed with prices",
            Self::Malformed => "the XML is broken, declares entities or is nested too deep",
            Self::CutShort => "the feed is cut short",
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl core::error::Error for Error {}
