//! Deletes old receipts, and keeps a data folder within its cap.

use crate::Database;
use crate::database::Backend;
use crate::folder::Folder;
use crate::sql::{Result, params};

/// These bound the memory that pruning takes, and the time for which it holds up other writes.
const FOUND_AT_ONCE: u32 = 500_000;
const DELETED_AT_ONCE: usize = 2000;

const DAY_MS: u64 = 86_400_000;
/// How many days of history a full folder tries to keep, in turn.
const DAYS_TO_KEEP: [u64; 10] = [365, 180, 120, 90, 60, 30, 14, 7, 3, 1];

/// How a data folder stands to its cap.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Room {
    Enough,
    /// Enough, now that something was deleted.
    Freed,
    Full,
}

#[doc(hidden)]
impl Database {
    /// Deletes the receipts of requests that were sent before a time. Those stay that a price, a stored
    /// response or a failure points to, and each site's latest.
    pub fn delete_receipts(&self, before: u64) -> Result<()> {
        let text = "SELECT id FROM receipts WHERE sent_at < $1
            EXCEPT SELECT receipt FROM offers EXCEPT SELECT receipt FROM feeds EXCEPT SELECT receipt FROM changes
            EXCEPT SELECT receipt FROM pending
            EXCEPT SELECT receipt FROM responses EXCEPT SELECT receipt FROM failures
            EXCEPT SELECT MAX(id) FROM receipts GROUP BY owner ORDER BY 1 LIMIT $2";
        loop {
            let ids: Vec<u64> =
                self.read(|sql| sql.query(text, params![before, FOUND_AT_ONCE], |row| row.get(0)))?;
            for batch in ids.chunks(DELETED_AT_ONCE) {
                self.write(|sql| {
                    batch.chunk_by(|id, next| id + 1 == *next).try_for_each(|range| {
                        let text = "DELETE FROM receipts WHERE id BETWEEN $1 AND $2";
                        sql.execute(text, params![range.first(), range.last()]).map(drop)
                    })
                })?;
            }
            if ids.len() < FOUND_AT_ONCE as usize {
                return Ok(());
            }
        }
    }

    /// Keeps all files of a data folder within `cap` bytes, by deleting its oldest history. The content may
    /// take 80%; the rest is for SQLite's log and the next answer. PostgreSQL has no cap.
    pub fn make_room(&self, cap: u64, now: u64) -> Result<Room> {
        let Backend::Folder(folder) = &*self.0 else { return Ok(Room::Enough) };
        let tenths = |count: u64| cap / 10 * count;
        let mut room = Room::Enough;
        if folder.size()?.content > tenths(8) {
            // Going well below the limit makes this rare.
            self.delete_history(folder, tenths(7), now)?;
            if folder.size()?.content > tenths(8) {
                return Ok(Room::Full);
            }
            room = Room::Freed;
        }
        if folder.size()?.files > tenths(9) {
            folder.shrink(tenths(9))?;
        }
        Ok(room)
    }

    fn delete_history(&self, folder: &Folder, target: u64, now: u64) -> Result<()> {
        folder.remove_upgrade_backup()?;
        for days in DAYS_TO_KEEP {
            if folder.size()?.content <= target {
                break;
            }
            tracing::info!(days, "the data folder is near its cap; deleting older receipts and responses");
            let before = now.saturating_sub(days * DAY_MS);
            let superseded = "DELETE FROM responses WHERE stored_at < $1 AND receipt NOT IN
                (SELECT receipt FROM offers WHERE follows_feed = 0 UNION SELECT receipt FROM feeds
                 UNION SELECT receipt FROM pages WHERE receipt IS NOT NULL)";
            if self.write(|sql| sql.execute(superseded, params![before]))? > 0 {
                // This deletes the bodies that they leave behind.
                self.delete_responses(0, false)?;
            }
            self.delete_receipts(before)?;
        }
        Ok(())
    }
}
