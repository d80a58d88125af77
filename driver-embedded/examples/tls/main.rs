//! Prints a feed that it fetches over verified TLS, with the embedded driver on Linux.

mod connector;
mod flash;

use std::io::Write;
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use mannerly_core::Kind;
use mannerly_core::policy::Export;
use mannerly_core::store::FixedStore;
use mannerly_embedded::{Body, Client, Error, Fetch, Memory};

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [policy, state, url] = arguments.as_slice() else {
        eprintln!("usage: tls EXPORTED_POLICY STATE_FILE URL");
        return ExitCode::from(2);
    };
    print_feed(policy, state, url)
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn print_feed(policy: &str, state: &str, url: &str) -> Result<(), Box<dyn std::error::Error>> {
    let policy = std::fs::read(policy)?;
    let clock = || match SystemTime::UNIX_EPOCH.elapsed() {
        Ok(wall) => connector::now().with_wall(wall.as_millis() as u64),
        Err(_) => connector::now(),
    };
    let (mut store, mut memory) = (FixedStore::<4, 4, 32_768>::new(), Memory::<8000>::new());
    let flash = flash::FileFlash::open(state)?;
    let mut client = Client::new(Export::parse(&policy)?, clock, flash, &mut store, &mut memory)?;
    let mut network = connector::Linux::trusting(webpki_roots::TLS_SERVER_ROOTS.iter().cloned().collect())?;

    let (mut fetch, mut feed) = (Fetch::new(url)?.kind(Kind::Feed), Vec::new());
    let fetched = loop {
        let result = client.fetch(&mut network, &mut fetch, &mut |body| match body {
            Body::Start => feed.clear(),
            Body::Piece(piece) => feed.extend(piece),
            Body::Complete => std::io::stdout().write_all(&feed).unwrap_or_else(|error| eprintln!("{error}")),
        });
        match result {
            Err(Error::NotYet { sleep_ms, why }) => {
                eprintln!("sleeping for {sleep_ms} ms: {why}");
                std::thread::sleep(Duration::from_millis(sleep_ms));
            }
            result => break result,
        }
    };
    client.rest()?;
    eprintln!("{}: {:?}", fetch.url(), fetched?);
    Ok(())
}
