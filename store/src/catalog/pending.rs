//! Holds back the differences that could do harm, until their run is [judged](super::judging). Meanwhile the
//! stored offer stays as it was last seen, and an ordinary sighting of it cancels the difference.

use super::feeds::{WITH_FEED, detach};
use super::frontier::RunId;
use super::offers::Sighting;
use super::publishing::Update;
use crate::Error;
use crate::sql::{Result, Sql, Value, params};

/// A difference that is shown again keeps its place in review.
fn on_conflict() -> String {
    let same = "pending.kind = excluded.kind AND COALESCE(pending.price, '') = COALESCE(excluded.price, '')";
    format!(
        "ON CONFLICT (site, key) DO UPDATE SET kind = excluded.kind, page = excluded.page, offer = excluded.offer,
            price = excluded.price, receipt = excluded.receipt, seen_at = excluded.seen_at, run = excluded.run,
            runs = CASE WHEN NOT ({same}) THEN 1 WHEN pending.run = excluded.run THEN pending.runs
                ELSE pending.runs + 1 END,
            message = CASE WHEN {same} THEN pending.message END,
            dismissed_at = CASE WHEN {same} THEN pending.dismissed_at END"
    )
}

/// Holds an offer back if it has lost its price, or if that has moved by `factor` or more. Says whether it did.
pub(super) fn hold_price(
    sql: &mut Sql<'_>,
    seen: Sighting<'_>,
    update: Update<'_>,
    factor: u32,
) -> Result<bool> {
    let Update { key, offer, before, .. } = update;
    let Some(old) = before.filter(|before| before.is_listed).map(|before| &before.terms) else {
        return Ok(false);
    };
    let kind = match (&old.price, &offer.terms.price) {
        (Some(_), None) => "lost",
        (Some(from), Some(to)) if old.currency == offer.terms.currency && is_jump(from, to, factor) => "jump",
        _ => return Ok(false),
    };
    let Sighting { at: RunId { site, run }, page, receipt, now } = seen;
    let json = serde_json::to_string(offer).map_err(|error| Error::Query(error.to_string()))?;
    let text = format!(
        "INSERT INTO pending (site, key, kind, page, offer, price, receipt, seen_at, first_run, run)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $9) {}",
        on_conflict()
    );
    sql.execute(&text, params![site, key, kind, page.url, json, offer.terms.price, receipt, now, run])?;
    detach(sql, "key = $2", params![site, key]).map(|()| true)
}

/// A factor of 0 means that no change is a jump. Nor is any change from nothing.
fn is_jump(from: &str, to: &str, factor: u32) -> bool {
    let (Ok(from), Ok(to)) = (from.parse::<f64>(), to.parse::<f64>()) else { return false };
    // A slipped decimal point is exactly tenfold, which binary fractions may just miss.
    factor > 0 && from > 0.0 && from.max(to) >= from.min(to) * f64::from(factor) * (1.0 - 1e-9)
}

/// Why offers are to be delisted.
#[derive(Clone, Copy)]
pub(super) enum Absence {
    Gone,
    /// Their page answers, and shows no price at all.
    NoPrices,
}

/// Holds the delisting of the offers of the site `$1` that meet a condition on [`WITH_FEED`], and gives their
/// number. Those that follow a feed must be detached too.
pub(super) fn hold_delisting(
    sql: &mut Sql<'_>,
    (run, now): (u32, u64),
    absence: Absence,
    condition: &str,
    params: &[Value<'_>],
) -> Result<u64> {
    let kind = match absence {
        Absence::Gone => "'gone'",
        Absence::NoPrices => "CASE WHEN o.price IS NULL THEN 'gone' ELSE 'lost' END",
    };
    let (run_slot, now_slot) = (params.len() + 1, params.len() + 2);
    // An offer whose price this run has held back looks unseen, but it is not gone.
    let text = format!(
        "INSERT INTO pending (site, key, kind, page, seen_at, first_run, run)
         SELECT o.site, o.key, {kind}, o.page, ${now_slot}, ${run_slot}, ${run_slot} FROM {WITH_FEED}
         WHERE o.site = $1 AND o.delisted_at IS NULL AND {condition} {} WHERE pending.run <> excluded.run",
        on_conflict()
    );
    sql.execute(&text, &[params, params![run, now]].concat())
}

/// The same for offers that may follow a feed, at the cost of going through all that the site has pending.
pub(super) fn hold_feed_delisting(
    sql: &mut Sql<'_>,
    at: RunId<'_>,
    now: u64,
    condition: &str,
) -> Result<u64> {
    let count = hold_delisting(sql, (at.run, now), Absence::Gone, condition, params![at.site, at.run])?;
    if count > 0 {
        detach(sql, "key IN (SELECT key FROM pending WHERE site = $1)", params![at.site])?;
    }
    Ok(count)
}

/// A page that has not changed shows its differences again.
pub(super) fn repeat(sql: &mut Sql<'_>, at: RunId<'_>, page: &str, now: u64) -> Result<()> {
    let text = "UPDATE pending SET run = $3, runs = runs + 1, seen_at = $4 WHERE site = $1 AND page = $2 AND run <> $3";
    sql.execute(text, params![at.site, page, at.run, now]).map(drop)
}

pub(super) fn cancel(sql: &mut Sql<'_>, site: &str, key: &str) -> Result<()> {
    sql.execute("DELETE FROM pending WHERE site = $1 AND key = $2", params![site, key]).map(drop)
}

#[cfg(test)]
mod tests {
    use super::is_jump;

    #[test]
    fn a_jump_is_the_factor_or_more_either_way() {
        for (from, to) in [("12.49", "124.90"), ("0.7", "0.07"), ("1249.95", "12"), ("5", "0")] {
            assert!(is_jump(from, to, 10) && !is_jump(from, to, 0), "{from} {to}");
        }
        for (from, to) in [("100", "10.01"), ("5", "5.00"), ("0", "80"), ("0", "0")] {
            assert!(!is_jump(from, to, 10), "{from} {to}");
        }
    }
}
