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
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

type Failure = Box<dyn std::error::Error>;

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1).peekable();
    let allow_private = arguments.next_if_eq("--allow-private").is_some();
    let ca_file = arguments.next_if_eq("--ca-file").and_then(|_| arguments.next());
    let Ok([policy, state, url]) = <[String; 3]>::try_from(Vec::from_iter(arguments)) else {
        eprintln!("usage: tls [--allow-private] [--ca-file PEM] EXPORTED_POLICY STATE_FILE URL");
        return ExitCode::from(2);
    };
    authorities(ca_file.as_deref())
        .and_then(|roots| print_feed(&policy, &state, &url, roots, allow_private))
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// Those of a PEM file, or else Mozilla's.
fn authorities(ca_file: Option<&str>) -> Result<RootCertStore, Failure> {
    let Some(path) = ca_file else { return Ok(webpki_roots::TLS_SERVER_ROOTS.iter().cloned().collect()) };
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_file_iter(path).map_err(|error| format!("{path}: {error}"))? {
        roots.add(certificate?)?;
    }
    Ok(roots)
}

fn print_feed(
    policy: &str,
    state: &str,
    url: &str,
    roots: RootCertStore,
    allow_private: bool,
) -> Result<(), Failure> {
    let policy = std::fs::read(policy).map_err(|error| format!("{policy}: {error}"))?;
    let clock = || match SystemTime::UNIX_EPOCH.elapsed() {
        Ok(wall) => connector::now().with_wall(wall.as_millis() as u64),
        Err(_) => connector::now(),
    };
    let (mut store, mut memory) = (FixedStore::<4, 4, 32_768>::new(), Memory::<8000>::new());
    let flash = flash::FileFlash::open(state).map_err(|error| format!("{state}: {error}"))?;
    let mut client = Client::new(Export::parse(&policy)?, clock, flash, &mut store, &mut memory)?;
    if allow_private {
        client.danger_allow_private();
    }
    let mut network = connector::Linux::trusting(roots)?;

    let (mut fetch, mut feed) = (Fetch::new(url)?.kind(Kind::Feed), Vec::new());
    let fetched = loop {
        let result = client.fetch(&mut network, &mut fetch, &mut |body| match body {
            Body::Start => feed.clear(),
            Body::Piece(piece) => feed.extend(piece),
            Body::Complete => std::io::stdout().write_all(&feed).unwrap_or_else(|error| eprintln!("{error}")),
            _ => {}
        });
        match result {
            Err(Error::NotYet { sleep_ms, why, .. }) => {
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
