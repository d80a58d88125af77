//! One visit to each of some sites.

use anyhow::Result;
use mannerly_std::policy::SiteEntry;

use super::context::Crawl;
use super::progress::Progress;
use super::visit::{NextVisit, Visit};

impl Crawl {
    /// Visits each of these sites that is due.
    pub fn pass<'a>(
        &'a self,
        sites: impl Iterator<Item = &'a SiteEntry> + Send,
        threads: usize,
        progress: &'a Progress,
        next_visit: NextVisit<'a>,
    ) -> Result<()> {
        self.retention.prune(&self.database)?;
        self.run(threads, sites.map(|site| Visit::new(self, site, progress, next_visit)))
    }
}
