//! The addresses that a site's run may visit, in the order in which it should.

use std::ops::Range;

use mannerly_std::Validators;

use crate::sql::{Result, Row, Sql, params};
use crate::{Database, Error};

const DAY_MS: u64 = 86_400_000;
/// The roles that are visited only in a run that comes upon them.
pub(super) const FOUND_ANEW: &str = "('feed', 'sitemap', 'stores', 'store', 'data', 'lead')";

/// A longer address is left out: with its site's name it would not fit an index of PostgreSQL.
const LONGEST_URL: usize = 2400;

/// Why an address is in the frontier.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A product feed, or one page of a shop's API.
    Feed,
    /// A place where a feed may be.
    Probe,
    Sitemap,
    /// A sitemap of a chain's stores.
    Stores,
    /// A page that names a store's leaflet.
    Store,
    /// A page that the operator gave.
    Start,
    /// A page in a sitemap.
    Listed,
    /// A page that another page links to.
    Linked,
    Terms,
    /// Product data that a page loads.
    Data,
    /// A link that may lead to a menu, or a leaflet.
    Lead,
    Image,
}

impl Role {
    const NAMES: [(Self, &str); 12] = [
        (Self::Feed, "feed"),
        (Self::Probe, "probe"),
        (Self::Sitemap, "sitemap"),
        (Self::Stores, "stores"),
        (Self::Store, "store"),
        (Self::Start, "start"),
        (Self::Listed, "listed"),
        (Self::Linked, "linked"),
        (Self::Terms, "terms"),
        (Self::Data, "data"),
        (Self::Lead, "lead"),
        (Self::Image, "image"),
    ];

    pub(super) fn name(self) -> &'static str {
        Self::NAMES.iter().find(|(role, _)| *role == self).map_or("", |(_, name)| name)
    }

    fn named(name: &str) -> Result<Self> {
        let known = Self::NAMES.iter().find(|(_, known)| *known == name);
        known.map(|(role, _)| *role).ok_or_else(|| Error::Query(format!("a page has the role {name:?}")))
    }
}

/// One run over one site.
#[derive(Debug, Clone, Copy)]
pub struct SiteRun<'a> {
    pub site: &'a str,
    pub run: u32,
}

/// An address to add to the frontier.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Found {
    pub url: String,
    pub role: Role,
    pub depth: u32,
    /// Lower ranks are visited first.
    pub rank: u32,
}

/// An address in the frontier.
#[derive(Debug, Clone)]
pub struct Page {
    pub url: String,
    pub role: Role,
    pub depth: u32,
    pub rank: u32,
    /// Where it was found.
    pub parent: Option<String>,
    pub validators: Validators,
    /// When it last gave a body; 0 for never.
    pub fetched_at: u64,
}

impl Page {
    pub(super) const COLUMNS: &str = "pages.url, role, depth, rank, parent, etag, last_modified, fetched_at";

    pub(super) fn from_row(row: &Row<'_>) -> Result<Self> {
        Ok(Self {
            url: row.get(0)?,
            role: Role::named(&row.get::<String>(1)?)?,
            depth: row.get(2)?,
            rank: row.get(3)?,
            parent: row.get(4)?,
            validators: Validators { etag: row.get(5)?, last_modified: row.get(6)? },
            fetched_at: row.get(7)?,
        })
    }
}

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
    /// It may not be requested in any run.
    Barred,
}

impl Database {
    /// Begins or resumes a run. Known pages with a `lasting` role wait for their turn again, while the
    /// others must be found anew, from `seeds` on.
    pub fn open_frontier(&self, at: SiteRun<'_>, lasting: &[Role], seeds: &[Found]) -> Result<()> {
        let lasting: String = lasting.iter().map(|role| format!(", '{}'", role.name())).collect();
        let wake = format!(
            "UPDATE pages SET visited_run = NULL WHERE site = $1 AND visited_run <> $2 AND role IN (''{lasting})"
        );
        let rest = format!(
            "UPDATE pages SET visited_run = 0
             WHERE site = $1 AND visited_run IS NULL AND listed_run <> $2 AND role NOT IN (''{lasting})"
        );
        self.write(|sql| {
            sql.execute(
                "DELETE FROM pages WHERE site = $1 AND result = 'gone' AND role <> 'listed'
                 AND listed_run < visited_run AND visited_run <> $2",
                params![at.site, at.run],
            )?;
            sql.execute(&wake, params![at.site, at.run])?;
            sql.execute(&rest, params![at.site, at.run])?;
            add(sql, at, None, 0, seeds).map(drop)
        })
    }

