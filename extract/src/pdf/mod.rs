//! Reads a PDF as a menu or a leaflet.

mod fonts;
mod read;
pub mod sample;
mod simplify;

use crate::{Context, Error, Reading, layout, menu, weekly};

/// The text of every page, with its place and looks.
#[derive(Debug, Clone)]
pub struct Document {
    sheets: Vec<Sheet>,
}

/// One page, turned so that most of its text runs from left to right.
#[derive(Debug, Clone, Default)]
struct Sheet {
    /// In drawing order, which need not be reading order.
    pieces: Vec<layout::Piece>,
    /// It draws an image, or outlines enough to be text.
    has_picture: bool,
    /// Why the page could not be read. It then has no pieces.
    error: Option<String>,
}

impl Document {
    /// Reads every page. A broken page is listed in `errors`, unless all are broken.
    ///
    /// A small PDF can unpack to any size, so call this in a process with time and memory limits.
    pub fn read(bytes: &[u8]) -> Result<Self, Error> {
        Ok(Self { sheets: read::sheets(bytes)? })
    }

    pub fn errors(&self) -> impl Iterator<Item = &str> {
        self.sheets.iter().filter_map(|sheet| sheet.error.as_deref())
    }

    /// Each page's text as lines, in drawing order.
    pub fn texts(&self) -> Vec<String> {
        let line = |pieces: &[layout::Piece]| {
            pieces.iter().map(|piece| piece.text.trim()).collect::<Vec<_>>().join(" ") + "\n"
        };
        let text = |sheet: &Sheet| {
            sheet
                .pieces
                .chunk_by(|left, right| (left.y - right.y).abs() < left.size / 2.0)
                .map(line)
                .collect()
        };
        self.sheets.iter().map(text).collect()
    }

    pub fn menu(&self, context: &Context) -> Reading {
        self.with_scan_note(menu::from_phrases(self.phrases().collect(), context))
    }

    pub fn leaflet(&self, context: &Context) -> Reading {
        self.with_scan_note(weekly::from_phrases(self.phrases(), context))
    }

    /// Reads it as a Norwegian leaflet or as a menu, whichever its wording suggests.
    pub fn offers(&self, context: &Context) -> Reading {
        let text: Vec<String> = self.phrases().flatten().map(|phrase| phrase.text).collect();
        match weekly::kinds_of_wording(&text.join("\n")) {
            0 => self.menu(context),
            1 => Some(self.menu(context))
                .filter(|menu| !menu.offers.is_empty())
                .unwrap_or_else(|| self.leaflet(context)),
            _ => self.leaflet(context),
        }
    }

    fn phrases(&self) -> impl Iterator<Item = Vec<layout::Piece>> {
        self.sheets.iter().map(|sheet| layout::phrases(&sheet.pieces))
    }

    fn with_scan_note(&self, mut reading: Reading) -> Reading {
        reading.notes.extend(self.scan_note(!reading.offers.is_empty()));
        reading
    }

    /// Says which pages are a picture with next to no text. Beside pages that gave offers, the first and
    /// the last are taken for the cover.
    fn scan_note(&self, has_offers: bool) -> Option<String> {
        const CAPTION_BYTES: usize = 80;
        let is_scan = |sheet: &Sheet| {
            sheet.has_picture
                && sheet.pieces.iter().map(|piece| piece.text.len()).sum::<usize>() < CAPTION_BYTES
        };
        let is_cover = |number: usize| has_offers && (number == 1 || number == self.sheets.len());
        let scans = (1..).zip(&self.sheets).filter(|(number, sheet)| is_scan(sheet) && !is_cover(*number));
        let numbers: Vec<String> = scans.map(|(number, _)| number.to_string()).collect();
        let subject = match &numbers[..] {
            [] => return None,
            all if all.len() == self.sheets.len() => "the PDF is a scan or a picture".to_owned(),
            [one] => format!("page {one} is a scan or a picture"),
            several => format!("pages {} are scans or pictures", several.join(", ")),
        };
        Some(format!("{subject}, and text in pictures is not read"))
    }
}
