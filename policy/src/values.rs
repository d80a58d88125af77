//! How each type of value is read from a policy file and written back. An error completes a sentence
//! that begins with the key.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo};
use mannerly_core::Kind;
use mannerly_core::policy::{Conditional, Kinds, Reaction, Windows};
use toml::de::DeValue;

use crate::SignatureAgent;
use crate::{Goods, Keep, Links, windows};

/// A way to write a `T` in TOML.
pub(crate) trait Format<T> {
    fn read(&self, value: &DeValue<'_>) -> Result<T, String>;
    fn show(&self, value: &T) -> String;
}

pub(crate) fn quote(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn quote_all<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    format!("[{}]", items.into_iter().map(|item| quote(item.as_ref())).collect::<Vec<_>>().join(", "))
}

/// A single value as trimmed text, whether or not it was in quotes.
fn scalar<'a>(value: &'a DeValue<'_>) -> Option<&'a str> {
    match value {
        DeValue::String(text) => Some(text.trim()),
        DeValue::Integer(number) if number.radix() == 10 => Some(number.as_str()),
        DeValue::Float(number) => Some(number.as_str()),
        DeValue::Boolean(flag) => Some(if *flag { "true" } else { "false" }),
        _ => None,
    }
}

fn word(value: &DeValue<'_>) -> String {
    scalar(value).unwrap_or_default().to_lowercase().replace([' ', '_'], "-")
}

pub(crate) fn is_word(value: &DeValue<'_>, words: &[&str]) -> bool {
    words.contains(&word(value).as_str())
}

pub(crate) struct Text;

impl Format<String> for Text {
    fn read(&self, value: &DeValue<'_>) -> Result<String, String> {
        let text = scalar(value).filter(|text| !text.is_empty() && !text.contains(char::is_control));
        text.map(str::to_owned).ok_or_else(|| "must be one line of text in quotes".into())
    }

    fn show(&self, text: &String) -> String {
        quote(text)
    }
}

impl Format<Option<String>> for Text {
    fn read(&self, value: &DeValue<'_>) -> Result<Option<String>, String> {
        if scalar(value) == Some("") { Ok(None) } else { Text.read(value).map(Some) }
    }

    fn show(&self, text: &Option<String>) -> String {
        quote(text.as_deref().unwrap_or_default())
    }
}

/// A list of texts; a single text is a list of one.
pub(crate) struct List;

impl Format<Vec<String>> for List {
    fn read(&self, value: &DeValue<'_>) -> Result<Vec<String>, String> {
        let items: Result<_, _> = match value.as_array() {
            Some(items) => items.iter().map(|item| Text.read(item.get_ref())).collect(),
            None => Text.read(value).map(|item| vec![item]),
        };
        items.map_err(|_| r#"must be a list of texts, such as ["a", "b"]"#.into())
    }

    fn show(&self, items: &Vec<String>) -> String {
        quote_all(items)
    }
}

impl Format<Kinds> for List {
    fn read(&self, value: &DeValue<'_>) -> Result<Kinds, String> {
        let names: Vec<String> = List.read(value)?;
        let kind = |name: &String| {
            let found = Kind::ALL.iter().find(|kind| name.eq_ignore_ascii_case(kind.name()));
            let known = || quote_all(Kind::ALL.iter().map(|kind| kind.name()));
            found.copied().ok_or_else(|| format!("has {name:?}; the kinds are {}", known()))
        };
        names.iter().map(kind).collect()
    }

    fn show(&self, kinds: &Kinds) -> String {
        quote_all(Kind::ALL.iter().filter(|kind| kinds.contains(**kind)).map(|kind| kind.name()))
    }
}

impl Format<Windows> for List {
    fn read(&self, value: &DeValue<'_>) -> Result<Windows, String> {
        let texts: Vec<String> = List.read(value)?;
        let read = |text: &String| {
            windows::parse(text).ok_or_else(|| {
                format!(
                    r#"has {text:?}; write a window like "Mon-Fri 06:00-12:00" or "daily 22:00-06:00 check""#
                )
            })
        };
        let parsed = texts.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        Windows::new(&parsed).map_err(|error| error.problem.into())
    }

    fn show(&self, all: &Windows) -> String {
        quote_all(all.as_slice().iter().map(|window| windows::show(*window)))
    }
}

pub(crate) struct Flag;

impl Format<bool> for Flag {
    fn read(&self, value: &DeValue<'_>) -> Result<bool, String> {
        match word(value).as_str() {
            "true" | "yes" | "on" => Ok(true),
            "false" | "no" | "off" => Ok(false),
            _ => Err("must be true or false".into()),
        }
    }

