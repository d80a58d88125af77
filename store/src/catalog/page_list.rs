//! Adding the many addresses of one document to the frontier, in the order of its index.

use super::feeds::{BATCH, Stop};
use super::frontier::{self, Found, Mention, RunId};
use crate::Database;
use crate::sort::Sorter;
use crate::sql::Result;

/// So many addresses keep their exact places in the queue.
const EXACT_PLACES: u64 = 1024;

/// The addresses that a sitemap or feed names.
#[derive(Default)]
pub struct PageList {
    sorter: Sorter<(u64, Found)>,
    count: u64,
}

impl PageList {
    /// Takes the document's next address.
    pub fn push(&mut self, mut found: Found) -> Result<()> {
        let (url, position) = (std::mem::take(&mut found.url), rounded(self.count));
        self.count += 1;
        Ok(self.sorter.push(&url, &(position, found))?)
    }
}

impl Database {
    /// Adds a document's addresses, unless it is stopped first. Gives the best rank among those that it added.
    pub fn add_pages(
        &self,
        at: RunId<'_>,
        parent: &str,
        list: PageList,
        stop: Stop<'_>,
    ) -> Result<Option<u32>> {
        let (mut sorted, mut best) = (list.sorter.finish()?, None);
        loop {
            let placed = |(url, (position, found))| (position, Found { url, ..found });
            let batch: Vec<_> = sorted.take(BATCH)?.into_iter().map(placed).collect();
            if batch.is_empty() || stop() {
                return Ok(best);
            }
            let placed = || batch.iter().map(|(position, found)| (*position, found));
            let added =
                self.write(|sql| frontier::add(sql, at, Some(Mention { parent, now: 0 }), placed()))?;
            best = best.into_iter().chain(added).min();
        }
    }
}

/// A late place keeps only its three leading bits. The queue's index then grows at a few dozen points, however
/// the addresses are ordered, and the queue still follows the document roughly.
fn rounded(position: u64) -> u64 {
    let dropped = if position < EXACT_PLACES { 0 } else { position.ilog2() - 2 };
    position >> dropped << dropped
}
