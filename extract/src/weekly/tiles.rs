//! Divides a leaflet's page into offers, from the places and sizes of its text.

use std::cmp::Ordering;
use std::collections::HashMap;

use rust_decimal::Decimal;

use super::names::{Styles, stack};
use super::tables;
use super::wording::{self, Facts};
use crate::layout::styles::Style;
use crate::layout::{self, Area, Piece, median, pairing};
use crate::pattern;

/// A page with more phrases is no leaflet, and pairing them would be slow.
const MAX_PHRASES: usize = 1_000;
/// How far a name may be from its price, in sizes of the page's ordinary text.
const REACH: f32 = 40.0;
/// The cost of a pair that cannot be. Other costs are in hundredths of the size of ordinary text.
const NEVER: i64 = 1 << 40;

/// A phrase, or several stacked ones.
#[derive(Clone)]
pub(super) struct Block {
    pub area: Area,
    /// The size of its first line.
    pub size: f32,
    pub style: Style,
    pub facts: Facts,
}

impl Block {
    pub fn new(line: &Piece, facts: Facts) -> Block {
        Block { area: line.area(), size: line.size, style: Style::of(line), facts }
    }
}

/// One offer's part of the page.
pub(super) struct Tile {
    pub text: Block,
    /// The large price or deal.
    headline: Area,
}

impl Tile {
    pub fn area(&self) -> Area {
        self.text.area.with(self.headline)
    }

    /// Being inside the tile counts most, then being near its text.
    fn distance(&self, other: Area) -> (bool, f32) {
        let outside = self.area().distance(other);
        (outside > 0.0, outside + 0.2 * self.text.area.distance(other).min(self.headline.distance(other)))
    }
}

#[derive(Default)]
pub(super) struct Sheet {
    pub tiles: Vec<Tile>,
    /// The text that belongs to no offer.
    pub notes: Vec<Block>,
    /// Large prices that found no name.
    pub left_out: usize,
}

/// A page's phrases, each with what it says.
#[derive(Default)]
struct Page {
    /// The prices and deals that stand alone.
    headlines: Vec<Block>,
    lines: Vec<(Piece, Facts)>,
    /// The size of ordinary text.
    body: f32,
}

pub(super) fn read(pages: impl Iterator<Item = Vec<Piece>>) -> Vec<Sheet> {
    let pages: Vec<Page> = pages.map(interpret).collect();
    let styles = Styles::learn(pages.iter().map(|page| &page.lines[..]));
    pages.into_iter().map(|page| divide(page, &styles)).collect()
}

fn interpret(phrases: Vec<Piece>) -> Page {
    let mut phrases: Vec<Piece> = join_colours(phrases).into_iter().flat_map(part_amounts).collect();
    let worded = phrases.iter().filter(|phrase| pattern!(r"\pL{3}").is_match(&phrase.text));
    let Some(body) = median(worded.map(|phrase| phrase.size)).filter(|_| phrases.len() <= MAX_PHRASES) else {
        return Page::default();
    };
    let mut lines = tables::take_cells(&mut phrases);
    attach_labels(&mut phrases);
    for phrase in phrases {
        let large = phrase.size >= 1.6 * body;
        let whole_kroner = large
            && pattern!(r"^\d{1,4}$").is_match(&phrase.text)
            && !pattern!(r"^20[2-4]\d$").is_match(&phrase.text);
        let mut facts = Facts::read(&format!("{}{}", phrase.text, if whole_kroner { ",-" } else { "" }));
        if large && facts.rest.is_empty() {
            facts.sell_by_unit();
        }
        lines.push((phrase, facts));
    }
    let rows = layout::rows(lines, 0.15, |(line, _)| line).into_iter().flatten();
    let (headlines, lines): (Vec<_>, _) =
        rows.partition(|(_, facts)| facts.is_deal() && facts.rest.is_empty());
    let headlines = headlines.into_iter().map(|(phrase, facts)| Block::new(&phrase, facts)).collect();
    Page { headlines, lines, body }
}

