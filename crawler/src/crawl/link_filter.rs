//! Which of the addresses in a document are worth a place in the frontier.

use std::collections::HashSet;

use mannerly_extract::links::{self, Link};
use mannerly_extract::sitemap::Entry;
use mannerly_extract::{Context, menu, terms};
use mannerly_std::policy::{Links, SiteEntry, url_matches};
use mannerly_std::{PolicyFile, site_of};
use mannerly_store::catalog::frontier::{Found, Page, Role};
use url::Url;

use super::feeds;
use super::frontier::rank;
use crate::clock::now;
use crate::read::{Contents, has_price};

/// The protocol allows one level of indexes, and shops nest a few.
const DEEPEST_SITEMAP: u32 = 4;
/// A link this promising is followed to another site, where restaurants often keep their menu.
const CLEAR_PROMISE: i32 = 80;
const NOT_PAGES: &str = "jpg jpeg png gif webp avif svg ico mp3 mp4 mov webm zip gz pdf doc docx xls xlsx css js \
    json xml rss txt woff woff2";
const NOT_PRODUCTS: &str = "blog blogs post posts news author authors tag tags";

/// Chooses among the addresses in one document.
pub struct LinkFilter<'a> {
    file: &'a PolicyFile,
    entry: &'a SiteEntry,
    page: &'a Page,
    /// Where the document came from, after redirects.
    url: &'a Url,
    /// The site that the start address or its sitemap has moved to, or else the site itself.
    home: String,
    /// The rank of the pages in this sitemap.
    listed_rank: u32,
}

impl<'a> LinkFilter<'a> {
    pub fn new(file: &'a PolicyFile, entry: &'a SiteEntry, page: &'a Page, url: &'a Url) -> Self {
        let has_moved = page.parent.is_none() && is_on_site(&page.url, &entry.name);
        let home = has_moved.then(|| site_of(url.as_str())).flatten().unwrap_or_else(|| entry.name.clone());
        let name = url.path().to_ascii_lowercase();
        let mut words = name.split(|c: char| !c.is_ascii_alphabetic());
        let is_unlikely = !name.contains("produ") && words.any(|word| is_among(word, NOT_PRODUCTS));
        Self {
            file,
            entry,
            page,
            url,
            home,
            listed_rank: if is_unlikely { rank::UNLIKELY } else { rank::PAGE },
        }
    }

    pub fn is_ours(&self, url: &Url) -> bool {
        is_on_site(url.as_str(), &self.entry.name) || is_on_site(url.as_str(), &self.home)
    }

    fn matches(&self, pattern: &str, url: &Url) -> bool {
        url_matches(&self.file.dated(pattern, now()), url.as_str())
    }

    pub fn in_sitemap(&self, Entry { url, is_sitemap, .. }: Entry) -> Option<Found> {
        let depth = self.page.depth + 1;
        let nested =
            |role| (depth <= DEEPEST_SITEMAP).then(|| found(&url, role, depth, rank::SITEMAP + depth));
        match self.page.role {
            Role::Probe => {
                // An index's children are seldom feeds, and would use up the budget.
                let rank = if is_sitemap { rank::SITEMAP - 1 } else { rank::PROBE };
                feeds::is_feed_file(&url).then(|| found(&url, Role::Probe, 0, rank))
            }
            Role::Stores => {
                let lookup = self.entry.lookup.as_ref()?;
                if is_sitemap {
                    nested(Role::Stores).filter(|_| self.matches(&lookup.sitemap, &url))
                } else {
                    self.matches(&lookup.stores, &url).then(|| found(&url, Role::Store, 0, rank::PAGE))
                }
            }
            _ if is_sitemap => nested(Role::Sitemap),
            _ if !self.is_ours(&url) || !is_page(&url) => None,
            _ => {
                let link = plain_link(url);
                let is_terms = self.file.job_of(self.entry).terms && terms::is_terms_link(&link);
                let rank = if is_terms { rank::TERMS } else { self.listed_rank };
                Some(found(&link.url, Role::Listed, 0, rank))
            }
        }
    }

