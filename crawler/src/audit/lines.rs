//! A file of log lines or printed receipts, as requests.

use std::io::{self, BufRead, BufReader, Read};

use anyhow::{Context, bail, ensure};
use mannerly_extract::gzip;
use serde_json::Value;
use url::Url;

use super::auditor::Auditor;
use super::receipts::{self, Table};
use super::request::{Place, Request, SECOND};
use super::{access_log, json_log};
use crate::input;
use crate::robots::path_and_query;

const LONGEST_LINE: u64 = 64 * 1024;

/// Who is being audited, and whose log it is if its lines do not say.
pub struct Subject<'a> {
    pub bot_name: &'a str,
    pub host: &'a str,
}

/// Reads an access log or printed receipts, gzipped or not.
pub fn read_file(file: impl Read, subject: &Subject<'_>, auditor: &mut Auditor<'_>) -> anyhow::Result<()> {
    // It is read as a stream, so its size needs no limit.
    let mut input = BufReader::with_capacity(1 << 16, input::text(gzip::unpack(file, u64::MAX)?));
    let (mut bytes, mut table) = (Vec::new(), None::<Table>);
    let (mut first_fault, mut any_read) = (None, false);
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
        ensure!(any_read || !text.contains('\r'), "its lines end in CR alone; save it with LF or CRLF");
        let request = match &table {
            Some(table) => table.request(text, place).map(Some),
            None if !any_read && let Some(found) = Table::from_header(text) => {
                (table, first_fault) = (Some(found), None);
                continue;
            }
            None => read_line(text, place, subject, auditor),
        };
        any_read |= request.is_ok();
        match request {
            Ok(Some(request)) => auditor.push(request)?,
            Ok(None) => {}
            Err(fault) => {
                auditor.unreadable(place);
                first_fault.get_or_insert((place, fault));
            }
        }
    }
    if let Some((place, fault)) = first_fault.filter(|_| !any_read) {
        bail!(
            "no line can be read ({place}: {fault}); give a log in the combined format, a JSON log of Caddy, \
             nginx or Cloudflare, or the unchanged output of `mannerly receipts --format jsonl` or csv"
        );
    }
    Ok(())
}

/// The bot's request in this line, or `None` if it is another visitor's.
fn read_line(
    text: &str,
    place: Place,
    subject: &Subject<'_>,
    auditor: &mut Auditor<'_>,
) -> anyhow::Result<Option<Request>> {
    let entry: Value;
    let line = match access_log::parse(text).filter(|_| !text.starts_with('{')) {
        Some(line) => line,
        None => {
            let start =
                text.find('{').context("it is not in the combined format, which ends with the User-Agent")?;
            entry = serde_json::from_str(&text[start..])
                .context("it is neither in the combined format nor JSON")?;
            if receipts::is_receipt(&entry) {
                return receipts::from_json(&entry, place).map(Some);
            } else if let Some(inner) = json_log::wrapped_line(&entry) {
                return read_line(inner.trim(), place, subject, auditor);
            } else if json_log::is_repeat(&text[..start], &entry) {
                return Ok(None);
            }
            json_log::parse(&text[..start], &entry)?
        }
    };
    auditor.saw_time(line.unix_seconds * SECOND);
    if !access_log::names(line.agent, subject.bot_name) {
        return Ok(None);
    }
    let request = logged_request(&line, place, subject).context("it holds no HTTP request")?;
    if auditor.concerns(&request) {
        auditor.saw_client(line.client);
    }
    Ok(Some(request))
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