fn divide(Page { headlines, lines, body }: Page, styles: &Styles) -> Sheet {
    let (names, mut loose): (Vec<Block>, Vec<Block>) =
        tables::join_rows(stack(lines, &headlines, styles), &headlines)
            .into_iter()
            .partition(|block| !block.facts.rest.is_empty());
    let mut tiles = pair(headlines, names, &mut loose, body, styles);

    let is_headline = |block: &&Block| block.facts.price.is_some() && block.size >= 1.6 * body;
    let left_out = loose.iter().filter(is_headline).count();
    loose.sort_by(|a, b| a.area.top.total_cmp(&b.area.top));
    let top = tiles.iter().map(|tile| tile.area().top).fold(f32::MAX, f32::min);
    let mut notes = Vec::new();
    for mut block in loose {
        let Facts { period, area, reservations, .. } = &block.facts;
        let general = area.is_some()
            || reservations.iter().any(|text| pattern!(r"(?i)forbehold|variere").is_match(text));
        let reach = match &block.facts {
            _ if general => 0.0,
            _ if period.is_stated() && (block.area.bottom < top || block.size > 1.3 * body) => 0.0,
            facts if period.is_stated() || !facts.rest.is_empty() => 2.5 * body,
            facts if facts.is_deal() || facts.describes_product() => REACH / 3.0 * body,
            _ => 6.0 * body,
        };
        let nearest = tiles.iter_mut().min_by(|a, b| {
            a.distance(block.area).partial_cmp(&b.distance(block.area)).unwrap_or(Ordering::Equal)
        });
        match nearest.filter(|tile| tile.area().distance(block.area) <= reach) {
            Some(tile) => {
                // A second bare amount could be anything.
                if tile.text.facts.price.is_some() || tile.area().distance(block.area) > 3.0 * body {
                    (block.facts.price, block.facts.ambiguous) = (None, false);
                }
                tile.text.facts.add(&block.facts);
            }
            None if block.facts.describes_product() => {}
            None => notes.push(block),
        }
    }
    tiles.sort_by(|a, b| {
        a.text.area.top.total_cmp(&b.text.area.top).then(a.text.area.left.total_cmp(&b.text.area.left))
    });
    Sheet { tiles, notes, left_out }
}

/// An amount is read with its words, though it stands out from them in another colour or font.
fn join_colours(mut phrases: Vec<Piece>) -> Vec<Piece> {
    phrases.dedup_by(|next, last| {
        let gap = (next.x - last.right()) / next.size;
        let goes_on = (last.size - next.size).abs() < 0.05 * next.size
            && last.font.is_bold() == next.font.is_bold()
            && (last.y - next.y).abs() < 0.15 * next.size
            && (-0.3..0.6).contains(&gap);
        if goes_on {
            layout::append(last, if gap > 0.1 { " " } else { "" }, next);
        }
        goes_on
    });
    phrases
}

/// The large prices of two narrow tiles can be as close as two words.
fn part_amounts(phrase: Piece) -> Vec<Piece> {
    if !pattern!(r"^\d+[.,][\d–-]+(?: \d+[.,][\d–-]+)+$").is_match(&phrase.text) {
        return vec![phrase];
    }
    let width = phrase.width / phrase.text.split(' ').count() as f32;
    let part = |(nth, text): (usize, &str)| Piece {
        text: text.to_owned(),
        x: phrase.x + nth as f32 * width,
        width: 0.9 * width,
        ..phrase
    };
    phrase.text.split(' ').enumerate().map(part).collect()
}

