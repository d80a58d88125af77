//! Rewrites a page as one stream of text operators.
//!
//! pdf-extract forgets where a form (a reusable group, such as a leaflet's tile) was placed, reads
//! images as if they were forms, skips the `'` and `"` operators and panics on some colours.

use pdf_extract::content::{Content, Operation};
use pdf_extract::{Dictionary, Document, Object, ObjectId, Stream};

const MAX_FORM_DEPTH: usize = 12;
const MAX_TREE_DEPTH: usize = 32;
const MAX_OPERATIONS: usize = 2_000_000;

/// Returns, for each string that the page shows, whether its font is bold.
pub(super) fn simplify(document: &mut Document, page: ObjectId) -> Result<Vec<bool>, String> {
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
    Ok(text.weights)
}

#[derive(Default)]
struct TextOnly {
    operations: Vec<Operation>,
    fonts: Dictionary,
    weights: Vec<bool>,
    bold: bool,
    saved: Vec<bool>,
    seen: usize,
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
                        operands[0] = self.adopt(font);
                        self.push("Tf", operands);
                    }
                }
                "'" | "\"" => {
                    self.push("T*", Vec::new());
                    self.push("Tj", operands.pop().into_iter().collect());
                }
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
    fn adopt(&mut self, font: &Dictionary) -> Object {
        let face = font.get(b"BaseFont").and_then(Object::as_name).unwrap_or_default();
        let face = String::from_utf8_lossy(face).to_lowercase();
        self.bold = ["bold", "black", "heavy"].iter().any(|weight| face.contains(weight));
        let name = format!("F{font:p}");
        if !self.fonts.has(name.as_bytes()) {
            self.fonts.set(name.as_str(), font.clone());
        }
        Object::Name(name.into_bytes())
    }

    fn push(&mut self, operator: &str, operands: Vec<Object>) {
        match (operator, operands.first()) {
            ("q", _) => self.saved.push(self.bold),
            ("Q", _) => self.bold = self.saved.pop().unwrap_or(self.bold),
            ("Tj", _) => self.weights.push(self.bold),
            ("TJ", Some(Object::Array(parts))) => {
                self.weights.extend(parts.iter().filter(|part| part.as_str().is_ok()).map(|_| self.bold));
            }
            _ => {}
        }
        self.operations.push(Operation::new(operator, operands));
    }
}
