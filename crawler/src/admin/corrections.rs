//! What the operator has said about one offer, field by field.

use std::collections::BTreeMap;

use mannerly_store::catalog::operator::Correction;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The field that links an offer to another of the same product, by its id.
pub const SAME_AS: &str = "same_as";
/// Stands for the removal where a field is named.
pub const REMOVAL: &str = "removal";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Note {
    pub since: u64,
    pub reason: Option<String>,
    /// The days of the weekly offer for which alone the correction holds.
    pub period: Option<String>,
}

#[derive(Clone, Default)]
pub struct Corrections {
    pub fields: BTreeMap<String, (Value, Note)>,
    pub removal: Option<Note>,
}

impl Corrections {
    pub fn read(stored: Option<&Correction>) -> serde_json::Result<Self> {
        let Some(stored) = stored else { return Ok(Self::default()) };
        let facts: Map<String, Value> = serde_json::from_str(stored.facts.as_deref().unwrap_or("{}"))?;
        let notes: BTreeMap<String, Note> = serde_json::from_str(stored.notes.as_deref().unwrap_or("{}"))?;
        // The first release kept one date and reason for the whole offer.
        let shared = Note { since: stored.since, reason: stored.reason.clone(), period: None };
        let note = |field: &str| notes.get(field).unwrap_or(&shared).clone();
        Ok(Self {
            fields: facts.into_iter().map(|(field, value)| (field.clone(), (value, note(&field)))).collect(),
            removal: stored.removed_at.map(|_| note(REMOVAL)),
        })
    }

    pub fn to_stored(&self, site: &str, key: &str) -> serde_json::Result<Correction> {
        let facts: BTreeMap<_, _> = self.fields.iter().map(|(field, (value, _))| (field, value)).collect();
        let notes = self.fields.iter().map(|(field, (_, note))| (field.as_str(), note));
        let notes: BTreeMap<_, _> = notes.chain(self.removal.iter().map(|note| (REMOVAL, note))).collect();
        let explained = notes.values().filter(|note| note.reason.is_some());
        Ok(Correction {
            site: site.to_owned(),
            key: key.to_owned(),
            facts: (!facts.is_empty()).then(|| serde_json::to_string(&facts)).transpose()?,
            gtin: self.text("gtin").and_then(padded_gtin),
            since: notes.values().map(|note| note.since).max().unwrap_or_default(),
            reason: explained.max_by_key(|note| note.since).and_then(|note| note.reason.clone()),
            removed_at: self.removal.as_ref().map(|note| note.since),
            notes: Some(serde_json::to_string(&notes)?),
            last_change: None,
        })
    }

    pub fn text(&self, field: &str) -> Option<&str> {
        self.fields.get(field)?.0.as_str()
    }
}

/// The same number in each of its lengths is the same product.
pub fn padded_gtin(text: &str) -> Option<String> {
    mannerly_extract::gtin::parse(text).map(|digits| format!("{digits:0>14}"))
}
