//! The three date forms of RFC 9110, section 5.6.7.

use jiff_core::civil::Date;
use nom::bytes::complete::{tag, take_till, take_while1};
use nom::character::complete::u16 as number;
use nom::sequence::preceded;
use nom::{IResult, Parser};

type Parsed<'a, T> = IResult<&'a [u8], T, ()>;

/// Unix milliseconds.
pub(crate) fn parse(text: &[u8]) -> Option<u64> {
    let (year, month, day, seconds) = fields(text).ok()?.1;
    let year = if year < 100 { year + 2000 } else { year };
    let date = Date::new(i16::try_from(year).ok()?, month, i8::try_from(day).ok()?).ok()?;
    let days = u64::try_from(date.to_unix_epoch_day().day()).ok()?;
    Some(days * super::DAY + u64::from(seconds) * super::SECOND)
}

fn fields(text: &[u8]) -> Parsed<'_, (u16, i8, u16, u32)> {
    let (text, _weekday) = take_while1(|byte: u8| byte.is_ascii_alphabetic())(text)?;
    if let Ok((_, (day, month, year, time))) = (figure, month, figure, time).parse(text) {
        return Ok((text, (year, month, day, time)));
    }
    let (text, (month, day, time, year)) = (month, figure, time, figure).parse(text)?;
    Ok((text, (year, month, day, time)))
}

fn separators(text: &[u8]) -> Parsed<'_, &[u8]> {
    take_till(|byte: u8| byte.is_ascii_alphanumeric())(text)
}

fn figure(text: &[u8]) -> Parsed<'_, u16> {
    preceded(separators, number).parse(text)
}

fn month(text: &[u8]) -> Parsed<'_, i8> {
    let (text, name) =
        preceded(separators, take_while1(|byte: u8| byte.is_ascii_alphabetic())).parse(text)?;
    let mut months = (1..).zip(b"janfebmaraprmayjunjulaugsepoctnovdec".chunks(3));
    let found = months.find(|(_, known)| known.eq_ignore_ascii_case(name));
    found.map(|(month, _)| (text, month)).ok_or(nom::Err::Error(()))
}

fn time(text: &[u8]) -> Parsed<'_, u32> {
    let (text, (hour, _, minute, _, second)) =
        (figure, tag(&b":"[..]), figure, tag(&b":"[..]), figure).parse(text)?;
    Ok((text, u32::from(hour) * 3600 + u32::from(minute) * 60 + u32::from(second)))
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn reads_all_three_forms() {
        for text in
            ["Fri, 06 Nov 2026 08:49:37 GMT", "Friday, 06-Nov-26 08:49:37 GMT", "Fri Nov  6 08:49:37 2026"]
        {
            assert_eq!(parse(text.as_bytes()), Some(1_793_954_977_000), "{text}");
        }
    }

    #[test]
    fn refuses_what_is_no_date() {
        for text in ["", "soon", "Fri, 31 Nov 2026 08:49:37 GMT", "Fri, 06 Nov 99999 08:49:37 GMT"] {
            assert_eq!(parse(text.as_bytes()), None, "{text}");
        }
    }
}
