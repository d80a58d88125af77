//! The pages about sites: the list, one site, the review queue and the exclusions.

use askama::Template;
use axum::extract::{Query, State as Extract};
use mannerly_store::catalog::operator::{Correction, Exclusion, Message, MessageKind};
use mannerly_store::catalog::reports::Receipt;
use serde::Deserialize;

use super::chart::GapChart;
use super::state::Shared;
use super::view::{Frame, Page, html, label};
use crate::admin::review::{self, Evidence};
use crate::admin::standing::{self, Budget, SiteStatus, State};
use crate::output;
use crate::words;

const SITES_PER_PAGE: usize = 100;
const CASES_PER_PAGE: usize = 50;
const REQUESTS_SHOWN: u32 = 60;

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Filter {
    name: String,
    skip: usize,
}

#[derive(Template)]
#[template(path = "console/sites.html")]
struct Sites {
    frame: Frame,
    name: String,
    sites: Vec<SiteStatus>,
    next_skip: Option<usize>,
    total: usize,
    to_review: usize,
    paused: usize,
    opted_out: usize,
}

/// The budget that will run out first.
fn tightest(status: &SiteStatus) -> Option<&Budget> {
    let budgets = status.budgets.iter().filter(|_| status.state != State::OptedOut);
    budgets.min_by(|a, b| a.share_left().total_cmp(&b.share_left()))
}

fn next_visit(status: &SiteStatus) -> String {
    match (status.state, status.next_visit) {
        (State::Due | State::InRun, Some(_)) => "now".into(),
        (State::Held | State::Suspended, _) => "after review".into(),
        (State::OptedOut, _) => "never".into(),
        (_, at) => at.map_or("unknown".into(), words::relative),
    }
}

pub async fn list(Extract(console): Shared, Query(filter): Query<Filter>) -> Page {
    console
        .work(move |console| {
            let mut sites = console.admin.statuses()?;
            let to_review = review::holds(&sites).len() + console.admin.database.waiting_messages()?.len();
            sites.retain(|site| !site.is_chain());
            let count = |states: &[State]| sites.iter().filter(|site| states.contains(&site.state)).count();
            let (paused, opted_out) = (count(&[State::Paused, State::Stopped]), count(&[State::OptedOut]));
            let total = sites.len();

            let wanted = filter.name.trim().to_lowercase();
            let whole = mannerly_std::site_of(&wanted);
            sites
                .retain(|site| site.saved.site.contains(&wanted) || whole.as_ref() == Some(&site.saved.site));
            sites.sort_by_key(|site| site.state);
            let next_skip =
                Some(filter.skip.saturating_add(SITES_PER_PAGE)).filter(|next| *next < sites.len());
            let sites = sites.into_iter().skip(filter.skip).take(SITES_PER_PAGE).collect();
            let frame = console.frame("/")?;
            html(&Sites { frame, name: filter.name, sites, next_skip, total, to_review, paused, opted_out })
        })
        .await
}

#[derive(Template)]
#[template(path = "console/site.html")]
struct Site {
    frame: Frame,
    status: SiteStatus,
    evidence: Evidence,
    chart: Option<GapChart>,
    /// Newest first.
    receipts: Vec<Receipt>,
    exclusions: Vec<Exclusion>,
}

pub async fn one(Extract(console): Shared, Query(filter): Query<Filter>) -> Page {
    console
        .work(move |console| {
            let admin = &console.admin;
            let site = standing::site_or_chain(&filter.name)?;
            let status = admin.known_status(&site)?;
            let receipts = admin.database.latest_receipts(&site, REQUESTS_SHOWN)?;
            // A gap is the receiving site's, so requests to a CDN are not in the chart.
            let received: Vec<_> = receipts.iter().rev().filter(|receipt| receipt.site == site).collect();
            html(&Site {
                frame: console.frame("/")?,
                evidence: admin.evidence_of_stop(&status)?,
                chart: GapChart::new(&received, status.promised_gap),
                exclusions: admin.database.exclusions(Some(&site))?,
                status,
                receipts,
            })
        })
        .await
}

#[derive(Template)]
#[template(path = "console/review.html")]
struct Review<'a> {
    frame: Frame,
    cases: Vec<(&'a SiteStatus, Evidence)>,
    messages: Vec<Message>,
    not_shown: usize,
}

fn verdicts(message: &Message) -> (&'static str, &'static str) {
    match message.kind {
        MessageKind::OptOut => ("Confirm the opt-out", "Dismiss and resume"),
        MessageKind::Correction => ("Mark as dealt with", "Dismiss"),
        MessageKind::Feed => ("Use this feed", "Dismiss"),
    }
}

fn diff_class(line: &str) -> &'static str {
    match line.as_bytes() {
        [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] | [b'@', ..] => "muted",
        [b'+', ..] => "added",
        [b'-', ..] => "removed",
        _ => "",
    }
}

pub async fn review(Extract(console): Shared) -> Page {
    console
        .work(|console| {
            let statuses = console.admin.statuses()?;
            let holds = review::holds(&statuses);
            let mut messages = console.admin.database.waiting_messages()?;
            let not_shown =
                holds.len().saturating_sub(CASES_PER_PAGE) + messages.len().saturating_sub(CASES_PER_PAGE);
            messages.truncate(CASES_PER_PAGE);
            let mut cases = Vec::new();
            for status in holds.into_iter().take(CASES_PER_PAGE) {
                cases.push((status, console.admin.evidence_of_stop(status)?));
            }
            html(&Review { frame: console.frame("/review")?, cases, messages, not_shown })
        })
        .await
}

#[derive(Template)]
#[template(path = "console/exclusions.html")]
struct Exclusions {
    frame: Frame,
    opt_outs: Vec<(String, u64)>,
    exclusions: Vec<Exclusion>,
    corrections: Vec<Correction>,
}

/// A correction's facts in words.
fn changes(facts: &str) -> String {
    let facts: serde_json::Map<_, _> = serde_json::from_str(facts).unwrap_or_default();
    let change = |(fact, value): (&String, &serde_json::Value)| {
        format!("{}: {}", label(fact), if value.is_null() { "unknown".into() } else { output::text(value) })
    };
    facts.iter().map(change).collect::<Vec<_>>().join(", ")
}

pub async fn exclusions(Extract(console): Shared) -> Page {
    console
        .work(|console| {
            let database = &console.admin.database;
            let rows = database.site_rows()?.into_iter();
            let mut opt_outs: Vec<_> = rows.filter_map(|row| Some((row.site, row.opted_out_at?))).collect();
            opt_outs.sort();
            let (exclusions, corrections) = (database.exclusions(None)?, database.corrections()?);
            html(&Exclusions { frame: console.frame("/exclusions")?, opt_outs, exclusions, corrections })
        })
        .await
}
