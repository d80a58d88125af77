//! How much a run of lines looks like one dish, before anything is known of the document's habits.
//!
//! Scores are logarithms of odds: -1 is a hint against, -3 is strong and -6 nearly rules a reading out.

use std::ops::Range;

use super::lines::Line;
use crate::layout::styles::{Ranks, Sample};
use crate::layout::{median, share};
use crate::menu::words;

const MAX_BLOCK_LINES: usize = 14;
/// A block that scores less is not considered.
const HOPELESS: f32 = -14.0;
/// The score of a price that is given to no dish.
const LEFT_OUT: f32 = -8.0;

/// A dish, a heading or a note, or a price that belongs to none of them.
#[derive(Clone)]
pub(super) struct Block {
    pub lines: Range<usize>,
    /// Its first line with words. `None` if its price is left out.
    pub name: Option<usize>,
    /// Its first line with a price.
    pub price: Option<usize>,
    pub score: f32,
}

/// What a line's own words say.
pub(super) struct Wording {
    pub lower_case: bool,
    /// It opens like "mit Pute" or "- con huevo".
    pub variant: bool,
    pub unfinished: bool,
    pub heading: bool,
}

pub(super) struct Evidence<'a> {
    pub lines: &'a [Line],
    pub wording: Vec<Wording>,
    pub ranks: Ranks,
    /// The size of ordinary text.
    size: f32,
    /// The space between lines that belong together, in that size.
    leading: f32,
}

fn sum<const N: usize>(signs: [(f32, bool); N]) -> f32 {
    signs.iter().filter(|(_, holds)| *holds).map(|(score, _)| score).sum()
}

impl<'a> Evidence<'a> {
    pub fn new(lines: &'a [Line]) -> Self {
        let worded = || lines.iter().enumerate().filter(|(_, line)| line.has_words());
        let size = median(worded().map(|(_, line)| line.style.size())).unwrap_or(10.0);
        // A menu that is set in lower case may still give its headings a capital.
        let ordinary = worded().filter(|(_, line)| line.has_price() || line.style.size() < 1.2 * size);
        let has_capitals = share(ordinary.map(|(_, line)| line.text.starts_with(char::is_lowercase))) < 0.8;
        let wording = |line: &Line| {
            let lower_case = has_capitals && words::starts_description(&line.text);
            Wording {
                lower_case,
                variant: words::starts_variant(&line.text) || lower_case && line.bulleted || line.lettered,
                unfinished: words::is_unfinished(&line.text),
                heading: words::is_heading(&line.text) && !line.has_price(),
            }
        };
        let openings = worded().filter(|&(at, line)| at == 0 || lines[at - 1].style != line.style);
        let samples = openings.map(|(at, line)| {
            let next = lines[at..].iter().take(MAX_BLOCK_LINES).find(|next| next.style != line.style);
            let space = line.gap.zip(next.and_then(|next| next.gap)).unwrap_or_default();
            Sample { style: line.style, text: &line.text, space: (space.0 / size, space.1 / size) }
        });
        let gaps = || lines.iter().filter_map(|line| line.gap);
        let usual = median(gaps()).unwrap_or_default();
        let leading = median(gaps().filter(|&gap| gap <= usual)).unwrap_or_default().clamp(0.0, size) / size;
        Evidence {
            lines,
            leading,
            wording: lines.iter().map(wording).collect(),
            ranks: Ranks::learn(samples),
            size,
        }
    }

    /// Every block worth considering, by first line.
    pub fn blocks(&self) -> Vec<Block> {
        let mut blocks = Vec::new();
        for start in 0..self.lines.len() {
            if self.lines[start].has_price() {
                blocks.push(Block {
                    lines: start..start + 1,
                    name: None,
                    price: Some(start),
                    score: LEFT_OUT,
                });
            }
            let mut block = Block { lines: start..start, name: None, price: None, score: 0.0 };
            for at in start..self.lines.len().min(start + MAX_BLOCK_LINES) {
                block.score += self.next_line(&block, at);
                block.lines.end = at + 1;
                block.name = block.name.or(self.lines[at].has_words().then_some(at));
                block.price = block.price.or(self.lines[at].has_price().then_some(at));
                if block.score < HOPELESS {
                    break;
                }
                if let Some(name) = block.name {
                    let score = block.score + self.opening(&block, name) + self.spacing(&block.lines);
                    blocks.push(Block { score, ..block.clone() });
                }
            }
        }
        blocks
    }