    fn show(&self, flag: &bool) -> String {
        flag.to_string()
    }
}

pub(crate) struct Count;

impl<T: TryFrom<u64> + ToString> Format<T> for Count {
    fn read(&self, value: &DeValue<'_>) -> Result<T, String> {
        let text = value.as_str().or(scalar(value).filter(|_| value.is_integer())).unwrap_or_default();
        let groups: Vec<_> = text.trim().split([',', '.', ' ', '_', '\u{a0}', '\u{202f}']).collect();
        let number = groups.concat().parse::<u64>().ok();
        let number = number.filter(|_| groups.iter().skip(1).all(|group| group.len() == 3));
        T::try_from(number.ok_or("must be a whole number, 0 or more")?).map_err(|_| "is too large".into())
    }

    fn show(&self, count: &T) -> String {
        count.to_string()
    }
}

/// A number with a unit, in lower case and with a decimal point.
fn measure(text: &str) -> Result<String, String> {
    if text.split(',').skip(1).any(|rest| rest.bytes().take_while(u8::is_ascii_digit).count() == 3) {
        return Err(format!("has {text:?}, whose comma may mark thousands or decimals; leave it out"));
    }
    Ok(text.to_lowercase().replace(", ", " ").replace(',', ".").replace(['\u{a0}', '\u{202f}'], " "))
}

/// The number in the largest unit that divides it; the last unit must be 1.
fn in_units(number: u64, units: &[(&str, u64)]) -> String {
    let (unit, size) = units.iter().find(|(_, size)| number.is_multiple_of(*size)).unwrap_or(&("", 1));
    format!("{}{unit}", number / size)
}

fn millis(text: &str) -> Result<u64, String> {
    if text == "0" {
        return Ok(0);
    }
    if text.strip_suffix('M').is_some_and(|number| number.trim().parse::<f64>().is_ok()) {
        return Err(format!("has {text:?}, which may mean minutes or months; write min, or days"));
    }
    let span = measure(text)?.parse::<Span>().ok();
    let time = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    time.filter(|time| time.subsec_nanos() % 1_000_000 == 0)
        .and_then(|time| u64::try_from(time.as_millis()).ok())
        .ok_or_else(|| {
            r#"must be a time with its unit, such as "500ms", "2s", "10min", "12h" or "30d""#.into()
        })
}

fn time_text(millis: u64) -> String {
    let units = [("d", 86_400_000), ("h", 3_600_000), ("min", 60_000), ("s", 1000), ("ms", 1)];
    if millis == 0 { "0s".into() } else { in_units(millis, &units) }
}

fn duration_text(time: Duration) -> String {
    time_text(u64::try_from(time.as_millis()).unwrap_or(u64::MAX))
}

pub(crate) struct Time;

impl Format<u64> for Time {
    fn read(&self, value: &DeValue<'_>) -> Result<u64, String> {
        millis(scalar(value).unwrap_or_default())
    }

    fn show(&self, millis: &u64) -> String {
        quote(&time_text(*millis))
    }
}

impl Format<Duration> for Time {
    fn read(&self, value: &DeValue<'_>) -> Result<Duration, String> {
        Time.read(value).map(Duration::from_millis)
    }

    fn show(&self, time: &Duration) -> String {
        quote(&duration_text(*time))
    }
}

pub(crate) struct Size;

impl Size {
    const UNITS: [(&str, u64); 9] = [
        ("TB", 1_000_000_000_000),
        ("GB", 1_000_000_000),
        ("MB", 1_000_000),
        ("kB", 1000),
        ("TiB", 1 << 40),
        ("GiB", 1 << 30),
        ("MiB", 1 << 20),
        ("KiB", 1 << 10),
        ("B", 1),
    ];
}

impl Format<u64> for Size {
    fn read(&self, value: &DeValue<'_>) -> Result<u64, String> {
        let text = measure(scalar(value).unwrap_or_default())?.replace([' ', '_'], "");
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let unit = format!("{}b", unit.trim_end_matches("bytes").trim_end_matches('b'));
        let size = Self::UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(&unit));
        let bytes = number.parse::<f64>().ok().zip(size).map(|(number, (_, size))| number * *size as f64);
        let bytes = bytes.filter(|bytes| (0.0..1e18).contains(bytes)).map(|bytes| bytes.round() as u64);
        bytes.ok_or_else(|| r#"must be a size, such as "500kB", "200MB" or "2GB""#.into())
    }

