//! The change log: what happened to each offer, in the order of the commits.

use serde::{Deserialize, Serialize};

use crate::sql::{Result, Row, Sql, params};
use crate::{Database, Error};

/// What happened to an offer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChangeKind {
    New,
    /// Its price, currency or member price.
    Price,
    Availability,
    Gone,
    Back,
    /// The operator corrected a fact that is none of its [`Terms`].
    Corrected,
}

impl ChangeKind {
    pub const ALL: [Self; 6] =
        [Self::New, Self::Price, Self::Availability, Self::Gone, Self::Back, Self::Corrected];

    pub fn name(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Price => "price",
            Self::Availability => "availability",
            Self::Gone => "gone",
            Self::Back => "back",
            Self::Corrected => "corrected",
        }
    }
}

/// Why a change happened, where no reading showed it.
pub mod cause {
    /// A dated sale began or ended.
    pub const SALE: &str = "sale";
    /// All that was known of the offer was deleted, and this row is the only one left.
    pub const ERASED: &str = "erased";
    /// The operator corrected the offer, or took that back. The row's terms are as corrected.
    pub const CORRECTION: &str = "correction";
    /// With this cause and the three below, an offer is `Gone` while the shop still lists it, and `Back` when
    /// the cause ends. Such rows hold no terms.
    pub const REMOVAL: &str = "removal";
    pub const EXCLUSION: &str = "exclusion";
    pub const OPT_OUT: &str = "opt_out";
    /// The site's robots.txt disallows everything, and the policy hides its offers for that.
    pub const ROBOTS: &str = "robots";
}

/// The facts of an offer whose changes are logged.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Terms {
    pub price: Option<String>,
    pub currency: Option<String>,
    pub member_price: Option<String>,
    pub availability: Option<String>,
}

impl Terms {
    /// Whether the price and its currency are the same.
    pub(super) fn has_price_of(&self, other: &Self) -> bool {
        is_same_amount(&self.price, &other.price) && self.currency == other.currency
    }

    /// The kinds of change from `before` to these.
    pub fn changes_from(&self, before: &Self) -> impl Iterator<Item = ChangeKind> + use<> {
        let is_same_price =
            self.has_price_of(before) && is_same_amount(&self.member_price, &before.member_price);
        let availability = (self.availability != before.availability).then_some(ChangeKind::Availability);
        (!is_same_price).then_some(ChangeKind::Price).into_iter().chain(availability)
    }

    fn from_row(row: &Row<'_>, first: usize) -> Result<Self> {
        Ok(Self {
            price: row.get(first)?,
            currency: row.get(first + 1)?,
            member_price: row.get(first + 2)?,
            availability: row.get(first + 3)?,
        })
    }
}

/// `19.90` and `19.9` are one price.
fn is_same_amount(one: &Option<String>, other: &Option<String>) -> bool {
    fn significant(price: &str) -> &str {
        if price.contains('.') { price.trim_end_matches('0').trim_end_matches('.') } else { price }
    }
    one.as_deref().map(significant) == other.as_deref().map(significant)
}

/// One row of the log.
#[derive(Debug, Clone)]
pub struct Change {
    /// The cursor. A later commit has greater numbers, and none is used twice.
    pub id: u64,
    pub kind: ChangeKind,
    /// One of [`cause`], or `None` if a reading showed the change.
    pub cause: Option<String>,
    pub site: String,
    pub key: String,
    pub at: u64,
    /// The request whose answer held the new terms.
    pub receipt: Option<u64>,
    /// Empty for `Gone`.
    pub terms: Terms,
    /// Empty for `New`.
    pub before: Terms,
}

#[doc(hidden)]
impl Database {
    /// Up to `limit` changes after a cursor, oldest first, leaving out those that happened before `since`.
    /// The cursor 0 is the beginning. Of a site that has opted out, only the `Gone` rows are given.
    pub fn changes_after(&self, cursor: u64, since: u64, limit: u32) -> Result<Vec<Change>> {
        const TEXT: &str = "SELECT c.id, c.kind, c.cause, c.site, c.key, c.at, c.receipt,
                c.price, c.currency, c.member_price, c.availability,
                c.price_before, c.currency_before, c.member_price_before, c.availability_before, d.opted_out_at
            FROM changes c LEFT JOIN orders d ON d.site = c.site
            WHERE c.id > $1 AND c.at >= $2 AND (d.opted_out_at IS NULL OR c.kind = 'gone') ORDER BY c.id LIMIT $3";
        self.read(|sql| {
            sql.query(TEXT, params![cursor, since, limit], |row| {
                let name: String = row.get(1)?;
                let kind = ChangeKind::ALL.into_iter().find(|kind| kind.name() == name);
                let has_opted_out = row.get::<Option<i64>>(15)?.is_some();
                Ok(Change {
                    id: row.get(0)?,
                    kind: kind.ok_or_else(|| Error::Query(format!("{name:?} is no kind of change")))?,
                    cause: row.get(2)?,
                    site: row.get(3)?,
                    key: row.get(4)?,
                    at: row.get(5)?,
                    receipt: row.get(6)?,
                    terms: Terms::from_row(row, 7)?,
                    before: if has_opted_out { Terms::default() } else { Terms::from_row(row, 11)? },
                })
            })
        })
    }

