//! An exported policy with all else that the firmware needs, as `mannerly policy export --box` writes it.

use heapless::Vec;
use serde::{Deserialize, Serialize};

use crate::envelope;

/// Postcard names no fields. To change these types, keep a frozen copy that reads this version.
const VERSION: u8 = 1;
const FORMAT_NAME: &str = "mannerly box";

/// The settings of one box.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bundle<'a> {
    /// The bytes of an [`Export`](super::Export).
    pub policy: &'a [u8],
    /// The certificate authorities of shops, as PEM that ends with a zero byte; empty for none.
    pub roots: &'a str,
    /// The host of an SNTP server; empty for the network's router.
    pub time_server: &'a str,
    /// Where prices go and commands come from.
    pub broker: Option<Broker<'a>>,
    /// Each product's site, and its id or GTIN.
    pub watched: Vec<(&'a str, &'a str), { Bundle::MOST_WATCHED }>,
}

/// An MQTT broker, which is reached over TLS.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Broker<'a> {
    /// The name on its certificate.
    pub host: &'a str,
    /// Its TLS port.
    pub port: u16,
    /// The box's account, which is also part of each topic.
    pub user: &'a str,
    /// That account's password.
    pub password: &'a str,
    /// Its own certificate authorities, in the form of [`Bundle::roots`]; empty for those of shops.
    pub roots: &'a str,
}

impl<'a> Bundle<'a> {
    /// The most sites, counting those that only host a feed.
    pub const MOST_SITES: usize = 16;
    /// The most products.
    pub const MOST_WATCHED: usize = 64;
    /// The firmware's partition, without the word that holds the length.
    pub const MOST_BYTES: usize = 32 * 1024 - 4;

    /// `None` unless the bytes are a whole bundle of this version.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (_, body) = envelope::open(bytes, FORMAT_NAME).filter(|(version, _)| *version == VERSION)?;
        postcard::from_bytes(body).ok()
    }

    /// Writes the bundle into `buffer`; `None` if it does not fit.
    pub fn write<'b>(&self, buffer: &'b mut [u8]) -> Option<&'b [u8]> {
        envelope::close(buffer, VERSION, FORMAT_NAME, |body| Some(postcard::to_slice(self, body).ok()?.len()))
    }
}
