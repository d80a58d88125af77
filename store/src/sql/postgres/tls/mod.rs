//! libpq's TLS parameters, on rustls. `docs/fleet.md` lists where the two differ.

mod certificate;
mod verifier;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use postgres::config::SslMode;
use rustls::crypto::{self, CryptoProvider};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, CertificateRevocationListDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::{TLS12, TLS13};
use rustls::{ClientConfig, SupportedProtocolVersion};
use tokio_postgres_rustls::MakeRustlsConnect;
use webpki::{CertRevocationList, OwnedCertRevocationList};

use super::parameters::{Parameters, unusable};
use crate::sql::Result;
use verifier::{Trust, Verifier};

type Failure = Box<dyn std::error::Error>;

/// `sslmode`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

const MODES: &[(&str, Mode)] = &[
    ("disable", Mode::Disable),
    ("allow", Mode::Allow),
    ("prefer", Mode::Prefer),
    ("require", Mode::Require),
    ("verify-ca", Mode::VerifyCa),
    ("verify-full", Mode::VerifyFull),
];

/// Each with its minor number.
const VERSIONS: &[(&str, u8)] = &[("TLSv1", 0), ("TLSv1.1", 1), ("TLSv1.2", 2), ("TLSv1.3", 3)];

/// `sslrootcert`.
enum Roots {
    System,
    /// A file that is used if it exists.
    Optional(PathBuf),
    Required(PathBuf),
}

pub(super) struct Tls {
    mode: Mode,
    roots: Roots,
    revocations: PathBuf,
    /// The client's certificate and key.
    identity: Option<(PathBuf, PathBuf)>,
    versions: Vec<&'static SupportedProtocolVersion>,
    sends_name: bool,
}

impl Tls {
    /// Takes the parameters that concern TLS.
    pub(super) fn new(parameters: &mut Parameters) -> Result<Self> {
        // To ignore one of these would give less protection than was asked for.
        parameters.take_choice("gssencmode", &[("disable", ()), ("prefer", ())])?;
        for key in ["sslcrldir", "require_auth", "requirepeer"] {
            parameters.take_choice::<()>(key, &[])?;
        }
        // Servers have stopped compressing.
        parameters.take("sslcompression");

        let is_root_in_url = parameters.is_in_url("sslrootcert");
        let root = parameters.take("sslrootcert");
        let is_required = parameters.take("requiressl").is_some_and(|value| value.starts_with('1'));
        let mode = parameters.take_choice("sslmode", MODES)?;
        let (mode, roots) = match (mode, root) {
            (None | Some(Mode::VerifyFull), Some(root)) if root == "system" => {
                (Mode::VerifyFull, Roots::System)
            }
            (_, Some(root)) if root == "system" => {
                return Err(unusable("sslrootcert=system needs sslmode=verify-full"));
            }
            // libpq would go on in plain text after a bad certificate, which nobody means by naming a root.
            (None | Some(Mode::Allow | Mode::Prefer), Some(root)) if is_root_in_url => {
                (Mode::Require, Roots::Required(root.into()))
            }
            (mode, root) => {
                let mode = mode.unwrap_or(if is_required { Mode::Require } else { Mode::Prefer });
                let must_exist =
                    root.is_some() && (is_root_in_url || matches!(mode, Mode::VerifyCa | Mode::VerifyFull));
                let path = file(root, "root.crt");
                (mode, if must_exist { Roots::Required(path) } else { Roots::Optional(path) })
            }
        };

        let oldest = parameters.take_choice("ssl_min_protocol_version", VERSIONS)?.unwrap_or(0);
        let newest = parameters.take_choice("ssl_max_protocol_version", VERSIONS)?.unwrap_or(u8::MAX);
        let versions =
            [(2, &TLS12), (3, &TLS13)].into_iter().filter(|(minor, _)| (oldest..=newest).contains(minor));
        let identity = (
            file(parameters.take("sslcert"), "postgresql.crt"),
            file(parameters.take("sslkey"), "postgresql.key"),
        );
        let sends_certificate =
            parameters.take_choice("sslcertmode", &[("disable", false), ("allow", true)])?;
        Ok(Self {
            mode,
            roots,
            revocations: file(parameters.take("sslcrl"), "root.crl"),
            identity: sends_certificate.unwrap_or(true).then_some(identity),
            versions: versions.map(|(_, version)| version).collect(),
            sends_name: parameters.take_choice("sslsni", &[("0", false), ("1", true)])?.unwrap_or(true),
        })
    }

    pub(super) fn disable(&mut self) {
        self.mode = Mode::Disable;
    }

