//! Amounts of money in text.

mod currency;
mod field;

use std::ops::Range;

use rust_decimal::Decimal;

pub(crate) use currency::Notation;
pub use currency::currency;
pub use field::machine;
pub(crate) use field::{in_feed, in_markup};

/// An amount as a person wrote it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Price {
    pub amount: Decimal,
    /// ISO 4217, only when the text leaves no doubt: `$` and `kr` give none.
    pub currency: Option<&'static str>,
}

/// A number in a text that may be a price.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Found {
    pub price: Price,
    /// The number's bytes, without its currency.
    pub range: Range<usize>,
    /// A currency, or a `,-`, stands beside it.
    pub marked: bool,
}

/// The first price in a text: `1.249 €`, `kr 29,-`, `CHF 1'049.95`, `12€50`. A percentage is no price.
pub fn parse(text: &str) -> Option<Price> {
    let mut numbers = scan(text);
    let first = numbers.next()?;
    if first.marked || first.price.amount.scale() > 0 {
        return Some(first.price);
    }
    let Some(marked) = numbers.find(|found| found.marked) else { return Some(first.price) };
    // A bare whole number before a price is a count (`3 for 14,85 €`), unless it opens a range.
    let between = text[first.range.end..marked.range.start].trim();
    let opens_range = matches!(between, "-" | "–" | "to" | "bis" | "till" | "til" | "à" | "a" | "až");
    Some(if opens_range { Price { amount: first.price.amount, ..marked.price } } else { marked.price })
}

/// Every number in a text, in order, except percentages and dates.
pub fn scan(text: &str) -> impl Iterator<Item = Found> {
    let mut position = 0;
    let mut sign_is_taken = false;
    std::iter::from_fn(move || {
        loop {
            let range = next_number(text, position)?;
            let previous_end = std::mem::replace(&mut position, range.end);
            let (number, after) = (&text[range.clone()], &text[range.end..]);
            if after.trim_start().starts_with('%') {
                continue;
            }
            let dash =
                [",-", ".-", ":-", ",–", ".–", ":–", ",—"].iter().find_map(|dash| after.strip_prefix(dash));
            let inner = number.contains('€').then_some(Some("EUR"));
            let (mut leading, trailing) =
                (mark_before(&text[..range.start]), mark_after(dash.unwrap_or(after)));
            // In `19 € 4 left` the sign belongs to the first number alone.
            let follows_closely = text[previous_end..range.start].split_whitespace().nth(1).is_none();
            if sign_is_taken && follows_closely && leading_digits(number) == number.len() {
                leading = None;
            }
            sign_is_taken = leading.is_none() && trailing.is_some();
            let marks = [inner, leading, trailing];
            let currency = marks.iter().find_map(|mark| mark.flatten());
            if let Some(amount) = amount(number, currency.is_some_and(currency::dot_is_decimal)) {
                let marked = dash.is_some() || marks.iter().any(Option::is_some);
                return Some(Found { price: Price { amount, currency }, range, marked });
            }
        }
    })
}

/// No currency's name is longer, in characters.
const LONGEST_MARK: usize = 8;

fn mark_before(text: &str) -> Option<Option<&'static str>> {
    let text = text.trim_end_matches(|c: char| c.is_whitespace() || c == ':');
    if ["US $", "USD $"].iter().any(|sign| text.ends_with(sign)) {
        return Some(Some("USD"));
    }
    // The longest name first, so that `R$` is not `$`.
    let start = text.char_indices().nth_back(LONGEST_MARK - 1).map_or(0, |(at, _)| at);
    text[start..].char_indices().find_map(|(at, _)| {
        let (rest, word) = text.split_at(start + at);
        let inside_word = word.starts_with(char::is_alphabetic) && rest.ends_with(char::is_alphabetic);
        (!inside_word).then(|| currency::mark(word))?
    })
}

