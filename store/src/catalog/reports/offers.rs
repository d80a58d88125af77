//! Offers and their prices. Those of an opted-out site are in no result.

use super::PAGE;
use crate::Database;
use crate::catalog::changes::{OWN_CHANGES, Terms, cause};
use crate::catalog::feeds::WITH_FEED;
use crate::catalog::operator::Correction;
use crate::sql::{Result, Sql, Value, params};

/// A statement that selects an [`OfferRow`] for each offer that meets a condition.
fn select_offers(condition: &str) -> String {
    let columns = Correction::COLUMNS;
    format!(
        "SELECT {columns}, o.site, o.key, o.page, o.facts, COALESCE(f.seen_at, o.seen_at), COALESCE(f.receipt, o.receipt),
            o.delisted_at, s.hidden,
            (SELECT r.receipt FROM responses r WHERE r.receipt = COALESCE(f.receipt, o.receipt))
         FROM {WITH_FEED}
         LEFT JOIN corrections c ON c.site = o.site AND c.key = o.key
         LEFT JOIN sites s ON s.site = o.site
         WHERE NOT EXISTS (SELECT 1 FROM orders d WHERE d.site = o.site AND d.opted_out_at IS NOT NULL)
         AND {condition}"
    )
}

/// A stored offer, with all that decides whether it is current.
#[derive(Debug, Clone)]
pub struct OfferRow {
    pub site: String,
    pub key: String,
    pub page: String,
    pub facts: String,
    pub seen_at: u64,
    pub receipt: u64,
    pub is_delisted: bool,
    pub correction: Option<Correction>,
    pub is_hidden: bool,
    pub has_response: bool,
}

/// An offer's first price, or a change.
#[derive(Debug, Clone)]
pub struct PriceRow {
    pub seen_at: u64,
    pub price: Option<String>,
    pub currency: Option<String>,
    pub receipt: u64,
    pub has_response: bool,
}

pub(in crate::catalog) fn offers_where(
    sql: &mut Sql<'_>,
    condition: &str,
    params: &[Value<'_>],
) -> Result<Vec<OfferRow>> {
    sql.query(&select_offers(condition), params, |row| {
        Ok(OfferRow {
            correction: row.get::<Option<String>>(0)?.map(|_| Correction::read(row)).transpose()?,
            site: row.get(9)?,
            key: row.get(10)?,
            page: row.get(11)?,
            facts: row.get(12)?,
            seen_at: row.get(13)?,
            receipt: row.get(14)?,
            is_delisted: row.get::<Option<i64>>(15)?.is_some(),
            is_hidden: row.get::<Option<bool>>(16)? == Some(true),
            has_response: row.get::<Option<i64>>(17)?.is_some(),
        })
    })
}

/// The offers of the changes from `$1` to `$2`.
pub(in crate::catalog) const OF_CHANGES: &str =
    "(o.site, o.key) IN (SELECT site, key FROM changes WHERE id BETWEEN $1 AND $2)";

impl Database {
    /// The next page of offers after a site and key; empty at the end.
    pub fn offers_after(&self, only_site: Option<&str>, (site, key): (&str, &str)) -> Result<Vec<OfferRow>> {
        match only_site {
            Some(site) => self
                .offers_where("o.site = $1 AND o.key > $2 ORDER BY o.key LIMIT $3", params![site, key, PAGE]),
            None => self.offers_where(
                "(o.site, o.key) > ($1, $2) ORDER BY o.site, o.key LIMIT $3",
                params![site, key, PAGE],
            ),
        }
    }

    #[doc(hidden)]
    pub fn offer(&self, site: &str, key: &str) -> Result<Option<OfferRow>> {
        Ok(self.offers_where("o.site = $1 AND o.key = $2", params![site, key])?.pop())
    }

    pub fn offer_by_key(&self, key: &str) -> Result<Option<OfferRow>> {
        // One step per site through the primary key; an index of keys would slow every crawl.
        let condition = "o.key = $1 AND o.site IN (
            WITH RECURSIVE shops (shop) AS (
                SELECT MIN(site) FROM offers
                UNION ALL SELECT (SELECT MIN(site) FROM offers WHERE site > shop) FROM shops WHERE shop IS NOT NULL
            ) SELECT shop FROM shops)";
        Ok(self.offers_where(condition, params![key])?.pop())
    }

    /// The offers to which the shop or the operator gave this 14-digit GTIN.
    pub fn offers_by_gtin(&self, gtin: &str) -> Result<Vec<OfferRow>> {
        // Two statements, because SQLite scans every offer for a union of the two.
        let own = "(o.site, o.key) IN (SELECT site, key FROM gtins WHERE gtin = $1) AND o.gtin = $1 AND c.gtin IS NULL";
        let mut offers = self.offers_where(own, params![gtin])?;
        offers.extend(self.offers_where("c.gtin = $1", params![gtin])?);
        Ok(offers)
    }

    /// The offers of the changes from the first of these numbers to the last.
    #[doc(hidden)]
    pub fn offers_of_changes(&self, first: u64, last: u64) -> Result<Vec<OfferRow>> {
        self.offers_where(OF_CHANGES, params![first, last])
    }

    fn offers_where(&self, condition: &str, params: &[Value<'_>]) -> Result<Vec<OfferRow>> {
        self.read(|sql| offers_where(sql, condition, params))
    }

    /// An offer's prices, oldest first. Where a response was read again, its last reading counts.
    pub fn prices_of(&self, offer: &OfferRow) -> Result<Vec<PriceRow>> {
        let text = format!(
            "{OWN_CHANGES} SELECT c.at, c.price, c.currency, c.receipt, r.receipt, c.cause
             FROM own JOIN changes c ON c.id = own.id LEFT JOIN responses r ON r.receipt = c.receipt
             WHERE c.kind IN ('new', 'price', 'back') AND c.receipt IS NOT NULL ORDER BY c.id"
        );
        let mut prices = self.read(|sql| {
            sql.query(&text, params![offer.site, offer.key], |row| {
                let price = PriceRow {
                    seen_at: row.get(0)?,
                    price: row.get(1)?,
                    currency: row.get(2)?,
                    receipt: row.get(3)?,
                    has_response: row.get::<Option<i64>>(4)?.is_some(),
                };
                Ok((price, row.get::<Option<String>>(5)?.as_deref() == Some(cause::SALE)))
            })
        })?;
        prices.dedup_by(|(later, is_sale), (earlier, _)| {
            let is_read_again = !*is_sale && later.receipt == earlier.receipt;
            if is_read_again {
                *earlier = PriceRow { seen_at: earlier.seen_at, ..later.clone() };
            }
            is_read_again
        });
        let terms = |row: &PriceRow| Terms {
            price: row.price.clone(),
            currency: row.currency.clone(),
            ..Terms::default()
        };
        prices.dedup_by(|(later, _), (earlier, _)| terms(later).has_price_of(&terms(earlier)));
        Ok(prices.into_iter().map(|(price, _)| price).collect())
    }
}
