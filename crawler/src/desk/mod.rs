//! What the operator sees and does, shared by the commands and the console. It takes no crawl lock,
//! so all of it works during a crawl.

pub mod bodies;
pub mod entries;
pub mod offers;
pub mod receipts;
pub mod review;
pub mod standing;
pub mod words;

use mannerly_std::PolicyFile;
pub use mannerly_std::unix_ms as now;
use mannerly_store::Database;

use crate::cli::{DataArgs, PolicyArgs};
use crate::output::note;
use crate::site_lists;

pub struct Desk {
    pub database: Database,
    /// Without one, budgets, schedules and chains are unknown.
    pub policy: Option<PolicyFile>,
}

/// The flags of a command that reads or changes a crawl's data.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Policy and data")]
pub struct DeskArgs {
    #[command(flatten)]
    pub policy: PolicyArgs,
    #[command(flatten)]
    pub data: DataArgs,
}

impl DeskArgs {
    pub fn open(&self) -> anyhow::Result<Desk> {
        Ok(Desk { policy: self.policy.load_if_present()?, database: self.data.open()? })
    }

    /// For a command that shows every site, also those of the policy's lists.
    pub fn policy_with_lists(&self) -> anyhow::Result<Option<PolicyFile>> {
        Ok(self.policy.load_if_present()?.map(site_lists::complete).transpose()?)
    }

    /// For orders that may come before the first crawl. It says so, in case the folder was mistyped.
    pub fn database_for_orders(&self) -> anyhow::Result<Database> {
        match self.data.open() {
            Err(error) if is_no_data(&error) => {
                let database = self.data.create()?;
                note(format_args!("Made the new data folder {}.", self.data.data.display()));
                Ok(database)
            }
            opened => opened,
        }
    }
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

pub fn is_no_data(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(mannerly_store::Error::NoData(_)))
}