    /// The links to follow, and the leaflets that the page names.
    pub fn in_page(&self, body: &[u8], context: &Context, contents: &Contents) -> Vec<Found> {
        let job = self.file.job_of(self.entry);
        let mut leads = Vec::new();
        if let Some(lookup) = &self.entry.lookup {
            let named = links::mentioned(body, context).into_iter();
            let leaflets = named.filter(|url| self.matches(&lookup.leaflets, url));
            leads.extend(leaflets.map(|url| found(&url, Role::Lead, 0, rank::LEAD)));
        }
        if job.links != Links::None || job.terms {
            let mut links = links::scan(body, context);
            let shows_products = !contents.tiles.is_empty() || !contents.listed.is_empty();
            if job.merge_copies && shows_products && !has_price(&contents.offers) {
                // A button such as "Load more" keeps the next page's address in an attribute or a script.
                let named = links::mentioned(body, context).into_iter();
                let next = named
                    .filter(|url| links::has_page_number(url) && links::are_pages_of_one_list(url, self.url));
                links.extend(next.map(plain_link));
                links.retain(|link| contents.tiles.contains(&link.url) || !self.narrows_list(&link.url));
            }
            leads.extend(links.iter().filter_map(|link| self.link(link)));
        }
        if job.links == Links::Menu
            && self.page.depth == 0
            && let Some(target) = menu::refresh_target(body, context)
            && (is_page(&target) || is_pdf(target.path()))
        {
            // The target stands in for the front page, but a chain of refreshes must end.
            leads.push(found(&target, Role::Lead, u32::from(self.page.parent.is_some()), rank::START));
        }
        leads.sort_by_key(|lead| lead.rank);
        let mut seen = HashSet::from([self.page.url.clone(), self.url.to_string()]);
        let deepest = u32::from(self.file.policy().limits.depth);
        leads.retain(|lead| (lead.depth <= deepest || deepest == 255) && seen.insert(lead.url.clone()));
        leads
    }

    /// Whether a link on a list of products shows only a part of that list, or the same in another order.
    fn narrows_list(&self, url: &Url) -> bool {
        // Some lists page only in their default order, which their links then name.
        let turns_page = links::has_page_number(url) && !links::is_filter_variant(self.url);
        // Filters with names of their own show by adding up: one parameter, and then another.
        let parent = self.page.parent.as_deref().and_then(|parent| Url::parse(parent).ok());
        let is_narrowed =
            parent.is_some_and(|parent| parent.path() != "/" && links::adds_parameters(self.url, &parent));
        (links::is_view_of(url, self.url) && !turns_page)
            || (is_narrowed && links::adds_parameters(url, self.url))
    }

    fn link(&self, link: &Link) -> Option<Found> {
        let (job, url, depth) = (self.file.job_of(self.entry), &link.url, self.page.depth.saturating_add(1));
        if job.links == Links::Menu {
            let promise = menu::link_promise(url, &link.text);
            let is_near = self.is_ours(url) || promise >= CLEAR_PROMISE || is_pdf(url.path());
            return menu_lead(promise, url, depth).filter(|_| is_near);
        }
        if !self.is_ours(url) || !is_page(url) || links::is_endless(url) {
            return None;
        }
        if job.terms && terms::is_terms_link(link) {
            return Some(found(url, Role::Terms, depth, rank::TERMS));
        }
        let is_filter = links::is_filter_variant(url);
        // Filters combine without end.
        let is_next_page = links::has_page_number(url) && links::are_pages_of_one_list(url, self.url);
        let adds_filter = is_filter && links::is_filter_variant(self.url);
        let pages_on = is_next_page && (job.merge_copies || links::has_page_number(self.url));
        let is_wanted = job.links == Links::Products && (!adds_filter || pages_on);
        let rank = if is_filter || link.nofollow { rank::UNLIKELY } else { rank::PAGE };
        is_wanted.then(|| found(url, Role::Linked, depth, rank))
    }

    /// The product data that a page loads.
    pub fn data(&self, body: &[u8], context: &Context) -> Vec<Found> {
        if self.entry.data.is_empty() {
            return Vec::new();
        }
        let is_data = |url: &Url| self.entry.data.iter().any(|pattern| self.matches(pattern, url));
        let named = links::mentioned(body, context).into_iter().filter(is_data);
        named.map(|url| found(&url, Role::Data, self.page.depth, rank::DATA)).collect()
    }

    /// A product that a category page lists.
    pub fn product(&self, url: &str) -> Option<Found> {
        self.link(&plain_link(Url::parse(url).ok()?))
    }

    /// The translations that need no reading. One under a start URL of its own was asked for.
    pub fn translations(&self, contents: &Contents, starts: &[Url]) -> Vec<String> {
        let is_asked_for = |url: &Url| {
            starts.iter().any(|start| start.path() != "/" && url.as_str().starts_with(start.as_str()))
        };
        let others = contents.translations.iter().filter(|url| self.is_ours(url) && !is_asked_for(url));
        others.map(|url| links::canonical(url).into()).filter(|url| *url != self.page.url).collect()
    }
}

fn plain_link(url: Url) -> Link {
    Link { url, text: String::new(), nofollow: false }
}

pub fn menu_lead(promise: i32, url: &Url, depth: u32) -> Option<Found> {
    let promise = u32::try_from(promise).ok()?.min(300);
    Some(found(url, Role::Lead, depth, rank::LEAD - promise + depth.min(100)))
}

pub fn is_on_site(url: &str, site: &str) -> bool {
    mannerly_core::Url::parse(url).is_some_and(|url| url.is_within(site))
}

pub fn is_pdf(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("pdf"))
}

fn is_page(url: &Url) -> bool {
    url.path().rsplit_once('.').is_none_or(|(_, extension)| !is_among(extension, NOT_PAGES))
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

fn found(url: &Url, role: Role, depth: u32, rank: u32) -> Found {
    Found { url: links::canonical(url).into(), role, depth, rank }
}
