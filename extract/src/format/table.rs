//! Delimited text, as shops export it and spreadsheets save it.

use std::io::Read;

pub(crate) const DELIMITERS: [u8; 5] = *b"\t;,|~";
/// Titles and comments above a header take fewer lines than this, not counting empty ones.
const HEADER_SEARCH_LINES: usize = 50;

pub(crate) struct Header {
    /// Where its line starts in the text.
    pub offset: usize,
    pub delimiter: u8,
    pub cells: Vec<String>,
}

/// The first of the widest rows near the top that `is_header` accepts, under any delimiter.
pub(crate) fn find_header(text: &str, mut is_header: impl FnMut(&[String]) -> bool) -> Option<Header> {
    let lines = text.split_inclusive(['\n', '\r']).scan(0, |end, line| {
        *end += line.len();
        Some((*end - line.len(), line))
    });
    let mut best: Option<Header> = None;
    for (offset, line) in lines.filter(|(_, line)| !line.trim().is_empty()).take(HEADER_SEARCH_LINES) {
        for delimiter in DELIMITERS.into_iter().filter(|delimiter| line.as_bytes().contains(delimiter)) {
            let cells = cells(line, delimiter);
            let filled = |cells: &[String]| cells.iter().filter(|cell| !cell.is_empty()).count();
            let wider = best.as_ref().is_none_or(|best| filled(&cells) > filled(&best.cells));
            // A lone `#` heads a column of row numbers.
            let comment = cells.first().is_some_and(|cell| cell.starts_with('#') && cell != "#");
            if wider && !comment && is_header(&cells) {
                best = Some(Header { offset, delimiter, cells });
            }
        }
    }
    best
}

/// One line's cells, trimmed.
pub(crate) fn cells(line: &str, delimiter: u8) -> Vec<String> {
    let row = rows(line.as_bytes(), delimiter).into_records().next().and_then(Result::ok);
    row.iter().flatten().map(|cell| cell.trim().to_owned()).collect()
}

pub(crate) fn rows<R: Read>(reader: R, delimiter: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(reader)
}

pub(crate) fn error(error: csv::Error) -> crate::Error {
    let message = error.to_string();
    match error.into_kind() {
        csv::ErrorKind::Io(error) => super::read_error(error),
        _ => crate::Error::Malformed(message),
    }
}
