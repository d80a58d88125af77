//! The pages about offers: the search, one offer, and the response behind a price.

use std::io::Read;
use std::ops::ControlFlow;

use askama::Template;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use mannerly_store::catalog::reports::{PriceRow, Receipt, ResponseRow};
use serde::Deserialize;

use super::chart::PriceChart;
use super::state::Shared;
use super::view::{Frame, Page, Problem, html, label, web_link};
use crate::admin::bodies;
use crate::admin::offers::{Entry, FACTS, Search, padded_gtin};
use crate::words;
use crate::{output, usage};

const OFFERS_PER_PAGE: usize = 50;
const BODY_SHOWN: u64 = 256 << 10;

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Filter {
    q: String,
    site: String,
    after_site: String,
    after: String,
}

#[derive(Template)]
#[template(path = "console/offers.html")]
struct Offers {
    frame: Frame,
    filter: Filter,
    entries: Vec<Entry>,
    has_more: bool,
}

fn name(entry: &Entry) -> &str {
    entry.offer.name.as_deref().unwrap_or("Unnamed offer")
}

fn price(entry: &Entry) -> String {
    let offer = &entry.offer;
    match offer.price {
        Some(price) => format!("{price} {}", offer.currency.as_deref().unwrap_or_default()),
        None => {
            offer.multi_buy.clone().or(offer.percent_off.map(|off| format!("{off}% off"))).unwrap_or_default()
        }
    }
}

fn availability(entry: &Entry) -> String {
    entry.offer.availability.map_or("–".into(), |stock| label(&output::text(&serde_json::json!(stock))))
}

pub async fn search(State(console): Shared, headers: HeaderMap, Query(filter): Query<Filter>) -> Page {
    console
        .work(move |console| {
            let site = usage::optional_site(Some(filter.site.trim()).filter(|site| !site.is_empty()))?;
            let after = (filter.after_site.as_str(), filter.after.as_str());
            let search = Search { site: site.as_deref(), words: &filter.q, after, with_past: false };
            let mut entries = Vec::new();
            console.admin.offer_filter()?.visit(&search, |entry| {
                entries.push(entry);
                Ok(if entries.len() > OFFERS_PER_PAGE {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                })
            })?;
            let has_more = entries.len() > OFFERS_PER_PAGE;
            entries.truncate(OFFERS_PER_PAGE);
            let filter = Filter { site: site.as_deref().map(words::site).unwrap_or_default(), ..filter };
            html(&Offers { frame: console.frame("/offers", &headers)?, filter, entries, has_more })
        })
        .await
}

#[derive(Template)]
#[template(path = "console/offer.html")]
struct Offer {
    frame: Frame,
    entry: Entry,
    why_not_current: Option<&'static str>,
    link: Option<String>,
    has_thumbnail: bool,
    facts: Vec<(String, String)>,
    chart: Option<PriceChart>,
    prices: Vec<PriceRow>,
    elsewhere: Vec<(Option<usize>, Entry)>,
}

pub async fn one(State(console): Shared, headers: HeaderMap, Path(id): Path<String>) -> Page {
    console
        .work(move |console| {
            let (admin, offer_filter) = (&console.admin, console.admin.offer_filter()?);
            let missing =
                || Problem::new(StatusCode::NOT_FOUND, "There is no such offer, or its site opted out.");
            crate::sales::apply(&admin.database)?;
            let entry = Entry::read(admin.database.offer_by_key(&id)?.ok_or_else(missing)?)?;
            let all = serde_json::to_value(&entry.offer)?;
            let shown = FACTS
                .iter()
                .filter(|fact| !all[**fact].is_null() && !["name", "price", "currency"].contains(fact));
            let prices = admin.database.prices_of(&entry.row)?;
            let gtin = entry.offer.gtin.as_deref().and_then(padded_gtin);
            html(&Offer {
                frame: console.frame("/offers", &headers)?,
                why_not_current: offer_filter.why_not_current(&entry),
                link: web_link(entry.offer.url.as_deref().unwrap_or(&entry.row.page)),
                has_thumbnail: admin.thumbnail(&entry)?.is_some(),
                facts: shown.map(|fact| (label(fact), output::text(&all[*fact]).into_owned())).collect(),
                chart: PriceChart::new(&prices, entry.row.seen_at),
                elsewhere: gtin.map(|gtin| offer_filter.compare(&gtin)).transpose()?.unwrap_or_default(),
                prices,
                entry,
            })
        })
        .await
}

/// The crawler encoded this picture itself, so it holds none of the shop's bytes.
pub async fn thumbnail(State(console): Shared, Path(id): Path<String>) -> Result<impl IntoResponse, Problem> {
    let jpeg = console.work(move |console| Ok(console.admin.thumbnail(&console.admin.entry(&id)?)?)).await?;
    let jpeg = jpeg.ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "This offer has no thumbnail."))?;
    Ok(([(header::CONTENT_TYPE, "image/jpeg")], jpeg))
}

#[derive(Template)]
#[template(path = "console/evidence.html")]
struct Evidence {
    frame: Frame,
    receipt: Receipt,
    stored: Option<Stored>,
}

/// A response as text. Its bytes are never served, so a shop's page cannot run in the console.
struct Stored {
    response: ResponseRow,
    /// `None` for a PDF or other bytes that are not text.
    text: Option<String>,
    length: u64,
}

pub async fn evidence(State(console): Shared, headers: HeaderMap, Path(number): Path<u64>) -> Page {
    console
        .work(move |console| {
            let database = &console.admin.database;
            let missing = || Problem::new(StatusCode::NOT_FOUND, "There is no such receipt.");
            let receipt = database.receipt_by_id(number)?.ok_or_else(missing)?;
            let mut stored = None;
            if let Some(response) = database.response_by_receipt(number)? {
                let (body, length) = bodies::verified(database, &response)?;
                let mut start = Vec::new();
                body.take(BODY_SHOWN).read_to_end(&mut start)?;
                let is_text = !start.contains(&0) && !start.starts_with(b"%PDF");
                let text = is_text.then(|| String::from_utf8_lossy(&start).into_owned());
                stored = Some(Stored { response, text, length });
            }
            html(&Evidence { frame: console.frame("/offers", &headers)?, receipt, stored })
        })
        .await
}