    fn show(&self, bytes: &u64) -> String {
        quote(&if *bytes == 0 { "0B".into() } else { in_units(*bytes, &Self::UNITS) })
    }
}

/// A limit that may be `"none"`, which stands for the second field.
pub(crate) struct OrNone<F, T>(pub F, pub T);

impl<T: Copy + PartialEq, F: Format<T>> Format<T> for OrNone<F, T> {
    fn read(&self, value: &DeValue<'_>) -> Result<T, String> {
        if is_word(value, &["none"]) {
            return Ok(self.1);
        }
        self.0.read(value).map_err(|problem| format!(r#"{problem} (or "none")"#))
    }

    fn show(&self, limit: &T) -> String {
        if *limit == self.1 { quote("none") } else { self.0.show(limit) }
    }
}

/// A value, or `"none"`.
pub(crate) struct Optional<F>(pub F);

impl<T, F: Format<T>> Format<Option<T>> for Optional<F> {
    fn read(&self, value: &DeValue<'_>) -> Result<Option<T>, String> {
        if is_word(value, &["none"]) {
            return Ok(None);
        }
        self.0.read(value).map(Some).map_err(|problem| format!(r#"{problem} (or "none")"#))
    }

    fn show(&self, value: &Option<T>) -> String {
        value.as_ref().map_or_else(|| quote("none"), |value| self.0.show(value))
    }
}

/// One of a few words.
pub(crate) struct Choice<T: 'static>(&'static [(&'static str, T)]);

pub(crate) const CONDITIONAL: Choice<Conditional> = Choice(&[
    ("optional", Conditional::Optional),
    ("same-week", Conditional::SameWeek),
    ("always", Conditional::Always),
]);
pub(crate) const SIGNATURE_AGENT: Choice<SignatureAgent> =
    Choice(&[("dictionary", SignatureAgent::Dictionary), ("string", SignatureAgent::String)]);
pub(crate) const LINKS: Choice<Links> =
    Choice(&[("none", Links::None), ("products", Links::Products), ("menu", Links::Menu)]);
pub(crate) const GOODS: Choice<Goods> =
    Choice(&[("products", Goods::Products), ("menus", Goods::Menus), ("weekly-offers", Goods::WeeklyOffers)]);

impl<T: Copy + PartialEq> Format<T> for Choice<T> {
    fn read(&self, value: &DeValue<'_>) -> Result<T, String> {
        let found = self.0.iter().find(|(name, _)| is_word(value, &[name])).map(|(_, choice)| *choice);
        found.ok_or_else(|| format!("must be one of {}", quote_all(self.0.iter().map(|(name, _)| name))))
    }

    fn show(&self, chosen: &T) -> String {
        quote(self.0.iter().find(|(_, choice)| choice == chosen).map_or("", |(name, _)| name))
    }
}

pub(crate) struct Refusal;

impl Format<Reaction> for Refusal {
    fn read(&self, value: &DeValue<'_>) -> Result<Reaction, String> {
        let text = scalar(value).unwrap_or_default();
        let (verb, time) = text.split_once(' ').unwrap_or((text, ""));
        match (verb.to_lowercase().as_str(), time.trim()) {
            ("pause", "") => Ok(Reaction::Pause),
            ("stop", "") => Ok(Reaction::StopRun),
            ("hold", "") => Ok(Reaction::Hold),
            ("away", time) if !time.is_empty() => millis(time).map(Reaction::Away),
            _ => Err(r#"must be "pause", "stop", "hold", or "away" with a time, such as "away 30d""#.into()),
        }
    }

    fn show(&self, reaction: &Reaction) -> String {
        match reaction {
            Reaction::Pause => quote("pause"),
            Reaction::StopRun => quote("stop"),
            Reaction::Away(millis) => quote(&format!("away {}", time_text(*millis))),
            _ => quote("hold"),
        }
    }
}

pub(crate) struct Retention;

impl Format<Keep> for Retention {
    fn read(&self, value: &DeValue<'_>) -> Result<Keep, String> {
        match word(value).as_str() {
            "no" | "none" | "false" => Ok(Keep::No),
            "until-opt-out" => Ok(Keep::UntilOptOut),
            _ => match Time.read(value) {
                Ok(Duration::ZERO) => Ok(Keep::No),
                Ok(time) => Ok(Keep::For(time)),
                Err(_) => Err(r#"must be "no", "until-opt-out" or a time, such as "30d""#.into()),
            },
        }
    }

    fn show(&self, keep: &Keep) -> String {
        match keep {
            Keep::No => quote("no"),
            Keep::For(time) => quote(&duration_text(*time)),
            Keep::UntilOptOut => quote("until-opt-out"),
        }
    }
}
