//! The part of a stored response that holds an offer's price.

use std::io::{self, Read};
use std::ops::Range;

use encoding_rs::{UTF_8, WINDOWS_1252};
use mannerly_extract::{Context, Offer, charset, gzip};
use rust_decimal::Decimal;

use crate::read::pdf;

/// A body is searched this many bytes at a time, so its size does not matter.
const CHUNK: u64 = 256 << 10;
const LARGEST_UNPACKED: u64 = 4 << 30;
/// The bytes shown on each side of the price, and in which the offer's name and codes count as beside it.
const AROUND: usize = 1000;

#[derive(Default)]
pub struct Readable {
    /// The start of the text, or all of it.
    pub start: String,
    pub is_whole: bool,
    /// The text before the price, the price, and the text after it.
    pub excerpt: Option<[String; 3]>,
}

/// What to look for.
#[derive(Default)]
pub struct Clues {
    prices: Vec<String>,
    names: Vec<String>,
}

impl Clues {
    pub fn new(offer: &Offer, price: Option<Decimal>) -> Self {
        let Offer { name, sku, gtin, item_id, .. } = offer;
        let names = [name, sku, gtin, item_id].into_iter().flatten().filter(|text| !text.is_empty());
        let prices = price.or(offer.price).or(offer.member_price).or(offer.unit_price).map(spellings);
        Self { prices: prices.unwrap_or_default(), names: names.cloned().collect() }
    }

    /// The price that stands nearest to the most names, or else a name, and how sure that is.
    fn best_in(&self, text: &str) -> Option<(usize, Range<usize>)> {
        let names: Vec<Vec<_>> = self.names.iter().map(|name| places(text, name).collect()).collect();
        let nearness = |price: &Range<usize>, places: &[Range<usize>]| {
            // A price usually follows its name, so the next offer's name counts for less than its own.
            let (before, after) = places.split_at(places.partition_point(|name| name.start < price.start));
            let before = before.last().map(|name| price.start - name.start);
            let distance =
                before.into_iter().chain(after.first().map(|name| (name.start - price.start) * 4)).min();
            distance.map_or(0, |distance| (4 * AROUND).saturating_sub(distance))
        };
        let prices = self.prices.iter().flat_map(|price| places(text, price));
        let prices = prices
            .map(|price| (1 + names.iter().map(|places| nearness(&price, places)).sum::<usize>(), price));
        let name = names.iter().flatten().next().map(|name| (2, name.clone()));
        prices.chain(name).max_by_key(|(score, place)| (*score, place.len(), usize::MAX - place.start))
    }
}

/// As people and programs write an amount, in cents too.
fn spellings(price: Decimal) -> Vec<String> {
    let mut all = vec![price.normalize().to_string(), price.to_string(), price.to_string().replace('.', ",")];
    if let Some((whole, cents)) = format!("{price:.2}").split_once('.') {
        let (thousands, rest) = whole.split_at(whole.len().saturating_sub(3));
        let wholes = ["", ".", ",", " ", "\u{a0}"]
            .map(|mark| [thousands, if thousands.is_empty() { "" } else { mark }, rest].concat());
        all.extend(
            wholes
                .iter()
                .flat_map(|whole| [".", ",", ":", " ", "\n", ""].map(|mark| format!("{whole}{mark}{cents}"))),
        );
        all.extend(wholes.into_iter().filter(|_| price.is_integer()));
    }
    all.sort();
    all.dedup();
    all
}

/// Where `part` stands, other than inside a longer number.
fn places<'a>(text: &'a str, part: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let is_digit = |c: char| c.is_ascii_digit();
    text.match_indices(part).map(|(at, part)| at..at + part.len()).filter(move |place| {
        !text[..place.start].ends_with(is_digit) && !text[place.end..].starts_with(is_digit)
    })
}

/// A body as text, out of any gzip or PDF. `None` if it holds no text.
pub fn read(body: impl Read, content_type: Option<&str>, clues: &Clues) -> io::Result<Option<Readable>> {
    let mut body = gzip::unpack(body, LARGEST_UNPACKED)?;
    let mut start = Vec::new();
    body.by_ref().take(CHUNK).read_to_end(&mut start)?;
    if pdf::is_pdf(&start) {
        body.take(64 << 20).read_to_end(&mut start)?;
        let text = pdf::text(&start).map_err(io::Error::other)?;
        return (!text.trim().is_empty()).then(|| search(text.as_bytes(), UTF_8, clues)).transpose();
    }
    let context = Context { content_type: content_type.map(str::to_owned), ..Context::default() };
    let marked = encoding_rs::Encoding::for_bom(&start).map(|(encoding, _)| encoding);
    if marked.is_none() && start.contains(&0) {
        return Ok(None);
    }
    // As in a browser, what declares nothing and is not UTF-8 is Latin-1.
    let is_utf8 = str::from_utf8(&start).err().is_none_or(|error| error.error_len().is_none());
    let usual = if is_utf8 { UTF_8 } else { WINDOWS_1252 };
    search(start.as_slice().chain(body), charset::declared(&start, &context).unwrap_or(usual), clues)
        .map(Some)
}

fn search(
    mut body: impl Read,
    encoding: &'static encoding_rs::Encoding,
    clues: &Clues,
) -> io::Result<Readable> {
    let (mut decoder, mut readable) = (encoding.new_decoder(), Readable::default());
    let (mut window, mut best) = (String::new(), 0);
    loop {
        let mut bytes = Vec::new();
        let is_last = (body.by_ref().take(CHUNK).read_to_end(&mut bytes)? as u64) < CHUNK;
        window.reserve(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let _ = decoder.decode_to_string(&bytes, &mut window, is_last);
        if readable.start.is_empty() {
            (readable.start, readable.is_whole) = (window.clone(), is_last);
        }
        if let Some((score, place)) = clues.best_in(&window).filter(|(score, _)| *score > best) {
            let from = window.floor_char_boundary(place.start.saturating_sub(AROUND));
            let to = window.floor_char_boundary(place.end + AROUND);
            let parts = [from..place.start, place.clone(), place.end..to];
            (best, readable.excerpt) = (score, Some(parts.map(|part| window[part].to_owned())));
        }
        if is_last || clues.names.len() + clues.prices.len() == 0 {
            return Ok(readable);
        }
        window.drain(..window.floor_char_boundary(window.len().saturating_sub(8 * AROUND)));
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn the_price_is_found_deep_in_a_packed_latin_1_feed() {
        let feed: String = (0..20_000).map(|n| format!("{n};Crème {n};1.299,50\n")).collect();
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packed.write_all(&WINDOWS_1252.encode(&feed).0).unwrap();
        let offer =
            Offer { name: Some("Crème 1700".into()), price: "1299.5".parse().ok(), ..Offer::default() };
        for name in ["Crème 1700", "Crème 19000"] {
            let clues = Clues::new(&Offer { name: Some(name.into()), ..offer.clone() }, None);
            packed.try_finish().unwrap();
            let [before, price, _] =
                read(&packed.get_ref()[..], None, &clues).unwrap().unwrap().excerpt.unwrap();
            assert!(before.ends_with(&format!("{name};")), "{before}");
            assert_eq!(price, "1.299,50");
        }
    }
}
