//! A PDF as positioned pieces of text.

pub(crate) mod layout;
mod read;
pub mod sample;
mod simplify;

pub use read::read;

use crate::{Context, Offer, menu, weekly};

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

/// Reads a PDF as a Norwegian leaflet or as a menu, whichever its wording suggests.
pub fn offers(pages: &[Page], context: &Context) -> Vec<Offer> {
    let text: Vec<String> = pages.iter().flat_map(layout::phrases).map(|piece| piece.text).collect();
    match weekly::kinds_of_wording(&text.join("\n")) {
        0 => menu::from_pdf(pages, context),
        1 => Some(menu::from_pdf(pages, context))
            .filter(|dishes| !dishes.is_empty())
            .unwrap_or_else(|| weekly::from_leaflet(pages, context)),
        _ => weekly::from_leaflet(pages, context),
    }
}
