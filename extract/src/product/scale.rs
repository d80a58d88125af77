//! Two slips of templates: a price left in hundredths, and a dot that groups thousands.
//!
//! The amounts that the page shows decide. Where they cannot, there is no price.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use memchr::memmem;
use rust_decimal::Decimal;

use super::page::Page;
use crate::price::{self, Notation};
use crate::{Offer, html};

const MAX_SHOWN: usize = 20_000;
const CENT: Decimal = Decimal::from_parts(1, 0, 0, false, 2);

#[derive(Clone, Copy)]
enum Verdict {
    Right,
    InHundredths,
    InThousands,
    Doubtful,
}

/// One template wrote all the prices, so the first of each shape speaks for the rest.
pub(super) fn repair(offers: &mut [Offer], open_graph: &Offer, page: &Page, shown: &Shown) {
    let Some(first) = offers.first() else { return };
    let currency =
        [&first.currency, &open_graph.currency, &page.currency].into_iter().find_map(Option::as_deref);
    let notation = Notation::of(currency);
    let has_dot = |price: Decimal| {
        // A JSON number loses its last zeros.
        (price.scale() == 3 || (notation == Notation::Whole && !price.is_integer()))
            && (Decimal::ONE..Decimal::ONE_THOUSAND).contains(&price)
            && notation != Notation::Thousandths
    };
    let dotted = offers.iter().filter_map(|offer| offer.price).find(|&price| has_dot(price));
    let verdict = match (dotted, first.price) {
        (Some(price), _) => judge_dot(price, notation, shown),
        (None, Some(price)) => judge_hundredths(price, open_graph.price, page, shown),
        (None, None) => Verdict::Right,
    };
    for offer in offers {
        for amount in [&mut offer.price, &mut offer.was_price] {
            *amount = amount.and_then(|amount| match verdict {
                Verdict::InHundredths => Some(amount * CENT),
                _ if dotted.is_some() && !has_dot(amount) => Some(amount),
                Verdict::InThousands => Some((amount * Decimal::ONE_THOUSAND).normalize()),
                Verdict::Doubtful => None,
                Verdict::Right => Some(amount),
            });
        }
        if offer.price.is_none() {
            (offer.source, offer.was_price, offer.from_price) = (None, None, None);
        }
    }
}

fn judge_dot(price: Decimal, notation: Notation, shown: &Shown) -> Verdict {
    if notation == Notation::Whole || shown.has(price * Decimal::ONE_THOUSAND) {
        Verdict::InThousands
    } else if notation == Notation::DecimalDot
        || shown.amounts().range(price - CENT..=price + CENT).next().is_some()
    {
        Verdict::Right
    } else {
        Verdict::Doubtful
    }
}

fn judge_hundredths(price: Decimal, open_graph: Option<Decimal>, page: &Page, shown: &Shown) -> Verdict {
    if price.scale() > 0 || price < Decimal::ONE_HUNDRED || open_graph == Some(price) {
        return Verdict::Right;
    }
    let small = price * CENT;
    let is_tagged = open_graph == Some(small);
    if is_tagged && open_graph.is_some_and(|tagged| tagged.scale() == 2) {
        return Verdict::InHundredths;
    }
    // A search for the bytes spares most pages the reading of their text.
    let is_written = |text: String| memmem::find(page.text.as_bytes(), text.as_bytes()).is_some();
    let is_suspect =
        is_tagged || is_written(small.to_string()) || is_written(small.to_string().replace('.', ","));
    match is_suspect && shown.has(small) && !shown.has(price) {
        false => Verdict::Right,
        true if is_tagged => Verdict::InHundredths,
        // A fee or a rating could match by chance.
        true => Verdict::Doubtful,
    }
}

/// Every number in a page's text and price tags, read when it is first asked for.
pub(super) struct Shown<'a> {
    page: &'a Page<'a>,
    marked_up: Vec<Decimal>,
    amounts: OnceCell<BTreeSet<Decimal>>,
}

impl<'a> Shown<'a> {
    /// The `marked_up` prices count as shown.
    pub fn new(page: &'a Page<'a>, marked_up: Vec<Decimal>) -> Self {
        Self { page, marked_up, amounts: OnceCell::new() }
    }

    pub fn has(&self, amount: Decimal) -> bool {
        self.marked_up.contains(&amount) || self.amounts().contains(&amount)
    }

    fn amounts(&self) -> &BTreeSet<Decimal> {
        self.amounts.get_or_init(|| {
            let mut amounts = BTreeSet::new();
            for tag in html::tags(self.page.text).filter(|tag| !tag.is("script") && !tag.is("style")) {
                let room = MAX_SHOWN - amounts.len();
                amounts.extend(
                    price::scan(&html::unescape(tag.text)).map(|found| found.price.amount).take(room),
                );
            }
            amounts
        })
    }
}
