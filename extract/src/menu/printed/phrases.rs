//! Tells the words on a printed page from its prices, portions, dish numbers and additive codes.

use std::collections::{HashMap, HashSet};

use crate::layout::columns::Content;
use crate::layout::styles::Style;
use crate::layout::{self, Piece, share};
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
}

impl Content for Phrase {
    fn piece(&self) -> &Piece {
        &self.piece
    }

    fn has_words(&self) -> bool {
        !self.name.is_empty()
    }

    fn has_price(&self) -> bool {
        !self.prices.is_empty()
    }
}

type Rows = Vec<Vec<Piece>>;

/// The rows of each page.
pub(super) fn read(pages: Vec<Vec<Piece>>) -> Vec<Vec<Vec<Phrase>>> {
    let rows = |page| layout::rows(without_codes(page), 0.55, |piece| piece).into_iter().map(tidy).collect();
    let mut pages: Vec<Rows> = pages.into_iter().map(rows).collect();
    drop_dash_before_prices(&mut pages);
    mark_dish_numbers(&mut pages);
    mark_clock_times(&mut pages);
    let has_whole_prices = complete_whole_prices(&mut pages);
    let texts = pages.iter().flatten().flatten().map(|piece| piece.text.as_str());
    let short_style = has_whole_prices || prices::short_style(texts);
    let page = |rows: Rows| rows.into_iter().map(|row| phrases(row, short_style)).collect();
    pages.into_iter().map(page).collect()
}

/// Drops the small or raised `1,12` after a name. The pieces come row by row.
fn without_codes(pieces: Vec<Piece>) -> Vec<Piece> {
    /// How many pieces from its name a code may be listed.
    const NEARBY: usize = 16;
    let is_code = |at: usize| {
        let code = &pieces[at];
        let could_be_price = pattern!(r"^\d+(?:[.,]\d[05]?)?$").is_match(&code.text);
        let mut nearby = pieces[at.saturating_sub(NEARBY)..pieces.len().min(at + NEARBY)].iter();
        pattern!(r"^\(?\w{1,2}(?:[,. ]+\w{1,2})*[,.]?\)?$").is_match(&code.text)
            && !pattern!(r"\d ?(?:l|cl|ml|g|kg|cm)$|^(?:ab|je)$|[,.]\d[05]$").is_match(&code.text)
            && nearby.any(|name| {
                let rise = (name.y - code.y) / name.size;
                (-0.3..1.0).contains(&((code.x - name.right()) / name.size))
                    && (-0.1..0.7).contains(&rise)
                    && code.size < 0.85 * name.size
                    && (rise > 0.1 || !could_be_price && code.text.contains(','))
            })
    };
    (0..pieces.len()).filter(|&at| !is_code(at)).map(|at| pieces[at].clone()).collect()
}

/// Turns `7 Suppe` into `7. Suppe` where such numbers count up, unlike that in `2 Weißwürste`.
fn mark_dish_numbers(pages: &mut [Rows]) {
    let numbered = pages.iter_mut().flatten().flatten().filter_map(|piece| {
        let number = pattern!(r"^(\d{1,3})[a-z]? \S").captures(&piece.text)?[1].parse::<u16>().ok()?;
        words::only_labels(&piece.text).is_none().then_some((number, piece))
    });
    let numbered: Vec<(u16, &mut Piece)> = numbered.collect();
    let numbers: HashSet<u16> = numbered.iter().map(|(number, _)| *number).collect();
    let is_serial = share(numbers.iter().map(|number| numbers.contains(&(number + 1)))) > 0.5;
    if is_serial && numbers.len() >= 5 {
        for (_, piece) in numbered {
            piece.text = piece.text.replacen(' ', ". ", 1);
        }
    }
}

