//! Which offers are shown, with the operator's corrections laid over them.

use std::collections::HashMap;
use std::ops::ControlFlow;

use anyhow::Context;
use jiff::civil::Date;
use mannerly_extract::{Offer, Source};
use mannerly_std::policy::{Goods, Job};
use mannerly_store::catalog::operator::Exclusion;
use mannerly_store::catalog::reports::OfferRow;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Admin;
use super::corrections::{Corrections, Note};
use super::exclusions::Exclusions;
use super::policy_exclusions::PolicyExclusions;
use crate::clock::now;
use crate::output::row;
use crate::usage::Usage;
use crate::words;

/// Every field of an [`Offer`].
#[rustfmt::skip]
pub const FACTS: &[&str] = &[
    "name", "price", "currency", "was_price", "sku", "gtin", "brand", "availability", "url", "source",
    "item_id", "model", "condition", "vat_included", "shipping", "image_url", "from_price", "quantity",
    "unit_price", "unit", "multi_buy", "percent_off", "member_price", "plus_deposit", "deposit",
    "valid_from", "valid_to", "chain", "area", "reservations", "section", "size", "colour", "parent",
];

/// The columns of a stored offer: its facts, and where they came from. Facts that were added after the
/// first release come last, so that a script that counts a CSV file's columns keeps working.
pub fn columns() -> Vec<&'static str> {
    let (first, later) = FACTS.split_at(31);
    [first, &["site", "id", "seen_at", "receipt", "corrected"], later, &["shipping_to", "status"]].concat()
}

pub struct Entry {
    pub row: OfferRow,
    /// With the corrections that hold.
    pub offer: Offer,
    pub corrections: Corrections,
    /// The offer as the shop has it, if a correction holds.
    uncorrected: Option<Box<Offer>>,
}

impl Entry {
    pub fn read(row: OfferRow) -> anyhow::Result<Self> {
        let key = row.key.clone();
        Self::parse(row).with_context(|| format!("the stored offer {key} is damaged"))
    }

    fn parse(row: OfferRow) -> serde_json::Result<Self> {
        let mut offer: Offer = serde_json::from_str(&row.facts)?;
        offer.price_at((now() / 1000).cast_signed());
        let corrections = Corrections::read(row.correction.as_ref())?;
        let mut entry = Self { row, offer, corrections, uncorrected: None };
        let holding = entry.corrections.fields.iter().filter(|(_, (_, note))| entry.holds(note));
        let changes: Vec<_> = holding.map(|(field, (value, _))| (field.clone(), value.clone())).collect();
        if !changes.is_empty() {
            let mut facts: Map<String, Value> = serde_json::from_value(serde_json::to_value(&entry.offer)?)?;
            facts.extend(changes);
            let corrected = serde_json::from_value(facts.into())?;
            entry.uncorrected = Some(Box::new(std::mem::replace(&mut entry.offer, corrected)));
        }
        Ok(entry)
    }

    pub fn uncorrected(&self) -> &Offer {
        self.uncorrected.as_deref().unwrap_or(&self.offer)
    }

    pub fn is_corrected(&self) -> bool {
        self.uncorrected.is_some()
    }

    /// Whether a correction is not one of an earlier week's offer.
    pub fn holds(&self, note: &Note) -> bool {
        note.period.as_ref().is_none_or(|period| *period == self.period())
    }

    /// What tells one week's offer from the next: its days, else the week in which it was seen.
    pub fn period(&self) -> String {
        let Offer { valid_from, valid_to, .. } = self.uncorrected();
        valid_to.clone().or_else(|| valid_from.clone()).unwrap_or_else(|| {
            let week = utc_date(self.row.seen_at).iso_week_date();
            format!("{}-W{:02}", week.year(), week.week())
        })
    }

    /// A dish's place on its menu.
    pub fn position(&self) -> Option<usize> {
        #[derive(Deserialize)]
        struct Facts {
            position: usize,
        }
        serde_json::from_str::<Facts>(&self.row.facts).ok().map(|facts| facts.position)
    }
}

fn utc_date(unix_ms: u64) -> Date {
    jiff::tz::Offset::UTC.to_datetime(words::timestamp(unix_ms)).date()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Current,
    /// A weekly offer before its first day.
    Upcoming,
    /// A weekly offer after its last day.
    Expired,
    Delisted,
    /// Nothing vouches for it any more, for this reason.
    Stale(&'static str),
    /// It is in no output, for this reason.
    Withheld(&'static str),
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Current => "current",
            Self::Upcoming => "upcoming",
            Self::Expired => "expired",
            Self::Delisted => "delisted",
            Self::Stale(_) => "stale",
            Self::Withheld(_) => "withheld",
        }
    }

    pub fn why_not_current(self) -> Option<&'static str> {
        match self {
            Self::Current => None,
            Self::Upcoming => Some("its first day has not come"),
            Self::Expired => Some("its last day has passed"),
            Self::Delisted => Some("the shop no longer lists it"),
            Self::Stale(why) | Self::Withheld(why) => Some(why),
        }
    }
}

#[derive(Default)]
pub struct Search<'a> {
    pub site: Option<&'a str>,
    pub words: &'a str,
    /// Also offers that are no longer current, for their history.
    pub with_past: bool,
    /// The site and key to continue after, in that order. Without it, the best matches come first.
    pub after: Option<(&'a str, &'a str)>,
}

/// Decides which entries are shown.
pub struct OfferFilter<'a> {
    pub(super) admin: &'a Admin,
    exclusions: HashMap<String, Exclusions>,
    today: String,
    policy_exclusions: PolicyExclusions,
    seen_since: u64,
    needs_response: bool,
}

