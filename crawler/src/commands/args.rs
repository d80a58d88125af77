//! The flags that several commands share.

use std::path::{Path, PathBuf};

use clap::builder::ArgPredicate;
use mannerly_std::PolicyFile;
use mannerly_store::Database;

use super::locations::{self, LOCAL_DATA, LOCAL_POLICY, SERVICE_DATA, SERVICE_POLICY};
use crate::admin::Admin;
use crate::output::{Format, note};
use crate::usage::{Usage, optional_site};
use crate::{read, site_lists};

#[derive(clap::Args, Clone)]
pub struct PolicyArgs {
    /// The policy file
    #[arg(long, value_name = "FILE", default_value = locations::policy())]
    pub policy: PathBuf,
}

impl PolicyArgs {
    pub fn load(&self) -> anyhow::Result<PolicyFile> {
        if !self.policy.try_exists().unwrap_or(true) {
            let advice = "write one with `mannerly init`, or name another with --policy";
            return Err(Usage(format!("there is no policy file {}; {advice}", self.policy.display())).into());
        }
        let file = PolicyFile::load(&self.policy)?;
        for site in file.sites() {
            let fault = |table, error| {
                Usage(format!("{}: the {table} of {}: {error}", self.policy.display(), site.name))
            };
            read::selectors(site).map_err(|error| fault("selectors", error))?;
            read::field_rules(site).map_err(|error| fault("fields", error))?;
        }
        Ok(file)
    }

    /// With the sites of its `site_lists`.
    pub fn load_with_lists(&self) -> anyhow::Result<PolicyFile> {
        Ok(site_lists::complete(self.load()?)?)
    }

    /// For a command that can do without. A file that was asked for by name must exist.
    pub fn load_if_present(&self) -> anyhow::Result<Option<PolicyFile>> {
        let is_absent = self.policy == Path::new(locations::policy()) && !self.policy.exists();
        if is_absent { Ok(None) } else { self.load().map(Some) }
    }
}

#[derive(clap::Args, Clone)]
pub struct DataArgs {
    /// The data folder
    // The service's data goes with the service's policy, and with no other.
    #[arg(long, value_name = "DIR", default_value = locations::data(), default_value_ifs = [
        ("policy", ArgPredicate::from(SERVICE_POLICY), SERVICE_DATA),
        ("policy", ArgPredicate::from(LOCAL_POLICY), locations::data()),
        ("policy", ArgPredicate::IsPresent, LOCAL_DATA),
    ])]
    pub data: PathBuf,
    /// A PostgreSQL database that several workers share, in place of the data folder
    #[arg(long, value_name = "URL", env = "MANNERLY_DATABASE", hide_env_values = true)]
    database: Option<String>,
}

impl DataArgs {
    /// An empty variable counts as unset.
    pub fn url(&self) -> Option<&str> {
        self.database.as_deref().filter(|url| !url.is_empty())
    }

    /// Makes the data folder if it is new.
    pub fn create(&self) -> anyhow::Result<Database> {
        self.url().map_or_else(|| Database::open_folder(&self.data), Database::connect).map_err(explain)
    }

    pub fn open(&self) -> anyhow::Result<Database> {
        self.url().map_or_else(|| Database::open_existing(&self.data), Database::connect).map_err(explain)
    }
}

#[derive(clap::Args, Clone, Copy)]
pub struct FormatArgs {
    /// How to print the rows
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Table)]
    pub format: Format,
}

#[derive(clap::Args)]
pub struct SiteArgs {
    /// A domain, an IP address or any URL of the site; all sites if left out
    site: Option<String>,
}

impl SiteArgs {
    pub fn name(&self) -> Result<Option<String>, Usage> {
        optional_site(self.site.as_deref())
    }
}

/// The flags of a command that reads or changes a crawl's data.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Policy and data")]
pub struct AdminArgs {
    #[command(flatten)]
    pub policy: PolicyArgs,
    #[command(flatten)]
    pub data: DataArgs,
}

impl AdminArgs {
    pub fn open(&self) -> anyhow::Result<Admin> {
        Ok(Admin { policy: self.policy.load_if_present()?, database: self.data.open()? })
    }

    /// For a command that shows every site, also those of the policy's lists.
    pub fn policy_with_lists(&self) -> anyhow::Result<Option<PolicyFile>> {
        Ok(self.policy.load_if_present()?.map(site_lists::complete).transpose()?)
    }

    /// For an order that must go through even while the policy has a mistake in it.
    pub fn with_any_policy(&self, database: Database) -> Admin {
        Admin { database, policy: self.policy_with_lists().ok().flatten() }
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

/// The store's own advice, to choose another folder, is wrong for the service's.
fn explain(error: mannerly_store::Error) -> anyhow::Error {
    match error {
        mannerly_store::Error::Folder(folder, why) if folder == Path::new(SERVICE_DATA) => {
            anyhow::anyhow!(
                "cannot use the service's data in {SERVICE_DATA}: {why}; run the command with sudo"
            )
        }
        error => error.into(),
    }
}

pub fn is_no_data(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(mannerly_store::Error::NoData(_)))
}
