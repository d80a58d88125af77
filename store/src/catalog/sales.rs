//! Prices that change by the calendar, while their feed stays the same.

use super::changes::{Entry, Terms, cause, logged};
use super::feeds::BATCH;
use super::identity::Known;
use crate::Database;
use crate::sql::{Result, Sql, params};

/// An offer as it is from some time on.
#[derive(Debug, Clone)]
pub struct Repriced {
    pub facts: String,
    pub terms: Terms,
    /// When its price changes next, which must be later.
    pub reprice_at: Option<u64>,
}

#[doc(hidden)]
impl Database {
    /// Carries out the beginnings and ends of sales up to `now`, each under its own time. `reprice` is given
    /// an offer's facts and that time.
    pub fn apply_sales(&self, now: u64, reprice: impl Fn(&str, u64) -> Option<Repriced>) -> Result<()> {
        let due = |sql: &mut Sql<'_>, limit: usize| -> Result<Vec<(String, String, u64)>> {
            let text = "SELECT site, key, reprice_at FROM offers WHERE reprice_at <= $1 ORDER BY reprice_at LIMIT $2";
            sql.query(text, params![now, limit as u64], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))
        };
        while !self.read(|sql| due(sql, 1))?.is_empty() {
            // This writes to sites that other workers hold, so it must overlap no other write.
            self.write_synced(|sql| {
                logged(sql, |sql, log| {
                    for (site, key, at) in &due(sql, BATCH)? {
                        let Some(known) = Known::find(sql, site, key)? else { continue };
                        let Known { facts, terms: before, receipt, last_change: mut previous, .. } = known;
                        let after = reprice(&facts, *at);
                        let Repriced { facts, terms, reprice_at } = &after.unwrap_or_else(|| Repriced {
                            facts,
                            terms: before.clone(),
                            reprice_at: None,
                        });
                        for kind in terms.changes_from(&before).filter(|_| known.is_listed) {
                            let (cause, receipt, before) = (Some(cause::SALE), Some(receipt), &before);
                            let entry =
                                Entry { site, key, previous, kind, cause, at: *at, receipt, terms, before };
                            previous = Some(log.append(sql, entry)?);
                        }
                        sql.execute(
                            "UPDATE offers SET facts = $3, price = $4, reprice_at = $5, last_change = $6
                             WHERE site = $1 AND key = $2",
                            params![
                                site,
                                key,
                                facts,
                                terms.price,
                                reprice_at.filter(|next| next > at),
                                previous
                            ],
                        )?;
                    }
                    Ok(())
                })
            })?;
        }
        Ok(())
    }
}
