//! What a menu or leaflet gave, and what it did not.

use crate::Offer;

/// A document's offers, with notes on what is missing from them.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Reading {
    pub offers: Vec<Offer>,
    /// For the user: how much was left out, and which pages are pictures.
    pub notes: Vec<String>,
}

impl Reading {
    /// `one` and `several` name what was left out.
    pub(crate) fn new(offers: Vec<Offer>, left_out: usize, [one, several]: [&str; 2]) -> Self {
        let notes = match left_out {
            0 => Vec::new(),
            1 => vec![format!("1 {one} was left out, because its name or price is unclear")],
            _ => {
                vec![format!("{left_out} {several} were left out, because their names or prices are unclear")]
            }
        };
        Reading { offers, notes }
    }
}
