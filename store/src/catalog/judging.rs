//! What becomes of the differences that were held back: they are counted, and then published
//! or put up for review.

use super::changes::logged;
use super::delisting::delist_one;
use super::feeds::{BATCH, Stop, WITH_FEED};
use super::frontier::RunId;
use super::identity::Known;
use super::publishing::{Origin, Update, publish};
use crate::sql::{Mode, Result, Sql, params};
use crate::{Database, Error};

/// For this long, the differences that the operator has dismissed are neither published nor asked about.
const DISMISSAL_MS: u64 = 7 * 86_400_000;
const SAMPLES_OF_A_KIND: u32 = 5;

const WAITING_CASE: &str = "site = $1 AND kind = 'data' AND verdict IS NULL";

/// A site's offers, and the differences that wait. Those that were dismissed count nowhere.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    /// The offers that are listed now, as no waiting difference is published yet.
    pub listed: u64,
    /// Those of them that were listed since the first of the losses was seen.
    pub new: u64,
    /// Those whose price this run has published or confirmed.
    pub priced: u64,
    pub gone: u64,
    /// Their page or feed answers without a price.
    pub lost: u64,
    pub jumps: u64,
    /// The jumps that this run has shown.
    pub jumps_in_run: u64,
    /// This is the first run under new settings for the site.
    pub has_new_settings: bool,
}

/// Which waiting differences to publish.
#[derive(Debug, Clone, Copy)]
pub enum Release {
    /// Delistings and lost prices, but for those in review that this run has not shown again.
    Losses,
    /// Delistings that so many later runs have shown again.
    Agreed(u32),
    /// All that this run has shown.
    Run,
}

/// One waiting difference, for a reviewer.
#[derive(Debug, Clone)]
pub struct Sample {
    pub key: String,
    pub name: Option<String>,
    pub currency: Option<String>,
    pub price_before: Option<String>,
    pub price: Option<String>,
    pub is_gone: bool,
}

#[doc(hidden)]
impl Database {
    /// Whether a site has differences that wait, or a case about them.
    pub fn has_pending(&self, site: &str) -> Result<bool> {
        let text = format!(
            "SELECT 1 WHERE EXISTS (SELECT 1 FROM pending WHERE site = $1)
             OR EXISTS (SELECT 1 FROM messages WHERE {WAITING_CASE})"
        );
        Ok(self.read(|sql| sql.query_one(&text, params![site], |_| Ok(())))?.is_some())
    }

    /// Brings the waiting differences up to date with what a run has shown of pages that it did not read.
    pub fn refresh_pending(&self, at: RunId<'_>, now: u64) -> Result<()> {
        const PAGE: &str = "SELECT 1 FROM pages WHERE site = $1 AND url = pending.page";
        let listed_again = format!(
            "DELETE FROM pending WHERE site = $1 AND kind = 'gone' AND run <> $2
             AND EXISTS ({PAGE} AND role = 'listed' AND result IS NULL)"
        );
        let still_unlisted = format!(
            "UPDATE pending SET run = $2, runs = runs + 1 WHERE site = $1 AND kind = 'gone' AND run <> $2
             AND NOT EXISTS ({PAGE}) AND NOT EXISTS (SELECT 1 FROM feeds WHERE site = $1 AND page = pending.page)
             AND EXISTS (SELECT 1 FROM pages WHERE site = $1 AND visited_run = $2 AND result IN ('read', 'unchanged'))
             AND NOT EXISTS (SELECT 1 FROM pages WHERE site = $1 AND role = 'sitemap'
                AND (visited_run IS NULL OR visited_run = $2 AND (result = 'failed' OR result = 'read' AND whole = 0)))"
        );
        self.write(|sql| {
            sql.execute(&listed_again, params![at.site, at.run])?;
            sql.execute(&still_unlisted, params![at.site, at.run])?;
            let expired =
                "UPDATE pending SET dismissed_at = NULL, runs = 1 WHERE site = $1 AND dismissed_at < $2";
            sql.execute(expired, params![at.site, now.saturating_sub(DISMISSAL_MS)]).map(drop)
        })
    }

