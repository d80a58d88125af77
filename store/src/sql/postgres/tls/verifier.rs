//! Decides whether a server's certificate is trusted.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, SignatureVerificationAlgorithm, TrustAnchor, UnixTime};
use rustls::{CertificateError, DigitallySignedStruct, Error, OtherError, SignatureScheme};
use webpki::{CertRevocationList, EndEntityCert, ExpirationPolicy, KeyUsage, RevocationOptionsBuilder};

use super::certificate::{ServerCertificate, is_root};

#[derive(Debug, Default)]
pub(super) struct Trust {
    /// Roots, and intermediates that a server may leave out.
    pub(super) certificates: Vec<CertificateDer<'static>>,
    pub(super) public_roots: &'static [TrustAnchor<'static>],
    pub(super) revocations: Vec<CertRevocationList<'static>>,
    pub(super) checks_name: bool,
}

#[derive(Debug)]
pub(super) struct Verifier {
    pub(super) trust: Option<Trust>,
    pub(super) algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        server: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(trust) = &self.trust else { return Ok(ServerCertVerified::assertion()) };
        let mut certificate = ServerCertificate::parse(server).map_err(invalid)?;
        if trust.checks_name && !certificate.claim_host(host).map_err(invalid)? {
            return Err(CertificateError::NotValidForName.into());
        }
        let (roots, others): (Vec<_>, Vec<_>) =
            trust.certificates.iter().partition(|der| is_root(der, server, now.as_secs()));
        let roots = roots.into_iter().filter_map(|der| webpki::anchor_from_trusted_cert(der).ok());
        let roots: Vec<_> = roots.chain(trust.public_roots.iter().cloned()).collect();
        let intermediates: Vec<_> =
            intermediates.iter().chain(others).map(|der| CertificateDer::from(&**der)).collect();
        let lists: Vec<_> = trust.revocations.iter().collect();
        let revocation = RevocationOptionsBuilder::new(&lists).ok();
        let revocation =
            revocation.map(|options| options.with_expiration_policy(ExpirationPolicy::Enforce).build());
        let algorithms = certificate.algorithms(self.algorithms.all).map_err(invalid)?;
        let algorithms: Vec<_> =
            algorithms.iter().map(|one| one as &dyn SignatureVerificationAlgorithm).collect();

        let der = certificate.to_der().map_err(invalid)?;
        EndEntityCert::try_from(&der)
            .map_err(invalid)?
            .verify_for_usage(
                &algorithms,
                &roots,
                &intermediates,
                now,
                KeyUsage::server_auth(),
                revocation,
                None,
            )
            .map_err(invalid)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, &readable(server)?, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, &readable(server)?, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

/// The server's key, in a certificate that rustls can read.
fn readable(server: &[u8]) -> Result<CertificateDer<'static>, Error> {
    ServerCertificate::parse(server).and_then(|certificate| certificate.to_der()).map_err(invalid)
}

fn invalid(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    CertificateError::Other(OtherError(Arc::new(cause))).into()
}
