//! The policy file's `exclude` patterns, which hide stored offers as `mannerly exclude` does.

use std::collections::BTreeMap;

use mannerly_std::PolicyFile;
use mannerly_std::policy::url_matches;

use super::Admin;
use super::offers::Entry;
use crate::clock::now;

/// The patterns by site. Those of the whole policy stand under the empty name.
#[derive(Default, PartialEq)]
pub(super) struct PolicyExclusions(BTreeMap<String, Vec<String>>);

impl PolicyExclusions {
    pub fn of(policy: &PolicyFile) -> Self {
        Self(policy.exclusions(now()))
    }

    pub fn cover(&self, Entry { row, offer, .. }: &Entry) -> bool {
        let mut patterns = ["", &row.site].into_iter().filter_map(|site| self.0.get(site)).flatten();
        patterns.any(|pattern| offer.url.iter().chain([&row.page]).any(|url| url_matches(pattern, url)))
    }
}

impl Admin {
    /// Logs the offers that the patterns have hidden, or shown again, since they were last looked at.
    pub(super) fn log_policy_exclusions(&self) -> anyhow::Result<()> {
        let Some(present) = self.policy.as_ref().map(PolicyExclusions::of) else { return Ok(()) };
        let logged = self.database.logged_policy_exclusions()?;
        let former = PolicyExclusions(serde_json::from_str(logged.as_deref().unwrap_or("{}"))?);
        if present == former {
            return Ok(());
        }
        let (filter, mut changed, mut after) = (self.offer_filter()?, Vec::new(), Default::default());
        loop {
            let (site, key): &(String, String) = &after;
            let rows = self.database.offers_after(None, (site, key))?;
            let Some(last) = rows.last() else { break };
            after = (last.site.clone(), last.key.clone());
            for row in rows.into_iter().filter(|row| !row.is_delisted) {
                let entry = Entry::read(row)?;
                let is_hidden = present.cover(&entry);
                if is_hidden != former.cover(&entry) && (is_hidden || filter.why_withheld(&entry).is_none()) {
                    changed.push((entry.row.site, entry.row.key, is_hidden));
                }
            }
        }
        Ok(self.database.log_policy_exclusions(&serde_json::to_string(&present.0)?, &changed, now())?)
    }
}
