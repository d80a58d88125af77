//! A server's certificate as OpenSSL and libpq read it.
//!
//! PostgreSQL's manual has its readers make certificates that the web's rules forbid: of version 1, marked
//! as an authority, or with the host only in the common name. So that webpki can still do all checking of
//! the chain, it is shown a copy without those traits, and the issuer's signature is checked on the original.

use std::net::IpAddr;

use rustls::pki_types::{
    AlgorithmIdentifier, CertificateDer, InvalidSignature, ServerName, SignatureVerificationAlgorithm,
};
use x509_cert::der::asn1::{Ia5String, OctetString};
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::{Decode, Encode, Result};
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{BasicConstraints, SubjectAltName};
use x509_cert::{Certificate, TbsCertificate, Version};

#[derive(Debug)]
pub(super) struct ServerCertificate {
    original: TbsCertificate,
    copy: Certificate,
}

impl ServerCertificate {
    pub(super) fn parse(der: &[u8]) -> Result<Self> {
        let mut copy = Certificate::from_der(der)?;
        let original = copy.tbs_certificate.clone();
        copy.tbs_certificate.version = Version::V3;
        let mut certificate = Self { original, copy };
        certificate.replace_extension(&BasicConstraints { ca: false, path_len_constraint: None })?;
        Ok(certificate)
    }

    /// The copy for webpki.
    pub(super) fn to_der(&self) -> Result<CertificateDer<'static>> {
        Ok(self.copy.to_der()?.into())
    }

    /// Follows libpq: the common name counts unless there is an alternative name of the host's own type.
    /// A host that matches becomes the copy's only name, so that an issuer's name constraints apply to it.
    pub(super) fn claim_host(&mut self, host: &ServerName<'_>) -> Result<bool> {
        let host = host.to_str();
        let address = host.parse().ok().map(|address| match address {
            IpAddr::V4(address) => address.octets().to_vec(),
            IpAddr::V6(address) => address.octets().to_vec(),
        });
        let names = self.original.get::<SubjectAltName>()?.map_or_else(Vec::new, |(_, names)| names.0);
        let (mut is_named, mut common_name_counts) = (false, true);
        for name in &names {
            match name {
                GeneralName::DnsName(name) => {
                    is_named |= matches(name.as_bytes(), &host);
                    common_name_counts &= address.is_some();
                }
                GeneralName::IpAddress(octets) => {
                    is_named |= address.as_deref() == Some(octets.as_bytes());
                    common_name_counts &= address.is_none();
                }
                _ => {}
            }
        }
        let mut attributes = self.original.subject.0.iter().flat_map(|part| part.0.iter());
        let common_name = attributes.find(|attribute| attribute.oid == COMMON_NAME);
        is_named |= common_name_counts && common_name.is_some_and(|name| matches(name.value.value(), &host));
        if is_named {
            let name = match address {
                Some(octets) => GeneralName::IpAddress(OctetString::new(octets)?),
                None => GeneralName::DnsName(Ia5String::new(&*host)?),
            };
            self.replace_extension(&SubjectAltName(vec![name]))?;
        }
        Ok(is_named)
    }

    fn replace_extension<T: AssociatedOid + Encode>(&mut self, value: &T) -> Result<()> {
        let extensions = self.copy.tbs_certificate.extensions.get_or_insert_default();
        extensions.retain(|extension| extension.extn_id != T::OID);
        extensions.push(Extension {
            extn_id: T::OID,
            critical: false,
            extn_value: OctetString::new(value.to_der()?)?,
        });
        Ok(())
    }

    /// The same algorithms, which check the original when they are asked about the copy.
    pub(super) fn algorithms(
        &self,
        all: &[&'static dyn SignatureVerificationAlgorithm],
    ) -> Result<Vec<OnOriginal>> {
        let (copy, original) = (self.copy.tbs_certificate.to_der()?, self.original.to_der()?);
        Ok(all
            .iter()
            .map(|&inner| OnOriginal { inner, copy: copy.clone(), original: original.clone() })
            .collect())
    }
}

/// A leading `*` stands for exactly one label.
fn matches(pattern: &[u8], host: &str) -> bool {
    match (pattern.strip_prefix(b"*."), host.split_once('.')) {
        (Some(domain), Some((_, parent))) => {
            !domain.is_empty() && domain.eq_ignore_ascii_case(parent.as_bytes())
        }
        _ => pattern.eq_ignore_ascii_case(host.as_bytes()),
    }
}

#[derive(Debug)]
pub(super) struct OnOriginal {
    inner: &'static dyn SignatureVerificationAlgorithm,
    copy: Vec<u8>,
    original: Vec<u8>,
}

impl SignatureVerificationAlgorithm for OnOriginal {
    fn verify_signature(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> std::result::Result<(), InvalidSignature> {
        self.inner.verify_signature(
            key,
            if message == self.copy { &self.original } else { message },
            signature,
        )
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.inner.public_key_alg_id()
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.inner.signature_alg_id()
    }
}

/// As in OpenSSL, a chain can end only at a self-signed certificate that is in date, and that is an
/// authority's unless it is the server's own.
pub(super) fn is_root(der: &[u8], server: &[u8], unix_seconds: u64) -> bool {
    let Ok(Certificate { tbs_certificate: fields, .. }) = Certificate::from_der(der) else { return false };
    let [from, until] =
        [fields.validity.not_before, fields.validity.not_after].map(|time| time.to_unix_duration().as_secs());
    let is_authority = fields.version == Version::V1
        || matches!(fields.get(), Ok(Some((_, BasicConstraints { ca: true, .. }))));
    fields.subject == fields.issuer
        && (from..=until).contains(&unix_seconds)
        && (is_authority || der == server)
}
