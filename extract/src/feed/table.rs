//! Feeds as delimited text: each row, as a record.

use std::io::{self, Read};
use std::rc::Rc;

use csv::StringRecord;

use super::dialect::{DIALECTS, Dialect, Field, MERCHANT, PLAIN};
use super::names::{Meaning, Names, key, sounds_like_price};
use super::record::{Record, Value};
use super::short_rows::ShortRows;
use super::{Output, not_a_feed};
use crate::format::table::{self, Header};
use crate::format::{Allowance, Text, read_error, unproved_end};
use crate::{Context, Error, Source};

/// Appended to the text, because the parser hides how a file ends. The last cell keeps all of this
/// if a quote is left open, and only the NUL otherwise.
const END_MARK: &str = "\0\n";

pub(crate) fn is_table(head: &str) -> bool {
    header(head, &[]).is_some()
}

fn header(head: &str, columns: &[(String, String)]) -> Option<Header> {
    let mut names = Names::new(&PLAIN, columns);
    table::find_header(head, |cells| {
        let mut has = |field| cells.iter().any(|cell| names.field(cell) == Some(field));
        let names_items = has(Field::Name) || (has(Field::Id) || has(Field::Sku)) && has(Field::Url);
        names_items && cells.iter().any(|cell| names.may_be_price(cell))
    })
}

fn dialect(header: &Header) -> (&'static Dialect, Source) {
    let keys: Vec<String> = header.cells.iter().map(|cell| key(cell)).collect();
    let has = |name: &&str| keys.iter().any(|key| key == name);
    match DIALECTS.iter().find(|dialect| dialect.marks.iter().any(has)) {
        Some(dialect) => (dialect, dialect.source),
        None if has(&"price") && (has(&"title") || has(&"id") && has(&"link")) => {
            (&MERCHANT, if header.delimiter == b'\t' { Source::Merchant } else { Source::MetaCatalog })
        }
        None => (&PLAIN, PLAIN.source),
    }
}

pub(super) fn read(mut text: Text, context: &Context, output: &mut Output) -> Result<(), Error> {
    let header = header(&text.head, &context.columns).ok_or_else(|| {
        not_a_feed(
            "it is not XML or JSON, and no header row has columns for a name and a price; \
             [site.fields] can name them",
        )
    })?;
    let (dialect, source) = dialect(&header);
    output.summary.source = source;
    let mut names = Names::new(dialect, &context.columns);
    io::copy(&mut text.body.by_ref().take(header.offset as u64), &mut io::sink()).map_err(read_error)?;
    let mut columns = Columns::new(header, &mut names)?;
    output.summary.notes.extend(names.missing_columns());
    let allowance = Allowance::per_item();
    let body = allowance.guard(text.body.chain(END_MARK.as_bytes()));
    let mut rows = table::rows(body, columns.header.delimiter);
    let mut row = StringRecord::new();
    while rows.read_record(&mut row).map_err(table::error)? {
        allowance.renew();
        let (item, is_unended) = (output.summary.items + 1, row.as_slice().ends_with('\0'));
        if row.as_slice().ends_with(END_MARK) {
            return Err(Error::Malformed(format!("item {item} opens a quote that is never closed")));
        } else if is_unended && text.may_be_cut {
            break;
        }
        let cells: Vec<&str> = row.iter().map(|cell| cell.trim_end_matches('\0').trim()).collect();
        if columns.is_no_item(&cells) {
            continue;
        }
        let (found, wanted) = (cells.len(), columns.meanings.len());
        if found < wanted && is_unended {
            return Err(Error::Malformed(format!(
                "the file is cut short: item {item} has {found} of {wanted} cells"
            )));
        }
        match columns.record(&cells) {
            Ok(record) => output.records([&record], dialect, context),
            Err(why) => output.item([Err(why)]),
        }
    }
    if text.may_be_cut { Err(unproved_end()) } else { Ok(()) }
}

struct Columns {
    header: Header,
    meanings: Vec<Rc<[Rc<Meaning>]>>,
    short_rows: ShortRows,
}

impl Columns {
    fn new(header: Header, names: &mut Names) -> Result<Self, Error> {
        let meanings: Vec<_> = header.cells.iter().map(|cell| names.meanings(cell)).collect();
        if !meanings.iter().flat_map(|all| all.iter()).any(|meaning| meaning.field.is_price()) {
            return Err(Error::Malformed(names.why_no_price().unwrap_or_default()));
        }
        let short_rows =
            ShortRows::new(header.cells.iter().map(|cell| (names.field(cell), sounds_like_price(cell))));
        Ok(Self { header, meanings, short_rows })
    }

    /// An empty row, a comment, or the header.
    fn is_no_item(&self, cells: &[&str]) -> bool {
        let rest_is_empty = cells.iter().skip(1).all(|cell| cell.is_empty());
        rest_is_empty && cells.first().is_none_or(|cell| cell.is_empty() || cell.starts_with('#'))
            || cells.iter().zip(&self.header.cells).all(|(cell, name)| cell.eq_ignore_ascii_case(name))
    }

    fn record<'a>(&mut self, cells: &[&'a str]) -> Result<Record<'a>, String> {
        let (found, wanted, delimiter) = (cells.len(), self.meanings.len(), self.header.delimiter);
        let holds = |at: usize, is_it: fn(Field) -> bool| {
            self.meanings[at].iter().any(|meaning| is_it(meaning.field))
        };
        if cells.iter().skip(wanted).any(|cell| !cell.is_empty()) {
            return Err(format!(
                "it has {found} cells under {wanted} headings; quote cells that hold the delimiter"
            ));
        }
        let is_split_price = |at: usize| {
            let cents = cells.get(at + 1).and_then(|next| next.split(' ').next()).unwrap_or_default();
            holds(at, Field::is_price) && [cells[at], cents].iter().all(|part| part.parse::<u32>().is_ok())
        };
        if delimiter == b',' && found > wanted && (0..wanted).any(is_split_price) {
            return Err("a decimal comma splits its price; quote cells that hold the delimiter".into());
        }
        // Two stray quotes join rows, and would give one item's name another's price.
        let holds_a_row = |at: usize| {
            (delimiter == b'\t' || holds(at, |field| field == Field::Name))
                && cells[at].contains('\n')
                && cells[at].matches(char::from(delimiter)).count() + 1 >= wanted
        };
        if (0..found.min(wanted)).any(holds_a_row) {
            return Err("a stray quote joins it to the rows below".into());
        }
        if found >= wanted {
            self.short_rows.saw_whole(cells);
        } else if !self.short_rows.is_in_place(cells) {
            return Err(format!(
                "it has {found} cells under {wanted} headings, so its values may have shifted"
            ));
        }
        let mut values = Vec::with_capacity(wanted);
        for (meanings, &cell) in self.meanings.iter().zip(cells).filter(|(_, cell)| !cell.is_empty()) {
            values.extend(meanings.iter().map(|meaning| Value {
                meaning: meaning.clone(),
                order: 0,
                text: cell.into(),
            }));
        }
        let record = Record::new(values, None);
        // Such as a spreadsheet's row of totals.
        if record.get(Field::Name).or(record.get(Field::Url)).is_none() {
            return Err("it has neither title nor link".into());
        }
        Ok(record)
    }
}
