//! The file of `policy export --box`: what a box watches, whom it trusts, and where it reports.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use mannerly_core::policy::{Broker, Bundle, Export};
use rustls::RootCertStore;
use rustls::pki_types::{CertificateDer, pem::PemObject};
use serde::Deserialize;
use url::Host;

/// The firmware holds its roots in RAM during a connection.
const MOST_ROOTS: usize = 12;
const MOST_ROOT_BYTES: usize = 16 * 1024;
const MOST_ID_BYTES: usize = 100;
const MOST_USER_BYTES: usize = 32;
const MOST_PASSWORD_BYTES: usize = 128;
const MQTT_OVER_TLS: u16 = 8883;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BoxFile {
    #[serde(default)]
    roots: Vec<PathBuf>,
    time_server: Option<String>,
    broker: Option<BrokerTable>,
    #[serde(default)]
    watch: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BrokerTable {
    host: String,
    port: Option<u16>,
    user: String,
    password: String,
    #[serde(default)]
    roots: Vec<PathBuf>,
}

/// Packs an exported policy with the box file at `path`.
pub fn pack(path: &Path, policy: &[u8]) -> Result<Vec<u8>> {
    let text = std::fs::read_to_string(path).context("cannot read it")?;
    // The parser's full report quotes the line, which may hold the password.
    let file: BoxFile = toml::from_str(&text).map_err(|error| {
        let line = text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|byte| *byte == b'\n');
        anyhow!("line {}: {}", line.count() + 1, error.message())
    })?;
    let export = Export::parse(policy)?;
    let sites = export.sites().count();
    ensure!(
        sites <= Bundle::MOST_SITES,
        "the policy has {sites} sites, and a box holds {}",
        Bundle::MOST_SITES
    );
    ensure!(export.sites().any(|site| !site.feed.is_empty()), "no [[site]] of the policy has a feed");

    let roots = read_roots(path, &file.roots).context("roots")?;
    if let Some(site) = export.sites().find(|site| site.feed.starts_with("https:") && roots.is_empty()) {
        return Err(anyhow!(
            "the feed of {} is https, so roots must name its authority's PEM file",
            site.name
        ));
    }
    let time_server = file.time_server.as_deref().map(host).transpose().context("time_server")?;
    let (broker_host, broker_roots);
    let mut bundle = Bundle { policy, roots: &roots, ..Bundle::default() };
    bundle.time_server = time_server.as_deref().unwrap_or_default();
    for product in watched(&file, export)? {
        bundle
            .watched
            .push(product)
            .map_err(|_| anyhow!("a box watches at most {} products", Bundle::MOST_WATCHED))?;
    }
    if let Some(BrokerTable { host: name, port, user, password, roots: own_roots }) = &file.broker {
        broker_host = host(name).context("broker.host")?;
        broker_roots = read_roots(path, own_roots).context("broker.roots")?;
        ensure!(roots.len() + broker_roots.len() > 0, "broker.roots must name its authority's PEM file");
        check_account(user, password)?;
        let port = port.unwrap_or(MQTT_OVER_TLS);
        bundle.broker = Some(Broker { host: &broker_host, port, user, password, roots: &broker_roots });
    }
    let mut buffer = vec![0; Bundle::MOST_BYTES];
    Ok(bundle.write(&mut buffer).context("the settings are over a box's 32 KiB; use fewer roots")?.to_vec())
}

fn watched<'a>(file: &'a BoxFile, export: Export<'a>) -> Result<BTreeSet<(&'a str, &'a str)>> {
    let mut products = BTreeSet::new();
    for (name, ids) in &file.watch {
        let wanted = crate::usage::site(name)?;
        let site = export.sites().find(|site| site.name == wanted && !site.feed.is_empty());
        let site =
            site.with_context(|| format!("watch: the policy has no [[site]] with a feed for {wanted}"))?;
        for id in ids.iter().map(|id| id.trim()) {
            ensure!(
                (1..=MOST_ID_BYTES).contains(&id.len()),
                "watch: an id has 1 to {MOST_ID_BYTES} bytes, unlike {id:?}"
            );
            ensure!(!id.contains(char::is_control), "watch: {id:?} has a control character");
            products.insert((site.name, id));
        }
    }
    Ok(products)
}

fn check_account(user: &str, password: &str) -> Result<()> {
    let is_plain = user.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    ensure!(
        is_plain && (1..=MOST_USER_BYTES).contains(&user.len()),
        "broker.user must be 1 to {MOST_USER_BYTES} letters, digits, dots, hyphens or underscores"
    );
    ensure!(
        (1..=MOST_PASSWORD_BYTES).contains(&password.len()),
        "broker.password must have 1 to {MOST_PASSWORD_BYTES} bytes"
    );
    Ok(())
}

fn host(text: &str) -> Result<String> {
    match Host::parse(text) {
        Ok(host @ (Host::Domain(_) | Host::Ipv4(_))) if host.to_string().len() <= 253 => Ok(host.to_string()),
        _ => Err(anyhow!("{text:?} is not a host name or an IPv4 address")),
    }
}

/// The certificates of these files, and nothing else that is in them, such as a key.
fn read_roots(beside: &Path, files: &[PathBuf]) -> Result<String> {
    let mut roots = Vec::new();
    for file in files.iter().map(|file| beside.with_file_name("").join(file)) {
        let name = file.display();
        let bytes = std::fs::read(&file).with_context(|| format!("cannot read {name}"))?;
        let found: Vec<_> = CertificateDer::pem_slice_iter(&bytes)
            .collect::<Result<_, _>>()
            .with_context(|| format!("{name} is not PEM"))?;
        ensure!(!found.is_empty(), "{name} holds no PEM certificate");
        let (_, unreadable) = RootCertStore::empty().add_parsable_certificates(found.iter().cloned());
        ensure!(unreadable == 0, "{name} holds a damaged certificate");
        roots.extend(found);
    }
    let bytes: usize = roots.iter().map(|root| root.len()).sum();
    ensure!(
        roots.len() <= MOST_ROOTS && bytes <= MOST_ROOT_BYTES,
        "these are {} certificates of {bytes} bytes, and a box holds {MOST_ROOTS} of {MOST_ROOT_BYTES} in all; \
         name only the authorities that your shops use",
        roots.len()
    );
    let pem = |root| {
        format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", BASE64_STANDARD.encode(root))
    };
    Ok(if roots.is_empty() { String::new() } else { roots.iter().map(pem).collect::<String>() + "\0" })
}
