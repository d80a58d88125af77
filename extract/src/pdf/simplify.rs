//! Rewrites a page as one stream of text operators.
//!
//! pdf-extract forgets where a form (a reusable group, such as a leaflet's tile) was placed, reads
//! images as if they were forms, skips the `'` and `"` operators and panics on some colours.

use std::collections::HashMap;

use pdf_extract::content::{Content, Operation};
use pdf_extract::{Dictionary, Document, Object, ObjectId, Stream};

use super::fonts;
use crate::layout::Font;

const MAX_FORM_DEPTH: usize = 12;
const MAX_TREE_DEPTH: usize = 32;
const MAX_OPERATIONS: usize = 2_000_000;
/// Fewer curves than this are an ornament, not text that was turned into outlines.
const OUTLINE_CURVES: usize = 2_000;

/// What the text operators do not tell.
pub(super) struct Looks {
    /// One for each string that the page shows.
    pub strings: Vec<Shown>,
    /// The page draws an image, or outlines enough to be text.
    pub has_picture: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Shown {
    pub font: Font,
    /// It is the first string of a text object.
    pub opens_object: bool,
}

pub(super) fn simplify(document: &mut Document, page: ObjectId) -> Result<Looks, String> {
    let failed = |error: pdf_extract::Error| error.to_string();
    let entry = |node, key| Dictionary::get_deref(node, key, document).and_then(Object::as_dict).ok();
    let ancestry = std::iter::successors(document.get_dictionary(page).ok(), |node| entry(node, b"Parent"));
    let resources: Vec<&Dictionary> =
        ancestry.take(MAX_TREE_DEPTH).filter_map(|node| entry(node, b"Resources")).collect();
    let mut text = TextOnly::default();
    text.copy(document, &document.get_page_content(page).map_err(failed)?, &resources, 0)?;

    let content = Content { operations: text.operations }.encode().map_err(failed)?;
    let content = document.add_object(Stream::new(Dictionary::new(), content));
    let page = document.get_dictionary_mut(page).map_err(failed)?;
    page.set("Contents", content);
    page.set("Resources", Dictionary::from_iter([("Font", Object::Dictionary(text.fonts))]));
    Ok(Looks { strings: text.shown, has_picture: text.has_image || text.curves >= OUTLINE_CURVES })
}

#[derive(Default)]
struct TextOnly {
    operations: Vec<Operation>,
    fonts: Dictionary,
    /// The looks of each font in `fonts`.
    described: HashMap<String, Font>,
    shown: Vec<Shown>,
    opens_object: bool,
    state: State,
    saved: Vec<State>,
    seen: usize,
    has_image: bool,
    curves: usize,
}

#[derive(Clone, Copy, Default)]
struct State {
    font: Font,
    colour: [u8; 3],
    /// Word processors embolden a font that has no bold by also stroking its outline.
    stroked: bool,
}

impl TextOnly {
    fn copy(
        &mut self,
        document: &Document,
        content: &[u8],
        resources: &[&Dictionary],
        depth: usize,
    ) -> Result<(), String> {
        if depth > MAX_FORM_DEPTH {
            return Err(format!("forms are nested more than {MAX_FORM_DEPTH} deep"));
        }
        let content = Content::decode(content).map_err(|error| error.to_string())?;
        self.seen += content.operations.len();
        if self.seen > MAX_OPERATIONS {
            return Err(format!("more than {MAX_OPERATIONS} drawing operations"));
        }
        for Operation { operator, mut operands } in content.operations {
            let resource = |kind: &[u8]| {
                let name = operands.first()?.as_name().ok()?;
                resources.iter().find_map(|all| {
                    all.get_deref(kind, document).ok()?.as_dict().ok()?.get_deref(name, document).ok()
                })
            };
            match operator.as_str() {
                "Do" => {
                    if let Some(Object::Stream(form)) = resource(b"XObject") {
                        self.copy_form(document, form, resources, depth)?;
                    }
                }
                "Tf" => {
                    if let Some(Object::Dictionary(font)) = resource(b"Font") {
                        operands[0] = self.adopt(document, font);
                        self.push("Tf", operands);
                    }
                }
                "'" | "\"" => {
                    self.push("T*", Vec::new());
                    self.push("Tj", operands.pop().into_iter().collect());
                }
                "g" | "rg" | "k" | "sc" | "scn" => self.state.colour = colour(&operands),
                "Tr" => self.state.stroked = matches!(operands[..], [Object::Integer(2)]),
                "BI" => self.has_image = true,
                "c" | "v" | "y" => self.curves += 1,
                "q" | "Q" | "cm" | "BT" | "ET" | "Tj" | "TJ" | "Tc" | "Tw" | "Tz" | "TL" | "Ts" | "Tm"
                | "Td" | "TD" | "T*" => self.push(&operator, operands),
                _ => {}
            }
        }
        Ok(())
    }

