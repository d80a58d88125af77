//! Opting a site out and in again.

use super::{Admin, Conflict, Report};
use crate::clock::now;
use crate::words;

impl Admin {
    pub fn opt_out(&self, site: &str, erase: bool) -> anyhow::Result<Report> {
        let warning = self.spelling_warning(site)?;
        let since = words::date(self.database.opt_out(site, now())?);
        let mut report = Report::new(format!(
            "{} has opted out, as of {since}. It gets no requests, and its offers are withdrawn.",
            words::site(site)
        ));
        if erase {
            let erased = self.database.erase_site_at(site, now())?;
            let offers = words::count(erased.offers, "offer");
            let responses = words::count(erased.responses, "stored response");
            report = report.and(&format!("Erased {offers} and {responses}."));
        }
        Ok(report.warn(warning))
    }

    /// Ends the opt-out, and dismisses the site's waiting requests for one.
    pub fn opt_in(&self, site: &str) -> anyhow::Result<Report> {
        if self.database.opt_in(site)? {
            return Ok(self.opted_in(site));
        }
        Ok(Report::new(format!("{} had not opted out.", words::site(site)))
            .warn(self.spelling_warning(site)?))
    }

    /// Ends only the opt-out that the operator saw, and never passes over a request for a new one.
    pub fn end_opt_out(&self, site: &str, seen_since: Option<u64>) -> anyhow::Result<Report> {
        let since = seen_since.or(self.database.site_row(site)?.opted_out_at);
        if self.database.end_opt_out(site, since.unwrap_or_default())? {
            return Ok(self.opted_in(site));
        }
        let (row, name) = (self.database.site_row(site)?, words::site(site));
        let reason = match (row.suspended_at, row.opted_out_at) {
            (Some(_), _) => {
                format!("a new request to opt {name} out is waiting; answer it under Review first")
            }
            (None, Some(since)) => format!("{name} has opted out anew, as of {}", words::date(since)),
            (None, None) => format!("{name} is not opted out"),
        };
        Err(Conflict(format!("nothing was changed, because {reason}")).into())
    }

    fn opted_in(&self, site: &str) -> Report {
        self.with_outlook(format!("{} has opted in again.", words::site(site)), site)
    }
}
