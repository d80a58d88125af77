//! A feed writes only what changed, and the log tells each change once.

use std::cell::Cell;

use mannerly_store::Database;
use mannerly_store::catalog::changes::Terms;
use mannerly_store::catalog::frontier::{Found, Page, Role, RunId};
use mannerly_store::catalog::judging::Release;
use mannerly_store::catalog::misses::Miss;
use mannerly_store::catalog::offers::{NewOffer, Reading, Sighting};
use mannerly_store::catalog::sales::Repriced;

use crate::place::{Place, SITE};

crate::on_both!(
    each_change_is_logged_once,
    an_unchanged_offer_is_not_written_but_counts_as_seen,
    a_stopped_feed_loses_nothing,
    a_held_price_waits_for_its_verdict,
    a_sale_is_logged_under_its_own_times,
    a_product_with_variants_goes_once_and_comes_back_without_them,
    an_erasure_leaves_only_ids_and_reuses_no_number,
    a_cursor_misses_nothing_while_several_write,
);

/// Each change as its number, kind, key, earlier price and price.
pub fn log(database: &Database, after: u64) -> Vec<String> {
    let price = |terms: Terms| terms.price.unwrap_or("-".into());
    let changes = database.changes_after(after, 0, u32::MAX).unwrap().into_iter();
    changes
        .map(|it| format!("{} {} {} {} {}", it.id, it.kind.name(), it.key, price(it.before), price(it.terms)))
        .collect()
}

fn with_terms(key: &str, terms: Terms) -> NewOffer {
    NewOffer { key: key.into(), facts: serde_json::to_string(&terms).unwrap(), terms, ..NewOffer::default() }
}

pub fn offer(key: &str, price: &str) -> NewOffer {
    with_terms(key, Terms { price: Some(price.into()), ..Terms::default() })
}

pub fn open(database: &Database, at: RunId<'_>) -> Page {
    let feed = Found { url: "https://shop.example/feed".into(), role: Role::Feed, depth: 0, rank: 0 };
    database.open_frontier(at, &[], &[feed]).unwrap();
    database.waiting_pages(at, 0..1, false).unwrap().remove(0)
}

/// A run whose number is also its time and its receipt. Says whether it got to the end.
fn read(database: &Database, at: RunId<'_>, offers: &[NewOffer], stop: &dyn Fn() -> bool) -> bool {
    let (page, now) = (&open(database, at), at.run.into());
    let seen = Sighting { at, page, receipt: now, now };
    let mut update = database.update_feed(seen, stop).unwrap();
    offers.iter().for_each(|offer| update.push(offer).unwrap());
    let is_saved = update.save(10).unwrap();
    if is_saved {
        database.save_reading(seen, &Reading { whole: true, paged: true, ..Reading::default() }).unwrap();
    }
    database.settle_whole_site(at, now).unwrap();
    database.publish_pending(at, Release::Losses, now, stop).unwrap();
    database.settle_variants(at, now).unwrap();
    is_saved
}

fn run(database: &Database, run: u32, offers: &[NewOffer]) {
    assert!(read(database, RunId { site: SITE, run }, offers, &|| false));
}

fn each_change_is_logged_once(place: &Place) {
    let database = place.open();
    let plain = offer("a", "9").terms;
    let for_members = Terms { member_price: Some("8".into()), ..plain.clone() };
    let sold_out = Terms { availability: Some("out_of_stock".into()), ..offer("a", "7").terms };
    run(&database, 1, &[offer("b", "4"), offer("b", "5"), offer("a", "9")]);
    run(&database, 2, &[offer("b", "4"), offer("b", "5"), offer("a", "9.00")]);
    run(&database, 3, &[with_terms("a", for_members)]);
    run(&database, 4, &[with_terms("a", sold_out), offer("b", "5")]);
    let expected = [
        "1 new a - 9",
        "2 new b - 5",
        "3 price a 9.00 9",
        "4 gone b 5 -",
        "5 price a 9 7",
        "6 availability a 9 7",
        "7 back b 5 5",
    ];
    assert_eq!(log(&database, 0), expected);
    assert_eq!(log(&database, 5), expected[5..]);
    let history = |key| database.prices_of(&database.offer_by_key(key).unwrap().unwrap()).unwrap().len();
    assert_eq!(["a", "b"].map(history), [2, 1]);
}

fn an_unchanged_offer_is_not_written_but_counts_as_seen(place: &Place) {
    let database = place.open();
    run(&database, 1, &[offer("a", "9"), offer("b", "5")]);
    let written = place.rows("SELECT * FROM offers WHERE key = 'a'");
    run(&database, 2, &[offer("a", "9"), offer("b", "5")]);
    run(&database, 3, &[offer("a", "9")]);
    let at = RunId { site: SITE, run: 4 };
    database.save_misses(at, 4, &[(open(&database, at), Miss::Unchanged)]).unwrap();
    assert!(database.settle_whole_site(at, 4).unwrap());

    assert_eq!(place.rows("SELECT * FROM offers WHERE key = 'a'"), written);
    let rows = database.offers_after(None, ("", "")).unwrap();
    let seen = rows.iter().map(|row| (row.seen_at, row.receipt, row.is_delisted));
    assert_eq!(Vec::from_iter(seen), [(4, 3, false), (2, 2, true)]);
}

