//! The pages about what is left out: opt-outs, exclusions and corrections, and erasing a site.

use askama::Template;
use axum::extract::{Query, State};
use axum::http::HeaderMap;
use mannerly_store::catalog::operator::{Correction, Erased, Exclusion};
use serde::Deserialize;

use super::state::Shared;
use super::view::{Frame, Page, html, label};
use crate::{output, usage, words};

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

pub async fn list(State(console): Shared, headers: HeaderMap) -> Page {
    console
        .work(move |console| {
            let database = &console.admin.database;
            let rows = database.site_rows()?.into_iter();
            let mut opt_outs: Vec<_> = rows.filter_map(|row| Some((row.site, row.opted_out_at?))).collect();
            opt_outs.sort();
            let (exclusions, corrections) = (database.exclusions(None)?, database.corrections()?);
            let frame = console.frame("/exclusions", &headers)?;
            html(&Exclusions { frame, opt_outs, exclusions, corrections })
        })
        .await
}

#[derive(Deserialize)]
pub struct Choice {
    name: String,
}

#[derive(Template)]
#[template(path = "console/erase.html")]
struct Erasure {
    frame: Frame,
    site: String,
    stored: Erased,
}

pub async fn confirm_erasure(
    State(console): Shared,
    headers: HeaderMap,
    Query(choice): Query<Choice>,
) -> Page {
    console
        .work(move |console| {
            let site = usage::site(&choice.name)?;
            let stored = console.admin.database.erasable(&site)?;
            html(&Erasure { frame: console.frame("/", &headers)?, site, stored })
        })
        .await
}
