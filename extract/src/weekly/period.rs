//! When an offer holds: weeks, dates and weekdays.

use jiff::civil::{Date, ISOWeekDate, Weekday};
use jiff::{Timestamp, ToSpan, tz::Offset};

use super::wording::take;
use crate::{Context, pattern};

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "mai", "jun", "jul", "aug", "sep", "okt", "nov", "des"];
const DAYS: [&str; 7] = ["man", "tir", "ons", "tor", "fre", "lør", "søn"];
const DAY: &str = r"\b(?:man|tirs?|ons|tors?|fre|lør|søn)(?:dag)?\b\.?";
const DATE: &str = r"(\d{1,2})(?:[./](\d{1,2})(?:[./](20\d\d|\d\d)|\.? (20\d\d))?\b\.?|\.? ?(jan(?:uar)?|feb(?:ruar)?|mars?|apr(?:il)?|mai|juni?|juli?|aug(?:ust)?|sep(?:t|tember)?|okt(?:ober)?|nov(?:ember)?|des(?:ember)?)\b\.?(?: (20\d\d))?)";
const UNTIL: &str = r"\bt\.? ?o\.? ?m\b\.?|\btil og med\b|\btil\b";

/// A day as printed.
#[derive(Debug, Clone, Copy)]
struct Day {
    day: i8,
    month: i8,
    year: Option<i16>,
}

/// What a text says about validity, before the missing year or week is known.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Period {
    from: Option<Day>,
    to: Option<Day>,
    weeks: Option<(i8, i8, Option<i16>)>,
    /// Days after Monday.
    weekdays: Option<(Option<i8>, i8)>,
}

pub(crate) type Dates = (Option<Date>, Option<Date>);

/// The date of the fetch in Norway, to within the hour that summer time adds.
pub(crate) fn today(context: &Context) -> Option<Date> {
    Some(Offset::constant(1).to_datetime(Timestamp::from_second(context.fetched_at?).ok()?).date())
}

impl Period {
    /// Removes the words about validity from the text.
    pub fn take(text: &mut String) -> Period {
        let mut period = Period::default();
        let weeks = pattern!(
            r"(?i)\buke:? ?(\d{1,2})\b(?: ?(?:[-–/]|og) ?(\d{1,2})(?:$|[\s,]))?(?:[ ,/–-]*(20\d\d)\b)?"
        );
        period.weeks = take(text, weeks, |found| {
            let first: i8 = found[1].parse().ok()?;
            let last =
                number(found, 2).filter(|&last: &i8| (last - first).rem_euclid(52) < 6).unwrap_or(first);
            Some((first, last, number(found, 3)))
        });
        let iso = pattern!(r"\b(20\d\d)-(\d\d)-(\d\d)\b");
        *text = iso.replace_all(text, "$3.$2.$1").into_owned();
        let range = pattern!(
            r"(?i)(?:",
            DAY,
            r" )?\b(?:",
            DATE,
            r"|(\d{1,2})\.?) ?(?:[-–—]|",
            UNTIL,
            r") ?(?:",
            DAY,
            " )?",
            DATE
        );
        let both = take(text, range, |found| {
            let to = day(found, 8)?;
            let from = day(found, 1).or_else(|| {
                let day = number(found, 7).filter(|day| (1..=31).contains(day))?;
                Some(Day {
                    day,
                    month: if day > to.day { (to.month + 10) % 12 + 1 } else { to.month },
                    year: None,
                })
            })?;
            Some((from, to))
        });
        (period.from, period.to) = both.unzip();
        if both.is_none() {
            period.to =
                take(text, pattern!(r"(?i)(?:", UNTIL, r") ?(?:", DAY, " )?", DATE), |found| day(found, 1));
            let from = pattern!(
                r"(?i)(?:\bf\.? ?o\.? ?m\b\.?|\bfra og med|\b(?:gjelder|gyldig) fra) ?(?:",
                DAY,
                " )?",
                DATE
            );
            period.from = take(text, from, |found| day(found, 1))
                .or_else(|| take(text, pattern!(r"(?i)\bfra ", DAY, " ", DATE), |found| day(found, 1)));
        }
        if period.from.is_none() && period.to.is_none() {
            let only = pattern!(r"(?i)\b(?:kun|bare|gjelder) (?:", DAY, " )?", DATE);
            period.to = take(text, only, |found| day(found, 1));
            period.from = period.to;
        }
        let days = pattern!(
            r"(?i)(?:\b(?:kun|bare) )?(",
            DAY,
            r") ?(?:[-–]|og|",
            UNTIL,
            r") ?(",
            DAY,
            r")|\b(?:kun|bare) (",
            DAY,
            r")|(?:",
            UNTIL,
            ") (",
            DAY,
            ")"
        );
        // Opening hours are written the same way.
        let hours =
            pattern!(r"(?i)åpningstid|\båpent\b|", DAY, r":? (?:kl\.? ?)?[\d:.]+ ?[-–] ?\d").is_match(text);
        period.weekdays = take(text, days, |found| {
            let nth = |group| position(&DAYS, found.get(group)?.as_str());
            Some((nth(1).or(nth(3)), nth(2).or(nth(3)).or(nth(4))?)).filter(|_| !hours)
        });
        period
    }

