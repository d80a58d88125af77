//! Sitemaps, product feeds and site lists, from bytes to values.

mod apis;
mod catalogs;
mod damage;
mod dialects;
mod limits;
mod samples;
mod site_lists;
mod sitemaps;

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use mannerly_extract::feed::{self, Summary};
use mannerly_extract::{Context, Error, Offer, sitemap};

struct Feed {
    offers: Vec<Offer>,
    skipped: Vec<String>,
    result: Result<Summary, Error>,
}

impl Feed {
    fn read(bytes: impl AsRef<[u8]>) -> Self {
        Self::read_with(bytes, &context("https://shop.example/products.json"))
    }

    fn read_with(bytes: impl AsRef<[u8]>, context: &Context) -> Self {
        let (mut offers, mut skipped) = (Vec::new(), Vec::new());
        let result = feed::read(bytes.as_ref(), context, |item| match item {
            Ok(offer) => offers.push(offer),
            Err(error) => skipped.push(error.to_string()),
        });
        Self { offers, skipped, result }
    }

    /// Each offer as `name: price currency was price`.
    fn lines(&self) -> Vec<String> {
        let line = |offer: &Offer| {
            let price = offer.price.map_or("none".into(), |price| price.normalize().to_string());
            let was = offer.was_price.map_or(String::new(), |was| format!(" was {}", was.normalize()));
            format!(
                "{}: {price} {}{was}",
                offer.name.as_deref().unwrap(),
                offer.currency.as_deref().unwrap_or("?")
            )
        };
        self.offers.iter().map(line).collect()
    }
}

fn context(url: &str) -> Context {
    Context { url: Some(url.parse().unwrap()), ..Context::default() }
}

fn listing(bytes: impl AsRef<[u8]>) -> (Vec<String>, Result<(), Error>) {
    let mut urls = Vec::new();
    let context = context("https://shop.example/s.xml.gz");
    let result = sitemap::read(bytes.as_ref(), &context, |entry| urls.push(entry.url.into()));
    (urls, result)
}

fn gzipped(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn rss(items: &[&str]) -> String {
    let items: String = items.iter().map(|item| format!("<item>{item}</item>\n")).collect();
    format!(
        r#"<rss xmlns:g="http://base.google.com/ns/1.0"><channel><title>Shop</title>{items}</channel></rss>"#
    )
}
