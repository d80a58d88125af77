//! What a PDF's font looks like, and the repairs that pdf-extract needs to measure its glyphs.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use pdf_extract::{Dictionary, Document, Object};

use crate::layout::Font;
use crate::pattern;

/// Character identifiers have 16 bits.
const MAX_GLYPHS: i64 = 1 << 16;

/// The font's family, weight and slant, from its name or else its descriptor.
pub(super) fn describe(document: &Document, font: &Dictionary) -> Font {
    let descriptor = descendant(document, font).unwrap_or(font).get_deref(b"FontDescriptor", document);
    let described = |key: &[u8]| descriptor.as_ref().ok()?.as_dict().ok()?.get_deref(key, document).ok();
    let name = font.get_deref(b"BaseFont", document).ok().or_else(|| described(b"FontName"));
    let name = String::from_utf8_lossy(name.and_then(|name| name.as_name().ok()).unwrap_or_default());
    // A subset's name starts with a tag and a plus sign.
    let name = name.rsplit('+').next().unwrap_or_default().to_lowercase();
    let number = |key| described(key).and_then(|number| number.as_float().ok());
    let weights =
        [("semib", 2), ("demi", 2), ("bold", 3), ("black", 4), ("heavy", 4), ("medi", 1), ("light", -1)];
    let named = weights.iter().find(|(word, _)| name.contains(word)).map(|(_, weight)| *weight);
    let family = pattern!(r"(?:ps)?(?:mt)?(?:[-,].*)?$| ").replace_all(&name, "");
    Font {
        family: BuildHasherDefault::<DefaultHasher>::default().hash_one(family),
        weight: named.or(number(b"FontWeight").map(|weight| (weight / 100.0 - 4.0) as i8)).unwrap_or(0),
        italic: pattern!("ital|oblique|-it$").is_match(&name)
            || number(b"ItalicAngle").is_some_and(|a| a != 0.0),
        colour: [0; 3],
    }
}

/// pdf-extract misreads a range of equal widths, as browsers write for digits, and takes a Type 3
/// font's widths to be in thousandths whatever its matrix says.
pub(super) fn repaired(document: &Document, original: &Dictionary) -> Dictionary {
    let array = |font, key| Dictionary::get_deref(font, key, document).and_then(Object::as_array).ok();
    let mut font = original.clone();
    if let Some(inner) = descendant(document, original) {
        let mut copy = inner.clone();
        copy.set("W", listed_widths(document, array(inner, b"W").map_or(&[], Vec::as_slice)));
        if let Ok(width) = inner.get_deref(b"DW", document).and_then(Object::as_float) {
            copy.set("DW", width as i64);
        }
        font.set("DescendantFonts", vec![Object::Dictionary(copy)]);
    } else if let Some((matrix, widths)) = array(original, b"FontMatrix").zip(array(original, b"Widths")) {
        let scale = 1000.0 * matrix.first().and_then(|scale| scale.as_float().ok()).unwrap_or(0.001);
        let scaled = widths.iter().map(|width| Object::Real(scale * width.as_float().unwrap_or(0.0)));
        font.set("Widths", scaled.collect::<Vec<_>>());
    }
    font
}

fn descendant<'a>(document: &'a Document, font: &'a Dictionary) -> Option<&'a Dictionary> {
    let first = font.get_deref(b"DescendantFonts", document).ok()?.as_array().ok()?.first()?;
    document.dereference(first).ok()?.1.as_dict().ok()
}

/// Turns each `first last width` into `first [width width …]`.
fn listed_widths(document: &Document, entries: &[Object]) -> Vec<Object> {
    let mut entries = entries.iter().filter_map(|entry| Some(document.dereference(entry).ok()?.1));
    let (mut listed, mut room) = (Vec::new(), MAX_GLYPHS);
    while let Some((first, second)) = entries.next().zip(entries.next()) {
        let widths = match (first, second) {
            (Object::Integer(first), Object::Integer(last)) => {
                let count = last.saturating_sub(*first).saturating_add(1).clamp(0, room);
                room -= count;
                Object::Array(entries.next().map_or(Vec::new(), |width| vec![width.clone(); count as usize]))
            }
            _ => second.clone(),
        };
        listed.extend([first.clone(), widths]);
    }
    listed
}
