//! Visits that gave no body.

use super::delisting::lose_pages;
use super::feeds::detach;
use super::frontier::{FOUND_ANEW, Page, Role, RunId};
use super::pending;
use crate::Database;
use crate::sql::{Result, Sql, params};

const DAY_MS: u64 = 86_400_000;

/// How a visit ended without a body.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Miss {
    /// 304.
    Unchanged,
    /// 404 or 410.
    Gone,
    /// What it holds now is unknown.
    Failed,
    /// It could not be asked for now, and keeps its turn.
    Postponed,
    /// It was requested lately, perhaps by a redirect from another address.
    TooSoon,
    /// It redirects to an address that is read in its own right.
    Moved,
    /// It may not be requested in any run.
    Barred,
    /// It repeats another page.
    Copy,
}

impl Database {
    /// Notes visits that gave no body. Says whether that changed the pages that wait.
    pub fn save_misses(&self, at: RunId<'_>, now: u64, misses: &[(Page, Miss)]) -> Result<bool> {
        self.write(|sql| {
            let mut woken = 0;
            for (page, miss) in misses {
                woken += save_miss(sql, at, now, page, *miss)?;
            }
            Ok(woken > 0)
        })
    }
}

fn save_miss(sql: &mut Sql<'_>, at: RunId<'_>, now: u64, page: &Page, miss: Miss) -> Result<u64> {
    let RunId { site, run } = at;
    let url = page.url.as_str();
    let result = match miss {
        Miss::Unchanged => "unchanged",
        Miss::Gone => "gone",
        Miss::Failed | Miss::Postponed | Miss::TooSoon => "failed",
        Miss::Moved => "moved",
        Miss::Barred => "barred",
        Miss::Copy => "copy",
    };
    if page.role == Role::Image && matches!(miss, Miss::Gone | Miss::Barred) {
        return sql.execute("DELETE FROM pages WHERE site = $1 AND url = $2", params![site, url]).map(|_| 0);
    }
    // A page goes to the back of the queue, unless its own recent visit has put it there already.
    let moves_if_read_before = match miss {
        Miss::Postponed => 0,
        Miss::TooSoon => now.saturating_sub(DAY_MS),
        _ => now,
    };
    sql.execute(
        "UPDATE pages SET visited_run = $3, read_at = CASE WHEN read_at < $6 THEN $4 ELSE read_at END, result = $5
         WHERE site = $1 AND url = $2",
        params![site, url, run, now, result, moves_if_read_before],
    )?;
    if matches!(miss, Miss::Gone | Miss::Moved) {
        const WITH_DATA: &str =
            "SELECT url FROM pages WHERE site = $1 AND parent = $2 AND role = 'data' UNION SELECT $2";
        let changed = if miss == Miss::Moved { hand_to_target(sql, at, page)? } else { 0 };
        let forget = "UPDATE pages SET etag = NULL, last_modified = NULL, receipt = NULL";
        sql.execute(&format!("{forget} WHERE site = $1 AND url IN ({WITH_DATA})"), params![site, url])?;
        // One of its copies takes its place at once.
        let wake = "UPDATE pages SET visited_run = NULL WHERE site = $1 AND copy_of = $2 AND result = 'copy'";
        let woken = sql.execute(wake, params![site, url])?;
        return lose_pages(sql, run, WITH_DATA, params![site, url], now).map(|()| changed + woken);
    }
    if miss == Miss::Unchanged {
        sql.execute(
            "UPDATE offers SET seen_at = $3, seen_run = $4
             WHERE site = $1 AND page = $2 AND follows_feed = 0 AND (delisted_at IS NULL OR replaced = 1)
                AND seen_at >= $5",
            params![site, url, now, run, page.fetched_at],
        )?;
        let text = "UPDATE feeds SET seen_at = $3, seen_run = $4 WHERE site = $1 AND page = $2";
        sql.execute(text, params![site, url, now, run])?;
        pending::repeat(sql, at, url, now)?;
    }
    // What its last body named still stands.
    let wake = format!(
        "UPDATE pages SET visited_run = NULL, listed_run = $3
         WHERE site = $1 AND parent = $2 AND visited_run <> $3 AND role IN {FOUND_ANEW}"
    );
    sql.execute(&wake, params![site, url, run])
}

/// Files what a page had from its redirect's target under that target, whose own answer then decides.
fn hand_to_target(sql: &mut Sql<'_>, at: RunId<'_>, page: &Page) -> Result<u64> {
    let (url, target) = (page.url.as_str(), page.address());
    let came_from_there = page.source.as_deref() == Some(target);
    detach(sql, "page = $2", params![at.site, url])?;
    sql.execute(
        "UPDATE offers SET page = $3 WHERE site = $1 AND page = $2 AND EXISTS (
             SELECT 1 FROM pages t WHERE t.site = $1 AND t.url = $3 AND (t.receipt = offers.receipt
                 OR $5 = 1 AND (COALESCE(t.visited_run, 0) <> $4 OR t.result NOT IN ('read', 'gone'))))",
        params![at.site, url, target, at.run, came_from_there],
    )?;
    if !came_from_there {
        return Ok(0);
    }
    sql.execute(
        "UPDATE pages SET parent = $3 WHERE site = $1 AND parent = $2",
        params![at.site, url, target],
    )?;
    let text = "UPDATE pages SET fetched_at = $3 WHERE site = $1 AND url = $2 AND fetched_at = 0";
    sql.execute(text, params![at.site, target, page.fetched_at])
}
