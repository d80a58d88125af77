//! The lines of one column, each with the prices that stand on it.

use std::collections::HashMap;

use super::phrases::Phrase;
use crate::layout::columns::Content;
use crate::layout::styles::Style;
use crate::layout::{self, Area, pairing, share};
use crate::menu::prices::{self, Price};
use crate::menu::words;

/// Pairing takes cubic time, so a column with more prices off their lines is left as it is.
const MAX_STRAY_PRICES: usize = 200;
const MAX_CHOICES: usize = 8;
/// How far above or below its line a price may stand, in sizes of the text.
const REACH: f32 = 0.95;
/// How far a price may be from the middle of its column's title, in points.
const UNDER_TITLE: f32 = 25.0;

#[derive(Default)]
pub(super) struct Line {
    /// The opening words, as far as they keep their style. Empty if it holds only prices.
    pub text: String,
    pub style: Style,
    /// The style of the words that follow `text`.
    pub tail: Option<Style>,
    /// Of its words, or else of its prices.
    pub area: Area,
    pub prices: Vec<Price>,
    /// The empty space above it in points; `None` at the top of a column.
    pub gap: Option<f32>,
    /// The next line's first word would not have fitted on it.
    pub full: bool,
    pub numbered: bool,
    pub bulleted: bool,
    pub lettered: bool,
    is_day: bool,
    /// The width of `text`.
    width: f32,
    /// Its price follows the words at once.
    price_adjoins: bool,
    /// Portions that no price on this line took, and where they stand.
    labels: Vec<(String, f32)>,
}

impl Line {
    pub fn has_words(&self) -> bool {
        !self.text.is_empty()
    }

    pub fn has_price(&self) -> bool {
        !self.prices.is_empty()
    }

    fn middle(&self) -> f32 {
        self.area.top.midpoint(self.area.bottom)
    }
}

pub(super) fn read(column: Vec<Phrase>) -> Vec<Line> {
    let mut lines: Vec<Line> = layout::rows(column, 0.4, Phrase::piece).into_iter().flat_map(split).collect();
    pair_stray_prices(&mut lines);
    lift_days(&mut lines);
    label_by_titles(&mut lines);
    for line in &mut lines {
        let is_charge = words::is_charge(&line.text) || words::is_surcharge(&line.text);
        line.prices.retain(|price| !is_charge && !price.is_surcharge);
    }
    measure(&mut lines);
    lines
}

/// Priced lines that are indented under a dish without a price are its choices, as if lettered. The
/// dish is told from a heading by its style, which elsewhere has prices.
pub(super) fn mark_choices(lines: &mut [Line]) {
    const MAX_DESCRIPTION_LINES: usize = 3;
    let mut balance: HashMap<Style, i32> = HashMap::new();
    for line in lines.iter().filter(|line| line.has_words()) {
        *balance.entry(line.style).or_default() += if line.has_price() { 1 } else { -1 };
    }
    for at in 0..lines.len() {
        let (dish, below) = (&lines[at], &lines[at + 1..]);
        if dish.has_price() || balance.get(&dish.style).is_none_or(|&balance| balance <= 0) {
            continue;
        }
        let is_lesser = |line: &Line| {
            line.has_words() && line.gap.is_some() && line.style.prominence() < dish.style.prominence() - 0.4
        };
        let described = below
            .iter()
            .take(MAX_DESCRIPTION_LINES)
            .take_while(|line| is_lesser(line) && !line.has_price())
            .count();
        let Some(first) = below.get(described) else { continue };
        let is_choice = |line: &&Line| {
            is_lesser(line)
                && line.has_price()
                && !line.numbered
                && (line.area.left - first.area.left).abs() < 1.0
        };
        let choices = below[described..].iter().take(MAX_CHOICES + 1).take_while(is_choice).count();
        let is_set_off = dish.numbered || first.area.left > dish.area.left + 0.8 * dish.style.size();
        if is_set_off && (2..=MAX_CHOICES).contains(&choices) && !words::is_heading(&dish.text) {
            for line in &mut lines[at + 1 + described..][..choices] {
                (line.lettered, line.bulleted) = (true, true);
            }
        }
    }
}

/// A row is several lines if it holds several dishes, or a day and its dish.
fn split(row: Vec<Phrase>) -> Vec<Line> {
    let prices_lead = row
        .iter()
        .find(|phrase| phrase.has_words() || phrase.has_price())
        .is_some_and(|first| !first.has_words());
    let mut starts = vec![0];
    for at in (1..row.len()).filter(|&at| row[at].has_words() || row[at - 1].is_day) {
        let (before, rest) = (&row[starts[starts.len() - 1]..at], &row[at..]);
        let is_dish =
            |part: &[Phrase]| part.iter().any(Phrase::has_words) && part.iter().any(Phrase::has_price);
        if !prices_lead && is_dish(before) && is_dish(rest) || matches!(before, [day] if day.is_day) {
            starts.push(at);
        }
    }
    starts.push(row.len());
    starts.array_windows().filter_map(|&[start, end]| line(&row[start..end])).collect()
}

