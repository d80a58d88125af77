//! A `postgres://` URL. No message repeats it, because it may hold a password.

use std::time::Duration;

use percent_encoding::percent_decode_str;
use postgres::Config;
use postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls::{self, Check};
use crate::Error;
use crate::sql::Result;

const DEFAULT_LEASE: Duration = Duration::from_secs(30);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Address {
    pub(super) config: Config,
    pub(super) tls: MakeRustlsConnect,
    pub(super) lease: Duration,
}

impl Address {
    pub(super) fn parse(url: &str) -> Result<Self> {
        let url = url.trim();
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err(unusable("write its address as postgres://USER:PASSWORD@HOST/NAME"));
        }
        let (login, server) = url.split_at(url.find('@').unwrap_or(0));
        if server.matches('@').count() > 1 {
            return Err(unusable("its address has more than one @; write %40 for one in a name or password"));
        }
        let (server, query) = server.split_once('?').unwrap_or((server, ""));
        let (mut mode, mut roots, mut lease, mut others) = (None, None, DEFAULT_LEASE, Vec::new());
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", value)) => roots = Some(percent_decode_str(value).decode_utf8_lossy()),
                Some(("lease", value)) => lease = parse_lease(value)?,
                _ => others.push(pair),
            }
        }
        let config = format!("{login}{server}?{}", others.join("&")).parse::<Config>();
        let mut config = config.map_err(|error| unusable(super::describe(&error)))?;
        let (ssl_mode, check) = protection(mode, roots.as_deref())?;
        config.ssl_mode(ssl_mode);
        fill_in_defaults(&mut config);
        Ok(Self { config, tls: tls::connector(check, roots.as_deref())?, lease })
    }

    /// The server's host and port, for a message.
    pub(super) fn server(&self) -> String {
        let port = self.config.get_ports().first().unwrap_or(&5432);
        match self.config.get_hosts().first() {
            Some(Host::Tcp(host)) => format!("{host}:{port}"),
            _ => format!("port {port}"),
        }
    }
}

/// As in libpq, where naming a root certificate also turns checking on.
fn protection(mode: Option<&str>, roots: Option<&str>) -> Result<(SslMode, Check)> {
    Ok(match (mode, roots) {
        (Some("disable"), _) => (SslMode::Disable, Check::Nothing),
        (None | Some("allow" | "prefer"), None) => (SslMode::Prefer, Check::Nothing),
        (Some("require"), None) => (SslMode::Require, Check::Nothing),
        (Some("verify-ca"), None | Some("system")) => {
            return Err(unusable("sslmode=verify-ca needs sslrootcert=FILE; or use sslmode=verify-full"));
        }
        (None | Some("verify-full"), _) | (Some("allow" | "prefer" | "require"), Some("system")) => {
            (SslMode::Require, Check::IssuerAndName)
        }
        (Some("allow" | "prefer" | "require" | "verify-ca"), Some(_)) => (SslMode::Require, Check::Issuer),
        _ => return Err(unusable("sslmode must be disable, prefer, require, verify-ca or verify-full")),
    })
}

fn parse_lease(seconds: &str) -> Result<Duration> {
    let seconds = seconds.parse().ok().filter(|seconds| (1..=3600).contains(seconds));
    seconds
        .map(Duration::from_secs)
        .ok_or_else(|| unusable("lease must be a number of seconds from 1 to 3600"))
}

/// The timeouts turn a server that has vanished into an error, which is then retried.
fn fill_in_defaults(config: &mut Config) {
    if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
        config.password(password);
    }
    if config.get_application_name().is_none() {
        config.application_name("mannerly");
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_TIMEOUT);
    }
    if config.get_tcp_user_timeout().is_none() {
        config.tcp_user_timeout(3 * CONNECT_TIMEOUT);
        config.keepalives_idle(CONNECT_TIMEOUT).keepalives_interval(CONNECT_TIMEOUT);
    }
}

fn unusable(why: impl Into<String>) -> Error {
    Error::Address(why.into())
}
