//! A box that watches prices in other shops' feeds, reports them to an MQTT broker, and sleeps in between.
//!
//! It has no Rust allocator. Mbed TLS has a fixed arena of its own.
#![no_std]
#![no_main]

/// Writes a line to the console.
macro_rules! println {
    ($($argument:tt)*) => {{
        let line = format_args!("{}\n", format_args!($($argument)*));
        let _ = core::fmt::write(&mut crate::board::Console, line);
    }};
}

mod backoff;
mod board;
mod clock;
mod executor;
mod messages;
mod network;
mod prices;
mod shops;
mod uplink;

use core::pin::pin;

use defmt_semihosting as _;
use embassy_net::{Config, StackResources};
use embassy_time::{Duration, Instant};
use mannerly_core::policy::{Bundle, Export};
use rand_core::Rng;

use board::lan9118::{FRAME_BYTES, Lan9118};
use clock::TimeServer;
use network::Network;
use prices::Prices;
use shops::{Memory, Shops, Store};
use uplink::Uplink;

/// The box reports its health at least this often.
const HEALTH_EVERY: Duration = Duration::from_secs(15 * 60);
/// A gap that is shorter is not worth a connection to the broker.
const SHORT_GAP: Duration = Duration::from_secs(15);

#[cortex_m_rt::entry]
fn main() -> ! {
    // `entry` turns each of these into a reference that exists once.
    static mut STORE: Store = Store::new();
    static mut MEMORY: Memory = Memory::new();
    static mut FRAMES: [[u8; FRAME_BYTES]; 2] = [[0; _]; _];
    static mut BUFFERS: network::Buffers = network::Buffers::new();
    // For DHCP, DNS, and one of SNTP and TCP.
    static mut SOCKETS: StackResources<3> = StackResources::new();

    board::start();
    println!("mannerly {} starts", env!("CARGO_PKG_VERSION"));
    let config = Config::dhcpv4(Default::default());
    let (stack, mut runner) =
        embassy_net::new(Lan9118::start(FRAMES), config, SOCKETS, board::Random.next_u64());
    executor::run(pin!(runner.run()), pin!(watch(stack, BUFFERS, (STORE, MEMORY))))
}

async fn watch(
    stack: embassy_net::Stack<'static>,
    buffers: &'static mut network::Buffers,
    memory: (&'static mut Store, &'static mut Memory),
) -> ! {
    let (settings, export) = settings();
    let network = &mut Network::new(stack, buffers, settings.roots);
    let mut time_server = TimeServer::new(settings.time_server);
    let mut uplink = settings.broker.map(Uplink::new);
    network.wait_for_address().await;
    time_server.keep_clock_set(stack).await;
    let [state, prices] = board::flash::partitions().unwrap_or_else(|| board::halt("the flash is in use"));
    let shops = &mut Shops::open(export, memory, state, Prices::open(prices, &settings.watched));
    loop {
        network.wait_for_address().await;
        time_server.keep_clock_set(stack).await;
        let mut wake_at = Instant::now() + HEALTH_EVERY;
        let is_in_short_gap =
            shops.is_in_a_gap() && shops.next_visit().is_some_and(|(at, _)| at < Instant::now() + SHORT_GAP);
        if let Some(uplink) = uplink.as_mut().filter(|_| !is_in_short_gap)
            && let Err(retry_at) = uplink.serve(network, shops, wake_at).await
        {
            wake_at = retry_at;
        }
        match shops.next_visit().filter(|(at, _)| *at <= wake_at.max(Instant::now())) {
            Some((at, shop)) => {
                executor::sleep_until(at).await;
                shops.visit(shop, network).await;
            }
            None => executor::sleep_until(wake_at).await,
        }
    }
}

/// A policy that was exported without `--box` is a box that watches no product and has no broker.
fn settings() -> (Bundle<'static>, Export<'static>) {
    let bytes = board::settings();
    let settings = Bundle::parse(bytes).unwrap_or(Bundle { policy: bytes, ..Bundle::default() });
    let export = Export::parse(settings.policy).unwrap_or_else(|error| board::halt(error));
    if export.sites().all(|site| site.feed.is_empty()) || export.sites().count() > Bundle::MOST_SITES {
        board::halt("the policy needs 1 to 16 sites, and a feed");
    }
    (settings, export)
}

// The messages of panics would not fit into the flash.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    board::halt("panic")
}
