//! The price that a reader would take for the product's, on a page without usable markup.
//!
//! Every amount is scored by the names of its elements, the words beside it and its distance from the
//! product's heading. The best must be good in itself and clear of its rivals.

mod layout;
mod traits;
mod wording;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use rust_decimal::Decimal;
use scraper::Html;

pub(super) use layout::short_text;
pub(super) use traits::Traits;

use super::differ_by_vat;
use super::page::Page;
use crate::price::{self, Price};
use crate::words::{Trigrams, tidy};
use crate::{Offer, Source, html};
use layout::{Layout, TextBox};
use wording::Wording;

const MAX_AMOUNTS: usize = 2000;
const LEAST_SCORE: f32 = 5.5;
/// A different amount that scores within this of the best puts it in doubt.
const LEAST_LEAD: f32 = 0.5;
/// Amounts within this many bytes of text are parts of one price display.
const BESIDE: usize = 60;
/// No product tile in a list holds more text.
const TILE_BYTES: usize = 600;

struct Amount {
    price: Price,
    at: usize,
    has_currency: bool,
    line_length: usize,
    wording: Wording,
}

pub(super) fn read(document: &Html, page: &Page, name: Option<&str>, is_product: bool) -> Option<Offer> {
    let layout = Layout::of_page(document.root_element());
    let heading = heading(&layout, page, name)?;
    let amounts = amounts(&layout);
    let scene = Scene::new(&layout, heading.clone(), &amounts, page, is_product);
    let mut scored: Vec<(f32, &Amount)> =
        amounts.iter().filter_map(|amount| Some((scene.score(amount)?, amount))).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let best = pick(&scored)?;

    let is_former = |amount: &&Amount| {
        amount.wording.former
            || layout.boxes_at(amount.at).take(3).any(|outer| {
                outer.traits().struck || (outer.traits().former && !outer.range.contains(&best.at))
            })
    };
    let mut beside = amounts
        .iter()
        .filter(|amount| amount.at.abs_diff(best.at) <= BESIDE && amount.price.amount > best.price.amount);
    let lines: Vec<_> = layout
        .lines()
        .filter(|(at, line)| *at >= heading.start.saturating_sub(200) && !line.trim().is_empty())
        .collect();
    let labelled = |read: fn(&str, &str) -> Option<String>| {
        lines
            .array_windows()
            .find_map(|[(at, line), (_, next)]| read(line, next).filter(|_| !scene.is_apart(*at)))
    };
    Some(Offer {
        name: name.map(String::from).or_else(|| tidy(layout.text_of(&heading))),
        price: Some(best.price.amount),
        currency: best.price.currency.map(String::from),
        was_price: beside.find(is_former).map(|amount| amount.price.amount),
        from_price: best.wording.from.then_some(true),
        vat_included: best.wording.vat_included,
        sku: labelled(wording::labelled_sku),
        gtin: labelled(wording::labelled_gtin),
        source: Some(Source::Visible),
        ..Offer::default()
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

/// The text that names the product: the heading most like the page's title.
fn heading(layout: &Layout, page: &Page, name: Option<&str>) -> Option<Range<usize>> {
    let titles =
        [name, page.meta("og:title"), html::tags_named(page.text, &["title"]).next().map(|tag| tag.text)];
    let titles: Vec<_> =
        titles.into_iter().flatten().filter_map(tidy).map(|title| Trigrams::new(&title)).collect();
    let has_text = |text_box: &&TextBox| {
        (2..400).contains(&text_box.range.len()) && !layout.text_of(&text_box.range).is_empty()
    };
    let score = |text_box: &TextBox| {
        let element = text_box.element;
        let is_named = || {
            [element.attr("class"), element.attr("id"), element.attr("itemprop")]
                .iter()
                .flatten()
                .map(|name| name.to_ascii_lowercase())
                .any(|name| name.contains("title") || name.contains("name"))
        };
        let rank = match element.value().name() {
            "h1" => 0.6,
            "h2" | "h3" | "h4" => 0.2,
            _ if is_named() => 0.0,
            _ => return None,
        };
        let own = Trigrams::new(layout.text_of(&text_box.range));
        let likeness =
            titles.iter().map(|title| own.share_in(title) + title.share_in(&own)).fold(0.0, f32::max);
        (likeness + rank >= 1.3).then_some(likeness + rank - if text_box.has_link { 0.5 } else { 0.0 })
    };
    let scored =
        layout.boxes.iter().filter(has_text).filter_map(|text_box| Some((score(text_box)?, text_box)));
    let best = scored.rev().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, text_box)| text_box);
    let main_headings: Vec<_> = layout
        .boxes
        .iter()
        .filter(has_text)
        .filter(|text_box| text_box.element.value().name() == "h1")
        .collect();
    best.or(main_headings.first().copied().filter(|_| main_headings.len() == 1))
        .map(|text_box| text_box.range.clone())
}

fn amounts(layout: &Layout) -> Vec<Amount> {
    let mut amounts = Vec::new();
    let mut label = "";
    for (offset, line) in layout.lines().filter(|(_, line)| !line.trim().is_empty()) {
        // A bare number counts only when it is all that an element named as a price holds.
        let is_bare_price = |found: &price::Found| {
            line.len() <= found.range.len() + 8
                && layout.boxes_at(offset + found.range.start).take(2).any(|outer| outer.traits().price)
        };
        let found: Vec<_> = price::scan(line)
            .filter(|found| found.marked || is_bare_price(found))
            .take(MAX_AMOUNTS - amounts.len())
            .collect();
        for (index, this) in found.iter().enumerate() {
            let start = index.checked_sub(1).map_or(0, |previous| found[previous].range.end);
            let next = found.get(index + 1);
            let mut before = line[start..this.range.start].to_owned();
            if index == 0 && before.len() <= 5 {
                before.insert_str(0, &format!("{label} "));
            }
            let after = &line[this.range.end..next.map_or(line.len(), |next| next.range.start)];
            let wording = Wording::read(&before, after, next.is_none());
            amounts.push(Amount {
                price: this.price,
                at: offset + this.range.start,
                has_currency: this.marked,
                line_length: line.len(),
                wording,
            });
        }
        // A label in a cell or block of its own belongs to the amount on the next line.
        let is_label = found.is_empty()
            && line.len() < 40
            && (line.trim_end().ends_with(':') || line.split_whitespace().count() <= 2);
        label = if is_label
            && layout
                .boxes_at(offset)
                .next()
                .is_some_and(|inner| inner.element.value().name() != "h1" && !inner.has_link)
        {
            line
        } else {
            ""
        };
    }
    amounts
}

/// What an amount is judged against.
struct Scene<'a> {
    layout: &'a Layout<'a>,
    heading: Range<usize>,
    /// The text ranges of the tiles in lists of products.
    tiles: HashSet<Range<usize>>,
    buy_buttons: Vec<usize>,
    /// Prices that the page hands to its scripts.
    scripted: HashSet<Decimal>,
    is_product: bool,
}

