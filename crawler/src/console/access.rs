//! The checks before every handler, and signing in.

use std::time::Instant;

use askama::Template;
use axum::Form;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::guard::text;
use super::state::Shared;
use super::view::{Frame, Problem, html, local_page, referring_page};
use crate::api;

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
    complaint: Option<&'static str>,
    /// The page to show after signing in.
    next: String,
}

fn ask_for_token(complaint: Option<&'static str>, next: String) -> Response {
    let page = html(&SignIn { frame: Frame::default(), complaint, next });
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], page).into_response()
}

pub async fn require_token(State(console): Shared, request: Request, next: Next) -> Response {
    if console.guard.admits(request.headers()) {
        next.run(request).await
    } else if request.uri().path().starts_with(api::PATH) {
        let advice = "send the console's token in the header `Authorization: Bearer TOKEN`";
        ([(header::WWW_AUTHENTICATE, "Bearer")], api::error(StatusCode::UNAUTHORIZED, advice)).into_response()
    } else if request.method().is_safe() {
        ask_for_token(None, request.uri().to_string())
    } else {
        let complaint = "You are no longer signed in, so nothing was done. Sign in and try again.";
        ask_for_token(Some(complaint), referring_page(request.headers()).unwrap_or_default())
    }
}

#[derive(Deserialize)]
pub struct Credentials {
    token: String,
    #[serde(default)]
    next: String,
}

pub async fn sign_in(State(console): Shared, Form(given): Form<Credentials>) -> Response {
    let next = local_page(&given.next).unwrap_or("/");
    match console.guard.sign_in(&given.token, Instant::now()) {
        Some(cookie) => ([(header::SET_COOKIE, cookie)], Redirect::to(next)).into_response(),
        None => ask_for_token(Some("That is not the token that the console was started with."), next.into()),
    }
}

pub async fn sign_out(State(console): Shared, headers: HeaderMap) -> impl IntoResponse {
    ([(header::SET_COOKIE, console.guard.sign_out(&headers))], Redirect::to("/"))
}
