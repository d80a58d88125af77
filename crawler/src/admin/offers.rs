//! Which offers are shown, with the operator's corrections laid over them.

use std::collections::{BTreeMap, HashMap};
use std::ops::ControlFlow;

use anyhow::Context;
use mannerly_extract::{Offer, gtin};
use mannerly_std::policy::Job;
use mannerly_store::catalog::operator::Exclusion;
use mannerly_store::catalog::reports::OfferRow;
use serde_json::{Map, Value};

use super::Admin;
use super::exclusions::Exclusions;
use super::link::Link;
use crate::clock::now;
use crate::usage::Usage;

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
    [first, &["site", "id", "seen_at", "receipt", "corrected"], later].concat()
}

pub struct Entry {
    pub row: OfferRow,
    pub offer: Offer,
}

impl Entry {
    pub fn read(row: OfferRow) -> anyhow::Result<Self> {
        let merge = || {
            let mut offer: Offer = serde_json::from_str(&row.facts)?;
            offer.price_at((now() / 1000).cast_signed());
            let Some(correction) = &row.correction else { return Ok(offer) };
            let mut facts: Map<String, Value> = serde_json::from_value(serde_json::to_value(offer)?)?;
            facts.extend(serde_json::from_str::<Map<String, Value>>(correction)?);
            serde_json::from_value(facts.into())
        };
        let offer = merge().with_context(|| format!("the stored offer {} is damaged", row.key))?;
        Ok(Self { row, offer })
    }

    /// Whether every word, given in lower case, is in one of the fields that people search by.
    fn mentions(&self, words: &[&str]) -> bool {
        let Offer { name, brand, sku, gtin, model, url, .. } = &self.offer;
        let fields = [name, brand, sku, gtin, model, url].into_iter().flatten().chain([&self.row.key]);
        let text = fields.map(|field| field.to_lowercase()).collect::<Vec<_>>().join(" ");
        words.iter().all(|word| text.contains(word))
    }
}

/// The same number in each of its lengths is the same product.
pub fn padded_gtin(text: &str) -> Option<String> {
    gtin::parse(text).map(|digits| format!("{digits:0>14}"))
}

#[derive(Default)]
pub struct Search<'a> {
    pub site: Option<&'a str>,
    pub words: &'a str,
    /// Also offers that are no longer current, for their history.
    pub with_past: bool,
    /// The site and key to continue after.
    pub after: (&'a str, &'a str),
}

/// Decides which entries are shown.
pub struct OfferFilter<'a> {
    admin: &'a Admin,
    exclusions: HashMap<String, Exclusions>,
    now: u64,
    seen_since: u64,
    needs_response: bool,
}

impl Admin {
    pub fn offer_filter(&self) -> anyhow::Result<OfferFilter<'_>> {
        let mut by_site = HashMap::<String, Vec<Exclusion>>::new();
        for exclusion in self.database.exclusions(None)? {
            by_site.entry(exclusion.site.clone()).or_default().push(exclusion);
        }
        let usual = Job::default();
        let job = self.policy.as_ref().map_or(&usual, |policy| policy.job());
        Ok(OfferFilter {
            admin: self,
            exclusions: by_site.into_iter().map(|(site, list)| (site, Exclusions::new(&list))).collect(),
            now: now(),
            seen_since: now().saturating_sub(job.offer_age.as_millis().try_into().unwrap_or(u64::MAX)),
            needs_response: job.needs_response,
        })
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
    pub(super) fn without_exclusions(self) -> Self {
        Self { exclusions: HashMap::new(), ..self }
    }

    /// Why neither the entry nor its history is shown.
    fn why_withheld(&self, entry: &Entry) -> Option<&'static str> {
        if entry.row.is_removed {
            Some("it was removed")
        } else if entry.row.is_hidden {
            Some("the site's robots.txt disallows everything")
        } else if self.is_excluded_by_policy(entry) {
            Some("the policy excludes it")
        } else {
            self.exclusions.get(&entry.row.site).filter(|list| list.cover(entry)).map(|_| "it is excluded")
        }
    }

    fn is_excluded_by_policy(&self, Entry { row, offer }: &Entry) -> bool {
        let mut urls = offer.url.iter().chain([&row.page]);
        self.admin
            .policy
            .as_ref()
            .is_some_and(|policy| urls.any(|url| policy.excludes(&row.site, url, self.now)))
    }

    pub fn why_not_current(&self, entry: &Entry) -> Option<&'static str> {
        self.why_withheld(entry).or(if entry.row.is_delisted {
            Some("the shop no longer lists it")
        } else if entry.row.seen_at < self.seen_since {
            Some("it was last seen too long ago")
        } else if self.needs_response && !entry.row.has_response {
            Some("its response is no longer stored")
        } else {
            None
        })
    }

    pub fn visit(
        &self,
        search: &Search<'_>,
        mut visit: impl FnMut(Entry) -> anyhow::Result<ControlFlow<()>>,
    ) -> anyhow::Result<()> {
        let words = search.words.to_lowercase();
        let words: Vec<_> = words.split_whitespace().collect();
        let link = Link::parse(search.words);
        let is_linked = |entry: &Entry| {
            link.as_ref().is_some_and(|link| link.leads_to(entry.offer.url.as_deref(), &entry.row.page))
        };
        let mut after = (search.after.0.to_owned(), search.after.1.to_owned());
        loop {
            let page = self.admin.database.offers_after(search.site, (&after.0, &after.1))?;
            let Some(last) = page.last() else { return Ok(()) };
            after = (last.site.clone(), last.key.clone());
            for row in page {
                let entry = Entry::read(row)?;
                let hindrance =
                    if search.with_past { self.why_withheld(&entry) } else { self.why_not_current(&entry) };
                if hindrance.is_none()
                    && (words.is_empty() || entry.mentions(&words) || is_linked(&entry))
                    && visit(entry)?.is_break()
                {
                    return Ok(());
                }
            }
        }
    }

    /// The current, priced offers of a padded GTIN, each with its rank among those in its currency.
    /// Without a currency, a price has no rank.
    pub fn compare(&self, gtin: &str) -> anyhow::Result<Vec<(Option<usize>, Entry)>> {
        let mut by_currency = BTreeMap::<_, Vec<Entry>>::new();
        for row in self.admin.database.offers_by_gtin(gtin)? {
            let entry = Entry::read(row)?;
            let is_same = entry.offer.gtin.as_deref().and_then(padded_gtin).is_some_and(|own| own == gtin);
            if is_same && entry.offer.price.is_some() && self.why_not_current(&entry).is_none() {
                let currency = entry.offer.currency.clone();
                by_currency.entry((currency.is_none(), currency)).or_default().push(entry);
            }
        }
        let mut ranked = Vec::new();
        for ((is_unknown, _), mut entries) in by_currency {
            entries.sort_by(|a, b| (a.offer.price, &a.row.site).cmp(&(b.offer.price, &b.row.site)));
            let prices: Vec<_> = entries.iter().map(|entry| entry.offer.price).collect();
            ranked.extend(entries.into_iter().map(|entry| {
                let cheaper = prices.partition_point(|price| *price < entry.offer.price);
                ((!is_unknown).then_some(cheaper + 1), entry)
            }));
        }
        Ok(ranked)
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
