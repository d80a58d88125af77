//! Old receipts, and the cap on a data folder.

use mannerly_std::journal::{Answered, Journal};
use mannerly_store::Database;
use mannerly_store::catalog::pruning::Room;

use crate::place::{Place, request};

const DAY: u64 = 86_400_000;

crate::on_both!(old_receipts_go_unless_needed_and_stay_counted);

fn fetch(journal: &mut dyn Journal, url: &str, time: u64, outcome: &str) -> u64 {
    let mut request = request(url);
    request.unix_ms = time;
    let receipt = journal.sending(&request).unwrap().unwrap();
    let mut answer = Answered::new(outcome);
    (answer.bytes, answer.evidence) = (10, (outcome != "ok").then_some("busy"));
    journal.answered(receipt, &answer).unwrap();
    receipt
}

fn totals(database: &Database) -> Vec<String> {
    let totals = database.request_totals().unwrap();
    totals.iter().map(|total| format!("{} {} {}", total.outcome, total.requests, total.bytes)).collect()
}

fn old_receipts_go_unless_needed_and_stay_counted(place: &Place) {
    let (database, mut journal) = (place.open(), place.journal());
    for time in 1..=20 {
        fetch(&mut *journal, "https://shop.example/", time, if time == 8 { "error" } else { "ok" });
    }
    journal.answered(20, &Answered::new("ok")).unwrap();
    place.rows("INSERT INTO changes (id, site, key, kind, receipt, at) VALUES (1, 's', 'k', 'new', 2, 0)");
    place.rows("INSERT INTO offers (site, key, page, facts, seen_at, seen_run, receipt) VALUES ('s', 'k', 'p', '{}', 0, 0, 4)");
    place.rows("INSERT INTO responses VALUES (6, 's', 0, '', '')");

    for (before, left) in [(18, "2 4 6 8 18 19 20"), (99, "2 4 6 8 20")] {
        database.delete_receipts(before).unwrap();
        assert_eq!(place.rows("SELECT id FROM receipts ORDER BY id").join(" "), left);
        assert_eq!(totals(&database), ["error 1 10", "ok 19 190"]);
    }
    assert_eq!(fetch(&mut *journal, "https://shop.example/", 100, "ok"), 21);
    assert_eq!(totals(&database), ["error 1 10", "ok 20 200"]);
}

fn folder_bytes(place: &Place) -> u64 {
    place.path().read_dir().unwrap().map(|entry| entry.unwrap().metadata().unwrap().len()).sum()
}

#[test]
fn a_folder_stays_within_its_cap_for_a_year_and_shrinks_to_a_lower_one() {
    const CAP: u64 = 1_000_000;
    let place = Place::folder();
    let (database, mut journal) = (place.open(), place.journal());
    let url = format!("https://shop.example/{}", "x".repeat(5000));
    for day in 1..=365 {
        assert_ne!(database.make_room(CAP, day * DAY).unwrap(), Room::Full);
        fetch(&mut *journal, &url, day * DAY, "ok");
        assert!(folder_bytes(&place) <= CAP, "day {day}");
    }
    let kept = place.rows("SELECT id FROM receipts ORDER BY id");
    assert!((60..200).contains(&kept.len()) && kept[0] == (366 - kept.len()).to_string(), "{kept:?}");

    assert_eq!(database.make_room(CAP / 3, 365 * DAY).unwrap(), Room::Freed);
    assert!(folder_bytes(&place) <= CAP / 3);
    assert_eq!(database.make_room(1000, 365 * DAY).unwrap(), Room::Full);
    assert_eq!(place.rows("SELECT id FROM receipts ORDER BY id"), ["364", "365"]);
}

#[test]
fn a_full_folder_gives_up_only_the_responses_that_nothing_current_rests_on() {
    let place = Place::folder();
    let database = place.open();
    for receipt in 1..=3 {
        place.rows(&format!("INSERT INTO responses VALUES ({receipt}, 's', 0, '', '{receipt}')"));
        place.rows(&format!("INSERT INTO bodies VALUES ('{receipt}', 0, zeroblob(300000))"));
    }
    place.rows("INSERT INTO offers (site, key, page, facts, seen_at, seen_run, receipt) VALUES ('s', 'k', 'p', '{}', 0, 0, 1)");
    place.rows("INSERT INTO pages (site, url, role, depth, rank, listed_run, receipt) VALUES ('s', 'q', 'listed', 0, 0, 0, 3)");
    assert_eq!(database.make_room(1_100_000, 9 * DAY).unwrap(), Room::Freed);
    assert_eq!(place.rows("SELECT hash FROM bodies ORDER BY hash"), ["1", "3"]);
}
