//! The response behind a price. A shop's bytes are only ever shown as text, or sent as a file to save.

use std::io::{self, Read};
use std::pin::Pin;
use std::task::{Context, Poll};

use askama::Template;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use hyper::body::{self, Bytes};
use mannerly_store::catalog::reports::{Receipt, ResponseRow};
use rust_decimal::Decimal;
use serde::Deserialize;
use tempfile::SpooledTempFile;

use super::state::Shared;
use super::view::{Frame, Page, Problem, html, label};
use crate::admin::bodies;
use crate::admin::excerpt::{self, Clues, Readable};
use crate::admin::offers::Entry;
use crate::words;

#[derive(Template)]
#[template(path = "console/evidence.html")]
struct Evidence {
    frame: Frame,
    receipt: Receipt,
    stored: Option<Stored>,
}

struct Stored {
    response: ResponseRow,
    /// Or why there is none.
    text: Result<Readable, String>,
    length: u64,
}

/// The offer to point out, and the price that it had then.
#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Wanted {
    offer: String,
    price: String,
}

pub async fn show(
    State(console): Shared,
    headers: HeaderMap,
    Path(number): Path<u64>,
    Query(wanted): Query<Wanted>,
) -> Page {
    console
        .work(move |console| {
            let database = &console.admin.database;
            let missing = || Problem::new(StatusCode::NOT_FOUND, "There is no such receipt.");
            let receipt = database.receipt_by_id(number)?.ok_or_else(missing)?;
            let mut stored = None;
            if let Some(response) = database.response_by_receipt(number)? {
                let (body, length) = bodies::verified(database, &response)?;
                let entry = database.offer_by_key(&wanted.offer)?.map(Entry::read).transpose()?;
                let clues =
                    entry.map(|entry| Clues::new(entry.uncorrected(), wanted.price.parse::<Decimal>().ok()));
                let mut fields = response.head.lines().filter_map(|line| line.split_once(':'));
                let kind =
                    fields.find(|(name, _)| name.eq_ignore_ascii_case("content-type")).map(|(_, kind)| kind);
                let text = match excerpt::read(body, kind, &clues.unwrap_or_default()) {
                    Ok(text) => text.ok_or_else(|| "The body holds no text.".to_owned()),
                    Err(error) => Err(format!("The body cannot be shown: {error}.")),
                };
                stored = Some(Stored { response, text, length });
            }
            html(&Evidence { frame: console.frame("/offers", &headers)?, receipt, stored })
        })
        .await
}

/// The file's name never ends like a page's, so that a double click does not run the shop's scripts.
pub async fn download(State(console): Shared, Path(number): Path<u64>) -> Result<impl IntoResponse, Problem> {
    console
        .work(move |console| {
            let database = &console.admin.database;
            let missing = || Problem::new(StatusCode::NOT_FOUND, "No response is stored for this request.");
            let response = database.response_by_receipt(number)?.ok_or_else(missing)?;
            let (mut body, length) = bodies::verified(database, &response)?;
            let mut start = Vec::new();
            body.by_ref().take(4).read_to_end(&mut start)?;
            io::Seek::rewind(&mut body)?;
            let ending = match start[..] {
                [b'%', b'P', b'D', b'F'] => "pdf",
                [0x1f, 0x8b, ..] => "txt.gz",
                _ => "txt",
            };
            let head = [
                (header::CONTENT_TYPE, "application/octet-stream".to_owned()),
                (header::CONTENT_LENGTH, length.to_string()),
                (header::CONTENT_DISPOSITION, format!("attachment; filename=\"receipt-{number}.{ending}\"")),
            ];
            Ok((head, axum::body::Body::new(FileBody(body))))
        })
        .await
}

/// Sends a file a piece at a time, because a feed may not fit in memory.
struct FileBody(SpooledTempFile);

impl body::Body for FileBody {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<io::Result<body::Frame<Bytes>>>> {
        let mut piece = Vec::new();
        let length = self.0.by_ref().take(64 << 10).read_to_end(&mut piece)?;
        Poll::Ready((length > 0).then(|| Ok(body::Frame::data(piece.into()))))
    }
}
