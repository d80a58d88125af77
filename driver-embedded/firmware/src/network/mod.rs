//! One TCP or TLS connection at a time, over embassy-net.

mod libc;
mod tls;

use core::net::{IpAddr, SocketAddr};

use embassy_net::Stack;
use embassy_net::dns::DnsQueryType;
use embassy_net::tcp::TcpSocket;
use embassy_time::{Duration, Instant, with_deadline, with_timeout};
use embedded_io_async::{Error, ErrorKind, ErrorType, Read, Write};
use mannerly_core::policy::Broker;
use mannerly_embedded::{AsyncConnector, AsyncStream, Peer};
use mbedtls_rs::{Session, Tls};

use crate::executor;
pub use libc::arena_free;

pub const NO_ADDRESS: &str = "its name has no address";
const NO_CONNECTION: &str = "no connection could be made";
const LOOK_UP_WITHIN: Duration = Duration::from_secs(30);
const BROKER_ANSWERS_WITHIN: Duration = Duration::from_secs(30);
/// How long the server has to answer each step of our close.
const CLOSING: Duration = Duration::from_millis(500);

pub struct Buffers {
    /// A whole window fits into the Ethernet controller's queue.
    received: [u8; 8192],
    to_send: [u8; 1536],
}

impl Buffers {
    pub const fn new() -> Self {
        Self { received: [0; _], to_send: [0; _] }
    }
}

pub struct Network {
    pub stack: Stack<'static>,
    /// Why the last connection to a shop could not be opened.
    pub problem: Option<&'static str>,
    buffers: &'static mut Buffers,
    tls: Tls<'static>,
    roots: &'static str,
}

impl Network {
    pub fn new(stack: Stack<'static>, buffers: &'static mut Buffers, roots: &'static str) -> Self {
        Self { stack, problem: None, buffers, tls: tls::start(), roots }
    }

    /// Returns once DHCP has given the board an address.
    pub async fn wait_for_address(&self) {
        if self.stack.is_config_up() {
            return;
        }
        println!("network: asking for an address");
        while with_timeout(Duration::from_secs(60), self.stack.wait_config_up()).await.is_err() {
            executor::expect_progress_by(Instant::now());
        }
        if let Some(config) = self.stack.config_v4() {
            println!("address: {}", config.address);
        }
    }

    /// The stream has no deadline, because MQTT notices a silent broker by itself.
    pub async fn connect_broker(
        &mut self,
        broker: &Broker<'static>,
        tries: usize,
    ) -> Result<Stream<'_>, &'static str> {
        let address = look_up(self.stack, broker.host).await.cycle().nth(tries % 12).ok_or(NO_ADDRESS)?;
        let roots = if broker.roots.is_empty() { self.roots } else { broker.roots };
        let (address, by) = (SocketAddr::new(address, broker.port), Instant::now() + BROKER_ANSWERS_WITHIN);
        let link = open(self.stack, self.buffers, address, Some((&self.tls, roots, broker.host)), by).await?;
        Ok(Stream { link, deadline: Instant::MAX })
    }

