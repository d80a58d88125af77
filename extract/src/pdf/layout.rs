//! Puts a page's pieces in reading order, whatever order they were drawn in.

use super::{Page, Piece};
use crate::pattern;

impl Piece {
    pub(crate) fn right(&self) -> f32 {
        self.x + self.width
    }

    pub(crate) fn centre(&self) -> f32 {
        self.x + self.width / 2.0
    }

    pub(crate) fn area(&self) -> Area {
        Area { left: self.x, right: self.right(), top: self.y - 0.75 * self.size, bottom: self.y }
    }

    /// How much the text stands out.
    pub(crate) fn rank(&self) -> f32 {
        (self.size * 2.0).round() / 2.0 + if self.bold { 0.25 } else { 0.0 }
    }

    fn append(&mut self, separator: &str, next: &Piece) {
        self.text.push_str(separator);
        self.text.push_str(&next.text);
        self.width = self.width.max(next.right() - self.x);
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Area {
    pub left: f32,
    pub right: f32,
    pub top: f32,
    pub bottom: f32,
}

impl Area {
    /// The horizontal space between the two; negative where they overlap.
    pub fn across(self, other: Area) -> f32 {
        self.left.max(other.left) - self.right.min(other.right)
    }

    /// The vertical space between the two; negative where they overlap.
    pub fn down(self, other: Area) -> f32 {
        self.top.max(other.top) - self.bottom.min(other.bottom)
    }

    pub fn distance(self, other: Area) -> f32 {
        self.across(other).max(0.0).hypot(self.down(other).max(0.0))
    }

    pub fn with(self, other: Area) -> Area {
        Area {
            left: self.left.min(other.left),
            right: self.right.max(other.right),
            top: self.top.min(other.top),
            bottom: self.bottom.max(other.bottom),
        }
    }
}

/// Runs of words from top to bottom, with each amount in one piece.
pub(crate) fn phrases(page: &Page) -> Vec<Piece> {
    let mut phrases: Vec<Piece> = Vec::new();
    for row in rows(join_amounts(without_shadows(page)), 0.15) {
        let start = phrases.len();
        for piece in row {
            match phrases[start..].last_mut() {
                Some(last)
                    if (last.size - piece.size).abs() < 0.05 * piece.size
                        && last.bold == piece.bold
                        && (-0.3..0.6).contains(&((piece.x - last.right()) / piece.size)) =>
                {
                    last.append(if piece.x - last.right() > 0.12 * piece.size { " " } else { "" }, &piece);
                }
                _ => phrases.push(piece),
            }
        }
    }
    phrases
}

/// Groups pieces whose baselines differ by at most `tolerance` times their size.
pub(crate) fn rows(mut pieces: Vec<Piece>, tolerance: f32) -> Vec<Vec<Piece>> {
    pieces.sort_by(|a, b| a.y.total_cmp(&b.y));
    let mut rows: Vec<Vec<Piece>> = Vec::new();
    for piece in pieces {
        match rows.last_mut() {
            Some(row) if piece.y - row[0].y <= tolerance * piece.size.min(row[0].size) => row.push(piece),
            _ => rows.push(vec![piece]),
        }
    }
    rows.iter_mut().for_each(|row| row.sort_by(|a, b| a.x.total_cmp(&b.x)));
    rows
}

/// Outlines and shadows draw the same text twice.
fn without_shadows(page: &Page) -> Vec<Piece> {
    let mut pieces = page.pieces.clone();
    pieces.sort_by(|a, b| a.y.total_cmp(&b.y));
    let mut kept: Vec<Piece> = Vec::new();
    for piece in pieces {
        let near = 0.12 * piece.size;
        let mut level = kept.iter().rev().take_while(|other| piece.y - other.y < near);
        if !level.any(|other| (other.x - piece.x).abs() < near && other.text == piece.text) {
            kept.push(piece);
        }
    }
    kept
}

/// Joins a large `29` and the small `90` beside it. The pieces come sorted by baseline.
fn join_amounts(mut pieces: Vec<Piece>) -> Vec<Piece> {
    for index in 0..pieces.len() {
        let whole = &pieces[index];
        if !pattern!(r"(?i)^(?:\D{0,12}|\d+ for )\d[\d ]{0,5}[.,:]?$").is_match(&whole.text) {
            continue;
        }
        let first = pieces.partition_point(|piece| piece.y < whole.y - 0.8 * whole.size);
        let end = pieces.partition_point(|piece| piece.y <= whole.y + 0.2 * whole.size);
        let gap = |other: usize| (pieces[other].x - whole.right()) / whole.size;
        let fraction = (first..end)
            .filter(|&other| other != index && (-0.45..0.9).contains(&gap(other)))
            .filter(|&other| {
                let Piece { text, size, .. } = &pieces[other];
                let smaller = (0.2..0.92).contains(&(size / whole.size));
                (smaller && pattern!(r"^[.,]?\d\d(?: ?€|\*)?$").is_match(text))
                    || pattern!(r"^[.,:]?[-–—]$").is_match(text)
            })
            .min_by(|&a, &b| gap(a).abs().total_cmp(&gap(b).abs()));
        if let Some(other) = fraction {
            let mut fraction = pieces[other].clone();
            pieces[other].text.clear();
            fraction.text = fraction.text.trim_start_matches(['.', ',', ':']).to_owned();
            let whole = &mut pieces[index];
            whole.text.truncate(whole.text.trim_end_matches(['.', ',', ':']).len());
            whole.append(",", &fraction);
        }
    }
    pieces.retain(|piece| !piece.text.trim_matches(['.', ',', ' ']).is_empty());
    pieces
}

/// The middle value, or the lower of the two in the middle.
pub(crate) fn median(values: impl Iterator<Item = f32>) -> Option<f32> {
    let mut values: Vec<f32> = values.collect();
    values.sort_by(f32::total_cmp);
    values.get(values.len().checked_sub(1)? / 2).copied()
}
