//! Times and sizes in words.

use jiff::Timestamp;

pub fn timestamp(unix_ms: u64) -> Timestamp {
    i64::try_from(unix_ms).ok().and_then(|ms| Timestamp::from_millisecond(ms).ok()).unwrap_or(Timestamp::MAX)
}

/// RFC 3339, to the second.
pub fn time(unix_ms: u64) -> String {
    format!("{:.0}", timestamp(unix_ms))
}

/// RFC 3339, to the millisecond.
pub fn exact_time(unix_ms: u64) -> String {
    format!("{:.3}", timestamp(unix_ms))
}

/// Such as `5 Jan 2026, 14:03 UTC`.
pub fn date(unix_ms: u64) -> String {
    timestamp(unix_ms).strftime("%-d %b %Y, %H:%M UTC").to_string()
}

/// Such as `in 12 h` or `3 days ago`.
pub fn relative(unix_ms: u64) -> String {
    let now = crate::clock::now();
    match unix_ms.abs_diff(now) {
        ..60_000 if unix_ms > now => "within a minute".into(),
        ..60_000 => "just now".into(),
        apart if unix_ms > now => format!("in {}", duration(apart)),
        apart => format!("{} ago", duration(apart)),
    }
}

/// Exact below a minute, and rounded above.
pub fn duration(ms: u64) -> String {
    let rounded = |unit: u64| ms.saturating_add(unit / 2) / unit;
    match ms {
        ..1000 => format!("{ms} ms"),
        1000..60_000 => format!("{} s", ms as f64 / 1000.0),
        60_000..5_400_000 => format!("{} min", rounded(60_000)),
        5_400_000..172_800_000 => format!("{} h", rounded(3_600_000)),
        _ => format!("{} days", rounded(86_400_000)),
    }
}

pub fn size(bytes: u64) -> String {
    let scaled = |unit: f64| (bytes as f64 / unit * 10.0).floor() / 10.0;
    match bytes {
        ..1000 => format!("{bytes} B"),
        1000..1_000_000 => format!("{} kB", scaled(1e3)),
        1_000_000..1_000_000_000 => format!("{} MB", scaled(1e6)),
        _ => format!("{} GB", scaled(1e9)),
    }
}

/// A site's name as people write it: `grøn.example` for `xn--grn-1na.example`.
pub fn site(name: &str) -> String {
    match idna::domain_to_unicode(name) {
        (readable, Ok(())) => readable,
        _ => name.to_owned(),
    }
}

/// Such as `1 offer` or `2 offers`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
