//! The price that a reader would take for the product's.
//!
//! Every amount is scored by the names of its elements, the words beside it and its distance from the
//! product's heading. The best must be good in itself and clear of its rivals.

use std::collections::HashSet;
use std::ops::Range;

use rust_decimal::Decimal;

use super::scene::{Amount, MAX_AMOUNTS, Scene};
use super::traits::Traits;
use super::{availability, wording};
use crate::product::page::Page;
use crate::product::shown::differ_by_vat;
use crate::{Offer, Source, price};

const LEAST_SCORE: f32 = 5.5;
/// An amount that scores this well is named as a price, and stands by the heading and a buy button.
const SURE_SCORE: f32 = 8.0;
/// A different amount that scores within this of the best puts it in doubt.
const LEAST_LEAD: f32 = 0.5;
/// Amounts within this many bytes of text are parts of one price display.
const BESIDE: usize = 60;

pub(in crate::product) enum Finding {
    Price {
        offer: Box<Offer>,
        is_sure: bool,
    },
    /// Words such as `Free` stand in the price's place, or the page only leads to its variants.
    Priceless,
    /// No amount stands out. The selector finds the likeliest, for a person to check.
    Unclear {
        selector: Option<String>,
    },
}

pub(super) fn find(scene: &Scene, page: &Page, is_product: bool) -> Finding {
    let Some(heading) = scene.heading.clone() else { return Finding::Unclear { selector: None } };
    let own_lines =
        || scene.layout.lines().filter(|(at, line)| *at >= heading.end && !line.trim().is_empty());
    let is_list =
        own_lines().take(12).any(|(at, line)| wording::arranges_a_list(line) && !scene.is_apart(at));
    let is_service_page =
        scene.buy_buttons.is_empty() && wording::names_a_service_page(scene.layout.text_of(&heading));
    let is_other_page = !is_product && (is_list || is_service_page);
    let has_only_tiles = !is_product && !scene.tile_links.is_empty() && availability::read(scene).is_none();
    let judge = Judge {
        scene,
        heading: heading.clone(),
        scripted: scripted_prices(page),
        is_product,
        is_other_page,
        has_only_tiles,
    };
    let mut scored: Vec<(f32, &Amount)> =
        scene.amounts.iter().filter_map(|amount| Some((judge.score(amount)?, amount))).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let Some(best) = pick(&scored) else {
        let likeliest = scored.first().filter(|_| !is_other_page);
        return Finding::Unclear { selector: likeliest.and_then(|(_, amount)| selector(scene, amount)) };
    };

    let is_in_place_of_price = |(at, line): (usize, &str)| {
        wording::says_no_price(line) && scene.boxes_at(at).take(2).any(|outer| outer.traits().price)
    };
    let leads_to_variants = |(at, line): (usize, &str)| {
        wording::announces_variants(line) && scene.boxes_at(at + line.len() + 2).any(|outer| outer.has_link)
    };
    if own_lines().take_while(|(at, _)| *at < best.at).any(is_in_place_of_price)
        || (scene.buy_buttons.is_empty() && own_lines().take(12).any(leads_to_variants))
    {
        return Finding::Priceless;
    }

    let beside = |reach: usize| {
        scene
            .amounts
            .iter()
            .filter(move |amount| amount.at.abs_diff(best.at) <= reach && !scene.is_apart(amount.at))
    };
    let is_former = |amount: &&Amount| {
        amount.wording.former
            || scene.boxes_at(amount.at).take(3).any(|outer| {
                outer.traits().struck || (outer.traits().former && !outer.range.contains(&best.at))
            })
    };
    let former = beside(BESIDE).filter(|amount| amount.price.amount > best.price.amount).find(is_former);
    let for_members = beside(3 * BESIDE)
        .filter(|amount| amount.price.amount < best.price.amount && !amount.wording.other_amount)
        .find(|amount| judge.is_for_members(amount));
    let offer = Offer {
        price: Some(best.price.amount),
        currency: best.price.currency.map(String::from),
        was_price: former.map(|amount| amount.price.amount),
        member_price: for_members.map(|amount| amount.price.amount),
        from_price: best.wording.from.then_some(true),
        vat_included: best.wording.vat_included,
        source: Some(Source::Visible),
        ..Offer::default()
    };
    Finding::Price { offer: Box::new(offer), is_sure: scored[0].0 >= SURE_SCORE }
}

/// A CSS selector for the nearest element around an amount that has an id or a class.
fn selector(scene: &Scene, amount: &Amount) -> Option<String> {
    let is_plain = |name: &&str| {
        name.starts_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    scene.boxes_at(amount.at).take(3).map(|outer| outer.element.value()).find_map(|element| {
        let id = element.id().filter(is_plain).map(|id| format!("#{id}"));
        id.or_else(|| Some(format!("{}.{}", element.name(), element.classes().find(is_plain)?)))
    })
}

/// The winner among amounts sorted by score, unless it is in doubt.
fn pick<'a>(scored: &[(f32, &'a Amount)]) -> Option<&'a Amount> {
    let &(top, best) = scored.first().filter(|(score, _)| *score >= LEAST_SCORE)?;
    // Of one price shown with and without VAT, take the one that the shop leads with.
    let is_twin = |other: &&Amount| {
        let (net, gross) =
            if other.price.amount < best.price.amount { (*other, best) } else { (best, *other) };
        other.at.abs_diff(best.at) <= BESIDE
            && net.wording.vat_included == Some(false)
            && !gross.wording.former
            && differ_by_vat(net.price.amount, gross.price.amount)
    };
    if let Some(twin) = scored.iter().map(|(_, amount)| *amount).find(is_twin) {
        return Some(if twin.at < best.at { twin } else { best });
    }
    let mut rivals =
        scored.iter().take_while(|(score, _)| top - score < LEAST_LEAD).map(|(_, amount)| *amount);
    let Some(rival) = rivals.find(|rival| rival.price.amount != best.price.amount) else { return Some(best) };
    let (first, second) = if best.at < rival.at { (best, rival) } else { (rival, best) };
    let is_alone =
        rivals.all(|other| [first, second].iter().any(|known| known.price.amount == other.price.amount));
    if second.at - first.at > BESIDE || !is_alone {
        return None;
    }
    // A range, or two currencies, leads with its first. Otherwise a style sheet has struck out the higher.
    if first.wording.from || first.price.currency != second.price.currency {
        return Some(first);
    }
    let (lower, higher) =
        if first.price.amount < second.price.amount { (first, second) } else { (second, first) };
    let is_reduction = lower.price.amount >= higher.price.amount / Decimal::from(4);
    (is_reduction && !lower.wording.unexplained).then_some(lower)
}

