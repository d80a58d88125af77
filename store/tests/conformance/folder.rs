//! What is particular to a data folder.

use std::fs;

use mannerly_store::{Database, Error};

use crate::place::{Place, SITE, policy};

#[test]
fn a_second_crawl_is_refused_until_the_first_ends() {
    let place = Place::folder();
    let first = place.journal();
    let other = Database::open_existing(&place.path()).unwrap();
    let refusal = other.journal(&policy("")).err().unwrap();
    assert!(matches!(&refusal, Error::InUse(path) if *path == place.path()), "{refusal}");
    other.reset_clock().unwrap();
    drop(first);
    other.journal(&policy("")).unwrap();
}

#[test]
fn the_last_saved_time_lasts_until_it_is_reset() {
    let place = Place::folder();
    let mut journal = place.journal();
    assert_eq!(journal.last_saved_at().unwrap(), None);
    for (site, time) in [(SITE, Some(9)), ("other.example", Some(5)), (SITE, None)] {
        journal.save(site, b"record", time).unwrap();
    }
    assert_eq!(journal.last_saved_at().unwrap(), Some(9));
    place.open().reset_clock().unwrap();
    assert_eq!(journal.last_saved_at().unwrap(), None);
    assert_eq!(journal.record(SITE).unwrap().unwrap(), b"record");
}

#[test]
fn a_damaged_database_is_never_a_fresh_start() {
    let place = Place::folder();
    place.journal().save(SITE, b"opted out", None).unwrap();
    let file = place.path().join("mannerly.db");
    let whole = fs::read(&file).unwrap();
    let cuts = [0, 1, 100, 4096, whole.len() / 8192 * 4096, whole.len() - 512, whole.len() - 1];
    let versions = cuts.map(|cut| Some(whole[..cut].to_vec()));
    for version in versions.into_iter().chain([Some(vec![0; whole.len()]), Some(vec![7; 8192]), None]) {
        version.as_ref().map_or_else(|| fs::remove_file(&file), |bytes| fs::write(&file, bytes)).unwrap();
        for opened in [place.try_open(), Database::open_existing(&place.path())] {
            let length = version.as_ref().map(Vec::len);
            assert!(matches!(opened, Err(Error::Damaged(..))), "{length:?}: {opened:?}");
        }
        assert!(fs::read(&file).ok() == version, "the evidence was changed");
    }
}

#[test]
fn reading_creates_nothing() {
    let place = Place::folder();
    assert!(matches!(Database::open_existing(&place.path()), Err(Error::NoData(_))));
    assert!(!place.path().exists());
}

#[test]
fn a_file_in_place_of_the_folder_is_named_in_one_line() {
    let place = Place::folder();
    fs::write(place.path(), "notes").unwrap();
    let message = place.try_open().unwrap_err().to_string();
    assert!(message.contains(place.path().to_str().unwrap()) && !message.contains('\n'), "{message}");
    assert_eq!(fs::read(place.path()).unwrap(), b"notes");
}

#[test]
fn an_interrupted_set_up_is_finished() {
    let place = Place::folder();
    fs::create_dir(place.path()).unwrap();
    for name in ["mannerly.marker", "mannerly.db"] {
        fs::write(place.path().join(name), "").unwrap();
    }
    assert!(place.journal().save(SITE, b"record", None).unwrap());
}
