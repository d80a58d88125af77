//! One address a line, or a table with a column of addresses.

use std::cmp::Reverse;

use super::{ListedSite, SiteList, address, not_an_address};
use crate::format::table::{self, DELIMITERS};
use crate::words::{excerpt, keyword};
use crate::{Error, price};

/// The layout of a list without a header is judged by this many lines.
const SAMPLE_LINES: usize = 50;
const ADDRESS_HEADINGS: [&str; 10] =
    ["url", "urls", "website", "websites", "domain", "domains", "homepage", "web", "link", "site"];

#[derive(Default)]
struct Layout {
    /// Where the header starts, if there is one.
    header_offset: Option<usize>,
    delimiter: u8,
    url: usize,
    name: Option<usize>,
    feed: Option<usize>,
    currency: Option<usize>,
    menu: Option<usize>,
}

pub(super) fn read(text: &str) -> Result<SiteList, Error> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if let Some(line) = text.lines().position(|line| line.contains([char::REPLACEMENT_CHARACTER, '\0'])) {
        return Err(Error::Malformed(format!("line {} is not UTF-8; save the list as CSV UTF-8", line + 1)));
    }
    // A comment's quotes must not reach the parser. Its line stays, for the numbering.
    let text: String =
        text.lines().flat_map(|line| [if is_comment(line) { "" } else { line }, "\n"]).collect();
    let layout = by_header(&text).unwrap_or_else(|| by_content(&text));
    let (title, table) = text.split_at(layout.header_offset.unwrap_or(0));
    let mut list = SiteList::default();
    let mut rows = table::rows(table.as_bytes(), layout.delimiter);
    let mut row = csv::StringRecord::new();
    let mut expects_header = layout.header_offset.is_some();
    let title_lines = title.lines().count() as u64;
    while rows.read_record(&mut row).map_err(table::error)? {
        let cells: Vec<&str> = row.iter().map(str::trim).collect();
        let inner_breaks = row.as_slice().matches('\n').count() as u64;
        let line = title_lines + rows.position().line().saturating_sub(1 + inner_breaks);
        if rows.position().byte() == table.len() as u64
            && row.as_slice().ends_with('\n')
            && !table.ends_with("\"\n")
        {
            return Err(Error::Malformed(format!("line {} opens a quote that is never closed", line + 1)));
        }
        let is_heading = cells.get(layout.url).is_some_and(|cell| heading_rank(cell).is_some());
        let is_blank = cells.iter().find(|cell| !cell.is_empty()).is_none_or(|cell| is_comment(cell));
        if std::mem::take(&mut expects_header) || is_heading || is_blank {
            continue;
        }
        match layout.site(&cells) {
            Ok(site) => list.sites.push(site),
            Err(why) => list.skipped.push(format!("line {line}: {why}")),
        }
    }
    if list.sites.is_empty() {
        let first = list.skipped.first().map_or(String::new(), |first| format!(" ({first})"));
        let advice = "write one address a line, or head a column with url";
        return Err(Error::Malformed(format!("the list names no site{first}; {advice}")));
    }
    Ok(list)
}

/// `#` and `#1` before a delimiter are a column of row numbers.
fn is_comment(line: &str) -> bool {
    line.trim_start().strip_prefix('#').is_some_and(|rest| {
        rest.bytes().find(|byte| !byte.is_ascii_digit()).is_some_and(|byte| !DELIMITERS.contains(&byte))
    })
}

impl Layout {
    fn site(&self, cells: &[&str]) -> Result<ListedSite, String> {
        let cell = |column: Option<usize>| cells.get(column?).copied().filter(|cell| !cell.is_empty());
        let text = cell(Some(self.url)).ok_or("it has no address")?;
        let text = text
            .split_once([' ', '\t'])
            .filter(|(_, rest)| rest.trim_start().starts_with('#'))
            .map_or(text, |(text, _)| text);
        let url = address(text).ok_or_else(|| not_an_address(text))?;
        let related = |text: &str| {
            let found = if text.starts_with('/') { url.join(text).ok() } else { address(text) };
            found.ok_or_else(|| not_an_address(text))
        };
        let currency = |text| {
            price::currency(text)
                .ok_or_else(|| format!("{} is not a currency code such as EUR", excerpt(text)))
        };
        Ok(ListedSite {
            name: cell(self.name).map(str::to_owned),
            feed: cell(self.feed).map(related).transpose()?,
            currency: cell(self.currency).map(currency).transpose()?.map(str::to_owned),
            menu: cell(self.menu).map(related).transpose()?,
            url,
        })
    }
}

