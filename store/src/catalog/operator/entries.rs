//! Standing exclusions and corrections.

use crate::Database;
use crate::sql::{Result, params};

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

#[derive(Debug, Clone)]
pub struct Correction {
    pub site: String,
    pub key: String,
    /// A JSON object to lay over the offer's facts; `None` removes the offer.
    pub facts: Option<String>,
    /// The GTIN among those facts, padded to 14 digits.
    pub gtin: Option<String>,
    pub since: u64,
    pub reason: Option<String>,
}

impl Database {
    /// A repeated exclusion keeps its date.
    pub fn exclude(&self, exclusion: &Exclusion) -> Result<()> {
        let Exclusion { site, kind, value, since, reason } = exclusion;
        let text = "INSERT INTO exclusions (site, kind, value, since, reason) VALUES ($1, $2, $3, $4, $5)
            ON CONFLICT (site, kind, value) DO UPDATE SET reason = COALESCE(excluded.reason, exclusions.reason)";
        self.write_synced(|sql| sql.execute(text, params![site, kind.name(), value, since, reason]).map(drop))
    }

    /// Says whether there was such an exclusion.
    pub fn lift_exclusion(&self, site: &str, kind: ExclusionKind, value: &str) -> Result<bool> {
        let text = "DELETE FROM exclusions WHERE site = $1 AND kind = $2 AND value = $3";
        Ok(self.write_synced(|sql| sql.execute(text, params![site, kind.name(), value]))? > 0)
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

    /// Replaces the offer's earlier correction.
    pub fn correct(&self, correction: &Correction) -> Result<()> {
        let Correction { site, key, facts, gtin, since, reason } = correction;
        let text =
            "INSERT INTO corrections (site, key, facts, gtin, since, reason) VALUES ($1, $2, $3, $4, $5, $6)
            ON CONFLICT (site, key) DO UPDATE SET facts = excluded.facts, gtin = excluded.gtin,
                since = excluded.since, reason = COALESCE(excluded.reason, corrections.reason)";
        self.write_synced(|sql| sql.execute(text, params![site, key, facts, gtin, since, reason]).map(drop))
    }

    /// Says whether the offer was corrected or removed.
    pub fn undo_correction(&self, key: &str) -> Result<bool> {
        Ok(self.write_synced(|sql| sql.execute("DELETE FROM corrections WHERE key = $1", params![key]))? > 0)
    }

    /// Those of an opted-out site are left out, like its offers.
    pub fn corrections(&self) -> Result<Vec<Correction>> {
        let text = "SELECT site, key, facts, gtin, since, reason FROM corrections
            WHERE site NOT IN (SELECT site FROM orders WHERE opted_out_at IS NOT NULL) ORDER BY site, since";
        self.read(|sql| {
            sql.query(text, params![], |row| {
                Ok(Correction {
                    site: row.get(0)?,
                    key: row.get(1)?,
                    facts: row.get(2)?,
                    gtin: row.get(3)?,
                    since: row.get(4)?,
                    reason: row.get(5)?,
                })
            })
        })
    }
}
