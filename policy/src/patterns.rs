//! URLs and URL patterns, and the entries that they make in a site's list.

use mannerly_core::robots::pattern_matches;
use url::{Host, Position, Url};

use crate::site::parse_url;

/// What a listed URL may hold in place of the ISO week and its year.
pub(crate) const DATE_FIELDS: [&str; 3] = ["{week}", "{week:02}", "{year}"];

/// Whether a URL matches a pattern of a policy file.
///
/// A pattern is a path, which holds on any host, or a whole URL. Its path is read as in robots.txt: it
/// matches from the start, `*` stands for anything, and a final `$` for the end.
///
/// ```
/// use mannerly_policy::url_matches;
///
/// assert!(url_matches("https://cdn.example/*.pdf", "https://cdn.example/week/52.pdf"));
/// assert!(!url_matches("https://cdn.example/*.pdf", "https://other.example/52.pdf"));
/// ```
pub fn url_matches(pattern: &str, url: &str) -> bool {
    let Some(url) = parse_url(url, None) else { return false };
    if pattern.starts_with('/') {
        return pattern_matches(pattern, &url[Position::BeforePath..]);
    }
    parse_url(pattern, None).is_some_and(|pattern| {
        pattern.host() == url.host()
            && pattern_matches(&pattern[Position::BeforePath..], &url[Position::BeforePath..])
    })
}

/// Reads a URL as people type it, with or without its scheme.
pub fn url(text: &str) -> Result<Url, String> {
    let text = text.trim();
    let has_scheme = text.split(['/', '?']).next().is_some_and(|first| first.ends_with(':'));
    let url = parse_url(&if has_scheme { text.to_owned() } else { format!("https://{text}") }, None);
    let url = url.filter(|url| !text.starts_with('/') && !url.host_str().unwrap_or("*").contains(['*', '{']));
    let url = url.ok_or_else(|| {
        format!(r#"must be a web address without a login, such as "https://shop.example", not {text:?}"#)
    })?;
    let undated = DATE_FIELDS.iter().fold(text.to_owned(), |text, field| text.replace(field, ""));
    if undated.split('?').next().is_some_and(|path| path.contains('{')) {
        return Err(format!("has {text:?}; only {} can be filled in", DATE_FIELDS.join(", ")));
    }
    Ok(url)
}

/// Undoes the escaping of the date fields.
pub(crate) fn with_fields(text: &str) -> String {
    if !text.contains("%7B") {
        return text.to_owned();
    }
    let escaped = |field: &str| field.replace('{', "%7B").replace('}', "%7D");
    DATE_FIELDS.iter().fold(text.to_owned(), |text, field| text.replace(&escaped(field), field))
}

pub(crate) fn path(pattern: &str) -> Result<String, String> {
    match pattern.chars().next() {
        Some('/') => Ok(pattern.replace(' ', "%20")),
        Some('*') => Ok(format!("/{}", pattern.replace(' ', "%20"))),
        _ => Err(format!(r#"has {pattern:?}; a path starts with /, as in "/outlet/""#)),
    }
}

/// A path pattern or a URL pattern, in its normal form.
pub(crate) fn pattern(text: &str) -> Result<String, String> {
    if text.contains("://") { url(text).map(|url| with_fields(url.as_str())) } else { path(text) }
}

/// The list entry for a pattern in its normal form.
pub(crate) fn entry(pattern: &str) -> String {
    match parse_url(pattern, None) {
        Some(url) => {
            with_fields(&format!("{}{}", url.host_str().unwrap_or_default(), &url[Position::BeforePath..]))
        }
        None => pattern.to_owned(),
    }
}

fn literal(host: &str, url: &Url) -> String {
    with_fields(&format!("{host}{}", url[Position::BeforePath..].replace('*', "%2A").replace('$', "%24")))
}

/// The list entry for this URL alone. An empty host means all the site's hosts.
pub(crate) fn exactly(host: &str, url: &Url) -> String {
    literal(host, url) + "$"
}

/// The list entries for this URL with any further parameters.
pub(crate) fn with_parameters(host: &str, url: &Url) -> Vec<String> {
    vec![exactly(host, url), literal(host, url) + if url.query().is_some() { "&" } else { "?" }]
}

/// The list entries for everything under this URL: `/shop` covers `/shop/tea`, but not `/shopping`.
pub(crate) fn under(host: &str, url: &Url) -> Vec<String> {
    match url.query() {
        Some(_) => with_parameters(host, url),
        None if url.path().ends_with('/') => vec![literal(host, url)],
        None => [with_parameters(host, url), vec![literal(host, url) + "/"]].concat(),
    }
}

pub(crate) fn never_host(text: &str) -> Result<String, String> {
    let name = text.trim_start_matches("*.").trim_end_matches('.');
    let (stem, ending) = name.strip_suffix(".*").map_or((name, ""), |stem| (stem, ".*"));
    match Host::parse(stem) {
        Ok(host) if !stem.contains('*') && (ending.is_empty() || !stem.contains('.')) => {
            Ok(format!("{host}{ending}"))
        }
        _ => {
            Err(format!(r#"has {text:?}; write a host like "example.com", or "example.*" for every ending"#))
        }
    }
}
