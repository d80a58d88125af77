//! The dates of a sale.

/// The first and last Unix second.
pub type Period = (i64, i64);

pub const ALWAYS: Period = (i64::MIN, i64::MAX);

/// An empty end is open, a date counts in full, and no zone means UTC.
pub fn between(start: &str, end: &str) -> Option<Period> {
    let second = |text: &str, open, time_of_day| match text.trim() {
        "" => Some(open),
        text => second(text, time_of_day),
    };
    second(start, ALWAYS.0, 0).zip(second(end, ALWAYS.1, 86_399))
}

/// ISO 8601, or `31.12.2026`. `time_of_day` completes a date.
fn second(text: &str, time_of_day: i64) -> Option<i64> {
    // Meta's template has this where the time goes, and shops leave it in to mean the whole day.
    let text = text.strip_suffix("T0:00-23:59").or(text.strip_suffix("T00:00-23:59")).unwrap_or(text);
    let mut rest = Cursor(text.as_bytes());
    if text.as_bytes().iter().take(3).any(|&byte| byte == b'.') {
        let (day, month) = (rest.number(1, 2)?, rest.after(b".")?.number(1, 2)?);
        let date = midnight(rest.after(b".")?.number(4, 4)?, month, day)?;
        return rest.0.is_empty().then_some(date + time_of_day);
    }
    let (year, month) = (rest.number(4, 4)?, rest.after(b"-")?.number(2, 2)?);
    let date = midnight(year, month, rest.after(b"-")?.number(2, 2)?)?;
    if rest.0.is_empty() {
        return Some(date + time_of_day);
    }
    let (hour, minute) = (rest.after(b"T ")?.number(1, 2)?, rest.after(b":")?.number(2, 2)?);
    let second = rest.after(b":").map_or(Some(0), |rest| rest.number(2, 2))?;
    rest.after(b".").map_or(Some(0), |rest| rest.number(1, 9))?;
    let offset = match rest.0 {
        [] | b"Z" => 0,
        [sign @ (b'+' | b'-'), zone @ ..] => {
            let mut zone = Cursor(zone);
            let hours = zone.number(2, 2)?;
            zone.after(b":");
            let minutes = if zone.0.is_empty() { 0 } else { zone.number(2, 2)? };
            let offset = (zone.0.is_empty() && hours < 24 && minutes < 60).then_some(hours * 60 + minutes)?;
            if *sign == b'-' { -offset } else { offset }
        }
        _ => return None,
    };
    (hour < 24 && minute < 60 && second < 60)
        .then(|| date + i64::from((hour * 60 + minute - offset) * 60 + second))
}

fn midnight(year: i32, month: i32, day: i32) -> Option<i64> {
    let leap_day = i32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
    let lengths = [31, 28 + leap_day, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let (length, earlier) = lengths.get(..month as usize)?.split_last()?;
    let leap_days = |years: i32| years / 4 - years / 100 + years / 400;
    let days =
        (year - 1970) * 365 + leap_days(year - 1) - leap_days(1969) + earlier.iter().sum::<i32>() + day - 1;
    (year > 99 && (1..=*length).contains(&day)).then_some(i64::from(days) * 86_400)
}

struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    /// Skips one of these bytes.
    fn after(&mut self, bytes: &[u8]) -> Option<&mut Self> {
        self.0 = self.0.split_first().filter(|(first, _)| bytes.contains(first))?.1;
        Some(self)
    }

    fn number(&mut self, fewest_digits: usize, most_digits: usize) -> Option<i32> {
        let count = self.0.iter().take(most_digits).take_while(|byte| byte.is_ascii_digit()).count();
        let digits;
        (digits, self.0) = self.0.split_at(count);
        (count >= fewest_digits)
            .then(|| digits.iter().fold(0, |sum, digit| sum * 10 + i32::from(digit - b'0')))
    }
}
