//! Saving what a document held.

use std::fmt::Write as _;

use mannerly_std::Validators;
use sha2::{Digest, Sha256};

use super::frontier::{self, FOUND_ANEW, Found, Mention, Page, Role, SiteRun};
use super::responses::{self, Packed};
use super::sites::has_opted_out;
use crate::Database;
use crate::sql::{Result, Row, Sql, params};

/// An offer as it is stored.
#[derive(Debug, Clone)]
pub struct NewOffer {
    /// From [`short_key`].
    pub key: String,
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
            let best = frontier::add(sql, seen.at, Some(mention), &reading.found)?;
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

/// What is stored of an offer that is seen again.
struct Known {
    key: String,
    page: String,
    price: Option<String>,
    currency: Option<String>,
    receipt: u64,
    is_listed: bool,
}

fn known(sql: &mut Sql<'_>, seen: Sighting<'_>, offer: &NewOffer, is_alone: bool) -> Result<Option<Known>> {
    const BY_KEY: &str =
        "SELECT key, page, price, currency, receipt, delisted_at FROM offers WHERE site = $1 AND key = $2";
    const BY_NAME: &str = "SELECT key, page, price, currency, receipt, delisted_at FROM offers
        WHERE site = $1 AND page = $2 AND name = $3 AND seen_at >= $4 LIMIT 2";
    let read = |row: &Row<'_>| {
        Ok(Known {
            key: row.get(0)?,
            page: row.get(1)?,
            price: row.get(2)?,
            currency: row.get(3)?,
            receipt: row.get(4)?,
            is_listed: row.get::<Option<i64>>(5)?.is_none(),
        })
    };
    let Sighting { at, page, .. } = seen;
    let known = sql.query_one(BY_KEY, params![at.site, offer.key.as_str()], read)?;
    if known.is_some() || !is_alone || page.fetched_at == 0 || page.role == Role::Feed {
        return Ok(known);
    }
    // A page's only product keeps its history and corrections when it gains a SKU or a new address.
    let name = offer.name.as_deref();
    let mut namesakes =
        sql.query(BY_NAME, params![at.site, page.url.as_str(), name, page.fetched_at], read)?;
    Ok(namesakes.pop().filter(|_| namesakes.is_empty()))
}

/// Whether a page is the offer's own, on whichever host and whatever variant the offer's query picks.
fn is_home(page: &str, offer: &NewOffer) -> bool {
    fn path(url: &str) -> &str {
        url.splitn(4, '/').nth(3).unwrap_or_default().trim_end_matches('/')
    }
    let rest = offer.url.as_deref().and_then(|url| path(url).strip_prefix(path(page)));
    rest.is_some_and(|rest| {
        matches!(rest.trim_start_matches('/').chars().next(), None | Some('?' | '&' | '#'))
    })
}

fn put(sql: &mut Sql<'_>, seen: Sighting<'_>, offers: &[NewOffer]) -> Result<()> {
    let Sighting { at: SiteRun { site, run }, page, receipt, now } = seen;
    for offer in offers {
        let before = known(sql, seen, offer, offers.len() == 1)?;
        if before.as_ref().is_some_and(|before| before.receipt > receipt && before.is_listed) {
            continue;
        }
        // An offer ends with the page that holds it, so a category or a second address does not take it over.
        let home = before.as_ref().filter(|before| before.is_listed && is_home(&before.page, offer));
        let holder =
            home.filter(|_| !is_home(&page.url, offer)).map_or(&page.url, |home| &home.page).as_str();
        let key = before.as_ref().map_or(&offer.key, |before| &before.key).as_str();
        let (price, currency) = (offer.price.as_deref(), offer.currency.as_deref());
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
                holder,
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
        let is_same = before.as_ref().is_some_and(|before| {
            before.price.as_deref().map(significant) == price.map(significant)
                && before.currency.as_deref() == currency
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
