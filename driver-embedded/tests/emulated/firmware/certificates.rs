//! Certificates made by OpenSSL, with the key sizes and the chains that public authorities use.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use super::lab::succeed;

const P256: &str = "-newkey ec -pkeyopt ec_paramgen_curve:P-256";
const P384: &str = "-newkey ec -pkeyopt ec_paramgen_curve:P-384 -sha384";
const DAY: i64 = 86_400;

static FILES: LazyLock<Vec<(OsString, Vec<u8>)>> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(format!("{name}.pem"));
    // Each is valid for 30 days, and its file also holds the intermediate that issued it.
    let make = |name: &str, key: &str, issuer: &str, hosts: &[&str], made_ago: i64| {
        let mut openssl = Command::new("env");
        openssl.current_dir(folder.path()).args(shifted_clock(-made_ago));
        let mut arguments = format!(
            "openssl req -x509 -config /dev/null -nodes -days 30 {key} -subj /O=Tests/CN={name} \
             -keyout {name}.key -out {name}.pem -addext basicConstraints=critical,CA:{}",
            hosts.is_empty()
        );
        if !issuer.is_empty() {
            arguments += &format!(" -CA {issuer}.pem -CAkey {issuer}.key");
        }
        if !hosts.is_empty() {
            arguments += &format!(" -addext subjectAltName=DNS:{}", hosts.join(",DNS:"));
        }
        succeed(openssl.args(arguments.split_whitespace()));
        if issuer.ends_with("intermediate") {
            fs::write(path(name), [name, issuer].map(|name| fs::read(path(name)).unwrap()).concat()).unwrap();
        }
    };
    make("ec-root", P384, "", &[], DAY);
    make("ec-intermediate", P384, "ec-root", &[], DAY);
    make("rsa-root", "-newkey rsa:4096", "", &[], DAY);
    make("rsa-intermediate", "-newkey rsa:2048", "rsa-root", &[], DAY);
    make("unknown-root", P256, "", &[], DAY);
    make("shop", P256, "ec-intermediate", &["shop.example", "other.example"], DAY);
    make("rsa", "-newkey rsa:2048", "rsa-intermediate", &["rsa.example", "broker.example"], DAY);
    make("expired", P256, "ec-intermediate", &["expired.example"], 31 * DAY);
    make("unknown", P256, "unknown-root", &["unknown.example"], DAY);

    let mut roots: Vec<_> = (0..10).map(|nth| format!("unused-root-{nth}")).collect();
    roots.iter().for_each(|name| make(name, "-key rsa-root.key", "", &[], DAY));
    roots.extend(["ec-root", "rsa-root"].map(String::from));
    fs::write(path("roots"), roots.iter().flat_map(|name| fs::read(path(name)).unwrap()).collect::<Vec<_>>())
        .unwrap();
    let files = fs::read_dir(folder.path()).unwrap().map(Result::unwrap);
    files.map(|file| (file.file_name(), fs::read(file.path()).unwrap())).collect()
});

pub fn copy_to(folder: &Path) {
    FILES.iter().for_each(|(name, bytes)| fs::write(folder.join(name), bytes).unwrap());
}

/// The arguments of `env` for a program whose clock is so many seconds ahead.
pub fn shifted_clock(ahead: i64) -> [String; 2] {
    ["LD_PRELOAD=/usr/$LIB/faketime/libfaketime.so.1".to_owned(), format!("FAKETIME={ahead:+}")]
}
