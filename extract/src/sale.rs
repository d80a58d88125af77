//! Whether a sale price holds at the time of the fetch.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

/// `None` if an end is not in ISO 8601. An empty end is open. Without a time, only a sale without ends holds.
pub(crate) fn holds(start: &str, end: &str, now: Option<i64>) -> Option<bool> {
    let period = second(start, false)?..=second(end, true)?;
    Some(now.map_or(period == (i64::MIN..=i64::MAX), |now| period.contains(&now)))
}

/// One end in Unix seconds. A date counts in full, and no zone means UTC.
fn second(text: &str, is_end: bool) -> Option<i64> {
    let text = text.trim();
    if text.is_empty() {
        return Some(if is_end { i64::MAX } else { i64::MIN });
    }
    if let Ok(time) = text.parse::<Timestamp>() {
        return Some(time.as_second());
    }
    let time: DateTime = match text.parse::<Date>().ok()? {
        date if is_end && !text.contains([':', 'T']) => date.at(23, 59, 59, 0),
        _ => text.parse().ok()?,
    };
    Some(Offset::UTC.to_timestamp(time).ok()?.as_second())
}
