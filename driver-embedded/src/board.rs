//! The time, the network and the flash, as the program lends them.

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

    /// Gives each of a name's addresses to `found`. The first four are tried in turn until one connects.
    fn resolve_all(&mut self, host: &str, found: &mut dyn FnMut(IpAddr)) {
        self.resolve(host).into_iter().for_each(found);
    }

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

/// The NOR flash that a client keeps its state in, all of it. Offsets count from its start.
///
/// It needs two or more erase blocks, erased to `0xff` before the first use. Each call covers whole
/// units, a buffer is aligned to four bytes, and no unit is written twice between erases.
///
/// The items are those of embedded-storage's `NorFlash`, so a HAL's flash needs only forwarding:
///
/// ```
/// use embedded_storage::nor_flash::NorFlash;
///
/// struct Partition<F>(F);
///
/// impl<F: NorFlash> mannerly_embedded::Flash for Partition<F> {
///     type Error = F::Error;
///     const READ_SIZE: usize = F::READ_SIZE;
///     const WRITE_SIZE: usize = F::WRITE_SIZE;
///     const ERASE_SIZE: usize = F::ERASE_SIZE;
///
///     fn capacity(&self) -> usize { self.0.capacity() }
///     fn read(&mut self, at: u32, bytes: &mut [u8]) -> Result<(), F::Error> { self.0.read(at, bytes) }
///     fn write(&mut self, at: u32, bytes: &[u8]) -> Result<(), F::Error> { self.0.write(at, bytes) }
///     fn erase(&mut self, from: u32, to: u32) -> Result<(), F::Error> { self.0.erase(from, to) }
/// }
/// ```
pub trait Flash {
    /// Why a call failed. The client reports each as [`Error::Flash`](crate::Error::Flash).
    type Error;

    /// The unit of reading, in bytes. It must divide 32.
    const READ_SIZE: usize;
    /// The unit of writing, in bytes. It must divide 32.
    const WRITE_SIZE: usize;
    /// The size of an erase block, in bytes.
    const ERASE_SIZE: usize;

    /// Its size in bytes, which must stay the same for as long as the state is kept.
    fn capacity(&self) -> usize;

    /// Fills `bytes` from `offset` on.
    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error>;

    /// Writes `bytes` at `offset`. They must survive a power cut once this returns.
    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error>;

    /// Erases the blocks from `from` up to, but not including, `to`.
    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error>;
}

impl<F: Flash> Flash for &mut F {
    type Error = F::Error;

    const READ_SIZE: usize = F::READ_SIZE;
    const WRITE_SIZE: usize = F::WRITE_SIZE;
    const ERASE_SIZE: usize = F::ERASE_SIZE;

    fn capacity(&self) -> usize {
        F::capacity(self)
    }

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        F::read(self, offset, bytes)
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        F::write(self, offset, bytes)
    }

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        F::erase(self, from, to)
    }
}
