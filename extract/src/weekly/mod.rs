//! Norwegian weekly offers, from leaflets and offer pages.

pub(crate) mod cards;
mod leaflet;
mod names;
pub(crate) mod period;
mod tables;
mod tiles;
pub(crate) mod wording;

pub(crate) use leaflet::from_phrases;

use crate::{Context, Error, Offer, flow, html, pattern};

/// The currency of offers that state none, on a site that has none set.
pub const CURRENCY: &str = "NOK";

/// Reads the offer cards on a page without markup.
pub fn from_html(bytes: &[u8], context: &Context) -> Result<Vec<Offer>, Error> {
    let page = html::parse(bytes, context)?;
    Ok(cards::read(flow::lines(page.root_element()), context))
}

/// Whether a page, given as HTML or as its visible text, lists a chain's offers and is no web shop.
pub fn looks_like_offers(text: &str) -> bool {
    let text = flow::joined(&flow::of_text(text), "\n");
    let weekly = pattern!(
        r"(?i)kundeavis|tilbudsavis|uk(?:ens|as|es) ?tilbud|\buke \d|\bt\.o\.m\b|\bgjelder\b.{0,30}\d"
    );
    let shop =
        pattern!(r"(?i)(?:legg|læg|lägg) (?:til )?i (?:handle|indkøbs|varu|kund)?(?:kurv|vogn|korg|vagn)");
    let kinds = kinds_of_wording(&text);
    if shop.is_match(&text) {
        weekly.is_match(&text) && kinds >= 5
    } else {
        kinds >= 3 || kinds == 2 && weekly.is_match(&text)
    }
}

/// How many different signs of Norwegian offers the text shows.
pub(crate) fn kinds_of_wording(text: &str) -> usize {
    let signs = [
        pattern!(r"(?i)tilbud|kundeavis"),
        pattern!(r"(?i)\buke \d|\bt\.o\.m\b|\bgjelder\b"),
        pattern!(r"(?i)\bfør(?:pris)?\b|\bord\. ?pris"),
        pattern!(r"(?i)\bkr\b\.? ?\d|\d ?kr\b"),
        pattern!(r"(?i)\bpr\.? ?(?:kg|stk|pk|l)\b|enhetspris|\d/(?:kg|l|stk|hver)\b"),
        pattern!(r"(?i)\b\d for \d"),
        pattern!(r"(?i)\+ ?pant\b"),
        pattern!(r"(?i)medlemspris|ikke medlem"),
        pattern!(r"(?i)partivare|forbehold"),
    ];
    signs.iter().filter(|sign| sign.is_match(text)).count()
}
