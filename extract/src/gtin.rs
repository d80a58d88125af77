//! Global Trade Item Numbers (EAN, UPC, ISBN-13).

/// The digits of a GTIN-8, -12, -13 or -14 with a valid check digit. A label (`EAN: `), spaces and
/// hyphens are dropped. In a GS1 Digital Link, the number follows `/01/`.
pub fn parse(text: &str) -> Option<String> {
    let linked = text.trim().strip_prefix("http").and_then(|url| url.split_once("/01/"));
    let text = linked.and_then(|(_, rest)| rest.split(['/', '?', '#']).next()).unwrap_or(text);
    let (label, number) = text.rsplit_once(':').unwrap_or(("", text));
    let number = number.trim_matches(|c: char| c.is_whitespace() || "()'\"".contains(c));
    let number = ["gtin", "ean", "upc", "isbn"]
        .iter()
        .find_map(|name| {
            number.split_at_checked(name.len()).filter(|(head, _)| head.eq_ignore_ascii_case(name))
        })
        .map_or(number, |(_, rest)| rest);
    if label.contains('/') || !number.chars().all(|c| c.is_ascii_digit() || c.is_whitespace() || c == '-') {
        return None;
    }
    let digits: String = number.chars().filter(char::is_ascii_digit).collect();
    if !matches!(digits.len(), 8 | 12..=14) {
        return None;
    }
    let weighted = digits.bytes().rev().zip([1, 3].into_iter().cycle());
    let sum: u32 = weighted.map(|(digit, weight)| u32::from(digit - b'0') * weight).sum();
    // All zeros is what shops write for "none".
    (sum != 0 && sum.is_multiple_of(10)).then_some(digits)
}
