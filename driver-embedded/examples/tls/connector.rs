//! A connector for Linux: TCP from the standard library, and TLS from rustls.

use std::io;
use std::net::{IpAddr, TcpStream, ToSocketAddrs};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use embedded_io::ErrorKind;
use mannerly_core::Now;
use mannerly_embedded::{Connector, Peer};
use rustls::pki_types::ServerName;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

/// The clock that deadlines are on.
pub fn now() -> Now {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    Now::new(START.elapsed().as_millis() as u64)
}

fn time_until(deadline_ms: u64) -> io::Result<Duration> {
    let left = deadline_ms.checked_sub(now().monotonic_ms()).filter(|left| *left > 0);
    left.map(Duration::from_millis).ok_or(io::ErrorKind::TimedOut.into())
}

pub struct Linux(Arc<ClientConfig>);

impl Linux {
    /// Accepts only a certificate that is current, names the host, and leads to one of `roots`.
    pub fn trusting(roots: RootCertStore) -> Result<Self, rustls::Error> {
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but cross-compiles easily")]
        let builder = ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let config = builder.with_safe_default_protocol_versions()?.with_root_certificates(roots);
        Ok(Self(config.with_no_client_auth().into()))
    }
}

impl Connector for Linux {
    type Stream<'a> = Stream;

    const HAS_TLS: bool = true;

    fn resolve(&mut self, host: &str) -> Option<IpAddr> {
        Some((host.trim_matches(['[', ']']), 0).to_socket_addrs().ok()?.next()?.ip())
    }

    fn resolve_all(&mut self, host: &str, found: &mut dyn FnMut(IpAddr)) {
        let sockets = (host.trim_matches(['[', ']']), 0).to_socket_addrs();
        sockets.into_iter().flatten().for_each(|socket| found(socket.ip()));
    }

    fn connect(&mut self, peer: &Peer<'_>) -> Option<Stream> {
        Some(Stream(Box::new(Socket { deadline_ms: peer.deadline_ms, ..Socket::open(peer).ok()? })))
    }

    fn connect_tls(&mut self, peer: &Peer<'_>) -> Option<Stream> {
        let name = ServerName::try_from(peer.host.trim_matches(['[', ']']).to_owned()).ok()?;
        let mut tls = ClientConnection::new(self.0.clone(), name).ok()?;
        let mut socket = Socket::open(peer).ok()?;
        while tls.is_handshaking() {
            tls.complete_io(&mut socket).inspect_err(|error| eprintln!("{}: {error}", peer.host)).ok()?;
        }
        socket.deadline_ms = peer.deadline_ms;
        Some(Stream(Box::new(StreamOwned::new(tls, socket))))
    }
}

/// The deadline is kept below TLS, where one read of a record can be many reads of the socket.
struct Socket {
    tcp: TcpStream,
    deadline_ms: u64,
}

impl Socket {
    fn open(peer: &Peer<'_>) -> io::Result<Self> {
        let tcp = TcpStream::connect_timeout(&peer.address, time_until(peer.connect_by_ms)?)?;
        Ok(Self { tcp, deadline_ms: peer.connect_by_ms })
    }
}

impl io::Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.tcp.set_read_timeout(Some(time_until(self.deadline_ms)?))?;
        self.tcp.read(buffer)
    }
}

impl io::Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.tcp.set_write_timeout(Some(time_until(self.deadline_ms)?))?;
        self.tcp.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.tcp.flush()
    }
}

trait Duplex: io::Read + io::Write {}

impl<T: io::Read + io::Write> Duplex for T {}

pub struct Stream(Box<dyn Duplex>);

impl embedded_io::ErrorType for Stream {
    type Error = ErrorKind;
}

impl embedded_io::Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        self.0.read(buffer).map_err(|_| ErrorKind::Other)
    }
}

impl embedded_io::Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        self.0.write(bytes).map_err(|_| ErrorKind::Other)
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        self.0.flush().map_err(|_| ErrorKind::Other)
    }
}
