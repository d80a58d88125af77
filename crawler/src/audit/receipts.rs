//! Our own receipts as requests, from the database or as `mannerly receipts` prints them.

use anyhow::{Context, Result};
use jiff::Timestamp;
use mannerly_core::Kind;
use mannerly_store::Database;
use serde::Deserialize;
use serde_json::Value;
use url::{Position, Url};

use super::auditor::Auditor;
use super::request::{Place, Receipt, Request};
use crate::admin::receipts;
use crate::words::exact_time;

#[derive(Deserialize)]
struct Row {
    time: String,
    ended: Option<String>,
    url: String,
    address: String,
    status: Option<u16>,
    bytes: Option<u64>,
    outcome: Option<String>,
    site: String,
    owner: String,
    run: u32,
    kind: String,
}

pub fn is_receipt(entry: &Value) -> bool {
    ["owner", "run"].iter().all(|name| entry.get(name).is_some())
}

pub fn from_json(entry: &Value, place: Place) -> Result<Request> {
    Row::deserialize(entry)?.request(place)
}

/// Receipts as CSV, in which no cell holds a line break.
pub struct Table {
    separator: u8,
    header: csv::StringRecord,
}

impl Table {
    pub fn from_header(line: &str) -> Option<Self> {
        b",;\t".iter().find_map(|&separator| {
            let header = cells(&line.to_lowercase(), separator)?;
            let has = |name: &&str| header.iter().any(|cell| cell == *name);
            ["time", "url", "owner", "run"].iter().all(has).then_some(Self { separator, header })
        })
    }

    pub fn request(&self, line: &str, place: Place) -> Result<Request> {
        let cells = cells(line, self.separator).context("it is not CSV")?;
        let row: Row = cells.deserialize(Some(&self.header)).map_err(|error| match error.kind() {
            csv::ErrorKind::Deserialize { err, .. } => {
                let column = err.field().and_then(|index| self.header.get(index as usize));
                anyhow::anyhow!("{}: {}", column.unwrap_or("a column"), err.kind())
            }
            _ => error.into(),
        })?;
        row.request(place)
    }
}

fn cells(line: &str, separator: u8) -> Option<csv::StringRecord> {
    let mut reader = csv::ReaderBuilder::new();
    reader.has_headers(false).delimiter(separator).trim(csv::Trim::All);
    reader.from_reader(line.as_bytes()).into_records().next()?.ok()
}

impl Row {
    fn request(self, place: Place) -> Result<Request> {
        let millis = |text: &str| text.parse().ok().map(Timestamp::as_millisecond);
        let url = Url::parse(&self.url).context("its url is not an address")?;
        Ok(Request {
            place,
            site: self.site,
            host: url.host_str().context("its url has no host")?.to_owned(),
            time: millis(&self.time).context("its time is not as in 2026-01-05T12:00:00.000Z")?,
            method: "GET".into(),
            path: url[Position::BeforePath..].to_owned(),
            status: self.status,
            bytes: self.bytes.unwrap_or(0),
            receipt: Some(Receipt {
                owner: self.owner,
                run: self.run,
                kind: Kind::ALL.iter().copied().find(|kind| kind.name() == self.kind),
                ended: self.ended.as_deref().and_then(millis),
                address: self.address.parse().ok(),
                outcome: self.outcome.unwrap_or_default(),
            }),
        })
    }
}

pub fn read_database(database: &Database, auditor: &mut Auditor<'_>) -> Result<()> {
    receipts::visit(database, None, |stored| {
        let place = Place::Receipt(stored.id);
        let row = Row {
            time: exact_time(stored.sent_at),
            ended: stored.ended_at.map(exact_time),
            url: stored.url,
            address: stored.address,
            status: stored.status,
            bytes: stored.bytes,
            outcome: stored.outcome,
            site: stored.site,
            owner: stored.owner,
            run: stored.run,
            kind: stored.kind,
        };
        match row.request(place) {
            Ok(request) => auditor.push(request)?,
            Err(_) => auditor.unreadable(place),
        }
        Ok(())
    })
}
