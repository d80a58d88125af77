//! What the operator sees and does, shared by the commands and the console. It takes no crawl lock,
//! so all of it works during a crawl.

pub mod bodies;
pub mod entries;
pub mod offers;
pub mod receipts;
pub mod review;
pub mod standing;

use mannerly_std::PolicyFile;
use mannerly_store::Database;

use crate::output::note;

pub struct Admin {
    pub database: Database,
    /// Without one, budgets, schedules and chains are unknown.
    pub policy: Option<PolicyFile>,
}

/// What to say of a site that was never crawled, which may be a slip of the hand.
pub fn doubt(database: &Database, site: &str) -> anyhow::Result<Option<String>> {
    let row = database.site_row(site)?;
    let is_new = row.record.is_none() && row.last_request_at.is_none();
    Ok(is_new.then(|| format!("{site} has never been crawled; check its spelling.")))
}

/// Says why a command found nothing: the site is in doubt, or else the usual reason.
pub fn note_nothing(database: &Database, site: Option<&str>, usual: &str) -> anyhow::Result<()> {
    let doubt = site.map(|site| doubt(database, site)).transpose()?.flatten();
    note(doubt.as_deref().unwrap_or(usual));
    Ok(())
}
