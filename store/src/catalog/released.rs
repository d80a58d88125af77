//! Methods that the command no longer calls. They stay because the first release's documentation listed them.

use mannerly_std::unix_ms;

use super::changes::Terms;
use super::frontier::RunId;
use super::offers::{NewOffer, Sighting, put};
use super::operator::{Correction, Erased, Exclusion, ExclusionKind, Shown};
use super::reports::OfferRow;
use super::responses::StoredPage;
use super::sites::has_opted_out;
use crate::Database;
use crate::sql::{Result, params};

impl Database {
    /// Saves offers, and holds none of their prices back.
    pub fn save_offers(&self, seen: Sighting<'_>, offers: &[NewOffer]) -> Result<()> {
        self.write(|sql| {
            if has_opted_out(sql, seen.at.site)? { Ok(()) } else { put(sql, seen, offers, None).map(drop) }
        })
    }

    /// Deletes everything that was kept from a page.
    pub fn forget_page(&self, site: &str, url: &str) -> Result<()> {
        self.erase_page(site, url, unix_ms())
    }

    /// Deletes what was read from a site. Its receipts, robots.txt and stops stay.
    pub fn erase_site(&self, site: &str) -> Result<Erased> {
        self.erase_site_at(site, unix_ms())
    }

    /// Delists the products whose variants are listed one by one.
    pub fn prefer_variants(&self, site: &str, now: u64) -> Result<()> {
        self.settle_variants(RunId { site, run: 0 }, now)
    }

    /// Notes new settings for reading a site, whose pages are then fetched whole once more.
    pub fn change_reading(&self, site: &str, reading: Option<&str>) -> Result<()> {
        self.change_reading_from(RunId { site, run: 0 }, reading)
    }

    /// Adds an exclusion. Unlike `mannerly exclude`, it writes nothing to the change log.
    pub fn exclude(&self, exclusion: &Exclusion) -> Result<()> {
        self.add_exclusion(exclusion, &[])
    }

    /// Says whether there was such an exclusion. It writes nothing to the change log.
    pub fn lift_exclusion(&self, site: &str, kind: ExclusionKind, value: &str) -> Result<bool> {
        let found = self.exclusions(Some(site))?.into_iter().find(|it| it.kind == kind && it.value == value);
        found.map_or(Ok(false), |it| self.remove_exclusion(&it, &[], unix_ms()).map(|()| true))
    }

    /// Replaces the offer's earlier correction. One without facts removes the offer.
    pub fn correct(&self, correction: &Correction) -> Result<()> {
        let removed_at = correction.facts.is_none().then_some(correction.since);
        self.save_correction(&Correction { removed_at, ..correction.clone() }, unix_ms(), shown)
    }

    /// Says whether the offer was corrected or removed.
    pub fn undo_correction(&self, key: &str) -> Result<bool> {
        let Some(Correction { site, key, .. }) = self.correction(key)? else { return Ok(false) };
        self.save_correction(&Correction { site, key, ..Correction::default() }, unix_ms(), shown)
            .map(|()| true)
    }

    /// The GTINs that more than one site has offered.
    pub fn shared_gtins(&self) -> Result<Vec<String>> {
        let text = "SELECT gtin FROM (
                SELECT gtin, site FROM offers WHERE gtin IS NOT NULL
                UNION SELECT gtin, site FROM corrections WHERE gtin IS NOT NULL
            ) AS offered GROUP BY gtin HAVING COUNT(*) > 1 ORDER BY gtin";
        self.read(|sql| sql.query(text, params![], |row| row.get(0)))
    }

    /// The next stored pages after this site and URL.
    pub fn stored_pages(&self, (site, url): (&str, &str)) -> Result<Vec<StoredPage>> {
        let mut pages = self.stored_pages_of(site, url)?;
        if pages.is_empty() {
            for later in self.sites_with_responses()?.iter().filter(|later| later.as_str() > site) {
                pages = self.stored_pages_of(later, "")?;
                if !pages.is_empty() {
                    break;
                }
            }
        }
        Ok(pages)
    }
}

/// An offer with its correction laid over it, unless it is delisted or removed.
fn shown(row: OfferRow) -> Option<Shown> {
    let Correction { facts: corrected, removed_at, .. } = row.correction.unwrap_or_default();
    let mut facts = serde_json::Map::new();
    for layer in [Some(row.facts), corrected].iter().flatten() {
        facts.extend(serde_json::from_str::<serde_json::Map<_, _>>(layer).unwrap_or_default());
    }
    let facts = serde_json::Value::Object(facts).to_string();
    let terms: Terms = serde_json::from_str(&facts).unwrap_or_default();
    (!row.is_delisted && removed_at.is_none()).then_some(Shown { terms, facts })
}
