//! One line of an nginx or Apache access log in the combined format.
//!
//! The fuzz target includes this file, so it uses nothing else of this crate.

use std::borrow::Cow;

use jiff::Timestamp;

/// `[host] client ident user [time] "request" status bytes "referer" "agent"`, and anything after that.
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
    let (head, rest) = line.split_once(" [")?;
    let mut words = head.trim_start_matches('\u{feff}').split_ascii_whitespace();
    let (first, second) = (words.next()?, words.next()?);
    // A user name may hold spaces, but then the ident field before it is `-`.
    // Behind a proxy the client may be a list, as in X-Forwarded-For.
    let has_host = second != "-" && !first.ends_with(',') && words.count() >= 2;
    let (time, rest) = rest.split_once(']')?;
    let time = Timestamp::strptime("%d/%b/%Y:%H:%M:%S %z", time).or_else(|_| time.parse()).ok()?;
    let (request, rest) = quoted(rest)?;
    let (numbers, rest) = rest.split_at(rest.find('"')?);
    let mut numbers = numbers.split_ascii_whitespace();
    let (status, bytes) = (numbers.next()?, numbers.next()?);
    let (_referer, rest) = quoted(rest)?;
    let mut request = request.split(' ');
    Some(Line {
        host: has_host.then_some(first),
        client: if has_host { second } else { first }.trim_end_matches(','),
        unix_seconds: time.as_second(),
        method: request.next()?,
        target: unescape(request.next().unwrap_or_default()),
        status: status.parse().ok()?,
        bytes: if bytes == "-" { 0 } else { bytes.parse().ok()? },
        agent: quoted(rest)?.0,
    })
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
