//! The shop owners' listener: the bot's page, its form and its public keys. Anyone can reach it, so all that it
//! tells of the data is whether a site is visited, and the most that a message does by itself is to pause
//! a site.

mod form;
mod rate;

use std::collections::{BTreeSet, HashMap};
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use axum::body::Body;
use axum::extract::rejection::FormRejection;
use axum::extract::{DefaultBodyLimit, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{AppendHeaders, Html, IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Form, Router, middleware};
use mannerly_signing::{DIRECTORY_PATH, Signer};
use mannerly_std::{PolicyFile, unix_ms};
use mannerly_store::catalog::operator::{Message, MessageKind};
use serde::Deserialize;

use super::listener::{self, FORM_BYTES};
use crate::admin::Admin;
use crate::output::{note, one_line};
use crate::page::{self, Fault, Fields, Notice};
use crate::usage::Usage;
use crate::words;
use rate::Rate;

const CONTENT_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
/// Longer than the day for which a verifier may cache the keys.
const DIRECTORY_LIFE_SECONDS: u64 = 7 * 86_400;

struct Owners {
    admin: Arc<Admin>,
    policy: PolicyFile,
    /// Made once, for each language.
    pages: HashMap<&'static str, String>,
    senders: Arc<Senders>,
    signer: Option<Signer>,
}

/// Who has sent how much.
pub struct Senders {
    proxies: Vec<IpAddr>,
    /// Requests that stop our visits have an allowance of their own, so that no other message uses it up.
    opt_outs: Mutex<Rate>,
    other_messages: Mutex<Rate>,
}

impl Senders {
    pub fn new(proxies: &[IpAddr]) -> Self {
        let [opt_outs, other_messages] = [(); 2].map(|()| Mutex::new(Rate::new(Instant::now())));
        Self { proxies: proxies.to_vec(), opt_outs, other_messages }
    }
}

pub fn routes(admin: Arc<Admin>, senders: Arc<Senders>) -> anyhow::Result<Router> {
    let advice = "--owners serves the bot's page, which needs the policy; name it with --policy";
    let policy = admin.policy.clone().ok_or_else(|| Usage(advice.into()))?;
    let mut pages = HashMap::new();
    for language in page::LANGUAGES {
        pages.insert(language.code, page::render_with_form(&policy, language.code)?);
    }
    // A proxy may pass the page's public path on as it is.
    let public = url::Url::parse(&policy.bot().url)?.path().trim_end_matches('/').to_owned();
    let paths = BTreeSet::from(["/".to_owned(), format!("{public}/"), public]);
    let signer = Signer::load(&policy).map_err(|error| Usage(error.to_string()))?;
    let owners = Owners { admin, policy, pages, senders, signer };
    Ok(paths
        .iter()
        .filter(|path| !path.is_empty() && *path != DIRECTORY_PATH)
        .fold(Router::new().without_v07_checks(), |router, path| router.route(path, get(show).post(receive)))
        .route(DIRECTORY_PATH, get(keys))
        .fallback((StatusCode::NOT_FOUND, "There is no such page.\n"))
        .layer(DefaultBodyLimit::max(FORM_BYTES))
        .layer(middleware::map_response(|response| async {
            listener::add_security_headers(response, CONTENT_POLICY)
        }))
        .with_state(Arc::new(owners)))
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
    wishes.find_map(|wish| page::language(wish.trim())).map_or("en", |language| language.code)
}

async fn show(
    State(owners): State<Arc<Owners>>,
    Query(choice): Query<Choice>,
    headers: HeaderMap,
) -> Html<String> {
    Html(owners.pages[language(&choice, &headers)].clone())
}

async fn keys(State(owners): State<Arc<Owners>>) -> Response {
    let Some(signer) = &owners.signer else {
        return (StatusCode::NOT_FOUND, "This bot does not sign its requests.\n").into_response();
    };
    let directory = signer.directory(unix_ms() / 1000, DIRECTORY_LIFE_SECONDS);
    (AppendHeaders(directory.headers), Body::from(directory.body)).into_response()
}

async fn receive(
    State(owners): State<Arc<Owners>>,
    Extension(peer): Extension<SocketAddr>,
    Query(choice): Query<Choice>,
    headers: HeaderMap,
    form: Result<Form<Fields>, FormRejection>,
) -> Response {
    let (fields, read) = match form {
        Ok(Form(fields)) => {
            let read =
                form::read(&fields, &owners.policy).map_err(|faults| (StatusCode::BAD_REQUEST, faults));
            (fields, read)
        }
        Err(rejection) => {
            let is_long = rejection.status() == StatusCode::PAYLOAD_TOO_LARGE;
            (Fields::default(), Err((rejection.status(), Vec::from_iter(is_long.then_some(Fault::LongText)))))
        }
    };
    let (status, notice) = match read {
        Err((status, faults)) => (status, Notice::Invalid(faults)),
        Ok(message) => {
            let (owners, sender) =
                (owners.clone(), rate::sender(peer.ip(), &headers, &owners.senders.proxies));
            let stored = async { tokio::task::spawn_blocking(move || owners.store(&message, sender)).await? };
            stored.await.unwrap_or_else(|error| {
                note(format_args!("error: a shop owner's message was not stored: {}", one_line(&error)));
                (StatusCode::SERVICE_UNAVAILABLE, Notice::NotStored)
            })
        }
    };
    let page = page::notice(&owners.policy, language(&choice, &headers), &notice, &fields);
    (status, page.map(Html).map_err(|error| one_line(&error))).into_response()
}

impl Owners {
    /// A message about a site that is not visited is stored too, since a shop may opt out ahead of time.
    fn store(&self, message: &Message, sender: IpAddr) -> anyhow::Result<(StatusCode, Notice)> {
        let site = words::site(&message.site);
        let (rate, notice) = match (self.admin.visits(&message.site)?, message.kind) {
            (false, _) => (&self.senders.other_messages, Notice::NotVisited(site)),
            (true, MessageKind::OptOut) => (&self.senders.opt_outs, Notice::Paused(site)),
            (true, _) => (&self.senders.other_messages, Notice::Received(site)),
        };
        if !rate.lock().unwrap_or_else(PoisonError::into_inner).admit(sender, Instant::now()) {
            return Ok((StatusCode::TOO_MANY_REQUESTS, Notice::TooMany));
        }
        self.admin.database.receive_message(message)?;
        Ok((StatusCode::OK, notice))
    }
}
