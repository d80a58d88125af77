//! Which stored offer a newly read one is, and which page holds it.

use std::sync::LazyLock;

use super::changes::Terms;
use super::feeds::WITH_FEED;
use super::frontier::Role;
use super::offers::{NewOffer, Sighting};
use crate::sql::{Result, Row, Sql, params};

static KNOWN: LazyLock<String> = LazyLock::new(|| {
    format!(
        "SELECT o.key, o.page, o.facts, o.price, o.currency, COALESCE(f.receipt, o.receipt), o.delisted_at, o.gtin,
            o.variant_of, o.last_change, o.replaced, p.kind, p.offer IS NULL
         FROM {WITH_FEED} LEFT JOIN pending p ON p.site = o.site AND p.key = o.key WHERE o.site = $1"
    )
});
static BY_KEY: LazyLock<String> = LazyLock::new(|| format!("{} AND o.key = $2", *KNOWN));

/// What is stored of an offer.
pub(super) struct Known {
    pub key: String,
    pub page: String,
    pub facts: String,
    pub terms: Terms,
    pub receipt: u64,
    pub is_listed: bool,
    pub gtin: Option<String>,
    pub variant_of: Option<String>,
    pub last_change: Option<u64>,
    pub is_replaced: bool,
    /// A difference waits to be judged.
    pub is_pending: bool,
    /// It is listed, and no delisting waits.
    is_staying: bool,
}

impl Known {
    pub fn find(sql: &mut Sql<'_>, site: &str, key: &str) -> Result<Option<Self>> {
        sql.query_one(&BY_KEY, params![site, key], Self::from_row)
    }

    fn from_row(row: &Row<'_>) -> Result<Self> {
        let facts: String = row.get(2)?;
        // Damaged facts must not keep a new reading from replacing them.
        let terms = serde_json::from_str(&facts).unwrap_or_default();
        let (is_listed, is_pending) =
            (row.get::<Option<i64>>(6)?.is_none(), row.get::<Option<String>>(11)?.is_some());
        Ok(Self {
            key: row.get(0)?,
            page: row.get(1)?,
            facts,
            terms: Terms { price: row.get(3)?, currency: row.get(4)?, ..terms },
            receipt: row.get(5)?,
            is_listed,
            gtin: row.get(7)?,
            variant_of: row.get(8)?,
            last_change: row.get(9)?,
            is_replaced: row.get(10)?,
            is_pending,
            is_staying: is_listed && !(is_pending && row.get(12)?),
        })
    }

    /// The page that holds the offer after `page` has shown it, and another address of that page. An offer
    /// ends with its page, so a category does not take it from the product's own.
    pub fn holders<'a>(&'a self, page: &'a str, offer: &NewOffer) -> (&'a str, Option<&'a str>) {
        match self.is_staying && self.page != page && is_home(&self.page, offer) {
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
    let mut known = Known::find(sql, at.site, &offer.key)?;
    match (&known, &offer.spare_key) {
        // Two feeds of one site may use one id for different offers, such as those of two countries.
        (Some(other), Some(spare)) if other.page != page.url => {
            let own = Known::find(sql, at.site, spare)?;
            let in_use = "SELECT 1 FROM pages WHERE site = $1 AND url = $2 AND listed_run = $3";
            let is_rival = other.is_staying
                && !other.terms.has_price_of(&offer.terms)
                && sql.query_one(in_use, params![at.site, other.page, at.run], |_| Ok(()))?.is_some();
            if own.is_some() || is_rival {
                return Ok((spare.clone(), own));
            }
        }
        // A page's only product keeps its history and corrections when it gains a SKU or a new address.
        (None, _) if is_alone && page.fetched_at > 0 && page.role != Role::Feed => {
            let text =
                format!("{} AND o.page = $2 AND o.name = $3 AND o.delisted_at IS NULL LIMIT 2", *KNOWN);
            let mut namesakes = sql.query(&text, params![at.site, page.url, offer.name], Known::from_row)?;
            known = namesakes.pop().filter(|_| namesakes.is_empty());
        }
        _ => {}
    }
    Ok((known.as_ref().map_or(&offer.key, |known| &known.key).clone(), known))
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
