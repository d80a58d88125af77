//! Learns which style a leaflet's names have, and gathers each name with the lines under it.

use std::collections::{HashMap, HashSet};

use super::tiles::Block;
use super::wording::Facts;
use crate::layout::styles::{Ranks, Sample, Style};
use crate::layout::{Piece, share};

/// A style must hold this many different texts to be the names'.
const FEWEST_NAMES: usize = 3;

pub(super) struct Styles {
    ranks: Ranks,
    /// Without regard to case.
    name: Option<Style>,
}

impl Styles {
    /// The names have the highest of the styles that are much used. A slogan repeats its words, a heading
    /// is rare, and a description stands under a name.
    pub fn learn<'a>(pages: impl Iterator<Item = &'a [(Piece, Facts)]>) -> Styles {
        let pages: Vec<Vec<_>> =
            pages.map(|lines| lines.iter().filter(|(_, facts)| !facts.rest.is_empty()).collect()).collect();
        let worded = pages.concat();
        let sample = |(line, _): &&'a (Piece, Facts)| Sample {
            style: Style::of(line),
            text: &line.text,
            space: (0.0, 0.0),
        };
        let ranks = Ranks::learn(worded.iter().map(sample));
        let mut texts: HashMap<Style, HashSet<&str>> = HashMap::new();
        // How many more of its lines are descriptions than are not.
        let mut descriptions: HashMap<Style, i32> = HashMap::new();
        for page in &pages {
            let mut seen = HashSet::new();
            let slogans: HashSet<&String> =
                page.iter().map(|(line, _)| &line.text).filter(|text| !seen.insert(*text)).collect();
            for (line, facts) in page {
                let style = Style::of(line);
                let is_description = page.iter().any(|(above, _)| {
                    is_below(above, line)
                        && ranks.is_above(Style::of(above), style)
                        && !slogans.contains(&above.text)
                });
                texts.entry(style).or_default().insert(&facts.rest);
                *descriptions.entry(style).or_default() += if is_description { 1 } else { -1 };
            }
        }
        let most = texts.values().map(HashSet::len).max().unwrap_or_default();
        let is_much_used =
            |style: &Style| texts[style].len() >= FEWEST_NAMES.max(most / 3) && descriptions[style] <= 0;
        let name = worded.iter().map(|(line, _)| Style::of(line)).filter(is_much_used);
        let name = name.reduce(|best, style| if ranks.is_above(style, best) { style } else { best });
        Styles { ranks, name: name.map(Style::without_case) }
    }

    pub fn is_name(&self, style: Style) -> bool {
        self.name == Some(style.without_case())
    }
}

/// Whether the price stands on this baseline in ordinary type, as in a list.
fn shares_baseline(price: &Block, line: &Piece) -> bool {
    (price.area.bottom - line.y).abs() < 0.2 * line.size && price.size < 1.6 * line.size
}

/// Whether the line is close enough under the other to go on from it.
fn is_below(above: &Piece, line: &Piece) -> bool {
    let drop = line.y - above.y;
    above.area().across(line.area()) < 0.0
        && drop > 0.0
        && drop < 1.2 * (above.size + line.size).min(2.4 * line.size)
}

/// A block that the next line may join.
struct Open {
    block: Block,
    last: Piece,
    /// All its lines so far are the name.
    naming: bool,
    /// A price stands on one of its lines.
    listed: bool,
}

/// Gathers each name with the lesser lines under it. The lines come from top to bottom.
pub(super) fn stack(lines: Vec<(Piece, Facts)>, headlines: &[Block], styles: &Styles) -> Vec<Block> {
    let is_listed = |line: &Piece| headlines.iter().any(|price| shares_baseline(price, line));
    let names = || lines.iter().map(|(line, _)| line).filter(|line| styles.is_name(Style::of(line)));
    let is_list = share(names().map(is_listed)) > 0.4;
    let widest = names().map(|line| line.width).fold(0.0, f32::max);
    // In a list, a name goes on only from a line that has no room for its next word.
    let has_room = |last: &Piece, line: &Piece| {
        let word = line.text.find(' ').unwrap_or(line.text.len()) as f32 / line.text.len().max(1) as f32;
        is_list && last.width + word * line.width < 0.9 * widest
    };
    let mut stacks: Vec<Open> = Vec::new();
    for (line, mut facts) in lines {
        // The words around a date or a reservation are a sentence, not a name.
        if (facts.period.is_stated() || facts.area.is_some() || !facts.reservations.is_empty())
            && !facts.describes_product()
            && !facts.is_deal()
        {
            facts.rest.clear();
        }
        let (named, style) = (!facts.rest.is_empty(), Style::of(&line));
        let above = stacks.iter_mut().rev().find(|Open { block, last, naming, listed }| {
            let drop = line.y - last.y;
            let below = is_below(last, &line);
            let beside = drop.abs() < 0.3 * line.size && (0.0..line.size).contains(&(line.x - last.right()));
            let is_new_name = || {
                if !style.same_type(block.style) {
                    return styles.ranks.is_above(style, block.style) && !styles.is_name(block.style)
                        || line.size > 1.15 * block.size
                        || below
                            && (styles.is_name(style)
                                || is_listed(&line) && styles.ranks.is_above(style, Style::of(last)));
                }
                let wraps = *naming && (drop < 1.5 * line.size || facts.describes_product());
                let is_small = |line: &Piece| line.text.starts_with(char::is_lowercase);
                let is_next_row = match (*listed, is_listed(&line)) {
                    (true, true) => true,
                    (false, true) => has_room(last, &line),
                    (true, false) => has_room(last, &line) && !facts.describes_product(),
                    (false, false) => false,
                };
                !wraps || below && is_next_row && (!is_small(&line) || is_small(last))
            };
            let is_next_size =
                || block.facts.quantity.is_some() && facts.quantity.is_some() && *listed && is_listed(&line);
            (below && !is_next_size() || beside)
                && !block.facts.rest.is_empty()
                && if named { !is_new_name() } else { line.size <= block.size + 2.0 }
        });
        let naming = named && !facts.describes_product() && !facts.is_deal();
        match above {
            Some(open) => {
                open.naming &= named && style.same_type(open.block.style);
                if open.naming {
                    open.block.facts.rest += &format!(" {}", facts.rest);
                }
                open.naming &= naming;
                open.block.facts.add(&facts);
                open.block.area = open.block.area.with(line.area());
                open.listed |= is_listed(&line);
                open.last = line;
            }
            None => stacks.push(Open {
                block: Block::new(&line, facts),
                listed: is_listed(&line),
                last: line,
                naming,
            }),
        }
    }
    stacks.into_iter().map(|open| open.block).collect()
}