    /// The cursor after which only future changes come.
    pub fn latest_change(&self) -> Result<u64> {
        self.read(last_number)
    }
}

/// Selects as `own` the numbers of the changes of the offer with the site `$1` and the key `$2`.
pub(super) const OWN_CHANGES: &str = "WITH RECURSIVE own (id) AS (
    SELECT last_change FROM offers WHERE site = $1 AND key = $2
    UNION ALL SELECT c.previous FROM own JOIN changes c ON c.id = own.id)";

/// A change to append.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub site: &'a str,
    pub key: &'a str,
    /// The offer's `last_change`, which the caller then sets to this change's number.
    pub previous: Option<u64>,
    pub kind: ChangeKind,
    pub cause: Option<&'a str>,
    pub at: u64,
    pub receipt: Option<u64>,
    pub terms: &'a Terms,
    pub before: &'a Terms,
}

/// One transaction's access to the log.
pub(super) struct Log {
    last: Option<u64>,
}

/// Runs work that may append to the log. Its first change locks the counter until the commit, so a reader
/// never sees a number before all lower ones. Do slow work before this.
pub(super) fn logged<T>(
    sql: &mut Sql<'_>,
    work: impl FnOnce(&mut Sql<'_>, &mut Log) -> Result<T>,
) -> Result<T> {
    let mut log = Log { last: None };
    let value = work(sql, &mut log)?;
    if let Some(last) = log.last {
        sql.execute("UPDATE counters SET last = $1 WHERE name = 'changes'", params![last])?;
    }
    Ok(value)
}

/// Gives the last number. `RETURNING` would make SQLite build a temporary table in each transaction.
fn lock_counter(sql: &mut Sql<'_>) -> Result<u64> {
    let text =
        "INSERT INTO counters VALUES ('changes', 0) ON CONFLICT (name) DO UPDATE SET last = counters.last";
    sql.execute(text, params![])?;
    last_number(sql)
}

fn last_number(sql: &mut Sql<'_>) -> Result<u64> {
    let text = "SELECT last FROM counters WHERE name = 'changes'";
    Ok(sql.query_one(text, params![], |row| row.get(0))?.unwrap_or(0))
}

impl Log {
    /// Gives the change's number.
    pub fn append(&mut self, sql: &mut Sql<'_>, entry: Entry<'_>) -> Result<u64> {
        let id = 1 + self.last.map_or_else(|| lock_counter(sql), Ok)?;
        self.last = Some(id);
        let Entry { site, key, previous, kind, cause, at, receipt, terms, before } = entry;
        sql.execute(
            "INSERT INTO changes VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)",
            params![
                id,
                site,
                key,
                previous,
                kind.name(),
                cause,
                at,
                receipt,
                terms.price,
                terms.currency,
                terms.member_price,
                terms.availability,
                before.price,
                before.currency,
                before.member_price,
                before.availability
            ],
        )?;
        Ok(id)
    }

    /// Tells those who keep a copy that an offer was erased.
    pub fn append_erasure(&mut self, sql: &mut Sql<'_>, site: &str, key: &str, at: u64) -> Result<()> {
        self.append_bare(sql, (site, key), ChangeKind::Gone, cause::ERASED, at)
    }

    /// Appends a row that holds nothing of the shop's, and so need not be linked to its offer.
    pub fn append_bare(
        &mut self,
        sql: &mut Sql<'_>,
        (site, key): (&str, &str),
        kind: ChangeKind,
        cause: &str,
        at: u64,
    ) -> Result<()> {
        let (cause, none) = (Some(cause), &Terms::default());
        let entry =
            Entry { site, key, previous: None, kind, cause, at, receipt: None, terms: none, before: none };
        self.append(sql, entry).map(drop)
    }
}
