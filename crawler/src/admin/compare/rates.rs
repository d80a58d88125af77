//! Exchange rates, from a file in one of the European Central Bank's formats.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use jiff::civil::Date;
use quick_xml::events::Event;
use rust_decimal::{Decimal, RoundingStrategy};

use crate::input;
use crate::usage::Usage;

/// The bank's whole history in XML is an eighth of this.
const LARGEST_FILE: u64 = 64_000_000;

/// The latest day of a file.
pub struct Rates {
    pub date: Date,
    per_euro: BTreeMap<String, Decimal>,
}

/// A day as the file spells it, and its currencies with their rates.
type Day = (String, Vec<(String, String)>);

impl Rates {
    pub fn load(path: &Path) -> Result<Self, Usage> {
        let fault = |problem: &str| Usage(format!("cannot use the rates in {}: {problem}", path.display()));
        let mut bytes = Vec::new();
        let read = input::text(input::open(path)?).take(LARGEST_FILE + 1).read_to_end(&mut bytes);
        if read.map_err(|error| fault(&error.to_string()))? as u64 > LARGEST_FILE {
            return Err(fault("the file is over 64 MB"));
        }
        Self::parse(&String::from_utf8_lossy(&bytes)).map_err(|problem| fault(&problem))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim_start_matches('\u{feff}').trim_start();
        let mut dated = Vec::new();
        for (day, rates) in if text.starts_with('<') { xml_days(text)? } else { csv_days(text)? } {
            dated.push((date(&day).ok_or_else(|| format!("write the date {day:?} as YYYY-MM-DD"))?, rates));
        }
        let latest = dated.into_iter().max_by_key(|(date, _)| *date).filter(|(_, rates)| !rates.is_empty());
        let (date, rates) = latest
            .ok_or("it holds no rates; give the ECB's eurofxref-daily.xml, or its eurofxref.csv unzipped")?;
        let mut per_euro = BTreeMap::from([("EUR".to_owned(), Decimal::ONE)]);
        for (currency, text) in rates.iter().filter(|(_, text)| !matches!(text.as_str(), "" | "N/A" | "n/a"))
        {
            let rate =
                Decimal::from_str_exact(&text.replace(',', ".")).ok().filter(|rate| *rate > Decimal::ZERO);
            per_euro.insert(
                currency.to_uppercase(),
                rate.ok_or_else(|| format!("{text:?} is no rate for {currency}"))?,
            );
        }
        Ok(Self { date, per_euro })
    }

    pub fn currencies(&self) -> impl Iterator<Item = &str> {
        self.per_euro.keys().map(String::as_str)
    }

    /// To the nearest hundredth. `None` if a currency has no rate.
    pub fn convert(&self, amount: Decimal, from: &str, to: &str) -> Option<Decimal> {
        let exact = amount.checked_mul(*self.per_euro.get(to)?)?.checked_div(*self.per_euro.get(from)?)?;
        let mut rounded = exact.round_dp_with_strategy(2, RoundingStrategy::MidpointAwayFromZero);
        rounded.rescale(2);
        Some(rounded)
    }
}

/// `None` unless every form that fits gives the same day, so `03/02/2026` is refused.
fn date(text: &str) -> Option<Date> {
    let forms = [
        "%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d %b %Y", "%d.%m.%Y", "%d-%b-%y", "%d-%b-%Y", "%d/%m/%Y",
        "%m/%d/%Y",
    ];
    let mut dates =
        forms.iter().filter_map(|form| Date::strptime(form, text).ok()).filter(|date| date.year() >= 1999);
    dates.next().filter(|first| dates.all(|other| other == *first))
}

fn xml_days(text: &str) -> Result<Vec<Day>, String> {
    let (mut reader, mut days, mut is_closed) = (quick_xml::Reader::from_str(text), Vec::<Day>::new(), true);
    loop {
        let event = reader.read_event().map_err(|error| error.to_string())?;
        if let Event::Start(tag) | Event::Empty(tag) = &event {
            let value = |name: &str| Some(tag.try_get_attribute(name).ok()??.value.trim().to_owned());
            days.extend(value("time").map(|day| (day, Vec::new())));
            if let Some((_, rates)) = days.last_mut() {
                rates.extend(value("currency").zip(value("rate")));
            }
        }
        match event {
            Event::Start(_) | Event::Empty(_) => is_closed = false,
            Event::End(_) => is_closed = true,
            Event::Eof if is_closed => return Ok(days),
            Event::Eof => return Err("the file is cut short; download it again".into()),
            _ => {}
        }
    }
}

fn csv_days(text: &str) -> Result<Vec<Day>, String> {
    let separator = |line: &str| {
        let line = line.to_lowercase();
        let next = line
            .trim_start_matches([' ', '"'])
            .strip_prefix("date")?
            .trim_start_matches([' ', '"'])
            .bytes()
            .next();
        next.filter(|byte| b",;\t".contains(byte))
    };
    let lines: Vec<&str> = text.split(['\r', '\n']).skip_while(|line| separator(line).is_none()).collect();
    let Some(separator) = lines.first().and_then(|header| separator(header)) else { return Ok(Vec::new()) };
    let table = lines.join("\n");
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(table.as_bytes());
    let header = reader.headers().map_err(|error| error.to_string())?.clone();
    let width = |row: &csv::StringRecord| row.iter().filter(|cell| !cell.is_empty()).count();
    let mut days = Vec::new();
    for row in reader.records() {
        let row = row.map_err(|error| error.to_string())?;
        if width(&row) > width(&header) {
            return Err("a row has more cells than the header; write the rates with a decimal point".into());
        }
        let rates =
            header.iter().zip(&row).skip(1).map(|(currency, rate)| (currency.to_owned(), rate.to_owned()));
        days.extend((width(&row) > 0).then(|| (row[0].to_owned(), rates.collect())));
    }
    Ok(days)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_of_the_banks_formats_gives_its_latest_day() {
        let files = [
            "<?xml version='1.0'?><gesmes:Envelope><Cube><Cube time='2026-03-02'><Cube currency='SEK' rate='11.5'/>
             <Cube currency='USD' rate='1.15'/></Cube><Cube time='2026-02-27'><Cube currency='SEK' rate='9'/></Cube>
             </Cube></gesmes:Envelope>",
            "Date,USD,SEK\n27/02/2026,1,9\n2/26/2026,1,9\n2026-03-02,1.15,11.5\n",
            "Date, USD, SEK, \n02 March 2026, 1.15, 11.5, \n",
            "Date,USD,CYP,SEK,\n2026-02-27,1,N/A,9,\n2026-03-02,1.15,N/A,11.5,\n",
            "\u{feff}Our rates\r\n\r\n\"DATE\";usd;sek\r\n;;\r\n2.3.2026;1,15;11,5\r\n",
        ];
        for file in files {
            let rates = Rates::parse(file).unwrap();
            assert_eq!(rates.date.to_string(), "2026-03-02");
            assert_eq!(rates.convert(100.into(), "SEK", "USD").unwrap().to_string(), "10.00");
            assert_eq!(rates.convert(100.into(), "CYP", "EUR"), None);
        }
    }

    #[test]
    fn a_doubtful_file_is_refused() {
        let files = [
            "",
            "<html></html>",
            "<Cube time='2026-03-02'><Cube currency='SEK' rate='11.5'/>",
            "Date,SEK\n03/02/2026,11.5",
            "Date,SEK\n2026-03-02,0",
            "Date,SEK\n2026-03-02,11,5",
        ];
        for file in files {
            assert!(Rates::parse(file).is_err(), "{file}");
        }
    }
}
