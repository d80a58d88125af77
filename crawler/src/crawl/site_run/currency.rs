//! Shopify's product list states no currency, so each store is asked for it once in each run.
//!
//! A store that changes its currency keeps its figures, and its list may go on answering 304. So a list that
//! is known waits for the answer before it is requested, and a new one before it is read.

use anyhow::Result;
use mannerly_core::Kind;
use mannerly_extract::feed;
use mannerly_std::{Fetch, Response};
use mannerly_store::catalog::frontier::{Page, Role};
use url::Url;

use super::{Asked, Move, SiteRun};
use crate::read::{self, currencies};

const LARGEST_ANSWER: u64 = 1 << 20;

impl SiteRun<'_> {
    /// The store to ask before this page is requested.
    pub(super) fn known_store(&self, page: &Page) -> Option<Url> {
        let is_known = page.role == Role::Feed && page.fetched_at > 0 && !self.is_check;
        self.unasked_store(page.source.as_deref().unwrap_or(&page.url)).filter(|_| is_known)
    }

    /// The store to ask before this response is read.
    pub(super) fn new_store(&self, page: &Page, response: &Response) -> Result<Option<Url>> {
        let store =
            self.unasked_store(response.url()).filter(|_| matches!(page.role, Role::Feed | Role::Probe));
        let Some(store) = store else { return Ok(None) };
        let start = read::opening(response.reader()?).map(|(_, start)| start).unwrap_or_default();
        Ok(String::from_utf8_lossy(&start[..start.len().min(64)]).contains("\"products\"").then_some(store))
    }

    /// The address of the store's `/meta.json`.
    fn unasked_store(&self, list: &str) -> Option<Url> {
        let list = Url::parse(list).ok().filter(|url| url.path().ends_with("/products.json"))?;
        let store = list.join("/meta.json").ok()?;
        (self.entry.currency.is_none() && !self.asked_stores.contains(&store)).then_some(store)
    }

    pub(super) fn ask_currency(&mut self, store: Url, page: Page, products: Option<Response>) -> Move {
        let kind = if page.role == Role::Probe { Kind::Probe } else { Kind::Feed };
        let fetch = Fetch::new(store.as_str()).owner(self.at.site).kind(kind);
        self.asked_stores.push(store.clone());
        self.asked = Some(Asked::Currency(store, page, products.map(Box::new)));
        Move::Fetch(fetch)
    }

    /// A store that gives no answer keeps the currency that it gave last.
    pub(super) fn note_currency(&mut self, store: &Url, answer: Option<Response>) -> Result<()> {
        let Some(answer) = answer.filter(|answer| answer.len() < LARGEST_ANSWER) else { return Ok(()) };
        let Some(code) = feed::shopify_currency(&answer.bytes()?) else { return Ok(()) };
        let (database, stored) = (&self.crawl.database, self.facts.currency.as_deref());
        if currencies::at(stored, store) != Some(&code) {
            database.forget_validators(self.at.site)?;
            self.has_new_currency = true;
        }
        self.facts.currency = Some(currencies::with(stored, store, &code));
        Ok(database.save_site_facts(self.at.site, &self.facts)?)
    }
}
