//! Dishes and prices from Spanish and German menus.

mod columns;
mod dishes;
mod grid;
mod links;
mod markup;
mod prices;
mod words;

pub use links::link_promise;

use crate::pdf::{Page, layout};
use crate::{Context, Error, Offer, Source, flow, html, pattern};
use dishes::{Dish, Layout};

/// Reads schema.org Menu markup, or else the visible menu. A page that is no menu gives nothing.
pub fn from_html(bytes: &[u8], context: &Context) -> Result<Vec<Offer>, Error> {
    html::check_size(bytes)?;
    let source = html::decode(bytes, context);
    let page = html::parse_text(&source)?;
    let marked = markup::offers(&source, &page, context)?;
    if !marked.is_empty() {
        return Ok(marked);
    }
    let lines = flow::lines(page.root_element());
    let text = flow::joined(&lines, "\n");
    Ok(offers(dishes::read(lines, Layout::Nested), &text, Source::MenuHtml, context))
}

/// Reads lists in any number of columns, and grids with a price under each dish.
pub fn from_pdf(pages: &[Page], context: &Context) -> Vec<Offer> {
    let mut text = String::new();
    let mut found = Vec::new();
    for page in pages {
        let rows = columns::rows(layout::phrases(page));
        for row in &rows {
            text.extend(row.iter().flat_map(|phrase| [phrase.piece.text.as_str(), " "]));
            text.push('\n');
        }
        found.extend(
            grid::read(&rows).unwrap_or_else(|| dishes::read(columns::lines(&rows), Layout::Printed)),
        );
    }
    offers(found, &text, Source::MenuPdf, context)
}

/// Whether a page, given as HTML or as its visible text, is a menu rather than a shop's page.
pub fn looks_like_menu(text: &str) -> bool {
    if pattern!(r#""@type"\s*:[\s\[]*"MenuItem"|schema\.org/MenuItem"#).is_match(text) {
        return true;
    }
    let lines = flow::of_text(text);
    let visible = flow::joined(&lines, "\n");
    !words::is_shop(&visible) && words::is_menu(&dishes::read(lines, Layout::Nested), &visible)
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
