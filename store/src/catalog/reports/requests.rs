//! Receipts, and the responses stored with them.

use super::PAGE;
use crate::Database;
use crate::sql::{Result, Row, Value, params};

const RECEIPT: &str = "t.id, t.sent_at, t.ended_at, t.owner, t.site, t.run, t.kind, t.url, t.address, t.rule, t.status, t.bytes, t.outcome";

/// One request.
#[derive(Debug, Clone)]
pub struct Receipt {
    pub id: u64,
    pub sent_at: u64,
    pub ended_at: Option<u64>,
    pub owner: String,
    pub site: String,
    pub run: u32,
    pub kind: String,
    pub url: String,
    pub address: String,
    pub rule: String,
    pub status: Option<u16>,
    pub bytes: Option<u64>,
    pub outcome: Option<String>,
}

/// A stored response, without its body.
#[derive(Debug, Clone)]
pub struct ResponseRow {
    pub receipt: Receipt,
    pub head: String,
    pub hash: String,
}

/// All the requests that ended in one way.
#[derive(Debug, Clone)]
pub struct RequestTotal {
    pub outcome: String,
    pub requests: u64,
    pub bytes: u64,
}

/// What one run has used of its budgets, by its receipts.
#[derive(Debug, Clone, Copy, Default)]
pub struct Spent {
    pub requests: u64,
    pub pages: u64,
    pub bytes: u64,
}

/// Why a feed's last visit gave nothing.
#[derive(Debug, Clone)]
pub enum FeedFailure {
    /// It may not be requested.
    Barred,
    Request(Box<Receipt>),
    /// Its body is no feed.
    Unreadable,
}

fn receipt(row: &Row<'_>) -> Result<Receipt> {
    Ok(Receipt {
        id: row.get(0)?,
        sent_at: row.get(1)?,
        ended_at: row.get(2)?,
        owner: row.get(3)?,
        site: row.get(4)?,
        run: row.get(5)?,
        kind: row.get(6)?,
        url: row.get(7)?,
        address: row.get(8)?,
        rule: row.get(9)?,
        status: row.get(10)?,
        bytes: row.get(11)?,
        outcome: row.get(12)?,
    })
}

impl Database {
    /// The next page of receipts, of all sites or of what one site paid for or received.
    pub fn receipts_after(&self, site: Option<&str>, after: u64) -> Result<Vec<Receipt>> {
        match site {
            Some(site) => self.receipts_where(
                "t.id > $1 AND $2 IN (t.owner, t.site) ORDER BY t.id LIMIT $3",
                params![after, site, PAGE],
            ),
            None => self.receipts_where("t.id > $1 ORDER BY t.id LIMIT $2", params![after, PAGE]),
        }
    }

    /// The latest receipts of a site's runs, newest first.
    pub fn latest_receipts(&self, owner: &str, count: u32) -> Result<Vec<Receipt>> {
        self.receipts_where("t.owner = $1 ORDER BY t.id DESC LIMIT $2", params![owner, count])
    }

    /// What a site's latest run has spent. A request that never left cost nothing.
    #[doc(hidden)]
    pub fn spent_in_run(&self, owner: &str, run: u32) -> Result<Spent> {
        let text =
            "SELECT COUNT(*), COUNT(CASE WHEN kind IN ('page', 'feed', 'data', 'document') THEN 1 END),
                CAST(COALESCE(SUM(bytes), 0) AS BIGINT)
            FROM receipts WHERE owner = $1 AND COALESCE(outcome, '') NOT IN ('no_connection', 'not_sent')
            AND id > COALESCE(
                (SELECT id FROM receipts WHERE owner = $1 AND run <> $2 ORDER BY id DESC LIMIT 1), 0)";
        let spent =
            |row: &Row<'_>| Ok(Spent { requests: row.get(0)?, pages: row.get(1)?, bytes: row.get(2)? });
        Ok(self.read(|sql| sql.query_one(text, params![owner, run], spent))?.unwrap_or_default())
    }

