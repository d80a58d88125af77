//! Saving what a document held.

use std::fmt::Write as _;

use mannerly_std::Validators;
use sha2::{Digest, Sha256};

use super::frontier::{self, FOUND_ANEW, Found, Mention, Page, RunId};
use super::identity::identify;
use super::responses::{self, Packed};
use super::sites::has_opted_out;
use crate::Database;
use crate::sql::{Result, Sql, params};

/// An offer as it is stored.
#[derive(Debug, Clone)]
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
    pub price: Option<String>,
    pub currency: Option<String>,
    /// The key of the offer that this variant replaces.
    pub variant_of: Option<String>,
}

/// The response that offers were read from.
#[derive(Debug, Clone, Copy)]
pub struct Sighting<'a> {
    pub at: RunId<'a>,
    pub page: &'a Page,
    pub receipt: u64,
    pub now: u64,
}

/// What a document held, or the last part of that.
#[derive(Debug, Default)]
pub struct Reading {
    pub offers: Vec<NewOffer>,
    pub found: Vec<Found>,
    /// Links that are known to lead to products, and so go before the other new ones.
    pub products: Vec<Found>,
    /// How many addresses of this document were added earlier.
    pub found_before: u64,
    /// Nothing in it was skipped, so what it does not hold is gone from it.
    pub whole: bool,
    /// It is one page of a longer list, so what it lacks may be on another.
    pub paged: bool,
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
    bytes.iter().fold(String::new(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}

impl Database {
    /// Saves a part of a long feed.
    pub fn save_offers(&self, seen: Sighting<'_>, offers: &[NewOffer]) -> Result<()> {
        self.write(|sql| if has_opted_out(sql, seen.at.site)? { Ok(()) } else { put(sql, seen, offers) })
    }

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
            put(sql, seen, &reading.offers)?;
            if *whole && !reading.paged && page.fetched_at > 0 {
                sql.execute(
                    "UPDATE offers SET delisted_at = $3
                     WHERE site = $1 AND page = $2 AND receipt <> $4 AND delisted_at IS NULL",
                    params![site, url, now, receipt],
                )?;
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
            let mention = Mention { parent: url, position: reading.found_before, now };
            let products = frontier::add(sql, seen.at, Some(Mention { now: 0, ..mention }), &reading.products)?;
            let best = frontier::add(sql, seen.at, Some(mention), &reading.found)?.into_iter().chain(products).min();
            if *whole && page.fetched_at > 0 {
                // A later 304 must not bring back what this body no longer names.
                let text = format!(
                    "UPDATE pages SET parent = NULL
                     WHERE site = $1 AND parent = $2 AND listed_run <> $3 AND (role = 'listed' OR role IN {FOUND_ANEW})"
                );
                sql.execute(&text, params![site, url, run])?;
            }
            Ok(best)
        })
    }

    /// Replaces a page's offers with a new reading of the same response.
    pub fn replace_offers(&self, seen: Sighting<'_>, offers: &[NewOffer]) -> Result<()> {
        self.write(|sql| {
            if has_opted_out(sql, seen.at.site)? {
                return Ok(());
            }
            sql.execute(
                "UPDATE offers SET delisted_at = $3
                 WHERE site = $1 AND page = $2 AND delisted_at IS NULL AND receipt <= $4",
                params![seen.at.site, seen.page.url.as_str(), seen.now, seen.receipt],
            )?;
            put(sql, seen, offers)
        })
    }

    /// Deletes everything that was kept from a page, which has asked not to be indexed.
    pub fn forget_page(&self, site: &str, url: &str) -> Result<()> {
        self.write(|sql| {
            for text in [
                "DELETE FROM prices WHERE site = $1 AND key IN (SELECT key FROM offers WHERE site = $1 AND page = $2)",
                "DELETE FROM offers WHERE site = $1 AND page = $2",
                "DELETE FROM responses WHERE receipt IN (SELECT id FROM receipts WHERE owner = $1 AND url = $2
                    UNION SELECT receipt FROM pages WHERE site = $1 AND url = $2)",
            ] {
                sql.execute(text, params![site, url])?;
            }
            Ok(())
        })
    }

    /// Delists the products whose variants are listed one by one.
    pub fn prefer_variants(&self, site: &str, now: u64) -> Result<()> {
        const TEXT: &str = "UPDATE offers SET delisted_at = $2 WHERE site = $1 AND delisted_at IS NULL AND key IN
            (SELECT variant_of FROM offers WHERE site = $1 AND variant_of IS NOT NULL AND delisted_at IS NULL)";
        self.write(|sql| sql.execute(TEXT, params![site, now]).map(drop))
    }
}

fn put(sql: &mut Sql<'_>, seen: Sighting<'_>, offers: &[NewOffer]) -> Result<()> {
    let Sighting { at: RunId { site, run }, page, receipt, now } = seen;
    for offer in offers {
        let (key, before) = identify(sql, seen, offer, offers.len() == 1)?;
        if before.as_ref().is_some_and(|before| before.receipt > receipt && before.is_listed) {
            continue;
        }
        let (holder, twin) =
            before.as_ref().map_or((page.url.as_str(), None), |before| before.holders(&page.url, offer));
        let (price, currency) = (offer.price.as_deref(), offer.currency.as_deref());
        let gtin = offer.gtin.as_ref().map(|gtin| format!("{gtin:0>14}"));
        sql.execute(
            "INSERT INTO offers (site, key, page, facts, name, gtin, price, currency, seen_at, seen_run, receipt,
                variant_of, twin) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
             ON CONFLICT (site, key) DO UPDATE SET page = excluded.page, facts = excluded.facts,
                name = excluded.name, gtin = excluded.gtin, price = excluded.price, currency = excluded.currency,
                seen_at = excluded.seen_at, seen_run = excluded.seen_run, receipt = excluded.receipt,
                variant_of = excluded.variant_of, twin = COALESCE(excluded.twin, offers.twin), delisted_at = NULL",
            params![
                site,
                key,
                holder,
                offer.facts.as_str(),
                offer.name.as_deref(),
                gtin.as_deref(),
                price,
                currency,
                now,
                run,
                receipt,
                offer.variant_of.as_deref(),
                twin
            ],
        )?;
        if !before.as_ref().is_some_and(|before| before.has_price_of(offer)) {
            sql.execute(
                "INSERT INTO prices (site, key, receipt, seen_at, price, currency) VALUES ($1, $2, $3, $4, $5, $6)
                 ON CONFLICT (site, key, receipt) DO UPDATE SET price = excluded.price, currency = excluded.currency",
                params![site, key, receipt, now, price, currency],
            )?;
        }
    }
    Ok(())
}
