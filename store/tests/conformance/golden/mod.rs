//! Databases of earlier releases, which every later one must open.

use mannerly_core::{Cause, Denial, History};
use mannerly_std::{Error, Keeper, Options};
use mannerly_store::Database;

use crate::place::{Place, SITE, policy};

fn restore(dump: &str) -> Place {
    let place = Place::folder();
    std::fs::create_dir(place.path()).unwrap();
    let connection = rusqlite::Connection::open(place.path().join("mannerly.db")).unwrap();
    connection
        .execute_batch(dump)
        .and_then(|()| connection.execute_batch("PRAGMA journal_mode = WAL"))
        .unwrap();
    place
}

#[test]
fn format_1_keeps_its_stops_and_results() {
    let place = restore(include_str!("format-1.sql"));
    let database = Database::open_existing(&place.path()).unwrap();
    let [offer] = database.offers_by_gtin("04006381333931").unwrap().try_into().unwrap();
    assert_eq!(database.prices_of(&offer).unwrap()[0].price.as_deref(), Some("4.50"));
    let (response, mut body) = (database.response_by_receipt(offer.receipt).unwrap().unwrap(), Vec::new());
    database.unpack_body(&response.hash, &mut body).unwrap();
    assert!(String::from_utf8(body).unwrap().contains("Green tea"));

    let mut journal = database.journal(&policy("")).unwrap();
    assert_eq!(journal.orders(SITE).unwrap().excluded, "/outlet");
    assert_ne!(journal.history(&offer.page).unwrap(), History::NONE);
    let mut options = Options::default();
    options.journal = Some(journal);
    let keeper = Keeper::new(policy(""), options).unwrap();
    assert!(matches!(keeper.begin_run(SITE), Err(Error::Denied(Denial::Held(Cause::Forbidden)))));
    assert!(matches!(keeper.begin_run("gone.example"), Err(Error::Denied(Denial::OptedOut))));
}

/// This fails when a migration is edited instead of added.
#[test]
fn format_1_migrates_to_the_tables_of_a_new_folder() {
    let [migrated, new] = [restore(include_str!("format-1.sql")), Place::folder()].map(|place| {
        place.open();
        place.rows("SELECT sql FROM sqlite_schema ORDER BY name")
    });
    assert_eq!(migrated, new);
}

#[test]
fn an_upgrade_backs_the_old_database_up_and_counts_its_requests() {
    let place = restore(include_str!("format-1.sql"));
    let ended = place.rows("SELECT COUNT(*) FROM receipts WHERE outcome IS NOT NULL");
    let offers = place.rows("SELECT * FROM offers");
    let open = || Database::open_existing(&place.path()).unwrap().request_totals().unwrap();
    std::thread::scope(|scope| {
        for opening in [(); 3].map(|()| scope.spawn(open)) {
            let counted: u64 = opening.join().unwrap().iter().map(|total| total.requests).sum();
            assert_eq!(ended, [counted.to_string()]);
        }
    });

    let backup = Place::folder();
    std::fs::create_dir(backup.path()).unwrap();
    std::fs::copy(place.path().join("before-upgrade.db"), backup.path().join("mannerly.db")).unwrap();
    assert_eq!(backup.rows("SELECT value FROM settings WHERE key = 'format'"), ["1"]);
    assert_eq!(backup.rows("SELECT * FROM offers"), offers);
}
