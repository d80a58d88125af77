//! Every way in which an offer ends. Each of them is logged.

use super::changes::{ChangeKind, Entry, Log, OWN_CHANGES, Terms, logged};
use super::feeds::{WITH_FEED, detach};
use super::frontier::RunId;
use super::identity::Known;
use super::pending::{self, Absence};
use crate::Database;
use crate::sql::{Result, Sql, Value, params};

#[doc(hidden)]
impl Database {
    /// Delists the products whose variants are listed one by one, and lists those again that have lost them.
    pub fn settle_variants(&self, at: RunId<'_>, now: u64) -> Result<()> {
        const PRODUCTS: &str = "SELECT variant_of FROM offers WHERE site = $1 AND variant_of IS NOT NULL AND delisted_at IS NULL";
        let site = at.site;
        let bare = format!(
            "SELECT o.key, COALESCE(f.seen_run, o.seen_run) FROM {WITH_FEED}
             WHERE o.site = $1 AND o.replaced = 1 AND o.key NOT IN ({PRODUCTS})"
        );
        self.write(|sql| {
            let replaced = keys(sql, &format!("o.delisted_at IS NULL AND o.key IN ({PRODUCTS})"), params![site])?;
            let bare: Vec<(String, u32)> = sql.query(&bare, params![site], |row| Ok((row.get(0)?, row.get(1)?)))?;
            logged(sql, |sql, log| {
                for key in &replaced {
                    let change = log_listing(sql, log, (site, key), ChangeKind::Gone, now)?;
                    let text = "UPDATE offers SET delisted_at = $3, replaced = 1, last_change = $4
                        WHERE site = $1 AND key = $2";
                    sql.execute(text, params![site, key, now, change])?;
                    pending::cancel(sql, site, key)?;
                }
                for (key, seen_run) in &bare {
                    if *seen_run == at.run {
                        let change = log_listing(sql, log, (site, key), ChangeKind::Back, now)?;
                        let text = "UPDATE offers SET delisted_at = NULL, last_change = $3 WHERE site = $1 AND key = $2";
                        sql.execute(text, params![site, key, change])?;
                    } else {
                        detach(sql, "key = $2", params![site, key])?;
                    }
                    sql.execute("UPDATE offers SET replaced = 0 WHERE site = $1 AND key = $2", params![site, key])?;
                }
                Ok(())
            })
        })
    }

    /// Deletes everything that was kept from a page, which has asked not to be indexed.
    pub fn erase_page(&self, site: &str, url: &str, now: u64) -> Result<()> {
        let history = format!("{OWN_CHANGES} DELETE FROM changes WHERE id IN (SELECT id FROM own)");
        self.write(|sql| {
            let keys = keys(sql, "o.page = $2", params![site, url])?;
            keys.iter().try_for_each(|key| sql.execute(&history, params![site, key]).map(drop))?;
            for text in [
                "DELETE FROM gtins WHERE (gtin, site, key) IN
                    (SELECT gtin, site, key FROM offers WHERE site = $1 AND page = $2)",
                "DELETE FROM search_texts WHERE site = $1 AND key IN
                    (SELECT key FROM offers WHERE site = $1 AND page = $2)",
                "DELETE FROM pending WHERE site = $1 AND key IN (SELECT key FROM offers WHERE site = $1 AND page = $2)",
                "DELETE FROM pending WHERE site = $1 AND page = $2",
                "DELETE FROM offers WHERE site = $1 AND page = $2",
                "DELETE FROM responses WHERE receipt IN (SELECT id FROM receipts WHERE owner = $1 AND url = $2
                    UNION SELECT receipt FROM pages WHERE site = $1 AND url = $2)",
            ] {
                sql.execute(text, params![site, url])?;
            }
            logged(sql, |sql, log| keys.iter().try_for_each(|key| log.append_erasure(sql, site, key, now)))
        })
    }
}

/// The keys of the offers of the site `$1` that meet a condition on [`WITH_FEED`].
pub(super) fn keys(sql: &mut Sql<'_>, condition: &str, params: &[Value<'_>]) -> Result<Vec<String>> {
    let text = format!("SELECT o.key FROM {WITH_FEED} WHERE o.site = $1 AND {condition}");
    let mut keys: Vec<String> = sql.query(&text, params, |row| row.get(0))?;
    // ORDER BY would tempt SQLite to read all of the site's offers by their key.
    keys.sort_unstable();
    Ok(keys)
}

/// Delists offers at once, without judgement.
pub(super) fn delist(sql: &mut Sql<'_>, site: &str, keys: &[String], now: u64) -> Result<()> {
    logged(sql, |sql, log| keys.iter().try_for_each(|key| delist_one(sql, log, site, key, now)))
}

pub(super) fn delist_one(sql: &mut Sql<'_>, log: &mut Log, site: &str, key: &str, now: u64) -> Result<()> {
    if let Some(change) = log_listing(sql, log, (site, key), ChangeKind::Gone, now)? {
        detach(sql, "key = $2", params![site, key])?;
        let text = "UPDATE offers SET delisted_at = $3, last_change = $4 WHERE site = $1 AND key = $2";
        sql.execute(text, params![site, key, now, change])?;
    }
    pending::cancel(sql, site, key)
}

/// Holds the delisting of the offers of the pages that `pages` selects, but for those that another address still
/// serves. `params` are the site and the value of `$2` in `pages`.
pub(super) fn lose_pages(
    sql: &mut Sql<'_>,
    run: u32,
    pages: &str,
    params: &[Value<'_>; 2],
    now: u64,
) -> Result<()> {
    let held = format!("site = $1 AND delisted_at IS NULL AND page IN ({pages})");
    // That address is fetched whole next time, to confirm them.
    let confirm = format!(
        "UPDATE pages SET etag = NULL, last_modified = NULL WHERE site = $1
         AND url IN (SELECT twin FROM offers WHERE {held})"
    );
    detach(sql, &held, params)?;
    if sql.execute(&confirm, params)? > 0 {
        let hand_over = format!(
            "UPDATE offers SET page = twin, twin = NULL WHERE {held} AND EXISTS
             (SELECT 1 FROM pages WHERE site = $1 AND url = twin AND result IN ('read', 'unchanged'))"
        );
        sql.execute(&hand_over, params)?;
    }
    pending::hold_delisting(sql, (run, now), Absence::Gone, &format!("o.page IN ({pages})"), params).map(drop)
}

/// Logs that an offer is gone or back, unless it is so already.
fn log_listing(
    sql: &mut Sql<'_>,
    log: &mut Log,
    (site, key): (&str, &str),
    kind: ChangeKind,
    at: u64,
) -> Result<Option<u64>> {
    let is_gone = kind == ChangeKind::Gone;
    let Some(known) = Known::find(sql, site, key)?.filter(|known| known.is_listed == is_gone) else {
        return Ok(None);
    };
    let (previous, before) = (known.last_change, &known.terms);
    let (terms, receipt) = if is_gone { (&Terms::default(), None) } else { (before, Some(known.receipt)) };
    log.append(sql, Entry { site, key, previous, kind, cause: None, at, receipt, terms, before }).map(Some)
}
