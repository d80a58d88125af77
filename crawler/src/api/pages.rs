//! One page of each list. A cursor names the last item given, so items that come or go move no other.

use std::ops::ControlFlow;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::admin::offers::Search;
use crate::admin::{Admin, changes, site_rows};
use crate::usage::{Usage, optional_site};

const USUAL_LIMIT: usize = 100;
const LARGEST_LIMIT: usize = 1000;

fn limit(asked: Option<usize>) -> Result<usize, Usage> {
    match asked.unwrap_or(USUAL_LIMIT) {
        0 => Err(Usage(format!("the limit must be from 1 to {LARGEST_LIMIT}"))),
        limit => Ok(limit.min(LARGEST_LIMIT)),
    }
}

/// `rows` hold their cursors, and one row more than the limit if another page follows.
fn page(mut rows: Vec<(String, Map<String, Value>)>, limit: usize) -> Value {
    let next = (rows.len() > limit).then(|| rows[limit - 1].0.clone());
    rows.truncate(limit);
    json!({"items": Vec::from_iter(rows.into_iter().map(|(_, fields)| fields)), "next": next})
}

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
pub struct Offers {
    #[serde(alias = "cursor")]
    after: String,
    limit: Option<usize>,
    site: Option<String>,
    #[serde(alias = "q")]
    search: String,
    all: bool,
}

pub fn offers(admin: &Admin, asked: Offers) -> anyhow::Result<Value> {
    let (site, limit) = (optional_site(asked.site.as_deref())?, limit(asked.limit)?);
    let after = asked.after.rsplit_once('~').or(asked.after.is_empty().then_some(("", "")));
    let after = after
        .ok_or_else(|| Usage(format!("{:?} is no cursor; pass the `next` of the last page", asked.after)))?;
    let search =
        Search { site: site.as_deref(), words: &asked.search, with_past: asked.all, after: Some(after) };
    let (filter, mut rows) = (admin.offer_filter()?, Vec::new());
    filter.visit(&search, |entry| {
        rows.push((format!("{}~{}", entry.row.site, entry.row.key), filter.fields(&entry)?));
        Ok(if rows.len() > limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok(page(rows, limit))
}

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
pub struct Sites {
    #[serde(alias = "cursor")]
    after: String,
    limit: Option<usize>,
}

pub fn sites(admin: &Admin, asked: Sites) -> anyhow::Result<Value> {
    let (mut statuses, limit) = (admin.statuses()?, limit(asked.limit)?);
    statuses.retain(|status| status.saved.site > asked.after);
    statuses.sort_by(|a, b| a.saved.site.cmp(&b.saved.site));
    statuses.truncate(limit + 1);
    let rows = statuses.iter().zip(admin.site_rows(&statuses)?).map(|(status, mut fields)| {
        let fields =
            site_rows::COLUMNS.iter().map(|&name| (name.to_owned(), fields.remove(name).unwrap_or_default()));
        (status.saved.site.clone(), fields.collect())
    });
    Ok(page(rows.collect(), limit))
}

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
pub struct Changes {
    #[serde(alias = "cursor")]
    after: String,
    limit: Option<usize>,
    site: Option<String>,
    since: Option<String>,
}

/// The log has no last page, so only an empty one lacks a `next`.
pub fn changes(admin: &Admin, asked: Changes) -> anyhow::Result<Value> {
    let (site, limit) = (optional_site(asked.site.as_deref())?, limit(asked.limit)?);
    let mut log = admin.changes(&asked.after, asked.since.as_deref().map_or(Ok(0), changes::since)?)?;
    let mut rows = Vec::new();
    while rows.len() < limit
        && let Some(page) = log.read(limit.max(USUAL_LIMIT).try_into()?)?
    {
        rows.extend(
            page.into_iter().filter(|shown| site.as_ref().is_none_or(|site| *site == shown.change.site)),
        );
    }
    rows.truncate(limit);
    let next = rows.last().map(|shown| shown.change.id.to_string());
    Ok(json!({"items": Vec::from_iter(rows.iter().map(changes::Shown::fields)), "next": next}))
}
