//! Unpicks a printed page's columns into one sequence of lines.

use super::prices::{self, Price};
use super::{dishes, words};
use crate::flow::Line;
use crate::pattern;
use crate::pdf::Piece;
use crate::pdf::layout::{self, Area};

/// How many rows up and down may show where a column ends.
const NEARBY_ROWS: usize = 6;

pub(super) struct Phrase {
    pub piece: Piece,
    /// Its words, without numbers, codes and portions.
    pub name: String,
    pub prices: Vec<Price>,
}

pub(super) fn rows(pieces: Vec<Piece>) -> Vec<Vec<Phrase>> {
    let short_style = prices::short_style(pieces.iter().map(|piece| piece.text.as_str()));
    let phrase = |piece: Piece| {
        let (mut name, mut all) = (String::new(), Vec::new());
        if dishes::only_labels(&piece.text).is_none() && !prices::is_lead(&piece.text) {
            for entry in prices::scan(&piece.text, short_style) {
                name += &entry.name;
                all.extend(entry.prices);
            }
        }
        Phrase { piece, name, prices: all }
    };
    layout::rows(pieces, 0.55)
        .into_iter()
        .map(|row| without_codes(row).into_iter().map(phrase).collect())
        .collect()
}

/// Drops the small raised `1,12` after a name.
fn without_codes(mut row: Vec<Piece>) -> Vec<Piece> {
    row.dedup_by(|piece, before| {
        piece.size < 0.85 * before.size
            && piece.x - before.right() < before.size
            && piece.y < before.y - 0.1 * before.size
            && pattern!(r"^\(?\w{1,2}(?:[, ]+\w{1,2})*\)?$").is_match(&piece.text)
    });
    row
}

struct Column {
    lines: Vec<Line>,
    /// The last dish with its price, or the last text while there is none.
    area: Area,
    priced: bool,
    awaits_price: bool,
    y: f32,
    row: usize,
}

pub(super) fn lines(rows: &[Vec<Phrase>]) -> Vec<Line> {
    let nearby = |row: usize| row.saturating_sub(NEARBY_ROWS)..(row + NEARBY_ROWS + 1).min(rows.len());
    let starts: Vec<Vec<f32>> =
        (0..rows.len()).map(|row| column_starts(&rows[row], &rows[nearby(row)])).collect();
    let mut columns: Vec<Column> = Vec::new();
    for (number, row) in rows.iter().enumerate() {
        let parted = |a: &Phrase, b: &Phrase| {
            let between = a.piece.right() - 1.0..=b.piece.x + 1.0;
            let own = starts[number].iter().any(|x| between.contains(x));
            // A start in another row counts only if it is no lone heading.
            own || starts[nearby(number)].iter().flatten().filter(|x| between.contains(x)).nth(2).is_some()
        };
        for run in row.chunk_by(|a, b| !parted(a, b)) {
            place(run, number, &mut columns);
        }
    }
    columns.into_iter().flat_map(|column| column.lines).collect()
}

/// The left edges of the names that have a price to their left.
fn column_starts(row: &[Phrase], nearby: &[Vec<Phrase>]) -> Vec<f32> {
    let priced = nearby.iter().flatten().filter(|phrase| !phrase.prices.is_empty());
    let first_end = priced.map(|phrase| phrase.piece.right()).fold(f32::MAX, f32::min);
    let names = row.iter().filter(|phrase| !phrase.name.is_empty() && !words::is_column_title(&phrase.name));
    names.map(|phrase| phrase.piece.x).filter(|&x| x > first_end).collect()
}

/// Adds part of a row to the column above it.
fn place(run: &[Phrase], row: usize, columns: &mut Vec<Column>) {
    let first = &run[0].piece;
    let area = run.iter().fold(first.area(), |area, phrase| area.with(phrase.piece.area()));
    let priced = run.iter().any(|phrase| !phrase.prices.is_empty());
    let named = run.iter().any(|phrase| !phrase.name.is_empty());
    let free = || (0..columns.len()).filter(|&index| columns[index].row < row);
    let above = free()
        .filter(|&index| columns[index].area.across(area) < 0.0)
        .filter(|&index| named || !priced || first.y - columns[index].y < 4.0 * first.size)
        .max_by_key(|&index| (named && columns[index].priced, columns[index].row));
    // A price at the margin, a little lower than its dish.
    let beside = || {
        free()
            .filter(|_| priced && !named)
            .filter(|&index| columns[index].awaits_price && first.y - columns[index].y < 3.0 * first.size)
            .filter(|&index| columns[index].area.left < area.left)
            .max_by(|&a, &b| columns[a].area.left.total_cmp(&columns[b].area.left))
    };
    let index = above.or_else(beside).unwrap_or_else(|| {
        columns.push(Column { lines: Vec::new(), area, priced, awaits_price: false, y: f32::MIN, row });
        columns.len() - 1
    });
    let column = &mut columns[index];
    for (position, Phrase { piece, .. }) in run.iter().enumerate() {
        let gap = if position == 0 { (piece.y - column.y).round() } else { 0.0 };
        column.lines.push(Line {
            text: piece.text.clone(),
            gap,
            rank: piece.rank(),
            column: piece.centre(),
            ..Line::default()
        });
    }
    if named && (priced || !column.priced) {
        column.area = area;
    } else if !named {
        column.area = column.area.with(area);
    }
    column.priced |= priced;
    column.awaits_price = !priced;
    (column.y, column.row) = (first.y, row);
}
