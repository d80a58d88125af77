//! Where the server is, and how to connect to it.

use std::time::Duration;

use postgres::Config;
use postgres::config::Host;

use super::parameters::{Parameters, unusable};
use super::tls::Tls;
use crate::sql::Result;

const DEFAULT_LEASE: Duration = Duration::from_secs(30);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Address {
    pub(super) config: Config,
    pub(super) tls: Tls,
    pub(super) lease: Duration,
}

impl Address {
    pub(super) fn parse(url: &str) -> Result<Self> {
        let mut parameters = Parameters::read(url)?;
        let lease = parameters.take("lease").map_or(Ok(DEFAULT_LEASE), |seconds| parse_lease(&seconds))?;
        let mut tls = Tls::new(&mut parameters)?;
        let mut config =
            parameters.into_text().parse::<Config>().map_err(|error| unusable(super::describe(&error)))?;
        fill_in_defaults(&mut config);
        // libpq never encrypts a Unix socket.
        let hosts = config.get_hosts();
        if !hosts.is_empty()
            && config.get_hostaddrs().is_empty()
            && !hosts.iter().any(|host| matches!(host, Host::Tcp(_)))
        {
            tls.disable();
        }
        Ok(Self { config, tls, lease })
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

fn parse_lease(seconds: &str) -> Result<Duration> {
    let seconds = seconds.parse().ok().filter(|seconds| (1..=3600).contains(seconds));
    seconds
        .map(Duration::from_secs)
        .ok_or_else(|| unusable("lease must be a number of seconds from 1 to 3600"))
}

/// The timeouts turn a server that has vanished into an error, which is then retried.
fn fill_in_defaults(config: &mut Config) {
    // The client does no TLS without a host name.
    if config.get_hosts().is_empty() {
        let addresses: Vec<_> = config.get_hostaddrs().iter().map(ToString::to_string).collect();
        for address in addresses {
            config.host(&address);
        }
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
