//! The page of one offer.

use askama::Template;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use mannerly_store::catalog::reports::PriceRow;
use serde::Deserialize;

use super::chart::PriceChart;
use super::deal;
use super::state::{Console, Shared};
use super::view::{Frame, Page, Problem, html, label, web_link};
use crate::admin::compare::{Compared, Identity, Rates, Terms};
use crate::admin::corrections::{Note, REMOVAL, SAME_AS};
use crate::admin::offers::{Entry, FACTS};
use crate::words;

/// What the page's forms hold.
#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Typed {
    pub country: String,
    pub currency: String,
    pub field: String,
    pub value: String,
    pub reason: String,
    /// Why the correction was refused.
    #[serde(skip)]
    pub complaint: Option<String>,
}

struct Corrected {
    field: String,
    value: String,
    shops_value: Option<String>,
    note: Note,
    holds: bool,
}

#[derive(Template)]
#[template(path = "console/offer.html")]
struct Offer {
    frame: Frame,
    entry: Entry,
    why_not_current: Option<&'static str>,
    is_weekly: bool,
    link: Option<String>,
    has_thumbnail: bool,
    facts: Vec<(String, String)>,
    corrected: Vec<Corrected>,
    chart: Option<PriceChart>,
    prices: Vec<PriceRow>,
    elsewhere: Vec<Compared>,
    terms: Terms,
    /// Why the comparison is not on the terms that were asked for.
    terms_complaint: Option<String>,
    typed: Typed,
}

impl Offer {
    fn correctable(&self) -> impl Iterator<Item = (&'static str, bool)> {
        let chosen = if self.typed.field.is_empty() { "price" } else { &self.typed.field };
        FACTS.iter().copied().chain([SAME_AS]).map(move |fact| (fact, fact == chosen))
    }

    fn corrected_fields(&self) -> String {
        let holding = self.corrected.iter().filter(|one| one.holds);
        holding.map(|one| label(&one.field)).collect::<Vec<_>>().join(", ")
    }
}

/// All that is known to set a compared offer apart.
fn particulars(one: &Compared) -> String {
    let offer = &one.entry.offer;
    let parts = [
        offer.availability.map(|_| deal::stock(offer)),
        offer.condition.map(|condition| deal::value("condition", &serde_json::json!(condition))),
        Some(
            offer
                .vat_included
                .map_or("VAT not stated", |is_included| if is_included { "with VAT" } else { "without VAT" })
                .into(),
        ),
        Some(one.shipping.map_or("shipping unknown".into(), |cost| {
            format!("shipping {}", deal::money(&cost, &offer.currency))
        })),
        Some(format!("matched by {}", label(Identity::of(&one.entry).name()).replace("gtin", "GTIN"))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

pub async fn one(
    State(console): Shared,
    headers: HeaderMap,
    Path(id): Path<String>,
    Query(typed): Query<Typed>,
) -> Page {
    console.work(move |console| page(console, &headers, &id, typed)).await
}

pub fn page(console: &Console, headers: &HeaderMap, id: &str, typed: Typed) -> Page {
    let (admin, filter) = (&console.admin, console.admin.offer_filter()?);
    let missing = || Problem::new(StatusCode::NOT_FOUND, "There is no such offer, or its site opted out.");
    crate::sales::apply(&admin.database)?;
    let entry = Entry::read(admin.database.offer_by_key(id)?.ok_or_else(missing)?)?;
    let (all, shops) = (serde_json::to_value(&entry.offer)?, serde_json::to_value(entry.uncorrected())?);
    let shown =
        FACTS.iter().filter(|fact| !all[**fact].is_null() && !["name", "price", "currency"].contains(fact));
    let shipping = entry
        .offer
        .shipping_to
        .iter()
        .map(|(country, cost)| (format!("shipping to {country}"), cost.to_string()));
    let corrected = entry.corrections.fields.iter().map(|(field, (value, note))| Corrected {
        field: field.clone(),
        value: deal::value(field, value),
        shops_value: shops.get(field).map(|value| deal::value(field, value)),
        note: note.clone(),
        holds: entry.holds(note),
    });
    let prices = admin.database.prices_of(&entry.row)?;
    let [country, currency] =
        [&typed.country, &typed.currency].map(|text| Some(text.trim()).filter(|text| !text.is_empty()));
    // The file is read each time, because the operator replaces it daily.
    let rates = console.rates.as_deref().map(Rates::load).transpose();
    let (terms, terms_complaint) = match rates.and_then(|rates| Terms::new(country, rates, currency)) {
        Ok(terms) => (terms, None),
        Err(error) => (Terms::new(None, None, None)?, Some(error.0)),
    };
    let mut elsewhere = filter.compare(&Identity::id(&entry), &terms)?;
    elsewhere.retain(|one| one.is_shops_best || one.entry.row.key == entry.row.key);
    html(&Offer {
        frame: console.frame("/offers", headers)?,
        why_not_current: filter.status(&entry).why_not_current(),
        is_weekly: admin.is_weekly(&entry),
        link: web_link(entry.offer.url.as_deref().unwrap_or(&entry.row.page)),
        has_thumbnail: admin.thumbnail(&entry)?.is_some(),
        facts: shown.map(|fact| (label(fact), deal::value(fact, &all[*fact]))).chain(shipping).collect(),
        corrected: corrected.collect(),
        chart: PriceChart::new(&prices, entry.row.seen_at),
        elsewhere,
        terms,
        terms_complaint,
        typed,
        prices,
        entry,
    })
}

/// The crawler encoded this picture itself, so it holds none of the shop's bytes.
pub async fn thumbnail(State(console): Shared, Path(id): Path<String>) -> Result<impl IntoResponse, Problem> {
    let jpeg = console.work(move |console| Ok(console.admin.thumbnail(&console.admin.entry(&id)?)?)).await?;
    let jpeg = jpeg.ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "This offer has no thumbnail."))?;
    Ok(([(header::CONTENT_TYPE, "image/jpeg")], jpeg))
}
