//! What follows when a page gives no response.

use anyhow::Result;
use mannerly_core::fetch::{Consequence, Importance};
use mannerly_core::{Cause, Delay, Denial};
use mannerly_std::Error;
use mannerly_store::catalog::frontier::{Page, Role};
use mannerly_store::catalog::misses::Miss;
use url::Url;

use super::requests::split_origin;
use super::{Move, SiteRun};
use crate::crawl::frontier::Stage;
use crate::crawl::link_filter::is_on_site;
use crate::crawl::progress::SiteProgress;

impl SiteRun<'_> {
    /// Sorts out what concerns one address from what concerns the whole run.
    pub(super) fn refused(
        &mut self,
        page: Page,
        error: Error,
        progress: &mut SiteProgress<'_>,
    ) -> Result<Option<Move>> {
        let consequence = self.consequence(&error, self.importance(&page));
        // A place without a feed may answer with any client error.
        let is_wrong_place = page.role == Role::Probe
            && matches!(error, Error::Failed { status: Some(200..=400 | 405..=428), .. });
        if !is_wrong_place && matches!(error, Error::Denied(Denial::Robots) | Error::Failed { .. }) {
            self.first_refusal.get_or_insert_with(|| format!("{}: {error}", page.url));
        }
        let miss = match (consequence, &error) {
            (_, Error::Denied(Denial::ProbeBudget)) if self.may_read_pages() => Miss::Barred,
            (Consequence::BudgetSpent | Consequence::PagesSpent, Error::Denied(denial)) => {
                self.spent = Some(*denial);
                if consequence == Consequence::PagesSpent {
                    return self.frontier.enter(Stage::Images).map(|()| None);
                }
                self.frontier.save()?;
                return self.finish().map(Some);
            }
            (_, Error::Denied(Denial::Robots)) if self.has_led_to_closed_origin(&page) => {
                return self.hide().map(Some);
            }
            (Consequence::Barred, _) => {
                if matches!(error, Error::Denied(Denial::KindNotPermitted)) {
                    self.note_missing_feed(&page)?;
                }
                if has_just_moved(&page) { Miss::Moved } else { Miss::Barred }
            }
            (Consequence::TooSoon, _) if has_just_moved(&page) || self.is_second_name(&page)? => Miss::Moved,
            (Consequence::TooSoon, _) => Miss::TooSoon,
            (Consequence::Failed, Error::Failed { status, .. }) => {
                self.heard_not_found |= is_wrong_place && *status >= Some(400);
                if !is_wrong_place {
                    self.probe_failed = true;
                    progress.problem(&page.url, &error);
                }
                return self.frontier.miss(page, Miss::Failed).map(|()| None);
            }
            (Consequence::Failed, _) => Miss::Failed,
            (Consequence::Postponed, _) => Miss::Postponed,
            (_, Error::Failed { cause: Cause::Cancelled, .. }) => {
                return Ok(Some(Move::Break(Error::Stopped)));
            }
            _ => return Ok(Some(self.cut_short(error))),
        };
        // A probe that is sent on to a page has its answer: there is no feed.
        let is_turned_away = matches!(error, Error::Denied(Denial::KindNotPermitted));
        self.probe_failed |= page.role == Role::Probe && !is_turned_away;
        match error {
            _ if page.role == Role::Probe && is_turned_away => {}
            Error::NotYet { why: why @ Delay::Unreachable, .. } => progress.skipped(why),
            Error::NotYet { why, .. } => progress.skipped(format_args!("on another site: {why}")),
            _ => progress.skipped(error),
        }
        self.frontier.skip(page, miss);
        Ok(None)
    }

    /// Ends the run, or leaves it open to be resumed, after an error that it cannot do without.
    pub(super) fn cut_short(&self, error: Error) -> Move {
        match self.consequence(&error, Importance::Essential) {
            Consequence::EndRun => Move::End(Some(error.to_string())),
            _ => Move::Break(error),
        }
    }

    fn consequence(&self, error: &Error, importance: Importance) -> Consequence {
        self.keeper().consequence((self.at.site, self.at.run), error, importance)
    }

    fn importance(&self, page: &Page) -> Importance {
        let origin = Url::parse(page.address()).map(|url| url.origin()).ok();
        let is_only_origin = self.plan.starts.iter().all(|start| Some(start.origin()) == origin);
        let is_only_start = page.role == Role::Start && self.plan.starts.len() == 1;
        if is_only_origin || is_only_start || page.role == Role::Feed {
            Importance::Essential
        } else if !is_on_site(page.address(), self.at.site) {
            Importance::OtherSite
        } else if self.keeper().robots_file(page.address()).is_some() {
            Importance::Answered
        } else {
            Importance::SameSite
        }
    }

    /// Whether the page redirects to what this run has read under another name.
    fn is_second_name(&self, page: &Page) -> Result<bool> {
        let (database, target) = (&self.crawl.database, page.address());
        Ok(match page.role {
            _ if target == page.url => false,
            Role::Sitemap => database.has_sitemap_from(self.at, target)?,
            Role::Start | Role::Lead => database.role_in_run(self.at, target)?.is_some(),
            _ => false,
        })
    }

    /// Whether the front page redirects to a host, such as `www`, whose robots.txt disallows everything.
    fn has_led_to_closed_origin(&self, page: &Page) -> bool {
        self.crawl.policy().job().hide_when_closed
            && page.role == Role::Start
            && self.plan.starts.len() == 1
            && self.keeper().is_closed(page.address())
    }
}

/// Whether a page redirects to somewhere else than its last body came from, as a product does that is gone.
fn has_just_moved(page: &Page) -> bool {
    let path = |url| split_origin(url).1.trim_end_matches('/');
    matches!(page.role, Role::Start | Role::Listed | Role::Linked | Role::Lead)
        && [Some(&page.url), page.source.as_ref()]
            .into_iter()
            .flatten()
            .all(|url| path(url) != path(page.address()))
}
