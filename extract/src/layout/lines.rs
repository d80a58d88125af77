//! From words to phrases and rows, whatever order they were drawn in.

use super::Piece;
use crate::pattern;

/// Runs of words in one style from top to bottom, with each amount in one piece.
pub(crate) fn phrases(pieces: &[Piece]) -> Vec<Piece> {
    let mut phrases: Vec<Piece> = Vec::new();
    for row in rows(join_amounts(without_shadows(pieces.to_vec())), 0.15, |piece| piece) {
        let start = phrases.len();
        for piece in row {
            match phrases[start..].last_mut() {
                Some(last) if goes_on(last, &piece) => {
                    if !last.text.contains(char::is_alphanumeric) {
                        last.font = piece.font;
                    }
                    append(last, if piece.x - last.right() > 0.1 * piece.size { " " } else { "" }, &piece);
                }
                _ => phrases.push(piece),
            }
        }
    }
    for phrase in phrases.iter_mut().filter(|phrase| phrase.text.contains(['ﬀ', 'ﬁ', 'ﬂ', 'ﬃ', 'ﬄ']))
    {
        for (ligature, letters) in [('ﬀ', "ff"), ('ﬁ', "fi"), ('ﬂ', "fl"), ('ﬃ', "ffi"), ('ﬄ', "ffl")]
        {
            phrase.text = phrase.text.replace(ligature, letters);
        }
    }
    phrases
}

fn goes_on(last: &Piece, next: &Piece) -> bool {
    let gap = (next.x - last.right()) / next.size;
    let same_size = (last.size - next.size).abs() < 0.05 * next.size;
    // A sign or an accented letter may come from another font, and small capitals from another size.
    let is_sign = |piece: &Piece| !piece.text.contains(char::is_alphanumeric);
    let in_word = gap < 0.1
        && last.text.ends_with(char::is_alphabetic)
        && next.text.starts_with(char::is_alphabetic)
        && (same_size
            || !next.text.contains(char::is_lowercase) && (last.y - next.y).abs() < 0.05 * next.size);
    let small_capitals = last.font == next.font
        && next.size >= 0.68 * last.size
        && [last, next].iter().all(|piece| pattern!(r"^\p{Lu}[^\p{Ll},]*$").is_match(&piece.text));
    (-0.3..0.6).contains(&gap)
        && (in_word
            || small_capitals
            || is_sign(next)
            || same_size && (last.font == next.font || is_sign(last)))
}

pub(crate) fn append(piece: &mut Piece, separator: &str, next: &Piece) {
    piece.text.push_str(separator);
    piece.text.push_str(&next.text);
    piece.width = piece.width.max(next.right() - piece.x);
}

/// Groups items whose baselines differ by at most `tolerance` times their size, each row from the left.
pub(crate) fn rows<T>(mut items: Vec<T>, tolerance: f32, piece: impl Fn(&T) -> &Piece) -> Vec<Vec<T>> {
    items.sort_by(|a, b| piece(a).y.total_cmp(&piece(b).y));
    let level = |first: &Piece, next: &Piece| next.y - first.y <= tolerance * next.size.min(first.size);
    let mut rows: Vec<Vec<T>> = Vec::new();
    for item in items {
        match rows.last_mut() {
            Some(row) if level(piece(&row[0]), piece(&item)) => row.push(item),
            _ => rows.push(vec![item]),
        }
    }
    rows.iter_mut().for_each(|row| row.sort_by(|a, b| piece(a).x.total_cmp(&piece(b).x)));
    rows
}

/// Outlines and shadows draw the same text twice.
fn without_shadows(mut pieces: Vec<Piece>) -> Vec<Piece> {
    pieces.sort_by(|a, b| a.y.total_cmp(&b.y));
    let mut kept: Vec<Piece> = Vec::new();
    for piece in pieces {
        let near = 0.12 * piece.size;
        let mut level = kept.iter().rev().take_while(|other| piece.y - other.y < near);
        if !level.any(|other| (other.x - piece.x).abs() < near && other.text == piece.text) {
            kept.push(piece);
        }
    }
    kept
}

/// Joins a large `29` and the small `90` beside it. The pieces come sorted by baseline.
fn join_amounts(mut pieces: Vec<Piece>) -> Vec<Piece> {
    for index in 0..pieces.len() {
        let whole = &pieces[index];
        if !pattern!(r"(?i)^(?:\D{0,12}|\d+ for )\d[\d ]{0,5}[.,:]?$").is_match(&whole.text) {
            continue;
        }
        let first = pieces.partition_point(|piece| piece.y < whole.y - 0.8 * whole.size);
        let end = pieces.partition_point(|piece| piece.y <= whole.y + 0.2 * whole.size);
        let gap = |other: usize| (pieces[other].x - whole.right()) / whole.size;
        let fraction = (first..end)
            .filter(|&other| other != index && (-0.45..0.9).contains(&gap(other)))
            .filter(|&other| {
                let Piece { text, size, .. } = &pieces[other];
                let smaller = (0.2..0.92).contains(&(size / whole.size));
                (smaller && pattern!(r"^[.,]?\d\d(?: ?€|\*)?$").is_match(text))
                    || pattern!(r"^[.,:]?[-–—]$").is_match(text)
            })
            .min_by(|&a, &b| gap(a).abs().total_cmp(&gap(b).abs()));
        if let Some(other) = fraction {
            let mut fraction = pieces[other].clone();
            pieces[other].text.clear();
            fraction.text = fraction.text.trim_start_matches(['.', ',', ':']).to_owned();
            let whole = &mut pieces[index];
            whole.text.truncate(whole.text.trim_end_matches(['.', ',', ':']).len());
            append(whole, ",", &fraction);
        }
    }
    pieces.retain(|piece| !piece.text.trim_matches(['.', ',', ' ']).is_empty());
    pieces
}
