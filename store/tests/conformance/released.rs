//! The methods that only programs written against the first release call.

use mannerly_store::catalog::frontier::RunId;
use mannerly_store::catalog::offers::{NewOffer, Sighting};
use mannerly_store::catalog::operator::{Correction, Exclusion, ExclusionKind};

use crate::changes::{log, offer, open};
use crate::place::{Place, SITE};

crate::on_both!(the_first_releases_methods_still_work);

fn the_first_releases_methods_still_work(place: &Place) {
    let (database, gtin) = (place.open(), "04006381333931");
    for (site, key) in [("other.example", "b"), (SITE, "a")] {
        let at = RunId { site, run: 1 };
        let seen = Sighting { at, page: &open(&database, at), receipt: 1, now: 1 };
        database.save_offers(seen, &[NewOffer { gtin: Some(gtin.into()), ..offer(key, "9") }]).unwrap();
    }
    assert_eq!(database.shared_gtins().unwrap(), [gtin]);

    let removal = Correction { site: SITE.into(), key: "a".into(), ..Correction::default() };
    database.correct(&Correction { facts: Some(r#"{"price":"7"}"#.into()), ..removal.clone() }).unwrap();
    assert_eq!([(); 2].map(|()| database.undo_correction("a").unwrap()), [true, false]);
    assert_eq!(log(&database, 2), ["3 price a 9 7", "4 price a 7 9"]);
    database.correct(&removal).unwrap();
    assert!(log(&database, 4)[0].starts_with("5 gone a"));

    let kind = ExclusionKind::Path;
    database
        .exclude(&Exclusion { site: SITE.into(), kind, value: "/x".into(), since: 1, reason: None })
        .unwrap();
    assert_eq!([(); 2].map(|()| database.lift_exclusion(SITE, kind, "/x").unwrap()), [true, false]);

    database.forget_page(SITE, "https://shop.example/feed").unwrap();
    assert_eq!([SITE, "other.example"].map(|site| database.erase_site(site).unwrap().offers), [0, 1]);
}
