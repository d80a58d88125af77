//! Backups, and the limits on what a data folder keeps.

use std::fs;
use std::sync::Arc;

use mannerly_tests::{Reply, Shop, Workdir};

use crate::discovering::shelf;

#[test]
fn a_backup_taken_during_a_crawl_can_be_restored() {
    let work = Arc::new(Workdir::new("rotation", ""));
    let operator = work.clone();
    let shop = Shop::with_products(2, move |hit| {
        assert!(hit.path != "/p/1" || operator.run(&["backup", "copy.db"]).code == 0);
        None
    });
    work.crawl(&[&shop.url("/")]);
    assert_eq!(shelf(&work).len(), 2);
    for (path, hint) in [("copy.db", "already exists"), ("missing/copy.db", "cannot write the backup")] {
        let output = work.run(&["backup", path]);
        assert!(output.code == 1 && output.stderr.contains(hint), "{output:#?}");
    }

    let data = work.path().join("mannerly-data");
    fs::remove_dir_all(&data).and_then(|()| fs::create_dir(&data)).unwrap();
    fs::rename(work.path().join("copy.db"), data.join("mannerly.db")).unwrap();
    assert_eq!(shelf(&work), ["Product 0 9.90"]);
}

#[test]
fn old_receipts_are_deleted_but_each_price_keeps_its_own() {
    let (shop, work) = (Shop::with_products(2, |_| None), Workdir::new("rotation", ""));
    work.crawl(&[&shop.url("/")]);
    work.set_policy("rotation", "keep.receipts = \"0s\"\nschedule.every = \"12h\"");
    work.crawl(&[&Shop::start_at([127, 0, 61, 1].into(), |_| Reply::status(404)).url("/")]);
    let urls: Vec<_> =
        work.json(&["receipts", &shop.site()]).iter().map(|receipt| receipt["url"].clone()).collect();
    assert_eq!(urls, [shop.url("/p/0"), shop.url("/p/1")]);
    assert_eq!(work.run(&["audit", "--receipts"]).code, 0);
}

#[test]
fn a_full_folder_stops_the_crawl_within_its_cap_and_sends_nothing_more() {
    let shop = Shop::with_products(150, |_| None);
    let work = Workdir::new("nightly", "keep.folder_cap = \"320kB\"");
    let crawl = || {
        let output = work.run(&["crawl", "--allow-private", &shop.url("/")]);
        assert!(output.code == 1 && output.stderr.contains("keep.folder_cap"), "{output:#?}");
        shop.hits().len()
    };
    assert_eq!(crawl(), crawl());
    assert!(!shelf(&work).is_empty());
    let files = work.path().join("mannerly-data").read_dir().unwrap();
    assert!(files.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>() <= 320_000);
}
