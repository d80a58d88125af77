//! The next page of one site's run. Only a small batch is in memory.

use std::collections::VecDeque;
use std::ops::Range;

use anyhow::Result;
use mannerly_store::Database;
use mannerly_store::catalog::frontier::{Page, RunId};
use mannerly_store::catalog::misses::Miss;

use crate::clock::now;

/// The order of a run: lower ranks come first.
pub mod rank {
    pub const FEED: u32 = 0;
    /// WooCommerce's variations come after the products that they belong to.
    pub const VARIATIONS: u32 = 1;
    /// Probes add their place in the order of trying.
    pub const PROBE: u32 = 10;
    /// Sitemaps add their depth below the first index.
    pub const SITEMAP: u32 = 900;
    pub const DATA: u32 = 1000;
    pub const START: u32 = 1010;
    pub const TERMS: u32 = 1020;
    /// Menu links subtract their promise.
    pub const LEAD: u32 = 1400;
    pub const PAGE: u32 = 2000;
    /// Filter variants, blog posts and the like.
    pub const UNLIKELY: u32 = 3000;
    pub const IMAGE: u32 = 4000;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Sources,
    Pages,
    Images,
}

impl Stage {
    fn ranks(self) -> Range<u32> {
        match self {
            Self::Sources => rank::FEED..rank::DATA,
            Self::Pages => rank::DATA..rank::IMAGE,
            Self::Images => rank::IMAGE..rank::IMAGE + 1,
        }
    }
}

pub struct Frontier<'a> {
    database: &'a Database,
    at: RunId<'a>,
    /// Only pages that can be asked for conditionally.
    known_only: bool,
    stage: Stage,
    batch: VecDeque<Page>,
    misses: Vec<(Page, Miss)>,
}

impl<'a> Frontier<'a> {
    pub fn new(database: &'a Database, at: RunId<'a>, known_only: bool) -> Self {
        Self { database, at, known_only, stage: Stage::Sources, batch: VecDeque::new(), misses: Vec::new() }
    }

    pub fn stage(&self) -> Stage {
        self.stage
    }

    /// Leaves the rest of this stage for another run.
    pub fn enter(&mut self, stage: Stage) -> Result<()> {
        self.stage = stage;
        self.batch.clear();
        self.save()
    }

    /// The next page of this stage.
    pub fn next(&mut self) -> Result<Option<Page>> {
        if self.batch.is_empty() {
            self.save()?;
            self.batch = self.database.waiting_pages(self.at, self.stage.ranks(), self.known_only)?.into();
        }
        Ok(self.batch.pop_front())
    }

    /// Pages of this rank were added, and may belong before those in the batch.
    pub fn grew(&mut self, rank: u32) {
        if self.batch.back().is_some_and(|last| rank <= last.rank) {
            self.batch.clear();
        }
    }

    /// Notes a page that cost no request. A crash loses nothing by forgetting it.
    pub fn skip(&mut self, page: Page, miss: Miss) {
        self.misses.push((page, miss));
    }

    /// Notes a page whose request gave no body.
    pub fn miss(&mut self, page: Page, miss: Miss) -> Result<()> {
        self.skip(page, miss);
        self.save()
    }

    pub fn save(&mut self) -> Result<()> {
        if !self.misses.is_empty() && self.database.save_misses(self.at, now(), &self.misses)? {
            self.batch.clear();
        }
        self.misses.clear();
        Ok(())
    }
}
