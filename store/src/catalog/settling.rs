//! Delisting by absence, which only a complete reading justifies. Each waits until its run is judged.

use super::delisting::lose_pages;
use super::frontier::RunId;
use super::pending::hold_feed_delisting;
use crate::Database;
use crate::sql::{Result, Sql, params};

impl Database {
    /// If the run has read the site's sitemaps to their ends, forgets the pages that they no longer list
    /// and delists their offers.
    pub fn settle_sitemaps(&self, at: RunId<'_>, now: u64) -> Result<()> {
        const UNLISTED: &str = "FROM pages WHERE site = $1 AND role = 'listed' AND listed_run <> $2
            AND COALESCE(parent, '') NOT IN (SELECT url FROM pages WHERE site = $1 AND visited_run = $2
                AND role = 'sitemap' AND result NOT IN ('read', 'moved'))";
        const ANY_OLD: &str =
            "SELECT 1 FROM pages WHERE site = $1 AND role = 'listed' AND listed_run <> $2 LIMIT 1";
        // A page that two sitemaps listed may still be in one that answered 304. The next run reads them
        // all whole, and settles the matter.
        let ask_again = format!(
            "UPDATE pages SET etag = NULL, last_modified = NULL WHERE site = $1 AND role = 'sitemap'
             AND EXISTS (SELECT 1 FROM pages WHERE site = $1 AND visited_run = $2 AND role = 'sitemap'
                AND result = 'unchanged')
             AND EXISTS (SELECT 1 {UNLISTED} AND shared = 1)"
        );
        let this_run: &[_] = params![at.site, at.run];
        self.write(|sql| {
            if sql.query_one(ANY_OLD, this_run, |_| Ok(()))?.is_none()
                || !is_complete(sql, at, "role = 'sitemap'", "'gone', 'moved', 'barred'")?
            {
                return Ok(());
            }
            let sure = if sql.execute(&ask_again, this_run)? > 0 { "AND shared = 0" } else { "" };
            lose_pages(sql, at.run, &format!("SELECT url {UNLISTED} {sure}"), params![at.site, at.run], now)?;
            sql.execute(&format!("DELETE {UNLISTED} {sure}"), this_run)?;
            // The validators of a sitemap that the index has dropped would vouch for pages that are gone.
            let text = "DELETE FROM pages WHERE site = $1 AND role = 'sitemap' AND visited_run <> $2";
            sql.execute(text, this_run).map(drop)
        })
    }

    /// For a site whose every offer is seen in every run: if this run missed nothing, delists the offers
    /// that it did not see. Says whether it was complete.
    pub fn settle_whole_site(&self, at: RunId<'_>, now: u64) -> Result<bool> {
        self.write(|sql| {
            let complete = is_complete(sql, at, "role NOT IN ('image', 'probe')", "'gone', 'moved'")?;
            if complete {
                hold_feed_delisting(sql, at, now, "COALESCE(f.seen_run, o.seen_run) <> $2")?;
                // Their validators would vouch for offers that are delisted.
                sql.execute(
                    "DELETE FROM pages WHERE site = $1 AND visited_run <> $2 AND role <> 'image'",
                    params![at.site, at.run],
                )?;
            }
            Ok(complete)
        })
    }
}

/// Whether some of the run's pages that match `which` were read whole, and all others are `harmless`.
fn is_complete(sql: &mut Sql<'_>, at: RunId<'_>, which: &str, harmless: &str) -> Result<bool> {
    let text = format!(
        "SELECT DISTINCT CASE WHEN visited_run IS NULL THEN 'missed' WHEN result IN ({harmless}) THEN 'harmless'
            WHEN result IN ('read', 'unchanged') AND whole = 1 THEN 'whole' ELSE 'missed' END
         FROM pages WHERE site = $1 AND {which} AND (visited_run IS NULL OR visited_run = $2)"
    );
    let states: Vec<String> = sql.query(&text, params![at.site, at.run], |row| row.get(0))?;
    Ok(states.iter().any(|state| state == "whole") && states.iter().all(|state| state != "missed"))
}