    /// Counts what a run is judged by.
    pub fn tally(&self, at: RunId<'_>) -> Result<Tally> {
        const PENDING: &str =
            "SELECT COUNT(*) FILTER (WHERE kind = 'gone'), COUNT(*) FILTER (WHERE kind = 'lost'),
                COUNT(*) FILTER (WHERE kind = 'jump'), COUNT(*) FILTER (WHERE kind = 'jump' AND run = $2),
                MIN(first_run) FILTER (WHERE kind <> 'jump')
            FROM pending WHERE site = $1 AND dismissed_at IS NULL";
        let offers = format!(
            "SELECT COUNT(*), COUNT(*) FILTER (WHERE o.listed_run >= $3),
                COUNT(*) FILTER (WHERE o.price IS NOT NULL AND COALESCE(f.seen_run, o.seen_run) = $2)
             FROM {WITH_FEED} WHERE o.site = $1 AND o.delisted_at IS NULL AND NOT EXISTS
                (SELECT 1 FROM pending p WHERE p.site = $1 AND p.key = o.key AND p.dismissed_at IS NOT NULL)"
        );
        self.read(|sql| {
            let (mut tally, mut since) = (Tally::default(), None::<u32>);
            sql.query_one(PENDING, params![at.site, at.run], |row| {
                (tally.gone, tally.lost, tally.jumps) = (row.get(0)?, row.get(1)?, row.get(2)?);
                (tally.jumps_in_run, since) = (row.get(3)?, row.get(4)?);
                Ok(())
            })?;
            sql.query_one(&offers, params![at.site, at.run, since.unwrap_or(at.run)], |row| {
                (tally.listed, tally.new, tally.priced) = (row.get(0)?, row.get(1)?, row.get(2)?);
                Ok(())
            })?;
            let text = "SELECT 1 FROM sites WHERE site = $1 AND reading_run = $2";
            tally.has_new_settings = sql.query_one(text, params![at.site, at.run], |_| Ok(()))?.is_some();
            Ok(tally)
        })
    }

    /// Publishes waiting differences, and says whether any of them had been in review. Those that are left
    /// when it is stopped go on waiting.
    pub fn publish_pending(&self, at: RunId<'_>, release: Release, now: u64, stop: Stop<'_>) -> Result<bool> {
        let (condition, value) = match release {
            Release::Losses => ("kind <> 'jump' AND (message IS NULL OR run = $2)", at.run),
            Release::Agreed(runs) => ("kind = 'gone' AND runs > $2", runs),
            Release::Run => ("run = $2", at.run),
        };
        self.publish_where(Mode::Write, at.site, (condition, value.into()), now, stop)
    }

    /// Publishes the differences of a case that the operator accepts.
    pub(super) fn publish_case(&self, id: u64, now: u64) -> Result<()> {
        let text = "SELECT site FROM messages WHERE id = $1 AND kind = 'data' AND verdict IS NULL";
        match self.read(|sql| sql.query_one(text, params![id], |row| row.get::<String>(0)))? {
            Some(site) => {
                self.publish_where(Mode::Synced, &site, ("message = $2", id), now, &|| false).map(drop)
            }
            None => Ok(()),
        }
    }