/// Joins "Før", "Medlemspris" or "3 for" to the amount beside or below it, and "%" to its number.
fn attach_labels(phrases: &mut Vec<Piece>) {
    let amounts: Vec<usize> =
        (0..phrases.len()).filter(|&index| wording::is_amount(&phrases[index].text)).collect();
    for index in 0..phrases.len() {
        let label = phrases[index].clone();
        let distance = |other: &usize| phrases[*other].area().distance(label.area());
        let nearest = |fits: &dyn Fn(&Piece) -> bool, among: &mut dyn Iterator<Item = usize>| {
            let close = |other: &usize| {
                *other != index && distance(other) < 1.5 * label.size.max(phrases[*other].size / 2.0)
            };
            among
                .filter(close)
                .filter(|&other| fits(&phrases[other]))
                .min_by(|a, b| distance(a).total_cmp(&distance(b)))
        };
        let (other, before) = if label.text == "%" {
            let number =
                |piece: &Piece| piece.x < label.x && pattern!(r"^[-–−÷]? ?\d\d$").is_match(&piece.text);
            (nearest(&number, &mut (0..phrases.len())), false)
        } else if wording::awaits_amount(&label.text) {
            // The price before is never the headline, however near.
            let any_size = pattern!(r"(?i)^medlem|for$|^fra").is_match(&label.text);
            let follows = |piece: &Piece| {
                piece.y > label.area().top
                    && piece.right() > label.x
                    && wording::is_amount(&piece.text)
                    && (any_size || piece.size < 2.2 * label.size)
            };
            (nearest(&follows, &mut amounts.iter().copied()), true)
        } else {
            continue;
        };
        if let Some(other) = other {
            let piece = &mut phrases[other];
            piece.text =
                if before { format!("{} {}", label.text, piece.text) } else { format!("{}%", piece.text) };
            let left = piece.x.min(label.x);
            (piece.x, piece.width) = (left, piece.right().max(label.right()) - left);
            phrases[index].text.clear();
        }
    }
    phrases.retain(|phrase| !phrase.text.is_empty());
}

/// Whether the price stands level with the name in ordinary type, as in a list.
pub(super) fn is_in_line(price: &Block, name: &Block) -> bool {
    price.area.down(name.area) < -0.5 * name.size && price.size < 1.6 * name.size
}

/// Tiles from one template put the price at the same place, so each repeat of a placing lowers its cost.
fn favour_repeats(costs: &mut [Vec<i64>], headlines: &[Block], names: &[Block]) {
    const PER_REPEAT: i64 = 400;
    let mut placings: HashMap<(i32, bool, bool), Vec<(usize, usize)>> = HashMap::new();
    for (row, headline) in headlines.iter().enumerate().filter(|(_, headline)| headline.facts.price.is_some())
    {
        for (column, name) in names.iter().enumerate().filter(|(column, _)| costs[row][*column] < NEVER) {
            let (price, name) = (headline.area, name.area);
            let drop = ((price.bottom - name.top) / 2.0).round() as i32;
            placings
                .entry((drop, price.left > name.right, price.right < name.left))
                .or_default()
                .push((row, column));
        }
    }
    for pairs in placings.values() {
        let repeats = pairs.chunk_by(|a, b| a.0 == b.0).count() as i64 - 1;
        pairs.iter().for_each(|&(row, column)| costs[row][column] -= PER_REPEAT * repeats);
    }
}