    pub fn receipt_by_id(&self, id: u64) -> Result<Option<Receipt>> {
        Ok(self.receipts_where("t.id = $1", params![id])?.pop())
    }

    fn receipts_where(&self, condition: &str, params: &[Value<'_>]) -> Result<Vec<Receipt>> {
        self.read(|sql| {
            sql.query(&format!("SELECT {RECEIPT} FROM receipts t WHERE {condition}"), params, receipt)
        })
    }

    /// A site's latest failed request, with the start of the answer.
    pub fn last_failure(&self, site: &str) -> Result<Option<(Receipt, String)>> {
        let text = format!(
            "SELECT {RECEIPT}, f.evidence FROM failures f JOIN receipts t ON t.id = f.receipt WHERE f.site = $1"
        );
        self.read(|sql| sql.query_one(&text, params![site], |row| Ok((receipt(row)?, row.get(13)?))))
    }

    /// `None` also for a feed that was not visited yet, or that only had to wait.
    #[doc(hidden)]
    pub fn feed_failure(&self, site: &str, url: &str) -> Result<Option<FeedFailure>> {
        let text = "SELECT result, fetched_at FROM pages
            WHERE site = $1 AND url = $2 AND result IN ('failed', 'barred')";
        let visit = |row: &Row<'_>| Ok((row.get::<String>(0)?, row.get::<u64>(1)?));
        let Some((result, read_at)) = self.read(|sql| sql.query_one(text, params![site, url], visit))? else {
            return Ok(None);
        };
        if result == "barred" {
            return Ok(Some(FeedFailure::Barred));
        }
        let latest = "t.owner = $1 AND t.kind = 'feed' AND t.outcome IS NOT NULL ORDER BY t.id DESC LIMIT 1";
        Ok(self.receipts_where(latest, params![site])?.pop().and_then(|last| match last.outcome.as_deref() {
            Some("ok") if read_at == 0 || last.url == url && read_at < last.sent_at => {
                Some(FeedFailure::Unreadable)
            }
            Some("ok" | "unchanged") => None,
            _ => Some(FeedFailure::Request(Box::new(last))),
        }))
    }

    pub fn request_totals(&self) -> Result<Vec<RequestTotal>> {
        let text = "SELECT outcome, CAST(SUM(requests) AS BIGINT), CAST(SUM(bytes) AS BIGINT)
            FROM request_totals GROUP BY outcome ORDER BY outcome";
        self.read(|sql| {
            sql.query(text, params![], |row| {
                Ok(RequestTotal { outcome: row.get(0)?, requests: row.get(1)?, bytes: row.get(2)? })
            })
        })
    }

    /// The next page of stored responses after a receipt.
    pub fn responses_after(&self, site: Option<&str>, after: u64) -> Result<Vec<ResponseRow>> {
        self.responses_where(
            "r.receipt > $1 AND $2 IN ('', r.site) ORDER BY r.receipt LIMIT $3",
            params![after, site.unwrap_or_default(), PAGE],
        )
    }

    pub fn response_by_receipt(&self, receipt: u64) -> Result<Option<ResponseRow>> {
        Ok(self.responses_where("r.receipt = $1", params![receipt])?.pop())
    }

    /// An opted-out site's responses hold its offers, so they are left out.
    fn responses_where(&self, condition: &str, params: &[Value<'_>]) -> Result<Vec<ResponseRow>> {
        let text = format!(
            "SELECT {RECEIPT}, r.head, r.hash FROM responses r JOIN receipts t ON t.id = r.receipt
             WHERE NOT EXISTS (SELECT 1 FROM orders d WHERE d.site = r.site AND d.opted_out_at IS NOT NULL)
             AND {condition}"
        );
        self.read(|sql| {
            sql.query(&text, params, |row| {
                Ok(ResponseRow { receipt: receipt(row)?, head: row.get(13)?, hash: row.get(14)? })
            })
        })
    }
}
