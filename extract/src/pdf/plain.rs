//! Pages that a program can build or change. They hold no fonts or colours, so [`Document`] reads better.

use super::{Document, Sheet};
use crate::layout::{self, Font};
use crate::{Context, Error, Offer};

/// The text of one page, turned so that most of it runs from left to right.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Page {
    /// In drawing order, which need not be reading order.
    pub pieces: Vec<Piece>,
    /// Why the page could not be read. It then has no pieces.
    pub error: Option<String>,
}

/// A run of text in one size on one baseline. Lengths are in points.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Piece {
    pub text: String,
    /// The left edge.
    pub x: f32,
    /// The baseline; it grows down the page.
    pub y: f32,
    pub width: f32,
    pub size: f32,
    pub bold: bool,
}

/// The pages of [`Document::read`].
pub fn read(bytes: &[u8]) -> Result<Vec<Page>, Error> {
    let piece = |layout::Piece { text, x, y, width, size, font }| Piece {
        text,
        x,
        y,
        width,
        size,
        bold: font.is_bold(),
    };
    let page = |Sheet { pieces, error, .. }| Page { pieces: pieces.into_iter().map(piece).collect(), error };
    Ok(Document::read(bytes)?.sheets.into_iter().map(page).collect())
}

/// The offers of [`Document::offers`].
pub fn offers(pages: &[Page], context: &Context) -> Vec<Offer> {
    Document::from(pages).offers(context).offers
}

impl From<&[Page]> for Document {
    fn from(pages: &[Page]) -> Self {
        let piece = |Piece { text, x, y, width, size, bold }| {
            let font = Font { weight: if bold { 3 } else { 0 }, ..Font::default() };
            layout::Piece { text, x, y, width, size, font }
        };
        let sheet = |Page { pieces, error }| Sheet {
            pieces: pieces.into_iter().map(piece).collect(),
            error,
            has_picture: false,
        };
        Document { sheets: pages.iter().cloned().map(sheet).collect() }
    }
}
