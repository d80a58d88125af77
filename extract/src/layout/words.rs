//! From glyphs to words. A PDF need not hold any spaces, and may put one between every two letters.

use super::{Font, Piece, median, share};

/// Gaps, in sizes of the text and on top of its letter spacing.
const WORD_GAP: f32 = 0.12;
const PLACED_WORD_GAP: f32 = 0.04;
const PIECE_GAP: f32 = 0.8;
const MAX_RUN: usize = 1_000;

pub(crate) struct Glyph {
    /// One letter, or those of a ligature.
    pub text: String,
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub size: f32,
    pub font: Font,
    /// A space was drawn before it.
    pub spaced: bool,
    /// It was placed on its own, not after the glyph before it.
    pub placed: bool,
}

/// Takes glyphs in drawing order.
#[derive(Default)]
pub(crate) struct Words {
    run: Vec<Glyph>,
    pub pieces: Vec<Piece>,
}

impl Words {
    pub fn push(&mut self, glyph: Glyph) {
        // Some programs embolden a letter by drawing it twice.
        let is_double = |last: &Glyph| {
            last.text == glyph.text && (last.x - glyph.x).hypot(last.y - glyph.y) < 0.3 * glyph.width
        };
        if self.run.last().is_some_and(is_double) {
            return;
        }
        let goes_on = self.run.last().is_some_and(|last| {
            last.font == glyph.font
                && (last.size - glyph.size).abs() < 0.05 * glyph.size
                && (last.y - glyph.y).abs() < 0.2 * glyph.size
                && (-0.35..1.6).contains(&gap(last, &glyph))
        });
        if !goes_on || self.run.len() >= MAX_RUN {
            self.end_run();
        }
        self.run.push(glyph);
    }

    pub fn end_run(&mut self) {
        let run = std::mem::take(&mut self.run);
        let is_dot = |glyph: &Glyph| matches!(glyph.text.as_str(), "." | "·" | "_" | "…" | "-" | "․");
        // Leaders only guide the eye, so they count as empty space.
        let mut start = 0;
        let mut at = 0;
        for alike in run.chunk_by(|a, b| is_dot(a) && is_dot(b)) {
            if alike.len() >= 4 || alike.len() > 1 && alike.iter().any(|dot| dot.text == "…") {
                self.add(&run[start..at]);
                start = at + alike.len();
            }
            at += alike.len();
        }
        self.add(&run[start..]);
    }

    fn add(&mut self, run: &[Glyph]) {
        let spelt_out = is_spelt_out(run);
        let within_words = run.array_windows().filter(|[_, next]| spelt_out || !next.spaced);
        let gaps: Vec<f32> = within_words.map(|[last, next]| gap(last, next)).collect();
        // One wide gap says nothing of the letter spacing.
        let widest = if gaps.len() < 3 { 0.35 } else { 1.0 };
        let tracking = median(gaps.into_iter()).filter(|usual| (0.0..widest).contains(usual)).unwrap_or(0.0);
        let placed_by_word = !run.iter().skip(1).any(|glyph| glyph.spaced)
            && share(run.iter().map(|glyph| glyph.placed)) < 0.6;
        // A letter that the font lacks may be drawn later, into the hole that was left for it.
        let widest = |next: &Glyph| if next.spaced || tracking > 0.05 { PIECE_GAP } else { PIECE_GAP / 2.0 };
        for glyphs in run.chunk_by(|last, next| gap(last, next) < widest(next) + 2.0 * tracking) {
            let Glyph { x, y, size, font, .. } = glyphs[0];
            let mut text = glyphs[0].text.clone();
            for [last, next] in glyphs.array_windows() {
                let least = if placed_by_word && next.placed { PLACED_WORD_GAP } else { WORD_GAP };
                if next.spaced && !spelt_out || gap(last, next) > 1.15 * tracking + least {
                    text.push(' ');
                }
                text.push_str(&next.text);
            }
            let last = &glyphs[glyphs.len() - 1];
            let width = last.x + last.width + tracking * size - x;
            self.pieces.push(Piece { text, x, y, width, size, font });
        }
    }
}

fn gap(last: &Glyph, next: &Glyph) -> f32 {
    (next.x - last.x - last.width) / next.size
}

/// `S U P P E N`, but not the allergens `A C G L`, which stand in alphabetical order.
fn is_spelt_out(run: &[Glyph]) -> bool {
    run.len() >= 4
        && share(run[1..].iter().map(|glyph| glyph.spaced)) > 0.85
        && share(run.iter().map(|glyph| glyph.text.starts_with(char::is_alphabetic))) > 0.6
        && !run.is_sorted_by_key(|glyph| &glyph.text)
}
