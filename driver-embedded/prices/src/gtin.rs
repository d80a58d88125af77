//! Global Trade Item Numbers, as numbers, so that leading zeros do not count.

/// A GTIN-8, -12, -13 or -14 with a valid check digit. Spaces and hyphens are dropped.
pub fn parse(text: &[u8]) -> Option<u64> {
    let (mut number, mut sum, mut count) = (0, 0, 0);
    for byte in text.iter().rev().filter(|byte| !byte.is_ascii_whitespace() && **byte != b'-') {
        let digit = char::from(*byte).to_digit(10).filter(|_| count < 14)?;
        number += u64::from(digit) * 10_u64.pow(count);
        sum += if count % 2 == 0 { digit } else { 3 * digit };
        count += 1;
    }
    // All zeros is what shops write for "none".
    (matches!(count, 8 | 12..) && sum != 0 && sum.is_multiple_of(10)).then_some(number)
}

/// The first in a field, which may hold a list, a label (`EAN: `) or a spreadsheet's `.0`.
pub fn first(field: &str) -> Option<u64> {
    field.as_bytes().split(|byte| b",;|".contains(byte)).find_map(|entry| {
        let number = entry.rsplit(|&byte| byte == b':').next()?.trim_ascii();
        let mut labels = [&b"GTIN"[..], b"EAN", b"UPC", b"ISBN", b"'"].into_iter();
        let number = labels.find_map(|label| number.strip_prefix(label)).unwrap_or(number);
        parse(number.strip_suffix(b".0").unwrap_or(number))
    })
}
