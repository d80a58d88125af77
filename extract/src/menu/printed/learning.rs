//! Learns from a menu what each of its styles is for and where its prices stand.
//!
//! The dishes that are plain to see decide the doubtful ones: each round weighs every possible block,
//! counts how the styles were used, and scores the blocks again (expectation-maximisation).

use std::collections::HashMap;

use super::evidence::{Block, Evidence};
use crate::layout::blocks::{Candidate, Division};
use crate::layout::styles::Style;

const ROUNDS: usize = 4;
/// How much the document's habits count beside the evidence of the lines themselves.
const TRUST: f64 = 0.7;
/// A dish whose name is less probable than this is left out.
const SURE: f64 = 0.6;

#[derive(Clone, Copy)]
enum Role {
    Name,
    Description,
    /// A heading or a note.
    Other,
}

/// Where a dish's first price stands among its lines.
#[derive(Clone, Copy)]
enum Place {
    OnlyLine,
    Before,
    First,
    Middle,
    Last,
}

/// The best division of the lines. A dish that is unsure comes without its name.
pub(super) fn blocks(evidence: &Evidence) -> Vec<Block> {
    let (blocks, lines) = (evidence.blocks(), evidence.lines.len());
    let mut candidates: Vec<Candidate> = blocks
        .iter()
        .map(|block| Candidate { lines: block.lines.clone(), score: block.score.into() })
        .collect();
    for _ in 0..ROUNDS {
        let habits =
            Habits::count(evidence, &blocks, &Division { candidates: &candidates, lines }.probabilities());
        for (candidate, block) in candidates.iter_mut().zip(&blocks) {
            candidate.score = f64::from(block.score) + TRUST * habits.score(block);
        }
    }
    let division = Division { candidates: &candidates, lines };
    let mut pairings: HashMap<_, f64> = HashMap::new();
    for (block, probability) in blocks.iter().zip(division.probabilities()) {
        *pairings.entry((block.name, block.price)).or_default() += probability;
    }
    let checked = |index: usize| {
        let block = blocks[index].clone();
        let is_sure = block.price.is_none() || pairings[&(block.name, block.price)] >= SURE;
        Block { name: block.name.filter(|_| is_sure), ..block }
    };
    division.best().into_iter().map(checked).collect()
}

struct Habits<'a> {
    evidence: &'a Evidence<'a>,
    roles_of_line: Vec<[f64; 3]>,
    roles_of_style: HashMap<Style, [f64; 3]>,
    places_of_line: Vec<[f64; 5]>,
    /// By the style of the name.
    places_of_style: HashMap<Style, [f64; 5]>,
    /// How often a line opens a block, and how often not.
    openings_of_line: Vec<[f64; 2]>,
    openings_of_spacing: HashMap<Spacing, [f64; 2]>,
}

impl<'a> Habits<'a> {
    fn count(evidence: &'a Evidence, blocks: &[Block], probabilities: &[f64]) -> Self {
        let lines = evidence.lines;
        let mut habits = Habits {
            evidence,
            roles_of_line: vec![[0.0; 3]; lines.len()],
            roles_of_style: HashMap::new(),
            places_of_line: vec![[0.0; 5]; lines.len()],
            places_of_style: HashMap::new(),
            openings_of_line: vec![[0.0; 2]; lines.len()],
            openings_of_spacing: HashMap::new(),
        };
        for (block, probability) in blocks.iter().zip(probabilities) {
            for (at, role) in roles(evidence, block) {
                habits.roles_of_line[at][role as usize] += probability;
                habits.roles_of_style.entry(lines[at].style).or_default()[role as usize] += probability;
            }
            for at in block.lines.clone() {
                let choice = usize::from(at > block.lines.start);
                habits.openings_of_line[at][choice] += probability;
                habits.openings_of_spacing.entry(spacing(evidence, at)).or_default()[choice] += probability;
            }
            if let Some((name, place)) = place(evidence, block) {
                habits.places_of_line[name][place as usize] += probability;
                habits.places_of_style.entry(lines[name].style).or_default()[place as usize] += probability;
            }
        }
        habits
    }

    fn score(&self, block: &Block) -> f64 {
        let style = |at: usize| self.evidence.lines[at].style;
        let role =
            |(at, role)| rarity(&self.roles_of_style[&style(at)], &self.roles_of_line[at], role as usize);
        let place = place(self.evidence, block).map_or(0.0, |(name, place)| match place {
            Place::OnlyLine => 0.0,
            _ => rarity(&self.places_of_style[&style(name)], &self.places_of_line[name], place as usize),
        });
        let opening = |at: usize| {
            let alike = &self.openings_of_spacing[&spacing(self.evidence, at)];
            rarity(alike, &self.openings_of_line[at], usize::from(at > block.lines.start))
        };
        let openings: f64 = block.lines.clone().map(opening).sum();
        roles(self.evidence, block).map(role).sum::<f64>() + place + openings / 2.0
    }
}

/// 0 for the commonest choice, and less for a rarer one. A line is no witness for itself.
fn rarity(all: &[f64], own: &[f64], choice: usize) -> f64 {
    let count = |choice: usize| all[choice] - own[choice] + 0.7;
    (count(choice) / (0..all.len()).map(count).fold(0.0, f64::max)).ln().max(-4.0)
}

/// A line's style, the style above it, and the space between them in steps.
type Spacing = (Style, Option<Style>, i8);

fn spacing(evidence: &Evidence, at: usize) -> Spacing {
    let line = &evidence.lines[at];
    let above = line.gap.map(|_| evidence.lines[at.saturating_sub(1)].style);
    (line.style, above, (4.0 * evidence.extra_space(at)).round().clamp(0.0, 3.0) as i8)
}

fn roles(evidence: &Evidence, block: &Block) -> impl Iterator<Item = (usize, Role)> {
    block.lines.clone().filter(|&at| evidence.lines[at].has_words()).filter_map(|at| {
        let like_name = evidence.lines[at].style == evidence.lines[block.name?].style;
        let role = match block.price {
            _ if !like_name => Role::Description,
            Some(_) => Role::Name,
            None => Role::Other,
        };
        Some((at, role))
    })
}

fn place(evidence: &Evidence, block: &Block) -> Option<(usize, Place)> {
    let (name, price) = block.name.zip(block.price)?;
    let goes_on = (price + 1..block.lines.end)
        .any(|at| evidence.lines[at].has_words() && !evidence.lines[at].has_price());
    let place = match (price.cmp(&name), goes_on) {
        (std::cmp::Ordering::Less, _) => Place::Before,
        (std::cmp::Ordering::Equal, false) => Place::OnlyLine,
        (std::cmp::Ordering::Equal, true) => Place::First,
        (std::cmp::Ordering::Greater, true) => Place::Middle,
        (std::cmp::Ordering::Greater, false) => Place::Last,
    };
    Some((name, place))
}
