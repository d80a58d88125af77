//! The journal's contract.

use mannerly_core::History;
use mannerly_std::journal::{Answered, Orders, RobotsFile};
use mannerly_store::Error;

use crate::place::{Place, SITE, request};

crate::on_both!(
    records_outlive_the_process,
    histories_are_kept_by_url_of_any_length,
    a_receipt_is_stored_before_its_answer,
    robots_files_keep_the_version_before_a_change,
    a_failure_is_kept_for_owner_and_target,
    orders_are_read_while_the_journal_is_open,
    processes_that_start_together_set_up_once,
    a_later_format_is_refused_by_name,
);

fn records_outlive_the_process(place: &Place) {
    let mut journal = place.journal();
    assert_eq!(journal.record(SITE).unwrap(), None);
    assert!(journal.save(SITE, b"first", Some(5)).unwrap());
    assert!(journal.save(SITE, &[0, 255, 0], None).unwrap());
    drop(journal);
    assert_eq!(place.journal().record(SITE).unwrap().unwrap(), [0, 255, 0]);
}

fn histories_are_kept_by_url_of_any_length(place: &Place) {
    let mut journal = place.journal();
    let noise: String = (1..2000_u32).map(|n| format!("{:x}", n.wrapping_mul(2_654_435_761))).collect();
    let urls =
        ["a", "A", &format!("{noise}1"), &format!("{noise}2")].map(|end| format!("https://{SITE}/{end}"));
    for (url, byte) in urls.iter().zip(1..) {
        assert_eq!(journal.history(url).unwrap(), History::NONE);
        let mut request = request(url);
        request.history = Some(History::from_bytes([byte; 20]));
        journal.sending(&request).unwrap().unwrap();
    }
    for (url, byte) in urls.iter().zip(1..) {
        assert_eq!(journal.history(url).unwrap().to_bytes(), [byte; 20]);
    }
}

fn a_receipt_is_stored_before_its_answer(place: &Place) {
    let mut journal = place.journal();
    let mut request = request("https://shop.example/a'b");
    (request.unix_ms, request.run, request.rule) = (7, u32::MAX, "Allow: /å");
    let receipt = journal.sending(&request).unwrap().unwrap();
    let stored = || place.rows("SELECT * FROM receipts");
    let middle = "shop.example|shop.example|4294967295|page|https://shop.example/a'b|192.0.2.1|Allow: /å";
    assert_eq!(stored(), [format!("{receipt}|7|NULL|{middle}|NULL|NULL|NULL")]);
    let mut answer = Answered::new("ok");
    (answer.unix_ms, answer.status, answer.bytes) = (9, Some(200), 1 << 40);
    journal.answered(receipt, &answer).unwrap();
    assert_eq!(stored(), [format!("{receipt}|7|9|{middle}|200|1099511627776|ok")]);
    assert!(journal.sending(&request).unwrap().unwrap() > receipt);
}

fn robots_files_keep_the_version_before_a_change(place: &Place) {
    let mut journal = place.journal();
    let readings = [("", r"\x|NULL|1"), ("", r"\x|NULL|1"), ("b", r"\x62|\x|3"), ("b", r"\x62|\x|3")];
    for ((body, expected), time) in readings.into_iter().zip(1..) {
        let receipt = journal.sending(&request("https://shop.example/robots.txt")).unwrap().unwrap();
        let mut answer = Answered::new("ok");
        (answer.unix_ms, answer.robots) =
            (time, Some(RobotsFile::new("https://shop.example", SITE, body.as_bytes())));
        journal.answered(receipt, &answer).unwrap();
        assert_eq!(place.rows("SELECT body, previous, changed_at FROM robots_files"), [expected]);
    }
}

fn a_failure_is_kept_for_owner_and_target(place: &Place) {
    let mut journal = place.journal();
    for (target, evidence) in [("cdn.example", "HTTP 403"), (SITE, "a\0b")] {
        let mut request = request("https://shop.example/");
        request.target = target;
        let receipt = journal.sending(&request).unwrap().unwrap();
        let mut answer = Answered::new("forbidden");
        answer.evidence = Some(evidence);
        journal.answered(receipt, &answer).unwrap();
    }
    let failures = place.rows("SELECT site, receipt, evidence FROM failures ORDER BY site");
    assert_eq!(failures, ["cdn.example|1|HTTP 403", "shop.example|2|a\u{fffd}b"]);
}

fn orders_are_read_while_the_journal_is_open(place: &Place) {
    let mut journal = place.journal();
    assert_eq!(journal.orders(SITE).unwrap(), Orders::default());
    place.rows(
        "INSERT INTO exclusions (site, kind, value, since) VALUES ('shop.example', 'path', '/b', 1),
         ('shop.example', 'path', '/a', 1), ('shop.example', 'product', '1', 1), ('x.example', 'path', '/c', 1)",
    );
    place.rows("INSERT INTO orders (site, opted_out_at, released_hold) VALUES ('shop.example', 0, 3)");
    let mut expected = Orders::default();
    (expected.opted_out, expected.released_hold, expected.excluded) = (true, Some(3), "/a\n/b".into());
    assert_eq!(journal.orders(SITE).unwrap(), expected);
    place.rows("UPDATE orders SET opted_out_at = NULL, suspended_at = 4");
    (expected.opted_out, expected.suspended) = (false, true);
    assert_eq!(journal.orders(SITE).unwrap(), expected);
}

fn processes_that_start_together_set_up_once(place: &Place) {
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| place.open());
        }
    });
    let migrations = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/migrations")).unwrap().count();
    assert_eq!(place.rows("SELECT value FROM settings WHERE key = 'format'"), [migrations.to_string()]);
}

fn a_later_format_is_refused_by_name(place: &Place) {
    place.open();
    place.rows("UPDATE settings SET value = '99' WHERE key = 'format'");
    assert!(matches!(place.try_open(), Err(Error::LaterFormat { found: 99, .. })));
}