    pub fn is_stated(&self) -> bool {
        self.from.is_some() || self.to.is_some() || self.weeks.is_some() || self.weekdays.is_some()
    }

    pub fn or(self, other: Period) -> Period {
        Period {
            from: self.from.or(other.from),
            to: self.to.or(other.to),
            weeks: self.weeks.or(other.weeks),
            weekdays: self.weekdays.or(other.weekdays),
        }
    }

    /// The dates, within the `outer` period of the page. A missing year is the one nearest to that, or to `today`.
    pub fn dates(&self, outer: Dates, today: Option<Date>) -> Dates {
        let near = outer.0.or(outer.1).or(today);
        let week = self.weeks.and_then(|(first, last, year)| {
            let monday = |week, year| Some(ISOWeekDate::new(year, week, Weekday::Monday).ok()?.date());
            let start = nearest(year, near, |year| monday(first, year))?;
            Some((start, nearest(None, Some(start), |year| monday(last, year))?.checked_add(6.days()).ok()?))
        });
        let date = |day: Option<Day>, near| {
            nearest(day?.year, near, |year| Date::new(year, day?.month, day?.day).ok())
        };
        let near = week.map(|(start, _)| start).or(near);
        let to = date(self.to, date(self.from, None).or(near));
        let from = date(self.from, to.or(near));
        let (start, end) = if week.is_some() { week.unzip() } else { outer };
        if from.is_some() || to.is_some() {
            let from = from.or(start.filter(|&start| to.is_none_or(|to| start <= to)));
            return (from, to.or(end.filter(|&end| from.is_none_or(|from| from <= end))));
        }
        let Some((first, last)) = self.weekdays else { return (start, end) };
        let after_monday = |date: Date, days: i8| {
            date.checked_add((days - date.weekday().to_monday_zero_offset()).days()).ok()
        };
        let Some(base) = start.or(end).or(today) else { return (None, None) };
        let last = if first.is_some_and(|first| last < first) { last + 7 } else { last };
        (first.map_or(start, |first| after_monday(base, first)), after_monday(base, last))
    }
}

fn nearest(year: Option<i16>, near: Option<Date>, date: impl Fn(i16) -> Option<Date>) -> Option<Date> {
    if let Some(year) = year {
        return date(year);
    }
    let near = near?;
    (near.year() - 1..=near.year() + 1).filter_map(date).min_by_key(|date| date.duration_since(near).abs())
}

fn number<T: std::str::FromStr>(found: &regex::Captures, group: usize) -> Option<T> {
    found.get(group)?.as_str().parse().ok()
}

fn position(names: &[&str], word: &str) -> Option<i8> {
    let word = word.to_lowercase();
    (0..).zip(names).find(|(_, name)| word.starts_with(**name)).map(|(index, _)| index)
}

/// Reads the six groups of `DATE` that start at `first`.
fn day(found: &regex::Captures, first: usize) -> Option<Day> {
    let month =
        number(found, first + 1).or_else(|| Some(position(&MONTHS, found.get(first + 4)?.as_str())? + 1))?;
    let year =
        [2, 3, 5].iter().find_map(|group| number::<i16>(found, first + group)).map(|year| 2000 + year % 100);
    let day = number(found, first)?;
    ((1..=12).contains(&month) && (1..=31).contains(&day)).then_some(Day { day, month, year })
}
