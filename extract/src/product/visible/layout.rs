//! A page as lines of text, with the element behind each piece.

use std::cell::OnceCell;
use std::ops::Range;

use ego_tree::iter::Edge;
use scraper::ElementRef;

use super::traits::Traits;

const INLINE: [&str; 19] = [
    "a", "abbr", "b", "bdi", "big", "data", "del", "em", "font", "i", "ins", "label", "mark", "s", "small",
    "span", "strike", "strong", "sup",
];
const UNSEEN: [&str; 9] =
    ["head", "script", "style", "noscript", "template", "select", "textarea", "svg", "iframe"];

pub(super) struct Layout<'a> {
    pub text: String,
    /// In document order, so a parent comes before its children.
    pub boxes: Vec<TextBox<'a>>,
    /// Where each piece of text starts, and its box.
    pieces: Vec<(usize, usize)>,
}

pub(super) struct TextBox<'a> {
    pub element: ElementRef<'a>,
    pub range: Range<usize>,
    parent: Option<usize>,
    /// Its own place among the boxes, and those of all that it holds.
    places: Range<usize>,
    /// It holds a link to another page.
    pub has_link: bool,
    pub has_image: bool,
    /// How many levels up an element is named as a price.
    levels_to_price: usize,
    traits: OnceCell<Traits>,
}

impl<'a> TextBox<'a> {
    /// Where it leads, if it is a link to another page.
    pub fn link(&self) -> Option<&'a str> {
        link(self.element)
    }

    /// The level of a heading: 1 for `h1`.
    pub fn level(&self) -> Option<u8> {
        match self.element.value().name().as_bytes() {
            [b'h', digit @ b'1'..=b'6'] => Some(digit - b'0'),
            _ => None,
        }
    }

    pub fn traits(&self) -> Traits {
        *self.traits.get_or_init(|| Traits::of(self.element))
    }

    fn is_in_price(&self) -> bool {
        self.levels_to_price <= 2
    }
}

/// The start of an element's text. For a price, struck-out parts are left out and raised cents are joined.
pub(in crate::product) fn short_text(element: ElementRef, is_price: bool) -> String {
    Layout::build(element, 64, is_price).text
}

impl<'a> Layout<'a> {
    pub fn of_page(root: ElementRef<'a>) -> Self {
        Self::build(root, usize::MAX, false)
    }

    fn build(root: ElementRef<'a>, max_steps: usize, is_price: bool) -> Self {
        let mut layout = Layout { text: String::new(), boxes: Vec::new(), pieces: Vec::new() };
        let (mut current, mut skipping) = (None::<usize>, None);
        for edge in root.traverse().take(max_steps) {
            match edge {
                Edge::Close(node) if skipping == Some(node.id()) => skipping = None,
                _ if skipping.is_some() => {}
                Edge::Open(node) => match (ElementRef::wrap(node), node.value().as_text(), current) {
                    (Some(element), _, Some(_))
                        if is_unseen(element) || (is_price && Traits::is_struck(element)) =>
                    {
                        skipping = Some(node.id())
                    }
                    (Some(element), ..) => current = Some(layout.open(element, current, is_price)),
                    (_, Some(text), Some(owner)) => layout.write(text, owner),
                    _ => {}
                },
                Edge::Close(node) if node.value().is_element() => {
                    current = current.and_then(|index| layout.close(index))
                }
                Edge::Close(_) => {}
            }
        }
        layout
    }

    fn open(&mut self, element: ElementRef<'a>, parent: Option<usize>, is_price: bool) -> usize {
        self.break_line(element, parent);
        let tag = element.value().name();
        let inherited =
            parent.map_or(usize::MAX, |parent| self.boxes[parent].levels_to_price.saturating_add(1));
        self.boxes.push(TextBox {
            element,
            range: self.text.len()..self.text.len(),
            parent,
            places: self.boxes.len()..self.boxes.len() + 1,
            has_link: link(element).is_some(),
            has_image: matches!(tag, "img" | "picture"),
            levels_to_price: if is_price || Traits::names_price(element) { 0 } else { inherited },
            traits: OnceCell::new(),
        });
        let index = self.boxes.len() - 1;
        if let ("input", Some("submit" | "button"), Some(label)) =
            (tag, element.attr("type"), element.attr("value"))
        {
            self.write(label, index);
        }
        index
    }

    fn close(&mut self, index: usize) -> Option<usize> {
        self.boxes[index].range.end = self.text.len();
        self.boxes[index].places.end = self.boxes.len();
        let TextBox { element, parent, has_link, has_image, .. } = self.boxes[index];
        self.break_line(element, parent);
        self.boxes[parent?].has_link |= has_link;
        self.boxes[parent?].has_image |= has_image;
        parent
    }

