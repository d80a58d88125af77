//! Tells the words on a printed page from its prices, portions, dish numbers and additive codes.

use super::numbers::{self, Rows, without_codes};
use crate::layout::columns::Content;
use crate::layout::styles::Style;
use crate::layout::{self, Piece};
use crate::menu::prices::{self, Price};
use crate::menu::words;
use crate::pattern;

const BULLET: &str = r"[-–—•·●▪■◆♦►>*\p{Co}]";

#[derive(Default)]
pub(super) struct Phrase {
    pub piece: Piece,
    /// Its words, without numbers, codes and portions.
    pub name: String,
    pub prices: Vec<Price>,
    /// The portions that it names, if it holds nothing else.
    pub labels: Vec<String>,
    pub numbered: bool,
    pub bulleted: bool,
    /// It opens with `a)`, as a choice under a dish does.
    pub lettered: bool,
    pub is_day: bool,
}

impl Content for Phrase {
    fn piece(&self) -> &Piece {
        &self.piece
    }

    /// Days in the margin make no column of their own.
    fn has_words(&self) -> bool {
        !self.name.is_empty() && !self.is_day
    }

    fn has_price(&self) -> bool {
        !self.prices.is_empty()
    }
}

/// The rows of each page.
pub(super) fn read(pages: Vec<Vec<Piece>>) -> Vec<Vec<Vec<Phrase>>> {
    let rows = |page| layout::rows(without_codes(page), 0.55, |piece| piece).into_iter().map(tidy).collect();
    let mut pages: Vec<Rows> = pages.into_iter().map(rows).collect();
    let short_style = numbers::clarify(&mut pages);
    let page = |rows: Rows| {
        let mut rows: Vec<Vec<Phrase>> = rows.into_iter().map(|row| phrases(row, short_style)).collect();
        mark_column_titles(&mut rows);
        rows
    };
    pages.into_iter().map(page).collect()
}

/// Short words that stand side by side over a dish's prices are portions, whatever they say.
fn mark_column_titles(rows: &mut [Vec<Phrase>]) {
    const MAX_TITLE_BYTES: usize = 14;
    for at in 0..rows.len() {
        let is_title = |title: &Phrase| {
            let area = title.piece.area();
            // The title may go on for a line, and a price may stand halfway down its dish.
            let near = &rows[at + 1..rows.len().min(at + 5)];
            let is_over_price = || {
                let mut under = near.iter().flatten().filter(|phrase| phrase.piece.area().across(area) < 0.0);
                let wraps = |below: &Phrase| {
                    !below.has_price() && below.piece.y - area.bottom < 1.6 * title.piece.size
                };
                under
                    .find(|below| !wraps(below))
                    .filter(|price| price.has_price() && price.name.is_empty())
                    .is_some_and(|price| {
                        near.iter().flatten().any(|dish| {
                            dish.has_words()
                                && dish.piece.right() < area.left
                                && dish.piece.area().down(price.piece.area()) < 0.0
                        })
                    })
            };
            !title.labels.is_empty()
                || title.has_words()
                    && !title.has_price()
                    && title.name.len() <= MAX_TITLE_BYTES
                    && is_over_price()
        };
        let are_titles = |[a, b]: &[Phrase; 2]| {
            b.piece.x - a.piece.right() < 5.0 * b.piece.size
                && Style::of(&a.piece).same_type(Style::of(&b.piece))
                && is_title(a)
                && is_title(b)
        };
        let pairs: Vec<bool> = rows[at].array_windows().map(are_titles).collect();
        for nth in (0..pairs.len()).filter(|&nth| pairs[nth]) {
            for title in rows[at][nth..nth + 2].iter_mut().filter(|title| title.has_words()) {
                title.labels.push(std::mem::take(&mut title.name));
            }
        }
        let (row, below) = rows[at..].split_at_mut(1);
        for (nth, title) in row[0].iter_mut().enumerate() {
            let is_marked = pairs[nth.saturating_sub(1)..pairs.len().min(nth + 1)].contains(&true);
            let goes_on = |next: &&mut Phrase| {
                is_marked
                    && !next.has_price()
                    && next.piece.text.len() <= MAX_TITLE_BYTES
                    && next.piece.area().across(title.piece.area()) < 0.0
                    && next.piece.y - title.piece.y < 1.6 * title.piece.size
            };
            if let Some((next, label)) =
                below.iter_mut().take(2).flatten().find(goes_on).zip(title.labels.last_mut())
            {
                words::append_line(label, &next.piece.text);
                (next.name, next.labels) = Default::default();
            }
        }
    }
}

