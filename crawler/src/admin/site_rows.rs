//! Sites as rows, for `mannerly status` and the API.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::Admin;
use super::standing::SiteStatus;
use crate::output::row;
use crate::words;

#[rustfmt::skip]
pub const COLUMNS: &[&str] = &[
    "site", "standing", "since", "why", "cause", "requests_left", "pages_left", "bytes_left", "next_visit",
    "last_request", "gap_ms", "chain", "feed", "exclusions", "set_aside",
];

impl Admin {
    /// The [`COLUMNS`] of each site, and `budget_left` in words.
    pub fn site_rows(&self, statuses: &[SiteStatus]) -> anyhow::Result<Vec<Map<String, Value>>> {
        let mut exclusions = HashMap::<String, Vec<String>>::new();
        for exclusion in self.database.exclusions(None)? {
            exclusions.entry(exclusion.site).or_default().push(exclusion.value);
        }
        let row =
            |status: &SiteStatus| fields(status, exclusions.remove(&status.saved.site).unwrap_or_default());
        Ok(statuses.iter().map(row).collect())
    }
}

fn fields(status: &SiteStatus, exclusions: Vec<String>) -> Map<String, Value> {
    let left: Vec<_> = status.budgets.iter().map(|budget| budget.amount(budget.left)).collect();
    let mut fields = row(json!({
        "site": status.saved.site,
        "standing": status.state.name(),
        "since": status.since.map(words::time),
        "why": status.why,
        "cause": status.stop.as_ref().map(|stop| stop.cause.name()),
        "budget_left": left.join(", "),
        "next_visit": status.next_visit.map(words::time),
        "last_request": status.saved.last_request_at.map(words::time),
        "gap_ms": status.gap,
        "chain": status.chain,
        "feed": status.feed,
        "exclusions": exclusions,
        "set_aside": status.saved.set_aside.as_ref().map(|(message, _)| message),
    }));
    fields.extend(status.budgets.iter().map(|budget| (format!("{}_left", budget.unit), budget.left.into())));
    fields
}
