//! The shop owners' listener: the bot's page and its form. Anyone can reach it, so it reads nothing
//! from the database, and the most that a message does by itself is to pause a site.

use std::collections::{BTreeSet, HashMap};
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::extract::rejection::FormRejection;
use axum::extract::{DefaultBodyLimit, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Form, Router, middleware};
use mannerly_std::PolicyFile;
use mannerly_store::Database;
use mannerly_store::catalog::operator::{Message, MessageKind};
use serde::Deserialize;

use super::listener::{self, FORM_BYTES};
use super::view::web_link;
use crate::clock::now;
use crate::output::{note, one_line};
use crate::page::{self, Notice};

const CONTENT_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const LONGEST_FIELD: usize = 4000;
const RATE_WINDOW: Duration = Duration::from_hours(1);
const MESSAGES_PER_CLIENT: u32 = 10;
const MESSAGES_IN_ALL: u32 = 200;

struct Owners {
    database: Database,
    policy: PolicyFile,
    /// Made once, for each language.
    pages: HashMap<&'static str, String>,
    rate: Mutex<Rate>,
}

pub fn routes(database: Database, policy: PolicyFile) -> anyhow::Result<Router> {
    let mut pages = HashMap::new();
    for (lang, _) in page::LANGUAGES {
        // A relative action, so that a proxy may serve this under any path.
        pages.insert(lang, page::render(&policy, lang, Some(&format!("?lang={lang}")))?);
    }
    let rate = Mutex::new(Rate { since: Instant::now(), by_client: HashMap::new() });
    // A proxy may pass the page's public path on as it is.
    let public = url::Url::parse(&policy.bot().url)?;
    let paths = BTreeSet::from(["/", public.path()]).into_iter();
    Ok(paths
        .fold(Router::new().without_v07_checks(), |router, path| router.route(path, get(show).post(receive)))
        .fallback((StatusCode::NOT_FOUND, "There is no such page.\n"))
        .layer(DefaultBodyLimit::max(FORM_BYTES))
        .layer(middleware::map_response(|response| async {
            listener::add_security_headers(response, CONTENT_POLICY)
        }))
        .with_state(Arc::new(Owners { database, policy, pages, rate })))
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Choice {
    lang: String,
}

/// The one in the address, else the first that the browser lists, else English.
fn language(choice: &Choice, headers: &HeaderMap) -> &'static str {
    let listed =
        headers.get(header::ACCEPT_LANGUAGE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let mut wishes = [choice.lang.as_str()].into_iter().chain(listed.split([',', ';']));
    wishes.find_map(|wish| page::language(wish.trim())).map_or("en", |(lang, _)| lang)
}

async fn show(
    State(owners): State<Arc<Owners>>,
    Query(choice): Query<Choice>,
    headers: HeaderMap,
) -> Html<String> {
    Html(owners.pages[language(&choice, &headers)].clone())
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Fields {
    kind: String,
    site: String,
    url: String,
    text: String,
}

impl Fields {
    fn into_message(self) -> Option<Message> {
        let (kind, url, text) = (MessageKind::named(&self.kind)?, self.url.trim(), self.text.trim());
        let site = mannerly_std::site_of(&self.site).filter(|site| site.len() <= 253)?;
        let url = match url {
            "" => None,
            url if url.contains("://") => Some(web_link(url)?),
            url => Some(web_link(&format!("https://{url}"))?),
        };
        let is_complete = match kind {
            MessageKind::OptOut => true,
            MessageKind::Correction => url.is_some() || !text.is_empty(),
            MessageKind::Feed => url.as_deref().and_then(mannerly_std::site_of).is_some(),
        };
        let fits = [&self.url, &self.text].iter().all(|field| field.chars().count() <= LONGEST_FIELD);
        let (text, received_at) = (text.to_owned(), now());
        (is_complete && fits).then_some(Message { id: 0, site, kind, url, text, received_at })
    }
}

async fn receive(
    State(owners): State<Arc<Owners>>,
    Extension(client): Extension<SocketAddr>,
    Query(choice): Query<Choice>,
    headers: HeaderMap,
    form: Result<Form<Fields>, FormRejection>,
) -> Response {
    let answer = async {
        let (status, notice) = match form.map(|Form(fields)| fields.into_message()) {
            Err(rejection) => (rejection.status(), Notice::Invalid),
            Ok(None) => (StatusCode::BAD_REQUEST, Notice::Invalid),
            Ok(Some(_)) if !owners.admits(client.ip()) => (StatusCode::TOO_MANY_REQUESTS, Notice::TooMany),
            Ok(Some(message)) => {
                let database = owners.database.clone();
                tokio::task::spawn_blocking(move || database.receive_message(&message)).await??;
                (StatusCode::OK, Notice::Received)
            }
        };
        anyhow::Ok((status, Html(page::notice(&owners.policy, language(&choice, &headers), notice)?)))
    };
    answer.await.map(IntoResponse::into_response).unwrap_or_else(|error| {
        note(format_args!("error: a shop owner's message was not stored: {}", one_line(&error)));
        (StatusCode::SERVICE_UNAVAILABLE, "Your message was not stored. Please try again later.\n")
            .into_response()
    })
}

impl Owners {
    fn admits(&self, client: IpAddr) -> bool {
        self.rate.lock().unwrap_or_else(PoisonError::into_inner).admit(client, Instant::now())
    }
}

/// The messages of the current window. Only admitted ones are counted, which bounds the table.
struct Rate {
    since: Instant,
    by_client: HashMap<IpAddr, u32>,
}

impl Rate {
    fn admit(&mut self, client: IpAddr, now: Instant) -> bool {
        if now.duration_since(self.since) >= RATE_WINDOW {
            *self = Self { since: now, by_client: HashMap::new() };
        }
        // One subscriber has a whole /64.
        let client = match client.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        };
        let sent = self.by_client.get(&client).copied().unwrap_or(0);
        let is_admitted =
            sent < MESSAGES_PER_CLIENT && self.by_client.values().sum::<u32>() < MESSAGES_IN_ALL;
        if is_admitted {
            self.by_client.insert(client, sent + 1);
        }
        is_admitted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_limits_hold_for_a_network_and_for_all_until_the_window_ends() {
        let start = Instant::now();
        let mut rate = Rate { since: start, by_client: HashMap::new() };
        let address = |network, host| IpAddr::from([0x2001, 0xdb8, 0, network, 0, 0, 0, host]);
        assert_eq!((0..50).filter(|host| rate.admit(address(0, *host), start)).count(), 10);
        assert_eq!((1..500).filter(|network| rate.admit(address(*network, 1), start)).count(), 190);
        assert!(rate.admit(address(0, 1), start + RATE_WINDOW));
    }
}
