//! The time and the network, as the program lends them.

use core::net::{IpAddr, SocketAddr};

use embedded_io::{Read, Write};
use mannerly_core::Now;

/// The board's clocks. Any `Fn() -> Now` is one.
pub trait Clock {
    /// The monotonic time, which must keep running during sleep, and the wall time if it is trusted.
    fn now(&self) -> Now;
}

impl<F: Fn() -> Now> Clock for F {
    fn now(&self) -> Now {
        self()
    }
}

/// Opens one stream for each request. Dropping the stream must close the connection.
pub trait Connector {
    /// An open connection. A read or write must give up at [`Peer::deadline_ms`], and a read must give
    /// 0 only for an orderly close.
    type Stream<'a>: Read + Write
    where
        Self: 'a;

    /// Whether [`connect_tls`](Self::connect_tls) is implemented. If not, https URLs are refused.
    const HAS_TLS: bool = false;

    /// Finds one address for a name, or reads an address that a URL spells out.
    fn resolve(&mut self, host: &str) -> Option<IpAddr>;

    /// Opens a plain connection. It is never called for an https URL.
    fn connect(&mut self, peer: &Peer<'_>) -> Option<Self::Stream<'_>>;

    /// Opens a connection, and completes a TLS handshake that verifies the certificate of [`Peer::host`].
    fn connect_tls(&mut self, _peer: &Peer<'_>) -> Option<Self::Stream<'_>> {
        None
    }
}

/// Whom to dial, and for how long. Times are on the [`Clock`]'s monotonic scale.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Peer<'a> {
    /// The address that was charged. Dial this one and no other.
    pub address: SocketAddr,
    /// The URL's host; an IPv6 address is in brackets.
    pub host: &'a str,
    /// A connection that is not open by then is not used.
    pub connect_by_ms: u64,
    /// The end of the whole exchange.
    pub deadline_ms: u64,
}
