//! Who may use the console.

use askama::Template;
use axum::Form;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use subtle::ConstantTimeEq;
use uuid::Uuid;

use super::Shared;
use super::view::{Frame, Problem, html};

/// No script runs, whatever a page holds, and no other site may frame one.
pub const CONTENT_POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const COOKIE: &str = "mannerly-session=";

pub struct Guard {
    token: Option<String>,
    hosts: Vec<String>,
    /// The cookie of a browser that has signed in, so that the token itself is never stored there.
    session: String,
    /// Every form repeats this, which another site cannot read.
    pub form_key: String,
}

impl Guard {
    pub fn new(token: Option<&str>, hosts: &[String]) -> Self {
        let secret = || Uuid::new_v4().simple().to_string();
        let token = token.map(|token| token.trim().to_owned());
        Self { token, hosts: hosts.to_vec(), session: secret(), form_key: secret() }
    }

    pub fn is_form_key(&self, key: &str) -> bool {
        same(key, &self.form_key)
    }

    /// Another site can point a name of its own at our address (DNS rebinding), but not these.
    fn answers_to(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host();
        let mut names = self.hosts.iter().map(String::as_str).chain(["localhost"]);
        names.any(|known| known.eq_ignore_ascii_case(name))
            || name.trim_matches(['[', ']']).parse::<std::net::IpAddr>().is_ok()
    }

    fn admits(&self, headers: &HeaderMap) -> bool {
        let Some(token) = &self.token else { return true };
        let bearer = text(headers, "authorization").and_then(|value| value.strip_prefix("Bearer "));
        // Other programs on this host may have set cookies that are not ASCII.
        let cookies = headers.get(header::COOKIE).map(|value| String::from_utf8_lossy(value.as_bytes()));
        let cookies = cookies.unwrap_or_default();
        let mut sessions = cookies.split(';').filter_map(|cookie| cookie.trim().strip_prefix(COOKIE));
        bearer.is_some_and(|given| same(given, token)) || sessions.any(|given| same(given, &self.session))
    }
}

fn same(given: &str, secret: &str) -> bool {
    given.as_bytes().ct_eq(secret.as_bytes()).into()
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// Browsers send Sec-Fetch-Site only to loopback and over HTTPS, and Origin with every form.
fn is_cross_site(headers: &HeaderMap, host: &str) -> bool {
    match (text(headers, "sec-fetch-site"), text(headers, "origin")) {
        (Some(relation), _) => !matches!(relation, "same-origin" | "none"),
        (None, Some(origin)) => {
            origin.split_once("://").is_none_or(|(_, from)| !from.eq_ignore_ascii_case(host))
        }
        (None, None) => false,
    }
}

pub async fn check_origin(State(console): Shared, request: Request, next: Next) -> Response {
    let host = text(request.headers(), "host").unwrap_or_default();
    if !console.guard.answers_to(host) {
        let advice = "The console does not answer to this host name. Start it with --allow-host NAME.\n";
        (StatusCode::MISDIRECTED_REQUEST, advice).into_response()
    } else if !request.method().is_safe() && is_cross_site(request.headers(), host) {
        Problem::new(StatusCode::FORBIDDEN, "This form came from another site, so nothing was done.")
            .into_response()
    } else {
        next.run(request).await
    }
}

#[derive(Template)]
#[template(path = "console/sign_in.html")]
struct SignIn {
    frame: Frame,
    was_wrong: bool,
}

fn ask_for_token(was_wrong: bool) -> Response {
    let page = html(&SignIn { frame: Frame::default(), was_wrong });
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], page).into_response()
}

pub async fn require_token(State(console): Shared, request: Request, next: Next) -> Response {
    if console.guard.admits(request.headers()) { next.run(request).await } else { ask_for_token(false) }
}

#[derive(Deserialize)]
pub struct Credentials {
    token: String,
}

pub async fn sign_in(State(console): Shared, Form(given): Form<Credentials>) -> Response {
    if console.guard.token.as_ref().is_some_and(|token| !same(given.token.trim(), token)) {
        return ask_for_token(true);
    }
    let cookie = format!("{COOKIE}{}; HttpOnly; SameSite=Strict; Path=/", console.guard.session);
    ([(header::SET_COOKIE, cookie)], Redirect::to("/")).into_response()
}
