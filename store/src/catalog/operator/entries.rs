//! Standing exclusions and corrections.

use crate::Database;
use crate::catalog::changes::{ChangeKind, Entry, Terms, cause, logged};
use crate::catalog::reports::{OfferRow, offers_where};
use crate::catalog::search;
use crate::catalog::withholding::log_offers;
use crate::sql::{Result, Row, Sql, params};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExclusionKind {
    /// A pattern that is never requested.
    Path,
    /// A SKU or GTIN that is never shown.
    Product,
}

impl ExclusionKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Path => "path",
            Self::Product => "product",
        }
    }
}

#[derive(Debug, Clone)]
pub struct Exclusion {
    pub site: String,
    pub kind: ExclusionKind,
    pub value: String,
    pub since: u64,
    pub reason: Option<String>,
}

/// All that the operator has said about one offer.
#[derive(Debug, Clone, Default)]
pub struct Correction {
    pub site: String,
    pub key: String,
    /// A JSON object to lay over the offer's facts.
    pub facts: Option<String>,
    /// The GTIN among those facts, padded to 14 digits.
    pub gtin: Option<String>,
    pub since: u64,
    pub reason: Option<String>,
    pub removed_at: Option<u64>,
    /// A JSON object with a date and reason for each field.
    pub notes: Option<String>,
    /// The latest row of the change log in which it changed the offer's terms.
    pub last_change: Option<u64>,
}

/// An offer as the outputs show it, as far as the change log cares.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shown {
    pub terms: Terms,
    /// All of its facts, in any form that can be compared.
    pub facts: String,
}

impl Correction {
    /// What [`read`](Self::read) expects, of the table `corrections` under the name `c`.
    pub(crate) const COLUMNS: &str =
        "c.site, c.key, c.facts, c.gtin, c.since, c.reason, c.removed_at, c.notes, c.last_change";

    /// Reads the first columns of a row.
    pub(crate) fn read(row: &Row<'_>) -> Result<Self> {
        Ok(Self {
            site: row.get(0)?,
            key: row.get(1)?,
            facts: row.get(2)?,
            gtin: row.get(3)?,
            since: row.get(4)?,
            reason: row.get(5)?,
            removed_at: row.get(6)?,
            notes: row.get(7)?,
            last_change: row.get(8)?,
        })
    }
}

impl Database {
    /// `hidden` are the keys of the offers that it hides. A repeated exclusion keeps its date.
    #[doc(hidden)]
    pub fn add_exclusion(&self, exclusion: &Exclusion, hidden: &[String]) -> Result<()> {
        let Exclusion { site, kind, value, since, reason } = exclusion;
        let text = "INSERT INTO exclusions (site, kind, value, since, reason) VALUES ($1, $2, $3, $4, $5)
            ON CONFLICT (site, kind, value) DO UPDATE SET reason = COALESCE(excluded.reason, exclusions.reason)";
        self.write_synced(|sql| {
            sql.execute(text, params![site, kind.name(), value, since, reason])?;
            log_offers(sql, site, hidden, ChangeKind::Gone, cause::EXCLUSION, *since)
        })
    }

    /// `shown` are the keys of the offers that only this exclusion hid.
    #[doc(hidden)]
    pub fn remove_exclusion(&self, exclusion: &Exclusion, shown: &[String], now: u64) -> Result<()> {
        let Exclusion { site, kind, value, .. } = exclusion;
        let text = "DELETE FROM exclusions WHERE site = $1 AND kind = $2 AND value = $3";
        self.write_synced(|sql| {
            sql.execute(text, params![site, kind.name(), value])?;
            log_offers(sql, site, shown, ChangeKind::Back, cause::EXCLUSION, now)
        })
    }

    /// The policy file's patterns as [`log_policy_exclusions`](Self::log_policy_exclusions) was last given them.
    #[doc(hidden)]
    pub fn logged_policy_exclusions(&self) -> Result<Option<String>> {
        let text = "SELECT value FROM settings WHERE key = 'policy_exclusions'";
        self.read(|sql| sql.query_one(text, params![], |row| row.get(0)))
    }

    /// `changed` has the site and key of each offer that new patterns affect, and whether they hide it.
    #[doc(hidden)]
    pub fn log_policy_exclusions(
        &self,
        patterns: &str,
        changed: &[(String, String, bool)],
        now: u64,
    ) -> Result<()> {
        let text = "INSERT INTO settings VALUES ('policy_exclusions', $1)
            ON CONFLICT (key) DO UPDATE SET value = excluded.value";
        self.write(|sql| {
            sql.execute(text, params![patterns])?;
            logged(sql, |sql, log| {
                changed.iter().try_for_each(|(site, key, is_hidden)| {
                    let kind = if *is_hidden { ChangeKind::Gone } else { ChangeKind::Back };
                    log.append_bare(sql, (site, key), kind, cause::EXCLUSION, now)
                })
            })
        })
    }