    async fn connect_shop(&mut self, peer: &Peer<'_>, is_secure: bool) -> Option<Stream<'_>> {
        let (by, deadline) =
            (Instant::from_millis(peer.connect_by_ms), Instant::from_millis(peer.deadline_ms));
        executor::expect_progress_by(deadline);
        let tls = is_secure.then_some((&self.tls, self.roots, peer.host));
        let link = open(self.stack, self.buffers, peer.address, tls, by).await;
        self.problem = link.as_ref().err().copied();
        link.ok().map(|link| Stream { link, deadline })
    }
}

pub async fn look_up(stack: Stack<'_>, host: &str) -> impl Iterator<Item = IpAddr> + Clone + use<> {
    executor::expect_progress_by(Instant::now() + LOOK_UP_WITHIN);
    let found = with_timeout(LOOK_UP_WITHIN, stack.dns_query(host, DnsQueryType::A)).await;
    found.ok().and_then(Result::ok).unwrap_or_default().into_iter().map(IpAddr::from)
}

/// With `tls`, the server must have a certificate from those roots for that name.
async fn open<'a>(
    stack: Stack<'a>,
    buffers: &'a mut Buffers,
    address: SocketAddr,
    tls: Option<(&'a Tls<'static>, &'static str, &str)>,
    by: Instant,
) -> Result<Link<'a>, &'static str> {
    let SocketAddr::V4(address) = address else { return Err(NO_CONNECTION) };
    let socket = TcpSocket::new(stack, &mut buffers.received, &mut buffers.to_send);
    let mut link = match tls {
        Some((tls, roots, host)) => Link::Secure(tls::session(tls, roots, host, socket)?),
        None => Link::Plain(socket),
    };
    let connect = async {
        link.socket().connect(address).await.map_err(|_| NO_CONNECTION)?;
        let Link::Secure(session) = &mut link else { return Ok(()) };
        session.connect().await.map_err(|error| tls::explain(error, session.tls_verification_details()))
    };
    match with_deadline(by, connect).await.unwrap_or(Err(NO_CONNECTION)) {
        Ok(()) => Ok(link),
        Err(problem) => {
            link.close().await;
            Err(problem)
        }
    }
}

impl AsyncConnector for Network {
    type Stream<'a> = Stream<'a>;

    const HAS_TLS: bool = true;

    async fn resolve(&mut self, host: &str, found: &mut dyn FnMut(IpAddr)) {
        look_up(self.stack, host).await.for_each(found);
    }

    async fn connect(&mut self, peer: &Peer<'_>) -> Option<Stream<'_>> {
        self.connect_shop(peer, false).await
    }

    async fn connect_tls(&mut self, peer: &Peer<'_>) -> Option<Stream<'_>> {
        self.connect_shop(peer, true).await
    }
}

enum Link<'a> {
    Plain(TcpSocket<'a>),
    Secure(Session<'a, TcpSocket<'a>>),
}

impl<'a> Link<'a> {
    fn socket(&mut self) -> &mut TcpSocket<'a> {
        match self {
            Self::Plain(socket) => socket,
            Self::Secure(session) => session.stream(),
        }
    }

    async fn close(&mut self) {
        if let Self::Secure(session) = self {
            let _ = with_timeout(CLOSING, session.close()).await;
        }
        let socket = self.socket();
        socket.close();
        let _ = with_timeout(CLOSING, socket.flush()).await;
        // The reset stops a server that is still sending.
        socket.abort();
        let _ = with_timeout(CLOSING, socket.flush()).await;
    }
}

pub struct Stream<'a> {
    link: Link<'a>,
    deadline: Instant,
}

async fn by<T>(
    deadline: Instant,
    action: impl Future<Output = Result<T, impl Error>>,
) -> Result<T, ErrorKind> {
    with_deadline(deadline, action).await.map_err(|_| ErrorKind::TimedOut)?.map_err(|error| error.kind())
}

impl ErrorType for Stream<'_> {
    type Error = ErrorKind;
}

impl Read for Stream<'_> {
    async fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        match &mut self.link {
            Link::Plain(socket) => by(self.deadline, socket.read(buffer)).await,
            Link::Secure(session) => by(self.deadline, session.read(buffer)).await,
        }
    }
}

impl Write for Stream<'_> {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        match &mut self.link {
            Link::Plain(socket) => by(self.deadline, socket.write(bytes)).await,
            Link::Secure(session) => by(self.deadline, session.write(bytes)).await,
        }
    }

    async fn flush(&mut self) -> Result<(), ErrorKind> {
        match &mut self.link {
            Link::Plain(socket) => by(self.deadline, socket.flush()).await,
            Link::Secure(session) => by(self.deadline, session.flush()).await,
        }
    }
}

impl AsyncStream for Stream<'_> {
    async fn close(&mut self) {
        self.link.close().await;
    }
}
