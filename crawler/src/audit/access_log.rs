//! One line of an nginx or Apache access log in the combined format.
//!
//! The fuzz target includes this file, so it uses nothing else of this crate.

use std::borrow::Cow;

use jiff::Timestamp;

const MOST_BRACKETS: usize = 8;

/// `[host] client ident user [time] "request" status bytes "referer" "agent"`, with anything before
/// and after that.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line<'a> {
    /// The virtual host with its port, if the line begins with one.
    pub host: Option<&'a str>,
    pub client: &'a str,
    pub unix_seconds: i64,
    pub method: &'a str,
    /// As it was sent, with `\xHH` escapes as `%HH`. Empty if the request was no HTTP.
    pub target: Cow<'a, str>,
    pub status: u16,
    pub bytes: u64,
    pub agent: &'a str,
}

pub fn parse(line: &str) -> Option<Line<'_>> {
    // Servers escape a carriage return, so one inside means several lines that must not pass as one.
    if line.trim_end().contains('\r') {
        return None;
    }
    // A prefix may have brackets of its own.
    let (head, time, rest) = line.match_indices(" [").take(MOST_BRACKETS).find_map(|(at, _)| {
        let (stamp, rest) = line[at + 2..].split_once("] ")?;
        Some((&line[..at], time(stamp).filter(|_| rest.trim_ascii_start().starts_with('"'))?, rest))
    })?;
    let (host, client) = host_and_client(head)?;
    let (request, rest) = quoted(rest)?;
    let (numbers, rest) = rest.split_at(rest.find('"')?);
    let mut numbers = numbers.split_ascii_whitespace();
    let (status, bytes) = (numbers.next()?, numbers.next()?);
    let (_referer, rest) = quoted(rest)?;
    let mut request = request.split(' ');
    Some(Line {
        host,
        client,
        unix_seconds: time.as_second(),
        method: request.next()?,
        target: unescape(request.next().unwrap_or_default()),
        status: status.parse().ok()?,
        bytes: if bytes == "-" { 0 } else { bytes.parse().ok()? },
        agent: quoted(rest)?.0,
    })
}

/// A time as `$time_local` or `$time_iso8601` writes it.
pub fn time(text: &str) -> Option<Timestamp> {
    Timestamp::strptime("%d/%b/%Y:%H:%M:%S %z", text).or_else(|_| text.parse()).ok()
}

/// Read from the right, because syslog and container runtimes put any number of words in front.
fn host_and_client(head: &str) -> Option<(Option<&str>, &str)> {
    let words: Vec<&str> = head.trim_start_matches('\u{feff}').split_ascii_whitespace().collect();
    let last = words.len().checked_sub(2)?.saturating_sub(1);
    // A user name may hold spaces, but then the ident field before it is `-`.
    let mut client = (0..=last).rfind(|&at| words[at] != "-" && words[at + 1] == "-").unwrap_or(last);
    // Behind a proxy the client may be a list, as in X-Forwarded-For.
    while client > 0 && words[client - 1].ends_with(',') {
        client -= 1;
    }
    let host = words[..client].last().copied().filter(|word| is_host(word, client == 1));
    Some((host, words[client].trim_end_matches(',')))
}

/// Tells a virtual host from the end of a prefix, such as `nginx:`, `|`, `F` or a time.
fn is_host(word: &str, begins_line: bool) -> bool {
    let with_port = word.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let name = with_port.map_or(word, |(name, _)| name);
    let is_name = name.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '.' | '-' | '_'));
    name.trim_matches(['[', ']']).parse::<std::net::Ipv6Addr>().is_ok()
        || is_name && (begins_line || with_port.is_some() || name.contains('.'))
}

/// The next field in quotes, and what follows it. Apache writes a quote inside as `\"`.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_ascii_start().strip_prefix('"')?;
    let mut escaped = false;
    let end = text.bytes().position(|byte| {
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    })?;
    Some((text.get(..end)?, text.get(end + 1..)?))
}

fn unescape(target: &str) -> Cow<'_, str> {
    if !target.contains('\\') {
        return target.into();
    }
    target.replace(r"\\", "%5C").replace(r#"\""#, "%22").replace(r"\x", "%").into()
}

/// Whether a User-Agent holds `name` as a whole token, in any letter case.
pub fn names(agent: &str, name: &str) -> bool {
    let is_token = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_');
    // Another bot's address may hold our name.
    let words = agent.split([' ', ';', '(', ')']).filter(|word| !word.contains("://") && !word.contains('@'));
    words
        .flat_map(|word| word.split(|letter| !is_token(letter)))
        .any(|token| token.eq_ignore_ascii_case(name))
}
