//! The change log as others may see it: corrected, and silent about what is withheld.

use std::collections::HashMap;
use std::rc::Rc;

use mannerly_store::catalog::changes::{Change, ChangeKind, Terms, cause};
use serde_json::{Map, Value, json};

use super::Admin;
use super::offers::{Entry, OfferFilter};
use crate::output::row;
use crate::read::facts;
use crate::usage::Usage;
use crate::{sales, words};

#[rustfmt::skip]
pub const COLUMNS: &[&str] = &[
    "cursor", "time", "kind", "cause", "site", "id", "name", "price", "currency", "member_price", "availability",
    "previous_price", "previous_currency", "previous_member_price", "previous_availability", "sku", "gtin", "url",
];

pub struct Shown {
    pub change: Change,
    /// The offer as it is today, unless it is withheld or erased.
    pub entry: Option<Rc<Entry>>,
}

impl Shown {
    pub fn fields(&self) -> Map<String, Value> {
        let Change { id, kind, cause, site, key, at, terms, before, .. } = &self.change;
        let offer = self.entry.as_ref().map(|entry| &entry.offer);
        row(json!({
            "cursor": id,
            "time": words::time(*at),
            "kind": kind.name(),
            "cause": cause,
            "site": site,
            "id": key,
            "name": offer.map(|offer| &offer.name),
            "price": terms.price,
            "currency": terms.currency,
            "member_price": terms.member_price,
            "availability": terms.availability,
            "previous_price": before.price,
            "previous_currency": before.currency,
            "previous_member_price": before.member_price,
            "previous_availability": before.availability,
            "sku": offer.map(|offer| &offer.sku),
            "gtin": offer.map(|offer| &offer.gtin),
            "url": offer.map(|offer| &offer.url),
        }))
    }
}

/// Reads the log from a cursor on.
pub struct Reader<'a> {
    admin: &'a Admin,
    /// The last row that was read, whether or not it was shown.
    pub cursor: u64,
    since: u64,
}

impl Admin {
    /// The changes after a cursor, as the operator typed it, and at or after a Unix time in milliseconds.
    pub fn changes(&self, after: &str, since: u64) -> anyhow::Result<Reader<'_>> {
        sales::apply(&self.database)?;
        self.log_policy_exclusions()?;
        let cursor = if after.trim().is_empty() { Some(0) } else { after.trim().parse().ok() };
        let latest = self.database.latest_change()?;
        // A later one is from another database, or from before a backup was restored.
        let cursor = cursor.filter(|cursor| *cursor <= latest);
        let wrong = || {
            Usage(format!(
                "{after:?} is no cursor of this log, which ends at {latest}; start again without one"
            ))
        };
        Ok(Reader { admin: self, cursor: cursor.ok_or_else(wrong)?, since })
    }
}

impl Reader<'_> {
    /// Reads up to `count` rows, and gives those that may be shown. `None` at the end of the log.
    pub fn read(&mut self, count: u32) -> anyhow::Result<Option<Vec<Shown>>> {
        let database = &self.admin.database;
        let changes = database.changes_after(self.cursor, self.since, count)?;
        let (Some(first), Some(last)) = (changes.first(), changes.last()) else { return Ok(None) };
        let mut entries = HashMap::new();
        for row in database.offers_of_changes(first.id, last.id)? {
            entries.insert((row.site.clone(), row.key.clone()), Rc::new(Entry::read(row)?));
        }
        self.cursor = last.id;
        // Read last, so that a row which ends an exclusion is never judged by that exclusion.
        let filter = self.admin.offer_filter()?;
        let show = |change: Change| {
            let entry = entries.get(&(change.site.clone(), change.key.clone())).cloned();
            show(&filter, change, entry)
        };
        Ok(Some(changes.into_iter().filter_map(show).collect()))
    }
}

fn show(filter: &OfferFilter<'_>, mut change: Change, entry: Option<Rc<Entry>>) -> Option<Shown> {
    let Some(entry) = entry.filter(|entry| filter.why_withheld(entry).is_none()) else {
        change.before = Terms::default();
        return (change.kind == ChangeKind::Gone).then_some(Shown { change, entry: None });
    };
    let told = entry.row.correction.as_ref().and_then(|correction| correction.last_change);
    match change.cause.as_deref() {
        None | Some(cause::SALE) if entry.is_corrected() && told.is_none_or(|told| change.id > told) => {
            if change.kind != ChangeKind::Gone {
                correct(&entry, &mut change.terms);
            }
            if change.kind != ChangeKind::New {
                correct(&entry, &mut change.before);
            }
            let is_hidden = matches!(change.kind, ChangeKind::Price | ChangeKind::Availability)
                && !change.terms.changes_from(&change.before).any(|kind| kind == change.kind);
            if is_hidden {
                return None;
            }
        }
        None | Some(cause::SALE | cause::CORRECTION) => {}
        Some(_) if change.kind == ChangeKind::Back => change.terms = facts::terms(&entry.offer),
        Some(_) => {}
    }
    Some(Shown { change, entry: Some(entry) })
}

fn correct(entry: &Entry, terms: &mut Terms) {
    let Terms { price, currency, member_price, availability } = terms;
    let fields = [
        ("price", price),
        ("currency", currency),
        ("member_price", member_price),
        ("availability", availability),
    ];
    for (field, term) in fields {
        if let Some((value, _)) = entry.corrections.fields.get(field).filter(|(_, note)| entry.holds(note)) {
            *term = value.as_str().map(str::to_owned);
        }
    }
}

/// Reads a time, a date in UTC or a span such as `2h` before now, as Unix milliseconds.
pub fn since(text: &str) -> Result<u64, Usage> {
    let (text, utc) = (text.trim(), jiff::tz::Offset::UTC);
    let before_now = || {
        let now = utc.to_datetime(jiff::Timestamp::now());
        utc.to_timestamp(now.checked_sub(text.parse::<jiff::Span>().ok()?.abs()).ok()?).ok()
    };
    let time = text.parse().ok().or_else(|| utc.to_timestamp(text.parse().ok()?).ok()).or_else(before_now);
    let wrong =
        || Usage(format!("{text:?} is not a time; write it like 2026-03-02, 2026-03-02T14:00:00Z or 24h"));
    Ok(time.ok_or_else(wrong)?.as_millisecond().try_into().unwrap_or(0))
}
