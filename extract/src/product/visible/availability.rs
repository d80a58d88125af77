//! Whether the page says that its product can be bought.

use super::scene::Scene;
use super::wording;
use crate::{Availability, stock};

/// Words about stock with neither a label nor a telling class count only this close to the heading.
const NEAR: usize = 1500;
const LONGEST_LINE: usize = 120;

/// How plainly a line is about the product's stock.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Labelled,
    Classed,
    Loose,
}

/// A labelled statement decides. Templates also carry the words for every other case, hidden by a style
/// sheet, so any other statement must fit the buy button.
pub(super) fn read(scene: &Scene) -> Option<Availability> {
    let mut statements = statements(scene);
    statements.sort_by_key(|&(standing, at, _)| (standing, scene.distance(at)));
    let after_heading = |at: usize| scene.heading.as_ref().is_some_and(|heading| at + 200 >= heading.start);
    let buttons = || scene.buy_buttons.iter().filter(|button| !button.is_link || after_heading(button.at));
    let button = buttons().find(|button| !button.is_disabled);
    let says = |wanted| statements.iter().any(|(.., availability)| *availability == wanted);
    match (statements.first().copied(), button) {
        (Some((Standing::Labelled, _, availability)), _) => Some(availability),
        (Some((Standing::Classed, at, Availability::OutOfStock)), Some(button))
            if at < button.at && !says(Availability::InStock) =>
        {
            Some(Availability::OutOfStock)
        }
        (Some((.., Availability::OutOfStock)) | None, Some(_)) => Some(Availability::InStock),
        (Some(_), None) if says(Availability::InStock) && says(Availability::OutOfStock) => {
            buttons().next().map(|_| Availability::OutOfStock)
        }
        (None, None) => can_contact_seller(scene).then_some(Availability::InStock),
        (first, _) => first.map(|(.., availability)| availability),
    }
}

/// In a classified ad, that takes the place of a buy button.
fn can_contact_seller(scene: &Scene) -> bool {
    let mut near = scene.layout.pieces().filter(|(at, _)| scene.distance(*at) <= 2 * NEAR);
    near.any(|(at, words)| wording::invites_to_contact_seller(words) && !scene.is_apart(at))
}

fn statements(scene: &Scene) -> Vec<(Standing, usize, Availability)> {
    let mut statements = Vec::new();
    let mut follows_label = false;
    for (at, line) in scene.layout.lines().filter(|(_, line)| !line.trim().is_empty()) {
        let stated = (line.len() <= LONGEST_LINE).then(|| wording::after_stock_label(line));
        let is_labelled =
            std::mem::replace(&mut follows_label, stated == Some(Some(""))) || stated.flatten().is_some();
        let Some(words) = stated.map(|stated| stated.unwrap_or(line).trim()) else { continue };
        let boxes = || scene.boxes_at(at + line.len() / 2);
        let standing = match () {
            () if is_labelled => Standing::Labelled,
            () if scene.distance(at) > 4 * NEAR => continue,
            () if boxes().take(3).any(|outer| outer.traits().stock) => Standing::Classed,
            () if scene.distance(at) <= NEAR && words.len() <= LONGEST_LINE / 2 => Standing::Loose,
            () => continue,
        };
        let count =
            words.split(' ').next().and_then(|count| count.parse::<u32>().ok()).filter(|_| is_labelled);
        let counted = count.filter(|_| words.len() < 12 && !wording::names_a_period(words));
        let counted =
            counted.map(|count| if count > 0 { Availability::InStock } else { Availability::OutOfStock });
        if let Some(availability) = stock::read(words).or(counted)
            && !scene.is_apart(at)
            && !boxes().take(4).any(|outer| outer.traits().perhaps_hidden || outer.traits().option)
        {
            statements.push((standing, at, availability));
        }
    }
    statements
}
