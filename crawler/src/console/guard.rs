//! Who may use the console.

use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};
use subtle::ConstantTimeEq;
use uuid::Uuid;

/// No script runs, whatever a page holds, and no other site may frame one.
pub const CONTENT_POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const COOKIE: &str = "mannerly-session=";

pub struct Guard {
    token: Option<String>,
    hosts: Vec<String>,
    /// The cookie of a browser that has signed in, so that the token itself is never stored there.
    session: String,
    /// Every form repeats this, which another site cannot read.
    pub form_key: String,
}

impl Guard {
    pub fn new(token: Option<&str>, hosts: &[String]) -> Self {
        let secret = || Uuid::new_v4().simple().to_string();
        let token = token.map(|token| token.trim().to_owned());
        Self { token, hosts: hosts.to_vec(), session: secret(), form_key: secret() }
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

    /// The `Set-Cookie` value for a browser that gives the right token.
    pub fn sign_in(&self, given: &str) -> Option<String> {
        let is_right = self.token.as_ref().is_none_or(|token| same(given.trim(), token));
        is_right.then(|| format!("{COOKIE}{}; HttpOnly; SameSite=Strict; Path=/", self.session))
    }

    pub fn admits(&self, headers: &HeaderMap) -> bool {
        let Some(token) = &self.token else { return true };
        let bearer = text(headers, "authorization").and_then(|value| value.strip_prefix("Bearer "));
        // Other programs on this host may have set cookies that are not ASCII.
        let cookies = headers.get(header::COOKIE).map(|value| String::from_utf8_lossy(value.as_bytes()));
        let cookies = cookies.unwrap_or_default();
        let mut sessions = cookies.split(';').filter_map(|cookie| cookie.trim().strip_prefix(COOKIE));
        bearer.is_some_and(|given| same(given, token)) || sessions.any(|given| same(given, &self.session))
    }
}

fn same(given: &str, secret: &str) -> bool {
    given.as_bytes().ct_eq(secret.as_bytes()).into()
}

pub fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