    /// Blocks end a line, except inside a price, where they only place its sign and cents.
    fn break_line(&mut self, element: ElementRef, parent: Option<usize>) {
        if INLINE.contains(&element.value().name()) {
            return;
        }
        let line_is_short = self.text.bytes().rev().take(12).any(|byte| byte == b'\n');
        if line_is_short && parent.is_some_and(|parent| self.boxes[parent].levels_to_price == 0) {
            self.space();
        } else if !self.text.ends_with('\n') {
            self.text.push('\n');
        }
    }

    fn space(&mut self) {
        if !self.text.ends_with([' ', '\n']) {
            self.text.push(' ');
        }
    }

    fn write(&mut self, text: &str, owner: usize) {
        let is_digit = |c: char| c.is_ascii_digit();
        let trimmed = text.trim();
        let before = self.text.trim_end_matches(' ');
        let after_digit = before.ends_with(is_digit);
        if after_digit && trimmed.starts_with(is_digit) {
            // Digits in two elements are units and cents, or two numbers; never one whole number.
            let holder = &self.boxes[owner];
            let has_cents = before.trim_end_matches(is_digit).ends_with(['.', ','])
                && before.bytes().rev().take_while(u8::is_ascii_digit).count() != 3;
            let is_cents = trimmed.bytes().take_while(u8::is_ascii_digit).count() == 2
                && (trimmed.len() == 2
                    || (holder.element.value().name() == "sup" && !trimmed.contains(['%', ',', '.'])))
                && (holder.is_in_price() || holder.element.value().name() == "sup");
            if is_cents && !has_cents {
                self.text.truncate(before.len());
                self.text.push(',');
            } else {
                self.text.push_str(" | ");
            }
        } else if after_digit && trimmed.starts_with([',', '.']) {
            self.text.truncate(before.len());
        } else if text.starts_with(char::is_whitespace)
            || (before.ends_with(char::is_alphabetic)
                && trimmed.starts_with(char::is_alphabetic)
                && self.boxes[owner].is_in_price())
        {
            self.space();
        }
        if !trimmed.is_empty() {
            self.pieces.push((self.text.len(), owner));
            for (index, word) in trimmed.split_whitespace().enumerate() {
                self.text.extend([if index > 0 { " " } else { "" }, word]);
            }
            if text.ends_with(char::is_whitespace) {
                self.space();
            }
        }
    }

    /// A box's text. Joining cents can shift an end by a space, hence the care.
    pub fn text_of(&self, range: &Range<usize>) -> &str {
        let end = self.text.floor_char_boundary(range.end);
        self.text[self.text.floor_char_boundary(range.start).min(end)..end].trim()
    }

    /// The boxes around a place in the text, innermost first.
    pub fn boxes_at(&self, offset: usize) -> impl Iterator<Item = &TextBox<'a>> {
        let piece = self.pieces.partition_point(|&(start, _)| start <= offset).checked_sub(1);
        let innermost = piece.map(|piece| &self.boxes[self.pieces[piece].1]);
        innermost.into_iter().flat_map(|inner| self.around(inner))
    }

    /// A box and those around it, innermost first.
    pub fn around(&self, inner: &TextBox) -> impl Iterator<Item = &TextBox<'a>> + use<'_, 'a> {
        let parent = |inner: &&TextBox| inner.parent.map(|parent| &self.boxes[parent]);
        std::iter::successors(Some(&self.boxes[inner.places.start]), parent)
    }

    /// A box and those inside it, in order.
    pub fn inside(&self, outer: &TextBox) -> impl Iterator<Item = &TextBox<'a>> + use<'_, 'a> {
        self.boxes[outer.places.clone()].iter()
    }

    /// The later boxes of the same parent.
    pub fn following(&self, first: &TextBox) -> impl Iterator<Item = &TextBox<'a>> + use<'_, 'a> {
        let next =
            |known: &TextBox| self.boxes.get(known.places.end).filter(|next| next.parent == known.parent);
        std::iter::successors(next(first), move |known| next(known))
    }

    /// The text between each two tags, with its offset.
    pub fn pieces(&self) -> impl Iterator<Item = (usize, &str)> {
        let ends = self.pieces.iter().skip(1).map(|(start, _)| *start).chain([self.text.len()]);
        self.pieces
            .iter()
            .zip(ends)
            .filter_map(|(&(start, _), end)| Some((start, self.text.get(start..end)?.trim_end())))
    }

    /// Each line with its offset.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        self.text
            .split('\n')
            .scan(0, |offset, line| Some((std::mem::replace(offset, *offset + line.len() + 1), line)))
    }
}

fn link(element: ElementRef<'_>) -> Option<&str> {
    let leads_away =
        |href: &&str| !href.is_empty() && !href.starts_with('#') && !href.starts_with("javascript");
    element.attr("href").filter(|_| element.value().name() == "a").filter(leads_away)
}

fn is_unseen(element: ElementRef) -> bool {
    let tag = element.value().name();
    // Pages hide their whole body until a script has run.
    UNSEEN.contains(&tag)
        || (tag != "body"
            && (element.attr("hidden").is_some()
                || element
                    .attr("style")
                    .is_some_and(|style| style.contains("display:none") || style.contains("display: none"))))
}
