//! Amounts of money as feeds write them.

use crate::currency::{self, Code};

/// A price field, taken apart.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    number: &'a str,
    pub currency: Option<Code>,
}

/// `units` divided by ten to the power of `scale`.
#[derive(Clone, Copy)]
struct Decimal {
    units: u64,
    scale: u32,
}

impl<'a> Written<'a> {
    /// A number with nothing beside it but one currency.
    pub fn new(text: &'a str) -> Option<Self> {
        let start = text.bytes().position(|byte| byte.is_ascii_digit())?;
        let end = text.bytes().rposition(|byte| byte.is_ascii_digit())? + 1;
        let (before, number, after) = (text[..start].trim(), &text[start..end], &text[end..]);
        let sign = match (before, after.strip_prefix(",-").unwrap_or(after).trim()) {
            ("", sign) | (sign, "") => sign,
            _ => return None,
        };
        let currency = currency::code(sign);
        (currency.is_some() || sign.is_empty() || currency::is_shared_sign(sign))
            .then_some(Self { number, currency })
    }

    /// In ten-thousandths. Only the currency can tell what `1.299` means.
    pub fn amount(self, currency: Option<Code>) -> Option<u64> {
        let mut amount = decimal(self.number, |mark| currency::is_decimal_mark(mark, currency?))?;
        // Databases pad (`19.9900`) and floats leave dust (`34.992001`).
        while amount.scale > 4 && amount.units.is_multiple_of(10) {
            amount = Decimal { units: amount.units / 10, scale: amount.scale - 1 };
        }
        if amount.scale <= 4 {
            return amount.units.checked_mul(10_u64.pow(4 - amount.scale));
        }
        let cent = 10_u64.checked_pow(amount.scale - 2)?;
        let (cents, rest) = (amount.units / cent, amount.units % cent);
        let rounds_up = rest > cent / 2 || rest == cent / 2 && cents % 2 == 1;
        // Below a tenth, the further decimals are meant.
        (cents >= 10).then(|| (cents + u64::from(rounds_up)) * 100)
    }

    /// In ten-thousandths, rounded to cents. The rate is written `21`, `21%` or `0.21`.
    pub fn with_vat(self, rate: &str) -> Option<u64> {
        let dot = |mark| (mark == '.').then_some(true);
        let (net, rate) = (decimal(self.number, dot)?, decimal(rate.trim_end_matches('%').trim_end(), dot)?);
        let one = 10_u64.checked_pow(rate.scale)?;
        let whole = if rate.units < one { one } else { one.checked_mul(100)? };
        let gross = net.units.checked_mul(whole.checked_add(rate.units)?)?.checked_mul(100)?;
        let divisor = whole.checked_mul(10_u64.checked_pow(net.scale)?)?;
        (gross.checked_add(divisor / 2)? / divisor).checked_mul(100)
    }
}

/// `is_decimal_mark` is asked about a lone mark that could also separate thousands.
fn decimal(number: &str, is_decimal_mark: impl Fn(char) -> Option<bool>) -> Option<Decimal> {
    let (whole, fraction) = match number.bytes().rposition(|byte| matches!(byte, b'.' | b',')) {
        Some(at) => {
            let (whole, mark, fraction) = (&number[..at], number.as_bytes()[at], &number[at + 1..]);
            let has_two_readings = fraction.len() == 3 && whole.len() <= 3 && !whole.starts_with('0');
            let groups =
                whole.as_bytes().contains(&mark) || has_two_readings && !is_decimal_mark(mark.into())?;
            if groups { (number, "") } else { (whole, fraction) }
        }
        None => (number, ""),
    };
    if !is_grouped_in_threes(whole) || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let mut digits = number.bytes().filter(u8::is_ascii_digit);
    let units =
        digits.try_fold(0_u64, |units, digit| units.checked_mul(10)?.checked_add((digit - b'0').into()))?;
    Some(Decimal { units, scale: fraction.len() as u32 })
}

/// Plain digits pass too.
fn is_grouped_in_threes(whole: &str) -> bool {
    let Some(separator) = whole.chars().find(|letter| !letter.is_ascii_digit()) else {
        return !whole.is_empty();
    };
    let has_its_place = |(at, letter): (usize, char)| match at % 4 {
        3 => letter == separator,
        _ => letter.is_ascii_digit(),
    };
    matches!(separator, ' ' | '\u{a0}' | '\u{202f}' | '\u{2009}' | '.' | ',' | '\'' | '’')
        && !whole.starts_with([separator, '0'])
        && whole.chars().rev().enumerate().all(has_its_place)
}
