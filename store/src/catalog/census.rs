//! Which of a site's sources give its offers.

use super::feeds::WITH_FEED;
use super::frontier::{Role, RunId};
use super::pending::hold_feed_delisting;
use crate::Database;
use crate::sql::{Result, params};

const HAS_OFFERS: &str =
    "EXISTS (SELECT 1 FROM offers WHERE offers.site = $1 AND page = pages.url AND delisted_at IS NULL
    AND NOT EXISTS (SELECT 1 FROM pending p WHERE p.site = $1 AND p.key = offers.key AND p.kind <> 'jump'))";

/// How many of a site's pages are in some state.
#[derive(Debug, Clone, Copy, Default)]
pub struct Counts {
    /// All but the copies.
    pub known: u64,
    /// Their last visit gave a body or a 304.
    pub read: u64,
    pub with_offers: u64,
    pub gone: u64,
    /// robots.txt or the policy forbids them.
    pub barred: u64,
    pub unvisited: u64,
}

/// A site's pages by their roles.
#[derive(Debug, Default)]
pub struct Census(Vec<(Role, Option<String>, bool, u64)>);

impl Census {
    /// The counts of these roles together.
    pub fn of(&self, roles: &[Role]) -> Counts {
        let mut counts = Counts::default();
        for (_, result, has_offers, count) in self.0.iter().filter(|(role, ..)| roles.contains(role)) {
            counts.known += count;
            counts.with_offers += if *has_offers { *count } else { 0 };
            match result.as_deref() {
                Some("read" | "unchanged") => counts.read += count,
                Some("gone") => counts.gone += count,
                Some("barred") => counts.barred += count,
                None => counts.unvisited += count,
                Some(_) => {}
            }
        }
        counts
    }
}

#[doc(hidden)]
impl Database {
    /// Counts a site's pages.
    pub fn census(&self, site: &str) -> Result<Census> {
        let text = format!(
            "SELECT role, result, CAST(CASE WHEN {HAS_OFFERS} THEN 1 ELSE 0 END AS BIGINT), COUNT(*)
             FROM pages WHERE site = $1 AND copy_of IS NULL GROUP BY 1, 2, 3"
        );
        self.read(|sql| {
            sql.query(&text, params![site], |row| {
                Ok((Role::named(&row.get::<String>(0)?)?, row.get(1)?, row.get(2)?, row.get(3)?))
            })
        })
        .map(Census)
    }

    /// Whether the site has an offer with a price that is not delisted.
    pub fn has_prices(&self, site: &str) -> Result<bool> {
        let text =
            "SELECT 1 FROM offers WHERE site = $1 AND delisted_at IS NULL AND price IS NOT NULL LIMIT 1";
        Ok(self.read(|sql| sql.query_one(text, params![site], |_| Ok(())))?.is_some())
    }

    /// Whether a run has read or confirmed any offer.
    pub fn saw_offers(&self, at: RunId<'_>) -> Result<bool> {
        let text = &format!(
            "SELECT 1 FROM {WITH_FEED} WHERE o.site = $1 AND COALESCE(f.seen_run, o.seen_run) = $2 LIMIT 1"
        );
        Ok(self.read(|sql| sql.query_one(text, params![at.site, at.run], |_| Ok(())))?.is_some())
    }

    /// Leaves out of this run the pages that only a link leads to, from this rank on.
    pub fn skip_links(&self, site: &str, rank: u32) -> Result<()> {
        const TEXT: &str = "UPDATE pages SET visited_run = 0
            WHERE site = $1 AND visited_run IS NULL AND rank >= $2 AND role = 'linked'";
        self.write(|sql| sql.execute(TEXT, params![site, rank]).map(drop))
    }

    /// Delists a feed's offers once the site's pages have given offers in its place.
    pub fn replace_feed_with_pages(&self, at: RunId<'_>, now: u64) -> Result<()> {
        const FEEDS: &str = "SELECT url FROM pages WHERE site = $1 AND role = 'feed'";
        let text = format!(
            "o.page IN ({FEEDS})
             AND EXISTS (SELECT 1 FROM offers WHERE site = $1 AND seen_run = $2 AND page NOT IN ({FEEDS}))"
        );
        self.write(|sql| {
            if hold_feed_delisting(sql, at, now, &text)? > 0 {
                // A 304 would vouch for offers that are delisted.
                let forget =
                    "UPDATE pages SET etag = NULL, last_modified = NULL WHERE site = $1 AND role = 'feed'";
                sql.execute(forget, params![at.site])?;
            }
            Ok(())
        })
    }
}
