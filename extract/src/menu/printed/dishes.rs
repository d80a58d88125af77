//! Gives each block its name, its variants and its section.

use super::evidence::{Block, Evidence};
use crate::layout::share;
use crate::menu::{Dish, MAX_NAME_CHARS, MAX_PORTIONS, words};

const MAX_HEADING_CHARS: usize = 60;
const MAX_COURSES: usize = 30;

/// The dishes, and how many were left out.
pub(super) fn read(evidence: &Evidence, blocks: &[Block]) -> (Vec<Dish>, usize) {
    let (mut dishes, mut left_out) = (Vec::new(), 0);
    let (mut section, mut headings) = (None, Vec::new());
    let priced = || evidence.lines.iter().filter(|line| line.has_price());
    let prices_stand_alone = priced().count() >= 5 && share(priced().map(|line| !line.has_words())) > 0.5;
    for block in blocks {
        let set_meal =
            headings.iter().rev().take(MAX_COURSES).find_map(|&(at, _)| set_meal(evidence, at, block));
        let has_own_title = block.name.is_some_and(|name| words::is_set_meal(&evidence.lines[name].text));
        let set_meal = set_meal.filter(|_| !prices_stand_alone && !has_own_title);
        match (block.name, block.price) {
            _ if set_meal.is_some() => {
                headings.clear();
                dishes.extend(set_meal);
            }
            (Some(name), None) => headings.push((name, block)),
            (Some(name), Some(_)) => {
                let heads = |&(at, _): &(usize, &Block)| {
                    evidence.wording[at].heading
                        || evidence.is_above(at, name)
                        || evidence.opens_list(at, name)
                };
                // Headings in a column of their own say nothing of which dishes they are for.
                if evidence.lines[block.lines.start].gap.is_none()
                    && headings.iter().filter(|heading| heads(heading)).count() > 2
                {
                    (section, headings) = (None, Vec::new());
                }
                let texts =
                    headings.drain(..).rev().filter(heads).map(|(at, block)| full_name(evidence, block, at));
                section = { texts }.find(|text| text.chars().count() <= MAX_HEADING_CHARS).or(section);
                for dish in variants(evidence, block, name) {
                    if dish.prices.len() > MAX_PORTIONS || dish.name.chars().count() > MAX_NAME_CHARS {
                        left_out += 1;
                    } else if !words::is_charge(&dish.name) && !words::is_surcharge(&dish.name) {
                        dishes.push(Dish { section: section.clone(), ..dish });
                    }
                }
            }
            (None, _) => left_out += 1,
        }
    }
    (dishes, left_out)
}

/// A set meal's price stands alone, after the list of its courses.
fn set_meal(evidence: &Evidence, title: usize, block: &Block) -> Option<Dish> {
    const FEWEST_COURSES: usize = 4;
    let price = block.price.filter(|&at| !evidence.lines[at].has_words() && at > title + FEWEST_COURSES)?;
    let name = &evidence.lines[title].text;
    words::is_set_meal(name).then(|| Dish {
        name: name.clone(),
        section: None,
        prices: evidence.lines[price].prices.clone(),
    })
}

/// The first line, and those that it wraps into.
fn full_name(evidence: &Evidence, block: &Block, first: usize) -> String {
    let (lines, wording) = (&evidence.lines[..block.lines.end], &evidence.wording);
    let alike = (first + 1..lines.len())
        .take_while(|&at| lines[at].has_words() && lines[at].style.same_type(lines[first].style));
    let is_described = lines[first + 1 + alike.clone().count()..].iter().any(|line| line.has_words());
    let mut name = lines[first].text.clone();
    for at in alike {
        let awaits_price = block.price.is_some_and(|price| price >= at);
        let same_style = lines[at].style == lines[first].style;
        let wraps = same_style && (is_described || evidence.wraps(at) || lines[at].style.is_capitals());
        let goes_on = wording[at - 1].unfinished
            || wraps
            || same_style && (awaits_price || at > first + 1) && wording[at].lower_case;
        let is_variant = lines[at].bulleted || lines[at].has_price() && !awaits_price;
        if !goes_on || is_variant || name.len() + lines[at].text.len() > MAX_NAME_CHARS {
            break;
        }
        words::append_line(&mut name, &lines[at].text);
    }
    name.trim_end_matches([',', '-', ' ']).to_owned()
}

/// The dish with its portions, and one more for each line such as "mit Pute" that has its own price.
fn variants(evidence: &Evidence, block: &Block, first: usize) -> Vec<Dish> {
    let (lines, name) = (evidence.lines, full_name(evidence, block, first));
    let priced: Vec<usize> = block.lines.clone().filter(|&at| lines[at].has_price()).collect();
    let is_alternative = |one: usize, other: usize| {
        evidence.wording[other].variant && (lines[one].area.left - lines[other].area.left).abs() < 1.0
    };
    let mut dishes: Vec<Dish> = Vec::new();
    for &at in &priced {
        // A variant that fills its line has its price on the next.
        let worded =
            if at > first + 1 && !lines[at].has_words() && !lines[at - 1].has_price() { at - 1 } else { at };
        let (line, variant) = (&lines[worded], evidence.wording[worded].variant);
        let names_variant = worded > first
            && line.has_words()
            && !name.contains(&line.text)
            && match dishes.last() {
                None => {
                    variant
                        && priced.get(1).is_some_and(|&next| line.bulleted || is_alternative(worded, next))
                }
                Some(dish) => {
                    let label = &lines[at].prices[0].label;
                    label.is_none()
                        || variant && line.bulleted
                        || dish.prices.iter().any(|price| price.label == *label)
                }
            };
        let prices = lines[at].prices.clone();
        match dishes.last_mut() {
            Some(dish) if !names_variant => dish.prices.extend(prices),
            _ => {
                let name = if names_variant { format!("{name} {}", line.text) } else { name.clone() };
                dishes.push(Dish { name, section: None, prices });
            }
        }
    }
    // In "Pils 0,3 l" over "0,5 l", the first portion ends the name.
    for Dish { name, prices, .. } in &mut dishes {
        if let ([first, second, ..], (rest, Some(label))) = (&mut prices[..], words::split_label(name))
            && first.label.is_none()
            && second.label.is_some()
            && !rest.is_empty()
        {
            first.label = Some(label.to_owned());
            *name = rest.trim_end().to_owned();
        }
    }
    dishes
}
