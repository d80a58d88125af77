//! An item's shipping rates: a bare amount, or Google's `DK::Post:39.00 DKK,SE::Post:59.00 DKK`.

use std::collections::BTreeMap;

use rust_decimal::Decimal;

use super::Faults;
use super::pricing::split_currency;
use super::record::Value;
use crate::price;
use crate::words::excerpt;

const FREE: [&str; 4] = ["free", "free shipping", "gratis", "kostenlos"];

/// The cheapest rate in the offer's currency, and the cheapest to each country that is named.
pub(super) fn read(
    values: &[Value],
    currency: Option<&str>,
    faults: &mut Faults,
) -> (Option<Decimal>, BTreeMap<String, Decimal>) {
    let (mut cheapest, mut by_country) = (None, BTreeMap::<String, Decimal>::new());
    for value in values.iter().filter(|value| !value.is_placeholder()) {
        // `shipping(price:country)` gives its own order; the default is country:region:service:price.
        let order = value.meaning.name.split_once('(').map(|(_, parts)| parts.split([':', ')']));
        let place = |name: &str| order.clone()?.position(|part| part.trim().eq_ignore_ascii_case(name));
        let price_at = place("price").unwrap_or(3);
        let country_at = if order.is_some() { place("country") } else { Some(0) };
        for group in groups(&value.text) {
            let parts = || group.split(':').map(str::trim);
            let amounts = parts().filter(|part| part.bytes().any(|byte| byte.is_ascii_digit()));
            let marked = amounts.map(split_currency).find(|(_, code)| code.is_some());
            let (text, code) =
                marked.unwrap_or((parts().take(price_at + 1).last().unwrap_or_default(), None));
            if text.is_empty() || code.or(value.meaning.currency).is_some_and(|code| Some(code) != currency) {
                continue;
            }
            let is_free = || FREE.iter().any(|word| word.eq_ignore_ascii_case(text));
            let Some(rate) = price::machine(text).or_else(|| is_free().then_some(Decimal::ZERO)) else {
                faults.add("shipping rate", || format!("{} is not a price", excerpt(text)));
                continue;
            };
            cheapest = Some(rate.min(cheapest.unwrap_or(rate)));
            if let Some(country) = country_at.and_then(|at| parts().nth(at)).and_then(country_code) {
                by_country.entry(country).and_modify(|known| *known = rate.min(*known)).or_insert(rate);
            }
        }
    }
    (cheapest, by_country)
}

fn country_code(text: &str) -> Option<String> {
    let is_code = text.len() == 2 && text.bytes().all(|byte| byte.is_ascii_alphabetic());
    is_code.then(|| text.to_ascii_uppercase().replace("UK", "GB"))
}

/// Splits at commas and semicolons, but not at a decimal comma.
fn groups(value: &str) -> impl Iterator<Item = &str> {
    let digit_at = |at: usize| value.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let marks = value.match_indices([',', ';']);
    let marks =
        marks.filter(move |&(at, mark)| !(mark == "," && at > 0 && digit_at(at - 1) && digit_at(at + 1)));
    let ends = marks.map(|(at, _)| at).chain([value.len()]);
    ends.scan(0, |start, end| Some(&value[std::mem::replace(start, end + 1)..end]))
}
