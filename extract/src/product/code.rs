//! Which of a page's codes is the product's SKU.

use memchr::memmem;

use super::page::Page;
use super::visible::View;
use crate::{Availability, Offer, pattern};

/// Sizes, years and model numbers have fewer.
const LEAST_DIGITS: usize = 5;
const MAX_CANDIDATES: usize = 8;

/// Prefers the code that a shopper reads on the page. `printed` is the one under a label such as `Item no.`.
pub(super) fn settle(offers: &mut Vec<Offer>, printed: Option<String>, view: &View, page: &Page) {
    if let Some(printed) = &printed {
        join_sizes(offers, printed);
    }
    let [only] = &mut offers[..] else { return };
    match only.sku.take() {
        // The markup's code is the shop's internal one. It goes on naming the offer.
        Some(internal) if printed.is_some() && !view.prints(&internal) => {
            only.item_id.get_or_insert(internal);
            only.sku = printed;
        }
        Some(marked_up) => only.sku = Some(marked_up),
        None => {
            let is_no_gtin = |code: &String| only.gtin.as_ref() != Some(code);
            only.sku = printed
                .or_else(|| in_address(page, is_printed).filter(is_no_gtin))
                .or_else(|| view.lesser_code())
                .or_else(|| only.item_id.clone().filter(|id| id.len() >= LEAST_DIGITS))
                .or_else(|| in_address(page, is_named_as_id).filter(is_no_gtin));
        }
    }
}

/// Variants that differ only in their stock and the end of their code are one offer to a shopper.
fn join_sizes(offers: &mut Vec<Offer>, printed: &str) {
    let bare = |offer: &Offer| Offer { sku: None, availability: None, ..offer.clone() };
    let is_size = |offer: &Offer| {
        offer.sku.as_ref().is_some_and(|sku| sku.starts_with(printed)) && bare(offer) == bare(&offers[0])
    };
    if offers.len() > 1 && offers.iter().all(is_size) {
        let in_stock = offers.iter().position(|offer| offer.availability == Some(Availability::InStock));
        *offers = vec![Offer {
            sku: Some(printed.into()),
            parent: None,
            ..offers.swap_remove(in_stock.unwrap_or(0))
        }];
    }
}

/// A part of the page's address that the page confirms, given its text before and after that part.
fn in_address(page: &Page, confirms: fn(&str, &str) -> bool) -> Option<String> {
    let url = page.addresses.first()?;
    let address = &url[url::Position::BeforePath..url::Position::AfterQuery];
    let parts = address.rsplit(|c: char| !c.is_ascii_alphanumeric());
    // Addresses join a number to a prefix of their own, as in `p481516`.
    let parts = parts.flat_map(|part| [part, part.rsplit(char::is_alphabetic).next().unwrap_or(part)]);
    let codes = parts.filter(|part| part.bytes().filter(u8::is_ascii_digit).count() >= LEAST_DIGITS);
    let is_confirmed = |code: &&str| {
        let mut places = memmem::find_iter(page.text.as_bytes(), code);
        places.any(|at| confirms(&page.text[..at], &page.text[at + code.len()..]))
    };
    codes.take(MAX_CANDIDATES).find(is_confirmed).map(String::from)
}

/// After a label's colon, or alone in an element.
fn is_printed(before: &str, after: &str) -> bool {
    let is_filler = |c: char| c.is_whitespace() || ")]〉）".contains(c);
    before.trim_end().ends_with(['>', ':', '：', '#']) && after.trim_start_matches(is_filler).starts_with('<')
}

/// As the value of a form's field, an attribute or a script's key that is called an id or a SKU.
fn is_named_as_id(before: &str, after: &str) -> bool {
    let name = pattern!(r#"(?i)([\w"'-]id|sku|product|code|number)["']?\s*(value\s*)?[:=]\s*\[?["']?$"#);
    !after.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '-')
        && name.is_match(&before[before.floor_char_boundary(before.len().saturating_sub(40))..])
}
