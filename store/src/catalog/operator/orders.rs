//! Opt-outs and releases, which a running crawl reads before each request.

use crate::Database;
use crate::catalog::changes::{ChangeKind, cause, logged};
use crate::catalog::delisting::{delist, keys};
use crate::catalog::judging::close_case;
use crate::catalog::sites::has_opted_out;
use crate::catalog::withholding::{self, log_site};
use crate::sql::{Result, Sql, params};

/// What an erasure deleted.
#[derive(Debug, Clone, Copy)]
pub struct Erased {
    pub offers: u64,
    pub responses: u64,
}

/// Gives the date of the opt-out, which a repeated one does not change.
pub(super) fn opt_out(sql: &mut Sql<'_>, site: &str, now: u64) -> Result<u64> {
    answer_requests(sql, site, "accepted")?;
    if !has_opted_out(sql, site)? {
        log_site(sql, site, ChangeKind::Gone, cause::OPT_OUT, now)?;
    }
    sql.execute("UPDATE pending SET message = NULL WHERE site = $1", params![site])?;
    close_case(sql, site, false, "The site opted out.")?;
    let since = sql.query_one(
        "INSERT INTO orders (site, opted_out_at) VALUES ($1, $2) ON CONFLICT (site) DO UPDATE
         SET opted_out_at = COALESCE(orders.opted_out_at, excluded.opted_out_at), suspended_at = NULL
         RETURNING opted_out_at",
        params![site, now],
        |row| row.get(0),
    )?;
    Ok(since.unwrap_or(now))
}

fn answer_requests(sql: &mut Sql<'_>, site: &str, verdict: &str) -> Result<u64> {
    sql.execute(
        "UPDATE messages SET verdict = $2 WHERE site = $1 AND kind = 'opt_out' AND verdict IS NULL",
        params![site, verdict],
    )
}

impl Database {
    /// Gives the date of the opt-out.
    pub fn opt_out(&self, site: &str, now: u64) -> Result<u64> {
        self.write_synced(|sql| opt_out(sql, site, now))
    }

    /// Ends an opt-out or a request for one, and says whether there was either.
    pub fn opt_in(&self, site: &str) -> Result<bool> {
        self.write_synced(|sql| {
            answer_requests(sql, site, "dismissed")?;
            if has_opted_out(sql, site)? {
                log_site(sql, site, ChangeKind::Back, cause::OPT_OUT, withholding::now())?;
            }
            let text = "UPDATE orders SET opted_out_at = NULL, suspended_at = NULL
                WHERE site = $1 AND COALESCE(opted_out_at, suspended_at) IS NOT NULL";
            Ok(sql.execute(text, params![site])? > 0)
        })
    }

    /// Ends the opt-out of this date, unless a new request to opt out is waiting. Says whether it did.
    #[doc(hidden)]
    pub fn end_opt_out(&self, site: &str, since: u64) -> Result<bool> {
        let text = "UPDATE orders SET opted_out_at = NULL
            WHERE site = $1 AND opted_out_at = $2 AND suspended_at IS NULL";
        self.write_synced(|sql| {
            let has_ended = sql.execute(text, params![site, since])? > 0;
            if has_ended {
                log_site(sql, site, ChangeKind::Back, cause::OPT_OUT, withholding::now())?;
            }
            Ok(has_ended)
        })
    }

    /// What [`erase_site_at`](Self::erase_site_at) would delete.
    #[doc(hidden)]
    pub fn erasable(&self, site: &str) -> Result<Erased> {
        self.read(|sql| {
            let mut count = |table| {
                let text = format!("SELECT COUNT(*) FROM {table} WHERE site = $1");
                sql.query_one(&text, params![site], |row| row.get(0)).map(Option::unwrap_or_default)
            };
            Ok(Erased { offers: count("offers")?, responses: count("responses")? })
        })
    }

    /// Deletes what was read from a site. Its receipts, robots.txt and stops stay, and the change log
    /// keeps only the ids of the offers that were erased.
    #[doc(hidden)]
    pub fn erase_site_at(&self, site: &str, now: u64) -> Result<Erased> {
        self.write_synced(|sql| {
            sql.execute(
                "DELETE FROM bodies WHERE hash IN (SELECT hash FROM responses WHERE site = $1)
                 AND NOT EXISTS (SELECT 1 FROM responses r WHERE r.hash = bodies.hash AND r.site <> $1)",
                params![site],
            )?;
            let text = "DELETE FROM changes WHERE site = $1 AND COALESCE(cause, '') <> $2";
            sql.execute(text, params![site, cause::ERASED])?;
            let keys = keys(sql, "TRUE", params![site])?;
            logged(sql, |sql, log| keys.iter().try_for_each(|key| log.append_erasure(sql, site, key, now)))?;
            let mut delete =
                |table| sql.execute(&format!("DELETE FROM {table} WHERE site = $1"), params![site]);
            for table in [
                "pending",
                "feeds",
                "gtins",
                "thumbnails",
                "pages",
                "validators",
                "failures",
                "search_texts",
                "search_queue",
            ] {
                delete(table)?;
            }
            Ok(Erased { offers: delete("offers")?, responses: delete("responses")? })
        })
    }

    /// Forgets a site's accepted feed. `was_last` says that no other feed takes its place. Then no run
    /// would confirm or delist what was read from feeds, so that is delisted now.
    #[doc(hidden)]
    pub fn drop_feed(&self, site: &str, was_last: bool, now: u64) -> Result<()> {
        const FEEDS: &str = "FROM pages WHERE site = $1 AND role = $2";
        self.write_synced(|sql| {
            sql.execute("UPDATE sites SET given_feed = NULL, remark = NULL WHERE site = $1", params![site])?;
            if was_last {
                let keys = keys(sql, &format!("o.page IN (SELECT url {FEEDS})"), params![site, "feed"])?;
                delist(sql, site, &keys, now)?;
                sql.execute(&format!("DELETE {FEEDS}"), params![site, "feed"])?;
            }
            Ok(())
        })
    }

    /// Lifts the holds with these numbers, each of a site or chain.
    pub fn release_holds(&self, holds: &[(&str, u32)]) -> Result<()> {
        let text = "INSERT INTO orders (site, released_hold) VALUES ($1, $2)
            ON CONFLICT (site) DO UPDATE SET released_hold = excluded.released_hold";
        self.write_synced(|sql| {
            holds.iter().try_for_each(|(site, hold)| sql.execute(text, params![site, hold]).map(drop))
        })
    }
}
