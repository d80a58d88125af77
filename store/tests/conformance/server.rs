//! Connections to PostgreSQL, and the way there from a data folder.

use mannerly_std::journal::Answered;
use mannerly_store::{Database, Error};

use crate::place::{Place, SITE, policy, request, variable};
use crate::relay::{Fault, Relay};

#[test]
fn a_bad_address_is_explained_without_its_password() {
    for (url, hint) in [
        ("mysql://me:s3cret@127.0.0.1:1/db", "postgres://"),
        ("postgres://me:a@s3cret@127.0.0.1:1/db", "%40"),
        ("postgres://me:s3cret@127.0.0.1:port/db", "port"),
        ("postgres://me:s3cret@127.0.0.1:1/db?sslmode=maybe", "verify-full"),
        ("postgres://me:s3cret@127.0.0.1:1/db?sslmode=verify-ca", "sslrootcert"),
        ("postgres://me:s3cret@127.0.0.1:1/db?sslrootcert=missing.pem", "missing.pem"),
        ("postgres://me:s3cret@127.0.0.1:1/db?sslrootcert=system&sslmode=require", "verify-full"),
        ("postgres://me:s3cret@127.0.0.1:1/db?sslcrldir=lists", "sslcrldir is not supported"),
        ("postgres://me:s3cret@127.0.0.1:1/db?gssencmode=require", "gssencmode"),
        ("postgres://me:s3cret@127.0.0.1:1/db?lease=0", "seconds"),
        ("postgres://127.0.0.1:1/db?password=s3cret&colour=red", "colour"),
    ] {
        let message = Database::connect(url).unwrap_err().to_string();
        assert!(message.contains(hint) && !message.contains("s3cret"), "{message}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_a_wrong_password_is_not_repeated() {
    let place = Place::server();
    let url = place.url().replacen('@', "s3cret@", 1);
    let message = Database::connect(&url).unwrap_err().to_string();
    assert!(message.contains("password authentication failed") && !message.contains("s3cret"), "{message}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_certificates_are_checked_as_sslmode_says() {
    let [server, folder] = ["MANNERLY_TEST_POSTGRES", "MANNERLY_TEST_POSTGRES_CERTIFICATES"].map(variable);
    for (name, mode, root, connects) in [
        ("127.0.0.1", "require", None, true),
        ("127.0.0.1", "require", Some("stranger"), false),
        ("127.0.0.1", "verify-full", None, false),
        ("127.0.0.1", "verify-full", Some("stranger"), false),
        ("127.0.0.1", "verify-full", Some("ca"), true),
        ("other.example", "verify-full", Some("ca"), false),
        ("other.example", "verify-ca", Some("ca"), true),
        ("other.example", "verify-ca", Some("stranger"), false),
    ] {
        let root = root.map(|root| format!("&sslrootcert={folder}/{root}.pem")).unwrap_or_default();
        let url = format!(
            "{}/template1?hostaddr=127.0.0.1&sslmode={mode}{root}",
            server.replace("127.0.0.1", name)
        );
        match Database::connect(&url) {
            Ok(_) => assert!(connects, "{name} {mode} {root}"),
            Err(error) => assert!(!connects && error.to_string().contains("certificate"), "{mode}: {error}"),
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_a_write_happens_once_wherever_its_connection_breaks() {
    let place = Place::server();
    let relay = Relay::to(place.url());
    let mut journal = Database::connect(&relay.url).unwrap().journal(&policy("")).unwrap();
    let mut receipts = Vec::new();
    for fault in [Fault::LoseAnswer, Fault::LoseAnswer, Fault::LoseCommit, Fault::None, Fault::LoseCommit] {
        relay.set(fault);
        receipts.push(journal.sending(&request("https://shop.example/")).unwrap().unwrap().to_string());
        assert_eq!(relay.set(Fault::None), Fault::None, "the fault did not happen");
        assert_eq!(place.rows("SELECT id FROM receipts ORDER BY id"), receipts);

        let mut answer = Answered::new("broken");
        answer.evidence = Some("an answer with details takes a transaction");
        relay.set(fault);
        journal.answered(receipts.last().unwrap().parse().unwrap(), &answer).unwrap();
        assert_eq!(relay.set(Fault::None), Fault::None, "the fault did not happen");
        let total = place.rows("SELECT CAST(SUM(requests) AS BIGINT) FROM request_totals");
        assert_eq!(total, [receipts.len().to_string()]);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_a_crawl_waits_out_an_outage_that_a_command_reports() {
    let place = Place::server();
    let relay = Relay::to(place.url());
    let [command, crawl] = [(); 2].map(|()| Database::connect(&relay.url).unwrap());
    let _journal = crawl.journal(&policy("")).unwrap();
    relay.set(Fault::Down);
    let waiting = std::thread::spawn(move || crawl.request_totals());
    for _ in 0..2 {
        assert!(matches!(command.request_totals(), Err(Error::Connection(_))));
    }
    relay.set(Fault::None);
    waiting.join().unwrap().unwrap();
    command.request_totals().unwrap();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_takes_a_whole_folder_but_only_while_empty() {
    let (folder, server) = (Place::folder(), Place::server());
    let mut journal = folder.journal();
    journal.save(SITE, b"\0\"\\\n", Some(1)).unwrap();
    let receipt = journal.sending(&request("https://shop.example/")).unwrap().unwrap();
    let mut answer = Answered::new("");
    answer.evidence = Some("\"a\",\r\n\\.\nö\\N");
    journal.answered(receipt, &answer).unwrap();
    assert!(matches!(folder.open().copy_into(&server.open()), Err(Error::InUse(_))));
    drop(journal);

    let copied = folder.open().copy_into(&server.open()).unwrap();
    assert!(copied.contains(&("failures".into(), 1)));
    for (table, _) in copied {
        let [mut here, mut there] =
            [&folder, &server].map(|place| place.rows(&format!("SELECT * FROM {table}")));
        here.sort();
        there.sort();
        assert_eq!(here, there, "{table}");
    }
    assert!(matches!(folder.open().copy_into(&server.open()), Err(Error::NotEmpty(_))));
    assert_eq!(server.journal().sending(&request("https://shop.example/")).unwrap(), Some(receipt + 1));
}
