//! Corrections, checked as the operator types them.

use mannerly_extract::{Offer, gtin, price};
use mannerly_store::catalog::operator::Shown;
use rust_decimal::Decimal;
use serde_json::Value;

use super::Admin;
use super::corrections::{Corrections, Note, REMOVAL, SAME_AS};
use super::offers::{Entry, FACTS};
use crate::clock::now;
use crate::read::facts;
use crate::usage::Usage;

pub(super) fn given(text: Option<&str>) -> Option<String> {
    text.map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
}

/// These say which product it is, and so stay corrected from one week's offer to the next.
const LASTING: [&str; 5] = ["name", "brand", "gtin", "model", SAME_AS];

fn field_name(typed: &str) -> String {
    typed.trim().to_lowercase().replace(['-', ' '], "_")
}

impl Admin {
    /// Lays these facts over the entry's, beside those corrected earlier. An empty value makes a fact unknown.
    /// Says whether the correction ends with this week's offer.
    pub fn correct(&self, id: &str, changes: &[(&str, &str)], reason: Option<&str>) -> anyhow::Result<bool> {
        let entry = self.entry(id)?;
        if entry.corrections.removal.is_some() {
            let advice = format!("restore it first with `mannerly remove {id} --undo`");
            return Err(Usage(format!("{id} is removed; {advice}")).into());
        }
        let (mut corrections, mut is_for_a_week) = (entry.corrections.clone(), false);
        let currency = changes.iter().find(|(field, _)| field_name(field) == "currency");
        let currency = currency.map_or(entry.offer.currency.as_deref(), |(_, text)| price::currency(text));
        for (field, text) in changes {
            let (field, text) = (field_name(field), text.trim());
            let value = if field == SAME_AS {
                self.link_target(&entry, text)?
            } else {
                fact(&field, text, currency)?
            };
            let ends = self.is_weekly(&entry) && !LASTING.contains(&field.as_str());
            is_for_a_week |= ends;
            let note = Note { since: now(), reason: given(reason), period: ends.then(|| entry.period()) };
            corrections.fields.insert(field, (value, note));
        }
        self.store_corrections(&entry.row.site, &entry.row.key, &corrections)?;
        Ok(is_for_a_week)
    }

    /// The id of the offer that `entry` may be linked to. Links never form a circle.
    fn link_target(&self, entry: &Entry, id: &str) -> anyhow::Result<Value> {
        let target = self.entry(id)?.row.key;
        let mut chain = vec![entry.row.key.clone()];
        let mut next = Some(target.clone());
        while let Some(key) = next {
            if chain.contains(&key) {
                return Err(Usage(format!("{id} is this offer, or is already linked to it")).into());
            }
            next =
                Corrections::read(self.database.correction(&key)?.as_ref())?.text(SAME_AS).map(str::to_owned);
            chain.push(key);
        }
        Ok(target.into())
    }

    pub fn remove(&self, id: &str, reason: Option<&str>) -> anyhow::Result<()> {
        let Entry { row, mut corrections, .. } = self.entry(id)?;
        corrections.removal = Some(Note { since: now(), reason: given(reason), period: None });
        self.store_corrections(&row.site, &row.key, &corrections)
    }

    /// Takes back the correction of these fields, among which may be [`REMOVAL`]. Without any, it takes back the
    /// removal, or else every correction. Says whether there was anything to take back.
    pub fn undo(&self, id: &str, fields: &[&str]) -> anyhow::Result<bool> {
        let Some(stored) = self.database.correction(&id.trim().to_lowercase())? else { return Ok(false) };
        let mut corrections = Corrections::read(Some(&stored))?;
        let mut is_changed = fields.is_empty();
        if is_changed && corrections.removal.take().is_none() {
            corrections.fields.clear();
        }
        for field in fields.iter().map(|field| field_name(field)) {
            is_changed |= corrections.fields.remove(&field).is_some();
            is_changed |= corrections.removal.take_if(|_| field == REMOVAL).is_some();
        }
        self.store_corrections(&stored.site, &stored.key, &corrections)?;
        Ok(is_changed)
    }