impl Admin {
    pub fn offer_filter(&self) -> anyhow::Result<OfferFilter<'_>> {
        Ok(self.offer_filter_with(self.database.exclusions(None)?))
    }

    pub(super) fn offer_filter_with(&self, exclusions: Vec<Exclusion>) -> OfferFilter<'_> {
        let mut by_site = HashMap::<String, Vec<Exclusion>>::new();
        for exclusion in exclusions {
            by_site.entry(exclusion.site.clone()).or_default().push(exclusion);
        }
        let usual = Job::default();
        let job = self.policy.as_ref().map_or(&usual, |policy| policy.job());
        OfferFilter {
            admin: self,
            exclusions: by_site.into_iter().map(|(site, list)| (site, Exclusions::new(&list))).collect(),
            today: self
                .policy
                .as_ref()
                .map_or_else(|| utc_date(now()), |policy| policy.date(now()))
                .to_string(),
            policy_exclusions: self.policy.as_ref().map(PolicyExclusions::of).unwrap_or_default(),
            seen_since: now().saturating_sub(job.offer_age.as_millis().try_into().unwrap_or(u64::MAX)),
            needs_response: job.needs_response,
        }
    }

    /// Whether the offer holds only between its dates. A product page's date is too often left to run out.
    pub fn is_weekly(&self, entry: &Entry) -> bool {
        matches!(entry.offer.source, Some(Source::OfferPage | Source::Leaflet))
            || self.policy.as_ref().is_some_and(|policy| policy.job().what == Goods::WeeklyOffers)
    }

    pub fn thumbnail(&self, entry: &Entry) -> anyhow::Result<Option<Vec<u8>>> {
        let Some(image) = &entry.offer.image_url else { return Ok(None) };
        Ok(self.database.thumbnail(&entry.row.site, image)?)
    }

    /// The entry with this id, whether or not it is shown.
    pub fn entry(&self, id: &str) -> anyhow::Result<Entry> {
        Entry::read(self.database.offer_by_key(&id.trim().to_lowercase())?.ok_or_else(|| {
            Usage(format!("no offer has the id {id:?}; `mannerly offers --search WORDS` shows ids"))
        })?)
    }
}

impl OfferFilter<'_> {
    /// Why neither the entry nor its history is shown.
    pub(super) fn why_withheld(&self, entry: &Entry) -> Option<&'static str> {
        if entry.corrections.removal.is_some() {
            Some("it was removed")
        } else if entry.row.is_hidden {
            Some("the site's robots.txt disallows everything")
        } else if self.policy_exclusions.cover(entry) {
            Some("the policy excludes it")
        } else {
            self.exclusions.get(&entry.row.site).filter(|list| list.cover(entry)).map(|_| "it is excluded")
        }
    }

    pub fn status(&self, entry: &Entry) -> Status {
        let Offer { valid_from, valid_to, .. } = &entry.offer;
        if let Some(why) = self.why_withheld(entry) {
            Status::Withheld(why)
        } else if entry.row.is_delisted {
            Status::Delisted
        } else if entry.row.seen_at < self.seen_since {
            Status::Stale("it was last seen too long ago")
        } else if self.needs_response && !entry.row.has_response {
            Status::Stale("its response is no longer stored")
        } else if self.admin.is_weekly(entry) && valid_to.as_ref().is_some_and(|last| *last < self.today) {
            Status::Expired
        } else if self.admin.is_weekly(entry) && valid_from.as_ref().is_some_and(|first| *first > self.today)
        {
            Status::Upcoming
        } else {
            Status::Current
        }
    }

    /// An entry's [`columns`].
    pub fn fields(&self, entry: &Entry) -> serde_json::Result<Map<String, Value>> {
        let mut fields = row(serde_json::to_value(&entry.offer)?);
        fields.entry("shipping_to").or_insert(Value::Null);
        fields.extend(row(json!({
            "site": entry.row.site,
            "id": entry.row.key,
            "seen_at": words::time(entry.row.seen_at),
            "receipt": entry.row.receipt,
            "corrected": entry.is_corrected(),
            "status": self.status(entry).name(),
        })));
        Ok(fields)
    }

    /// Visits the offers that the shops list, which includes weekly offers outside their days.
    pub fn visit(
        &self,
        search: &Search<'_>,
        mut visit: impl FnMut(Entry) -> anyhow::Result<ControlFlow<()>>,
    ) -> anyhow::Result<()> {
        let mut visit = |entry: Entry| match self.status(&entry) {
            Status::Withheld(_) => Ok(ControlFlow::Continue(())),
            Status::Delisted | Status::Stale(_) if !search.with_past => Ok(ControlFlow::Continue(())),
            _ => visit(entry),
        };
        if search.words.trim().is_empty() {
            self.admin.scan(search.site, search.after.unwrap_or_default(), &mut visit)
        } else {
            self.admin.find(search, &mut visit)
        }
    }
}

pub(super) type Visit<'a> = &'a mut dyn FnMut(Entry) -> anyhow::Result<ControlFlow<()>>;

impl Admin {
    /// Visits every stored offer after a site and key.
    pub(super) fn scan(
        &self,
        site: Option<&str>,
        after: (&str, &str),
        visit: Visit<'_>,
    ) -> anyhow::Result<()> {
        let mut after = (after.0.to_owned(), after.1.to_owned());
        loop {
            let page = self.database.offers_after(site, (&after.0, &after.1))?;
            let Some(last) = page.last() else { return Ok(()) };
            after = (last.site.clone(), last.key.clone());
            for row in page {
                if visit(Entry::read(row)?)?.is_break() {
                    return Ok(());
                }
            }
        }
    }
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
