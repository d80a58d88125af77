//! An HTTP service that fetches for programs in any language, all under one set of promises.

mod answers;

use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;
use std::time::Duration;

use axum::body::to_bytes;
use axum::extract::{Request as Incoming, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::{Router, routing::post};
use mannerly_policy::parse_url;
use mannerly_session::{Blocking, Error, Request, Session, unblock};
use serde::Deserialize;
use tokio::time::{Instant, sleep, timeout};

use crate::console::guard::{Guard, text};
use crate::console::listener::{Capacity, FORM_BYTES, add_security_headers};
use answers::Problem;

const CALLERS: usize = 1024;
const BODY_DEADLINE: Duration = Duration::from_secs(10);
/// How soon a waiting call notices that the gateway is stopping.
const STOP_POLL: Duration = Duration::from_millis(200);
/// A shop's page must do nothing if it ever reaches a browser from this address.
const CONTENT_POLICY: &str = "default-src 'none'; sandbox";

/// A caller may wait behind many others for one site. Each needs files for two sockets and a large body.
pub fn capacity() -> Capacity {
    #[cfg(unix)]
    let _ = rlimit::increase_nofile_limit(4 * CALLERS as u64);
    Capacity { connections: CALLERS, deadline: Duration::from_hours(6), threads: CALLERS }
}

pub fn routes(session: Arc<Session>, token: Option<&str>) -> Router {
    let guard = (Arc::new(Guard::new(token, &[])), token.is_some());
    let advice = r#"send POST /fetch with {"url": "..."}"#;
    Router::new()
        .route("/fetch", post(fetch))
        .route("/end-runs", post(end_runs))
        .method_not_allowed_fallback(move || async move {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "bad_request", advice)
        })
        .fallback(move || async move { Problem::new(StatusCode::NOT_FOUND, "bad_request", advice) })
        .layer(middleware::from_fn_with_state(guard, admit))
        .layer(middleware::map_response(|response| async { add_security_headers(response, CONTENT_POLICY) }))
        .with_state(session)
}

/// The routes of a gateway that was told to stop.
pub fn stopping() -> Router {
    Router::new().fallback(|| async { Problem::from(Error::Closed) })
}

/// Browsers send `Origin` with every POST. A page that points a name of its own at this address (DNS rebinding)
/// is kept out by the token, or else by that name.
async fn admit(
    State((guard, has_token)): State<(Arc<Guard>, bool)>,
    request: Incoming,
    next: Next,
) -> Response {
    let headers = request.headers();
    if headers.contains_key(header::ORIGIN) || headers.contains_key("sec-fetch-site") {
        Problem::new(StatusCode::FORBIDDEN, "browser", "the gateway takes no requests from web pages")
            .into_response()
    } else if !has_token && !guard.answers_to(text(headers, "host").unwrap_or_default()) {
        let advice = "without a token, the gateway answers only to localhost and IP addresses";
        Problem::new(StatusCode::FORBIDDEN, "host", advice).into_response()
    } else if !guard.admits(headers) {
        let advice = "send the gateway's token in the header `Authorization: Bearer TOKEN`";
        ([(header::WWW_AUTHENTICATE, "Bearer")], Problem::new(StatusCode::UNAUTHORIZED, "token", advice))
            .into_response()
    } else {
        next.run(request).await
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wanted {
    url: String,
    kind: Option<String>,
    #[serde(default)]
    depth: u8,
    #[serde(default)]
    headers: std::collections::BTreeMap<String, String>,
}

/// No form can send this type, and no script may without the consent that the gateway never gives.
async fn read_json(request: Incoming) -> Result<axum::body::Bytes, Problem> {
    let media = text(request.headers(), "content-type").and_then(|value| value.split(';').next());
    if !media.is_some_and(|media| media.trim().eq_ignore_ascii_case("application/json")) {
        let advice = "send the header `Content-Type: application/json`";
        return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "bad_request", advice));
    }
    let body = timeout(BODY_DEADLINE, to_bytes(request.into_body(), FORM_BYTES)).await;
    body.ok()
        .and_then(Result::ok)
        .ok_or_else(|| Problem::bad_request("send at most 32 KiB, within 10 seconds"))
}

/// When the caller hangs up, this future is dropped, and no further request is begun for it.
async fn fetch(State(session): State<Arc<Session>>, incoming: Incoming) -> Result<Response, Problem> {
    let wanted: Wanted = serde_json::from_slice(&read_json(incoming).await?)
        .map_err(|error| Problem::bad_request(&format!(r#"send {{"url": "..."}}: {error}"#)))?;
    if parse_url(&wanted.url, None).is_none() {
        return Err(Problem::bad_request(
            "the url must be a whole http or https address, without a user name",
        ));
    }
    let request = Request::new(&wanted.url).depth(wanted.depth);
    let request = wanted.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
    let request = wanted.kind.iter().try_fold(request, |request, name| request.kind_named(name))?;

    let _turn = session.turn(&wanted.url).await;
    let shared = session.clone();
    let mut call = unblock(move || shared.start(request).map(Blocking::new)).await?;
    loop {
        let shared = session.clone();
        let progress;
        (call, progress) = unblock(move || shared.advance(&mut call).map(|made| (call, made))).await?;
        match progress {
            Break(response) => {
                session.deliver(&wanted.url, &response);
                return answers::relay(response);
            }
            Continue(wait) => {
                let end = Instant::now() + wait;
                while Instant::now() < end && !session.client().is_stopped() {
                    sleep(STOP_POLL.min(end - Instant::now())).await;
                }
            }
        }
    }
}

async fn end_runs(State(session): State<Arc<Session>>, incoming: Incoming) -> Result<StatusCode, Problem> {
    read_json(incoming).await?;
    unblock(move || session.end_runs()).await?;
    Ok(StatusCode::NO_CONTENT)
}
