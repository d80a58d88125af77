//! Google Merchant TSV and Meta catalog CSV.

use std::io::{self, Read};

use csv::StringRecord;

use super::merchant::Item;
use super::{Outcome, Output, not_a_feed};
use crate::format::table::{self, Header};
use crate::format::{Allowance, Text, read_error};
use crate::words::keyword;
use crate::{Context, Error, Source};

/// Appended to the text, because the parser hides how a file ends. The last cell keeps all of this
/// if a quote is left open, and only the NUL otherwise.
const END_MARK: &str = "\0\n";

pub(crate) fn is_table(head: &str) -> bool {
    header(head).is_some()
}

fn header(head: &str) -> Option<Header> {
    table::find_header(head, |cells| {
        let has = |name: &str| cells.iter().any(|cell| column_name(cell) == name);
        has("price") && (has("title") || has("id") && has("link"))
    })
}

fn column_name(cell: &str) -> String {
    let name = keyword(cell.trim_matches('"'));
    name.strip_prefix("g:").unwrap_or(&name).to_owned()
}

pub(super) fn read(mut text: Text, context: &Context, output: &mut Output) -> Result<(), Error> {
    let header = header(&text.head).ok_or_else(|| {
        not_a_feed("it is not XML or JSON, and no header row has the columns title and price")
    })?;
    output.summary.source = if header.delimiter == b'\t' { Source::Merchant } else { Source::MetaCatalog };
    let names: Vec<String> = header.cells.iter().map(|cell| column_name(cell)).collect();
    io::copy(&mut text.body.by_ref().take(header.offset as u64), &mut io::sink()).map_err(read_error)?;
    let allowance = Allowance::per_item();
    let mut rows = table::rows(allowance.guard(text.body.chain(END_MARK.as_bytes())), header.delimiter);
    let mut row = StringRecord::new();
    while rows.read_record(&mut row).map_err(table::error)? {
        allowance.renew();
        if row.as_slice().ends_with(END_MARK) {
            let item = output.summary.items + 1;
            return Err(Error::Malformed(format!("item {item} opens a quote that is never closed")));
        }
        let cells: Vec<&str> = row.iter().map(|cell| cell.trim_end_matches('\0').trim()).collect();
        let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
        let is_comment = cells.first().is_some_and(|cell| cell.starts_with('#')) && filled == 1;
        let is_header = cells.iter().zip(&names).all(|(cell, name)| column_name(cell) == *name);
        if filled == 0 || is_comment || is_header {
            continue;
        }
        if cells.len() < names.len() && row.as_slice().ends_with('\0') {
            let (item, found, wanted) = (output.summary.items + 1, cells.len(), names.len());
            return Err(Error::Malformed(format!(
                "the file is cut short: item {item} has {found} of {wanted} cells"
            )));
        }
        output.item([offer(&names, &cells, header.delimiter, context)]);
    }
    Ok(())
}

fn offer(names: &[String], cells: &[&str], delimiter: u8, context: &Context) -> Outcome {
    if cells.iter().skip(names.len()).any(|cell| !cell.is_empty()) {
        return Err(format!(
            "it has {} cells under {} headings; quote cells that hold the delimiter",
            cells.len(),
            names.len()
        ));
    }
    let is_split_price = |at: usize| {
        let cents = cells.get(at + 1).and_then(|next| next.split(' ').next()).unwrap_or_default();
        names[at].ends_with("price") && [cells[at], cents].iter().all(|part| part.parse::<u32>().is_ok())
    };
    if delimiter == b',' && cells.len() > names.len() && (0..names.len()).any(is_split_price) {
        return Err("a decimal comma splits its price; quote cells that hold the delimiter".into());
    }
    let fields =
        names.iter().map(String::as_str).zip(cells.iter().copied()).filter(|(_, cell)| !cell.is_empty());
    let item = Item(fields.collect());
    // Two stray quotes join rows, and would give one item's name another's price.
    let holds_a_row =
        |cell: &str| cell.contains('\n') && cell.matches(char::from(delimiter)).count() + 1 >= names.len();
    if item.0.iter().any(|(name, cell)| (delimiter == b'\t' || *name == "title") && holds_a_row(cell)) {
        return Err("a stray quote joins it to the rows below".into());
    }
    // Such as a spreadsheet's row of totals.
    if !item.0.iter().any(|(name, _)| matches!(*name, "title" | "link")) {
        return Err("it has neither title nor link".into());
    }
    item.offer(context)
}
