//! What the operator sees and does, shared by the commands and the console. It takes no crawl lock,
//! so all of it works during a crawl.

pub mod bodies;
pub mod changes;
pub mod compare;
pub mod corrections;
pub mod entries;
pub mod excerpt;
pub mod exclusions;
mod feeds;
mod link;
pub mod offers;
mod opting;
mod policy_exclusions;
pub mod receipts;
pub mod review;
pub mod search;
pub mod site_rows;
pub mod standing;

use std::fmt;

use mannerly_std::PolicyFile;
use mannerly_store::Database;
use mannerly_store::catalog::reports::SiteRow;

use crate::output::note;
use crate::words;

pub struct Admin {
    pub database: Database,
    /// Without one, budgets, schedules and chains are unknown.
    pub policy: Option<PolicyFile>,
}

/// The state that an action left behind, in words.
pub struct Report {
    pub text: String,
    /// The action may not have the effect that the operator wanted.
    pub is_warning: bool,
}

impl Report {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_warning: false }
    }

    fn and(self, sentence: &str) -> Self {
        Self { text: format!("{} {sentence}", self.text), ..self }
    }

    fn warn(self, warning: Option<String>) -> Self {
        match warning {
            Some(warning) => Self { is_warning: true, ..self.and(&warning) },
            None => self,
        }
    }
}

/// An action that was refused, because things are not as the operator took them to be.
#[derive(Debug)]
pub struct Conflict(pub String);

impl fmt::Display for Conflict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Conflict {}

impl Admin {
    /// Whether the policy lists the site, or a crawl has been there.
    pub fn visits(&self, site: &str) -> anyhow::Result<bool> {
        Ok(was_crawled(&self.database.site_row(site)?) || self.lists(site))
    }

    fn lists(&self, site: &str) -> bool {
        self.policy.as_ref().is_some_and(|policy| policy.site(site).is_some())
    }

    /// A warning about a site that is not visited, with the name that may have been meant.
    pub fn spelling_warning(&self, site: &str) -> anyhow::Result<Option<String>> {
        if self.visits(site)? {
            return Ok(None);
        }
        let rows = self.database.site_rows()?;
        let crawled = rows.iter().filter(|row| was_crawled(row)).map(|row| row.site.as_str());
        let listed = self.policy.iter().flat_map(|policy| policy.sites()).map(|entry| entry.name.as_str());
        let names: Vec<_> = crawled.chain(listed).map(words::site).collect();
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        let nearest = similar::get_close_matches(&*words::site(site), &names, 1, 0.85).pop();
        let guess = nearest.map(|name| format!(" Did you mean {name}?"));
        Ok(Some(never_crawled(site) + &guess.unwrap_or_default()))
    }
}

fn was_crawled(row: &SiteRow) -> bool {
    row.record.is_some() || row.last_request_at.is_some()
}

fn never_crawled(site: &str) -> String {
    format!("{} has never been crawled; check its spelling.", words::site(site))
}

/// Says why a command found nothing: the site may be misspelt, or else the usual reason.
pub fn note_nothing(database: &Database, site: Option<&str>, usual: &str) -> anyhow::Result<()> {
    match site {
        Some(site) if !was_crawled(&database.site_row(site)?) => note(never_crawled(site)),
        _ => note(usual),
    }
    Ok(())
}