/// Makes tiles of headlines and names. What is left over joins `loose`.
fn pair(
    headlines: Vec<Block>,
    names: Vec<Block>,
    loose: &mut Vec<Block>,
    body: f32,
    styles: &Styles,
) -> Vec<Tile> {
    let points = |length: f32| (100.0 * length / body) as i64;
    let size_of = |holds: &dyn Fn(&&Block) -> bool| median(names.iter().filter(holds).map(|name| name.size));
    let usual_size = size_of(&|name| styles.is_name(name.style))
        .or_else(|| size_of(&|name| name.facts.describes_product()));
    let mut costs = Vec::new();
    for (row, headline) in headlines.iter().enumerate() {
        // A badge or a second price beside a larger price belongs to that offer.
        let leads = |other: &Block| match (other.facts.price.is_some(), headline.facts.price.is_some()) {
            (true, false) => other.size > 0.6 * headline.size,
            (false, true) => 0.6 * other.size >= headline.size,
            _ => other.size > 1.3 * headline.size,
        };
        let leader = headlines
            .iter()
            .filter(|other| leads(other))
            .map(|other| other.area.distance(headline.area))
            .fold(f32::MAX, f32::min);
        let plain = headline.facts.price.is_some() && headline.size >= 1.6 * body;
        let alone = if plain { 2.0 * REACH * body } else { leader.min(REACH * body) };
        let cost = |name: &Block| {
            let sideways = if is_in_line(headline, name) { -0.5 } else { 0.5 };
            let distance =
                headline.area.distance(name.area) + sideways * headline.area.across(name.area).max(0.0);
            if distance > REACH * body * 1.5
                || leader < 1.5 * body
                || is_screened(headline, name, &headlines, &names)
            {
                return NEVER;
            }
            points(distance - body * merit(name, headline, usual_size.unwrap_or(name.size), styles))
        };
        let unpaired = (0..headlines.len()).map(|column| if column == row { points(alone) } else { NEVER });
        costs.push(names.iter().map(cost).chain(unpaired).collect());
    }
    favour_repeats(&mut costs, &headlines, &names);
    let mut names: Vec<Option<Block>> = names.into_iter().map(Some).collect();
    let mut tiles = Vec::new();
    for (headline, column) in headlines.into_iter().zip(pairing::cheapest(&costs)) {
        let Some(mut text) = names.get_mut(column).and_then(Option::take) else {
            loose.push(headline);
            continue;
        };
        if headline.facts.price.is_some() {
            (text.facts.price, text.facts.ambiguous) = (None, false);
        }
        text.facts.add(&headline.facts);
        tiles.push(Tile { text, headline: headline.area });
    }
    for name in names.into_iter().flatten() {
        if name.facts.is_deal() && !name.facts.ambiguous {
            tiles.push(Tile { headline: name.area, text: name });
        } else if !name.facts.describes_product()
            || usual_size.is_some_and(|size| name.size < size)
            || name.facts.period.is_stated()
        {
            loose.push(name);
        }
    }
    tiles
}

/// Whether another offer's price or text stands between the two.
fn is_screened(headline: &Block, name: &Block, headlines: &[Block], names: &[Block]) -> bool {
    let (a, b) = (headline.area, name.area);
    let span = a.with(b);
    let prices =
        headlines.iter().filter(|other| other.facts.price.is_some() && other.size >= 0.9 * headline.size);
    let products = names.iter().filter(|other| other.facts.describes_product() && other.size >= name.size);
    prices.chain(products).map(|other| other.area).any(|other| {
        let upright =
            other.top > a.bottom.min(b.bottom) && other.bottom < a.top.max(b.top) && other.across(span) < 0.0;
        let level =
            other.left > a.right.min(b.right) && other.right < a.left.max(b.left) && other.down(span) < 0.0;
        upright || level
    })
}

/// How much further away than another this name may be and still win, in sizes of ordinary text.
fn merit(name: &Block, headline: &Block, usual_size: f32, styles: &Styles) -> f32 {
    let (facts, price) = (&name.facts, headline.facts.price);
    let signs = [
        (8.0, true),
        (12.0, styles.is_name(name.style)),
        (20.0, facts.describes_product()),
        (-20.0, name.size < 0.85 * usual_size || name.size > 1.7 * usual_size),
        (-60.0, facts.price.is_some() && price.is_some() && !facts.describes_product()),
        (-15.0, facts.was.zip(price).is_some_and(|(was, price)| was <= price)),
        (
            30.0,
            price.zip(price_by_unit(facts)).is_some_and(|(a, b)| (a - b).abs() * Decimal::ONE_HUNDRED < a),
        ),
    ];
    signs.iter().filter(|(_, holds)| *holds).map(|(weight, _)| weight).sum()
}

/// The price that the quantity and the unit price imply.
fn price_by_unit(facts: &Facts) -> Option<Decimal> {
    let (unit_price, _) = facts.unit_price.as_ref()?;
    let size = pattern!(r"(?i)^(?:(\d{1,2}) ?[x×] ?)?(\d{1,5}(?:[.,]\d{1,3})?) ?(kg|g|ml|l)$")
        .captures(facts.quantity.as_ref()?)?;
    let count: Decimal = size.get(1).map_or("1", |count| count.as_str()).parse().ok()?;
    let each: Decimal = size[2].replace(',', ".").parse().ok()?;
    let small = size[3].eq_ignore_ascii_case("g") || size[3].eq_ignore_ascii_case("ml");
    Some(unit_price * count * each / if small { Decimal::ONE_THOUSAND } else { Decimal::ONE })
}
