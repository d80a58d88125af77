//! The connection under ureq: to the address that was charged, within the permit's time and bytes.

use std::io::ErrorKind::{Interrupted, TimedOut, WouldBlock};
use std::io::{self, Read, Write};
use std::net::{IpAddr, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustls::{ClientConfig, ClientConnection, Stream};
use ureq::unversioned::resolver::{ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{self, Buffers, ConnectionDetails, Connector, LazyBuffers, NextTimeout};
use ureq::{config::Config, http::Uri};
use url::Url;

use crate::locked;

/// How long a read blocks before it looks at the deadline and the stop flag.
const READ_SLICE: Duration = Duration::from_millis(200);
/// How long an answer may still take after a stop. The revisit rules do not let a lost one be asked again.
const GRACE: Duration = Duration::from_secs(2);

/// What one request may use of a connection.
#[derive(Debug, Clone)]
pub(crate) struct Allowance {
    /// A process that was frozen must not send on a permit whose window or lease has run out.
    pub until: Instant,
    /// Takes the place of `until` once the request is written.
    pub deadline: Option<Instant>,
    /// Counts heads, chunk framing and TLS records too, none of which the body's reader sees.
    pub raw_bytes: u64,
    pub stopped: Arc<AtomicBool>,
}

#[derive(Debug)]
struct Socket(TcpStream, Allowance);

impl Socket {
    /// Repeats a read or a peek until it has a result or the time is up.
    fn until_deadline(
        &mut self,
        mut call: impl FnMut(&mut TcpStream) -> io::Result<usize>,
    ) -> io::Result<usize> {
        let Self(stream, terms) = self;
        loop {
            if terms.stopped.load(Ordering::Relaxed) {
                terms.until = terms.until.min(Instant::now() + GRACE);
            }
            left(terms.until)?;
            match call(stream) {
                Err(error) if matches!(error.kind(), WouldBlock | TimedOut | Interrupted) => {}
                result => return result,
            }
        }
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let amount = self.until_deadline(|stream| stream.read(buffer))?;
        let excess = || io::Error::other("far more framing than content");
        self.1.raw_bytes = self.1.raw_bytes.checked_sub(amount as u64).ok_or_else(excess)?;
        Ok(amount)
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.set_write_timeout(Some(left(self.1.until)?))?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A handle on a connection. It is also ureq's resolver and connector, so ureq neither looks up nor dials.
#[derive(Debug, Clone)]
pub(crate) struct Connection(Arc<Mutex<State>>);

#[derive(Debug)]
struct State {
    socket: Socket,
    tls: Option<ClientConnection>,
    is_reusable: bool,
}

impl Connection {
    /// Includes the TLS handshake, so no byte of a request is written before this succeeds.
    pub fn open(url: &Url, to: IpAddr, tls: &Arc<ClientConfig>, allowance: Allowance) -> io::Result<Self> {
        let address = (to, url.port_or_known_default().unwrap_or_default()).into();
        let mut socket = Socket(TcpStream::connect_timeout(&address, left(allowance.until)?)?, allowance);
        socket.0.set_read_timeout(Some(READ_SLICE))?;
        let handshake = || {
            let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned();
            let name = host.try_into().map_err(io::Error::other)?;
            let mut tls = ClientConnection::new(tls.clone(), name).map_err(io::Error::other)?;
            socket.0.set_nodelay(true)?;
            tls.complete_io(&mut socket).map(|_| tls)
        };
        let tls = (url.scheme() == "https").then(handshake).transpose()?;
        left(socket.1.until).map(|_| Self(Arc::new(Mutex::new(State { socket, tls, is_reusable: false }))))
    }

    /// Whether the last answer was read to its end, and lets another request follow.
    pub fn is_reusable(&self) -> bool {
        locked(&self.0).is_reusable
    }

    /// Readies it for another request. Fails if the server has closed it or sent anything, or time is up.
    pub fn renew(&self, allowance: &Allowance) -> bool {
        let State { socket, tls, is_reusable } = &mut *locked(&self.0);
        (socket.1, *is_reusable) = (allowance.clone(), false);
        let peeked = socket.0.set_nonblocking(true).and_then(|()| socket.0.peek(&mut [0]));
        peeked.is_err_and(|error| error.kind() == WouldBlock)
            && socket.0.set_nonblocking(false).and(left(allowance.until)).is_ok()
            && tls.as_ref().is_none_or(|tls| tls.wants_read())
    }
}

impl Resolver for Connection {
    fn resolve(&self, _: &Uri, _: &Config, _: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        Ok(self.empty())
    }
}

impl Connector for Connection {
    type Out = Buffered;

    fn connect(&self, to: &ConnectionDetails, _: Option<()>) -> Result<Option<Buffered>, ureq::Error> {
        let buffers = LazyBuffers::new(1, to.config.output_buffer_size());
        Ok(Some(Buffered { state: self.0.clone(), buffers, input_bytes: to.config.input_buffer_size() }))
    }
}

#[derive(Debug)]
pub(crate) struct Buffered {
    state: Arc<Mutex<State>>,
    buffers: LazyBuffers,
    input_bytes: usize,
}

impl transport::Transport for Buffered {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, _: NextTimeout) -> Result<(), ureq::Error> {
        let (State { socket, tls, .. }, bytes) =
            (&mut *locked(&self.state), &self.buffers.output()[..amount]);
        let Some(tls) = tls else { return Ok(socket.write_all(bytes)?) };
        // Without the flush, rustls would hide a failed write and try it again later.
        let mut stream = Stream::new(tls, socket);
        Ok(stream.write_all(bytes).and_then(|()| stream.flush())?)
    }

    fn await_input(&mut self, _: NextTimeout) -> Result<bool, ureq::Error> {
        let State { socket, tls, .. } = &mut *locked(&self.state);
        if let Some(deadline) = socket.1.deadline.take() {
            socket.1.until = deadline;
            // A thousand requests may wait at once, so none holds a buffer until its answer begins.
            self.buffers = LazyBuffers::new(self.input_bytes, 1);
            socket.until_deadline(|stream| stream.peek(&mut [0]))?;
        }
        let buffer = self.buffers.input_append_buf();
        let amount =
            if let Some(tls) = tls { Stream::new(tls, socket).read(buffer) } else { socket.read(buffer) }?;
        self.buffers.input_appended(amount);
        Ok(amount > 0)
    }

    /// ureq asks this only of a connection that it would pool. Its own pool ignores the address.
    fn is_open(&mut self) -> bool {
        locked(&self.state).is_reusable = true;
        false
    }

    fn is_tls(&self) -> bool {
        locked(&self.state).tls.is_some()
    }
}

fn left(until: Instant) -> io::Result<Duration> {
    let left = until.saturating_duration_since(Instant::now());
    if left.is_zero() { Err(io::Error::new(TimedOut, "the deadline passed")) } else { Ok(left) }
}
