//! Fetches URLs with the embedded driver on Linux, and prints what became of each. The conformance suite
//! runs it.
//!
//! `fetch [--allow-private] [--resolve HOST:IP]... EXPORTED_POLICY STATE_FILE URL...`

#[path = "tls/connector.rs"]
mod connector;
#[path = "tls/flash.rs"]
mod flash;

use std::net::IpAddr;
use std::time::{Duration, SystemTime};

use connector::Linux;
use mannerly_core::Command;
use mannerly_core::policy::Export;
use mannerly_core::store::FixedStore;
use mannerly_embedded::{Client, Connector, Error, Fetch, Memory, Peer};

const PATIENCE_MS: u64 = 300_000;

/// The system's network, with addresses for some names.
struct Pinned(Linux, Vec<(String, IpAddr)>);

impl Connector for Pinned {
    type Stream<'a> = connector::Stream;

    const HAS_TLS: bool = true;

    fn resolve(&mut self, host: &str) -> Option<IpAddr> {
        self.0.resolve(host)
    }

    fn resolve_all(&mut self, host: &str, found: &mut dyn FnMut(IpAddr)) {
        let pinned = self.1.iter().filter(|(name, _)| name == host);
        if pinned.map(|(_, address)| found(*address)).count() == 0 {
            self.0.resolve_all(host, found);
        }
    }

    fn connect(&mut self, peer: &Peer<'_>) -> Option<connector::Stream> {
        self.0.connect(peer)
    }

    fn connect_tls(&mut self, peer: &Peer<'_>) -> Option<connector::Stream> {
        self.0.connect_tls(peer)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1).peekable();
    let allow_private = arguments.next_if_eq("--allow-private").is_some();
    let mut network =
        Pinned(Linux::trusting(webpki_roots::TLS_SERVER_ROOTS.iter().cloned().collect())?, vec![]);
    while let Some(pin) = arguments.next_if_eq("--resolve").and_then(|_| arguments.next()) {
        let (host, address) = pin.split_once(':').ok_or("--resolve takes HOST:IP")?;
        network.1.push((host.to_owned(), address.parse()?));
    }
    let (policy, state) = arguments.next().zip(arguments.next()).ok_or("give POLICY STATE_FILE URL...")?;

    let policy = std::fs::read(policy)?;
    let export = Export::parse(&policy)?;
    let clock = || match SystemTime::UNIX_EPOCH.elapsed() {
        Ok(wall) => connector::now().with_wall(wall.as_millis() as u64),
        Err(_) => connector::now(),
    };
    let (mut store, mut memory) = (FixedStore::<8, 8, 32_768>::new(), Memory::<4000>::new());
    let mut client = Client::new(export, clock, flash::FileFlash::open(&state)?, &mut store, &mut memory)?;
    if allow_private {
        client.danger_allow_private();
    }
    for url in arguments {
        let mut fetch = Fetch::new(&url)?;
        loop {
            match client.fetch(&mut network, &mut fetch, &mut |_| {}) {
                Err(Error::NotYet { sleep_ms: ms @ ..PATIENCE_MS, .. }) => {
                    std::thread::sleep(Duration::from_millis(ms))
                }
                Err(error) => break println!("{error}\t{url}"),
                Ok(fetched) => break println!("{fetched:?}\t{url}"),
            }
        }
    }
    export.sites().try_for_each(|site| client.command(site.name, Command::EndRun))?;
    Ok(client.rest()?)
}