/// Where prices have a decimal comma, `17.30` among words is a time.
fn mark_clock_times(pages: &mut [Rows]) {
    let amounts =
        pages.iter().flatten().flatten().filter_map(|piece| pattern!(r"\d[.,]\d").find(&piece.text));
    if share(amounts.map(|amount| amount.as_str().contains(','))) < 0.75 {
        return;
    }
    for piece in pages.iter_mut().flatten().flatten() {
        if pattern!(r"\pL").is_match(&piece.text) && prices::currency(&piece.text).is_none() {
            piece.text =
                pattern!(r"\b([12]?\d)\.(00|15|30|45)\b").replace_all(&piece.text, "$1:$2").into_owned();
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

/// `-2,00` is a deduction, unless the menu writes its prices so.
fn drop_dash_before_prices(pages: &mut [Rows]) {
    let priced =
        pages.iter().flatten().flatten().filter(|piece| pattern!(r"\d[.,]\d|€").is_match(&piece.text));
    let dashed = pattern!(r"(^|\s)[-–−] ?(\d)");
    if share(priced.map(|piece| dashed.is_match(&piece.text))) > 0.5 {
        for piece in pages.iter_mut().flatten().flatten() {
            piece.text = dashed.replace_all(&piece.text, "$1$2").into_owned();
        }
    }
}

/// Turns `18` into `18,00` where whole numbers stand as this menu's prices do, and says whether it did.
fn complete_whole_prices(pages: &mut [Rows]) -> bool {
    #[derive(Default)]
    struct Numbers<'a> {
        whole: Vec<(u16, &'a mut Piece)>,
        decimal: usize,
    }
    let mut kinds: HashMap<(Style, bool), Numbers> = HashMap::new();
    for (number, rows) in (1..).zip(pages.iter_mut()) {
        let last = rows.len().saturating_sub(1);
        for (at, piece) in
            rows.iter_mut().enumerate().flat_map(|(at, row)| row.iter_mut().map(move |piece| (at, piece)))
        {
            let ending = pattern!(r"(?:^|[^\d,\s]\s+)(?:€ ?)?(\d{1,3})([.,'’][\d–-]{1,2})?( ?€)?$");
            let Some(found) = ending.captures(&piece.text) else { continue };
            let alone = !pattern!(r"\pL").is_match(&piece.text);
            let numbers = kinds.entry((Style::of(piece).without_case(), alone)).or_default();
            match found[1].parse::<u16>() {
                _ if found.get(2).is_some() || found[0].contains('€') => numbers.decimal += 1,
                Ok(page) if alone && (at == 0 || at == last) && page.abs_diff(number) <= 1 => {}
                Ok(whole) => numbers.whole.push((whole, piece)),
                Err(_) => {}
            }
        }
    }
    let decimals: usize = kinds.values().map(|numbers| numbers.decimal).sum();
    let mut completed = false;
    for Numbers { whole, decimal } in kinds.into_values().filter(|numbers| numbers.whole.len() <= 5_000) {
        // Dish numbers count up.
        let counts_on = |(at, (number, piece)): (usize, &(u16, &mut Piece))| {
            let mut below =
                whole[at + 1..].iter().take(6).filter(|(_, next)| next.area().across(piece.area()) < 0.0);
            below.next().is_some_and(|(next, _)| *next == number + 1)
        };
        let serial: Vec<bool> = whole.iter().enumerate().map(counts_on).collect();
        let is_usual = if decimal > 0 && 4 * decimal >= decimals {
            8 * whole.len() >= decimal
        } else {
            whole.len() >= 3 && whole.len() > 2 * decimals
        };
        if !is_usual || decimal == 0 && share(serial.iter().copied()) > 0.6 {
            continue;
        }
        let counting = share(serial.iter().copied()) > 0.4;
        for (at, (_, piece)) in whole.into_iter().enumerate() {
            if !(counting && (serial[at] || at > 0 && serial[at - 1])) {
                piece.text.push_str(",00");
                completed = true;
            }
        }
    }
    // In "klein 9 | groß 12", the last price vouches for the others.
    for piece in pages.iter_mut().flatten().flatten().filter(|_| completed) {
        piece.text =
            pattern!(r"((?:^|\s)\d{1,3})( [|/] .*\d,\d\d?)$").replace(&piece.text, "${1},00$2").into_owned();
    }
    completed
}

fn phrases(row: Vec<Piece>, short_style: bool) -> Vec<Phrase> {
    let mut phrases: Vec<Phrase> = Vec::new();
    let (mut numbered, mut bulleted) = (false, false);
    let mut row = row.into_iter().peekable();
    while let Some(mut piece) = row.next() {
        let next = row.peek();
        let opens = next.is_some_and(|next| next.x - piece.right() < 4.0 * next.size);
        if pattern!(r"^(?:Nr\.? ?)?[A-Z]?\d{1,3} ?[a-z]?[.):]?$").is_match(&piece.text)
            && words::only_labels(&piece.text).is_none()
        {
            numbered = opens;
            continue;
        }
        if pattern!("^", BULLET, "$").is_match(&piece.text) {
            bulleted = opens;
            continue;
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
            phrases.push(Phrase { numbered, bulleted, ..phrase });
        }
        (numbered, bulleted) = (false, false);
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
        Phrase { piece, name: entry.name, prices: entry.prices, ..Phrase::default() }
    };
    entries.into_iter().enumerate().map(phrase).collect()
}
