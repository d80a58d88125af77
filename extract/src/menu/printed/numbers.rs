//! Learns how a menu writes its numbers, and rewrites those that could be misread.

use std::collections::{HashMap, HashSet};

use crate::layout::styles::Style;
use crate::layout::{Area, Piece, share};
use crate::menu::{prices, words};
use crate::pattern;

const MAX_COMPARED: usize = 200;

pub(super) type Rows = Vec<Vec<Piece>>;

/// Says whether prices are written like `12,5`.
pub(super) fn clarify(pages: &mut [Rows]) -> bool {
    drop_dash_before_prices(pages);
    mark_dish_numbers(pages);
    mark_clock_times(pages);
    complete_whole_prices(pages)
        || prices::short_style(pages.iter().flatten().flatten().map(|piece| piece.text.as_str()))
}

/// Drops the small or raised `1,12` after a name. The pieces come row by row.
pub(super) fn without_codes(pieces: Vec<Piece>) -> Vec<Piece> {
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
        decimal: Vec<Area>,
        /// How many of those are written like `12,5`.
        short: usize,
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
                _ if found.get(2).is_some() || found[0].contains('€') => {
                    numbers.decimal.push(piece.area());
                    numbers.short += usize::from(
                        found.get(2).is_some_and(|cents| pattern!(r"^.\d$").is_match(cents.as_str())),
                    );
                }
                Ok(page) if alone && (at == 0 || at == last) && page.abs_diff(number) <= 1 => {}
                Ok(whole) => numbers.whole.push((whole, piece)),
                Err(_) => {}
            }
        }
    }
    let decimals: usize = kinds.values().map(|numbers| numbers.decimal.len()).sum();
    let mut completed = false;
    for ((_, alone), Numbers { mut whole, decimal: columns, short }) in kinds {
        let decimal = columns.len();
        // Beside prices such as 12,50, a whole number is one only in their column.
        if 2 * short < decimal {
            let in_column =
                |area: Area| columns.iter().take(MAX_COMPARED).any(|price| price.across(area) < 0.0);
            whole.retain(|(_, piece)| alone && in_column(piece.area()));
        }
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
