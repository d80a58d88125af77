//! The review queue, and the messages that have left it.

use askama::Template;
use axum::extract::{Query, State};
use axum::http::HeaderMap;
use mannerly_store::catalog::operator::{Message, MessageKind};
use serde::Deserialize;

use super::state::Shared;
use super::view::{Frame, Page, Paging, html, is_site_wanted};
use crate::admin::Admin;
use crate::admin::review::{self, Difference, Evidence};
use crate::admin::standing::SiteStatus;
use crate::words;

const PER_PAGE: usize = 50;

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Filter {
    q: String,
    skip: usize,
}

impl Filter {
    fn picks(&self, message: &Message) -> bool {
        let wanted = self.q.trim().to_lowercase();
        let mut texts = message.url.iter().chain([&message.text]);
        wanted == message.id.to_string()
            || is_site_wanted(&message.site, &wanted)
            || texts.any(|text| text.to_lowercase().contains(&wanted))
    }
}

/// A waiting message, with what the operator should know before accepting it.
pub struct Waiting {
    pub message: Message,
    pub warning: Option<String>,
    /// False for a feed that no run would request.
    pub can_be_accepted: bool,
    pub differences: Vec<Difference>,
}

impl Waiting {
    pub fn new(admin: &Admin, message: Message) -> anyhow::Result<Self> {
        let feed = message.url.as_deref().filter(|_| message.kind == MessageKind::Feed);
        let obstacle = feed.map(|feed| admin.feed_obstacle(&message.site, feed)).transpose()?.flatten();
        let warning = match &obstacle {
            Some(obstacle) => Some(format!("This feed cannot be used, because {obstacle}.")),
            None if admin.visits(&message.site)? => None,
            None => Some("We do not visit this site, so its name may be misspelt.".into()),
        };
        Ok(Self {
            differences: admin.differences(&message)?,
            message,
            warning,
            can_be_accepted: obstacle.is_none(),
        })
    }

    /// The words on the buttons that accept and dismiss it.
    pub fn verdicts(&self) -> (&'static str, &'static str) {
        match self.message.kind {
            MessageKind::OptOut => ("Confirm the opt-out", "Dismiss the request"),
            MessageKind::Correction => ("Mark as dealt with", "Dismiss"),
            MessageKind::Feed => ("Use this feed", "Dismiss"),
            MessageKind::Data => ("Publish the changes", "Keep the earlier offers"),
        }
    }
}

pub fn diff_class(line: &str) -> &'static str {
    match line.as_bytes() {
        [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] | [b'@', ..] => "muted",
        [b'+', ..] => "added",
        [b'-', ..] => "removed",
        _ => "",
    }
}

#[derive(Template)]
#[template(path = "console/review.html")]
struct Queue<'a> {
    frame: Frame,
    q: String,
    cases: Vec<(&'a SiteStatus, Evidence)>,
    messages: Vec<Waiting>,
    /// The messages and holds on all pages.
    totals: (u64, u64),
    paging: Paging,
}

pub async fn waiting(State(console): Shared, headers: HeaderMap, Query(filter): Query<Filter>) -> Page {
    console
        .work(move |console| {
            let admin = &console.admin;
            let statuses = admin.statuses()?;
            let (mut holds, mut messages) = (review::holds(&statuses), admin.database.waiting_messages()?);
            holds.retain(|status| is_site_wanted(&status.saved.site, &filter.q));
            messages.retain(|message| filter.picks(message));
            let totals = (messages.len() as u64, holds.len() as u64);
            let paging = Paging::new(filter.skip, PER_PAGE, holds.len().max(messages.len()));
            let holds = holds.into_iter().skip(paging.skip).take(PER_PAGE);
            let cases = holds.map(|status| anyhow::Ok((status, admin.evidence_of_stop(status)?)));
            let messages = messages.into_iter().skip(paging.skip).take(PER_PAGE);
            html(&Queue {
                cases: cases.collect::<Result<_, _>>()?,
                messages: messages.map(|message| Waiting::new(admin, message)).collect::<Result<_, _>>()?,
                frame: console.frame("/review", &headers)?,
                q: filter.q,
                totals,
                paging,
            })
        })
        .await
}

#[derive(Template)]
#[template(path = "console/answered.html")]
struct Answered {
    frame: Frame,
    q: String,
    messages: Vec<(Message, bool)>,
    paging: Paging,
}

pub async fn answered(State(console): Shared, headers: HeaderMap, Query(filter): Query<Filter>) -> Page {
    console
        .work(move |console| {
            let enough = filter.skip.saturating_add(PER_PAGE + 1);
            let messages = console.admin.answered(|message| filter.picks(message), enough)?;
            let paging = Paging::new(filter.skip, PER_PAGE, messages.len());
            let messages = messages.into_iter().skip(paging.skip).take(PER_PAGE).collect();
            html(&Answered { frame: console.frame("/review", &headers)?, q: filter.q, messages, paging })
        })
        .await
}
