//! Polls the feeds of an exported policy, says on the console when one changed, and sleeps in between.
//!
//! There is no allocator here, so that this links is the proof that the core and the driver need none.
#![no_std]
#![no_main]

mod board;
mod flash;
mod network;

use core::mem::MaybeUninit;

use defmt_semihosting as _;
use mannerly_core::policy::Export;
use mannerly_core::store::FixedStore;
use mannerly_core::{Command, Delay, Kind};
use mannerly_embedded::{Body, Error, Fetch, Fetched, Memory};

use board::{Uptime, print, print_number};
use flash::FileFlash;
use network::Network;

const SITES: usize = 16;
const RULE_BYTES: usize = 2048;
/// For the name of a site and of its origin, and the notes on its robots.txt.
const NAME_BYTES: usize = 64;
/// When every site is stopped or held, nothing says how long to sleep.
const LONGEST_SLEEP_MS: u64 = 3_600_000;

type Store = FixedStore<SITES, SITES, { SITES * (RULE_BYTES + NAME_BYTES) }>;
type Client = mannerly_embedded::Client<'static, Uptime, FileFlash, &'static mut Store>;

#[cortex_m_rt::entry]
fn main() -> ! {
    // `entry` turns each of these into a reference that exists once.
    static mut STORE: Store = Store::new();
    static mut MEMORY: Memory<RULE_BYTES> = Memory::new();
    static mut NETWORK_BUFFERS: network::Buffers = network::Buffers::new();
    static mut NETWORK: MaybeUninit<Network> = MaybeUninit::uninit();

    board::start();
    let export = check_policy();
    let client = &mut start_client(export, STORE, MEMORY);
    let network = Network::start(NETWORK_BUFFERS, NETWORK);
    let mut checksums = [0; SITES];
    loop {
        let feeds = (0..).map_while(|nth| nth_feed(export, nth)).zip(&mut checksums);
        let mut wake_at = board::uptime_ms() + LONGEST_SLEEP_MS;
        for ((site, feed), checksum) in feeds {
            wake_at = wake_at.min(visit(client, network, site, feed, checksum));
        }
        let sleep_ms = wake_at.saturating_sub(board::uptime_ms());
        if sleep_ms > 0 {
            print_number("stack bytes used: ", board::stack_used());
            print_number("sleeping for ms: ", sleep_ms as u32);
            board::sleep(sleep_ms);
        }
    }
}

// These four are kept out of line, so that their large temporaries do not stay on the stack.
#[inline(never)]
fn check_policy() -> Export<'static> {
    Export::parse(board::policy()).unwrap_or_else(|error| board::halt(&[error.key, " ", error.problem]))
}

#[inline(never)]
fn start_client(
    export: Export<'static>,
    store: &'static mut Store,
    memory: &'static mut Memory<RULE_BYTES>,
) -> Client {
    if nth_feed(export, 0).is_none() || nth_feed(export, SITES).is_some() {
        board::halt(&["the policy needs 1 to 16 sites with a feed"]);
    }
    let flash = FileFlash::open().unwrap_or_else(|| board::halt(&["state.flash cannot be opened"]));
    let Ok(mut client) = Client::new(export, Uptime, flash, store, memory) else {
        board::halt(&["the policy cannot be used"])
    };
    // QEMU's network is a private one. Take this out for a real board.
    client.danger_allow_private();
    client
}

#[inline(never)]
fn nth_feed(export: Export<'static>, nth: usize) -> Option<(&'static str, &'static str)> {
    export.sites().map(|site| (site.name, site.feed)).filter(|(_, feed)| !feed.is_empty()).nth(nth)
}

#[inline(never)]
fn feed_request(site: &'static str, feed: &str) -> Result<Fetch<'static>, Error> {
    Ok(Fetch::new(feed)?.owner(site).kind(Kind::Feed).conditional())
}

/// Makes the site's run if it is due, and says when to look again.
#[inline(never)]
fn visit(
    client: &mut Client,
    network: &mut Network,
    site: &'static str,
    feed: &str,
    checksum: &mut u32,
) -> u64 {
    let began = client.begin_run(site);
    let news = match began.and_then(|_| poll(client, network, site, feed, checksum)) {
        Ok(news) => news,
        Err(Error::NotYet { sleep_ms, .. }) => return board::uptime_ms().saturating_add(sleep_ms),
        Err(Error::Denied(denial)) => denial.name(),
        Err(Error::Failed(cause)) => cause.name(),
        Err(Error::NoTls) => "no_tls",
        Err(error) => {
            defmt::error!("{=str}: {}", site, error);
            "error"
        }
    };
    print(&[site, ": ", news]);
    if began.is_ok() && client.command(site, Command::EndRun).is_ok() { 0 } else { u64::MAX }
}

fn poll(
    client: &mut Client,
    network: &mut Network,
    site: &'static str,
    feed: &str,
    checksum: &mut u32,
) -> Result<&'static str, Error> {
    let mut fetch = feed_request(site, feed);
    let fetch = fetch.as_mut().map_err(|error| *error)?;
    // A server without validators sends the same feed again, which only its contents show.
    let (earlier, mut hash) = (*checksum, 0);
    loop {
        let mut on_body = |body: Body<'_>| match body {
            Body::Start => hash = 0x811c_9dc5_u32,
            Body::Piece(piece) => {
                hash =
                    piece.iter().fold(hash, |hash, byte| (hash ^ u32::from(*byte)).wrapping_mul(0x100_0193));
            }
            Body::Complete => *checksum = hash,
            _ => {}
        };
        return match client.fetch(network, fetch, &mut on_body) {
            Ok(Fetched::Body) if *checksum != earlier => Ok("changed"),
            Ok(Fetched::Body | Fetched::Unchanged) => Ok("unchanged"),
            Ok(Fetched::Gone) => Ok("gone"),
            // A gap is short. During a longer wait, the other sites have their turn.
            Err(Error::NotYet { sleep_ms, why: Delay::Gap | Delay::BlockGap | Delay::GlobalGap, .. }) => {
                board::sleep(sleep_ms);
                continue;
            }
            Err(error) => Err(error),
        };
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    board::halt(&["panic"])
}
