//! Tables in a leaflet. A row is one offer, and a header row says what each column holds.

use super::tiles::{Block, is_in_line};
use super::wording::{self, Facts};
use crate::layout::{self, Area, Piece};
use crate::pattern;
use crate::table::{self, Column, Holds};

/// The titles of a header row, and where they stand.
struct Header {
    columns: Vec<Column>,
    areas: Vec<Area>,
}

/// Takes the cells of tables out of the phrases, and reads them.
pub(super) fn take_cells(phrases: &mut Vec<Piece>) -> Vec<(Piece, Facts)> {
    let (mut header, mut cells) = (None, Vec::new());
    for row in layout::rows(std::mem::take(phrases), 0.4, |piece| piece) {
        if let Some(next) = Header::of(&row) {
            header = Some(next);
            continue;
        }
        for phrase in row {
            match header.as_ref().and_then(|header| header.read(&phrase)) {
                Some(facts) => cells.push((phrase, facts)),
                None => phrases.push(phrase),
            }
        }
    }
    cells
}

/// Gives the first cell with words what the later cells of its row say. Such a row has a price in
/// ordinary type, and a column of prices parts it from any list beside it.
pub(super) fn join_rows(mut blocks: Vec<Block>, headlines: &[Block]) -> Vec<Block> {
    let prices = || headlines.iter().filter(|headline| headline.facts.price.is_some());
    let is_listed =
        |block: &Block| prices().any(|price| is_in_line(price, block) && price.area.across(block.area) > 0.0);
    blocks.sort_by(|a, b| a.area.left.total_cmp(&b.area.left));
    let worded: Vec<Area> = blocks
        .iter()
        .filter(|block| !block.facts.rest.is_empty() && is_listed(block))
        .map(|block| block.area)
        .collect();
    let mut kept: Vec<Block> = Vec::new();
    for cell in blocks {
        let is_in_row = |name: &&mut Block| {
            !name.facts.rest.is_empty()
                && name.area.right < cell.area.left
                && name.area.down(cell.area) < -0.5 * cell.size
        };
        let owns = |name: &&mut Block| {
            let is_parted =
                prices().any(|price| price.area.left > name.area.left && price.area.right < cell.area.left);
            let is_among_names = worded.iter().any(|other| other.across(cell.area) < 0.0);
            is_listed(name)
                && is_listed(&cell)
                && cell.style.without_case().prominence() < name.style.prominence() + 0.4
                && !(is_parted && is_among_names)
        };
        match kept.iter_mut().rfind(is_in_row).filter(owns) {
            Some(name) => name.facts.add(&cell.facts),
            None => kept.push(cell),
        }
    }
    kept
}

impl Header {
    /// Tiles side by side repeat a word such as "Før", so a header must have titles of several kinds.
    fn of(row: &[Piece]) -> Option<Header> {
        if row.len() < 2 || row.iter().any(|title| pattern!(r"\d[.,:][\d–-]").is_match(&title.text)) {
            return None;
        }
        let mut columns: Vec<Column> = row.iter().map(|title| Column::new(title.text.clone())).collect();
        let is_header = table::settle(&mut columns);
        let has = |holds| columns.iter().any(|column| column.holds == holds);
        let is_first = |column: &&Column| column.title == columns[0].title;
        let is_varied = 2 * columns.iter().filter(is_first).count() <= columns.len();
        (is_header && is_varied && has(Holds::Price) && (has(Holds::Name) || columns.len() > 2))
            .then(|| Header { columns, areas: row.iter().map(Piece::area).collect() })
    }

    /// `None` for a phrase that reads as it would outside a table.
    fn read(&self, phrase: &Piece) -> Option<Facts> {
        let area = phrase.area();
        let columns = || self.columns.iter().zip(&self.areas);
        let is_across = columns().filter(|(_, title)| title.across(area) < 0.0).count() > 1;
        let (column, title) = columns().min_by(|a, b| a.1.across(area).total_cmp(&b.1.across(area)))?;
        if is_across || phrase.size > 2.0 * (title.bottom - title.top) {
            return None;
        }
        if !wording::is_amount(&phrase.text) {
            let has_names = self.columns.iter().any(|column| column.holds == Holds::Name);
            let may_name = column.holds == Holds::Name || column.holds == Holds::Unknown && !has_names;
            let is_detail = !may_name && title.across(area) < 0.0;
            return is_detail.then(|| Facts { rest: String::new(), ..Facts::read(&phrase.text) });
        }
        let is_whole = phrase.text.bytes().all(|byte| byte.is_ascii_digit());
        let amount = format!("{}{}", phrase.text, if is_whole { ",-" } else { "" });
        let mut facts = Facts::read(&column.explain(&amount).unwrap_or(amount));
        facts.rest.clear();
        match column.holds {
            Holds::Name | Holds::Unknown => return None,
            Holds::Price => facts.sell_by_unit(),
            Holds::FormerPrice => facts.was = facts.price.take(),
            _ => facts.price = None,
        }
        Some(facts)
    }
}
