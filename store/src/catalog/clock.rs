//! The last saved time, against which a starting crawl checks its clock.

use crate::Database;
use crate::sql::{Result, params};

impl Database {
    /// Forgets the last saved time, so that the next crawl trusts its clock again.
    #[doc(hidden)]
    pub fn reset_clock(&self) -> Result<()> {
        self.write_synced(|sql| sql.execute("UPDATE records SET saved_at = NULL", params![]))?;
        Ok(())
    }
}
