//! The feeds that shop owners offer. The crawl's own plan and gate say whether one would be used.

use mannerly_core::{Decision, Denial, Gate, Kind, Now, Request, Url};
use mannerly_std::HashStore;
use mannerly_std::policy::{PolicyFile, SiteEntry};
use mannerly_store::catalog::operator::ExclusionKind;
use mannerly_store::catalog::reports::{FeedFailure, SiteRow};
use mannerly_store::catalog::sites::SiteFacts;

use super::{Admin, Conflict, Report};
use crate::clock::now;
use crate::crawl::Plan;
use crate::words;

/// The feeds that a site's next run would read.
fn in_use(policy: &PolicyFile, site: &str, facts: &SiteFacts) -> Vec<String> {
    let mut unlisted = SiteEntry::default();
    site.clone_into(&mut unlisted.name);
    Plan::new(policy, policy.site(site).unwrap_or(&unlisted), facts).feeds
}

impl Admin {
    /// The feed that a site is read from, as far as that is known.
    pub(super) fn feed_of(&self, row: &SiteRow) -> Option<String> {
        let (given_feed, found_feed) = (row.given_feed.clone(), row.found_feed.clone());
        let Some(policy) = &self.policy else { return given_feed.or(found_feed) };
        in_use(policy, &row.site, &SiteFacts { given_feed, found_feed, ..SiteFacts::default() })
            .into_iter()
            .next()
    }

    /// What went wrong when the site's accepted feed was last visited.
    pub(super) fn feed_problem(&self, row: &SiteRow) -> anyhow::Result<Option<String>> {
        let Some(feed) = row.given_feed.as_ref().filter(|_| self.feed_of(row) == row.given_feed) else {
            return Ok(None);
        };
        let what = |failure| match failure {
            FeedFailure::Barred => "is disallowed by robots.txt, the policy or an exclusion".to_owned(),
            FeedFailure::Unreadable => "could not be read as a feed".into(),
            FeedFailure::Request(receipt) => match receipt.status {
                Some(status @ 300..) => format!("answered HTTP {status}"),
                _ => "gave no usable answer".into(),
            },
        };
        let failure = self.database.feed_failure(&row.site, feed)?.map(what);
        let job = self
            .policy
            .as_ref()
            .map(|policy| policy.site(&row.site).map_or(policy.job(), |site| policy.job_of(site)));
        let effect =
            if job.is_some_and(|job| !job.fallback) { ", so its offers are not renewed" } else { "" };
        Ok(failure.map(|what| format!("its accepted feed {what}{effect}")))
    }

    /// Why no run would request this feed if it were the site's accepted one.
    pub fn feed_obstacle(&self, site: &str, feed: &str) -> anyhow::Result<Option<String>> {
        let Some(policy) = &self.policy else { return Ok(None) };
        let facts = SiteFacts { given_feed: Some(feed.to_owned()), ..self.database.site_facts(site)? };
        let feeds = in_use(policy, site, &facts);
        Ok(match feeds.first() {
            None => Some("the policy reads no feeds: its scope.kinds does not include \"feed\"".into()),
            Some(other) if !feeds.iter().any(|used| used == feed) => {
                Some(format!("the policy gives this site the feed {other}, which comes first"))
            }
            Some(_) => self.denial(policy, site, feed)?.map(|denial| format!("its address is {denial}")),
        })
    }

    /// What a scratch gate has against the address itself, whatever the hour and the site's standing.
    fn denial(&self, policy: &PolicyFile, site: &str, feed: &str) -> anyhow::Result<Option<Denial>> {
        let Some((url, target)) = Url::parse(feed).zip(mannerly_std::site_of(feed)) else {
            return Ok(Some(Denial::BadUrl));
        };
        let clock = Now::new(now()).with_wall(now());
        let mut gate = Gate::new(clock, policy.policy().clone(), HashStore::new())?;
        for name in [site, &target] {
            let mut terms = policy.terms(name, now());
            terms.chain.clear();
            let paths = self.database.exclusions(Some(name))?.into_iter();
            terms.excluded.extend(
                paths.filter(|one| one.kind == ExclusionKind::Path).map(|one| format!("\n{}", one.value)),
            );
            gate.admit(clock, name, None, &terms.as_terms())?;
        }
        Ok(match gate.ask(clock, &Request::new(&target, url).owner(site).kind(Kind::Feed)) {
            Decision::Deny(denial) => Some(denial),
            _ => None,
        })
    }

    /// What accepting this feed will do, or an error if no run would request it.
    pub(super) fn forecast_feed(&self, site: &str, feed: &str) -> anyhow::Result<Report> {
        if let Some(obstacle) = self.feed_obstacle(site, feed)? {
            return Err(Conflict(format!("the feed was not accepted, because {obstacle}")).into());
        }
        let (name, stored) = (words::site(site), Report::new("The feed is stored."));
        let Some(policy) = &self.policy else {
            return Ok(
                stored.warn(Some("Without the policy, it is unknown whether a run will use it.".into()))
            );
        };
        if !self.visits(site)? {
            let unused = format!(
                "It is not used, because we do not visit {name}. Add the site to the policy to use it."
            );
            return Ok(stored.warn(Some(unused)));
        }
        let facts = self.database.site_facts(site)?;
        let after = in_use(policy, site, &SiteFacts { given_feed: Some(feed.to_owned()), ..facts.clone() });
        let replaced = in_use(policy, site, &facts).into_iter().find(|old| !after.contains(old));
        let instead = replaced.map(|old| format!(", in place of {old}")).unwrap_or_default();
        Ok(self.with_outlook(format!("The next run of {name} will request the feed{instead}."), site))
    }

    /// Forgets the site's accepted feed. `seen` is the one that the operator was shown.
    pub fn drop_feed(&self, site: &str, seen: Option<&str>) -> anyhow::Result<Report> {
        let (name, mut row) = (words::site(site), self.database.site_row(site)?);
        let Some(feed) = row.given_feed.take() else {
            let advice = "to remove a feed that the policy gives, edit that file";
            return Err(Conflict(format!("{name} has no accepted feed; {advice}")).into());
        };
        if seen.is_some_and(|seen| seen != feed) {
            return Err(Conflict(format!("nothing was changed, because {name} has another feed now")).into());
        }
        let other = self.feed_of(&row);
        self.database.drop_feed(site, other.is_none(), now())?;
        let next = match other {
            Some(other) => format!("The next run reads {other}."),
            None => "Its offers are delisted, and the next run reads the site as it did before.".into(),
        };
        Ok(self.with_outlook(format!("Dropped the feed {feed} of {name}. {next}"), site))
    }
}
