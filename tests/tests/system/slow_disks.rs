//! The std client over a journal that is slow or fails to sync.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use mannerly_core::History;
use mannerly_std::journal::{Answered, Flush, Journal, Orders, Sending};
use mannerly_std::{Client, Error, Options, PolicyFile};
use mannerly_tests::{Reply, Shop, Workdir, wait_until};

#[derive(Default)]
struct Disk {
    has_unsynced_record: AtomicBool,
    is_broken: AtomicBool,
    /// Orders are read under this lock, so holding it stalls the journal.
    busy: Mutex<()>,
    is_stalled: AtomicBool,
    /// How long the next receipt of a page takes to write.
    delay: Mutex<Duration>,
    outcomes: Mutex<Vec<String>>,
}

struct OnDisk(Arc<Disk>);

impl Journal for OnDisk {
    fn last_saved_at(&mut self) -> io::Result<Option<u64>> {
        Ok(None)
    }

    fn record(&mut self, _: &str) -> io::Result<Option<Vec<u8>>> {
        Ok(None)
    }

    fn save(&mut self, _: &str, _: &[u8], _: Option<u64>) -> io::Result<bool> {
        self.0.has_unsynced_record.store(true, SeqCst);
        Ok(true)
    }

    fn defer_syncing(&mut self) -> io::Result<Option<Flush>> {
        let disk = self.0.clone();
        Ok(Some(Box::new(move || {
            if disk.is_broken.load(SeqCst) {
                return Err(io::Error::other("the disk is broken"));
            }
            disk.has_unsynced_record.store(false, SeqCst);
            Ok(())
        })))
    }

    fn orders(&mut self, _: &str) -> io::Result<Orders> {
        self.0.is_stalled.store(self.0.busy.try_lock().is_err(), SeqCst);
        drop(self.0.busy.lock());
        Ok(Orders::default())
    }

    fn history(&mut self, _: &str) -> io::Result<History> {
        Ok(History::NONE)
    }

    fn sending(&mut self, request: &Sending<'_>) -> io::Result<Option<u64>> {
        if request.kind == "page" {
            std::thread::sleep(std::mem::take(&mut self.0.delay.lock().unwrap()));
        }
        Ok(Some(1))
    }

    fn answered(&mut self, _: u64, answer: &Answered<'_>) -> io::Result<()> {
        self.0.outcomes.lock().unwrap().push(answer.outcome.to_owned());
        Ok(())
    }
}

fn client(disk: &Arc<Disk>, extra: &str) -> Client {
    let mut options = Options::default();
    options.allow_private = true;
    options.journal = Some(Box::new(OnDisk(disk.clone())));
    Client::with_options(PolicyFile::parse(&Workdir::policy("rotation", extra)).unwrap(), options).unwrap()
}

#[test]
fn no_request_leaves_before_its_record_is_synced_and_a_refusal_is_synced_at_once() {
    let (disk, early) = (Arc::new(Disk::default()), Arc::new(AtomicBool::new(false)));
    let (seen, flagged) = (disk.clone(), early.clone());
    let shop = Shop::with_products(0, move |hit| {
        flagged.fetch_or(seen.has_unsynced_record.load(SeqCst), SeqCst);
        (hit.path == "/p/9").then(|| Reply::status(403))
    });
    let client = client(&disk, "budget.requests = 20");
    disk.is_broken.store(true, SeqCst);
    for _ in 0..2 {
        assert!(matches!(client.get(&shop.url("/p/0")), Err(Error::Storage(_))));
    }
    assert_eq!(shop.hits().len(), 0);
    disk.is_broken.store(false, SeqCst);
    let fetched = (0..10).filter(|page| client.get(&shop.url(&format!("/p/{page}"))).is_ok());
    assert_eq!(fetched.count(), 9);
    assert!(!early.load(SeqCst) && !disk.has_unsynced_record.load(SeqCst));
}

#[test]
fn a_stalled_journal_does_not_make_another_sites_answer_late() {
    let disk = Arc::new(Disk::default());
    let stalled = disk.clone();
    let shop = Shop::with_products(0, move |hit| {
        wait_until("the journal stalls", || hit.path != "/p/0" || stalled.is_stalled.load(SeqCst));
        None
    });
    let other = Shop::with_products(0, |_| None);
    let client = client(&disk, "response.page_deadline = \"2s\"");
    std::thread::scope(|scope| {
        let page = scope.spawn(|| client.get(&shop.url("/p/0")));
        wait_until("the page is asked for", || shop.hits().len() == 2);
        let busy = disk.busy.lock().unwrap();
        scope.spawn(|| client.get(&other.url("/p/0")));
        std::thread::sleep(Duration::from_millis(2200));
        drop(busy);
        assert_eq!(page.join().unwrap().unwrap().status(), 200);
    });
}

#[test]
fn a_receipt_that_outlasts_its_permit_only_delays_the_request() {
    let disk = Arc::new(Disk { delay: Mutex::new(Duration::from_millis(4200)), ..Disk::default() });
    let shop = Shop::with_products(0, |_| None);
    let client = client(&disk, "response.page_deadline = '4s'\nrefusals.any_error_holds = true");
    assert_eq!(client.get(&shop.url("/p/0")).unwrap().status(), 200);
    assert_eq!(shop.paths(), ["/robots.txt", "/p/0"]);
    assert!(disk.outcomes.lock().unwrap().ends_with(&["not_sent".into(), "ok".into()]));
}