/// Joins `ab`, `€` and `/kg` to their amounts.
fn tidy(row: Vec<Piece>) -> Vec<Piece> {
    let mut kept: Vec<Piece> = Vec::new();
    for piece in row {
        let Some(last) = kept.last_mut() else {
            kept.push(piece);
            continue;
        };
        let gap = (piece.x - last.right()) / last.size;
        let is_sign = |text: &str| pattern!(r"(?i)^(?:€|eur|euro)$").is_match(text);
        let leads = (prices::is_lead(&last.text) || is_sign(&last.text))
            && pattern!(r"^(?:€ ?)?\d").is_match(&piece.text);
        let follows = (is_sign(&piece.text) || prices::is_per(&piece.text))
            && pattern!(r"^[^\pL]*[\d€-]$").is_match(&last.text);
        if gap < 3.0 && leads || gap < 1.5 && follows {
            layout::append(last, " ", &piece);
        } else {
            kept.push(piece);
        }
    }
    kept
}

fn phrases(row: Vec<Piece>, short_style: bool) -> Vec<Phrase> {
    let mut phrases: Vec<Phrase> = Vec::new();
    let (mut numbered, mut bulleted, mut lettered) = (false, false, false);
    let mut row = row.into_iter().peekable();
    while let Some(mut piece) = row.next() {
        let next = row.peek();
        let opens = next.is_some_and(|next| next.x - piece.right() < 4.0 * next.size);
        if pattern!(r"^(?:N[rº°o]\.? ?)?[A-Z]?\d{1,3} ?[a-z]?[.):]?$").is_match(&piece.text)
            && words::only_labels(&piece.text).is_none()
        {
            numbered = opens;
            continue;
        }
        if pattern!("^", BULLET, "$").is_match(&piece.text) {
            bulleted = opens;
            continue;
        }
        if let Some(letter) = pattern!(r"^[a-h]\)(?: |$)|^[a-h]\. ").find(&piece.text) {
            lettered = true;
            piece.text.drain(letter.range());
            if piece.text.is_empty() {
                continue;
            }
        }
        let before_price =
            next.is_some_and(|next| pattern!(r"^(?:€ ?)?\d+[.,][\d-]+ ?€?$").is_match(&next.text));
        if before_price && pattern!(r"^0[.,](?:[1-57]|25|33|75)$").is_match(&piece.text) {
            piece.text.push_str(" l");
        }
        numbered |= pattern!(r"^(?:\d{1,3}[a-z]?[.)]|\d{2,3}[a-z]?) [\p{Lu}\d„\x22“]").is_match(&piece.text);
        bulleted |= pattern!("^", BULLET).is_match(&piece.text);
        for mut phrase in scan(piece, short_style) {
            // "Glas 0,2 l" before a price is one portion.
            if before_price && phrase.labels.len() > 1 {
                phrase.labels = vec![phrase.labels.join(" ")];
            }
            phrases.push(Phrase { numbered, bulleted: bulleted || lettered, lettered, ..phrase });
        }
        (numbered, bulleted, lettered) = (false, false, false);
    }
    phrases
}

/// Usually one phrase; more where a piece lists several dishes.
fn scan(piece: Piece, short_style: bool) -> Vec<Phrase> {
    if let Some(labels) = words::only_labels(&piece.text) {
        return vec![Phrase { piece, labels, ..Phrase::default() }];
    }
    let entries = prices::scan(piece.text.trim_start_matches(|c| "●▪■◆♦►>".contains(c)), short_style);
    let width = piece.width / entries.len() as f32;
    let phrase = |(nth, mut entry): (usize, prices::Entry)| {
        let piece = Piece { x: piece.x + nth as f32 * width, width, ..piece.clone() };
        entry.prices.retain(|price| !price.could_be_codes);
        if let (Some(labels), Some(price)) = (words::only_labels(&entry.name), entry.prices.first_mut()) {
            price.label = labels.into_iter().next();
            entry.name.clear();
        }
        if prices::is_lead(&entry.name) || words::is_column_title(&entry.name) {
            entry.name.clear();
        }
        entry.prices.iter_mut().for_each(|price| price.column = piece.area().centre());
        let is_day = entry.prices.is_empty() && words::is_weekday(&entry.name);
        Phrase { piece, is_day, name: entry.name, prices: entry.prices, ..Phrase::default() }
    };
    entries.into_iter().enumerate().map(phrase).collect()
}
