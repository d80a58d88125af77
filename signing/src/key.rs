//! One Ed25519 key and its file.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use ring::digest::{SHA256, digest};
use ring::signature::{Ed25519KeyPair, KeyPair};
use rustls_pki_types::{PrivatePkcs8KeyDer, pem::PemObject};

use crate::{Error, random};

/// What precedes the seed in a PKCS #8 file (RFC 8410, section 7). OpenSSL 3.0 cannot read the later
/// version, which ring would write.
const PKCS8_START: [u8; 16] = [0x30, 0x2e, 2, 1, 0, 0x30, 5, 6, 3, 0x2b, 0x65, 0x70, 4, 0x22, 4, 0x20];
const LARGEST_FILE: u64 = 16 * 1024;

pub(crate) struct Key {
    pair: Ed25519KeyPair,
    /// The public key in base64url.
    public: String,
    /// Its JWK thumbprint (RFC 8037, appendix A.3).
    pub id: String,
}

impl Key {
    /// No error repeats anything from the file.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let fault = |problem: &dyn std::fmt::Display| {
            Error(format!("cannot use {} as bot.signing_key: {problem}", path.display()))
        };
        let (file, mut text) = (File::open(path).map_err(|error| fault(&error))?, Vec::new());
        (&file).take(LARGEST_FILE).read_to_end(&mut text).map_err(|error| fault(&error))?;
        let der = PrivatePkcs8KeyDer::from_pem_slice(&text).ok();
        let pair =
            der.and_then(|der| Ed25519KeyPair::from_pkcs8_maybe_unchecked(der.secret_pkcs8_der()).ok());
        let advice = "it is not an Ed25519 private key in PEM form; make one with `mannerly keygen`";
        let pair = pair.ok_or_else(|| fault(&advice))?;
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::mode(&file.metadata().map_err(|error| fault(&error))?) & 0o077 != 0
        {
            return Err(fault(&"other users have access to it; run `chmod 600` on it"));
        }
        let public = BASE64_URL_SAFE_NO_PAD.encode(pair.public_key());
        let members = format!(r#"{{"crv":"Ed25519","kty":"OKP","x":"{public}"}}"#);
        Ok(Self { pair, public, id: BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, members.as_bytes())) })
    }

    /// The public half, as a JSON Web Key.
    pub fn jwk(&self) -> String {
        format!(r#"{{"kty":"OKP","crv":"Ed25519","kid":"{}","x":"{}","use":"sig"}}"#, self.id, self.public)
    }

    pub fn sign(&self, message: &str) -> String {
        BASE64_STANDARD.encode(self.pair.sign(message.as_bytes()))
    }
}

/// Writes a new key to a file that only its owner can read, and gives the key's id. It never replaces a file.
pub fn generate_key(path: &Path) -> Result<String, Error> {
    let der = BASE64_STANDARD.encode([&PKCS8_START[..], &random::<32>()].concat());
    let text = format!("-----BEGIN PRIVATE KEY-----\n{der}\n-----END PRIVATE KEY-----\n");
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let written = options.open(path).and_then(|mut file| {
        file.write_all(text.as_bytes())?;
        file.sync_all()
    });
    written.map_err(|error| Error(format!("cannot write a key to {}: {error}", path.display())))?;
    Ok(Key::load(path)?.id)
}
