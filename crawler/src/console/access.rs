//! The checks before every handler, and signing in.

use askama::Template;
use axum::Form;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::guard::text;
use super::state::Shared;
use super::view::{Frame, Problem, html};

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
    match console.guard.sign_in(&given.token) {
        Some(cookie) => ([(header::SET_COOKIE, cookie)], Redirect::to("/")).into_response(),
        None => ask_for_token(true),
    }
}
