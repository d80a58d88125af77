//! `mannerly offers`.

use mannerly_extract::Offer;
use serde_json::Value;

use crate::output::{Format, Rows};

/// Every field of an [`Offer`].
#[rustfmt::skip]
pub const FACTS: &[&str] = &[
    "name", "price", "currency", "was_price", "sku", "gtin", "brand", "availability", "url", "source",
    "item_id", "model", "condition", "vat_included", "shipping", "image_url", "from_price", "quantity",
    "unit_price", "unit", "multi_buy", "percent_off", "member_price", "plus_deposit", "deposit",
    "valid_from", "valid_to", "chain", "area", "reservations", "section",
];

/// The facts that fit on a terminal.
#[rustfmt::skip]
const MAIN_FACTS: &[&str] = &[
    "name", "quantity", "price", "currency", "was_price", "multi_buy", "percent_off", "member_price",
    "availability", "valid_to", "url",
];

/// Prints offers that were never stored, and gives their number.
pub fn print(format: Format, offers: impl IntoIterator<Item = Offer>) -> anyhow::Result<usize> {
    let mut rows = Rows::new(format, if format == Format::Table { MAIN_FACTS } else { FACTS });
    for offer in offers {
        if let Value::Object(facts) = serde_json::to_value(offer)? {
            rows.push(facts)?;
        }
    }
    Ok(rows.finish()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_fact_has_a_column() {
        let offer = serde_json::to_value(Offer::default()).unwrap();
        let mut columns = FACTS.to_vec();
        columns.sort_unstable();
        let mut fields: Vec<_> = offer.as_object().unwrap().keys().collect();
        fields.sort_unstable();
        assert_eq!(fields, columns);
    }
}
