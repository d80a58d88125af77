//! Key files. `bindings/tests/test_signing.py` has other implementations verify the signatures.

use std::path::Path;

use mannerly_policy::PolicyFile;
use mannerly_signing::{Error, Signer, generate_key};

fn load(folder: &Path, keys: &str) -> Result<Option<Signer>, Error> {
    let bot = format!(r#"bot = {{ name = "Bot", url = "https://example.org/bot", signing_key = {keys} }}"#);
    std::fs::write(folder.join("mannerly.toml"), format!("preset = \"shops\"\n{bot}")).unwrap();
    Signer::load(&PolicyFile::load(folder.join("mannerly.toml")).unwrap())
}

#[test]
fn the_first_key_signs_and_all_are_published_once() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = ["old", "new"].map(|name| generate_key(&folder.path().join(name)).unwrap());
    let signer = load(folder.path(), r#"["new", "old", "new"]"#).unwrap().unwrap();

    let headers = signer.sign_request("GET", &"https://shop.example/tea".parse().unwrap(), 1000);
    assert_eq!(headers[0], ("Signature-Agent", r#"sig1="https://example.org""#.to_owned()));
    assert!(headers[1].1.contains(&format!(r#";created=1000;expires=1120;keyid="{new}""#)), "{headers:?}");
    let body = signer.directory(1000, 60).body;
    assert_eq!([body.matches(&old).count(), body.matches(&new).count()], [1, 1]);
    assert!(load(folder.path(), "[]").unwrap().is_none());
}

#[test]
fn a_key_is_never_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("key");
    generate_key(&path).unwrap();
    let text = std::fs::read(&path).unwrap();
    assert!(generate_key(&path).is_err());
    assert_eq!(std::fs::read(&path).unwrap(), text);
}

#[test]
fn a_damaged_key_is_refused_without_showing_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("key");
    generate_key(&path).unwrap();
    let text = std::fs::read_to_string(&path).unwrap();
    std::fs::write(&path, text.replace("-----\nMC", "MC")).unwrap();
    let error = load(folder.path(), r#""key""#).err().unwrap().to_string();
    assert!(error.contains("mannerly keygen") && !error.contains("MC4C"), "{error}");
}

#[cfg(unix)]
#[test]
fn a_key_that_others_can_read_is_refused() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("key");
    generate_key(&path).unwrap();
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o640)).unwrap();
    assert!(load(folder.path(), r#""key""#).err().unwrap().to_string().contains("chmod 600"));
}
