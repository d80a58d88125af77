//! Cuts a page into columns, in reading order.
//!
//! The widest empty strip on a price list is usually the one between the names and their prices. So a
//! strip counts as a gutter by what stands on either side of it, not by its width.

use std::ops::Range;

use super::styles::Style;
use super::{Area, Piece, median, rows, share};

/// Parts are cut again at most this often.
const MAX_DEPTH: usize = 16;

/// A phrase, with what its reader makes of it.
pub(crate) trait Content {
    fn piece(&self) -> &Piece;
    /// It has words that could name or describe something.
    fn has_words(&self) -> bool;
    fn has_price(&self) -> bool;
}

#[derive(Clone, Copy)]
struct Mark {
    /// Its place in the list of phrases.
    index: usize,
    area: Area,
    /// Its left edge, or for a price the end of the words that it is plainly in line with.
    reach: f32,
    words: bool,
    price: bool,
    prominence: f32,
}

type Row = Vec<Mark>;

/// A strip that is empty in these rows, to the left of `x`.
struct Gutter {
    x: f32,
    rows: Range<usize>,
}

pub(crate) fn columns<T: Content>(phrases: Vec<T>) -> Vec<Vec<T>> {
    let size = median(phrases.iter().map(|phrase| phrase.piece().size)).unwrap_or_default();
    let mark = |(index, phrase): (usize, &T)| {
        let (area, prominence) = (phrase.piece().area(), Style::of(phrase.piece()).prominence());
        Mark {
            index,
            area,
            reach: area.left,
            words: phrase.has_words(),
            price: phrase.has_price(),
            prominence,
        }
    };
    let rows = rows(phrases.iter().enumerate().collect(), 0.5, |(_, phrase)| phrase.piece());
    let mut rows: Vec<Row> = rows.into_iter().map(|row| row.into_iter().map(mark).collect()).collect();
    // A page with its prices on the left is cut as its mirror image.
    let mirrored = prices_come_first(&rows);
    for row in rows.iter_mut().filter(|_| mirrored) {
        row.reverse();
        for Mark { area, reach, .. } in row {
            (area.left, area.right, *reach) = (-area.right, -area.left, -area.right);
        }
    }
    tie_prices(&mut rows, size);

    let mut parts = Vec::new();
    Cutter { size, mirrored, parts: &mut parts }.cut(rows, 0);
    let mut phrases: Vec<Option<T>> = phrases.into_iter().map(Some).collect();
    let mut take =
        |part: Vec<Row>| part.iter().flatten().filter_map(|mark| phrases[mark.index].take()).collect();
    parts.into_iter().map(&mut take).collect()
}

impl Mark {
    fn counts(&self) -> bool {
        self.words || self.price
    }

    fn is_bare_price(&self) -> bool {
        self.price && !self.words
    }
}

fn prices_come_first(rows: &[Row]) -> bool {
    let vote = |row: &Row| {
        let bare = |mark: Option<&Mark>| i32::from(mark.is_some_and(Mark::is_bare_price));
        bare(row.iter().find(|mark| mark.counts())) - bare(row.iter().rfind(|mark| mark.counts()))
    };
    rows.iter().map(vote).sum::<i32>() > 0
}

/// No gutter may pass between a price and the words before it, unless a column starts there nearby.
fn tie_prices(rows: &mut [Row], size: f32) {
    for at in 0..rows.len() {
        for nth in 0..rows[at].len() {
            let price = rows[at][nth];
            let Some(words) = rows[at][..nth].iter().rfind(|mark| mark.words && price.is_bare_price()) else {
                continue;
            };
            let between = words.area.right..price.area.right;
            let nearby = rows[at.saturating_sub(8)..rows.len().min(at + 9)].iter().flatten();
            let mut others = nearby.filter(|other| other.words && other.area.down(price.area) < 2.5 * size);
            if !others.any(|other| between.contains(&other.area.left)) {
                rows[at][nth].reach = between.start - 1.0;
            }
        }
    }
}

struct Cutter<'a> {
    /// The size of ordinary text.
    size: f32,
    mirrored: bool,
    parts: &'a mut Vec<Vec<Row>>,
}

