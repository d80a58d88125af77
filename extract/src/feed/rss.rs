//! Google Merchant and Meta catalog items in RSS or Atom, where the two look alike.

use std::io::Read;

use super::merchant::Item;
use super::{Outcome, Output, not_a_feed};
use crate::words::keyword;
use crate::xml::{Document, Element};
use crate::{Context, Error};

const RECORDS: &[&str] = &["item", "entry"];

pub(super) fn read(
    mut document: Document<impl Read>,
    context: &Context,
    output: &mut Output,
) -> Result<(), Error> {
    let declared = google_prefix(&document.root).map(str::to_owned);
    let prefix = declared.as_deref().unwrap_or("g");
    let mut priced = false;
    while let Some(record) = document.next_record(RECORDS)? {
        if let Ok(item) = &record {
            if !priced && declared.is_none() && !is_product(item) {
                break;
            }
            priced |= item.all("price").next().is_some();
        }
        output.item([record.and_then(|item| offer(&item, prefix, context))]);
    }
    let empty_shop = declared.is_some() && output.summary.items == 0;
    if priced || empty_shop { Ok(()) } else { Err(not_a_feed("it is RSS or Atom without prices")) }
}

/// Whether RSS or Atom lists products rather than articles, judging by its beginning.
pub(crate) fn has_products(document: &mut Document<impl Read>) -> bool {
    google_prefix(&document.root).is_some()
        || matches!(document.next_record(RECORDS), Ok(Some(Ok(item))) if is_product(&item))
}

fn is_product(item: &Element) -> bool {
    item.children().any(|child| matches!(child.name.as_str(), "price" | "availability" | "image_link"))
}

fn google_prefix(root: &Element) -> Option<&str> {
    let (name, _) = root.attributes.iter().find(|(_, value)| value.contains("base.google.com/ns/1.0"))?;
    Some(name.strip_prefix("xmlns")?.trim_start_matches(':'))
}

fn offer(item: &Element, google_prefix: &str, context: &Context) -> Outcome {
    let mut children: Vec<&Element> = item.children().collect();
    // `g:id` beats Atom's `id`, and `title` beats `media:title`.
    children.sort_by_key(|child| (child.prefix != google_prefix, !child.prefix.is_empty()));
    let fields = children.into_iter().filter_map(|child| {
        let value = match child.name.as_str() {
            "description" => None,
            "shipping" if child.children().next().is_some() => child.field("price"),
            _ => child.text(),
        };
        Some((keyword(&child.name), value?))
    });
    let fields: Vec<_> = fields.chain(item.link().map(|url| ("link".to_owned(), url))).collect();
    Item(fields.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect()).offer(context)
}
