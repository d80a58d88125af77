//! What a policy says about single sites.

use std::collections::{BTreeSet, HashMap};

use mannerly_core::policy::{Limits, Terms};
use url::Url;

use crate::site::site_of_url;
use crate::{FieldRule, Job, patterns};

/// One site of a policy: all its `[[site]]` tables and added URLs together.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SiteEntry {
    /// Its registrable domain or IP address.
    pub name: String,
    /// Its start URLs as written; [`start_urls`](crate::PolicyFile::start_urls) fills in the week.
    pub urls: Vec<String>,
    /// The feed that the shop has given.
    pub feed: Option<String>,
    /// The ISO 4217 code of prices that name no currency.
    #[doc(hidden)]
    pub currency: Option<String>,
    /// The chain that it belongs to.
    pub chain: Option<String>,
    /// Where its offers hold.
    #[doc(hidden)]
    pub area: Option<String>,
    /// Its register of permitted patterns.
    #[doc(hidden)]
    pub paths: Vec<String>,
    /// Patterns of the product data that its pages load.
    #[doc(hidden)]
    pub data: Vec<String>,
    /// CSS selectors by field, for pages without markup.
    #[doc(hidden)]
    pub selectors: Vec<(String, String)>,
    /// Rules that each replace one field.
    #[doc(hidden)]
    pub fields: Vec<(String, FieldRule)>,
    /// How its leaflets are found.
    #[doc(hidden)]
    pub lookup: Option<Lookup>,
    pub(crate) exclude: Vec<String>,
    pub(crate) limits: Option<Box<Limits>>,
    pub(crate) job: Option<Box<Job>>,
    /// Each start URL, and whether it registers what lies under it even though there are `paths`.
    starts: BTreeSet<(String, bool)>,
}

/// The way from a chain's sitemap of stores to their leaflets. See [`url_matches`](crate::url_matches).
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lookup {
    /// The URL of the sitemap of stores.
    pub sitemap: String,
    /// The pattern of the pages that name a store's leaflet.
    pub stores: String,
    /// The pattern of the leaflets.
    pub leaflets: String,
}

/// The owned form of [`Terms`].
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SiteTerms {
    /// The site's own limits, if it has tighter ones.
    pub limits: Option<Limits>,
    /// `chain:NAME`, or empty.
    pub chain: String,
    /// What may be requested under `scope.listed_only`, one pattern per line.
    pub listed: String,
    /// What is never requested, one pattern per line.
    pub excluded: String,
}

impl SiteTerms {
    /// What the gate admits the site with.
    pub fn as_terms(&self) -> Terms<'_> {
        let mut terms = Terms::default();
        terms.limits.clone_from(&self.limits);
        (terms.chain, terms.listed, terms.excluded) = (&self.chain, &self.listed, &self.excluded);
        terms
    }
}

impl SiteEntry {
    /// The name under which the site's chain is admitted and saved.
    #[doc(hidden)]
    pub fn chain_record(&self) -> Option<String> {
        self.chain.as_ref().map(|name| format!("chain:{}", name.to_lowercase()))
    }

    pub(crate) fn add_start(&mut self, url: &Url, widens: bool) {
        let text = patterns::with_fields(url.as_str());
        if ![false, true].iter().any(|widens| self.starts.contains(&(text.clone(), *widens))) {
            self.urls.push(text.clone());
            self.starts.insert((text, widens));
        }
    }

    /// Every URL and pattern that may name a host.
    pub(crate) fn addresses(&self) -> impl Iterator<Item = &String> {
        let lookup =
            self.lookup.iter().flat_map(|lookup| [&lookup.sitemap, &lookup.stores, &lookup.leaflets]);
        self.urls.iter().chain(&self.feed).chain(&self.paths).chain(&self.data).chain(lookup)
    }

    /// Its terms, with the date fields still in them.
    pub(crate) fn terms(&self, listed_under: bool) -> SiteTerms {
        let mut listed = BTreeSet::new();
        for (text, url) in self.urls.iter().filter_map(|text| Some((text, Url::parse(text).ok()?))) {
            let on_all_hosts = listed_under && site_of_url(&url) == self.name;
            let host = url.host_str().filter(|_| !on_all_hosts).unwrap_or_default();
            if listed_under && (self.paths.is_empty() || self.starts.contains(&(text.clone(), true))) {
                listed.extend(patterns::under(host, &url));
            } else {
                listed.insert(patterns::exactly(host, &url));
            }
        }
        if let Some(feed) = self.feed.as_ref().and_then(|feed| Url::parse(feed).ok()) {
            listed.extend(patterns::with_parameters(feed.host_str().unwrap_or_default(), &feed));
        }
        let lookup =
            self.lookup.iter().flat_map(|lookup| [&lookup.sitemap, &lookup.stores, &lookup.leaflets]);
        listed.extend(
            self.paths.iter().chain(&self.data).chain(lookup).map(|pattern| patterns::entry(pattern)),
        );
        SiteTerms {
            limits: self.limits.as_deref().cloned(),
            chain: self.chain_record().unwrap_or_default(),
            listed: Vec::from_iter(listed).join("\n"),
            excluded: self
                .exclude
                .iter()
                .map(|pattern| patterns::entry(pattern))
                .collect::<Vec<_>>()
                .join("\n"),
        }
    }
}

/// The sites in the order of their first mention.
#[derive(Debug, Clone, Default)]
pub(crate) struct Sites {
    pub entries: Vec<SiteEntry>,
    places: HashMap<String, usize>,
}

impl Sites {
    pub fn get(&self, name: &str) -> Option<&SiteEntry> {
        self.places.get(name).map(|place| &self.entries[*place])
    }

    pub fn entry_of(&mut self, url: &Url) -> &mut SiteEntry {
        let place = *self.places.entry(site_of_url(url).to_owned()).or_insert_with_key(|name| {
            self.entries.push(SiteEntry { name: name.clone(), ..SiteEntry::default() });
            self.entries.len() - 1
        });
        &mut self.entries[place]
    }
}