fn mark_after(text: &str) -> Option<Option<&'static str>> {
    let spaced = text.starts_with(char::is_whitespace);
    let text = text.trim_start();
    let end = text.char_indices().nth(LONGEST_MARK).map_or(text.len(), |(at, _)| at);
    text[..end].char_indices().rev().find_map(|(at, last)| {
        let (word, rest) = text.split_at(at + last.len_utf8());
        let inside_word = word.ends_with(char::is_alphabetic) && rest.starts_with(char::is_alphabetic);
        // In `2 $5` the sign is the next number's.
        let opens_next = (spaced || word != "€")
            && word.ends_with(['$', '£', '€'])
            && rest.starts_with(|c: char| c.is_ascii_digit());
        (!inside_word && !opens_next && word != "R").then(|| currency::mark(word))?
    })
}

fn leading_digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

/// The next run of digits, with the separators that belong inside it.
fn next_number(text: &str, from: usize) -> Option<Range<usize>> {
    let first = from + text[from..].find(|c: char| c.is_ascii_digit())?;
    let mut group = leading_digits(&text[first..]);
    let mut end = first + group;
    let mut punctuated = false;
    while let Some(separator) = text[end..].chars().next() {
        let rest = &text[end + separator.len_utf8()..];
        let digits = leading_digits(rest);
        // Cents set in an element of their own arrive after a space: `119. 95`, `35€ 99`.
        let spaced_cents = rest.strip_prefix(' ').is_some_and(is_cents);
        let taken = match separator {
            '.' | ',' | '\'' | '’' | '´' | '٫' | '٬' if digits > 0 => digits,
            ' ' | '\u{a0}' | '\u{202f}' | '\u{2009}' if digits == 3 && group <= 3 && !punctuated => digits,
            '€' | ':' if is_cents(rest) && (!punctuated || group == 3) => digits,
            // In `12€ 15 €` the second number is a price of its own.
            '€' if spaced_cents && rest[3..].trim_start().starts_with('€') => break,
            '.' | ',' | '€' if spaced_cents && (!punctuated || group == 3) => 3,
            _ => break,
        };
        punctuated |= !separator.is_whitespace();
        group = digits;
        end += separator.len_utf8() + taken;
    }
    // `,75 €`, but not `kr.75` or `…75`.
    let bare_fraction = !punctuated
        && text[from..first].strip_suffix(['.', ',']).is_some_and(|before| {
            !before.ends_with(|c: char| c.is_alphabetic() || c == '.') && (from == 0 || !before.is_empty())
        });
    Some(first - usize::from(bare_fraction)..end)
}

/// Two digits that start no other number.
fn is_cents(text: &str) -> bool {
    leading_digits(text) == 2 && {
        let rest = &text[2..];
        !rest.trim_start().starts_with('%')
            && !rest.starts_with('€')
            && rest.strip_prefix(['.', ',', ':']).is_none_or(|rest| leading_digits(rest) == 0)
    }
}

/// Decides whether a number's last separator is a decimal mark. Only three digits after it leave doubt.
fn amount(number: &str, dot_is_decimal: bool) -> Option<Decimal> {
    let is_separator = |c: char| !c.is_ascii_digit() && !c.is_whitespace();
    let digits = |text: &str| text.chars().filter(char::is_ascii_digit).collect::<String>();
    let Some((at, separator)) = number.char_indices().rfind(|&(_, c)| is_separator(c)) else {
        return digits(number).parse().ok();
    };
    let (whole, fraction) = (&number[..at], digits(&number[at..]));
    // Groups have three digits, or two in India. Anything else is a date, a version or a list.
    let groups = || whole.split(is_separator).skip(1);
    if groups().any(|group| !matches!(group.len(), 2 | 3)) {
        return None;
    }
    let is_decimal = if fraction.len() != 3 {
        if groups().last().is_some_and(|group| group.len() != 3) {
            return None;
        }
        true
    } else if whole.contains(separator) || !matches!(separator, '.' | ',' | '٫') {
        false
    } else {
        whole.is_empty() || whole.starts_with('0') || whole.len() > 3 || (separator != ',' && dot_is_decimal)
    };
    ["0", &digits(whole), if is_decimal { "." } else { "" }, &fraction].concat().parse().ok()
}
