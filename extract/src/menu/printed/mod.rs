//! Reads a printed menu by its layout.
//!
//! `numbers` and `phrases` tell words from prices, the layout stage cuts each page into columns, and `lines` puts each
//! price on a line. `evidence` scores every run of lines as one dish, `learning` adds what the document's
//! own styles say, and `dishes` names the blocks that fit best.

mod dishes;
mod evidence;
mod grid;
mod learning;
mod lines;
mod numbers;
mod phrases;

use super::Dish;
use crate::layout::{Piece, columns::columns};

/// The dishes in each page's phrases, and how many were left out.
pub(super) fn read(pages: Vec<Vec<Piece>>) -> (Vec<Dish>, usize) {
    let (mut found, mut listed) = (Vec::new(), Vec::new());
    for rows in phrases::read(pages) {
        match grid::read(&rows) {
            Some(cells) => found.extend(cells),
            None => {
                listed.extend(columns(rows.into_iter().flatten().collect()).into_iter().flat_map(lines::read))
            }
        }
    }
    lines::mark_choices(&mut listed);
    let evidence = evidence::Evidence::new(&listed);
    let (dishes, left_out) = dishes::read(&evidence, &learning::blocks(&evidence));
    found.extend(dishes);
    (found, left_out)
}
