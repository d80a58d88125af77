//! Which stored offer a newly read one is, and which page holds it.

use super::frontier::Role;
use super::offers::{NewOffer, Sighting};
use crate::sql::{Result, Row, Sql, Value, params};

const KNOWN: &str = "SELECT key, page, price, currency, receipt, delisted_at FROM offers WHERE site = $1";

/// What is stored of an offer that is seen again.
pub(super) struct Known {
    key: String,
    page: String,
    price: Option<String>,
    currency: Option<String>,
    pub receipt: u64,
    pub is_listed: bool,
}

impl Known {
    fn from_row(row: &Row<'_>) -> Result<Self> {
        Ok(Self {
            key: row.get(0)?,
            page: row.get(1)?,
            price: row.get(2)?,
            currency: row.get(3)?,
            receipt: row.get(4)?,
            is_listed: row.get::<Option<i64>>(5)?.is_none(),
        })
    }

    pub fn has_price_of(&self, offer: &NewOffer) -> bool {
        self.price.as_deref().map(significant) == offer.price.as_deref().map(significant)
            && self.currency == offer.currency
    }

    /// The page that holds the offer after `page` has shown it, and another address of that page. An offer
    /// ends with its page, so a category does not take it from the product's own.
    pub fn holders<'a>(&'a self, page: &'a str, offer: &NewOffer) -> (&'a str, Option<&'a str>) {
        match self.is_listed && self.page != page && is_home(&self.page, offer) {
            true if is_home(page, offer) => (page, Some(&self.page)),
            true => (&self.page, None),
            false => (page, None),
        }
    }
}

/// The offer's key, and what is stored under it. `is_alone` says that its page has no other offer.
pub(super) fn identify(
    sql: &mut Sql<'_>,
    seen: Sighting<'_>,
    offer: &NewOffer,
    is_alone: bool,
) -> Result<(String, Option<Known>)> {
    let Sighting { at, page, .. } = seen;
    let text = format!("{KNOWN} AND key = $2");
    let by_key = |sql: &mut Sql<'_>, key: &str| sql.query_one(&text, params![at.site, key], Known::from_row);
    let mut known = by_key(sql, &offer.key)?;
    match (&known, &offer.spare_key) {
        // Two feeds of one site may use one id for different offers, such as those of two countries.
        (Some(other), Some(spare)) if other.page != page.url => {
            let own = by_key(sql, spare)?;
            let in_use = "SELECT 1 FROM pages WHERE site = $1 AND url = $2 AND listed_run = $3";
            let is_rival = other.is_listed
                && !other.has_price_of(offer)
                && sql.query_one(in_use, params![at.site, other.page, at.run], |_| Ok(()))?.is_some();
            if own.is_some() || is_rival {
                return Ok((spare.clone(), own));
            }
        }
        // A page's only product keeps its history and corrections when it gains a SKU or a new address.
        (None, _) if is_alone && page.fetched_at > 0 && page.role != Role::Feed => {
            let text = format!("{KNOWN} AND page = $2 AND name = $3 AND delisted_at IS NULL LIMIT 2");
            let mut namesakes = sql.query(&text, params![at.site, page.url, offer.name], Known::from_row)?;
            known = namesakes.pop().filter(|_| namesakes.is_empty());
        }
        _ => {}
    }
    Ok((known.as_ref().map_or(&offer.key, |known| &known.key).clone(), known))
}

/// Delists the offers of the pages that `pages` selects, but for those that another address still serves.
/// `params` are the site, the value of `$2` in `pages`, and the time.
pub(super) fn delist(sql: &mut Sql<'_>, pages: &str, params: &[Value<'_>; 3]) -> Result<()> {
    let held = format!("site = $1 AND delisted_at IS NULL AND page IN ({pages})");
    // That address is fetched whole next time, to confirm them.
    let confirm = format!(
        "UPDATE pages SET etag = NULL, last_modified = NULL WHERE site = $1
         AND url IN (SELECT twin FROM offers WHERE {held})"
    );
    if sql.execute(&confirm, &params[..2])? > 0 {
        let hand_over = format!(
            "UPDATE offers SET page = twin, twin = NULL WHERE {held} AND EXISTS
             (SELECT 1 FROM pages WHERE site = $1 AND url = twin AND result IN ('read', 'unchanged'))"
        );
        sql.execute(&hand_over, &params[..2])?;
    }
    sql.execute(&format!("UPDATE offers SET delisted_at = $3 WHERE {held}"), params).map(drop)
}

/// Whether a page is the offer's own, on whichever host and whatever variant the offer's query picks.
fn is_home(page: &str, offer: &NewOffer) -> bool {
    fn path(url: &str) -> &str {
        url.splitn(4, '/').nth(3).unwrap_or_default().trim_end_matches('/')
    }
    let rest = offer.url.as_deref().and_then(|url| path(url).strip_prefix(path(page)));
    rest.is_some_and(|rest| {
        matches!(rest.trim_start_matches('/').chars().next(), None | Some('?' | '&' | '#'))
    })
}

/// `19.90` and `19.9` are one price.
fn significant(price: &str) -> &str {
    if price.contains('.') { price.trim_end_matches('0').trim_end_matches('.') } else { price }
}