    pub fn is_above(&self, line: usize, other: usize) -> bool {
        self.ranks.is_above(self.lines[line].style, self.lines[other].style)
    }

    /// Whether a line in the names' own style stands like a heading: short, and closer to the dish below.
    pub fn opens_list(&self, at: usize, name: usize) -> bool {
        at + 1 == name
            && self.lines[at].style == self.lines[name].style
            && self.lines[at].text.len() < 25
            && self.extra_space(at) > self.extra_space(name) + 0.5
    }

    /// Whether the line goes on from the one before it.
    pub fn wraps(&self, at: usize) -> bool {
        self.wording[at - 1].unfinished || self.lines[at - 1].full && self.extra_space(at) < 0.3
    }

    /// The space above the line beyond the usual leading, in sizes of ordinary text.
    pub fn extra_space(&self, at: usize) -> f32 {
        self.lines[at].gap.map_or(0.0, |gap| gap / self.size - self.leading)
    }

    fn opening(&self, block: &Block, name: usize) -> f32 {
        let (line, wording) = (&self.lines[name], &self.wording[name]);
        let interrupts = name > 0
            && self.wording[name - 1].unfinished
            && self.lines[name - 1].style.same_type(line.style)
            && line.gap.is_some();
        let splits_paragraph = name > 0
            && self.lines[name - 1].style == line.style
            && self.lines[name - 1].has_words()
            && !self.lines[name - 1].has_price()
            && self.extra_space(name - 1) > self.extra_space(name) + 0.5
            && !self.is_followed_by_its_like(name);
        let kind = if block.price.is_some() {
            sum([
                (2.0, line.numbered),
                (-2.0, wording.lower_case),
                (-1.0, wording.variant),
                (-5.0, wording.heading),
                (-1.0, block.lines.start < name),
                (-1.5, line.text.len() > 40 && line.text.ends_with('.')),
            ])
        } else if wording.heading {
            0.0
        } else if self.lines.get(block.lines.end).is_some() && self.is_above(name, block.lines.end) {
            -1.5
        } else {
            -3.0
        };
        kind + sum([(-4.5, interrupts), (-1.5, splits_paragraph)])
    }

    /// A block's lines are closer to each other than to those around it.
    fn spacing(&self, lines: &Range<usize>) -> f32 {
        let gap = |at: usize| self.lines.get(at).and_then(|line| line.gap).map(|gap| gap / self.size);
        let Some(widest) = (lines.start + 1..lines.end).filter_map(gap).reduce(f32::max) else { return 0.0 };
        let excess =
            |outer: Option<f32>| outer.map_or(0.0, |outer| (5.0 * (widest - outer - 0.1)).clamp(0.0, 2.5));
        -excess(gap(lines.start))
            - excess(gap(lines.end))
            - (2.0 * (widest - self.leading - 0.7)).clamp(0.0, 8.0)
    }

    /// The score for adding this line to the block.
    fn next_line(&self, block: &Block, at: usize) -> f32 {
        let line = &self.lines[at];
        let words =
            block.name.filter(|_| line.has_words()).map_or(0.0, |name| self.further_words(block, name, at));
        let price =
            if line.has_price() && block.price.is_some() { self.further_price(block, at) } else { 0.0 };
        words + price + sum([(-3.5, line.gap.is_none() && !block.lines.is_empty())])
    }

