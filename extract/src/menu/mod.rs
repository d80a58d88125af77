//! Dishes and prices from Spanish and German menus.

mod dishes;
mod elsewhere;
mod links;
mod markup;
mod prices;
mod printed;
mod words;

pub use elsewhere::{picture, refresh_target};
pub use links::link_promise;

use crate::layout::Piece;
use crate::{Context, Error, Offer, Reading, Source, flow, html, pattern};

/// More prices than this in a row are a column that was parted from its dishes.
const MAX_PORTIONS: usize = 5;
const MAX_NAME_CHARS: usize = 200;

#[derive(Debug)]
struct Dish {
    name: String,
    section: Option<String>,
    prices: Vec<prices::Price>,
}

/// Reads schema.org Menu markup, or else the visible menu. A page that is no menu gives nothing.
pub fn from_html(bytes: &[u8], context: &Context) -> Result<Reading, Error> {
    html::check_size(bytes)?;
    let source = html::decode(bytes, context);
    let page = html::parse_text(&source)?;
    let marked = markup::offers(&source, &page, context)?;
    if !marked.is_empty() {
        return Ok(Reading { offers: marked, notes: Vec::new() });
    }
    let lines = flow::lines(page.root_element());
    let text = flow::joined(&lines, "\n");
    Ok(reading(dishes::read(lines), &text, Source::MenuHtml, context))
}

/// The dishes in each page's phrases.
pub(crate) fn from_phrases(phrases: Vec<Vec<Piece>>, context: &Context) -> Reading {
    let mut text = String::new();
    for row in phrases.iter().flat_map(|page| page.chunk_by(|a, b| (a.y - b.y).abs() < 0.5 * a.size)) {
        text.extend(row.iter().flat_map(|phrase| [phrase.text.as_str(), " "]));
        text.push('\n');
    }
    reading(printed::read(phrases), &text, Source::MenuPdf, context)
}

/// Whether a page, given as HTML or as its visible text, is a menu rather than a shop's page.
pub fn looks_like_menu(text: &str) -> bool {
    if pattern!(r#""@type"\s*:[\s\[]*"MenuItem"|schema\.org/MenuItem"#).is_match(text) {
        return true;
    }
    let lines = flow::of_text(text);
    let visible = flow::joined(&lines, "\n");
    !words::is_shop(&visible) && words::is_menu(&dishes::read(lines).0, &visible)
}

fn reading((dishes, left_out): (Vec<Dish>, usize), text: &str, source: Source, context: &Context) -> Reading {
    let offers = offers(dishes, text, source, context);
    let is_menu = !offers.is_empty() || words::has_title(text, left_out) && !words::is_shop(text);
    Reading::new(offers, if is_menu { left_out } else { 0 }, ["dish", "dishes"])
}

fn offers(dishes: Vec<Dish>, text: &str, source: Source, context: &Context) -> Vec<Offer> {
    if !words::is_menu(&dishes, text) {
        return Vec::new();
    }
    let groups = words::customer_groups(text);
    let vat_included = words::vat_included(text);
    let usual_currency = prices::currency(text).map(str::to_owned).or_else(|| context.currency.clone());
    let mut seen = std::collections::HashSet::new();
    let mut offers = Vec::new();
    for dish in dishes {
        let count = dish.prices.len();
        let unnamed = dish.prices.iter().filter(|price| price.label.is_none()).count();
        for (index, price) in dish.prices.into_iter().enumerate() {
            let quantity = price.label.or_else(|| match unnamed {
                1 => None,
                _ if groups.len() == count => Some(groups[index].clone()),
                _ => Some(format!("price {}", index + 1)),
            });
            // Pages often hold the menu twice, for wide and narrow screens.
            if !seen.insert((dish.name.clone(), dish.section.clone(), quantity.clone(), price.amount)) {
                continue;
            }
            let by_weight = quantity
                .as_deref()
                .is_some_and(|label| pattern!(r"(?i)^(?:\w+ )?(?:kg|kilo)$").is_match(label));
            offers.push(Offer {
                name: Some(dish.name.clone()),
                price: price.amount,
                currency: price
                    .amount
                    .and(price.currency.map(str::to_owned).or_else(|| usual_currency.clone())),
                from_price: price.from.then_some(true),
                unit_price: price.amount.filter(|_| by_weight),
                unit: by_weight.then(|| "kg".to_owned()),
                quantity,
                section: dish.section.clone(),
                vat_included,
                url: context.url.as_ref().map(ToString::to_string),
                source: Some(source),
                ..Offer::default()
            });
        }
    }
    offers
}
