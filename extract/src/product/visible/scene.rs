//! The parts of a page: the product's heading, its buy buttons, and what belongs to other products.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use ego_tree::NodeId;

use super::layout::{Layout, TextBox};
use super::traits::Traits;
use super::wording::{self, Wording};
use crate::pattern;
use crate::price::{self, Price};
use crate::product::page::Page;
use crate::words::{Trigrams, tidy};

pub(super) const MAX_AMOUNTS: usize = 2000;
/// No product tile in a list holds more text.
const TILE_BYTES: usize = 600;

pub(super) struct Amount {
    pub price: Price,
    pub at: usize,
    pub has_currency: bool,
    pub line_length: usize,
    pub wording: Wording,
}

pub(super) struct BuyButton {
    pub at: usize,
    pub is_disabled: bool,
    /// It is a link, as the way to the basket in a page's header is too.
    pub is_link: bool,
}

pub(super) struct Scene<'a> {
    pub layout: Layout<'a>,
    /// The text that names the product.
    pub heading: Option<Range<usize>>,
    pub amounts: Vec<Amount>,
    /// Tiles, and what stands under a heading such as `Related products`.
    pub other_products: HashSet<NodeId>,
    pub tile_links: Vec<&'a str>,
    pub buy_buttons: Vec<BuyButton>,
}

impl<'a> Scene<'a> {
    pub fn new(layout: Layout<'a>, page: &Page, name: Option<&str>) -> Self {
        let mut scene = Scene {
            heading: heading(&layout, page, name),
            amounts: amounts(&layout),
            layout,
            other_products: HashSet::new(),
            tile_links: Vec::new(),
            buy_buttons: Vec::new(),
        };
        scene.find_tiles(page);
        scene.find_recommendations();
        scene.find_buy_buttons();
        scene
    }

    fn holds_heading(&self, outer: &TextBox) -> bool {
        self.heading
            .as_ref()
            .is_some_and(|heading| outer.range.start <= heading.start && heading.end <= outer.range.end)
    }

