//! Power cuts, damage and lack of room.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::LazyLock;

use mannerly_core::{Cause, Command, Denial, Kind};
use mannerly_embedded::{Error, Fetch};

use crate::mock_flash::MockFlash;
use crate::rig::{NOT_FOUND, Rig, Seen, export, response};

/// So many that they are reserved two at a time.
const REQUESTS: u32 = 32;
/// Room for two sites.
const FLASH_BYTES: usize = 3072;
const OPEN: &str = "open.example";
const STOPPED: &str = "stopped.example";
const OPEN_FEED: &str = "http://open.example/feed";
const STOPPED_FEED: &str = "http://stopped.example/feed";
const THIRD_FEED: &str = "http://third.example/feed";

static POLICY: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let settings = format!(
        "budget.requests = {REQUESTS}\nrefusals.forbidden = 'hold'\nrevisit.conditional = 'optional'"
    );
    export("feeds", &settings, &[OPEN_FEED, STOPPED_FEED, THIRD_FEED])
});

fn shops(seen: &Seen) -> Vec<u8> {
    if seen.host == STOPPED { response("403 Forbidden", "") } else { NOT_FOUND.into() }
}

/// For each event, the number of the first power cut that comes after it.
struct Day {
    held: usize,
    opted_out: usize,
    requests: Vec<usize>,
}

/// A hold, an opt-out, and a whole budget of requests, which makes the log move.
fn day_of_work<const UNIT: usize>(flash: &MockFlash<UNIT>) -> Day {
    flash.0.borrow_mut().cuts = Some(Vec::new());
    let chip = flash.0.clone();
    let moment = move || chip.borrow().cuts.as_ref().unwrap().len();
    let requests = Rc::new(RefCell::new(Vec::new()));
    let (log, clock) = (requests.clone(), moment.clone());
    let mut rig = Rig::on(flash.clone(), &POLICY, move |seen| {
        log.borrow_mut().extend((seen.host == OPEN).then(&clock));
        shops(seen)
    });
    assert_eq!(rig.feed(STOPPED_FEED), Err(Denial::Held(Cause::Forbidden).into()));
    let held = moment();
    rig.client.command(STOPPED, Command::OptOut).unwrap();
    let opted_out = moment();
    while rig.feed(OPEN_FEED).is_ok() {}
    assert!(requests.borrow().len() == REQUESTS as usize && flash.0.borrow().erases >= 2);
    Day { held, opted_out, requests: requests.take() }
}

fn cut_the_power_at_every_byte<const UNIT: usize>() {
    let flash = MockFlash::<UNIT>::erased(FLASH_BYTES);
    let day = day_of_work(&flash);
    let cuts = flash.0.take().cuts.unwrap();
    for (cut, bytes) in cuts.iter().enumerate() {
        let chip = MockFlash::<UNIT>::holding(bytes.clone());
        let mut rig = Rig::on(chip.clone(), &POLICY, shops);
        let [open, stopped] = [OPEN, STOPPED].map(|site| rig.client.standing(site).unwrap());
        let unspent = REQUESTS - day.requests.iter().filter(|sent| **sent <= cut).count() as u32;
        assert!(open.requests_left <= unspent, "budget refunded at {cut}");
        assert!(open.requests_left + 2 >= unspent, "more than a batch forfeited at {cut}");
        assert!(open.hold.is_none(), "the cut at {cut} passed for damage");
        assert!(stopped.hold.is_some() || cut < day.held, "hold lost at {cut}");
        assert!(stopped.opted_out_since.is_some() || cut < day.opted_out, "opt-out lost at {cut}");

        // A write on top of the remains must work, and keep the other site.
        if cut % 7 == 0 {
            rig.client.command(OPEN, Command::Suspend).unwrap();
            let mut rig = Rig::on(chip, &POLICY, shops);
            assert_eq!(rig.feed(OPEN_FEED), Err(Denial::Suspended.into()), "{cut}");
            assert_eq!(rig.client.standing(STOPPED).unwrap().hold, stopped.hold, "{cut}");
        }
    }
}

#[test]
fn a_power_cut_at_any_byte_loses_no_stop_and_refunds_no_budget() {
    cut_the_power_at_every_byte::<4>();
}

#[test]
fn nor_does_one_in_flash_with_wide_words() {
    cut_the_power_at_every_byte::<32>();
}

