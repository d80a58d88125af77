//! The pages about what is left out: opt-outs, exclusions and corrections, and erasing a site.

use askama::Template;
use axum::extract::{Query, State};
use axum::http::HeaderMap;
use mannerly_store::Database;
use mannerly_store::catalog::operator::{Erased, Exclusion};
use serde::Deserialize;

use super::deal;
use super::state::Shared;
use super::view::{Frame, Page, html, label};
use crate::admin::corrections::{Corrections, Note, REMOVAL};
use crate::admin::offers::Entry;
use crate::{usage, words};

#[derive(Template)]
#[template(path = "console/exclusions.html")]
struct Exclusions {
    frame: Frame,
    opt_outs: Vec<(String, u64)>,
    /// Each with the name of the product that it hides.
    exclusions: Vec<(Exclusion, Option<String>)>,
    corrections: Vec<Corrected>,
}

/// One corrected field of an offer, or its removal.
struct Corrected {
    site: String,
    id: String,
    name: String,
    field: String,
    change: String,
    note: Note,
}

fn corrections(database: &Database) -> anyhow::Result<Vec<Corrected>> {
    let mut rows = Vec::new();
    for stored in database.corrections()? {
        let entry = database.offer(&stored.site, &stored.key)?.map(Entry::read).transpose()?;
        let name =
            entry.as_ref().map_or("An offer that is no longer stored", |entry| deal::name(&entry.offer));
        let Corrections { fields, removal } = Corrections::read(Some(&stored))?;
        let fields = fields.into_iter().map(|(field, (value, note))| {
            let has_ended = entry.as_ref().is_some_and(|entry| !entry.holds(&note));
            let ending = if has_ended { " (ended with its week)" } else { "" };
            (format!("{}: {}{ending}", label(&field), deal::value(&field, &value)), field, note)
        });
        for (change, field, note) in
            removal.map(|note| ("removed".into(), REMOVAL.into(), note)).into_iter().chain(fields)
        {
            rows.push(Corrected {
                site: stored.site.clone(),
                id: stored.key.clone(),
                name: name.into(),
                field,
                change,
                note,
            });
        }
    }
    Ok(rows)
}

pub async fn list(State(console): Shared, headers: HeaderMap) -> Page {
    console
        .work(move |console| {
            let database = &console.admin.database;
            let rows = database.site_rows()?.into_iter();
            let mut opt_outs: Vec<_> = rows.filter_map(|row| Some((row.site, row.opted_out_at?))).collect();
            opt_outs.sort();
            let (exclusions, corrections) = (console.admin.named_exclusions()?, corrections(database)?);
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