/// How well a heading names the site's address; lower is better. `Shop URL` counts, and `Feed URL` does not.
fn heading_rank(cell: &str) -> Option<usize> {
    let name = keyword(cell);
    let bare = ["shop", "store", "site", "website", "restaurant", "start"]
        .iter()
        .filter_map(|word| name.strip_prefix(word));
    bare.chain([name.as_str()]).find_map(|name| ADDRESS_HEADINGS.iter().position(|heading| *heading == name))
}

fn by_header(text: &str) -> Option<Layout> {
    let header = table::find_header(text, |cells| {
        cells.iter().any(|cell| heading_rank(cell).is_some())
            && !cells.iter().any(|cell| address(cell).is_some())
    })?;
    let url =
        header.cells.iter().enumerate().filter_map(|(at, cell)| Some((heading_rank(cell)?, at))).min()?.1;
    let column = |names: &[&str]| {
        let mut found =
            names.iter().filter_map(|name| header.cells.iter().position(|cell| keyword(cell) == *name));
        found.find(|&at| at != url)
    };
    Some(Layout {
        header_offset: Some(header.offset),
        delimiter: header.delimiter,
        url,
        name: column(&["name", "shopname", "storename", "sitename", "shop", "store", "restaurant", "title"]),
        feed: column(&["feed", "feedurl", "productfeed"]),
        currency: column(&["currency", "currencycode"]),
        menu: column(&["menu", "menuurl", "website:menu"]),
    })
}

/// Takes the delimiter that most lines with an address hold, and the column with the most addresses.
fn by_content(text: &str) -> Layout {
    let sample: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).take(SAMPLE_LINES).collect();
    let split = |delimiter: u8| -> Vec<Vec<String>> {
        // A query may hold any delimiter.
        let is_whole =
            |line: &str| address(line).is_some_and(|url| !url.path().as_bytes().contains(&delimiter));
        let rows = sample.iter().filter(|line| !is_whole(line)).map(|line| table::cells(line, delimiter));
        rows.filter(|cells| cells.len() > 1 && cells.iter().any(|cell| address(cell).is_some())).collect()
    };
    // `~` is common in paths.
    let tables = DELIMITERS
        .into_iter()
        .filter(|&delimiter| delimiter != b'~')
        .map(|delimiter| (delimiter, split(delimiter)));
    let whole = |delimiter: u8| {
        sample.iter().filter(|line| !line.as_bytes().contains(&delimiter) && address(line).is_some()).count()
    };
    let tables = tables.filter(|(delimiter, rows)| rows.len() > whole(*delimiter));
    let Some((delimiter, rows)) = tables.min_by_key(|(_, rows)| Reverse(rows.len())) else {
        return Layout { delimiter: b'\t', ..Layout::default() };
    };
    let columns = 0..rows.iter().map(Vec::len).max().unwrap_or(0);
    let count = |column: usize, test: &dyn Fn(&str) -> bool| {
        rows.iter().filter(|cells| cells.get(column).is_some_and(|cell| test(cell))).count()
    };
    let is_address = |cell: &str| address(cell).is_some();
    let is_name = |cell: &str| {
        cell.contains(char::is_alphabetic) && !is_address(cell) && price::currency(cell).is_none()
    };
    let url = columns.clone().min_by_key(|&column| Reverse(count(column, &is_address))).unwrap_or(0);
    let name =
        columns.filter(|&column| column != url).find(|&column| 2 * count(column, &is_name) > rows.len());
    Layout { delimiter, url, name, ..Layout::default() }
}
