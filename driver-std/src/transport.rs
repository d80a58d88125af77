//! Sends one permitted request with ureq, with every default that would break a promise turned off.

use std::cell::Cell;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use flate2::read::{MultiGzDecoder, ZlibDecoder};
use mannerly_core::Flow;
use rustls::pki_types::{CertificateDer, pem::PemObject};
use rustls::{ClientConfig, RootCertStore};
use ureq::{Agent, config::Config};
use url::Url;

use crate::idle::{Idle, Route};
use crate::response::Received;
use crate::socket::{Allowance, Connection};
use crate::{End, Error, Exchange, Keeper, Options, locked};

/// rustls counts eight for each server, so this serves 1,024 sites.
const TLS_SESSIONS: usize = 8 * 1024;
const HEAD_BYTES: usize = 64 * 1024;
/// Keeps `Instant` arithmetic in range when a policy sets no deadline.
const LONGEST_DEADLINE: Duration = Duration::from_hours(24 * 365);

pub(crate) struct Transport {
    config: Config,
    pub tls: Arc<ClientConfig>,
    idle: Arc<Mutex<Idle>>,
    spool_dir: PathBuf,
    pub stopped: Arc<AtomicBool>,
}

impl Transport {
    pub fn new(user_agent: &str, options: &Options) -> Result<Self, Error> {
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but cross-compiles for a Pi")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mozilla = || Ok(webpki_roots::TLS_SERVER_ROOTS.iter().cloned().collect());
        let mut tls = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| Error::Setup(error.to_string()))?
            .with_root_certificates(options.ca_file.as_deref().map_or_else(mozilla, read_authorities)?)
            .with_no_client_auth();
        tls.resumption = rustls::client::Resumption::in_memory_sessions(TLS_SESSIONS);
        let config = Config::builder()
            // The gate decides about every hop, and needs the headers of every refusal.
            .max_redirects(0)
            .http_status_as_error(false)
            .proxy(None)
            .user_agent(user_agent)
            .accept_encoding("gzip")
            .max_response_header_size(HEAD_BYTES)
            .input_buffer_size(HEAD_BYTES + 1024)
            .output_buffer_size(16 * 1024)
            .build();
        let spool_dir = options.spool_dir.clone().unwrap_or_else(std::env::temp_dir);
        Ok(Self { config, tls: Arc::new(tls), idle: Arc::default(), spool_dir, stopped: Arc::default() })
    }

    /// Sends the request once, on whichever connection. An error is the journal's or the temporary file's.
    pub fn send(
        &self,
        keeper: &Keeper,
        exchange: &mut Exchange,
        headers: &[(&str, String)],
        received: &mut Received,
    ) -> io::Result<End> {
        let url = Url::parse(exchange.url()).map_err(io::Error::other)?;
        let route = (url.origin(), exchange.address());
        let connection = match self.connect(exchange, &url, &route) {
            Ok(connection) => connection,
            Err(error) => return Ok(End::NoConnection(describe(&error))),
        };
        // An agent of its own, so that no cookie outlives the request even if another crate turns on
        // ureq's cookie store.
        let agent = Agent::with_parts(self.config.clone(), connection.clone(), connection.clone());
        // Where one lost answer holds the site, a handshake is the smaller risk.
        let limits = &keeper.policy_file().policy().limits;
        let close = limits.any_error_holds.then_some(("Connection", "close"));
        let headers = headers.iter().map(|(name, value)| (*name, value.as_str())).chain(close);
        let request = headers.fold(agent.get(exchange.url()), |all, (name, value)| all.header(name, value));
        let (head, body) = match request.call().inspect_err(|_| locked(&self.idle).distrust(&route)) {
            Ok(response) => response.into_parts(),
            Err(error) => return Ok(self.broken(&error.into_io())),
        };
        let complete = || {
            let lifetime = Idle::lifetime(&head);
            if connection.is_reusable() && lifetime > Duration::from_millis(limits.interval_ms) {
                Idle::keep(&self.idle, route, connection, lifetime);
            }
            Ok(End::Complete)
        };
        let headers = || head.headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes()));
        received.set_head(head.status.as_u16(), headers());
        if keeper.head(exchange, received.status, headers()) == Flow::Stop {
            return complete();
        }

        // One byte past the allowance, so that the gate sees it broken.
        let counted = Cell::new(0);
        let body = Counting(body.into_reader().take(exchange.byte_allowance().saturating_add(1)), &counted);
        let encoding = head.headers.get("content-encoding").map(|name| name.as_bytes().to_ascii_lowercase());
        let mut decoded: Box<dyn Read> = match encoding.as_deref().map(<[u8]>::trim_ascii) {
            None | Some(b"" | b"identity" | b"none" | b"utf-8") => Box::new(body),
            Some(b"gzip" | b"x-gzip") => Box::new(MultiGzDecoder::new(body)),
            Some(b"deflate") => Box::new(ZlibDecoder::new(body)),
            Some(_) => return Ok(End::Undecodable),
        };
        // Not on the stack, which each of many threads would keep.
        let mut piece = vec![0; 64 * 1024];
        loop {
            keeper.reserve_bytes(exchange)?;
            let read = decoded.read(&mut piece);
            let within_allowance = exchange.wire(counted.take());
            match read {
                _ if within_allowance == Flow::Stop => return Ok(End::Complete),
                Err(error) => return Ok(self.broken(&error)),
                Ok(0) => return complete(),
                Ok(length) if exchange.body(&piece[..length]) == Flow::Stop => return Ok(End::Complete),
                Ok(length) => received.append(&piece[..length], Some(&self.spool_dir))?,
            }
        }
    }

    fn connect(&self, exchange: &Exchange, url: &Url, route: &Route) -> io::Result<Connection> {
        let (now, time) = (Instant::now(), exchange.time_left().min(LONGEST_DEADLINE));
        let allowance = Allowance {
            until: now + exchange.send_within().min(time),
            deadline: Some(now + time),
            raw_bytes: exchange.byte_allowance().saturating_mul(2).saturating_add(4 * HEAD_BYTES as u64),
            stopped: self.stopped.clone(),
        };
        let idle = locked(&self.idle).take(route, &allowance);
        idle.map_or_else(|| Connection::open(url, route.1, &self.tls, allowance), Ok)
    }

    fn broken(&self, error: &io::Error) -> End {
        if self.stopped.load(Ordering::Relaxed) { End::Cancelled } else { End::Broken(describe(error)) }
    }
}

fn describe(error: &io::Error) -> String {
    match error.get_ref().and_then(|cause| cause.downcast_ref()) {
        Some(rustls::Error::InvalidMessage(rustls::InvalidMessage::InvalidContentType)) => {
            "the server does not speak TLS; its address may start with http://".to_owned()
        }
        _ => error.to_string(),
    }
}

struct Counting<'a, R>(R, &'a Cell<usize>);

impl<R: Read> Read for Counting<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|length| self.1.update(|counted| counted + length))
    }
}

fn read_authorities(path: &Path) -> Result<RootCertStore, Error> {
    let problem = |cause: &dyn std::fmt::Display| {
        Error::Setup(format!("cannot use {} as a CA file: {cause}", path.display()))
    };
    let (file, mut roots) = (std::fs::read(path).map_err(|error| problem(&error))?, RootCertStore::empty());
    let certificates: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&file).collect();
    roots.add_parsable_certificates(certificates.map_err(|error| problem(&error))?);
    if roots.is_empty() { Err(problem(&"it holds no PEM certificate")) } else { Ok(roots) }
}
