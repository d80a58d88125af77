//! Checks the price that a page gives to machines against the one that it shows to people.

use rust_decimal::Decimal;

use super::fill;
use super::scale::Shown;
use crate::{Offer, Source};

/// Templates forget a sale in their markup, write the members' price or the price without VAT there, or
/// serve it from an old cache. `is_sure` says that the shown price is beyond doubt.
pub(super) fn check(offers: &mut [Offer], shown: &Offer, is_sure: bool, printed: &Shown) {
    let Some(first) = offers.first() else { return };
    let Some((stated, seen)) = first.price.zip(shown.price) else { return };
    let is_other_currency =
        first.currency.is_some() && shown.currency.is_some() && first.currency != shown.currency;
    // The page shows one variant's price, which says nothing of variants that cost something else.
    if is_other_currency || offers.iter().any(|offer| offer.price != first.price) {
        return;
    }
    let is_net = differ_by_vat(stated, seen)
        && (first.source == Some(Source::OpenGraph) || shown.vat_included == Some(true));
    let is_stale = is_sure
        && first.from_price.is_none()
        && (stated / Decimal::from(4)..stated.saturating_mul(Decimal::from(4))).contains(&seen)
        && shown.vat_included != Some(false)
        && !printed.has(stated);
    let is_in_hundredths =
        first.source == Some(Source::EmbeddedJson) && stated / Decimal::ONE_HUNDRED == seen;
    let is_wrong = is_net
        || is_stale
        || is_in_hundredths
        || [shown.was_price, shown.member_price].contains(&Some(stated));
    for offer in offers {
        if seen == stated {
            fill(offer, shown);
        } else if is_wrong {
            let Offer { price, was_price, member_price, vat_included, from_price, source, .. } = *shown;
            *offer =
                Offer { price, was_price, member_price, vat_included, from_price, source, ..offer.clone() };
            fill(offer, shown);
        }
    }
}

/// Whether VAT could be all the difference: Europe's rates run from 2 to 27 per cent.
pub(super) fn differ_by_vat(net: Decimal, gross: Decimal) -> bool {
    gross.checked_div(net).is_some_and(|ratio| (Decimal::new(102, 2)..Decimal::new(128, 2)).contains(&ratio))
}