    /// The ways to connect, in order. The second is for when the handshake or the login fails.
    pub(super) fn attempts(&self) -> &'static [SslMode] {
        match self.mode {
            Mode::Disable => &[SslMode::Disable],
            Mode::Allow => &[SslMode::Disable, SslMode::Require],
            Mode::Prefer => &[SslMode::Prefer, SslMode::Disable],
            Mode::Require | Mode::VerifyCa | Mode::VerifyFull => &[SslMode::Require],
        }
    }

    /// Reads the files anew for each connection, so that a renewed certificate needs no restart.
    pub(super) fn connector(&self) -> Result<MakeRustlsConnect> {
        let provider = Arc::new(provider());
        let (trust, identity) = match self.mode {
            Mode::Disable => (None, None),
            _ => (self.trust()?, self.identity(&provider)?),
        };
        let verifier = Verifier { trust, algorithms: provider.signature_verification_algorithms };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_protocol_versions(&self.versions)
            .map_err(|_| {
                unusable(
                    "ssl_min_protocol_version and ssl_max_protocol_version must permit TLSv1.2 or TLSv1.3",
                )
            })?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match identity {
            Some(identity) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity))),
            None => builder.with_no_client_auth(),
        };
        config.enable_sni = self.sends_name;
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(MakeRustlsConnect::new(config))
    }

    /// `None` means to encrypt, but to whoever answers.
    fn trust(&self) -> Result<Option<Trust>> {
        let mut trust = Trust { checks_name: self.mode == Mode::VerifyFull, ..Trust::default() };
        match (&self.roots, self.mode) {
            (Roots::System, _) => trust.certificates = rustls_native_certs::load_native_certs().certs,
            (Roots::Optional(path), Mode::VerifyFull) if !path.exists() => {
                trust.public_roots = webpki_roots::TLS_SERVER_ROOTS;
            }
            (Roots::Optional(path), Mode::VerifyCa) if !path.exists() => {
                let path = path.display();
                return Err(unusable(format!(
                    "sslmode=verify-ca needs sslrootcert=FILE, or the file {path}"
                )));
            }
            (Roots::Optional(path), _) if !path.exists() => return Ok(None),
            (Roots::Optional(path) | Roots::Required(path), _) => {
                trust.certificates = read("sslrootcert", path, read_certificates)?;
                if self.revocations.exists() {
                    trust.revocations = read("sslcrl", &self.revocations, read_revocations)?;
                }
            }
        }
        Ok(Some(trust))
    }

    fn identity(&self, provider: &CryptoProvider) -> Result<Option<CertifiedKey>> {
        let Some((chain, key)) = self.identity.as_ref().filter(|(chain, _)| chain.exists()) else {
            return Ok(None);
        };
        let key = read("sslkey", key, |path| Ok(provider.key_provider.load_private_key(read_key(path)?)?))?;
        Ok(Some(CertifiedKey::new(read("sslcert", chain, read_certificates)?, key)))
    }
}

#[allow(deprecated, reason = "ring builds with only a C compiler, for every target that we ship")]
pub(super) fn provider() -> CryptoProvider {
    crypto::ring::default_provider()
}

/// The file that a parameter names, or else libpq's usual one.
fn file(named: Option<String>, usual: &str) -> PathBuf {
    let usual = || std::env::home_dir().map(|home| home.join(".postgresql").join(usual)).unwrap_or_default();
    named.map_or_else(usual, PathBuf::from)
}

fn read<T>(key: &str, path: &Path, reader: impl FnOnce(&Path) -> Result<T, Failure>) -> Result<T> {
    reader(path).map_err(|why| unusable(format!("cannot read {key} {}: {why}", path.display())))
}

fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, Failure> {
    let certificates = CertificateDer::pem_file_iter(path)?.collect::<Result<Vec<_>, _>>()?;
    if certificates.is_empty() { Err("it holds no PEM certificate".into()) } else { Ok(certificates) }
}

fn read_revocations(path: &Path) -> Result<Vec<CertRevocationList<'static>>, Failure> {
    let mut lists = Vec::new();
    for der in CertificateRevocationListDer::pem_file_iter(path)? {
        let list = OwnedCertRevocationList::from_der(&der?);
        lists.push(
            list.map_err(|error| format!("it is not a revocation list of version 2 ({error})"))?.into(),
        );
    }
    if lists.is_empty() { Err("it holds no PEM revocation list".into()) } else { Ok(lists) }
}

fn read_key(path: &Path) -> Result<PrivateKeyDer<'static>, Failure> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let metadata = path.metadata()?;
        // As in libpq, a key of root's may be read by its group.
        if metadata.mode() & if metadata.uid() == 0 { 0o037 } else { 0o077 } != 0 {
            return Err("other users have access to it; run chmod 600 on it".into());
        }
    }
    let bytes = std::fs::read(path)?;
    let key = PrivateKeyDer::from_pem_slice(&bytes).or_else(|_| PrivateKeyDer::try_from(bytes));
    key.map_err(|_| "it holds no private key without a password".into())
}
