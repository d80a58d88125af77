//! The three date forms of RFC 9110, section 5.6.7.

use jiff_core::civil::Date;

/// Unix milliseconds.
pub(crate) fn parse(text: &[u8]) -> Option<u64> {
    text.first().filter(|letter| letter.is_ascii_alphabetic())?;
    let mut rest = Rest(text);
    let _weekday = rest.run(u8::is_ascii_alphabetic);
    let (day, month, year, seconds) = match rest.run(u8::is_ascii_digit) {
        digits @ [_, ..] => (small(digits)?, rest.run(u8::is_ascii_alphabetic), rest.figure()?, rest.time()?),
        [] => {
            let (month, day, seconds) = (rest.run(u8::is_ascii_alphabetic), rest.figure()?, rest.time()?);
            (day, month, rest.figure()?, seconds)
        }
    };
    let mut months = b"janfebmaraprmayjunjulaugsepoctnovdec".as_chunks::<3>().0.iter();
    let month = months.position(|name| name.eq_ignore_ascii_case(month))? as i8 + 1;
    let year = if year < 100 { year + 2000 } else { year };
    let date = Date::new(i16::try_from(year).ok()?, month, i8::try_from(day).ok()?).ok()?;
    let days = u64::try_from(date.to_unix_epoch_day().day()).ok()?;
    Some(days * super::DAY + u64::from(seconds) * super::SECOND)
}

fn small(digits: &[u8]) -> Option<u16> {
    crate::answer::number(digits)?.try_into().ok()
}

struct Rest<'a>(&'a [u8]);

impl<'a> Rest<'a> {
    /// Skips separators, and takes the bytes of one class.
    fn run(&mut self, is_wanted: fn(&u8) -> bool) -> &'a [u8] {
        while let [byte, rest @ ..] = self.0
            && !byte.is_ascii_alphanumeric()
        {
            self.0 = rest;
        }
        let run;
        (run, self.0) = self.0.split_at(self.0.iter().take_while(|byte| is_wanted(byte)).count());
        run
    }

    fn figure(&mut self) -> Option<u16> {
        small(self.run(u8::is_ascii_digit))
    }

    fn time(&mut self) -> Option<u32> {
        let mut seconds = self.figure()?.into();
        for _ in 0..2 {
            self.0.first().filter(|byte| **byte == b':')?;
            seconds = seconds * 60 + u32::from(self.figure()?);
        }
        Some(seconds)
    }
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
