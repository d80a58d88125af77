//! What `mannerly policy export --box` packs for the firmware, and what it refuses.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use mannerly_core::policy::{Bundle, Export};
use mannerly_tests::{Output, Workdir};

const ROOTS: &str = "roots = ['root.pem']\n";
const BROKER: &str = "[broker]\nhost = 'Broker.example'\nuser = 'till-1'\npassword = 'secret'\n";

fn pem(kind: &str, der: &[u8]) -> String {
    format!("-----BEGIN {kind}-----\n{}\n-----END {kind}-----\n", BASE64_STANDARD.encode(der))
}

/// A policy with one https feed, and a root whose file also holds its key.
fn workdir() -> Workdir {
    let workdir = Workdir::new(
        "feeds",
        "[[site]]\nurl = 'https://shop.example'\nfeed = 'https://cdn.example/feed.xml'",
    );
    let root = rcgen::generate_simple_self_signed(["root.example".to_owned()]).unwrap();
    let (certificate, key) =
        (pem("CERTIFICATE", root.cert.der()), pem("PRIVATE KEY", &root.signing_key.serialize_der()));
    let files = [
        ("root.pem", key.clone() + &certificate),
        ("key.pem", key),
        ("many.pem", certificate.repeat(13)),
        ("damaged.pem", pem("CERTIFICATE", b"no certificate")),
    ];
    files.iter().for_each(|(name, text)| fs::write(workdir.path().join(name), text).unwrap());
    workdir
}

fn export(workdir: &Workdir, box_file: &str) -> Output {
    fs::write(workdir.path().join("box.toml"), box_file).unwrap();
    workdir.run(&["policy", "export", "--box", "box.toml", "-o", "box.bin"])
}

#[test]
fn it_packs_the_policy_the_watch_list_the_roots_and_the_broker() {
    let workdir = workdir();
    let output = export(&workdir, &format!("{ROOTS}{BROKER}[watch]\n'www.shop.example' = ['b', ' a ', 'b']"));
    assert_eq!(output.code, 0, "{output:#?}");
    let path = workdir.path().join("box.bin");
    let mut bytes = fs::read(&path).unwrap();
    let bundle = Bundle::parse(&bytes).unwrap();
    assert_eq!(Export::parse(bundle.policy).unwrap().sites().count(), 2);
    assert_eq!(bundle.watched, [("shop.example", "a"), ("shop.example", "b")]);
    assert!(bundle.roots.starts_with("-----BEGIN CERTIFICATE") && !bundle.roots.contains("PRIVATE KEY"));
    assert_eq!(bundle.broker.map(|broker| (broker.host, broker.port)), Some(("broker.example", 8883)));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);

    drop(bundle);
    bytes[100] ^= 1;
    assert_eq!(Bundle::parse(&bytes), None);
}

#[test]
fn a_mistake_is_named_and_leaves_the_last_export() {
    let workdir = workdir();
    fs::write(workdir.path().join("box.bin"), "earlier").unwrap();
    let watch = |ids: &[String]| format!("{ROOTS}[watch]\n'shop.example' = {ids:?}");
    let cases = [
        (String::new(), "the feed of shop.example is https"),
        ("root = []".into(), "line 1: unknown field `root`"),
        ("roots = ['absent.pem']".into(), "cannot read absent.pem"),
        ("roots = ['key.pem']".into(), "holds no PEM certificate"),
        ("roots = ['damaged.pem']".into(), "holds a damaged certificate"),
        ("roots = ['many.pem']".into(), "these are 13 certificates"),
        (format!("{ROOTS}time_server = 'ntp://time.example'"), "time_server: "),
        (format!("{ROOTS}[watch]\n'cdn.example' = ['a']"), "no [[site]] with a feed for cdn.example"),
        (watch(&[String::new()]), "an id has 1 to 100 bytes"),
        (watch(&(0..65).map(|id| id.to_string()).collect::<Vec<_>>()), "at most 64 products"),
        (ROOTS.to_owned() + &BROKER.replace("till-1", "till/#"), "broker.user must be"),
        (ROOTS.to_owned() + &BROKER.replace("'secret'", "'secret"), "line 5: "),
    ];
    for (box_file, problem) in cases {
        let output = export(&workdir, &box_file);
        assert!(output.code == 2 && output.stderr.contains(problem), "{problem}: {output:#?}");
        assert!(!output.stderr.contains("secret"));
    }
    assert_eq!(fs::read(workdir.path().join("box.bin")).unwrap(), b"earlier");
}