fn line(phrases: &[Phrase]) -> Option<Line> {
    let first = phrases.iter().find(|phrase| !phrase.name.is_empty());
    let first = first.or(phrases.iter().find(|phrase| phrase.has_price() || !phrase.labels.is_empty()))?;
    let Phrase { piece, numbered, bulleted, lettered, is_day, .. } = first;
    let (style, area) = (Style::of(piece), piece.area());
    let mut line = Line {
        style,
        area,
        numbered: *numbered,
        bulleted: *bulleted,
        lettered: *lettered,
        is_day: *is_day,
        ..Line::default()
    };
    for phrase in phrases {
        let (piece, own) = (&phrase.piece, Style::of(&phrase.piece));
        if !phrase.name.is_empty() {
            let alike = own.same_type(line.style) || (own.prominence() - line.style.prominence()).abs() < 0.3;
            let near = piece.x - line.area.right < 1.5 * piece.size;
            // In "Gebratenes **Zanderfilet** auf Reis", the name runs to the end of the stressed word.
            let stressed = own.prominence() > line.style.prominence() + 0.6 && line.text.len() < 30;
            if line.tail.is_none()
                && near
                && (alike
                    || stressed
                    || words::is_unfinished(&line.text) && piece.x - line.area.right < 0.6 * piece.size)
            {
                line.style = if stressed { own } else { line.style };
                words::append_line(&mut line.text, &phrase.name);
            } else {
                line.tail = line.tail.or(Some(own));
            }
            if line.tail.is_none() {
                line.width = piece.right() - area.left;
            }
            line.area.right = line.area.right.max(piece.right());
        }
        line.price_adjoins |= phrase.has_price()
            && (-piece.width - 1.0..1.5 * piece.size).contains(&(piece.x - line.area.right));
        line.labels.extend(phrase.labels.iter().map(|label| (label.clone(), piece.area().centre())));
        for mut price in phrase.prices.iter().cloned() {
            if price.label.is_none() && !line.labels.is_empty() {
                price.label = Some(line.labels.remove(0).0);
            }
            if !words::is_surcharge(&phrase.name) {
                line.prices.push(price);
            }
        }
    }
    // In "Suppe 1,3 … 6,5", the first number is two additive codes.
    if let [first, next, ..] = &line.prices[..]
        && first.currency.is_none()
        && first.label.is_none()
        && first
            .amount
            .zip(next.amount)
            .is_some_and(|(first, next)| prices::could_be_codes(Some(first)) && first + first + first < next)
        && line.price_adjoins
    {
        line.prices.remove(0);
    }
    for price in line.prices.iter_mut().filter(|price| price.label.is_none()) {
        price.label = (!line.labels.is_empty()).then(|| line.labels.remove(0).0);
    }
    Some(line)
}

/// Prices that are set apart from their text are seldom quite in line with it. Each goes to the line that
/// makes the whole column fit best.
fn pair_stray_prices(lines: &mut Vec<Line>) {
    const NEVER: i64 = 1 << 30;
    let distance = |price: &Line, line: &Line| {
        let distance = (price.middle() - line.middle()).abs() / line.style.size().max(price.style.size());
        (line.has_words() && !line.is_day && line.area.across(price.area) > 0.0 && distance < REACH)
            .then_some(distance)
    };
    let near = |at: usize| at.saturating_sub(3)..lines.len().min(at + 4);
    let strays: Vec<usize> = (0..lines.len())
        .filter(|&at| {
            !lines[at].has_words() && near(at).any(|other| distance(&lines[at], &lines[other]).is_some())
        })
        .collect();
    if strays.len() > MAX_STRAY_PRICES {
        return;
    }
    let mut free: Vec<usize> =
        strays.iter().flat_map(|&at| near(at)).filter(|&at| !lines[at].has_price()).collect();
    free.sort_unstable();
    free.dedup();
    let costs = strays.iter().map(|&stray| {
        let paired = free.iter().map(|&at| distance(&lines[stray], &lines[at]));
        let alone = strays.iter().map(|&other| (other == stray).then_some(2.0 * REACH));
        paired.chain(alone).map(|cost| cost.map_or(NEVER, |cost| (1000.0 * cost * cost) as i64)).collect()
    });
    let chosen = pairing::cheapest(&costs.collect::<Vec<_>>());
    // A name may also stand halfway between the prices of its two portions.
    let beside = |stray: usize| {
        near(stray).find(|&at| distance(&lines[stray], &lines[at]).is_some_and(|far| far < 0.75))
    };
    let pair = |(&stray, column): (&usize, usize)| {
        Some((
            stray,
            free.get(column).copied().filter(|_| lines[stray].has_price()).or_else(|| beside(stray))?,
        ))
    };
    for (stray, at) in strays.iter().zip(chosen).filter_map(pair).collect::<Vec<_>>() {
        let Line { prices, labels, .. } = std::mem::take(&mut lines[stray]);
        lines[at].prices.extend(prices);
        lines[at].labels.extend(labels);
    }
    lines.retain(|line| line.has_words() || line.has_price() || !line.labels.is_empty());
}

