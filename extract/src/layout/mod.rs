//! The layout of a printed page, which menus and leaflets share.
//!
//! Glyphs become words (`words`), words become phrases and rows (`lines`), and rows are cut into
//! columns (`columns`). `styles` learns from the document which text stands above which. `blocks` and
//! `pairing` find the division into blocks, and the pairs of names and prices, that fit the whole best.

pub(crate) mod blocks;
pub(crate) mod columns;
mod lines;
pub(crate) mod pairing;
pub(crate) mod styles;
pub(crate) mod words;

pub(crate) use lines::{append, phrases, rows};

/// A run of text in one font and size on one baseline. Lengths are in points.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Piece {
    pub text: String,
    /// The left edge.
    pub x: f32,
    /// The baseline; it grows down the page.
    pub y: f32,
    pub width: f32,
    pub size: f32,
    pub font: Font,
}

/// How text looks, apart from its size.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Font {
    /// The same number for every font of one family.
    pub family: u64,
    /// 0 is regular, 3 bold and -1 light.
    pub weight: i8,
    pub italic: bool,
    /// Red, green and blue.
    pub colour: [u8; 3],
}

impl Font {
    pub fn is_bold(self) -> bool {
        self.weight >= 2
    }
}

impl Piece {
    pub(crate) fn right(&self) -> f32 {
        self.x + self.width
    }

    pub(crate) fn area(&self) -> Area {
        Area { left: self.x, right: self.right(), top: self.y - 0.75 * self.size, bottom: self.y }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Area {
    pub left: f32,
    pub right: f32,
    pub top: f32,
    pub bottom: f32,
}

impl Area {
    /// Halfway from left to right.
    pub fn centre(self) -> f32 {
        self.left.midpoint(self.right)
    }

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

/// The middle value, or the lower of the two in the middle.
pub(crate) fn median(values: impl Iterator<Item = f32>) -> Option<f32> {
    let mut values: Vec<f32> = values.collect();
    values.sort_by(f32::total_cmp);
    values.get(values.len().checked_sub(1)? / 2).copied()
}

/// The part of the answers that are yes, from 0 to 1. It is 0 if there are none.
pub(crate) fn share(answers: impl Iterator<Item = bool>) -> f32 {
    let (yes, all) = answers.fold((0u32, 0u32), |(yes, all), answer| (yes + u32::from(answer), all + 1));
    yes as f32 / all.max(1) as f32
}
