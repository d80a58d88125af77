//! The topics and payloads of the uplink. Each topic begins with `mannerly/` and the box's account.

use core::fmt::{self, Write};

use mannerly_core::{Command, Refusal};
use serde::{Serialize, Serializer};

use crate::prices::{Change, State};
use crate::shops::Shops;
use crate::{board, clock, network};

/// Holds the longest account and site, and the longest id with every byte escaped.
pub type Topic = heapless::String<640>;

/// The topic of this kind, about these names. What MQTT reserves in them is percent-encoded.
pub fn topic(user: &str, kind: &str, names: &[&str]) -> Topic {
    let mut topic = Topic::new();
    let _ = write!(topic, "mannerly/{user}/{kind}");
    for name in names {
        let _ = topic.push('/');
        for character in name.chars() {
            let _ = match character {
                '/' | '+' | '#' | '%' => write!(topic, "%{:02X}", character as u8),
                _ => topic.write_char(character),
            };
        }
    }
    topic
}

pub const COMMANDS: &str = "command/#";
pub const CONSENT: &str = "command/consent";
pub const RELEASE: &str = "command/release";

/// The shop and the command that a message names.
pub fn command(user: &str, shops: &Shops, received_topic: &str, payload: &[u8]) -> Option<(usize, Command)> {
    let shop = |kind| shops.list.iter().position(|shop| topic(user, kind, &[shop.name]) == received_topic);
    match payload.trim_ascii() {
        b"opt-out" => Some((shop(CONSENT)?, Command::OptOut)),
        b"opt-in" => Some((shop(CONSENT)?, Command::OptIn)),
        hold => Some((shop(RELEASE)?, Command::Release(str::from_utf8(hold).ok()?.parse().ok()?))),
    }
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Message {
    Price {
        site: &'static str,
        id: &'static str,
        state: &'static str,
        price: Option<Amount>,
        currency: Option<heapless::String<3>>,
        before: Option<Amount>,
        seen_at: i64,
        dropped: u32,
    },
    Site {
        site: &'static str,
        state: &'static str,
        cause: Option<&'static str>,
        hold: Option<u32>,
        opted_out_since: Option<u32>,
        last_visit: Option<&'static str>,
        next_visit_at: Option<u64>,
    },
    Health {
        version: &'static str,
        time: Option<i64>,
        uptime_s: u64,
        changes_waiting: u32,
        stack_free: usize,
        tls_memory_free: usize,
    },
}

impl Message {
    /// `None` for a product whose message is to be deleted.
    pub fn price(change: &Change) -> Option<Self> {
        let &Change { site, id, state, before, seen_at, dropped, .. } = change;
        let currency = state.price().and_then(|price| price.currency);
        (state != State::Withdrawn).then(|| Self::Price {
            site,
            id,
            state: state.name(),
            price: state.price().map(Amount),
            currency: currency.and_then(|code| str::from_utf8(&code).ok()?.try_into().ok()),
            before: before.and_then(State::price).filter(|before| before.currency == currency).map(Amount),
            seen_at,
            dropped,
        })
    }

    pub fn site(shops: &mut Shops, shop: usize) -> Self {
        let (standing, now) = (shops.standing(shop).ok(), clock::now());
        let wait_ms = shops.due_at(shop).map(|at| at.as_millis().saturating_sub(now.monotonic_ms()));
        Self::Site {
            site: shops.list[shop].name,
            state: standing.map_or("unknown", |standing| match standing.refusal {
                Some(Refusal::Deny(denial)) => denial.name(),
                Some(Refusal::Wait(wait)) => wait.why.name(),
                None => "due",
            }),
            cause: standing.and_then(|standing| standing.stop).map(|stop| stop.cause.name()),
            hold: standing.and_then(|standing| standing.hold),
            opted_out_since: standing.and_then(|standing| standing.opted_out_since),
            last_visit: shops.list[shop].news,
            next_visit_at: now.unix_ms().zip(wait_ms).map(|(now, wait)| now.saturating_add(wait) / 1000),
        }
    }

    pub fn health(shops: &Shops) -> Self {
        Self::Health {
            version: env!("CARGO_PKG_VERSION"),
            time: clock::unix_seconds(),
            uptime_s: board::uptime_ms() / 1000,
            changes_waiting: shops.prices.waiting(),
            stack_free: board::stack_free(),
            tls_memory_free: network::arena_free(),
        }
    }
}

/// A decimal in a JSON string, so that no reader rounds it.
pub struct Amount(mannerly_prices::Price);

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0.amount() as &dyn fmt::Display)
    }
}
