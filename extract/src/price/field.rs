//! Amounts in fields that are meant for machines.

use rust_decimal::Decimal;

use super::{Notation, amount, currency, next_number, scan};
use crate::words::excerpt;

/// A field whose decimal mark is a dot by specification, so `1.249` is a little over one. Also reads
/// `15,00`, `1 299.00` and `1,299.00`. Anything beside the number but a currency gives `None`.
pub fn machine(text: &str) -> Option<Decimal> {
    let text = text.trim();
    if text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
        && let Ok(amount) = text.parse()
    {
        return Some(amount);
    }
    let range = next_number(text, 0)?;
    let (before, after) = (text[..range.start].trim(), text[range.end..].trim());
    let after = after.trim_start_matches([',', '.', ':', '-', '–', ' ']);
    let is_currency =
        |word: &str| word.is_empty() || currency::mark(word).is_some() || currency(word).is_some();
    (is_currency(before) && is_currency(after)).then(|| amount(&text[range], true))?
}

/// A page's price field. One that holds a currency sign was formatted for people, whatever the
/// specification says.
pub(crate) fn in_markup(text: &str) -> Option<Decimal> {
    let mut numbers = scan(text);
    match (numbers.next()?, numbers.next()) {
        _ if text.starts_with('-') => None,
        (only, None) if only.marked => Some(only.price.amount),
        _ => machine(text),
    }
    .map(without_padding)
}

/// A feed's price field, or why it is none. Only the currency can tell what `1.299` means.
pub(crate) fn in_feed(text: &str, currency: Option<&str>) -> Result<Decimal, String> {
    let amount = machine(text).ok_or_else(|| format!("{} is not a price", excerpt(text)))?;
    let number = text.trim_matches(|c: char| !c.is_ascii_digit());
    let has_two_readings = number.split_once(['.', ',']).is_some_and(|(before, after)| {
        (1..=3).contains(&before.len()) && !before.starts_with('0') && after.len() == 3
    });
    match Notation::of(currency) {
        _ if !has_two_readings => Ok(without_padding(amount)),
        Notation::Whole if amount.scale() == 3 => Ok((amount * Decimal::ONE_THOUSAND).normalize()),
        Notation::Whole | Notation::DecimalDot => Ok(amount),
        Notation::Thousandths if amount.scale() == 3 => Ok(amount),
        _ => Err(format!("{} may be in thousands or have three decimals; write it with two", excerpt(text))),
    }
}

/// Databases pad (`19.9900`) and floats leave dust (`34.992001`).
fn without_padding(amount: Decimal) -> Decimal {
    if amount.scale() <= 3 {
        return amount;
    }
    let mut tidy = amount.normalize();
    if tidy.scale() > 4 {
        tidy = tidy.round_dp(if tidy < Decimal::new(1, 1) { 5 } else { 2 });
    }
    tidy.rescale(tidy.scale().max(2));
    tidy
}
