//! Sends one permitted request with ureq, with every default that would break a promise turned off.

use std::cell::Cell;
use std::io::{self, Read};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use flate2::read::{MultiGzDecoder, ZlibDecoder};
use mannerly_core::Flow;
use ureq::Agent;
use ureq::config::Config;
use ureq::tls::{PemItem, RootCerts, TlsConfig};
use ureq::unversioned::transport::RustlsConnector;

use crate::response::Received;
use crate::socket::{Dial, Stage};
use crate::{End, Error, Exchange, Keeper, Options, locked};

const HEAD_BYTES: usize = 64 * 1024;
/// Keeps `Instant` arithmetic in range when a policy sets no deadline.
const LONGEST_DEADLINE: Duration = Duration::from_hours(24 * 365);

pub(crate) struct Transport {
    config: Config,
    tls: Arc<RustlsConnector>,
    spool_dir: PathBuf,
    pub stopped: Arc<AtomicBool>,
}

impl Transport {
    pub fn new(user_agent: &str, options: &Options) -> Result<Self, Error> {
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but cross-compiles easily for a Pi"
        )]
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
            .root_certs(options.ca_file.as_deref().map_or(Ok(RootCerts::WebPki), read_authorities)?);
        let config = Config::builder()
            // The gate decides about every hop, and needs the headers of every refusal.
            .max_redirects(0)
            .http_status_as_error(false)
            .proxy(None)
            .max_idle_connections(0)
            .user_agent(user_agent)
            .accept_encoding("gzip")
            .max_response_header_size(HEAD_BYTES)
            .input_buffer_size(HEAD_BYTES + 1024)
            .output_buffer_size(16 * 1024)
            .tls_config(tls.build())
            .build();
        let spool_dir = options.spool_dir.clone().unwrap_or_else(std::env::temp_dir);
        Ok(Self { config, tls: Arc::default(), spool_dir, stopped: Arc::default() })
    }

    /// The connection is closed when this returns. An error is the temporary file's.
    pub fn send(&self, keeper: &Keeper, exchange: &mut Exchange, received: &mut Received) -> io::Result<End> {
        let (now, stage) = (Instant::now(), Arc::new(Mutex::new(Stage::Connecting)));
        let dial = Dial {
            address: SocketAddr::new(exchange.address(), exchange.port()),
            send_by: now + exchange.send_within(),
            deadline: now + exchange.time_left().min(LONGEST_DEADLINE),
            raw_bytes: exchange.byte_allowance().saturating_mul(2).saturating_add(4 * HEAD_BYTES as u64),
            stage: stage.clone(),
            stopped: self.stopped.clone(),
            tls: self.tls.clone(),
        };
        // An agent of its own, so that no cookie outlives the request even if another crate turns on
        // ureq's cookie store.
        let request = Agent::with_parts(self.config.clone(), dial.clone(), dial).get(exchange.url());
        let request =
            exchange.conditions().fold(request, |request, (name, value)| request.header(name, value));
        let (head, body) = match request.header("Connection", "close").call() {
            Ok(response) => response.into_parts(),
            Err(error) => return Ok(self.broken(&error.into_io(), *locked(&stage))),
        };
        *locked(&stage) = Stage::Answered;
        let headers = || head.headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes()));
        received.status = head.status.as_u16();
        received.headers = headers()
            .filter(|(name, _)| *name != "set-cookie")
            .map(|(name, value)| (name.to_owned(), String::from_utf8_lossy(value).into_owned()))
            .collect();
        if keeper.head(exchange, received.status, headers()) == Flow::Stop {
            return Ok(End::Complete);
        }

        // One byte past the allowance, so that the gate sees it broken.
        let counted = Cell::new(0);
        let body = Counting {
            inner: body.into_reader().take(exchange.byte_allowance().saturating_add(1)),
            counted: &counted,
        };
        let encoding = headers()
            .find(|(name, _)| *name == "content-encoding")
            .map(|(_, value)| value.to_ascii_lowercase());
        let mut decoded: Box<dyn Read> = match encoding.as_deref().map(<[u8]>::trim_ascii) {
            None | Some(b"" | b"identity" | b"none" | b"utf-8") => Box::new(body),
            Some(b"gzip" | b"x-gzip") => Box::new(MultiGzDecoder::new(body)),
            Some(b"deflate") => Box::new(ZlibDecoder::new(body)),
            Some(_) => return Ok(End::Undecodable),
        };
        let mut piece = [0; 64 * 1024];
        loop {
            let read = decoded.read(&mut piece);
            let within_allowance = exchange.wire(counted.take());
            match read {
                _ if within_allowance == Flow::Stop => return Ok(End::Complete),
                Err(error) => return Ok(self.broken(&error, Stage::Answered)),
                Ok(0) => return Ok(End::Complete),
                Ok(length) if exchange.body(&piece[..length]) == Flow::Stop => return Ok(End::Complete),
                Ok(length) => received.append(&piece[..length], &self.spool_dir)?,
            }
        }
    }

    fn broken(&self, error: &io::Error, stage: Stage) -> End {
        let problem = match error.get_ref().and_then(|cause| cause.downcast_ref()) {
            Some(rustls::Error::InvalidMessage(rustls::InvalidMessage::InvalidContentType)) => {
                "the server does not speak TLS; its address may start with http://".to_owned()
            }
            _ => error.to_string(),
        };
        match stage {
            Stage::Connecting => End::NoConnection(problem),
            _ if self.stopped.load(Ordering::Relaxed) => End::Cancelled,
            _ => End::Broken(problem),
        }
    }
}

struct Counting<'a, R> {
    inner: R,
    counted: &'a Cell<usize>,
}

impl<R: Read> Read for Counting<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).inspect(|length| self.counted.set(self.counted.get() + length))
    }
}

fn read_authorities(path: &Path) -> Result<RootCerts, Error> {
    let problem = |cause: &dyn std::fmt::Display| {
        Error::Setup(format!("cannot use {} as a CA file: {cause}", path.display()))
    };
    let mut certificates = Vec::new();
    for item in ureq::tls::parse_pem(&std::fs::read(path).map_err(|error| problem(&error))?) {
        if let PemItem::Certificate(certificate) = item.map_err(|error| problem(&error))? {
            certificates.push(certificate);
        }
    }
    if certificates.is_empty() {
        Err(problem(&"it holds no PEM certificate"))
    } else {
        Ok(RootCerts::new_with_certs(&certificates))
    }
}
