//! Saving what a document held.

use std::fmt::Write as _;

use mannerly_std::Validators;
use sha2::{Digest, Sha256};

use super::frontier::{self, FOUND_ANEW, Found, Page, SiteRun};
use super::responses::{self, Packed};
use super::sites::has_opted_out;
use crate::Database;
use crate::sql::{Result, Sql, params};

/// An offer as it is stored.
#[derive(Debug, Clone)]
pub struct NewOffer {
    /// From [`short_key`].
    pub key: String,
    /// The whole offer as JSON.
    pub facts: String,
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
    pub at: SiteRun<'a>,
    pub page: &'a Page,
    pub receipt: u64,
    pub now: u64,
}

/// What a document held, or the last part of that.
#[derive(Debug, Default)]
pub struct Reading {
    pub offers: Vec<NewOffer>,
    pub found: Vec<Found>,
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
        let Sighting { at: SiteRun { site, run }, page, receipt, now } = seen;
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
                    receipt = $6, etag = $7, last_modified = $8, checksum = $9, role = $10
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
                    role
                ],
            )?;
            let best = frontier::add(sql, seen.at, Some(url), reading.found_before, &reading.found)?;
            if *whole && page.fetched_at > 0 {
                // A later 304 must not bring back what this body no longer names.
                let text = format!(
                    "UPDATE pages SET parent = NULL
                     WHERE site = $1 AND parent = $2 AND listed_run <> $3 AND role IN {FOUND_ANEW}"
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
                "UPDATE offers SET delisted_at = $3 WHERE site = $1 AND page = $2 AND delisted_at IS NULL",
                params![seen.at.site, seen.page.url.as_str(), seen.now],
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
    let Sighting { at: SiteRun { site, run }, page, receipt, now } = seen;
    for offer in offers {
        let (key, price, currency) = (offer.key.as_str(), offer.price.as_deref(), offer.currency.as_deref());
        let before: Option<(Option<String>, Option<String>)> = sql.query_one(
            "SELECT price, currency FROM offers WHERE site = $1 AND key = $2",
            params![site, key],
            |row| Ok((row.get(0)?, row.get(1)?)),
        )?;
        let gtin = offer.gtin.as_ref().map(|gtin| format!("{gtin:0>14}"));
        sql.execute(
            "INSERT INTO offers (site, key, page, facts, name, gtin, price, currency, seen_at, seen_run, receipt,
                variant_of) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
             ON CONFLICT (site, key) DO UPDATE SET page = excluded.page, facts = excluded.facts,
                name = excluded.name, gtin = excluded.gtin, price = excluded.price, currency = excluded.currency,
                seen_at = excluded.seen_at, seen_run = excluded.seen_run, receipt = excluded.receipt,
                variant_of = excluded.variant_of, delisted_at = NULL",
            params![
                site,
                key,
                page.url.as_str(),
                offer.facts.as_str(),
                offer.name.as_deref(),
                gtin.as_deref(),
                price,
                currency,
                now,
                run,
                receipt,
                offer.variant_of.as_deref()
            ],
        )?;
        let is_same = before.is_some_and(|(old_price, old_currency)| {
            old_price.as_deref().map(significant) == price.map(significant)
                && old_currency.as_deref() == currency
        });
        if !is_same {
            sql.execute(
                "INSERT INTO prices (site, key, receipt, seen_at, price, currency) VALUES ($1, $2, $3, $4, $5, $6)
                 ON CONFLICT (site, key, receipt) DO UPDATE SET price = excluded.price, currency = excluded.currency",
                params![site, key, receipt, now, price, currency],
            )?;
        }
    }
    Ok(())
}

/// `19.90` and `19.9` are one price.
fn significant(price: &str) -> &str {
    if price.contains('.') { price.trim_end_matches('0').trim_end_matches('.') } else { price }
}
