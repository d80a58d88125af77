//! The list of sites, and one site's page.

use askama::Template;
use axum::extract::{Query, State as Extract};
use axum::http::HeaderMap;
use mannerly_store::catalog::operator::{Exclusion, MessageKind};
use mannerly_store::catalog::reports::{Receipt, Spent};
use serde::Deserialize;

use super::chart::GapChart;
use super::review::{Waiting, diff_class};
use super::state::Shared;
use super::view::{Frame, Page, Paging, html, is_site_wanted, label};
use crate::admin::review::{self, Evidence};
use crate::admin::standing::{self, Budget, SiteStatus, State};
use crate::words;

const SITES_PER_PAGE: usize = 100;
const REQUESTS_SHOWN: u32 = 60;
/// The seconds between two loads of a page: while a run is under way, and while one may begin.
const REFRESH_IN_RUN: u32 = 5;
const REFRESH_AT_REST: u32 = 30;

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Filter {
    name: String,
    skip: usize,
    /// The page does not refresh.
    still: bool,
}

impl Filter {
    fn frame(&self, frame: Frame, sites: &[SiteStatus]) -> Frame {
        // A notice needs time to be read.
        let is_live = frame.notice.is_none() && sites.iter().any(|site| site.state == State::InRun);
        let seconds = if is_live { REFRESH_IN_RUN } else { REFRESH_AT_REST };
        Frame { refresh: (!self.still).then_some(seconds), ..frame }
    }
}

#[derive(Template)]
#[template(path = "console/sites.html")]
struct Sites {
    frame: Frame,
    name: String,
    sites: Vec<SiteStatus>,
    paging: Paging,
    total: usize,
    to_review: usize,
    failing: usize,
    paused: usize,
    opted_out: usize,
}

/// The budget that will run out first.
fn tightest(status: &SiteStatus) -> Option<&Budget> {
    let budgets = status.budgets.iter().filter(|_| status.state != State::OptedOut);
    budgets.min_by(|a, b| a.share_left().total_cmp(&b.share_left()))
}

/// The next visit in words, and its date if it lies ahead.
fn next_visit(status: &SiteStatus) -> (String, Option<String>) {
    match (status.state, status.next_visit) {
        (State::Due | State::InRun, Some(_)) => ("now".into(), None),
        (State::Held | State::Suspended, _) => ("after review".into(), None),
        (State::OptedOut, _) => ("never".into(), None),
        (_, at) => (at.map_or("unknown".into(), words::relative), at.map(words::date)),
    }
}

pub async fn list(Extract(console): Shared, headers: HeaderMap, Query(filter): Query<Filter>) -> Page {
    console
        .work(move |console| {
            let mut sites = console.admin.statuses()?;
            let to_review = review::holds(&sites).len() + console.admin.database.waiting_messages()?.len();
            sites.retain(|site| !site.is_chain());
            let count = |states: &[State]| sites.iter().filter(|site| states.contains(&site.state)).count();
            let (paused, opted_out) = (count(&[State::Paused, State::Stopped]), count(&[State::OptedOut]));
            let (total, failing) = (sites.len(), sites.iter().filter(|site| site.problem.is_some()).count());

            sites.retain(|site| is_site_wanted(&site.saved.site, &filter.name));
            sites.sort_by_key(|site| if site.problem.is_some() { State::Stopped } else { site.state });
            let paging = Paging::new(filter.skip, SITES_PER_PAGE, sites.len());
            let sites: Vec<_> = sites.into_iter().skip(paging.skip).take(SITES_PER_PAGE).collect();
            let frame = filter.frame(console.frame("/", &headers)?, &sites);
            html(&Sites {
                frame,
                name: filter.name,
                sites,
                paging,
                total,
                to_review,
                failing,
                paused,
                opted_out,
            })
        })
        .await
}

#[derive(Template)]
#[template(path = "console/site.html")]
struct Site {
    frame: Frame,
    status: SiteStatus,
    evidence: Evidence,
    /// The waiting requests to opt it out.
    requests: Vec<Waiting>,
    /// The feed that the operator accepted, and why no run requests it.
    feed: Option<(String, Option<String>)>,
    chart: Option<GapChart>,
    /// By the current or last run.
    spent: Spent,
    /// Newest first.
    receipts: Vec<Receipt>,
    exclusions: Vec<Exclusion>,
}

impl Site {
    fn spent_of(&self, budget: &Budget) -> String {
        budget.figure(match budget.unit {
            "requests" => self.spent.requests,
            "pages" => self.spent.pages,
            _ => self.spent.bytes,
        })
    }
}

pub async fn one(Extract(console): Shared, headers: HeaderMap, Query(filter): Query<Filter>) -> Page {
    console
        .work(move |console| {
            let admin = &console.admin;
            let site = standing::site_or_chain(&filter.name)?;
            let status = admin.known_status(&site)?;
            let receipts = admin.database.latest_receipts(&site, REQUESTS_SHOWN)?;
            // A gap is the receiving site's, so requests to a CDN are not in the chart.
            let received: Vec<_> = receipts.iter().rev().filter(|receipt| receipt.site == site).collect();
            let messages = admin.database.waiting_messages()?.into_iter();
            let requests = messages.filter(|message| {
                message.site == site && matches!(message.kind, MessageKind::OptOut | MessageKind::Data)
            });
            let feed = status.saved.given_feed.clone();
            html(&Site {
                feed: feed
                    .map(|feed| admin.feed_obstacle(&site, &feed).map(|why| (feed, why)))
                    .transpose()?,
                evidence: admin.evidence_of_stop(&status)?,
                requests: requests.map(|message| Waiting::new(admin, message)).collect::<Result<_, _>>()?,
                spent: admin
                    .database
                    .spent_in_run(&site, receipts.first().map_or(0, |receipt| receipt.run))?,
                chart: GapChart::new(&received, status.promised_gap, status.gap),
                exclusions: admin.database.exclusions(Some(&site))?,
                frame: filter.frame(console.frame("/", &headers)?, std::slice::from_ref(&status)),
                status,
                receipts,
            })
        })
        .await
}
