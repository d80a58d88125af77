//! From a PDF's bytes to pieces of text.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pdf_extract::{Document, MediaBox, ObjectId, OutputDev, OutputError, Transform};

use super::{Page, Piece, simplify::simplify};
use crate::Error;

const MAX_PAGES: usize = 200;
const MAX_PIECES: usize = 5_000;
const MAX_PIECE_BYTES: usize = 1_000;

/// Reads every page. A broken page is returned with its `error`, unless all are broken.
///
/// A small PDF can unpack to any size, so call this in a process with time and memory limits.
pub fn read(bytes: &[u8]) -> Result<Vec<Page>, Error> {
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
    let pages: Vec<Page> = ids
        .into_iter()
        .map(|(number, id)| match contained(|| read_page(&mut document, number, id)) {
            Ok(pieces) => Page { pieces, error: None },
            Err(cause) => Page { pieces: Vec::new(), error: Some(format!("page {number}: {cause}")) },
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

fn read_page(document: &mut Document, number: u32, id: ObjectId) -> Result<Vec<Piece>, String> {
    let weights = simplify(document, id)?.into_iter();
    let mut collector = Collector { weights, bold: false, spaced: false, pieces: Default::default() };
    pdf_extract::output_doc_page(document, &mut collector, number).map_err(|error| match error {
        OutputError::IoError(limit) => limit.to_string(),
        other => other.to_string(),
    })?;
    let letters = |pieces: &Vec<Piece>| pieces.iter().map(|piece| piece.text.len()).sum::<usize>();
    Ok(collector.pieces.into_iter().rev().max_by_key(letters).unwrap_or_default())
}

struct Collector {
    /// Whether each string that the page shows is bold.
    weights: std::vec::IntoIter<bool>,
    bold: bool,
    spaced: bool,
    /// By the direction of writing, in quarter turns.
    pieces: [Vec<Piece>; 4],
}

impl OutputDev for Collector {
    fn output_character(
        &mut self,
        matrix: &Transform,
        width: f64,
        spacing: f64,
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
        let size = (font_size * matrix.m21.hypot(matrix.m22)).abs() as f32;
        let tracking = spacing.clamp(0.0, font_size.abs().max(0.0) / 2.0);
        let width = ((width * font_size + tracking) * matrix.m11.hypot(matrix.m12)).abs() as f32;
        if size < 0.5 || ![x, y, size, width].iter().all(|length| length.abs() < 1e6) {
            return Ok(());
        }
        let spaced = std::mem::take(&mut self.spaced);
        let pieces = &mut self.pieces[turns];
        if let Some(last) = pieces.last_mut()
            && last.bold == self.bold
            && last.text.len() < MAX_PIECE_BYTES
            && (last.size - size).abs() < 0.05 * size
            && (last.y - y).abs() < 0.2 * size
            && (-0.35 * size..0.8 * size).contains(&(x - last.right()))
        {
            if spaced || x - last.right() > 0.17 * size {
                last.text.push(' ');
            }
            last.text.push_str(text);
            last.width = x + width - last.x;
        } else if pieces.len() < MAX_PIECES {
            pieces.push(Piece { text: text.to_owned(), x, y, width, size, bold: self.bold });
        } else {
            return Err(std::io::Error::other(format!("more than {MAX_PIECES} pieces of text")).into());
        }
        Ok(())
    }

    fn begin_word(&mut self) -> Result<(), OutputError> {
        self.bold = self.weights.next().unwrap_or(false);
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
