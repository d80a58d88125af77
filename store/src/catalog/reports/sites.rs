//! What is saved about each site.

use crate::Database;
use crate::sql::{Result, Value, params};

/// A site's or chain's record, and the orders that the gate may not have seen yet.
#[derive(Debug, Clone, Default)]
pub struct SiteRow {
    pub site: String,
    pub record: Option<Vec<u8>>,
    pub opted_out_at: Option<u64>,
    pub suspended_at: Option<u64>,
    pub released_hold: Option<u32>,
    pub last_request_at: Option<u64>,
    /// The feed that the operator accepted, and the one that probing found.
    pub given_feed: Option<String>,
    pub found_feed: Option<String>,
    pub is_hidden: bool,
    /// What its last visit left undone, or why it gave no offers.
    pub remark: Option<String>,
    /// The number and text of the case in review about differences that are held back.
    pub set_aside: Option<(u64, String)>,
}

/// The latest change of one origin's robots.txt.
#[derive(Debug, Clone)]
pub struct RobotsChange {
    pub origin: String,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
    pub changed_at: u64,
}

impl Database {
    /// Every site and chain that was crawled, or for which an order or exclusion is in force.
    pub fn site_rows(&self) -> Result<Vec<SiteRow>> {
        self.rows_of_sites(
            "SELECT site FROM records UNION SELECT site FROM exclusions
             UNION SELECT site FROM orders WHERE COALESCE(opted_out_at, suspended_at) IS NOT NULL
             UNION SELECT site FROM sites WHERE given_feed IS NOT NULL",
            params![],
        )
    }

    /// The row is empty if nothing is saved.
    pub fn site_row(&self, site: &str) -> Result<SiteRow> {
        Ok(self.rows_of_sites("SELECT CAST($1 AS TEXT) AS site", params![site])?.pop().unwrap_or_default())
    }

    fn rows_of_sites(&self, names: &str, params: &[Value<'_>]) -> Result<Vec<SiteRow>> {
        let text = format!(
            "SELECT n.site, r.record, d.opted_out_at, d.suspended_at, d.released_hold,
                 (SELECT sent_at FROM receipts WHERE owner = n.site ORDER BY id DESC LIMIT 1),
                 s.given_feed, s.hidden, s.remark, s.found_feed, m.id, m.text
             FROM ({names}) AS n LEFT JOIN records r ON r.site = n.site
             LEFT JOIN orders d ON d.site = n.site LEFT JOIN sites s ON s.site = n.site
             LEFT JOIN messages m ON m.site = n.site AND m.kind = 'data' AND m.verdict IS NULL"
        );
        self.read(|sql| {
            sql.query(&text, params, |row| {
                Ok(SiteRow {
                    site: row.get(0)?,
                    record: row.get(1)?,
                    opted_out_at: row.get(2)?,
                    suspended_at: row.get(3)?,
                    released_hold: row.get(4)?,
                    last_request_at: row.get(5)?,
                    given_feed: row.get(6)?,
                    found_feed: row.get(9)?,
                    is_hidden: row.get::<Option<bool>>(7)? == Some(true),
                    remark: row.get(8)?,
                    set_aside: row.get::<Option<u64>>(10)?.zip(row.get(11)?),
                })
            })
        })
    }

    /// The latest wall time at which a record was saved.
    pub fn latest_save(&self) -> Result<Option<u64>> {
        let text = "SELECT MAX(saved_at) FROM records";
        Ok(self.read(|sql| sql.query_one(text, params![], |row| row.get(0)))?.flatten())
    }

    /// An origin's robots.txt as it was last read, else that of another of the site's origins.
    #[doc(hidden)]
    pub fn robots_file(&self, site: &str, origin: &str) -> Result<Option<Vec<u8>>> {
        let text = "SELECT body FROM robots_files WHERE site = $1 ORDER BY origin = $2 DESC, changed_at DESC LIMIT 1";
        self.read(|sql| sql.query_one(text, params![site, origin], |row| row.get(0)))
    }

    /// Newest first.
    pub fn robots_changes(&self, site: &str) -> Result<Vec<RobotsChange>> {
        let text = "SELECT origin, previous, body, changed_at FROM robots_files
            WHERE site = $1 AND previous IS NOT NULL ORDER BY changed_at DESC";
        self.read(|sql| {
            sql.query(text, params![site], |row| {
                Ok(RobotsChange {
                    origin: row.get(0)?,
                    before: row.get(1)?,
                    after: row.get(2)?,
                    changed_at: row.get(3)?,
                })
            })
        })
    }
}
