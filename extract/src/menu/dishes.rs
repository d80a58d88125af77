//! Finds the dish and the heading for each price in the lines of an HTML page.

use std::ops::Range;

use super::prices::{self, Entry, Price};
use super::{Dish, MAX_NAME_CHARS, MAX_PORTIONS, words};
use crate::flow::Line;
use crate::layout::median;
use crate::pattern;
use crate::table::Holds;

/// How many lines may lie between a dish and its price.
const REACH: usize = 8;

struct Item {
    name: String,
    prices: Vec<Price>,
    gap: f32,
    rank: f32,
    /// The portions that head the columns from here on.
    header: Vec<(String, f32)>,
}

impl Item {
    fn could_name(&self) -> bool {
        !self.name.is_empty() && !words::is_heading(&self.name) && !words::is_column_title(&self.name)
    }
}

/// The dishes, and how many were left out.
pub(super) fn read(lines: Vec<Line>) -> (Vec<Dish>, usize) {
    let items = items(lines);
    let priced: Vec<usize> = (0..items.len()).filter(|&index| !items[index].prices.is_empty()).collect();
    let cards: Vec<Card> = (0..priced.len()).map(|nth| card(&items, &priced, nth)).collect();
    let top_rank = |card: &Card| card.names.iter().map(|&index| items[index].rank).reduce(f32::max);
    let usual_rank = median(cards.iter().filter_map(top_rank)).unwrap_or_default();

    let (mut dishes, mut left_out) = (Vec::new(), 0);
    let (mut section, mut header, mut passed) = (None, &[][..], 0);
    for (&at, card) in priced.iter().zip(&cards) {
        let mut prices = items[at].prices.clone();
        prices.retain(|price| !price.is_surcharge);
        let Some(named) = choose_name(&items, card, at, usual_rank) else {
            left_out += usize::from(!prices.is_empty());
            continue;
        };
        for item in items.get(passed..named.min(at)).unwrap_or_default() {
            let stands_out = item.rank > items[named].rank && item.prices.is_empty() && item.could_name();
            if words::is_heading(&item.name) || stands_out && item.name.chars().count() <= 60 {
                section = Some(item.name.clone());
                // A table's own heading stands on the same line as its portions or before them.
                header = &[];
            }
            if !item.header.is_empty() {
                header = &item.header;
            }
        }
        passed = at.max(named) + 1;
        let name = full_name(&items, named, at);
        if prices.is_empty() || words::is_charge(&name) || words::is_surcharge(&name) {
            continue;
        }
        label_by_column(&mut prices, header);
        if prices.len() <= MAX_PORTIONS && name.chars().count() <= MAX_NAME_CHARS {
            dishes.push(Dish { name, section: section.clone(), prices });
        } else {
            left_out += 1;
        }
    }
    (dishes, left_out)
}

/// Scans the lines, and gathers a dish's portions into one item.
fn items(mut lines: Vec<Line>) -> Vec<Item> {
    for line in &mut lines {
        let holds = line.holds();
        let is_title = line.in_header && holds != Holds::Unknown;
        let is_detail = holds == Holds::Detail && words::only_labels(&line.text).is_none();
        if line.struck || is_title || is_detail || holds == Holds::Noise {
            line.text.clear();
        } else if line.priced && pattern!(r"^\d{1,3}(?:[.,]\d)?$").is_match(&line.text) {
            line.text += if line.text.contains(['.', ',']) { "0" } else { ",00" };
        }
    }
    let short_style = prices::short_style(lines.iter().map(|line| line.text.as_str()));
    let mut items: Vec<Item> = Vec::new();
    let mut labels: Vec<(String, f32)> = Vec::new();
    let (mut gap, mut lead) = (0f32, String::new());
    for line in lines {
        gap = gap.max(line.gap);
        if prices::is_lead(&line.text) && !words::is_column_title(&line.text) {
            lead = line.text + " ";
            continue;
        }
        if let Some(found) = words::only_labels(&line.text) {
            labels.extend(found.into_iter().map(|label| (label, line.column)));
            continue;
        }
        let lead = std::mem::take(&mut lead);
        let portion = line.header.as_ref().and_then(|column| words::portion_in_title(&column.title));
        let text = if line.text.starts_with(|c: char| c.is_ascii_digit() || c == '€') {
            lead + &line.text
        } else {
            line.text
        };
        for Entry { name, mut prices } in prices::scan(&text, short_style) {
            // A surcharge among a dish's lines must not take the dish's name from its price.
            let is_extra = !name.is_empty() && prices.first().is_some_and(|price| price.is_surcharge);
            if is_extra && prices.len() == 1 || name.is_empty() && prices.is_empty() {
                continue;
            }
            for price in &mut prices {
                price.column = line.column;
                price.label = price.label.take().or_else(|| portion.clone());
            }
            if name.is_empty() && prices[0].label.is_none() {
                prices[0].label = labels.pop().map(|(label, _)| label);
            }
            let header = std::mem::take(&mut labels);
            if header.len() > 1 {
                items.push(Item { name: String::new(), prices: Vec::new(), gap, rank: 0.0, header });
            }
            match items.last_mut() {
                Some(last)
                    if name.is_empty()
                        && !last.prices.is_empty()
                        && (prices[0].label.is_some()
                            || prices[0].is_surcharge && gap <= last.gap
                            || gap < last.gap
                            || last.name.is_empty() && gap <= last.gap) =>
                {
                    last.prices.extend(prices);
                }
                _ => items.push(Item { name, prices, gap, rank: line.rank, header: Vec::new() }),
            }
            gap = 0.0;
        }
    }
    items
}

