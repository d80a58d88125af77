//! A connector over smoltcp, with one TCP socket and a fixed address. It has no DNS and no TLS.
//!
//! What the driver calls is kept out of line, so that `sizes` can tell the network's code from the rest.

mod lan9118;

use core::mem::MaybeUninit;
use core::net::{IpAddr, Ipv4Addr};

use embedded_io::{ErrorKind, ErrorType, Read, Write};
use mannerly_embedded::{Connector, Peer};
use smoltcp::iface::{Config, Interface, SocketHandle, SocketSet, SocketStorage};
use smoltcp::socket::tcp::{RecvError, Socket, SocketBuffer, State};
use smoltcp::time::Instant;
use smoltcp::wire::{EthernetAddress, IpCidr};

use crate::board;
use lan9118::{FRAME_BYTES, Lan9118};

const MAC: [u8; 6] = [0x52, 0x54, 0x00, 0x12, 0x34, 0x56];
const ADDRESS: Ipv4Addr = Ipv4Addr::new(10, 0, 2, 15);
const GATEWAY: Ipv4Addr = Ipv4Addr::new(10, 0, 2, 2);
const FIRST_PORT: u16 = 49152;
/// How long the server has to answer our close before it gets a reset.
const CLOSING_MS: u64 = 200;

pub struct Buffers {
    frames: [[u8; FRAME_BYTES]; 2],
    received: [u8; 4096],
    to_send: [u8; 1024],
    sockets: MaybeUninit<[SocketStorage<'static>; 1]>,
}

impl Buffers {
    pub const fn new() -> Self {
        Self { frames: [[0; _]; _], received: [0; _], to_send: [0; _], sockets: MaybeUninit::uninit() }
    }
}

pub struct Network {
    device: Lan9118,
    interface: Interface,
    sockets: SocketSet<'static>,
    handle: SocketHandle,
    port: u16,
}

impl Network {
    #[inline(never)]
    pub fn start(buffers: &'static mut Buffers, place: &'static mut MaybeUninit<Self>) -> &'static mut Self {
        let mut device = Lan9118::start(MAC, &mut buffers.frames);
        let mut interface = Interface::new(Config::new(EthernetAddress(MAC).into()), &mut device, instant());
        interface.update_ip_addrs(|addresses| addresses.extend([IpCidr::new(ADDRESS.into(), 24)]));
        // The table of routes is empty, so this one fits.
        let _ = interface.routes_mut().add_default_ipv4_route(GATEWAY);
        let mut sockets = SocketSet::new(&mut buffers.sockets.write([SocketStorage::EMPTY])[..]);
        let [received, to_send] = [&mut buffers.received[..], &mut buffers.to_send].map(SocketBuffer::new);
        let handle = sockets.add(Socket::new(received, to_send));
        place.write(Self { device, interface, sockets, handle, port: 0 })
    }

    fn socket(&mut self) -> &mut Socket<'static> {
        self.sockets.get_mut(self.handle)
    }

    fn poll(&mut self) {
        self.interface.poll(instant(), &mut self.device, &mut self.sockets);
    }

    /// Runs the network until the socket is ready; false at the deadline.
    fn wait(&mut self, deadline_ms: u64, is_ready: fn(&Socket<'_>) -> bool) -> bool {
        loop {
            self.poll();
            if board::uptime_ms() > deadline_ms {
                return false;
            } else if is_ready(self.socket()) {
                return true;
            }
            board::sleep(2);
        }
    }
}

fn instant() -> Instant {
    Instant::from_millis(board::uptime_ms() as i64)
}

impl Connector for Network {
    type Stream<'a> = Connection<'a>;

    #[inline(never)]
    fn resolve(&mut self, host: &str) -> Option<IpAddr> {
        host.parse().ok().map(IpAddr::V4)
    }

    #[inline(never)]
    fn connect(&mut self, peer: &Peer<'_>) -> Option<Connection<'_>> {
        let IpAddr::V4(address) = peer.address.ip() else { return None };
        self.port = self.port.wrapping_add(1) | FIRST_PORT;
        let socket = self.sockets.get_mut::<Socket<'_>>(self.handle);
        socket.connect(self.interface.context(), (address, peer.address.port()), self.port).ok()?;
        let connection = Connection { network: self, deadline_ms: peer.deadline_ms };
        connection.network.wait(peer.connect_by_ms, |socket| socket.state() != State::SynSent);
        connection.network.socket().may_send().then_some(connection)
    }
}

pub struct Connection<'a> {
    network: &'a mut Network,
    deadline_ms: u64,
}

impl Connection<'_> {
    fn wait(&mut self, is_ready: fn(&Socket<'_>) -> bool) -> Result<&mut Socket<'static>, ErrorKind> {
        self.network
            .wait(self.deadline_ms, is_ready)
            .then(|| self.network.socket())
            .ok_or(ErrorKind::TimedOut)
    }
}

impl ErrorType for Connection<'_> {
    type Error = ErrorKind;
}

impl Read for Connection<'_> {
    #[inline(never)]
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        match self.wait(|socket| socket.can_recv() || !socket.may_recv())?.recv_slice(buffer) {
            Ok(count) => Ok(count),
            Err(RecvError::Finished) => Ok(0),
            Err(RecvError::InvalidState) => Err(ErrorKind::ConnectionReset),
        }
    }
}

impl Write for Connection<'_> {
    #[inline(never)]
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        // The network runs only once the buffer is full, so that a request leaves as one segment.
        if !self.network.socket().can_send() {
            self.wait(|socket| socket.can_send() || !socket.may_send())?;
        }
        self.network.socket().send_slice(bytes).map_err(|_| ErrorKind::ConnectionReset)
    }

    #[inline(never)]
    fn flush(&mut self) -> Result<(), ErrorKind> {
        self.wait(|socket| socket.send_queue() == 0 || !socket.may_send()).map(|_| ())
    }
}

impl Drop for Connection<'_> {
    #[inline(never)]
    fn drop(&mut self) {
        self.network.socket().close();
        if !self.network.wait(board::uptime_ms() + CLOSING_MS, |socket| !socket.is_open()) {
            self.network.socket().abort();
            self.network.poll();
        }
    }
}
