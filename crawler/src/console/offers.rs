//! The list of offers, with its search.

use std::cmp::Ordering;
use std::ops::ControlFlow;

use askama::Template;
use axum::extract::{Query, State};
use axum::http::HeaderMap;
use serde::Deserialize;
use url::form_urlencoded::Serializer;

use super::deal;
use super::state::Shared;
use super::view::{Frame, Page, Paging, html};
use crate::admin::offers::{Entry, Search, Status};
use crate::admin::search::fold;
use crate::{usage, words};

const OFFERS_PER_PAGE: usize = 50;
/// The pages end after this many offers. Counting does too, unless a sort order needs them all to be read.
const MOST_LISTED: usize = 10_000;
const SORTS: [(&str, &str); 5] = [
    ("", "Usual order"),
    ("name", "By name"),
    ("price", "Lowest price first"),
    ("-price", "Highest price first"),
    ("-seen", "Last seen first"),
];

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Filter {
    q: String,
    site: String,
    sort: String,
    /// Also the offers that are not current.
    all: bool,
    skip: usize,
}

impl Filter {
    /// This list's address, up to the parameter for the words.
    fn address(&self, all: bool) -> String {
        let pairs = [("site", self.site.as_str()), ("sort", &self.sort), ("all", &all.to_string())];
        format!("/offers?{}&q", Serializer::new(String::new()).extend_pairs(pairs).finish())
    }

    fn order(&self, a: &Listed, b: &Listed) -> Ordering {
        let (one, other) = (&a.entry.offer, &b.entry.offer);
        // Amounts in different currencies cannot be compared.
        let currency = || (one.price.is_none(), &one.currency).cmp(&(other.price.is_none(), &other.currency));
        match self.sort.as_str() {
            "name" => a.name.cmp(&b.name),
            "price" => currency().then(one.price.cmp(&other.price)),
            "-price" => currency().then(other.price.cmp(&one.price)),
            "-seen" => b.entry.row.seen_at.cmp(&a.entry.row.seen_at),
            _ if self.q.trim().is_empty() => a.shelf().cmp(&b.shelf()),
            // The best match was found first.
            _ => Ordering::Equal,
        }
    }
}

struct Listed {
    entry: Entry,
    status: Status,
    name: String,
    position: Option<usize>,
    /// The menu's section that begins with this dish.
    heading: Option<String>,
}

impl Listed {
    /// Dishes stand as on their menu, and other offers by name.
    fn shelf(&self) -> impl Ord {
        let Entry { row, offer, .. } = &self.entry;
        (&row.site, self.position.map(|position| (&row.page, position)), &offer.section, &self.name)
    }
}

#[derive(Template)]
#[template(path = "console/offers.html")]
struct Offers {
    frame: Frame,
    filter: Filter,
    rows: Vec<Listed>,
    count: usize,
    is_counted: bool,
    /// The weekly offers that are left out, because today is not among their days.
    out_of_date: u64,
    paging: Paging,
}

impl Offers {
    fn total(&self) -> String {
        words::count(self.count as u64, "offer")
    }
}

pub async fn search(State(console): Shared, headers: HeaderMap, Query(filter): Query<Filter>) -> Page {
    console
        .work(move |console| {
            let site = usage::optional_site(Some(filter.site.trim()).filter(|site| !site.is_empty()))?;
            let search = Search {
                site: site.as_deref(),
                words: &filter.q,
                with_past: filter.all,
                ..Search::default()
            };
            let offers = console.admin.offer_filter()?;
            let (mut rows, mut count, mut out_of_date, mut is_counted) = (Vec::new(), 0, 0, true);
            let keep_first = |rows: &mut Vec<Listed>| {
                rows.sort_by(|a, b| filter.order(a, b));
                rows.truncate(MOST_LISTED);
            };
            offers.visit(&search, |entry| {
                let status = offers.status(&entry);
                if status != Status::Current && !filter.all {
                    out_of_date += 1;
                } else if count == MOST_LISTED && filter.sort.is_empty() {
                    is_counted = false;
                    return Ok(ControlFlow::Break(()));
                } else {
                    count += 1;
                    let (name, position) = (fold(deal::name(&entry.offer)), entry.position());
                    rows.push(Listed { entry, status, name, position, heading: None });
                }
                if rows.len() == 2 * MOST_LISTED {
                    keep_first(&mut rows);
                }
                Ok(ControlFlow::Continue(()))
            })?;
            keep_first(&mut rows);
            let paging = Paging::new(filter.skip, OFFERS_PER_PAGE, rows.len());
            let mut rows: Vec<_> = rows.into_iter().skip(paging.skip).take(OFFERS_PER_PAGE).collect();
            if filter.sort.is_empty() && filter.q.trim().is_empty() {
                add_headings(&mut rows);
            }
            let filter = Filter { site: site.as_deref().map(words::site).unwrap_or_default(), ..filter };
            let frame = console.frame("/offers", &headers)?;
            html(&Offers { frame, filter, rows, count, is_counted, out_of_date, paging })
        })
        .await
}

fn add_headings(rows: &mut [Listed]) {
    let mut is_under_heading = false;
    for section in rows.chunk_by_mut(|a, b| {
        (&a.entry.row.site, &a.entry.offer.section) == (&b.entry.row.site, &b.entry.offer.section)
    }) {
        let own = section[0].entry.offer.section.clone();
        let follows_heading = std::mem::replace(&mut is_under_heading, own.is_some());
        section[0].heading = own.or_else(|| follows_heading.then(|| "Other offers".into()));
    }
}