    /// The boxes around a place, short of those that also hold the heading: their names describe the page.
    pub fn boxes_at(&self, at: usize) -> impl Iterator<Item = &TextBox<'a>> {
        self.layout.boxes_at(at).take_while(|outer| !self.holds_heading(outer))
    }

    /// Whether text belongs to a menu, a basket or another product.
    pub fn is_apart(&self, at: usize) -> bool {
        self.boxes_at(at).any(|outer| self.sets_apart(outer))
    }

    pub fn is_box_apart(&self, inner: &TextBox<'a>) -> bool {
        self.layout
            .around(inner)
            .take_while(|outer| !self.holds_heading(outer))
            .any(|outer| self.sets_apart(outer))
    }

    fn sets_apart(&self, outer: &TextBox) -> bool {
        self.other_products.contains(&outer.element.id()) || outer.traits().aside
    }

    /// How far text is from the heading. What comes before it is seldom the product's.
    pub fn distance(&self, at: usize) -> usize {
        let heading = self.heading.clone().unwrap_or_default();
        at.saturating_sub(heading.end).max(4 * heading.start.saturating_sub(at))
    }

    /// A tile is a small box with a price and a link. One alone counts if that link is its title.
    fn find_tiles(&mut self, page: &Page) {
        let layout = &self.layout;
        let is_picture = |href: &str| pattern!(r"(?i)\.(jpe?g|png|webp|gif|avif)($|\?)").is_match(href);
        let is_elsewhere =
            |href: &str| !is_picture(href) && page.resolve(href).is_none_or(|url| !page.is_at(&url));
        let mut alike: HashMap<_, Vec<(&TextBox, &str)>> = HashMap::new();
        let mut tiles = Vec::new();
        for amount in self.amounts.iter().filter(|amount| !amount.price.amount.is_zero()) {
            let small = self.boxes_at(amount.at).take(12).take_while(|outer| outer.range.len() < TILE_BYTES);
            let mut is_titled = false;
            for tile in small.filter(|outer| outer.has_link) {
                let links =
                    || layout.inside(tile).take(200).filter(|inner| inner.link().is_some_and(is_elsewhere));
                let title = links().find(|link| is_title(layout, link, tile));
                let Some(href) = title.or_else(|| links().next()).and_then(TextBox::link) else { continue };
                if !is_titled
                    && title.is_some_and(|title| title.range.start <= amount.at)
                    && tile.traits().tile
                {
                    is_titled = true;
                    tiles.push((tile, href));
                }
                let class = tile.element.attr("class").and_then(|classes| classes.split_whitespace().next());
                let shape = (
                    tile.element.value().name(),
                    class,
                    layout.around(tile).count(),
                    tile.has_image || title.is_some(),
                );
                let known = alike.entry(shape).or_default();
                if known.last().is_none_or(|(last, _)| last.range != tile.range) {
                    known.push((tile, href));
                }
            }
        }
        let repeated =
            alike.into_iter().filter(|((.., is_titled), all)| all.len() >= if *is_titled { 2 } else { 3 });
        tiles.extend(repeated.flat_map(|(_, all)| all));
        tiles.sort_by_key(|(tile, _)| tile.range.start);
        let (boxes, mut links): (_, Vec<_>) =
            tiles.into_iter().map(|(tile, href)| (tile.element.id(), href)).unzip();
        let mut seen = HashSet::new();
        links.retain(|href| seen.insert(*href));
        (self.other_products, self.tile_links) = (boxes, links);
    }

    /// Sets apart what follows a heading such as `You may also like`, up to the next heading of its level.
    fn find_recommendations(&mut self) {
        let (layout, after) = (&self.layout, self.heading.as_ref().map_or(0, |heading| heading.end));
        let headings =
            layout.boxes.iter().filter(|inner| inner.range.start >= after && inner.level().is_some());
        for title in
            headings.filter(|title| wording::announces_other_products(layout.text_of(&title.range))).take(20)
        {
            let is_only_title =
                |outer: &&TextBox| layout.text_of(&outer.range) == layout.text_of(&title.range);
            let Some(wrapper) = layout.around(title).take_while(is_only_title).last() else { continue };
            let ends_it = |next: &TextBox| {
                layout
                    .inside(next)
                    .take(3)
                    .any(|inner| inner.level().is_some_and(|level| Some(level) <= title.level()))
                    && !next.has_link
            };
            let section = layout.following(wrapper).take_while(|next| !ends_it(next));
            self.other_products.extend(section.map(|part| part.element.id()));
        }
    }

    fn find_buy_buttons(&mut self) {
        let is_buy_button = |button: &&TextBox<'a>| {
            let element = button.element;
            let labels =
                ["value", "title", "alt", "aria-label"].into_iter().filter_map(|name| element.attr(name));
            // A link to another of the shop's pages leads to a product, and does not buy one.
            let acts = |href: &str| {
                pattern!(r"(?i)^(https?:)?//|cart|basket|korb|panier|kurv|ko[sš]i|add|buy|order|\?")
                    .is_match(href)
            };
            Traits::is_button(element)
                && button.link().is_none_or(acts)
                && (labels.chain([self.layout.text_of(&button.range)]).any(wording::invites_to_buy)
                    || button.traits().buy)
                && !self.is_box_apart(button)
        };
        let buttons = self.layout.boxes.iter().filter(is_buy_button).take(MAX_AMOUNTS);
        let buttons = buttons.map(|button| BuyButton {
            at: button.range.start,
            is_link: button.element.value().name() == "a",
            is_disabled: Traits::is_disabled(button.element),
        });
        self.buy_buttons = buttons.collect();
    }
}

/// Whether a link gives a tile its name, as a link to a brand or to reviews does not.
fn is_title(layout: &Layout, link: &TextBox, tile: &TextBox) -> bool {
    let around = || layout.around(link).take(3).take_while(|outer| outer.range.len() <= tile.range.len());
    let names = |part: &TextBox| part.level().is_some() || part.traits().title;
    // Without a telling element, the title is the link that a row's text begins with.
    let opens_row =
        !link.range.is_empty() && layout.text_of(&(tile.range.start..link.range.start)).is_empty();
    !around().any(|outer| outer.traits().brand)
        && (link.has_image || opens_row || around().any(names) || layout.inside(link).take(20).any(names))
}

/// The heading most like the page's title.
fn heading(layout: &Layout, page: &Page, name: Option<&str>) -> Option<Range<usize>> {
    let titles = [name, page.meta("og:title"), page.title];
    let titles: Vec<_> =
        titles.into_iter().flatten().filter_map(tidy).map(|title| Trigrams::new(&title)).collect();
    let has_text = |text_box: &&TextBox| {
        (2..400).contains(&text_box.range.len()) && !layout.text_of(&text_box.range).is_empty()
    };
    let score = |text_box: &TextBox| {
        let rank = match text_box.level() {
            Some(1) => 0.6,
            Some(2..=4) => 0.2,
            _ if Traits::names_title(text_box.element) => 0.0,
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
    // A main heading that is a link is the shop's logo.
    let mut main_headings: Vec<_> =
        layout.boxes.iter().filter(has_text).filter(|text_box| text_box.level() == Some(1)).collect();
    if main_headings.len() > 1 {
        main_headings.retain(|text_box| !text_box.has_link);
    }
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