/// What an amount is judged against.
struct Judge<'a> {
    scene: &'a Scene<'a>,
    heading: Range<usize>,
    /// Prices that the page hands to its scripts.
    scripted: HashSet<Decimal>,
    is_product: bool,
    /// It has the controls of a list, or the heading of a page such as `Delivery`.
    is_other_page: bool,
    /// A page of tiles with no sign of a product of its own is a category.
    has_only_tiles: bool,
}

impl Judge<'_> {
    fn is_for_members(&self, amount: &Amount) -> bool {
        let holds_it_alone = |range: &Range<usize>| {
            price::scan(self.scene.layout.text_of(range)).filter(|found| found.marked).nth(1).is_none()
        };
        let mut around = self.scene.boxes_at(amount.at).take(3).take_while(|outer| outer.range.len() < 100);
        amount
            .wording
            .members
            .unwrap_or_else(|| around.any(|outer| outer.traits().members && holds_it_alone(&outer.range)))
    }

    fn score(&self, amount: &Amount) -> Option<f32> {
        let Self { scene, heading, .. } = self;
        let near = |levels: usize, has: fn(Traits) -> bool| {
            scene.boxes_at(amount.at).take(levels).any(|outer| outer.range.len() < 200 && has(outer.traits()))
        };
        // A name such as `old-price` says nothing of this amount if its element holds other prices too.
        let own = |has: fn(Traits) -> bool| {
            let mut alone = scene.boxes_at(amount.at).take(4).take_while(|outer| {
                outer.range.len() < 200
                    && price::scan(scene.layout.text_of(&outer.range))
                        .all(|found| !found.marked || found.price.amount == amount.price.amount)
            });
            alone.any(|outer| has(outer.traits()))
        };
        if amount.price.amount.is_zero() || scene.is_apart(amount.at) || near(4, |traits| traits.struck) {
            return None;
        }
        let closeness = match amount.at.checked_sub(heading.start) {
            Some(_) => 1.0 / (1.0 + amount.at.saturating_sub(heading.end) as f32 / 500.0),
            None => 0.8 / (1.0 + (heading.start - amount.at) as f32 / 150.0),
        };
        let is_named_price = near(4, |traits| traits.price);
        let within_reach = amount.at.saturating_sub(100)..amount.at + 500;
        let signs = [
            (is_named_price, 2.5),
            (near(2, |traits| traits.price_property), 2.0),
            (is_named_price && own(|traits| traits.current), 1.0),
            (amount.wording.price && !amount.wording.former, if is_named_price { 0.4 } else { 1.5 }),
            (near(3, |traits| traits.emphasised), if is_named_price { 0.4 } else { 1.0 }),
            (self.scripted.contains(&amount.price.amount), 1.5),
            (scene.buy_buttons.iter().any(|button| within_reach.contains(&button.at)), 1.5),
            (self.is_product, 1.0),
            // Without telling classes, the price is the line by itself under the heading.
            (
                !is_named_price
                    && amount.has_currency
                    && amount.line_length <= 16
                    && (heading.end..heading.end + 24).contains(&amount.at),
                1.3,
            ),
            (!amount.has_currency, -1.5),
            (amount.line_length > 120, -2.0),
            (amount.wording.former || own(|traits| traits.former), -1.5),
            (amount.wording.other_amount || self.is_for_members(amount), -4.0),
            (own(|traits| traits.other_amount), -3.0),
            (near(6, |traits| traits.perhaps_hidden), -1.0),
            (
                scene.boxes_at(amount.at).any(|outer| outer.has_link && outer.element.value().name() == "a"),
                -2.5,
            ),
            (self.has_only_tiles, -1.0),
            (self.is_other_page, -4.0),
        ];
        Some(4.5 * closeness + signs.iter().filter(|(holds, _)| *holds).map(|(_, worth)| worth).sum::<f32>())
    }
}

/// The values of `price` keys and `data-price` attributes, as analytics and basket scripts take them.
fn scripted_prices(page: &Page) -> HashSet<Decimal> {
    let values = page.text.match_indices("rice").filter_map(|(at, word)| {
        let rest = page.text[at + word.len()..]
            .trim_start_matches(['"', '\'', '\\', ' '])
            .strip_prefix([':', '='])?;
        let rest = rest.trim_start_matches(['"', '\'', '\\', ' ']);
        rest[..rest.bytes().take(16).take_while(|byte| byte.is_ascii_digit() || *byte == b'.').count()]
            .parse()
            .ok()
    });
    values.take(MAX_AMOUNTS).collect()
}
