//! From a PDF's bytes to pieces of text.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pdf_extract::{Document, MediaBox, ObjectId, OutputDev, OutputError, Transform};

use super::Sheet;
use super::simplify::{Shown, simplify};
use crate::Error;
use crate::layout::Font;
use crate::layout::words::{Glyph, Words};

const MAX_PAGES: usize = 200;
const MAX_PIECES: usize = 5_000;

pub(super) fn sheets(bytes: &[u8]) -> Result<Vec<Sheet>, Error> {
    let unreadable = |cause: &str| Error::Malformed(format!("unreadable PDF: {cause}"));
    let (mut document, ids) = contained(|| {
        let document = Document::load_mem(bytes).map_err(|error| error.to_string())?;
        let ids = document.get_pages();
        Ok((document, ids))
    })
    .map_err(|cause| unreadable(&cause))?;
    if document.is_encrypted() {
        return Err(unreadable("it needs a password"));
    }
    if ids.len() > MAX_PAGES {
        return Err(Error::Limit(format!("a PDF may have {MAX_PAGES} pages")));
    }
    let pages: Vec<Sheet> = ids
        .into_iter()
        .map(|(number, id)| {
            contained(|| read_page(&mut document, number, id)).unwrap_or_else(|cause| Sheet {
                error: Some(format!("page {number}: {cause}")),
                ..Sheet::default()
            })
        })
        .collect();
    if pages.iter().all(|page| page.error.is_some()) {
        let cause = pages.first().and_then(|page| page.error.as_deref());
        return Err(unreadable(cause.unwrap_or("it has no pages")));
    }
    Ok(pages)
}

/// pdf-extract panics on much that it does not expect.
fn contained<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("damaged or unsupported content".into()))
}

fn read_page(document: &mut Document, number: u32, id: ObjectId) -> Result<Sheet, String> {
    let looks = simplify(document, id)?;
    let mut collector = Collector { strings: looks.strings.into_iter(), ..Collector::default() };
    pdf_extract::output_doc_page(document, &mut collector, number).map_err(|error| match error {
        OutputError::IoError(limit) => limit.to_string(),
        other => other.to_string(),
    })?;
    collector.words.iter_mut().for_each(Words::end_run);
    let letters = |words: &Words| words.pieces.iter().map(|piece| piece.text.len()).sum::<usize>();
    let pieces = collector.words.into_iter().rev().max_by_key(letters).unwrap_or_default().pieces;
    if pieces.len() > MAX_PIECES {
        return Err(too_many_pieces());
    }
    Ok(Sheet { pieces, has_picture: looks.has_picture, error: None })
}

fn too_many_pieces() -> String {
    format!("more than {MAX_PIECES} pieces of text")
}

#[derive(Default)]
struct Collector {
    strings: std::vec::IntoIter<Shown>,
    string: Shown,
    spaced: bool,
    /// By the direction of writing, in quarter turns.
    words: [Words; 4],
}

impl OutputDev for Collector {
    fn output_character(
        &mut self,
        matrix: &Transform,
        width: f64,
        _spacing: f64,
        font_size: f64,
        text: &str,
    ) -> Result<(), OutputError> {
        if text.chars().all(|c| c.is_whitespace() || c.is_control()) {
            self.spaced |= !text.is_empty();
            return Ok(());
        }
        let (across, up) = (matrix.m31 as f32, matrix.m32 as f32);
        let (turns, x, y) = match (matrix.m11.abs() >= matrix.m12.abs(), matrix.m11 > 0.0, matrix.m12 > 0.0) {
            (true, true, _) => (0, across, -up),
            (false, _, true) => (1, up, across),
            (true, false, _) => (2, -across, up),
            (false, _, false) => (3, -up, -across),
        };
        let along = matrix.m11.hypot(matrix.m12);
        // A font that has no italic is slanted by its matrix, which must not count as height.
        let height = (matrix.m11 * matrix.m22 - matrix.m12 * matrix.m21).abs() / along;
        let slanted = matrix.m21.hypot(matrix.m22) > 1.01 * height;
        let (size, width) = ((font_size * height).abs() as f32, (width * font_size * along).abs() as f32);
        if size < 0.5 || ![x, y, size, width].iter().all(|length| length.abs() < 1e6) {
            return Ok(());
        }
        let spaced = std::mem::take(&mut self.spaced);
        let font = Font { italic: self.string.font.italic || slanted, ..self.string.font };
        let placed = std::mem::take(&mut self.string.opens_object);
        self.words[turns].push(Glyph { text: text.to_owned(), x, y, width, size, font, spaced, placed });
        if self.words[turns].pieces.len() > MAX_PIECES {
            return Err(std::io::Error::other(too_many_pieces()).into());
        }
        Ok(())
    }

    fn begin_word(&mut self) -> Result<(), OutputError> {
        self.string = self.strings.next().unwrap_or_default();
        Ok(())
    }

    fn begin_page(
        &mut self,
        _: u32,
        _: &MediaBox,
        _: Option<(f64, f64, f64, f64)>,
    ) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_page(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_word(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_line(&mut self) -> Result<(), OutputError> {
        Ok(())
    }
}
