//! The request for a page, and its way through redirects.

use anyhow::Result;
use mannerly_core::Kind;
use mannerly_extract::links;
use mannerly_std::{Fetch, Validators};
use mannerly_store::catalog::frontier::{Hop, Page, Role};
use mannerly_store::catalog::misses::Miss;
use url::Url;

use super::{Move, SiteRun};
use crate::crawl::frontier::rank;
use crate::crawl::link_filter;
use crate::crawl::progress::SiteProgress;

impl SiteRun<'_> {
    pub(super) fn request(&self, page: &mut Page) -> Fetch {
        if page.role == Role::Probe && page.hop.is_none() {
            let (origin, path) = split_origin(&page.url);
            page.hop =
                self.moved_origins.get(origin).map(|moved| Hop { url: format!("{moved}{path}"), count: 0 });
        }
        let path = page.url.split('?').next().unwrap_or_default();
        let kind = match page.role {
            // Nobody vouches for a feed that probing found, so its redirects may lead no further than a probe's.
            Role::Feed if page.hop.is_some() && self.facts.found_feed.as_ref() == Some(&page.url) => {
                Kind::Probe
            }
            Role::Feed => Kind::Feed,
            Role::Probe => Kind::Probe,
            Role::Sitemap | Role::Stores => Kind::Sitemap,
            Role::Data => Kind::Data,
            Role::Image => Kind::Image,
            Role::Lead if self.entry.lookup.is_some() => Kind::Document,
            _ if link_filter::is_pdf(path) => Kind::Document,
            _ => Kind::Page,
        };
        // No link leads to a sitemap; its depth counts indexes.
        let depth = if kind == Kind::Sitemap { 0 } else { u8::try_from(page.depth).unwrap_or(u8::MAX) };
        let fetch = Fetch::new(page.address()).owner(self.at.site).kind(kind).depth(depth);
        let fetch = fetch.redirects(page.hop.as_ref().map_or(0, |hop| hop.count));
        let fetch = if page.role == Role::Image { fetch } else { fetch.without_following() };
        fetch.validators(self.validators(page))
    }

    /// Only the address that gave a date can judge it: another might answer 304 without ever having had
    /// that content.
    fn validators(&self, page: &Page) -> Validators {
        let is_at_source = match (&page.source, &page.hop) {
            // A signed address has a new query each time.
            (Some(source), Some(hop)) => source.split('?').next() == hop.url.split('?').next(),
            // A check round sends only conditional requests, on the way to the source too.
            (source, hop) => source.is_none() && hop.is_none() || source.is_some() && self.is_check,
        };
        match () {
            () if self.has_new_currency && page.role == Role::Feed => Validators::default(),
            () if !self.is_check && self.crawl.retention.wants_fresh_copy(page.fetched_at) => {
                Validators::default()
            }
            () if is_at_source => page.validators.clone(),
            () if page.role == Role::Feed => Validators { last_modified: None, ..page.validators.clone() },
            () => Validators::default(),
        }
    }

    /// Follows a redirect, unless its target has a turn of its own.
    pub(super) fn redirected(
        &mut self,
        mut page: Page,
        to: &str,
        progress: &mut SiteProgress<'_>,
    ) -> Result<Option<Move>> {
        let ((origin, path), (new_origin, new_path)) = (split_origin(&page.url), split_origin(to));
        if page.role == Role::Probe && path == new_path && bare_host(&page.url) == bare_host(to) {
            self.moved_origins.insert(origin.to_owned(), new_origin.to_owned());
        }
        // Some servers add a slash to every address that they do not know, even to a file's name.
        if page.role == Role::Probe
            && path.contains('.')
            && new_path.replacen("/?", "?", 1).trim_end_matches('/') == path
            && new_path != path
        {
            return self.frontier.miss(page, Miss::Gone).map(|()| None);
        }
        let count = page.hop.as_ref().map_or(0, |hop| hop.count).saturating_add(1);
        let target = links::canonical(&Url::parse(to)?);
        let known = self.crawl.database.role_in_run(self.at, target.as_str())?;
        if target.as_str() != page.url && known.is_some_and(|role| stands_in(role, &page)) {
            page.hop = Some(Hop { url: target.into(), count });
            return self.frontier.miss(page, Miss::Moved).map(|()| None);
        }
        let hop = Hop { url: to.to_owned(), count };
        self.crawl.database.save_hop(self.at, &page.url, &hop)?;
        page.hop = Some(hop);
        Ok(Some(self.ask(page, progress)))
    }
}

/// Whether an address with this role is read as the page would have been. A start page and a lead to a menu
/// must keep their early turn.
fn stands_in(role: Role, page: &Page) -> bool {
    match page.role {
        Role::Feed | Role::Sitemap | Role::Start => role == page.role,
        Role::Listed | Role::Linked => {
            page.rank != rank::TERMS && matches!(role, Role::Start | Role::Listed | Role::Linked)
        }
        _ => false,
    }
}

fn bare_host(url: &str) -> Option<&str> {
    mannerly_core::Url::parse(url).map(|url| url.host().trim_start_matches("www."))
}

/// An absolute URL's origin, and its path and query.
pub(super) fn split_origin(url: &str) -> (&str, &str) {
    url.split_at(url.match_indices('/').nth(2).map_or(url.len(), |(at, _)| at))
}
