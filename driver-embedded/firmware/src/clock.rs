//! The wall time, which comes from an SNTP server.

use core::cell::Cell;
use core::net::{IpAddr, SocketAddr};

use cortex_m::interrupt::{self, Mutex};
use embassy_net::Stack;
use embassy_net::udp::{PacketMetadata, UdpSocket};
use embassy_time::{Duration, Instant, with_timeout};
use mannerly_core::Now;
use rand_core::Rng;
use sntpc::{NtpContext, NtpTimestampGenerator, NtpUdpSocket};

use crate::backoff::Backoff;
use crate::{board, executor, network};

const SNTP_PORT: u16 = 123;
const ANSWER_WITHIN: Duration = Duration::from_secs(3);
const SET_EVERY: Duration = Duration::from_secs(6 * 3600);
/// NTP's seconds wrap every 136 years, so an answer is read as the time that is nearest to 2080.
const NEAR_UNIX_SECONDS: u64 = 3_471_292_800;

/// The Unix time at which the board started, in milliseconds.
static STARTED_AT: Mutex<Cell<Option<u64>>> = Mutex::new(Cell::new(None));

pub fn now() -> Now {
    let (uptime, started_at) = (board::uptime_ms(), interrupt::free(|lock| STARTED_AT.borrow(lock).get()));
    started_at.map_or(Now::new(uptime), |started_at| Now::new(uptime).with_wall(started_at + uptime))
}

pub fn unix_seconds() -> Option<i64> {
    now().unix_ms().map(|ms| (ms / 1000) as i64)
}

pub struct TimeServer {
    /// Empty for the router.
    host: &'static str,
    backoff: Backoff,
    next_at: Instant,
}

impl TimeServer {
    pub fn new(host: &'static str) -> Self {
        // RFC 4330, section 10, forbids asking more often.
        Self { host, backoff: Backoff::new(Duration::from_secs(15)), next_at: Instant::MIN }
    }

    /// Sets the clock if that is due. Returns only once it has been set, because neither a certificate
    /// nor a saved pause can be judged without it.
    pub async fn keep_clock_set(&mut self, stack: Stack<'_>) {
        while unix_seconds().is_none() || self.next_at <= Instant::now() {
            executor::sleep_until(self.next_at).await;
            self.next_at = match self.ask(stack).await {
                Ok(unix_ms) => {
                    let started_at = unix_ms.saturating_sub(board::uptime_ms());
                    interrupt::free(|lock| STARTED_AT.borrow(lock).set(Some(started_at)));
                    println!("time: {}", unix_ms / 1000);
                    self.backoff.reset();
                    Instant::now() + SET_EVERY
                }
                Err(problem) => {
                    println!("time server: {problem}");
                    self.backoff.next_try()
                }
            };
        }
    }

    async fn ask(&self, stack: Stack<'_>) -> Result<u64, &'static str> {
        let address = match self.host {
            "" => stack.config_v4().and_then(|config| config.gateway).map(IpAddr::V4),
            host => network::look_up(stack, host).await.next(),
        };
        let server = SocketAddr::new(address.ok_or(network::NO_ADDRESS)?, SNTP_PORT);
        let (mut received, mut to_send) = ([0; 128], [0; 64]);
        let (mut received_list, mut to_send_list) = ([PacketMetadata::EMPTY], [PacketMetadata::EMPTY]);
        let mut socket =
            UdpSocket::new(stack, &mut received_list, &mut received, &mut to_send_list, &mut to_send);
        socket.bind(0).map_err(|_| "no socket is free")?;
        let context = NtpContext::new(Nonce(board::Random.next_u64()));
        let answer = with_timeout(ANSWER_WITHIN, sntpc::get_time(server, &Socket(socket), context)).await;
        let time = answer.map_err(|_| "it did not answer")?.map_err(|_| "its answer cannot be used")?;
        // This is when the answer left, so the clock is behind by the time that it took to arrive.
        Ok(time.seconds * 1000 + ((u64::from(time.seconds_fraction) * 1000) >> 32))
    }
}

/// The server repeats the time of the request, so a random one ties its answer to the question.
#[derive(Clone, Copy)]
struct Nonce(u64);

impl NtpTimestampGenerator for Nonce {
    fn init(&mut self) {}

    fn timestamp_sec(&self) -> u64 {
        NEAR_UNIX_SECONDS + (self.0 >> 40)
    }

    fn timestamp_subsec_micros(&self) -> u32 {
        self.0 as u32 % 1_000_000
    }
}

struct Socket<'a>(UdpSocket<'a>);

impl NtpUdpSocket for Socket<'_> {
    async fn send_to(&self, bytes: &[u8], to: SocketAddr) -> sntpc::Result<usize> {
        let SocketAddr::V4(to) = to else { return Err(sntpc::Error::Network) };
        self.0.send_to(bytes, to).await.map(|()| bytes.len()).map_err(|_| sntpc::Error::Network)
    }

    async fn recv_from(&self, buffer: &mut [u8]) -> sntpc::Result<(usize, SocketAddr)> {
        let (count, from) = self.0.recv_from(buffer).await.map_err(|_| sntpc::Error::Network)?;
        Ok((count, SocketAddr::new(from.endpoint.addr.into(), from.endpoint.port)))
    }
}