#[test]
fn a_flipped_bit_in_any_byte_never_brings_back_an_older_record_or_a_fresh_site() {
    let flash = MockFlash::<4>::erased(FLASH_BYTES);
    day_of_work(&flash);
    let mut rig = Rig::on(flash.clone(), &POLICY, shops);
    rig.client.command(OPEN, Command::OptOut).unwrap();
    let mut found = 0;
    for at in 0..FLASH_BYTES {
        let mut bytes = flash.bytes();
        bytes[at] ^= 1 << (at % 8);
        let chip = MockFlash::<4>::holding(bytes);
        if at % 7 == 0 {
            // A write for another site moves the log, which must not make the damage forgotten.
            Rig::on(chip.clone(), &POLICY, shops).client.command(STOPPED, Command::Suspend).unwrap();
        }
        let open = Rig::on(chip, &POLICY, shops).client.standing(OPEN).unwrap();
        let is_held =
            open.hold.is_some() && open.stop.is_some_and(|stop| stop.cause == Cause::RecordUnreadable);
        assert!(is_held || open.opted_out_since.is_some() && open.requests_left == 0, "{at}: {open:?}");
        found += usize::from(is_held);
    }
    assert!((1..=FLASH_BYTES / 2).contains(&found), "only the bank in use matters, but {found} bytes did");
}

#[test]
fn flash_that_holds_something_else_holds_each_site_until_it_is_reviewed() {
    let flash = MockFlash::<4>::holding((0..FLASH_BYTES).map(|at| at as u8).collect());
    let held = Err(Denial::Held(Cause::RecordUnreadable).into());
    let mut rig = Rig::on(flash.clone(), &POLICY, shops);
    assert_eq!(rig.feed(OPEN_FEED), held);
    let hold = rig.client.standing(OPEN).unwrap().hold.unwrap();
    rig.client.command(OPEN, Command::Release(hold)).unwrap();

    let mut rig = Rig::on(flash, &POLICY, shops);
    assert_eq!(rig.feed(THIRD_FEED), held);
    assert!(rig.paths().is_empty());
    assert_eq!(rig.client.standing(OPEN).unwrap().hold, None);
}

#[test]
fn a_failed_write_is_made_good_before_anything_else() {
    let flash = MockFlash::<4>::erased(FLASH_BYTES);
    let mut rig = Rig::on(flash.clone(), &POLICY, shops);
    rig.feed(OPEN_FEED).unwrap();
    let written = flash.0.borrow().written;
    flash.0.borrow_mut().fails_at = Some(written + 20);
    assert_eq!(rig.client.command(STOPPED, Command::OptOut), Err(Error::Flash));
    assert_eq!(rig.feed(OPEN_FEED), Err(Error::Flash));
    assert_eq!(rig.paths().len(), 2);

    flash.0.borrow_mut().fails_at = None;
    rig.client.command(STOPPED, Command::OptOut).unwrap();
    assert_eq!(Rig::on(flash, &POLICY, shops).feed(STOPPED_FEED), Err(Denial::OptedOut.into()));
}

#[test]
fn full_flash_refuses_a_new_site_and_serves_the_others() {
    let mut rig = Rig::on(MockFlash::<4>::erased(FLASH_BYTES), &POLICY, shops);
    rig.client.begin_run(OPEN).unwrap();
    rig.client.begin_run(STOPPED).unwrap();
    for _ in 0..2 {
        assert_eq!(rig.feed(THIRD_FEED), Err(Error::FlashFull));
    }
    for _ in 0..2 {
        assert_eq!(rig.client.command("third.example", Command::OptOut), Err(Error::FlashFull));
    }
    rig.feed(OPEN_FEED).unwrap();
    assert!(rig.servers.log.iter().all(|seen| seen.host == OPEN));
}

/// Release 0.1.0 wrote the sample. Never write it again: boards in the field hold such bytes.
#[test]
fn flash_of_the_first_release_keeps_its_hold_opt_out_and_etag() {
    let flash = MockFlash::<4>::holding(include_bytes!("golden/format-1.flash").into());
    let mut rig = Rig::on(flash, &POLICY, shops);
    let [open, stopped] = [OPEN, STOPPED].map(|site| rig.client.standing(site).unwrap());
    assert!(open.hold.is_none() && open.requests_left < REQUESTS);
    assert!(stopped.hold.is_some());
    assert_eq!(rig.feed(STOPPED_FEED), Err(Denial::OptedOut.into()));
    rig.fetch(Fetch::new(OPEN_FEED).unwrap().kind(Kind::Feed).conditional()).unwrap();
    assert!(rig.servers.log.last().unwrap().text.contains("If-None-Match: \"v1\"\r\n"));
}