    fn publish_where(
        &self,
        mode: Mode,
        site: &str,
        (condition, value): (&str, u64),
        now: u64,
        stop: Stop<'_>,
    ) -> Result<bool> {
        let text = format!(
            "SELECT key, message, page, offer, receipt, seen_at, run FROM pending
             WHERE site = $1 AND dismissed_at IS NULL AND {condition} AND key > $3 ORDER BY key LIMIT $4"
        );
        let (mut after, mut was_in_review) = (String::new(), false);
        loop {
            let mut batch = self.transact(mode, |sql| {
                let batch = sql.query(&text, params![site, value, after, BATCH as u64], |row| {
                    let (message, offer) = (row.get::<Option<u64>>(1)?, row.get::<Option<String>>(3)?);
                    let origin =
                        (row.get::<String>(2)?, row.get::<Option<u64>>(4)?, row.get(5)?, row.get(6)?);
                    Ok((row.get::<String>(0)?, message, offer, origin))
                })?;
                logged(sql, |sql, log| {
                    for (key, _, offer, (page, receipt, seen_at, run)) in &batch {
                        let Some((offer, receipt)) = offer.as_ref().zip(*receipt) else {
                            delist_one(sql, log, site, key, now)?;
                            continue;
                        };
                        let offer =
                            &serde_json::from_str(offer).map_err(|error| Error::Query(error.to_string()))?;
                        let before = Known::find(sql, site, key)?;
                        let origin = Origin { at: RunId { site, run: *run }, page, receipt, now: *seen_at };
                        publish(
                            sql,
                            log,
                            origin,
                            Update { key, offer, before: before.as_ref(), is_of_feed: false },
                        )?;
                    }
                    Ok(())
                })?;
                Ok(batch)
            })?;
            was_in_review |= batch.iter().any(|(_, message, ..)| message.is_some());
            match batch.pop() {
                Some((key, ..)) if batch.len() + 1 == BATCH && !stop() => after = key,
                _ => return Ok(was_in_review),
            }
        }
    }

    /// Puts all of a site's waiting differences up for review as one case, and gives its number.
    pub fn open_case(&self, site: &str, text: &str, now: u64) -> Result<u64> {
        self.write(|sql| {
            let update = format!("UPDATE messages SET text = $2 WHERE {WAITING_CASE} RETURNING id");
            let id = match sql.query_one(&update, params![site, text], |row| row.get(0))? {
                Some(id) => id,
                None => sql.insert(
                    "INSERT INTO messages (site, kind, text, received_at) VALUES ($1, 'data', $2, $3)",
                    params![site, text, now],
                )?,
            };
            let join = "UPDATE pending SET message = $2
                WHERE site = $1 AND dismissed_at IS NULL AND COALESCE(message, 0) <> $2";
            sql.execute(join, params![site, id]).map(|_| id)
        })
    }

    /// Takes a site's case out of review if none of its differences is left, and notes how it ended.
    pub fn close_case(&self, site: &str, was_published: bool, ending: &str) -> Result<()> {
        self.write(|sql| close_case(sql, site, was_published, ending))
    }

    /// Some of a case's differences of each kind.
    pub fn samples(&self, site: &str, case: u64) -> Result<Vec<Sample>> {
        const TEXT: &str = "SELECT p.key, o.name, o.currency, o.price, p.price
            FROM pending p JOIN offers o ON o.site = p.site AND o.key = p.key
            WHERE p.site = $1 AND p.message = $2 AND p.kind = $3 ORDER BY p.key LIMIT $4";
        self.read(|sql| {
            let mut samples = Vec::new();
            for kind in ["jump", "lost", "gone"] {
                samples.extend(sql.query(TEXT, params![site, case, kind, SAMPLES_OF_A_KIND], |row| {
                    Ok(Sample {
                        key: row.get(0)?,
                        name: row.get(1)?,
                        currency: row.get(2)?,
                        price_before: row.get(3)?,
                        price: row.get(4)?,
                        is_gone: kind == "gone",
                    })
                })?);
            }
            Ok(samples)
        })
    }
}

pub(super) fn close_case(sql: &mut Sql<'_>, site: &str, was_published: bool, ending: &str) -> Result<()> {
    let text = format!(
        "UPDATE messages SET verdict = $2, text = text || ' ' || $3 WHERE {WAITING_CASE}
         AND NOT EXISTS (SELECT 1 FROM pending WHERE site = $1 AND message = messages.id)"
    );
    sql.execute(&text, params![site, if was_published { "accepted" } else { "dismissed" }, ending]).map(drop)
}

/// Ends a case that the operator has answered. What an accepted one held is published already.
pub(super) fn end_case(sql: &mut Sql<'_>, site: &str, id: u64, accept: bool, now: u64) -> Result<u64> {
    if !accept {
        sql.execute(
            "UPDATE pending SET dismissed_at = $3 WHERE site = $1 AND message = $2",
            params![site, id, now],
        )?;
    }
    // The last visit's remark sends the operator to this case.
    sql.execute("UPDATE sites SET remark = NULL WHERE site = $1", params![site])
}
