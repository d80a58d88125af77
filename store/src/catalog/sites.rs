//! What the crawl has learned about a site.

use super::changes::{ChangeKind, cause};
use super::frontier::RunId;
use super::withholding::{log_site, now};
use crate::Database;
use crate::sql::{Result, Sql, params};

const FORGET_VALIDATORS: &str = "UPDATE pages SET etag = NULL, last_modified = NULL WHERE site = $1";

/// What is known about a site as a whole.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SiteFacts {
    /// A feed that the operator accepted. Saving leaves it as it is.
    pub given_feed: Option<String>,
    /// The feed that probing found.
    pub found_feed: Option<String>,
    /// When probing last found nothing.
    pub probed_at: Option<u64>,
    pub currency: Option<String>,
    /// What its terms say.
    pub vat_included: Option<bool>,
    /// What its terms say, as an offer's `condition` is written.
    pub condition: Option<String>,
    /// Its robots.txt closes everything, so its offers are not shown.
    pub hidden: bool,
    /// A checksum of the settings under which its pages were read. Saving leaves it as it is.
    pub reading: Option<String>,
}

impl Database {
    /// What is known about a site, which may be nothing.
    pub fn site_facts(&self, site: &str) -> Result<SiteFacts> {
        const TEXT: &str =
            "SELECT given_feed, found_feed, probed_at, currency, vat_included, condition, hidden, reading
            FROM sites WHERE site = $1";
        let facts = self.read(|sql| {
            sql.query_one(TEXT, params![site], |row| {
                Ok(SiteFacts {
                    given_feed: row.get(0)?,
                    found_feed: row.get(1)?,
                    probed_at: row.get(2)?,
                    currency: row.get(3)?,
                    vat_included: row.get(4)?,
                    condition: row.get(5)?,
                    hidden: row.get(6)?,
                    reading: row.get(7)?,
                })
            })
        })?;
        Ok(facts.unwrap_or_default())
    }

    /// Notes new settings for reading a site. Its pages are fetched whole once more, because a 304 would
    /// keep what the old settings made of them.
    #[doc(hidden)]
    pub fn change_reading_from(&self, RunId { site, run }: RunId<'_>, reading: Option<&str>) -> Result<()> {
        self.write(|sql| {
            sql.execute(
                "INSERT INTO sites (site, reading, reading_run) VALUES ($1, $2, $3)
                 ON CONFLICT (site) DO UPDATE SET reading = $2, reading_run = $3",
                params![site, reading, run],
            )?;
            sql.execute(FORGET_VALIDATORS, params![site]).map(drop)
        })
    }

    /// Has a site's pages fetched whole once more.
    #[doc(hidden)]
    pub fn forget_validators(&self, site: &str) -> Result<()> {
        self.write(|sql| sql.execute(FORGET_VALIDATORS, params![site]).map(drop))
    }

    /// Notes what a visit left undone, or why it gave no offers.
    #[doc(hidden)]
    pub fn save_remark(&self, site: &str, remark: Option<&str>) -> Result<()> {
        let text = match remark {
            Some(_) => {
                "INSERT INTO sites (site, remark) VALUES ($1, $2) ON CONFLICT (site) DO UPDATE SET remark = $2"
            }
            None => "UPDATE sites SET remark = $2 WHERE site = $1 AND remark IS NOT NULL",
        };
        self.write(|sql| sql.execute(text, params![site, remark]).map(drop))
    }

    /// Replaces what is known about a site. Once it has a feed, its probes leave the frontier.
    pub fn save_site_facts(&self, site: &str, facts: &SiteFacts) -> Result<()> {
        let SiteFacts { found_feed, probed_at, currency, vat_included, condition, hidden, .. } = facts;
        let (feed, currency, condition) = (found_feed.as_deref(), currency.as_deref(), condition.as_deref());
        self.write(|sql| {
            let was_hidden = sql.query_one("SELECT hidden FROM sites WHERE site = $1", params![site], |row| row.get(0))?;
            if was_hidden.unwrap_or(false) != *hidden {
                let kind = if *hidden { ChangeKind::Gone } else { ChangeKind::Back };
                log_site(sql, site, kind, cause::ROBOTS, now())?;
            }
            sql.execute(
                "INSERT INTO sites (site, found_feed, probed_at, currency, vat_included, condition, hidden)
                 VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (site) DO UPDATE SET
                    found_feed = excluded.found_feed, probed_at = excluded.probed_at, currency = excluded.currency,
                    vat_included = excluded.vat_included, condition = excluded.condition, hidden = excluded.hidden",
                params![site, feed, *probed_at, currency, *vat_included, condition, *hidden],
            )?;
            if let Some(feed) = feed {
                sql.execute("UPDATE pages SET role = 'feed' WHERE site = $1 AND url = $2", params![site, feed])?;
                sql.execute("DELETE FROM pages WHERE site = $1 AND role = 'probe'", params![site])?;
            }
            Ok(())
        })
    }
}

pub(super) fn has_opted_out(sql: &mut Sql<'_>, site: &str) -> Result<bool> {
    let text = "SELECT site FROM orders WHERE site = $1 AND opted_out_at IS NOT NULL";
    Ok(sql.query_one(text, params![site], |_| Ok(()))?.is_some())
}