    /// Adds a part of a long list, from this position in it.
    pub fn add_pages(&self, at: SiteRun<'_>, parent: &str, position: u64, found: &[Found]) -> Result<()> {
        self.write(|sql| add(sql, at, Some(parent), position, found).map(drop))
    }

    /// The next pages of these ranks: within a rank, the one that has gone unread longest comes first.
    pub fn waiting_pages(&self, site: &str, ranks: Range<u32>, known_only: bool) -> Result<Vec<Page>> {
        let known = if known_only { "AND (etag IS NOT NULL OR last_modified IS NOT NULL)" } else { "" };
        let text = format!(
            "SELECT {} FROM pages WHERE site = $1 AND visited_run IS NULL AND rank >= $2 AND rank < $3 {known}
             ORDER BY rank, read_at, depth, position LIMIT 32",
            Page::COLUMNS
        );
        self.read(|sql| sql.query(&text, params![site, ranks.start, ranks.end], Page::from_row))
    }

    /// Notes visits that gave no body. Says whether that made other pages wait.
    pub fn save_misses(&self, at: SiteRun<'_>, now: u64, misses: &[(Page, Miss)]) -> Result<bool> {
        self.write(|sql| {
            let mut woken = 0;
            for (page, miss) in misses {
                woken += save_miss(sql, at, now, page, *miss)?;
            }
            Ok(woken > 0)
        })
    }

    /// If the run has read the site's sitemaps to their ends, forgets the pages that they no longer list
    /// and delists their offers.
    pub fn settle_sitemaps(&self, at: SiteRun<'_>, now: u64) -> Result<()> {
        const DROPPED: &str = "FROM pages WHERE site = $1 AND role = 'listed' AND listed_run <> $2
            AND parent NOT IN (SELECT url FROM pages WHERE site = $1 AND visited_run = $2 AND result <> 'read'
                AND role = 'sitemap')";
        self.write(|sql| {
            let unlisted =
                "SELECT 1 FROM pages WHERE site = $1 AND role = 'listed' AND listed_run <> $2 LIMIT 1";
            let has_unlisted = sql.query_one(unlisted, params![at.site, at.run], |_| Ok(()))?.is_some();
            if has_unlisted && is_complete(sql, at, "role = 'sitemap'", "'gone', 'barred'")? {
                let delist = format!(
                    "UPDATE offers SET delisted_at = $3 WHERE site = $1 AND delisted_at IS NULL
                     AND page IN (SELECT url {DROPPED})"
                );
                sql.execute(&delist, params![at.site, at.run, now])?;
                sql.execute(&format!("DELETE {DROPPED}"), params![at.site, at.run])?;
            }
            Ok(())
        })
    }

    /// For a site whose every offer is seen in every run: if this run missed nothing, delists the offers
    /// that it did not see. Says whether it was complete.
    pub fn settle_whole_site(&self, at: SiteRun<'_>, now: u64) -> Result<bool> {
        self.write(|sql| {
            let complete = is_complete(sql, at, "role NOT IN ('image', 'probe')", "'gone'")?;
            if complete {
                sql.execute(
                    "UPDATE offers SET delisted_at = $3 WHERE site = $1 AND delisted_at IS NULL AND seen_run <> $2",
                    params![at.site, at.run, now],
                )?;
                // Their validators would vouch for offers that are delisted.
                sql.execute(
                    "DELETE FROM pages WHERE site = $1 AND visited_run <> $2 AND role <> 'image'",
                    params![at.site, at.run],
                )?;
            }
            Ok(complete)
        })
    }
}

