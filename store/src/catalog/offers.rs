//! Saving what a document held.

use mannerly_std::Validators;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::changes::{Terms, logged};
use super::delisting::{delist, keys};
use super::frontier::{self, FOUND_ANEW, Found, Mention, Page, RunId};
use super::identity::identify;
use super::judging::close_case;
use super::pending::{Absence, hold_delisting, hold_price};
use super::publishing::{Update, publish};
use super::responses::{self, Packed};
use super::sites::has_opted_out;
use crate::Database;
use crate::sql::{Result, Sql, params};

/// An offer as it is stored.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct NewOffer {
    /// From [`short_key`].
    pub key: String,
    /// The key to use if another feed of the site has taken the first.
    pub spare_key: Option<String>,
    /// The whole offer as JSON.
    pub facts: String,
    /// The address that the offer gives as its own.
    pub url: Option<String>,
    pub name: Option<String>,
    pub gtin: Option<String>,
    pub terms: Terms,
    /// When a dated sale next changes its price.
    pub reprice_at: Option<u64>,
    /// The key of the offer that this variant replaces.
    pub variant_of: Option<String>,
}

impl NewOffer {
    pub(super) fn padded_gtin(&self) -> Option<String> {
        self.gtin.as_ref().map(|gtin| format!("{gtin:0>14}"))
    }
}

/// The response that offers were read from.
#[derive(Debug, Clone, Copy)]
pub struct Sighting<'a> {
    pub at: RunId<'a>,
    pub page: &'a Page,
    pub receipt: u64,
    pub now: u64,
}

/// What a document held. A feed's offers and a sitemap's addresses are saved before this.
#[derive(Debug, Default)]
pub struct Reading {
    pub offers: Vec<NewOffer>,
    pub found: Vec<Found>,
    /// Links that are known to lead to products, and so go before the other new ones.
    pub products: Vec<Found>,
    /// Nothing in it was skipped, so what it does not hold is gone from it.
    pub whole: bool,
    /// It is one page of a longer list, so what it lacks may be on another.
    pub paged: bool,
    /// A price that moves by this factor or more is held back, unless it is 0.
    pub price_factor: u32,
    pub validators: Validators,
    pub checksum: Option<String>,
    pub response: Option<Packed>,
}

/// Twelve hexadecimal digits that stand for these texts.
pub fn short_key(parts: &[&str]) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update(part);
        hash.update([0]);
    }
    hex(&hash.finalize()[..6])
}

pub(super) fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

impl Database {
    /// Saves a visit with all that it gave, unless the site has opted out meanwhile. Gives the best rank
    /// among the pages that it added.
    pub fn save_reading(&self, seen: Sighting<'_>, reading: &Reading) -> Result<Option<u32>> {
        let Sighting { at: RunId { site, run }, page, receipt, now } = seen;
        let Reading { validators: Validators { etag, last_modified }, checksum, whole, .. } = reading;
        let (url, role) = (page.url.as_str(), page.role.name());
        self.write(|sql| {
            if has_opted_out(sql, site)? {
                return Ok(None);
            }
            if let Some(response) = &reading.response {
                responses::put(sql, seen, response)?;
            }
            sql.execute(
                "UPDATE pages SET visited_run = $3, read_at = $4, fetched_at = $4, result = 'read', whole = $5,
                    receipt = $6, etag = $7, last_modified = $8, checksum = $9, role = $10, source = $11
                 WHERE site = $1 AND url = $2",
                params![
                    site,
                    url,
                    run,
                    now,
                    *whole,
                    receipt,
                    etag.as_deref(),
                    last_modified.as_deref(),
                    checksum.as_deref(),
                    role,
                    page.hop.as_ref().map(|hop| hop.url.as_str())
                ],
            )?;
            let mention = |now| Some(Mention { parent: url, now });
            let products = frontier::add(sql, seen.at, mention(0), (0..).zip(&reading.products))?;
            let best = frontier::add(sql, seen.at, mention(now), (0..).zip(&reading.found))?;
            if *whole && page.fetched_at > 0 {
                // A later 304 must not bring back what this body no longer names.
                let text = format!(
                    "UPDATE pages SET parent = NULL
                     WHERE site = $1 AND parent = $2 AND listed_run <> $3 AND (role = 'listed' OR role IN {FOUND_ANEW})"
                );
                sql.execute(&text, params![site, url, run])?;
            }
            put(sql, seen, &reading.offers, Some(reading.price_factor))?;
            if *whole && !reading.paged && page.fetched_at > 0 {
                let has_price = reading.offers.iter().any(|offer| offer.terms.price.is_some());
                let absence = if has_price { Absence::Gone } else { Absence::NoPrices };
                hold_delisting(sql, (run, now), absence, "o.page = $2 AND o.receipt <> $3", params![site, url, receipt])?;
            }
            Ok(best.into_iter().chain(products).min())
        })
    }

    /// Replaces a page's offers with a new reading of the same response. Nothing of that is held back.
    pub fn replace_offers(&self, seen: Sighting<'_>, offers: &[NewOffer]) -> Result<()> {
        self.write(|sql| {
            if has_opted_out(sql, seen.at.site)? {
                return Ok(());
            }
            let site = seen.at.site;
            let earlier = "o.page = $2 AND o.delisted_at IS NULL AND COALESCE(f.receipt, o.receipt) <= $3";
            let mut missing = keys(sql, earlier, params![site, seen.page.url, seen.receipt])?;
            let mut found = put(sql, seen, offers, None)?;
            found.sort_unstable();
            missing.retain(|key| found.binary_search(key).is_err());
            delist(sql, site, &missing, seen.now)?;
            close_case(sql, site, true, "The stored responses were read again.")
        })
    }
}

/// Gives the keys that the offers have. Without a `price_factor`, all are published.
pub(super) fn put(
    sql: &mut Sql<'_>,
    seen: Sighting<'_>,
    offers: &[NewOffer],
    price_factor: Option<u32>,
) -> Result<Vec<String>> {
    logged(sql, |sql, log| {
        let put_one = |offer| {
            let (key, before) = identify(sql, seen, offer, offers.len() == 1)?;
            let update = Update { key: &key, offer, before: before.as_ref(), is_of_feed: false };
            let is_outdated =
                update.before.is_some_and(|before| before.receipt > seen.receipt && before.is_listed);
            if !is_outdated
                && !price_factor.map_or(Ok(false), |factor| hold_price(sql, seen, update, factor))?
            {
                publish(sql, log, seen.into(), update)?;
            }
            Ok(key)
        };
        offers.iter().map(put_one).collect()
    })
}
