//! Leases and policies among the workers of one database.

use std::time::Duration;

use mannerly_std::journal::{Answered, Journal, Lease};
use mannerly_store::{Database, Error};

use crate::place::{Place, SITE, policy, request, wait_until};
use crate::relay::{Fault, Relay};

fn send(journal: &mut dyn Journal, leases: &[&str], deadline: Duration) -> Option<u64> {
    let leases: Vec<_> = leases.iter().map(|name| (*name).to_owned()).collect();
    let mut request = request("https://shop.example/");
    (request.leases, request.deadline) = (&leases, deadline);
    journal.sending(&request).unwrap()
}

/// A worker with a lease of one second, which the relay can silence.
fn relayed(place: &Place) -> (Relay, Box<dyn Journal>) {
    let relay = Relay::to(place.url());
    let journal = Database::connect(&format!("{}&lease=1", relay.url)).unwrap().journal(&policy("")).unwrap();
    (relay, journal)
}

const HOUR: Duration = Duration::from_hours(1);

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_a_lease_says_whether_another_worker_has_had_it() {
    let place = Place::server();
    let (mut one, mut other) = (place.journal(), place.journal());
    assert_eq!(one.lease(SITE).unwrap(), Lease::Taken);
    assert_eq!(one.lease(SITE).unwrap(), Lease::Kept);
    other.release(SITE).unwrap();
    assert_eq!(other.lease(SITE).unwrap(), Lease::Elsewhere);
    assert!(!other.save(SITE, b"without the lease", None).unwrap());
    one.release(SITE).unwrap();
    assert_eq!(one.lease(SITE).unwrap(), Lease::Kept);
    one.release(SITE).unwrap();
    assert_eq!(other.lease(SITE).unwrap(), Lease::Taken);
    drop(other);
    assert_eq!(one.lease(SITE).unwrap(), Lease::Taken, "a worker that has left holds nothing");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_one_of_many_workers_gets_each_lease() {
    let place = Place::server();
    let mut workers = [(); 4].map(|()| place.journal());
    for _new_then_released in 0..2 {
        let mut won = std::thread::scope(|scope| {
            let races = workers.each_mut().map(|worker| {
                let wins = |site: &u32| worker.lease(&site.to_string()).unwrap() != Lease::Elsewhere;
                scope.spawn(|| (0..50).filter(wins).collect::<Vec<_>>())
            });
            races.map(|race| race.join().unwrap()).concat()
        });
        won.sort_unstable();
        assert_eq!(won, Vec::from_iter(0..50));
        for worker in &mut workers {
            (0..50).for_each(|site| worker.release(&site.to_string()).unwrap());
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_a_lease_changes_hands_only_when_its_requests_are_answered() {
    let place = Place::server();
    let (mut one, mut other) = (place.journal(), place.journal());
    one.lease("block:1").unwrap();
    let receipts = [(); 2].map(|()| send(&mut *one, &["block:1"], HOUR).unwrap());
    one.release("block:1").unwrap();
    for receipt in receipts {
        assert_eq!(other.lease("block:1").unwrap(), Lease::Elsewhere);
        one.answered(receipt, &Answered::new("ok")).unwrap();
    }
    assert_eq!(other.lease("block:1").unwrap(), Lease::Taken);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_an_answer_releases_the_block_even_if_a_crash_undoes_it() {
    let place = Place::server();
    let url = format!("{}&lease=12", place.url());
    let (mut one, mut other) =
        (Database::connect(&url).unwrap().journal(&policy("")).unwrap(), place.journal());
    let held = || place.rows("SELECT name FROM leases WHERE held = 1 ORDER BY name");
    let beat = || place.rows("SELECT seen_at FROM workers WHERE lease_ms = 12000");
    // A beat between the answer and its undoing would have made the release durable, so that try is void.
    loop {
        let before = beat();
        for name in [SITE, "block:1"] {
            one.lease(name).unwrap();
        }
        let receipt = send(&mut *one, &[SITE, "block:1"], HOUR).unwrap();
        one.answered(receipt, &Answered::new("ok")).unwrap();
        assert_eq!(held(), [SITE]);
        place.rows("UPDATE leases SET held = 1 RETURNING name");
        if beat() == before {
            break;
        }
    }
    wait_until("the block is released again", || held() == [SITE]);
    assert_eq!(other.lease("block:1").unwrap(), Lease::Taken);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_a_silent_worker_is_replaced_and_fenced_off() {
    let place = Place::server();
    let ((relay, mut silent), mut other) = (relayed(&place), place.journal());
    for name in [SITE, "busy.example", "spare.example"] {
        silent.lease(name).unwrap();
    }
    send(&mut *silent, &["busy.example"], HOUR).unwrap();
    let beat = || place.rows("SELECT seen_at FROM workers WHERE lease_ms = 1000");
    let first = beat();
    wait_until("the heart beats", || beat() != first);

    relay.set(Fault::Down);
    wait_until("the lease runs out", || other.lease(SITE).unwrap() == Lease::Taken);
    assert_eq!(other.lease("busy.example").unwrap(), Lease::Elsewhere);
    assert!(other.save(SITE, b"new", None).unwrap());

    relay.set(Fault::None);
    assert!(!silent.save(SITE, b"stale", None).unwrap());
    assert_eq!(send(&mut *silent, &["spare.example", SITE], HOUR), None);
    assert_eq!(silent.lease(SITE).unwrap(), Lease::Elsewhere);
    assert_eq!(silent.lease("spare.example").unwrap(), Lease::Kept);
    assert_eq!(silent.record(SITE).unwrap().unwrap(), b"new");
    assert_eq!(place.rows("SELECT COUNT(*) FROM receipts"), ["1"]);
    assert_eq!(place.rows("SELECT name FROM leases WHERE busy_until > 0"), ["busy.example"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_another_policy_is_refused_by_name_until_the_fleet_has_stopped() {
    let place = Place::server();
    let (database, first) = (place.open(), place.journal());
    let refusal = |extra| database.journal(&policy(extra)).err().map(|error| error.to_string());
    let message = refusal("pace.interval = \"77s\"").unwrap();
    assert!(message.contains("pace.interval is ") && !message.contains("budget"), "{message}");
    let site = "[[site]]\nurl = \"https://shop.example\"";
    assert_eq!(refusal(site), None);
    let excluding = format!("{site}\nexclude = [\"/outlet\"]");
    assert!(refusal(&excluding).unwrap().contains("[[site]]"));
    drop(first);
    assert_eq!(refusal("pace.interval = \"77s\""), None);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_a_worker_that_slept_through_a_change_of_policy_sends_nothing() {
    let place = Place::server();
    let (relay, mut sleeper) = relayed(&place);
    sleeper.lease(SITE).unwrap();
    relay.set(Fault::Down);
    let (database, slower) = (place.open(), policy("pace.interval = \"77s\""));
    wait_until("the new policy is accepted", || database.journal(&slower).is_ok());
    relay.set(Fault::None);
    let (leases, mut request) = ([SITE.to_owned()], request("https://shop.example/"));
    request.leases = &leases;
    assert_eq!(sleeper.sending(&request).unwrap_err().to_string(), Error::Dismissed.to_string());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_a_work_queue_gives_each_due_site_to_one_worker() {
    let place = Place::server();
    let queue =
        |sites: &[&str]| place.open().work_queue(&policy(""), sites.iter().copied()).unwrap().unwrap();
    let (one, other) = (queue(&["a", "b", "c", "d"]), queue(&["d", "c", "b", "a"]));
    let mut holder = place.journal();
    holder.lease("c").unwrap();
    one.postpone("d", HOUR).unwrap();
    let mut claimed = [one.claim(1).unwrap(), other.claim(1).unwrap(), one.claim(9).unwrap()].concat();
    claimed.sort();
    assert_eq!(claimed, ["a", "b"]);
    assert!(other.claim(9).unwrap().is_empty());
    assert_eq!(queue(&["d"]).claim(9).unwrap(), ["d"], "another list has its own turns");

    drop(holder);
    one.postpone("c", Duration::ZERO).unwrap();
    assert_eq!(other.claim(9).unwrap(), ["c"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_a_worker_that_has_lost_a_site_writes_nothing_more_for_it() {
    let place = Place::server();
    let database = Database::connect(place.url()).unwrap();
    let (mut one, mut other) = (database.journal(&policy("")).unwrap(), place.journal());
    one.lease(SITE).unwrap();
    database.fence(SITE).unwrap().enforce();
    database.save_remark(SITE, Some("under the lease")).unwrap();

    one.release(SITE).unwrap();
    assert_eq!(other.lease(SITE).unwrap(), Lease::Taken);
    assert!(matches!(database.save_remark(SITE, Some("too late")), Err(Error::LeaseLost)));
    other.release(SITE).unwrap();
    assert_eq!(one.lease(SITE).unwrap(), Lease::Taken);
    assert!(matches!(database.save_remark(SITE, Some("out of date")), Err(Error::LeaseLost)));
    assert_eq!(database.site_row(SITE).unwrap().remark.as_deref(), Some("under the lease"));

    database.fence(SITE).unwrap().enforce();
    database.save_remark(SITE, None).unwrap();
}