/// The items that could name a price.
struct Card {
    names: Vec<usize>,
    /// The layout ties them to the price; otherwise they merely precede it.
    bounded: bool,
}

fn card(items: &[Item], priced: &[usize], nth: usize) -> Card {
    let at = priced[nth];
    let first = nth.checked_sub(1).map_or(0, |previous| priced[previous] + 1);
    let next = priced.get(nth + 1).copied();
    let widest = |range: Range<usize>| items[range].iter().map(|item| item.gap).fold(0.0, f32::max);
    let limit = widest(first..at + 1).min(next.map_or(f32::MAX, |next| widest(at + 1..next + 1)));
    let earliest = first.max(at.saturating_sub(REACH));
    let start = (earliest..=at).rev().find(|&index| items[index].gap >= limit).unwrap_or(earliest);
    let names = |range: Range<usize>| range.filter(|&index| items[index].could_name()).collect::<Vec<_>>();

    let before = names(start..at + 1);
    if before.iter().any(|&index| !words::starts_description(&items[index].name)) {
        return Card { names: before, bounded: true };
    }
    let last = next.unwrap_or(items.len()).min(at + REACH);
    let after = names(at + 1..(at + 1..last).find(|&index| items[index].gap >= limit).unwrap_or(last));
    let loose = names(earliest..at + 1);
    let rank_before = loose.last().map_or(0.0, |&index| items[index].rank);
    if after.iter().any(|&index| items[index].rank >= rank_before.min(1.0)) {
        return Card { names: after, bounded: true };
    }
    Card { names: loose, bounded: false }
}

fn choose_name(items: &[Item], card: &Card, at: usize, usual_rank: f32) -> Option<usize> {
    let mut names = card.names.clone();
    let mut prefer = |keep: &dyn Fn(&Item) -> bool| {
        if names.iter().any(|&index| keep(&items[index])) {
            names.retain(|&index| keep(&items[index]));
        }
    };
    if !card.bounded {
        prefer(&|item| words::is_set_meal(&item.name));
    }
    prefer(&|item| item.rank == usual_rank);
    prefer(&|item| !words::starts_description(&item.name));
    let top = names.iter().map(|&index| items[index].rank).reduce(f32::max)?;
    names.retain(|&index| items[index].rank == top);
    let continues = |index: usize| {
        index > 0 && items[index - 1].prices.is_empty() && words::is_unfinished(&items[index - 1].name)
    };
    if names.iter().any(|&index| !continues(index)) {
        names.retain(|&index| !continues(index));
    }
    if names.contains(&at) && (items[at].gap > 0.0 || names.len() == 1) {
        return Some(at);
    }
    if card.bounded && top < 2.0 {
        // Among equals, the name opens the last paragraph.
        let narrowest =
            names.iter().map(|&index| items[index].gap).filter(|&gap| gap > 0.0).fold(f32::MAX, f32::min);
        return names.iter().rfind(|&&index| items[index].gap > narrowest).or(names.first()).copied();
    }
    if card.bounded {
        // Of headings that follow each other, the last is the dish's own.
        return names.iter().rfind(|&&index| index <= at).or(names.first()).copied();
    }
    // With no other sign, a name opens a paragraph and is shorter than a description.
    names.into_iter().rev().min_by_key(|&index| (items[index].gap < items[at].gap, items[index].name.len()))
}

fn full_name(items: &[Item], named: usize, at: usize) -> String {
    let mut name = items[named].name.clone();
    for item in items.get(named + 1..=at).unwrap_or_default() {
        if item.rank != items[named].rank || !words::is_unfinished(&name) {
            break;
        }
        words::append_line(&mut name, &item.name);
    }
    name.trim_end_matches([',', '-', ' ']).to_owned()
}

fn label_by_column(prices: &mut [Price], header: &[(String, f32)]) {
    let in_order = prices.len() == header.len();
    for (index, price) in prices.iter_mut().enumerate().filter(|(_, price)| price.label.is_none()) {
        let mut above = header.iter().filter(|(_, column)| (column - price.column).abs() < 0.5);
        let label =
            if in_order { header.get(index) } else { above.next().filter(|_| above.next().is_none()) };
        price.label = label.map(|(label, _)| label.clone());
    }
}