/// A day in the margin may stand halfway down its dish. It moves to the top of that paragraph.
fn lift_days(lines: &mut [Line]) {
    for at in 1..lines.len() {
        let (day, size) = (lines[at].area, lines[at].style.size());
        if !lines[at].is_day {
            continue;
        }
        let is_beside = |other: &usize| {
            lines[*other].area.left > day.right && lines[*other].area.bottom > day.top - 1.5 * size
        };
        let opens = |&other: &usize| other == 0 || lines[other - 1].area.down(lines[other].area) > 0.9 * size;
        let overlaps = |&other: &usize| lines[other].area.down(day) < 0.0;
        let mut above = (0..at).rev().take_while(is_beside);
        let stands_level = lines.get(at + 1).is_some_and(|next| {
            (next.middle() - lines[at].middle()).abs() < 0.2 * size
                && lines[at - 1].area.down(next.area) > 0.9 * size
        });
        if let Some(top) =
            above.clone().find(opens).or_else(|| above.find(overlaps)).filter(|_| !stands_level)
        {
            lines[top..=at].rotate_right(1);
        }
    }
}

/// Several portions in a row are the titles of the columns below. One alone names the next line's price.
fn label_by_titles(lines: &mut [Line]) {
    let (mut titles, mut last, mut used): (Vec<(String, f32)>, Option<String>, _) = (Vec::new(), None, None);
    for line in lines {
        if used
            .is_some_and(|dish: Style| line.has_words() && line.style.prominence() > dish.prominence() + 0.5)
        {
            (titles, used) = (Vec::new(), None);
        }
        let (in_order, worded) = (line.prices.len() == titles.len(), line.has_words());
        for (nth, price) in line.prices.iter_mut().enumerate().filter(|(_, price)| price.label.is_none()) {
            let above = titles.iter().find(|(_, column)| (column - price.column).abs() < UNDER_TITLE);
            let title = if in_order { titles.get(nth) } else { above };
            price.label = title.map(|(title, _)| title.clone()).or(last.take().filter(|_| !worded));
        }
        if line.has_words() && !titles.is_empty() && line.labels.is_empty() {
            used = used.or(Some(line.style));
        }
        last = None;
        match &line.labels[..] {
            [] => {}
            [(label, _)] => last = Some(label.clone()),
            _ => (titles, used) = (line.labels.clone(), None),
        }
    }
}

/// Drops the lines that have nothing left. The space that they took is not empty.
fn measure(lines: &mut Vec<Line>) {
    let mut bottom = None;
    let mut carried = None;
    let mut widest = HashMap::new();
    for line in lines.iter_mut() {
        let gap = bottom.map(|bottom| line.area.top - bottom);
        line.gap = carried.take().map_or(gap, |above: Option<f32>| above.zip(gap).map(|(a, b)| a.max(b)));
        if !line.is_day {
            bottom = Some(line.area.bottom + 0.25 * line.style.size());
        }
        if !line.has_words() && !line.has_price() {
            carried = Some(line.gap);
        }
        let width = widest.entry(line.style).or_insert(0f32);
        *width = width.max(line.width);
    }
    lines.retain(|line| line.has_words() || line.has_price());
    let priced = lines.iter().filter(|line| line.has_words() && line.has_price());
    // Where all lines are short, the prices show how much room there was.
    let apart = priced.clone().filter(|line| line.tail.is_none() && !line.price_adjoins);
    let room = apart.map(|line| line.prices[0].column - line.area.left).reduce(f32::min).unwrap_or_default();
    let prices_close_names = share(priced.map(|line| line.price_adjoins)) > 0.8;
    for at in 1..lines.len() {
        let (line, next) = (&lines[at - 1], &lines[at]);
        let letter = line.width / line.text.len().max(1) as f32;
        let word = letter * (1 + next.text.find(' ').unwrap_or(next.text.len())) as f32;
        let is_closed = prices_close_names && line.has_price();
        lines[at - 1].full = !is_closed
            && line.text.len() >= 12
            && line.width + word > (0.95 * widest[&line.style]).max(0.5 * room);
    }
}