    fn copy_form(
        &mut self,
        document: &Document,
        form: &Stream,
        outer: &[&Dictionary],
        depth: usize,
    ) -> Result<(), String> {
        let entry = |key: &[u8]| form.dict.get_deref(key, document).ok();
        if entry(b"Subtype").and_then(|kind| kind.as_name().ok()) != Some(b"Form") {
            self.has_image = true;
            return Ok(());
        }
        let own = entry(b"Resources").and_then(|resources| resources.as_dict().ok());
        let resources: Vec<&Dictionary> = own.into_iter().chain(outer.iter().copied()).collect();
        self.push("q", Vec::new());
        if let Some(Object::Array(matrix)) = entry(b"Matrix") {
            self.push("cm", matrix.clone());
        }
        let content = form.get_plain_content().map_err(|error| error.to_string())?;
        self.copy(document, &content, &resources, depth + 1)?;
        self.push("Q", Vec::new());
        Ok(())
    }

    /// Gives the font a name that is unique on the page, since each form has names of its own.
    fn adopt(&mut self, document: &Document, font: &Dictionary) -> Object {
        let name = format!("F{font:p}");
        self.state.font = *self.described.entry(name.clone()).or_insert_with(|| {
            self.fonts.set(name.as_str(), fonts::repaired(document, font));
            fonts::describe(document, font)
        });
        Object::Name(name.into_bytes())
    }

    fn push(&mut self, operator: &str, operands: Vec<Object>) {
        let State { font, colour, stroked } = self.state;
        let font = Font { colour, weight: if stroked { font.weight.max(3) } else { font.weight }, ..font };
        let mut show =
            || self.shown.push(Shown { font, opens_object: std::mem::take(&mut self.opens_object) });
        match (operator, operands.first()) {
            ("BT", _) => self.opens_object = true,
            ("q", _) => self.saved.push(self.state),
            ("Q", _) => self.state = self.saved.pop().unwrap_or(self.state),
            ("Tj", _) => show(),
            ("TJ", Some(Object::Array(parts))) => {
                parts.iter().filter(|part| part.as_str().is_ok()).for_each(|_| show());
            }
            _ => {}
        }
        self.operations.push(Operation::new(operator, operands));
    }
}

/// The number of parts tells grey, RGB and CMYK apart, which is exact enough to compare styles.
fn colour(operands: &[Object]) -> [u8; 3] {
    let parts: Vec<f32> = operands.iter().filter_map(|part| part.as_float().ok()).collect();
    let light = match parts[..] {
        [grey] => [grey; 3],
        [red, green, blue] => [red, green, blue],
        [cyan, magenta, yellow, black] => [cyan, magenta, yellow].map(|ink| (1.0 - ink) * (1.0 - black)),
        _ => [0.0; 3],
    };
    // Text that was pasted together differs in shades of black that nobody sees.
    if light.iter().all(|part| *part < 0.18) { [0; 3] } else { light.map(|part| (255.0 * part) as u8) }
}
