//! Whether a sale price holds at a given time.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use crate::Offer;

/// A reduced price with its period, which may begin or end while its feed stays unchanged.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sale {
    pub price: Decimal,
    pub regular: Decimal,
    /// The first and last Unix second.
    pub period: (i64, i64),
}

impl Offer {
    /// Sets the price that holds at this Unix second, if the offer has a [`Sale`].
    pub fn price_at(&mut self, now: i64) {
        if let Some(Sale { price, regular, period: (start, end) }) = self.sale {
            let holds = (start..=end).contains(&now);
            (self.price, self.was_price) =
                (Some(if holds { price } else { regular }), holds.then_some(regular));
        }
    }
}

pub(crate) fn period(start: &str, end: &str) -> Option<(i64, i64)> {
    second(start, false).zip(second(end, true))
}

/// `None` if an end is not in ISO 8601. An empty end is open. Without a time, only a sale without ends holds.
pub(crate) fn holds(start: &str, end: &str, now: Option<i64>) -> Option<bool> {
    let period = period(start, end).map(|(start, end)| start..=end)?;
    Some(now.map_or(period == (i64::MIN..=i64::MAX), |now| period.contains(&now)))
}

/// One end in Unix seconds. A date counts in full, and no zone means UTC.
fn second(text: &str, is_end: bool) -> Option<i64> {
    let text = text.trim();
    if text.is_empty() {
        return Some(if is_end { i64::MAX } else { i64::MIN });
    }
    // Meta's template has this where the time goes, and shops leave it in to mean the whole day.
    let text = text.strip_suffix("T0:00-23:59").or(text.strip_suffix("T00:00-23:59")).unwrap_or(text);
    let text = &match text.split_once('T') {
        Some((day, time)) if time.find(':') == Some(1) => format!("{day}T0{time}"),
        _ => Date::strptime("%d.%m.%Y", text)
            .ok()
            .filter(|day| day.year() > 99)
            .map_or(text.to_owned(), |day| day.to_string()),
    };
    if let Ok(time) = text.parse::<Timestamp>() {
        return Some(time.as_second());
    }
    let time: DateTime = match text.parse::<Date>().ok()? {
        date if is_end && !text.contains([':', 'T']) => date.at(23, 59, 59, 0),
        _ => text.parse().ok()?,
    };
    Some(Offset::UTC.to_timestamp(time).ok()?.as_second())
}