impl<'a> Scene<'a> {
    fn new(
        layout: &'a Layout<'a>,
        heading: Range<usize>,
        amounts: &[Amount],
        page: &Page,
        is_product: bool,
    ) -> Self {
        let tiles = tiles(layout, &heading, amounts);
        let mut scene = Scene {
            layout,
            heading,
            tiles,
            buy_buttons: Vec::new(),
            scripted: scripted_prices(page),
            is_product,
        };
        let buttons = layout.lines().filter(|(_, line)| wording::is_buy_button(line)).take(MAX_AMOUNTS);
        scene.buy_buttons =
            buttons.map(|(at, line)| at + line.len() / 2).filter(|&at| !scene.is_apart(at)).collect();
        scene
    }

    /// The boxes around a place, short of those that also hold the heading: their names describe the page.
    fn boxes_at(&self, at: usize) -> impl Iterator<Item = &TextBox<'a>> {
        self.layout
            .boxes_at(at)
            .take_while(|outer| outer.range.start > self.heading.start || outer.range.end < self.heading.end)
    }

    fn is_apart(&self, at: usize) -> bool {
        self.boxes_at(at).any(|outer| self.tiles.contains(&outer.range) || outer.traits().aside)
    }

    fn score(&self, amount: &Amount) -> Option<f32> {
        let near = |levels: usize, has: fn(Traits) -> bool| {
            self.boxes_at(amount.at).take(levels).any(|outer| outer.range.len() < 200 && has(outer.traits()))
        };
        // A name such as `old-price` says nothing of this amount if its element holds other prices too.
        let own = |has: fn(Traits) -> bool| {
            let mut alone = self.boxes_at(amount.at).take(4).take_while(|outer| {
                outer.range.len() < 200
                    && price::scan(self.layout.text_of(&outer.range))
                        .all(|found| !found.marked || found.price.amount == amount.price.amount)
            });
            alone.any(|outer| has(outer.traits()))
        };
        if amount.price.amount.is_zero() || self.is_apart(amount.at) || near(4, |traits| traits.struck) {
            return None;
        }
        let closeness = match amount.at.checked_sub(self.heading.start) {
            Some(_) => 1.0 / (1.0 + amount.at.saturating_sub(self.heading.end) as f32 / 500.0),
            None => 0.8 / (1.0 + (self.heading.start - amount.at) as f32 / 150.0),
        };
        let is_named_price = near(4, |traits| traits.price);
        let signs = [
            (is_named_price, 2.5),
            (near(2, |traits| traits.price_property), 2.0),
            (is_named_price && own(|traits| traits.current), 1.0),
            (amount.wording.price && !amount.wording.former, if is_named_price { 0.4 } else { 1.5 }),
            (near(3, |traits| traits.emphasised), if is_named_price { 0.4 } else { 1.0 }),
            (self.scripted.contains(&amount.price.amount), 1.5),
            (
                self.buy_buttons
                    .iter()
                    .any(|&button| (amount.at.saturating_sub(100)..amount.at + 500).contains(&button)),
                1.5,
            ),
            (self.is_product, 1.0),
            (!amount.has_currency, -1.5),
            (amount.line_length > 120, -2.0),
            (amount.wording.former || own(|traits| traits.former), -1.5),
            (amount.wording.other_amount, -4.0),
            (own(|traits| traits.other_amount), -3.0),
            (near(6, |traits| traits.perhaps_hidden), -1.0),
            (
                self.boxes_at(amount.at).any(|outer| outer.has_link && outer.element.value().name() == "a"),
                -2.5,
            ),
            // A page of tiles with no sign of a product of its own is a category.
            (!self.tiles.is_empty() && !self.is_product && self.buy_buttons.is_empty(), -1.0),
        ];
        Some(4.5 * closeness + signs.iter().filter(|(holds, _)| *holds).map(|(_, worth)| worth).sum::<f32>())
    }
}

/// Small boxes, built alike, that each hold a price and a link.
fn tiles(layout: &Layout, heading: &Range<usize>, amounts: &[Amount]) -> HashSet<Range<usize>> {
    let mut alike: HashMap<_, HashSet<Range<usize>>> = HashMap::new();
    for amount in amounts {
        let small = layout
            .boxes_at(amount.at)
            .take(12)
            .take_while(|outer| outer.range.len() < TILE_BYTES && !outer.range.contains(&heading.start));
        for tile in small.filter(|outer| outer.has_link) {
            let class = tile.element.attr("class").and_then(|classes| classes.split_whitespace().next());
            let shape = (
                tile.element.value().name(),
                class,
                layout.boxes_at(tile.range.start).count(),
                tile.has_image,
            );
            alike.entry(shape).or_default().insert(tile.range.clone());
        }
    }
    alike
        .into_iter()
        .filter(|((.., has_image), tiles)| tiles.len() >= if *has_image { 2 } else { 3 })
        .flat_map(|(_, tiles)| tiles)
        .collect()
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
