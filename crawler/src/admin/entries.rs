//! Corrections, checked as the operator types them.

use mannerly_extract::{Offer, gtin, price};
use mannerly_store::catalog::operator::Correction;
use mannerly_store::catalog::reports::OfferRow;
use serde_json::{Map, Value};

use super::Admin;
use super::offers::{FACTS, padded_gtin};
use crate::clock::now;
use crate::usage::Usage;

pub(super) fn given(text: Option<&str>) -> Option<String> {
    text.map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
}

impl Admin {
    /// Lays these facts over the entry's, beside those corrected earlier. An empty value makes a fact unknown.
    pub fn correct(&self, id: &str, changes: &[(&str, &str)], reason: Option<&str>) -> anyhow::Result<()> {
        let row = self.entry(id)?.row;
        if row.is_removed {
            return Err(Usage(format!(
                "{id} is removed; restore it first with `mannerly remove {id} --undo`"
            ))
            .into());
        }
        let mut facts: Map<String, Value> = serde_json::from_str(row.correction.as_deref().unwrap_or("{}"))?;
        for (field, text) in changes {
            let field = field.trim().to_lowercase().replace('-', "_");
            let value = fact(&field, text.trim())?;
            facts.insert(field, value);
        }
        self.overrule(row, Some(facts.into()), reason)
    }

    pub fn remove(&self, id: &str, reason: Option<&str>) -> anyhow::Result<()> {
        self.overrule(self.entry(id)?.row, None, reason)
    }

    /// Without facts, the offer is removed.
    fn overrule(&self, row: OfferRow, facts: Option<Value>, reason: Option<&str>) -> anyhow::Result<()> {
        Ok(self.database.correct(&Correction {
            site: row.site,
            key: row.key,
            gtin: facts.as_ref().and_then(|facts| facts["gtin"].as_str()).and_then(padded_gtin),
            facts: facts.map(|facts| facts.to_string()),
            since: now(),
            reason: given(reason),
        })?)
    }

    pub fn undo(&self, id: &str) -> anyhow::Result<()> {
        if self.database.undo_correction(&id.trim().to_lowercase())? {
            return Ok(());
        }
        Err(Usage(format!(
            "{id:?} is neither corrected nor removed; `mannerly correct` lists those that are"
        ))
        .into())
    }
}

/// A typed value as an [`Offer`] stores it.
fn fact(field: &str, text: &str) -> Result<Value, Usage> {
    if !FACTS.contains(&field) {
        let known = FACTS.join(", ");
        return Err(Usage(format!("an offer has no field {field:?}; use one of {known}")));
    }
    let (value, example) = match field {
        _ if text.is_empty() => return Ok(Value::Null),
        "gtin" => (gtin::parse(text).map(Value::from), "8 to 14 digits with a right check digit"),
        "currency" => (price::currency(text).map(Value::from), "an ISO 4217 code such as EUR"),
        "price" | "was_price" | "shipping" | "unit_price" | "percent_off" | "member_price" | "deposit" => {
            (amount(text).map(Value::from), "a number such as 1299.50, without thousands separators")
        }
        "vat_included" | "from_price" | "plus_deposit" => {
            (text.to_lowercase().parse::<bool>().ok().map(Value::from), "true or false")
        }
        "valid_from" | "valid_to" => (
            text.parse::<jiff::civil::Date>().ok().map(|date| date.to_string().into()),
            "a date as YYYY-MM-DD",
        ),
        "availability" => (Some(text.to_lowercase().into()), "in_stock, out_of_stock, preorder or backorder"),
        "condition" => (Some(text.to_lowercase().into()), "new, used, refurbished or damaged"),
        _ => (Some(text.into()), "a value that `mannerly offers` shows for it"),
    };
    value
        .filter(|value| serde_json::from_value::<Offer>(serde_json::json!({ field: value })).is_ok())
        .ok_or_else(|| Usage(format!("{text:?} cannot be the {field}; write {example}")))
}

/// Takes a decimal comma too, except before three digits, where it may separate thousands.
fn amount(text: &str) -> Option<String> {
    let is_ambiguous = text.rsplit_once(',').is_some_and(|(_, decimals)| decimals.len() == 3);
    let number = rust_decimal::Decimal::from_str_exact(&text.replace(',', ".")).ok()?;
    (!is_ambiguous && number.is_sign_positive()).then(|| number.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_fact_is_read_or_refused() {
        assert_eq!(fact("price", "12,50").unwrap(), "12.50");
        assert_eq!(fact("currency", "sek").unwrap(), "SEK");
        assert_eq!(fact("was_price", "").unwrap(), Value::Null);
        let wrong =
            [("price", "1,299"), ("price", "-1"), ("gtin", "123"), ("availability", "soon"), ("cost", "1")];
        for (field, text) in wrong {
            assert!(fact(field, text).is_err(), "{field}={text}");
        }
    }
}
