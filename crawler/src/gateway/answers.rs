//! What a caller gets: the shop's response, or the gateway's own in JSON.

use std::io::{self, Read};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use hyper::body::{Frame, SizeHint};
use mannerly_session::Error;
use serde_json::json;
use tokio::sync::mpsc;

use crate::output::note;

/// Clients repeat a 429 or 503 by themselves, and shops send both.
const DENIED: StatusCode = StatusCode::LOCKED;
/// The shop's headers that describe its body, or that a caller may have to obey.
const RELAYED: [&str; 7] =
    ["content-type", "content-language", "etag", "last-modified", "link", "retry-after", "x-robots-tag"];
const PIECE_BYTES: u64 = 256 * 1024;

/// An answer of the gateway's own. It has the header `Mannerly-Reason`, which no shop's answer has.
pub struct Problem {
    status: StatusCode,
    reason: &'static str,
    message: String,
    retry_after: Option<Duration>,
}

impl Problem {
    pub fn new(status: StatusCode, reason: &'static str, message: &str) -> Self {
        Self { status, reason, message: message.to_owned(), retry_after: None }
    }

    pub fn bad_request(message: &str) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "bad_request", message)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let message = &error.to_string();
        match error {
            Error::Setup(_) => Self::bad_request(message),
            Error::Denied { reason, retry_after, .. } => {
                Self { retry_after, ..Self::new(DENIED, reason, message) }
            }
            Error::Failed { reason, .. } => Self::new(StatusCode::BAD_GATEWAY, reason, message),
            Error::Closed => {
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "stopping", "the gateway is stopping")
            }
            _ => {
                note(format_args!("error: {message}"));
                Self::new(StatusCode::INTERNAL_SERVER_ERROR, "storage", message)
            }
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let seconds = self.retry_after.map(|wait| wait.as_secs().saturating_add(1));
        let until = seconds.and_then(|seconds| {
            let now = jiff::Timestamp::now().round(jiff::Unit::Second).ok()?;
            Some(now.checked_add(Duration::from_secs(seconds)).ok()?.to_string())
        });
        let body =
            json!({"reason": self.reason, "message": self.message, "retry_after": seconds, "until": until});
        let headers = [("content-type", "application/json"), ("mannerly-reason", self.reason)];
        let retry_after = seconds.map(|seconds| [(header::RETRY_AFTER, seconds.to_string())]);
        (self.status, headers, retry_after, format!("{body}\n")).into_response()
    }
}

pub fn relay(answer: mannerly_session::Response) -> Result<Response, Problem> {
    let status = StatusCode::from_u16(answer.status()).ok().filter(|status| *status != DENIED);
    let status = status.ok_or_else(|| {
        let message = format!("the shop answered with the status {}", answer.status());
        Problem::new(StatusCode::BAD_GATEWAY, "bad_status", &message)
    })?;
    let receipt = answer.receipt().to_string();
    let ours = [("mannerly-url", answer.url()), ("mannerly-receipt", &receipt)];
    let headers = answer.headers().filter(|(name, _)| RELAYED.contains(name)).chain(ours);
    let headers = headers
        .filter_map(|(name, value)| {
            Some((HeaderName::try_from(name).ok()?, HeaderValue::try_from(value).ok()?))
        })
        .collect::<axum::http::HeaderMap>();

    let ((sender, pieces), length) = (mpsc::channel(1), answer.len());
    tokio::task::spawn_blocking(move || {
        if let Err(error) = copy(&answer, &sender) {
            let _ = sender.blocking_send(Err(error));
        }
    });
    Ok((status, headers, Body::new(Pieces { pieces, length })).into_response())
}

/// A large body lies in a temporary file, and is passed on without being held in memory.
fn copy(answer: &mannerly_session::Response, sender: &mpsc::Sender<io::Result<Bytes>>) -> io::Result<()> {
    let mut body = answer.reader()?;
    loop {
        let mut piece = Vec::new();
        body.by_ref().take(PIECE_BYTES).read_to_end(&mut piece)?;
        if piece.is_empty() || sender.blocking_send(Ok(piece.into())).is_err() {
            return Ok(());
        }
    }
}

struct Pieces {
    pieces: mpsc::Receiver<io::Result<Bytes>>,
    length: u64,
}

impl hyper::body::Body for Pieces {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        self.pieces.poll_recv(context).map_ok(|piece| {
            self.length -= piece.len() as u64;
            Frame::data(piece)
        })
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.length)
    }
}
