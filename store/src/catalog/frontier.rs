//! The addresses that a site's run may visit, in the order in which it should.

use std::ops::Range;

use mannerly_std::Validators;
use serde::{Deserialize, Serialize};

use crate::sql::{Mode, Result, Row, Sql, params};
use crate::{Database, Error};

/// The roles that are visited only in a run that comes upon them.
pub(super) const FOUND_ANEW: &str = "('feed', 'sitemap', 'stores', 'store', 'data', 'lead')";

/// A longer address is left out: with its site's name it would not fit an index of PostgreSQL.
const LONGEST_URL: usize = 2400;

/// Why an address is in the frontier.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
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

    pub(super) fn named(name: &str) -> Result<Self> {
        let known = Self::NAMES.iter().find(|(_, known)| *known == name);
        known.map(|(role, _)| *role).ok_or_else(|| Error::Query(format!("a page has the role {name:?}")))
    }
}

/// One run over one site.
#[derive(Debug, Clone, Copy)]
pub struct RunId<'a> {
    pub site: &'a str,
    pub run: u32,
}

/// An address to add to the frontier.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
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
    /// Where that body came from, if the request was redirected.
    pub source: Option<String>,
    /// Where this visit's redirects have led so far.
    pub hop: Option<Hop>,
}

/// A step in a page's redirects.
#[derive(Debug, Clone)]
pub struct Hop {
    pub url: String,
    pub count: u8,
}

impl Page {
    pub(super) const COLUMNS: &str =
        "pages.url, role, depth, rank, parent, etag, last_modified, fetched_at, source";

    pub(super) fn from_row(row: &Row<'_>) -> Result<Self> {
        Ok(Self {
            url: row.get(0)?,
            role: Role::named(&row.get::<String>(1)?)?,
            depth: row.get(2)?,
            rank: row.get(3)?,
            parent: row.get(4)?,
            validators: Validators { etag: row.get(5)?, last_modified: row.get(6)? },
            fetched_at: row.get(7)?,
            source: row.get(8)?,
            hop: None,
        })
    }

    /// The address to request next.
    pub fn address(&self) -> &str {
        self.hop.as_ref().map_or(&self.url, |hop| &hop.url)
    }
}

impl Database {
    /// Begins or resumes a run. Known pages with a `lasting` role wait for their turn again, while the
    /// others must be found anew, from `seeds` on.
    pub fn open_frontier(&self, at: RunId<'_>, lasting: &[Role], seeds: &[Found]) -> Result<()> {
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
            add(sql, at, None, (0..).zip(seeds)).map(drop)
        })
    }

    /// The next pages of these ranks: within a rank, the one that has gone unread longest comes first.
    pub fn waiting_pages(&self, at: RunId<'_>, ranks: Range<u32>, known_only: bool) -> Result<Vec<Page>> {
        let known = if known_only { "AND (etag IS NOT NULL OR last_modified IS NOT NULL)" } else { "" };
        let text = format!(
            "SELECT {}, CASE WHEN hop_run = $4 THEN hop END, hop_count
             FROM pages WHERE site = $1 AND visited_run IS NULL AND rank >= $2 AND rank < $3 {known}
             ORDER BY rank, read_at, depth, position LIMIT 32",
            Page::COLUMNS
        );
        let page = |row: &Row<'_>| {
            let (url, count): (Option<String>, Option<u32>) = (row.get(9)?, row.get(10)?);
            let hop =
                url.zip(count).map(|(url, count)| Hop { url, count: count.try_into().unwrap_or(u8::MAX) });
            Ok(Page { hop, ..Page::from_row(row)? })
        };
        self.transact(Mode::Single, |sql| {
            sql.query(&text, params![at.site, ranks.start, ranks.end, at.run], page)
        })
    }

    /// Remembers where a page's redirects have led, because a resumed run may not ask for them again.
    pub fn save_hop(&self, at: RunId<'_>, url: &str, hop: &Hop) -> Result<()> {
        let text = "UPDATE pages SET hop = $3, hop_count = $4, hop_run = $5 WHERE site = $1 AND url = $2";
        let count = u32::from(hop.count);
        self.write(|sql| sql.execute(text, params![at.site, url, hop.url.as_str(), count, at.run]).map(drop))
    }

    /// Whether this run has read a sitemap by way of a redirect to this address.
    pub fn has_sitemap_from(&self, at: RunId<'_>, source: &str) -> Result<bool> {
        let text =
            "SELECT 1 FROM pages WHERE site = $1 AND role = 'sitemap' AND source = $2 AND visited_run = $3
            AND result IN ('read', 'unchanged')";
        Ok(self.read(|sql| sql.query_one(text, params![at.site, source, at.run], |_| Ok(())))?.is_some())
    }

    /// The role of an address that this run has visited or may yet visit, unless it only redirects or is a copy.
    pub fn role_in_run(&self, at: RunId<'_>, url: &str) -> Result<Option<Role>> {
        let text = "SELECT role FROM pages WHERE site = $1 AND url = $2 AND copy_of IS NULL
            AND (visited_run IS NULL OR visited_run = $3 AND result <> 'moved')";
        self.read(|sql| {
            sql.query_one(text, params![at.site, url, at.run], |row| Role::named(&row.get::<String>(0)?))
        })
    }
}

/// Where and when addresses were found.
#[derive(Clone, Copy)]
pub(super) struct Mention<'a> {
    pub parent: &'a str,
    pub now: u64,
}

/// Takes each address with its place in its document. Gives the best rank among the pages that this added or moved.
pub(super) fn add<'a>(
    sql: &mut Sql<'_>,
    at: RunId<'_>,
    mention: Option<Mention<'_>>,
    found: impl Iterator<Item = (u64, &'a Found)>,
) -> Result<Option<u32>> {
    // A run's first mention of an address decides its role, except that a mere link yields to anything.
    const ADD: &str = "INSERT INTO pages (site, url, role, depth, rank, parent, listed_run, position, read_at)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (site, url) DO UPDATE SET role = excluded.role,
            depth = excluded.depth, rank = excluded.rank, parent = excluded.parent,
            listed_run = excluded.listed_run, position = excluded.position,
            visited_run = CASE WHEN pages.visited_run = excluded.listed_run THEN pages.visited_run END
        WHERE (pages.listed_run <> excluded.listed_run
                AND NOT (excluded.role = 'linked' AND pages.role IN ('listed', 'terms')))
            OR (pages.role = 'linked' AND excluded.role <> 'linked')
            OR (pages.role = excluded.role AND excluded.rank < pages.rank AND excluded.depth <= pages.depth)";
    const SHARE: &str = "UPDATE pages SET shared = 1
        WHERE site = $1 AND url = $2 AND role = 'listed' AND parent <> $3 AND shared = 0";
    let parent = mention.map(|mention| mention.parent);
    let now = mention.map_or(0, |mention| mention.now);
    let mut best = None;
    for (position, Found { url, role, depth, rank }) in
        found.filter(|(_, found)| found.url.len() <= LONGEST_URL)
    {
        if *role == Role::Listed {
            sql.execute(SHARE, params![at.site, url.as_str(), parent])?;
        }
        // A new link queues behind the known pages, so that an endless supply of links starves none of them.
        let queued_at = if *role == Role::Linked { now } else { 0 };
        let (url, role) = (url.as_str(), role.name());
        if sql
            .execute(ADD, params![at.site, url, role, *depth, *rank, parent, at.run, position, queued_at])?
            > 0
        {
            best = Some(best.unwrap_or(u32::MAX).min(*rank));
        }
    }
    Ok(best)
}
