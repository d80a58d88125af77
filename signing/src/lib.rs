//! Web Bot Auth: HTTP message signatures (RFC 9421) as `draft-ietf-webbotauth-httpsig-protocol` uses them.
//!
//! The clients of mannerly sign by themselves when the policy has a `bot.signing_key`.

mod key;

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use mannerly_policy::{PolicyFile, SignatureAgent};
use ring::digest::{SHA256, digest};
use ring::rand::{SecureRandom, SystemRandom};
use url::{Position, Url};

use key::Key;
pub use key::generate_key;

/// Where verifiers look for the keys, on the host of `bot.url`.
pub const DIRECTORY_PATH: &str = "/.well-known/http-message-signatures-directory";

/// A request leaves within seconds. The rest is for a shop whose clock is ahead.
const REQUEST_LIFE_SECONDS: u64 = 120;
const LABEL: &str = "sig1";

/// A key cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// Names and values.
pub type Headers = Vec<(&'static str, String)>;

/// A bot's keys. The first signs its requests, and all are published.
pub struct Signer {
    keys: Vec<Key>,
    page: Url,
    form: SignatureAgent,
}

/// The response that publishes the keys.
#[derive(Debug)]
#[non_exhaustive]
pub struct Directory {
    /// Its type and digest, and a signature by each key.
    pub headers: Headers,
    /// A JSON Web Key Set.
    pub body: String,
}

impl Signer {
    /// Reads the keys of `bot.signing_key`; `None` if the policy names none.
    pub fn load(policy: &PolicyFile) -> Result<Option<Self>, Error> {
        let (bot, mut keys) = (policy.bot(), Vec::<Key>::new());
        for path in policy.signing_keys() {
            let key = Key::load(&path)?;
            if keys.iter().all(|other| other.id != key.id) {
                keys.push(key);
            }
        }
        let page = Url::parse(&bot.url).map_err(|error| Error(format!("bot.url: {error}")))?;
        Ok((!keys.is_empty()).then_some(Self { keys, page, form: bot.signature_agent }))
    }

    /// The three headers that sign one request, which is sent at this Unix time in seconds.
    pub fn sign_request(&self, method: &str, url: &Url, now: u64) -> Headers {
        let origin = format!("\"{}\"", self.page.origin().ascii_serialization());
        let (agent, agent_component) = match self.form {
            SignatureAgent::Dictionary => {
                (format!("{LABEL}={origin}"), format!(r#""signature-agent";key="{LABEL}""#))
            }
            SignatureAgent::String => (origin.clone(), r#""signature-agent""#.to_owned()),
        };
        let mut components =
            vec![(r#""@authority""#, authority(url)), (r#""@method""#, method), (r#""@path""#, url.path())];
        // Verifiers disagree about the value of a query that is absent or empty.
        let query = &url[Position::AfterPath..Position::AfterQuery];
        components.extend((query.len() > 1).then_some((r#""@query""#, query)));
        components.push((&agent_component, &origin));

        let nonce = BASE64_STANDARD.encode(random::<64>());
        let rest = format!(r#";nonce="{nonce}";tag="web-bot-auth""#);
        let (input, signature) = sign(&self.keys[0], LABEL, &components, (now, REQUEST_LIFE_SECONDS), &rest);
        vec![("Signature-Agent", agent), ("Signature-Input", input), ("Signature", signature)]
    }

    /// The key directory, with signatures that hold for `life` seconds from the Unix time `now`. They name the
    /// host of `bot.url`, so nobody can pass the keys off as those of another host.
    pub fn directory(&self, now: u64, life: u64) -> Directory {
        let body = format!("{{\"keys\":[{}]}}\n", Vec::from_iter(self.keys.iter().map(Key::jwk)).join(","));
        let checksum = format!("sha-256=:{}:", BASE64_STANDARD.encode(digest(&SHA256, body.as_bytes())));
        let components = [(r#""@authority";req"#, authority(&self.page)), (r#""content-digest""#, &checksum)];
        let tag = r#";tag="http-message-signatures-directory""#;
        let (inputs, signatures): (Vec<_>, Vec<_>) = (self.keys.iter().zip(1..))
            .map(|(key, number)| sign(key, &format!("key{number}"), &components, (now, life), tag))
            .unzip();
        let headers = vec![
            ("Content-Type", "application/http-message-signatures-directory+json".to_owned()),
            ("Cache-Control", "max-age=86400".to_owned()),
            ("Content-Digest", checksum),
            ("Signature-Input", inputs.join(", ")),
            ("Signature", signatures.join(", ")),
        ];
        Directory { headers, body }
    }
}

/// One member each of `Signature-Input` and `Signature`, by RFC 9421, section 2.5. `rest` is further parameters.
fn sign(
    key: &Key,
    label: &str,
    components: &[(&str, &str)],
    (created, life): (u64, u64),
    rest: &str,
) -> (String, String) {
    let (names, expires) =
        (Vec::from_iter(components.iter().map(|(name, _)| *name)).join(" "), created + life);
    let input =
        format!(r#"({names});created={created};expires={expires};keyid="{}";alg="ed25519"{rest}"#, key.id);
    let mut base = String::new();
    for (name, value) in components {
        // Writing to a string cannot fail.
        let _ = writeln!(base, "{name}: {value}");
    }
    let signature = key.sign(&format!("{base}\"@signature-params\": {input}"));
    (format!("{label}={input}"), format!("{label}=:{signature}:"))
}

/// The host, with its port unless that is the scheme's own.
fn authority(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPort]
}

fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).expect("the system gives random bytes, as TLS also needs");
    bytes
}
