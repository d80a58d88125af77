//! A leaflet's offers, with the periods and small print that hold for them.

use jiff::civil::Date;

use super::period::{self, Dates, Period};
use super::tiles::{self, Block, Sheet, Tile};
use super::wording::Facts;
use crate::layout::Piece;
use crate::{Context, Reading, Source};

/// The offers in each page's phrases.
pub(crate) fn from_phrases(pages: impl Iterator<Item = Vec<Piece>>, context: &Context) -> Reading {
    let sheets = tiles::read(pages);
    let mut leaflet = Facts::default();
    sheets.iter().flat_map(|sheet| &sheet.notes).for_each(|note| leaflet.add_small_print(&note.facts));
    let today = period::today(context);
    let front = sheets.iter().map(|sheet| page_period(&sheet.tiles, &sheet.notes)).find(Period::is_stated);
    let whole = front.unwrap_or_default().dates((None, None), today);

    let mut offers = Vec::new();
    for Sheet { tiles, notes, .. } in &sheets {
        let page = page_period(tiles, notes).dates(whole, today);
        for tile in tiles {
            let mut facts = tile.text.facts.clone();
            notes
                .iter()
                .filter(|note| note.facts.area.is_some())
                .for_each(|note| facts.add_small_print(&note.facts));
            facts.add_small_print(&leaflet);
            let dates = facts.period.dates(banner_dates(tile, notes, page, today), today);
            let name = std::mem::take(&mut facts.rest);
            offers.push(facts.offer(name, dates, Source::Leaflet, context));
        }
    }
    Reading::new(offers, sheets.iter().map(|sheet| sheet.left_out).sum(), ["offer", "offers"])
}

/// The period printed above all the offers, or else below them all.
fn page_period(tiles: &[Tile], notes: &[Block]) -> Period {
    let top = tiles.iter().map(|tile| tile.area().top).fold(f32::MAX, f32::min);
    let bottom = tiles.iter().map(|tile| tile.area().bottom).fold(f32::MIN, f32::max);
    let margins = notes.iter().filter(|note| note.area.bottom <= top || note.area.top >= bottom);
    margins.fold(Period::default(), |period, note| period.or(note.facts.period))
}

/// A period printed as a banner holds for the offers below it.
fn banner_dates(tile: &Tile, notes: &[Block], page: Dates, today: Option<Date>) -> Dates {
    let area = tile.area();
    let above = || {
        notes.iter().filter(|note| note.facts.period.is_stated() && note.area.bottom <= area.top + note.size)
    };
    let lowest = above().map(|note| note.area.bottom).fold(f32::MIN, f32::max);
    let level = above().filter(|note| lowest - note.area.bottom < note.size);
    let mut level: Vec<&Block> = level.collect();
    // Of banners side by side, each holds from its left edge on.
    level.sort_by(|a, b| {
        let key = |note: &Block| {
            if note.area.left < area.right { area.right - note.area.left } else { 1e6 + note.area.left }
        };
        key(a).total_cmp(&key(b))
    });
    let period = level.iter().fold(Period::default(), |period, note| period.or(note.facts.period));
    period.dates(page, today)
}
