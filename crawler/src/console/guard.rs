//! Who may use the console or the gateway.

use std::net::SocketAddr;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};
use subtle::ConstantTimeEq;
use uuid::Uuid;

use crate::usage::Usage;

/// No script runs, whatever a page holds, and no other site may frame one.
pub const CONTENT_POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const COOKIE: &str = "mannerly-session";
const SESSION_LIFE: Duration = Duration::from_hours(12);
const MOST_SESSIONS: usize = 1000;

pub struct Guard {
    token: Option<String>,
    hosts: Vec<String>,
    /// The cookie of each browser that has signed in, and when it expires. The newest comes first.
    sessions: Mutex<Vec<(String, Instant)>>,
    /// Every form repeats this, which another site cannot read.
    pub form_key: String,
}

impl Guard {
    pub fn new(token: Option<&str>, hosts: &[String]) -> Self {
        let token = token.map(|token| token.trim().to_owned());
        Self { token, hosts: hosts.to_vec(), sessions: Mutex::default(), form_key: secret() }
    }

    pub fn is_form_key(&self, key: &str) -> bool {
        same(key, &self.form_key)
    }

    /// Another site can point a name of its own at our address (DNS rebinding), but not these.
    pub fn answers_to(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host();
        let mut names = self.hosts.iter().map(String::as_str).chain(["localhost"]);
        names.any(|known| known.eq_ignore_ascii_case(name))
            || name.trim_matches(['[', ']']).parse::<std::net::IpAddr>().is_ok()
    }

    /// Begins a session for a browser that gives the right token, and gives its `Set-Cookie` value.
    pub fn sign_in(&self, given: &str, now: Instant) -> Option<String> {
        self.token.as_ref().is_none_or(|token| same(given.trim(), token)).then(|| {
            let (mut sessions, id) = (self.sessions(), secret());
            sessions.truncate(MOST_SESSIONS - 1);
            sessions.insert(0, (id.clone(), now + SESSION_LIFE));
            set_cookie(COOKIE, &id, SESSION_LIFE.as_secs())
        })
    }

    /// Ends the browser's session, and gives the `Set-Cookie` value that deletes its cookie.
    pub fn sign_out(&self, headers: &HeaderMap) -> String {
        let given = cookies(headers, COOKIE);
        self.sessions().retain(|(id, _)| !given.iter().any(|given| same(given, id)));
        set_cookie(COOKIE, "", 0)
    }

    pub fn has_session(&self, headers: &HeaderMap, now: Instant) -> bool {
        let given = cookies(headers, COOKIE);
        self.sessions().iter().any(|(id, end)| now < *end && given.iter().any(|given| same(given, id)))
    }

    pub fn admits(&self, headers: &HeaderMap) -> bool {
        let Some(token) = &self.token else { return true };
        let bearer = text(headers, "authorization").and_then(|value| value.strip_prefix("Bearer "));
        bearer.is_some_and(|given| same(given, token)) || self.has_session(headers, Instant::now())
    }

    fn sessions(&self) -> MutexGuard<'_, Vec<(String, Instant)>> {
        self.sessions.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Any address but loopback needs a token.
pub fn check(listen: SocketAddr, token: Option<&str>) -> Result<(), Usage> {
    let advice = "set MANNERLY_TOKEN or --token to a secret of at least 16 characters";
    match token {
        Some(token) if token.trim().chars().count() < 16 => {
            Err(Usage(format!("the token is too short; {advice}")))
        }
        None if !listen.ip().is_loopback() => {
            Err(Usage(format!("other machines could reach {listen}; {advice}")))
        }
        _ => Ok(()),
    }
}

pub fn secret() -> String {
    Uuid::new_v4().simple().to_string()
}

pub fn set_cookie(name: &str, value: &str, seconds: u64) -> String {
    format!("{name}={value}; Max-Age={seconds}; HttpOnly; SameSite=Strict; Path=/")
}

/// The values of the request's cookies with this name.
pub fn cookies(headers: &HeaderMap, name: &str) -> Vec<String> {
    // Other programs on this host may have set cookies that are not ASCII.
    let all = headers.get(header::COOKIE).map(|value| String::from_utf8_lossy(value.as_bytes()));
    let value = |cookie: &str| Some(cookie.trim().strip_prefix(name)?.strip_prefix('=')?.to_owned());
    all.unwrap_or_default().split(';').filter_map(value).collect()
}

fn same(given: &str, secret: &str) -> bool {
    given.as_bytes().ct_eq(secret.as_bytes()).into()
}

pub fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_expires_twelve_hours_after_it_began() {
        let (guard, start) = (Guard::new(Some("token"), &[]), Instant::now());
        let cookie = guard.sign_in("token", start).unwrap();
        let headers = HeaderMap::from_iter([(header::COOKIE, cookie.parse().unwrap())]);
        assert!(guard.has_session(&headers, start + Duration::from_mins(12 * 60 - 1)));
        assert!(!guard.has_session(&headers, start + Duration::from_hours(12)));
    }
}
