//! A canteen's week, printed as a grid with the price at the foot of each cell.

use super::phrases::Phrase;
use crate::layout::styles::Style;
use crate::layout::{Area, median};
use crate::menu::prices::Price;
use crate::menu::{Dish, words};
use crate::pattern;

/// A page with more prices is no grid.
const MAX_CELLS: usize = 300;

/// The prices of one cell.
struct Foot {
    area: Area,
    size: f32,
    prices: Vec<Price>,
}

struct Cell<'a> {
    foot: &'a Foot,
    /// From the top.
    lines: Vec<&'a Phrase>,
    distance: f32,
}

/// `None` unless the page names several days, and most prices stand in rows of their own, side by side.
pub(super) fn read(rows: &[Vec<Phrase>]) -> Option<Vec<Dish>> {
    rows.iter().flatten().filter(|phrase| words::is_weekday(&phrase.name)).nth(2)?;
    let (mut feet, mut alone, mut side_by_side) = (Vec::new(), 0, false);
    for row in rows {
        let found = feet_of(row);
        let first_price = row.iter().position(|phrase| !phrase.prices.is_empty()).unwrap_or(0);
        if row[..=first_price].iter().all(|phrase| phrase.name.is_empty()) {
            alone += found.len();
            side_by_side |= found.len() > 1;
        }
        feet.extend(found);
    }
    let in_line = rows.iter().flatten().filter(|phrase| !phrase.prices.is_empty() && !phrase.name.is_empty());
    if !side_by_side || alone * 2 <= feet.len() + in_line.count() || feet.len() > MAX_CELLS {
        return None;
    }
    let text: Vec<&Phrase> =
        rows.iter().flatten().filter(|phrase| !phrase.name.is_empty() && phrase.prices.is_empty()).collect();
    // A price in a corner can be nearer to the next cell's text, so the whole page decides the side.
    let total = |cells: &[Cell]| cells.iter().map(|cell| cell.distance).sum::<f32>();
    let cells = [true, false]
        .map(|leftwards| {
            feet.iter().filter_map(|foot| cell(foot, &feet, &text, leftwards)).collect::<Vec<_>>()
        })
        .into_iter()
        .max_by(|a, b| a.len().cmp(&b.len()).then(total(b).total_cmp(&total(a))))?;
    Some(dishes(&cells, &text))
}

fn feet_of(row: &[Phrase]) -> Vec<Foot> {
    let mut feet: Vec<Foot> = Vec::new();
    for Phrase { piece, prices, .. } in
        row.iter().filter(|phrase| phrase.name.is_empty() && !phrase.prices.is_empty())
    {
        match feet.last_mut() {
            Some(foot) if piece.x - foot.area.right < 2.5 * piece.size => {
                foot.area = foot.area.with(piece.area());
                foot.prices.extend(prices.iter().cloned());
            }
            _ => feet.push(Foot { area: piece.area(), size: piece.size, prices: prices.clone() }),
        }
    }
    feet
}

fn cell<'a>(foot: &'a Foot, feet: &[Foot], text: &[&'a Phrase], leftwards: bool) -> Option<Cell<'a>> {
    let Foot { area, size, .. } = *foot;
    let above = |other: &&Foot| other.area.bottom < area.top;
    let same_column = feet.iter().filter(above).filter(|other| other.area.across(area) < 0.0);
    let ceiling = same_column.map(|other| other.area.bottom).fold(area.top - 9.0 * size, f32::max);
    let distance = |phrase: &Phrase| {
        let line = phrase.piece.area();
        line.across(area).max(0.0) + 0.3 * line.down(area).max(0.0)
    };
    let nearest = text
        .iter()
        .filter(|phrase| {
            phrase.piece.y > ceiling + 1.0 && phrase.piece.y < area.top && !words::is_weekday(&phrase.name)
        })
        .filter(|phrase| {
            let (line, centre) = (phrase.piece.area(), phrase.piece.area().centre());
            let aligned = (line.left - area.left).abs() < 1.0;
            aligned || if leftwards { centre <= area.right } else { centre >= area.left }
        })
        .min_by(|a, b| distance(a).total_cmp(&distance(b)))
        .filter(|phrase| distance(phrase) < 14.0 * size)?;

    let line = nearest.piece.area();
    let slack = line.across(area).max(0.0) + size;
    let over = feet
        .iter()
        .filter(above)
        .filter(|other| other.area.across(line) < slack && other.area.bottom < line.top);
    let ceiling = over.map(|other| other.area.bottom).fold(f32::MIN, f32::max);
    let mut lines: Vec<&Phrase> = Vec::new();
    for phrase in text.iter().rev().filter(|phrase| phrase.piece.area().across(line) < 0.0) {
        let y = phrase.piece.y;
        let parted =
            lines.last().is_some_and(|below| y < line.top && below.piece.y - y > 2.6 * below.piece.size);
        if y <= ceiling + 1.0 || parted {
            break;
        }
        if y <= area.bottom + 1.0 {
            lines.push(phrase);
        }
    }
    lines.reverse();
    Some(Cell { foot, lines, distance: distance(nearest) })
}

fn dishes(cells: &[Cell], text: &[&Phrase]) -> Vec<Dish> {
    let usual_size =
        median(cells.iter().filter_map(|cell| Some(cell.lines.first()?.piece.size))).unwrap_or_default();
    let is_title = |phrase: &Phrase| {
        phrase.piece.size > 1.08 * usual_size
            || words::is_heading(&phrase.name)
            || pattern!(r"(?i)^(?:men[üuú]|gericht|essen) ?(?:\d|[IVX]+)$").is_match(&phrase.name)
    };
    let margin = cells.iter().flat_map(|cell| &cell.lines).map(|line| line.piece.x).fold(f32::MAX, f32::min);
    let mut dishes = Vec::new();
    for cell in cells {
        let titles = cell
            .lines
            .iter()
            .take(cell.lines.len().saturating_sub(1))
            .take_while(|line| is_title(line))
            .count();
        let lines = &cell.lines[titles..];
        let Some(first) = lines.first().map(|line| &line.piece) else { continue };
        let mut name = String::new();
        for line in lines.iter().take_while(|line| Style::of(&line.piece).same_type(Style::of(first))) {
            words::append_line(&mut name, &line.name);
        }
        let level = first.area().top - first.size..cell.foot.area.bottom;
        let row_title =
            text.iter().find(|phrase| phrase.piece.right() < margin && level.contains(&phrase.piece.y));
        let column_title = text.iter().rfind(|phrase| {
            phrase.piece.y < first.y && phrase.piece.area().across(first.area()) < 0.0 && is_title(phrase)
        });
        let titles: Vec<&str> =
            row_title.into_iter().chain(column_title).map(|title| title.name.as_str()).collect();
        if !words::is_charge(&name) {
            let section = (!titles.is_empty()).then(|| titles.join(", "));
            dishes.push(Dish { name, section, prices: cell.foot.prices.clone() });
        }
    }
    dishes
}