impl Cutter<'_> {
    fn cut(&mut self, mut rows: Vec<Row>, depth: usize) {
        rows.retain(|row| !row.is_empty());
        let Some(gutter) = (depth < MAX_DEPTH).then(|| self.longest_gutter(&rows)).flatten() else {
            self.parts.extend((!rows.is_empty()).then_some(rows));
            return;
        };
        let below = rows.split_off(gutter.rows.end);
        // A portion such as "0,5 l" may stand before the right column's names.
        let on_left = rows[gutter.rows.start..]
            .iter()
            .flatten()
            .filter(|mark| mark.counts() && mark.area.left < gutter.x);
        let edge = on_left.map(|mark| mark.area.right).fold(f32::MIN, f32::max);
        let sides = |row: Row| -> (Row, Row) { row.iter().partition(|mark| mark.area.left < edge) };
        let (left, right) = rows.split_off(gutter.rows.start).into_iter().map(sides).unzip();
        let (first, second) = if self.mirrored { (right, left) } else { (left, right) };
        for part in [rows, first, second, below] {
            self.cut(part, depth + 1);
        }
    }

    fn longest_gutter(&self, rows: &[Row]) -> Option<Gutter> {
        let edges = rows.iter().flatten().filter(|mark| mark.counts()).map(|mark| mark.area.left.floor());
        let mut edges: Vec<f32> = edges.collect();
        edges.sort_by(f32::total_cmp);
        edges.dedup();
        let mut best: Option<Gutter> = None;
        for x in edges {
            let mut start = 0;
            for end in (0..=rows.len()).filter(|&end| end == rows.len() || self.ends_gutter(rows, end, x)) {
                let longer = end - start > best.as_ref().map_or(0, |best| best.rows.len());
                if longer && parts_columns(&rows[start..end], x) {
                    best = Some(Gutter { x, rows: start..end });
                }
                start = end + 1;
            }
        }
        best
    }

    /// Whether this row crosses the strip, or is a heading over both of its sides.
    fn ends_gutter(&self, rows: &[Row], at: usize, x: f32) -> bool {
        let crosses = |mark: &Mark| mark.counts() && mark.reach < x && mark.area.right > x - 0.4 * self.size;
        let heads_both = match (&rows[at][..], rows.get(at + 1)) {
            ([title], Some(next)) if title.words && !title.price => {
                let first = |left: bool| next.iter().find(|mark| mark.words && (mark.area.left < x) == left);
                (at == 0 || rows[at - 1].iter().all(|mark| mark.area.down(title.area) > 1.2 * self.size))
                    && first(true).zip(first(false)).is_some_and(|(left, right)| {
                        left.prominence == right.prominence && title.prominence > left.prominence + 0.5
                    })
            }
            _ => false,
        };
        heads_both || rows[at].iter().any(crosses)
    }
}

/// Whether what stands to the right of `x` can be read without what stands to its left.
fn parts_columns(rows: &[Row], x: f32) -> bool {
    let (left, right): (Row, Row) =
        rows.iter().flatten().filter(|mark| mark.counts()).partition(|mark| mark.area.left < x);
    let words = |side: &Row| side.iter().filter(|mark| mark.words).map(|mark| mark.area).reduce(Area::with);
    let Some((left_words, right_words)) = words(&left).zip(words(&right)) else { return false };
    let prices = |side: &Row| -> Row { side.iter().filter(|mark| mark.price).copied().collect() };
    let (left_prices, right_prices) = (prices(&left), prices(&right));
    if left_words.down(right_words) > 0.0
        || right_prices.iter().any(|price| price.area.right < right_words.left)
    {
        return false;
    }
    if right_prices.is_empty() {
        return !left_prices.is_empty() && right.len() > 1;
    }
    // Words after the last price on the left may be the names in a table of name, description and price.
    let has_own_prices = 4 * left_prices.len() >= right_prices.len();
    let last_price =
        left_prices.iter().filter(|_| has_own_prices).map(|price| price.area.right).fold(f32::MIN, f32::max);
    let unpriced: Row = left.iter().filter(|mark| mark.area.left > last_price).copied().collect();
    let in_line = |price: &Mark| unpriced.iter().any(|words| words.area.down(price.area) < 0.0);
    let prominence = |side: &Row| median(side.iter().filter(|mark| mark.words).map(|mark| mark.prominence));
    // Or the few words on the right are the titles of columns of prices.
    let rows_with = |holds: fn(&Mark) -> bool| {
        rows.iter().filter(|row| row.iter().any(|mark| mark.area.left >= x && holds(mark))).count()
    };
    let is_table = share(right_prices.iter().map(in_line)) > 0.6
        && (prominence(&unpriced).zip(prominence(&right)).is_some_and(|(names, rest)| names > rest - 0.3)
            || rows_with(|mark| mark.words) < rows_with(|mark| mark.price));
    !is_table && (!left_prices.is_empty() || right_prices.len() >= 3)
}
