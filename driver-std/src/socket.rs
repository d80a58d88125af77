//! The connection under ureq: to the address that was charged, within the permit's time and bytes.

use std::io::ErrorKind::{Interrupted, TimedOut, WouldBlock};
use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, Either, LazyBuffers, NextTimeout, RustlsConnector, Transport,
};

use crate::locked;

/// How long a read blocks before it looks at the deadline and the stop flag.
const READ_SLICE: Duration = Duration::from_millis(200);

/// How long an answer may still take after a stop. The revisit rules do not let a lost one be asked again.
const GRACE: Duration = Duration::from_secs(2);

/// How far a request has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    /// The TLS handshake included, so no byte of the request is written.
    Connecting,
    Sending,
    Answered,
}

/// The terms of one connection.
#[derive(Debug, Clone)]
pub(crate) struct Dial {
    pub address: SocketAddr,
    pub send_by: Instant,
    pub deadline: Instant,
    /// Counts heads, chunk framing and TLS records too, none of which the body's reader sees.
    pub raw_bytes: u64,
    pub stage: Arc<Mutex<Stage>>,
    pub stopped: Arc<AtomicBool>,
    /// Shared between connections, because it caches the parsed trust roots.
    pub tls: Arc<RustlsConnector>,
}

impl Resolver for Dial {
    fn resolve(&self, _: &Uri, _: &Config, _: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let mut addresses = self.empty();
        addresses.push(self.address);
        Ok(addresses)
    }
}

impl Connector for Dial {
    type Out = Box<dyn Transport>;

    fn connect(&self, details: &ConnectionDetails, _: Option<()>) -> Result<Option<Self::Out>, ureq::Error> {
        let stream = TcpStream::connect_timeout(&self.address, left(self.send_by)?)?;
        stream.set_read_timeout(Some(READ_SLICE))?;
        if details.needs_tls() {
            stream.set_nodelay(true)?;
        }
        let buffers =
            LazyBuffers::new(details.config.input_buffer_size(), details.config.output_buffer_size());
        let secured = self.tls.connect(details, Some(Socket { stream, buffers, dial: self.clone() }))?;
        left(self.send_by)?;
        *locked(&self.stage) = Stage::Sending;
        Ok(secured.map(Either::boxed))
    }
}

#[derive(Debug)]
struct Socket {
    stream: TcpStream,
    buffers: LazyBuffers,
    dial: Dial,
}

impl Transport for Socket {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, _: NextTimeout) -> Result<(), ureq::Error> {
        // A process that was frozen must not send on a permit whose window or lease has run out.
        let is_answered = *locked(&self.dial.stage) == Stage::Answered;
        let until = if is_answered { self.dial.deadline } else { self.dial.send_by };
        self.stream.set_write_timeout(Some(left(until)?))?;
        Ok(self.stream.write_all(&self.buffers.output()[..amount])?)
    }

    fn await_input(&mut self, _: NextTimeout) -> Result<bool, ureq::Error> {
        loop {
            if self.dial.stopped.load(Ordering::Relaxed) {
                self.dial.deadline = self.dial.deadline.min(Instant::now() + GRACE);
            }
            let is_connecting = *locked(&self.dial.stage) == Stage::Connecting;
            left(if is_connecting { self.dial.send_by.min(self.dial.deadline) } else { self.dial.deadline })?;
            match self.stream.read(self.buffers.input_append_buf()) {
                Ok(amount) => {
                    let left = self.dial.raw_bytes.checked_sub(amount as u64);
                    self.dial.raw_bytes =
                        left.ok_or_else(|| io::Error::other("far more framing than content"))?;
                    self.buffers.input_appended(amount);
                    return Ok(amount > 0);
                }
                Err(error) if matches!(error.kind(), WouldBlock | TimedOut | Interrupted) => {}
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// Never pooled: the next request may be charged to another address.
    fn is_open(&mut self) -> bool {
        false
    }
}

fn left(until: Instant) -> io::Result<Duration> {
    let left = until.saturating_duration_since(Instant::now());
    if left.is_zero() { Err(io::Error::new(TimedOut, "the deadline passed")) } else { Ok(left) }
}
