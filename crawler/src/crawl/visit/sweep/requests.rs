//! The request for a page, and its way through redirects.

use anyhow::Result;
use mannerly_core::Kind;
use mannerly_extract::links;
use mannerly_std::Fetch;
use mannerly_store::catalog::frontier::{Hop, Page, Role};
use mannerly_store::catalog::misses::Miss;
use url::Url;

use super::{Move, Sweep};
use crate::crawl::frontier::rank;
use crate::crawl::leads;
use crate::crawl::progress::Meter;

/// Roles that are read alike, so that one address can stand in for another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Feed,
    Sitemap,
    Page,
}

impl Class {
    pub fn of(role: Role) -> Option<Self> {
        match role {
            Role::Feed => Some(Self::Feed),
            Role::Sitemap => Some(Self::Sitemap),
            Role::Start | Role::Listed | Role::Linked | Role::Lead => Some(Self::Page),
            _ => None,
        }
    }
}

impl Sweep<'_> {
    pub(super) fn request(&self, page: &mut Page) -> Fetch {
        if page.hop.is_none() {
            page.hop = self.shortcut(page).map(|url| Hop { url, count: 0 });
        }
        let path = page.url.split('?').next().unwrap_or_default();
        let kind = match page.role {
            Role::Feed => Kind::Feed,
            Role::Probe => Kind::Probe,
            Role::Sitemap | Role::Stores => Kind::Sitemap,
            Role::Data => Kind::Data,
            Role::Image => Kind::Image,
            Role::Lead if self.entry.lookup.is_some() => Kind::Document,
            _ if leads::is_pdf(path) => Kind::Document,
            _ => Kind::Page,
        };
        // No link leads to a sitemap; its depth counts indexes.
        let depth = if kind == Kind::Sitemap { 0 } else { u8::try_from(page.depth).unwrap_or(u8::MAX) };
        let fetch = Fetch::new(page.address()).owner(self.at.site).kind(kind).depth(depth);
        let fetch = fetch.redirects(page.hop.as_ref().map_or(0, |hop| hop.count));
        let fetch = if page.role == Role::Image { fetch } else { fetch.without_following() };
        let is_stale = !self.is_check && self.crawl.retention.wants_fresh_copy(page.fetched_at);
        if is_stale || !is_at_source(page) { fetch } else { fetch.validators(page.validators.clone()) }
    }

    /// Where to ask instead, to spare redirects that are known.
    fn shortcut(&self, page: &Page) -> Option<String> {
        if page.role != Role::Probe {
            // A check round sends only conditional requests.
            return page.source.clone().filter(|_| self.is_check);
        }
        let (origin, path) = split_origin(&page.url);
        self.moved_origins.get(origin).map(|moved| format!("{moved}{path}"))
    }

    /// Follows a redirect, unless its target has a turn of its own.
    pub(super) fn redirected(
        &mut self,
        mut page: Page,
        to: &str,
        meter: &mut Meter<'_>,
    ) -> Result<Option<Move>> {
        let ((origin, path), (new_origin, new_path)) = (split_origin(&page.url), split_origin(to));
        if page.role == Role::Probe && path == new_path {
            self.moved_origins.insert(origin.to_owned(), new_origin.to_owned());
        }
        let count = page.hop.as_ref().map_or(0, |hop| hop.count).saturating_add(1);
        let target = links::canonical(&Url::parse(to)?);
        let class = Class::of(page.role).filter(|_| page.rank != rank::TERMS && target.as_str() != page.url);
        if class.is_some()
            && self.crawl.database.role_in_run(self.at, target.as_str())?.and_then(Class::of) == class
        {
            page.hop = Some(Hop { url: target.into(), count });
            return self.frontier.miss(page, Miss::Moved).map(|()| None);
        }
        let hop = Hop { url: to.to_owned(), count };
        self.crawl.database.save_hop(self.at, &page.url, &hop)?;
        page.hop = Some(hop);
        Ok(Some(self.ask(page, meter)))
    }
}

/// Whether the next request goes to the address that gave the page's validators. Another address could
/// answer 304 to their date without ever having had that content.
fn is_at_source(page: &Page) -> bool {
    match (&page.source, &page.hop) {
        // A signed address has a new query each time.
        (Some(source), Some(hop)) => source.split('?').next() == hop.url.split('?').next(),
        (source, hop) => source.is_none() && hop.is_none(),
    }
}

/// An absolute URL's origin, and its path and query.
fn split_origin(url: &str) -> (&str, &str) {
    url.split_at(url.match_indices('/').nth(2).map_or(url.len(), |(at, _)| at))
}