fn a_stopped_feed_loses_nothing(place: &Place) {
    let database = place.open();
    let feed = |price| Vec::from_iter((0..2100).map(|n| offer(&format!("k{n}"), price)));
    run(&database, 1, &feed("5"));
    let is_stopped = Cell::new(false);
    let stop = || {
        is_stopped.set(is_stopped.get() || database.latest_change().unwrap() > 2100);
        is_stopped.get()
    };
    assert!(!read(&database, RunId { site: SITE, run: 2 }, &feed("6"), &stop));
    let states = "SELECT price, COUNT(*), COUNT(delisted_at) FROM offers GROUP BY price ORDER BY price";
    assert_eq!(place.rows(states), ["5|100|0", "6|2000|0"]);
    run(&database, 3, &feed("6"));
    assert_eq!(place.rows(states), ["6|2100|0"]);
    assert_eq!(database.latest_change().unwrap(), 4200);
}

fn a_product_with_variants_goes_once_and_comes_back_without_them(place: &Place) {
    let database = place.open();
    let variant = NewOffer { variant_of: Some("p".into()), ..offer("v", "5") };
    for (number, price) in [(1, "4"), (2, "4"), (3, "3")] {
        run(&database, number, &[offer("p", price), variant.clone()]);
    }
    run(&database, 4, &[offer("p", "3")]);
    assert_eq!(log(&database, 2), ["3 gone p 4 -", "4 gone v 5 -", "5 back p 3 3"]);
}

fn an_erasure_leaves_only_ids_and_reuses_no_number(place: &Place) {
    let database = place.open();
    run(&database, 1, &[offer("a", "9")]);
    run(&database, 2, &[offer("a", "8")]);
    database.erase_page(SITE, "https://shop.example/feed", 2).unwrap();
    assert_eq!(log(&database, 0), ["3 gone a - -"]);
    run(&database, 3, &[offer("b", "5")]);
    database.erase_site_at(SITE, 3).unwrap();
    assert_eq!(log(&database, 0), ["3 gone a - -", "5 gone b - -"]);
}

fn a_cursor_misses_nothing_while_several_write(place: &Place) {
    let (database, mut cursor) = (place.open(), 0);
    std::thread::scope(|scope| {
        let writers = ["a.example", "b.example", "c.example"].map(|site| {
            let database = place.open();
            scope.spawn(move || {
                for run in 1..=8 {
                    let offers = ["x", "y", "z"].map(|key| offer(key, &run.to_string()));
                    read(&database, RunId { site, run }, &offers, &|| false);
                }
            })
        });
        crate::place::wait_until("the writers are done", || {
            let are_done = writers.iter().all(|writer| writer.is_finished());
            for change in database.changes_after(cursor, 0, 99).unwrap() {
                assert_eq!(change.id, cursor + 1);
                cursor = change.id;
            }
            are_done
        });
    });
    assert_eq!(cursor, 72);
}

fn a_held_price_waits_for_its_verdict(place: &Place) {
    let database = place.open();
    let tally = |run| database.tally(RunId { site: SITE, run }).unwrap();
    run(&database, 1, &[offer("a", "900"), offer("b", "5")]);
    run(&database, 2, &[offer("a", "9"), offer("b", "6")]);
    assert_eq!((tally(2).jumps, tally(2).priced, tally(2).listed), (1, 1, 2));
    let case = database.open_case(SITE, "A jump.", 2).unwrap();
    assert_eq!(database.site_row(SITE).unwrap().set_aside, Some((case, "A jump.".into())));
    assert_eq!(database.samples(SITE, case).unwrap()[0].price.as_deref(), Some("9"));
    database.answer_message(case, false, 2).unwrap().unwrap();
    run(&database, 3, &[offer("a", "9"), offer("b", "6")]);
    assert_eq!(tally(3).jumps, 0);
    assert_eq!(database.offer_by_key("a").unwrap().unwrap().seen_at, 1);

    database.refresh_pending(RunId { site: SITE, run: 3 }, 8 * 86_400_000).unwrap();
    assert_eq!(tally(3).jumps, 1);
    let case = database.open_case(SITE, "A jump.", 3).unwrap();
    database.close_case(SITE, false, "It is not over.").unwrap();
    database.answer_message(case, true, 4).unwrap().unwrap();
    assert_eq!(log(&database, 2), ["3 price b 5 6", "4 price a 900 9"]);
    assert!(!database.has_pending(SITE).unwrap());
}

fn a_sale_is_logged_under_its_own_times(place: &Place) {
    let database = place.open();
    run(&database, 1, &[NewOffer { reprice_at: Some(10), ..offer("a", "9") }]);
    let reprice = |_: &str, at| {
        let NewOffer { facts, terms, .. } = offer("a", if at == 10 { "5" } else { "9" });
        Some(Repriced { facts, terms, reprice_at: (at == 10).then_some(20) })
    };
    for (now, expected) in [(9, &[1][..]), (25, &[1, 10, 20]), (99, &[1, 10, 20])] {
        database.apply_sales(now, reprice).unwrap();
        let prices = database.prices_of(&database.offer_by_key("a").unwrap().unwrap()).unwrap();
        assert_eq!(Vec::from_iter(prices.iter().map(|price| price.seen_at)), expected);
    }
}
