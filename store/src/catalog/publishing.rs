//! Writes one offer that was seen, and logs how it differs from the stored one.

use super::changes::{ChangeKind, Entry, Log, Terms};
use super::frontier::RunId;
use super::identity::Known;
use super::offers::{NewOffer, Sighting};
use super::pending;
use crate::sql::{Result, Sql, params};

/// An offer that was read, with what is stored under its key.
#[derive(Clone, Copy)]
pub(super) struct Update<'a> {
    pub key: &'a str,
    pub offer: &'a NewOffer,
    pub before: Option<&'a Known>,
    /// It is part of a [`FeedUpdate`](super::feeds::FeedUpdate), which has indexed its GTIN.
    pub is_of_feed: bool,
}

/// Where and when an offer was read.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    pub at: RunId<'a>,
    pub page: &'a str,
    pub receipt: u64,
    pub now: u64,
}

impl<'a> From<Sighting<'a>> for Origin<'a> {
    fn from(Sighting { at, page, receipt, now }: Sighting<'a>) -> Self {
        Self { at, page: &page.url, receipt, now }
    }
}

pub(super) fn publish(
    sql: &mut Sql<'_>,
    log: &mut Log,
    origin: Origin<'_>,
    update: Update<'_>,
) -> Result<()> {
    let Origin { at: RunId { site, run }, page, receipt, now } = origin;
    let Update { key, offer, before, is_of_feed } = update;
    if before.is_some_and(|before| before.is_pending) {
        pending::cancel(sql, site, key)?;
    }
    let (terms, none) = (&offer.terms, Terms::default());
    let kinds = match before {
        None => vec![ChangeKind::New],
        Some(before) if before.is_replaced => Vec::new(),
        Some(before) if !before.is_listed => vec![ChangeKind::Back],
        Some(before) => terms.changes_from(&before.terms).collect(),
    };
    if kinds.is_empty() && before.is_some_and(|before| before.facts != offer.facts) {
        super::search::enqueue(sql, site, key)?;
    }
    let mut previous = before.and_then(|before| before.last_change);
    for kind in kinds {
        let (receipt, before) = (Some(receipt), before.map_or(&none, |before| &before.terms));
        let entry = Entry { site, key, previous, kind, cause: None, at: now, receipt, terms, before };
        previous = Some(log.append(sql, entry)?);
    }

    let (gtin, old_gtin) = (offer.padded_gtin(), before.and_then(|before| before.gtin.as_ref()));
    if gtin.as_ref() != old_gtin {
        if let Some(old) = old_gtin {
            sql.execute(
                "DELETE FROM gtins WHERE gtin = $1 AND site = $2 AND key = $3",
                params![old, site, key],
            )?;
        }
        if let Some(gtin) = gtin.as_ref().filter(|_| !is_of_feed || key != offer.key) {
            index_gtin(sql, gtin, site, key)?;
        }
    }

    let (holder, twin) = before.map_or((page, None), |before| before.holders(page, offer));
    let text = match before {
        None => {
            "INSERT INTO offers (site, key, facts, name, gtin, price, currency, seen_at, seen_run, receipt,
                follows_feed, reprice_at, last_change, twin, page, variant_of, listed_run)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $9)"
        }
        Some(before) => {
            // SQLite rewrites the index of every column that is set, whether or not it changes.
            if before.page != holder || before.variant_of != offer.variant_of {
                let text = "UPDATE offers SET page = $3, variant_of = $4 WHERE site = $1 AND key = $2";
                sql.execute(text, params![site, key, holder, offer.variant_of])?;
            }
            "UPDATE offers SET facts = $3, name = $4, gtin = $5, price = $6, currency = $7, seen_at = $8,
                seen_run = $9, receipt = $10, follows_feed = $11, reprice_at = $12, last_change = $13,
                twin = COALESCE($14, twin), delisted_at = CASE WHEN replaced = 1 THEN delisted_at END,
                listed_run = CASE WHEN delisted_at IS NULL THEN listed_run ELSE $9 END
             WHERE site = $1 AND key = $2"
        }
    };
    sql.execute(
        text,
        params![
            site,
            key,
            offer.facts,
            offer.name,
            gtin,
            terms.price,
            terms.currency,
            now,
            run,
            receipt,
            is_of_feed && holder == page,
            offer.reprice_at,
            previous,
            twin,
            holder,
            offer.variant_of
        ],
    )
    .map(drop)
}

pub(super) fn index_gtin(sql: &mut Sql<'_>, gtin: &str, site: &str, key: &str) -> Result<()> {
    sql.execute("INSERT INTO gtins VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", params![gtin, site, key])
        .map(drop)
}