/// Whether some of the run's pages that match `which` were read whole, and all others are `harmless`.
fn is_complete(sql: &mut Sql<'_>, at: SiteRun<'_>, which: &str, harmless: &str) -> Result<bool> {
    let text = format!(
        "SELECT DISTINCT CASE WHEN visited_run IS NULL THEN 'missed' WHEN result IN ({harmless}) THEN 'harmless'
            WHEN result IN ('read', 'unchanged') AND whole = 1 THEN 'whole' ELSE 'missed' END
         FROM pages WHERE site = $1 AND {which} AND (visited_run IS NULL OR visited_run = $2)"
    );
    let states: Vec<String> = sql.query(&text, params![at.site, at.run], |row| row.get(0))?;
    Ok(states.iter().any(|state| state == "whole") && states.iter().all(|state| state != "missed"))
}

/// Gives the best rank among the pages that this added or moved.
pub(super) fn add(
    sql: &mut Sql<'_>,
    at: SiteRun<'_>,
    parent: Option<&str>,
    position: u64,
    found: &[Found],
) -> Result<Option<u32>> {
    // A run's first mention of an address decides its role, except that a mere link yields to anything.
    const ADD: &str = "INSERT INTO pages (site, url, role, depth, rank, parent, listed_run, position)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (site, url) DO UPDATE SET role = excluded.role,
            depth = excluded.depth, rank = excluded.rank, parent = excluded.parent,
            listed_run = excluded.listed_run, position = excluded.position,
            visited_run = CASE WHEN pages.visited_run = excluded.listed_run THEN pages.visited_run END
        WHERE (pages.listed_run <> excluded.listed_run
                AND NOT (excluded.role = 'linked' AND pages.role IN ('listed', 'terms')))
            OR (pages.role = 'linked' AND excluded.role <> 'linked')
            OR (pages.role = excluded.role AND excluded.rank < pages.rank AND excluded.depth <= pages.depth)";
    let mut best = None;
    for (position, Found { url, role, depth, rank }) in
        (position..).zip(found.iter().filter(|found| found.url.len() <= LONGEST_URL))
    {
        let (url, role) = (url.as_str(), role.name());
        if sql.execute(ADD, params![at.site, url, role, *depth, *rank, parent, at.run, position])? > 0 {
            best = Some(best.unwrap_or(u32::MAX).min(*rank));
        }
    }
    Ok(best)
}

fn save_miss(sql: &mut Sql<'_>, at: SiteRun<'_>, now: u64, page: &Page, miss: Miss) -> Result<u64> {
    let SiteRun { site, run } = at;
    let url = page.url.as_str();
    let result = match miss {
        Miss::Unchanged => "unchanged",
        Miss::Gone => "gone",
        Miss::Failed | Miss::Postponed | Miss::TooSoon => "failed",
        Miss::Barred => "barred",
    };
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
    if miss == Miss::Gone {
        sql.execute(
            "UPDATE pages SET etag = NULL, last_modified = NULL, receipt = NULL WHERE site = $1
             AND url IN (SELECT url FROM pages WHERE site = $1 AND parent = $2 AND role = 'data' UNION SELECT $2)",
            params![site, url],
        )?;
        sql.execute(
            "UPDATE offers SET delisted_at = $3 WHERE site = $1 AND delisted_at IS NULL
             AND page IN (SELECT url FROM pages WHERE site = $1 AND parent = $2 AND role = 'data' UNION SELECT $2)",
            params![site, url, now],
        )?;
        return Ok(0);
    }
    if miss == Miss::Unchanged {
        sql.execute(
            "UPDATE offers SET seen_at = $3, seen_run = $4
             WHERE site = $1 AND page = $2 AND delisted_at IS NULL AND seen_at >= $5",
            params![site, url, now, run, page.fetched_at],
        )?;
    }
    // What its last body named still stands.
    let wake = format!(
        "UPDATE pages SET visited_run = NULL, listed_run = $3
         WHERE site = $1 AND parent = $2 AND visited_run <> $3 AND role IN {FOUND_ANEW}"
    );
    sql.execute(&wake, params![site, url, run])
}
