//! One line of an access log in JSON, as Caddy, Cloudflare's Logpush or an nginx `log_format` writes it.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde_json::Value;

use super::access_log::{self, Line};

// Each list has Caddy's name, Cloudflare's, and then nginx's variables and their usual short forms.
const TIME: &str =
    "ts EdgeStartTimestamp EdgeEndTimestamp time_iso8601 time_local msec @timestamp timestamp time";
const HOST: &str = "request.host ClientRequestHost host http_host vhost server_name";
const CLIENT: &str = "request.client_ip request.remote_ip ClientIP remote_addr remote_ip client_ip client ip";
const METHOD: &str = "request.method ClientRequestMethod request_method method";
const TARGET: &str = "request.uri ClientRequestURI request_uri";
/// nginx's `$uri` is the path after rewrites, so the request line counts before it.
const PATH: &str = "ClientRequestPath uri url path";
const STATUS: &str = "status EdgeResponseStatus status_code response_status";
const BYTES: &str =
    "size EdgeResponseBodyBytes EdgeResponseBytes body_bytes_sent body_bytes bytes_sent bytes";
const AGENT: &str = "request.headers.User-Agent ClientRequestUserAgent http_user_agent user_agent useragent \
    userAgent agent ua";

/// The server's own line, if Docker's or journald's JSON is wrapped around it.
pub fn wrapped_line(entry: &Value) -> Option<&str> {
    text(entry, "log MESSAGE message").filter(|_| field(entry, STATUS).is_none())
}

/// Whether this repeats a request that has a line of its own: Caddy's error and proxy logs, and the
/// requests that Cloudflare makes on a visitor's behalf.
pub fn is_repeat(prefix: &str, entry: &Value) -> bool {
    let logger = text(entry, "logger").or_else(|| prefix.split('\t').nth(2));
    logger.is_some_and(|name| name.starts_with("http.") && !name.starts_with("http.log.access"))
        || text(entry, "ClientRequestSource").is_some_and(|source| source != "eyeball")
}

/// `prefix` stands before the JSON, and holds the time and the logger in Caddy's console format.
pub fn parse<'a>(prefix: &str, entry: &'a Value) -> Result<Line<'a>> {
    let mut request_line = text(entry, "request").unwrap_or_default().split(' ');
    let (method, target) = (request_line.next().filter(|method| !method.is_empty()), request_line.next());
    let status = field(entry, STATUS).and_then(number).context("it has no field for the status")?;
    let agent = text(entry, AGENT);
    // Caddy leaves out a header that was not sent.
    ensure!(
        agent.is_some() || entry["request"]["headers"].is_object(),
        "it has no User-Agent; log $http_user_agent in nginx, or ClientRequestUserAgent at Cloudflare"
    );
    let time = TIME.split(' ').find_map(|name| unix_seconds(entry.get(name)?));
    let time = time.or_else(|| written_time(prefix.split('\t').next()?));
    let target = text(entry, TARGET).or(target).or_else(|| text(entry, PATH));
    Ok(Line {
        host: text(entry, HOST).filter(|host| !matches!(*host, "" | "-" | "_")),
        client: text(entry, CLIENT).unwrap_or("an address that is not logged"),
        unix_seconds: time.context("it has no time in ISO 8601, Unix or nginx's form")?,
        method: text(entry, METHOD).or(method).context("it has no field for the method")?,
        target: target.context("it has no field for the path")?.into(),
        status: status as u16,
        bytes: field(entry, BYTES).and_then(number).unwrap_or(0.0) as u64,
        agent: agent.unwrap_or_default(),
    })
}

/// The first of these fields that is there. A dot leads into an object, and a list gives its first value.
fn field<'a>(entry: &'a Value, names: &str) -> Option<&'a Value> {
    let value =
        names.split(' ').find_map(|name| name.split('.').try_fold(entry, |value, key| value.get(key)))?;
    value.get(0).or(Some(value))
}

fn text<'a>(entry: &'a Value, names: &str) -> Option<&'a str> {
    field(entry, names)?.as_str()
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

fn unix_seconds(value: &Value) -> Option<i64> {
    // A float cannot hold nanoseconds, and would round some into the next second.
    let Some(count) = value.as_i64().or_else(|| number(value).map(|count| count as i64)) else {
        return written_time(value.as_str()?);
    };
    // Seconds, or thousandths, millionths or billionths of one: only one of them gives a year near ours.
    let mut seconds = [1, 1_000, 1_000_000, 1_000_000_000].into_iter().map(|unit| count / unit);
    seconds.find(|seconds| (100_000_000..100_000_000_000).contains(seconds))
}

fn written_time(text: &str) -> Option<i64> {
    // Caddy's wall clock formats are in UTC.
    let wall = || Timestamp::strptime("%Y/%m/%d %H:%M:%S%.f %z", format!("{text} +0000")).ok();
    access_log::time(text).or_else(wall).map(Timestamp::as_second)
}