    fn store_corrections(&self, site: &str, key: &str, corrections: &Corrections) -> anyhow::Result<()> {
        let filter = self.offer_filter()?;
        let show = |row| {
            let entry = Entry::read(row)
                .ok()
                .filter(|entry| !entry.row.is_delisted && filter.why_withheld(entry).is_none())?;
            Some(Shown { terms: facts::terms(&entry.offer), facts: facts::to_json(&entry.offer, None).ok()? })
        };
        Ok(self.database.save_correction(&corrections.to_stored(site, key)?, now(), show)?)
    }
}

/// A typed value as an [`Offer`] stores it.
fn fact(field: &str, text: &str, currency: Option<&str>) -> Result<Value, Usage> {
    if !FACTS.contains(&field) {
        let known = FACTS.join(", ");
        return Err(Usage(format!("an offer has no field {field:?}; use one of {known}, {SAME_AS}")));
    }
    let (value, example) = match field {
        _ if text.is_empty() => return Ok(Value::Null),
        "gtin" => (gtin::parse(text).map(Value::from), "8 to 14 digits with a right check digit"),
        "currency" => (price::currency(text).map(Value::from), "an ISO 4217 code such as EUR"),
        "price" | "was_price" | "shipping" | "unit_price" | "member_price" | "deposit" => {
            if let Some((typed, own)) = price::parse(text).and_then(|price| price.currency).zip(currency)
                && typed != own
            {
                return Err(Usage(format!(
                    "{text:?} is in {typed}, but the offer is in {own}; correct the currency first"
                )));
            }
            (amount(text), "a number such as 1299.50, without thousands separators")
        }
        "percent_off" => (amount(text.trim_end_matches('%')), "a number such as 30"),
        "vat_included" | "from_price" | "plus_deposit" => {
            let answers = [("true", true), ("yes", true), ("false", false), ("no", false)];
            let answer = answers.into_iter().find(|(word, _)| text.eq_ignore_ascii_case(word));
            (answer.map(|(_, answer)| answer.into()), "yes or no")
        }
        "valid_from" | "valid_to" => (
            text.parse::<jiff::civil::Date>().ok().map(|date| date.to_string().into()),
            "a date as YYYY-MM-DD",
        ),
        "availability" => (
            Some(field_name(text).replace("_order", "order").replace("sold_out", "out_of_stock").into()),
            "in stock, out of stock, preorder or backorder",
        ),
        "condition" => (Some(text.to_lowercase().into()), "new, used, refurbished or damaged"),
        _ => (Some(text.into()), "a value that `mannerly offers` shows for it"),
    };
    value
        .filter(|value| serde_json::from_value::<Offer>(serde_json::json!({ field: value })).is_ok())
        .ok_or_else(|| Usage(format!("{text:?} cannot be the {field}; write {example}")))
}

/// Takes a currency beside the number, and a decimal comma. Before three digits, a mark may separate thousands,
/// so only a plain number may have one there.
fn amount(text: &str) -> Option<Value> {
    let is_ambiguous = Decimal::from_str_exact(text).is_err()
        && text
            .trim_matches(|c: char| !c.is_ascii_digit())
            .rsplit_once([',', '.'])
            .is_some_and(|(_, end)| end.len() == 3);
    let number = price::machine(text).filter(|_| !is_ambiguous && !text.starts_with(['-', '−']))?;
    Some(number.to_string().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_fact_is_read_or_refused() {
        let fact = |field, text| fact(field, text, Some("EUR"));
        let right = [
            ("price", "12,50", "12.50"),
            ("price", "18,50 €", "18.50"),
            ("price", "EUR 1 299,50", "1299.50"),
            ("unit_price", "1.299", "1.299"),
            ("percent_off", "30 %", "30"),
            ("currency", "sek", "SEK"),
            ("availability", "Out of stock", "out_of_stock"),
            ("availability", "pre-order", "preorder"),
        ];
        for (field, text, value) in right {
            assert_eq!(fact(field, text).unwrap(), value);
        }
        assert_eq!(fact("was_price", "").unwrap(), Value::Null);
        for text in ["1,299", "1.299 €", "-1", "18 GBP", "2 for 5", "cheap"] {
            assert!(fact("price", text).is_err(), "{text}");
        }
        for (field, text) in [("gtin", "123"), ("availability", "soon"), ("cost", "1")] {
            assert!(fact(field, text).is_err(), "{field}={text}");
        }
    }
}