    fn further_words(&self, block: &Block, name: usize, at: usize) -> f32 {
        let (first, line, wording) = (&self.lines[name], &self.lines[at], &self.wording[at]);
        let between = &self.lines[name + 1..at];
        let style = if line.style == first.style {
            let parted = first.tail.is_some()
                || between.iter().any(|line| line.style != first.style || !line.has_words());
            if self.extra_space(at) > 0.7
                && (block.price.is_some() || !wording.variant && !wording.lower_case && !self.wraps(at))
            {
                -5.0
            } else if wording.variant || wording.lower_case || self.wording[at - 1].unfinished {
                sum([(-1.0, parted)])
            } else if parted && first.tail.is_none() {
                -5.5
            } else if self.wraps(at) {
                -0.5
            } else {
                -2.0 + sum([(
                    -3.0,
                    block.price.is_none() && line.has_price() && self.is_followed_by_its_like(at),
                )])
            }
        } else if first.tail == Some(line.style) {
            0.0
        } else if self.is_above(at, name) {
            -6.0
        } else {
            let under_a_name = at > name + 1
                && self.lines[at - 1].has_words()
                && self.lines[at - 1].style != first.style
                && self.is_above(at - 1, at);
            sum([(-1.0, !self.is_above(name, at)), (-1.0, under_a_name), (-4.5, self.heads_a_list(at))])
        };
        let aside = line.style == first.style && line.area.across(first.area) > 0.0 && !wording.variant;
        style + sum([(-3.0, aside), (-4.0, line.numbered && first.numbered), (-5.0, wording.heading)])
    }

    /// A dish has a second price only for another portion or a variant.
    fn further_price(&self, block: &Block, at: usize) -> f32 {
        let (line, wording) = (&self.lines[at], &self.wording[at]);
        let labelled = line.prices[0].label.is_some();
        let Some(name) = block.name else { return sum([(-2.0, !labelled), (-4.0, line.has_words())]) };
        let earlier = || self.lines[block.lines.start..at].iter().flat_map(|line| &line.prices);
        let is_new_portion =
            labelled && earlier().all(|price| price.label.is_some() && price.label != line.prices[0].label);
        let after_price = self.lines[at - 1].has_price();
        if !line.has_words() {
            let awaited = !after_price && self.wording[at - 1].variant && self.lines[at - 1].bulleted;
            return sum([
                (2.0, is_new_portion),
                (-1.5, !labelled && !awaited),
                (-2.0, !labelled && !awaited && !after_price),
            ]);
        }
        let lesser = self.is_above(name, at);
        if wording.variant && (lesser || wording.lower_case || line.lettered) {
            // Otherwise it is more likely the second line of the next dish.
            let follows_name =
                !after_price && self.lines[at - 1].style == self.lines[name].style && at > name + 1;
            sum([(-3.0, follows_name && !line.bulleted)])
        } else if is_new_portion && wording.lower_case {
            0.0
        } else if lesser {
            sum([(1.0, is_new_portion), (-2.5, !labelled && !wording.lower_case)])
        } else {
            -7.0
        }
    }

    fn is_followed_by_its_like(&self, at: usize) -> bool {
        let (line, Some(next)) = (&self.lines[at], self.lines.get(at + 1)) else { return false };
        let as_close = next.gap.zip(line.gap).is_some_and(|(below, above)| below < above + 0.1 * self.size);
        next.style == line.style
            && next.has_words()
            && next.has_price()
            && as_close
            && !self.wording[at + 1].variant
    }

    /// Whether its style opens another priced entry before anything greater comes. It is then no description.
    fn heads_a_list(&self, at: usize) -> bool {
        let opens = |other: usize| {
            let (line, wording) = (&self.lines[other], &self.wording[other]);
            line.has_words() && line.style == self.lines[at].style && !wording.variant && !wording.lower_case
        };
        let ahead = at..self.lines.len().min(at + MAX_BLOCK_LINES);
        let mut list = ahead.take_while(|&other| !self.lines[other].has_words() || !self.is_above(other, at));
        opens(at)
            && list.any(|other| self.lines[other].has_price())
            && list.skip_while(|&other| !opens(other)).any(|other| self.lines[other].has_price())
    }
}
