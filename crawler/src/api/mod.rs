//! The JSON API. The console serves it, behind its own checks. `openapi.json` describes it.

mod pages;

use std::sync::Arc;

use axum::Router;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::admin::{Admin, Conflict};
use crate::output::one_line;
use crate::usage::Usage;

pub const PATH: &str = "/api/v1";
const JSON: [(header::HeaderName, &str); 1] = [(header::CONTENT_TYPE, "application/json")];

pub fn routes(admin: Arc<Admin>) -> Router {
    Router::new()
        .route("/offers", listing(pages::offers))
        .route("/changes", listing(pages::changes))
        .route("/sites", listing(pages::sites))
        .route("/openapi.json", get(|| async { (JSON, include_str!("openapi.json")) }))
        .method_not_allowed_fallback(|| async {
            error(StatusCode::METHOD_NOT_ALLOWED, "only GET is allowed")
        })
        .fallback(|| async {
            error(StatusCode::NOT_FOUND, "there is no such path; /api/v1/openapi.json lists them")
        })
        .with_state(admin)
}

/// Answers with the page that `read` gives, which it reads off the listener's thread.
fn listing<P: DeserializeOwned + Send + 'static>(
    read: fn(&Admin, P) -> anyhow::Result<Value>,
) -> MethodRouter<Arc<Admin>> {
    get(move |State(admin): State<Arc<Admin>>, query: Result<Query<P>, QueryRejection>| async move {
        let page = async {
            let Query(parameters) = query.map_err(|rejection| Usage(rejection.body_text()))?;
            tokio::task::spawn_blocking(move || read(&admin, parameters)).await?
        };
        match page.await {
            Ok(page) => (JSON, page.to_string()).into_response(),
            Err(problem) => error(status_of(&problem), &one_line(&problem)),
        }
    })
}

pub fn error(status: StatusCode, text: &str) -> Response {
    (status, JSON, json!({"error": text}).to_string()).into_response()
}

pub fn status_of(error: &anyhow::Error) -> StatusCode {
    match error.downcast_ref() {
        Some(mannerly_store::Error::Connection(_)) => StatusCode::SERVICE_UNAVAILABLE,
        _ if error.is::<Usage>() => StatusCode::BAD_REQUEST,
        _ if error.is::<Conflict>() => StatusCode::CONFLICT,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}
