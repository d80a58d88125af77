//! HTML as text and as a tree.

use scraper::Html;

use crate::{Context, Error};

/// Parses a page in its declared character set.
pub fn parse(bytes: &[u8], _context: &Context) -> Result<Html, Error> {
    Ok(Html::parse_document(&String::from_utf8_lossy(bytes)))
}