    pub fn exclusions(&self, site: Option<&str>) -> Result<Vec<Exclusion>> {
        let text = "SELECT site, kind, value, since, reason FROM exclusions WHERE $1 IN (site, '')
            ORDER BY site, kind, value";
        self.read(|sql| {
            sql.query(text, params![site.unwrap_or_default()], |row| {
                let is_path = row.get::<String>(1)? == ExclusionKind::Path.name();
                Ok(Exclusion {
                    site: row.get(0)?,
                    kind: if is_path { ExclusionKind::Path } else { ExclusionKind::Product },
                    value: row.get(2)?,
                    since: row.get(3)?,
                    reason: row.get(4)?,
                })
            })
        })
    }

    /// Replaces the offer's earlier correction, and logs the difference that it makes to what `show` gives.
    /// A correction that neither changes nor removes the offer is deleted.
    #[doc(hidden)]
    pub fn save_correction(
        &self,
        correction: &Correction,
        now: u64,
        show: impl Fn(OfferRow) -> Option<Shown>,
    ) -> Result<()> {
        let Correction { site, key, facts, gtin, since, reason, removed_at, notes, .. } = correction;
        let shown = |sql: &mut Sql<'_>| -> Result<_> {
            Ok(offers_where(sql, "o.site = $1 AND o.key = $2", params![site, key])?.pop().and_then(&show))
        };
        self.write_synced(|sql| {
            let before = shown(sql)?;
            sql.execute(
                "INSERT INTO corrections (site, key, facts, gtin, since, reason, removed_at, notes)
                 VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (site, key) DO UPDATE
                 SET facts = $3, gtin = $4, since = $5, reason = $6, removed_at = $7, notes = $8",
                params![site, key, facts, gtin, since, reason, removed_at, notes],
            )?;
            let text = "DELETE FROM corrections WHERE site = $1 AND key = $2 AND facts IS NULL AND removed_at IS NULL";
            sql.execute(text, params![site, key])?;
            search::enqueue(sql, site, key)?;
            let keys = std::slice::from_ref(key);
            match (before, shown(sql)?) {
                (Some(_), None) => log_offers(sql, site, keys, ChangeKind::Gone, cause::REMOVAL, now),
                (None, Some(_)) => log_offers(sql, site, keys, ChangeKind::Back, cause::REMOVAL, now),
                (Some(before), Some(after)) if before != after => log_correction(sql, (site, key), &before.terms, &after.terms, now),
                _ => Ok(()),
            }
        })
    }

    /// It may have outlived its offer.
    #[doc(hidden)]
    pub fn correction(&self, key: &str) -> Result<Option<Correction>> {
        let text = format!("SELECT {} FROM corrections c WHERE key = $1", Correction::COLUMNS);
        self.read(|sql| sql.query_one(&text, params![key], Correction::read))
    }

    /// Those of an opted-out site are left out, like its offers.
    pub fn corrections(&self) -> Result<Vec<Correction>> {
        let text = format!(
            "SELECT {} FROM corrections c
             WHERE site NOT IN (SELECT site FROM orders WHERE opted_out_at IS NOT NULL) ORDER BY site, since",
            Correction::COLUMNS
        );
        self.read(|sql| sql.query(&text, params![], Correction::read))
    }
}

fn log_correction(
    sql: &mut Sql<'_>,
    (site, key): (&str, &str),
    before: &Terms,
    terms: &Terms,
    at: u64,
) -> Result<()> {
    let mut kinds: Vec<_> = terms.changes_from(before).collect();
    let tables: &[&str] = if kinds.is_empty() { &["offers"] } else { &["offers", "corrections"] };
    kinds.extend(kinds.is_empty().then_some(ChangeKind::Corrected));
    let text = "SELECT last_change FROM offers WHERE site = $1 AND key = $2";
    let mut previous: Option<u64> = sql.query_one(text, params![site, key], |row| row.get(0))?.flatten();
    logged(sql, |sql, log| {
        for kind in kinds {
            let entry = Entry {
                site,
                key,
                previous,
                kind,
                cause: Some(cause::CORRECTION),
                at,
                receipt: None,
                terms,
                before,
            };
            previous = Some(log.append(sql, entry)?);
        }
        tables.iter().try_for_each(|table| {
            let text = format!("UPDATE {table} SET last_change = $3 WHERE site = $1 AND key = $2");
            sql.execute(&text, params![site, key, previous]).map(drop)
        })
    })
}
