//! The example's connector verifies certificates.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, mpsc};

use mannerly_core::policy::Export;
use mannerly_core::{Cause, Kind};
use mannerly_embedded::{Client, Error, Fetch, Fetched, Memory};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::{RootCertStore, ServerConfig, ServerConnection, StreamOwned};

use crate::connector::{self, Linux};
use crate::mock_flash::MockFlash;
use crate::rig::{Store, export, fetch_through, response};

type Authority = CertifiedIssuer<'static, KeyPair>;

fn authority() -> Authority {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

fn naming(host: &str) -> CertificateParams {
    CertificateParams::new([host.to_owned()]).unwrap()
}

/// Starts a server, and gives its feed's URL and its log.
fn serve(params: &CertificateParams, issuer: &Authority) -> (String, mpsc::Receiver<String>) {
    let key = KeyPair::generate().unwrap();
    let chain = vec![params.signed_by(&key, issuer).unwrap().der().clone()];
    #[expect(deprecated, reason = "the client under test uses ring")]
    let builder = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config =
        Arc::new(builder.with_single_cert(chain, PrivateKeyDer::Pkcs8(key.serialize_der().into())).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, (log, requests)) =
        (format!("https://{}/feed", listener.local_addr().unwrap()), mpsc::channel());
    std::thread::spawn(move || {
        for tcp in listener.incoming().flatten() {
            let mut tls = StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), tcp);
            let lines = BufReader::new(&mut tls).lines().map_while(Result::ok);
            if let Some(request) = lines.take_while(|line| !line.is_empty()).reduce(|first, _| first) {
                log.send(request).unwrap();
                tls.write_all(&response("200 OK", "# secret")).unwrap();
            }
        }
    });
    (url, requests)
}

fn fetch(url: &str, trusted: &Authority) -> Result<(Fetched, Vec<u8>), Error> {
    let mut roots = RootCertStore::empty();
    roots.add(trusted.der().clone()).unwrap();
    let (policy, mut memory, flash) =
        (export("feeds", "", &[url]), Memory::<256>::new(), MockFlash::<4>::erased(8192));
    // Sleeping is skipped, because a failed handshake is tried again for seven seconds.
    let skipped = std::cell::Cell::new(0);
    let clock = || mannerly_core::Now::new(connector::now().monotonic_ms() + skipped.get());
    let mut client = Client::new(Export::parse(&policy)?, clock, flash, Store::new(), &mut memory)?;
    client.danger_allow_private();
    let sleep = |ms| skipped.set(skipped.get() + ms);
    fetch_through(&mut client, &mut Linux::trusting(roots).unwrap(), Fetch::new(url)?.kind(Kind::Feed), sleep)
}

#[test]
fn a_good_certificate_is_accepted() {
    let trusted = authority();
    let (url, requests) = serve(&naming("127.0.0.1"), &trusted);
    assert_eq!(fetch(&url, &trusted), Ok((Fetched::Body, b"# secret".to_vec())));
    assert_eq!(Vec::from_iter(requests.try_iter()), ["GET /robots.txt HTTP/1.1", "GET /feed HTTP/1.1"]);
}

#[test]
fn an_unknown_issuer_a_wrong_name_or_an_expired_certificate_gets_no_request() {
    let (trusted, stranger) = (authority(), authority());
    let mut expired = naming("127.0.0.1");
    expired.not_after = rcgen::date_time_ymd(2020, 1, 1);
    for (params, issuer) in
        [(naming("127.0.0.1"), &stranger), (naming("shop.example"), &trusted), (expired, &trusted)]
    {
        let (url, requests) = serve(&params, issuer);
        assert_eq!(fetch(&url, &trusted), Err(Error::Failed(Cause::NoConnection)));
        assert_eq!(requests.try_iter().count(), 0);
    }
}
