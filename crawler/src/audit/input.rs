//! Access logs and receipts as requests.

use std::io::{self, BufRead, BufReader, Read};

use anyhow::{Context, ensure};
use flate2::bufread::MultiGzDecoder;
use jiff::Timestamp;
use mannerly_core::Kind;
use mannerly_store::Database;
use serde::Deserialize;
use url::{Position, Url};

use super::access_log;
use super::auditor::Auditor;
use super::request::{Place, Receipt, Request, SECOND};
use crate::commands::robots::path_and_query;
use crate::desk::words::exact_time;

const LONGEST_LINE: u64 = 64 * 1024;

/// Who is being audited, and whose log it is if its lines do not say.
pub struct Subject<'a> {
    pub bot_name: &'a str,
    pub host: &'a str,
}

/// What `mannerly receipts` prints.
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

/// Reads an access log or printed receipts, gzipped or not.
pub fn read_file(input: impl Read, subject: &Subject<'_>, auditor: &mut Auditor<'_>) -> anyhow::Result<()> {
    let mut input = BufReader::with_capacity(1 << 16, input);
    if input.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
        read_lines(BufReader::with_capacity(1 << 16, MultiGzDecoder::new(input)), subject, auditor)
    } else {
        read_lines(input, subject, auditor)
    }
}

fn read_lines(
    mut input: impl BufRead,
    subject: &Subject<'_>,
    auditor: &mut Auditor<'_>,
) -> anyhow::Result<()> {
    let (mut bytes, mut table) = (Vec::new(), None::<Table>);
    let (mut any_text, mut any_read) = (false, false);
    for number in 1.. {
        let place = Place::Line(number);
        if !next_line(&mut input, &mut bytes).with_context(|| format!("it breaks off at {place}"))? {
            break;
        }
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.trim_matches([',', ';', '\t']).is_empty() {
            continue;
        }
        any_text = true;
        let receipt = |row: Option<Row>| row.and_then(|row| row.request(place));
        let request = if let Some(table) = &table {
            receipt(table.row(text))
        } else if text.starts_with('{') {
            receipt(serde_json::from_str(text).ok())
        } else if let Some(line) = access_log::parse(text) {
            any_read = true;
            auditor.saw_time(line.unix_seconds * SECOND);
            if !access_log::names(line.agent, subject.bot_name) {
                continue;
            }
            auditor.saw_client(line.client);
            logged_request(&line, place, subject)
        } else if !any_read && let Some(found) = Table::from_header(text) {
            (table, any_read) = (Some(found), true);
            continue;
        } else {
            None
        };
        any_read |= request.is_some();
        match request {
            Some(request) => auditor.push(request)?,
            None => auditor.unreadable(place),
        }
    }
    ensure!(
        any_read || !any_text,
        "no line is in the combined log format, which ends with the User-Agent, \
         or a receipt from `mannerly receipts --format jsonl` or csv"
    );
    Ok(())
}

/// Reads a line, or the start of an overlong one. Says whether there was one.
fn next_line(input: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    if input.take(LONGEST_LINE).read_until(b'\n', line)? as u64 == LONGEST_LINE && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
    }
    Ok(!line.is_empty())
}

fn logged_request(line: &access_log::Line<'_>, place: Place, subject: &Subject<'_>) -> Option<Request> {
    let host = line.host.map_or_else(|| subject.host.to_owned(), |host| host_of(host).unwrap_or_default());
    (!line.target.is_empty()).then(|| Request {
        place,
        site: if host.is_empty() { String::new() } else { mannerly_std::site_of(&host).unwrap_or_default() },
        host,
        time: line.unix_seconds * SECOND,
        method: line.method.to_owned(),
        path: path_and_query(&line.target),
        status: Some(line.status),
        bytes: line.bytes,
        receipt: None,
    })
}

/// The host in a URL, or in a name with or without a port.
pub fn host_of(text: &str) -> Option<String> {
    let url = if text.contains("://") { Url::parse(text) } else { Url::parse(&format!("http://{text}")) };
    url.ok()?.host_str().map(str::to_owned)
}

/// Receipts as CSV, in which no cell holds a line break.
struct Table {
    separator: u8,
    header: csv::StringRecord,
}

impl Table {
    fn from_header(line: &str) -> Option<Self> {
        b",;\t".iter().find_map(|&separator| {
            let header = cells(&line.to_lowercase(), separator)?;
            let has = |name: &&str| header.iter().any(|cell| cell == *name);
            ["time", "url", "owner", "run"].iter().all(has).then_some(Self { separator, header })
        })
    }

    fn row(&self, line: &str) -> Option<Row> {
        cells(line, self.separator)?.deserialize(Some(&self.header)).ok()
    }
}

fn cells(line: &str, separator: u8) -> Option<csv::StringRecord> {
    let mut reader = csv::ReaderBuilder::new();
    reader.has_headers(false).delimiter(separator).trim(csv::Trim::All);
    reader.from_reader(line.as_bytes()).into_records().next()?.ok()
}

impl Row {
    fn request(self, place: Place) -> Option<Request> {
        let millis = |text: &str| text.parse().ok().map(Timestamp::as_millisecond);
        let url = Url::parse(&self.url).ok()?;
        Some(Request {
            place,
            site: self.site,
            host: url.host_str()?.to_owned(),
            time: millis(&self.time)?,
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

pub fn read_database(database: &Database, auditor: &mut Auditor<'_>) -> anyhow::Result<()> {
    let mut after = 0;
    loop {
        let page = database.receipts_after(None, after)?;
        let Some(last) = page.last() else { return Ok(()) };
        after = last.id;
        for stored in page {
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
                Some(request) => auditor.push(request)?,
                None => auditor.unreadable(place),
            }
        }
    }
}
