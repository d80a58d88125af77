//! The last price of each watched product, and the changes that the broker has not taken yet, in flash.

use heapless::Vec;
use mannerly_core::policy::Bundle;
use mannerly_embedded::flash::{self, Key, Value};
use mannerly_prices::{Found, Price};
use serde::{Deserialize, Serialize};

use crate::board::{self, flash::Partition};

const SLOTS: usize = Bundle::MOST_WATCHED;
/// So many fit into one value of the flash's map. One more pushes the oldest out.
const MOST_WAITING: usize = 12;
/// The first byte of a record. Postcard names no fields, so a change to these types needs a new one.
const VERSION: u8 = 1;

/// What is known of a product.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum State {
    Priced {
        ten_thousandths: u64,
        currency: Option<[u8; 3]>,
    },
    NoPrice,
    NotListed,
    /// Its shop opted out.
    Withdrawn,
}

impl State {
    pub fn price(self) -> Option<Price> {
        let Self::Priced { ten_thousandths, currency } = self else { return None };
        Some(Price { ten_thousandths, currency })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Priced { .. } => "priced",
            Self::NoPrice => "no_price",
            Self::NotListed => "not_listed",
            Self::Withdrawn => "withdrawn",
        }
    }
}

impl From<Found> for State {
    fn from(found: Found) -> Self {
        match found {
            Found::Price(Price { ten_thousandths, currency }) => Self::Priced { ten_thousandths, currency },
            Found::NoPrice => Self::NoPrice,
            Found::NotListed => Self::NotListed,
        }
    }
}

/// One value holds all of a product, so a power cut cannot part a price from its report.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    product: u64,
    /// From this Unix second on, an unchanged feed must be read again.
    read_again_at: i64,
    /// The state before the first that waits.
    before: Option<State>,
    /// Each with the Unix second at which it was seen.
    waiting: Vec<(State, i64), MOST_WAITING>,
    /// How many were pushed out since the last report.
    dropped: u32,
}

impl Record {
    fn latest(&self) -> Option<State> {
        self.waiting.last().map(|(state, _)| *state).or(self.before)
    }

    fn remove_oldest(&mut self) {
        self.before = Some(self.waiting.remove(0).0);
    }
}

/// The oldest change of a product that is still to be reported.
pub struct Change {
    product: usize,
    pub site: &'static str,
    pub id: &'static str,
    pub state: State,
    pub before: Option<State>,
    pub seen_at: i64,
    pub dropped: u32,
}

struct Product {
    site: &'static str,
    id: &'static str,
    /// Its key in flash. Slots are used again, so old watch lists never fill the flash.
    slot: Option<u8>,
    waiting: u8,
    read_again_at: i64,
}

impl Product {
    fn identity(&self) -> u64 {
        Key::of(self.site).0.rotate_left(32) ^ Key::of(self.id).0
    }
}

pub struct Prices {
    flash: Partition,
    products: Vec<Product, SLOTS>,
}

impl Prices {
    pub fn open(mut flash: Partition, watched: &[(&'static str, &'static str)]) -> Self {
        let product = |&(site, id)| Product { site, id, slot: None, waiting: 0, read_again_at: 0 };
        let mut products: Vec<_, SLOTS> = watched.iter().map(product).collect();
        for slot in 0..SLOTS as u8 {
            let Some(record) = load(&mut flash, slot) else { continue };
            if let Some(product) = products.iter_mut().find(|product| product.identity() == record.product) {
                (product.slot, product.waiting) = (Some(slot), record.waiting.len() as u8);
                product.read_again_at = record.read_again_at;
            }
        }
        Self { flash, products }
    }

    /// The ids that are watched at a site.
    pub fn ids(&self, site: &str) -> Vec<&'static str, SLOTS> {
        self.products.iter().filter(|product| product.site == site).map(|product| product.id).collect()
    }

    /// Whether "unchanged" would not do, because a product is new or its sale has begun or ended.
    pub fn needs_whole_feed(&self, site: &str, now: i64) -> bool {
        self.products.iter().any(|product| product.site == site && product.read_again_at <= now)
    }

    /// Saves the state of each of a site's [`ids`](Self::ids), which `state_of` gives by its place among them.
    pub fn note(&mut self, site: &str, state_of: &dyn Fn(usize) -> State, now: i64, read_again_at: i64) {
        let mut nth = 0;
        for product in 0..self.products.len() {
            if self.products[product].site != site {
                continue;
            }
            let (state, mut record) = (state_of(nth), self.record(product));
            nth += 1;
            let has_changed = record.latest() != Some(state);
            if has_changed {
                let id = self.products[product].id;
                match state.price() {
                    Some(price) => println!("{site} {id}: {price}"),
                    None => println!("{site} {id}: {}", state.name()),
                }
                if state == State::Withdrawn {
                    record = Record { product: record.product, ..Record::default() };
                } else if record.waiting.is_full() {
                    record.remove_oldest();
                    record.dropped = record.dropped.saturating_add(1);
                }
                let _ = record.waiting.push((state, now));
            }
            if has_changed || record.read_again_at != read_again_at {
                self.save(product, &Record { read_again_at, ..record });
            }
        }
    }

    pub fn waiting(&self) -> u32 {
        self.products.iter().map(|product| u32::from(product.waiting)).sum()
    }

    pub fn next_change(&mut self) -> Option<Change> {
        let product = self.products.iter().position(|product| product.waiting > 0)?;
        let Record { before, waiting, dropped, .. } = self.record(product);
        let Product { site, id, .. } = self.products[product];
        let &(state, seen_at) = waiting.first().unwrap_or_else(|| board::halt("a saved price is damaged"));
        Some(Change { product, site, id, state, before, seen_at, dropped })
    }

    /// The broker has acknowledged this change.
    pub fn reported(&mut self, change: &Change) {
        let mut record = self.record(change.product);
        // An opt-out may have come in the meantime.
        if record.waiting.first() == Some(&(change.state, change.seen_at)) {
            record.remove_oldest();
            self.save(change.product, &Record { dropped: 0, ..record });
        }
    }

    fn record(&mut self, product: usize) -> Record {
        let product = &self.products[product];
        let saved = product.slot.and_then(|slot| load(&mut self.flash, slot));
        saved.unwrap_or_else(|| Record { product: product.identity(), ..Record::default() })
    }

    /// A failure restarts the box before the feed's validators are saved, so the feed is read again.
    fn save(&mut self, product: usize, record: &Record) {
        let is_free = |slot: &u8| self.products.iter().all(|product| product.slot != Some(*slot));
        let slot = self.products[product].slot.or_else(|| (0..SLOTS as u8).find(is_free));
        let mut buffer = [0; mannerly_core::RECORD_BYTES];
        let saved = slot
            .zip(postcard::to_slice(&(VERSION, record), &mut buffer).ok())
            .and_then(|(slot, bytes)| flash::save(&mut self.flash, Key(slot.into()), bytes).ok());
        saved.unwrap_or_else(|| board::halt("a price cannot be saved"));
        let product = &mut self.products[product];
        (product.slot, product.waiting) = (slot, record.waiting.len() as u8);
        product.read_again_at = record.read_again_at;
    }
}

/// A record that was damaged counts as none, so its price is read and reported again.
fn load(flash: &mut Partition, slot: u8) -> Option<Record> {
    // Each call reads the whole log, and many can follow each other.
    board::feed_watchdog();
    let mut value = Value::new();
    flash::load(flash, Key(slot.into()), &mut value).unwrap_or_else(|error| board::halt(error));
    postcard::from_bytes(value.strip_prefix(&[VERSION])?).ok()
}
