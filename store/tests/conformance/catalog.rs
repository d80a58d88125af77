//! The command's queries: one story, which must read the same on both databases.

use std::fmt::Debug;

use mannerly_std::Validators;
use mannerly_std::journal::{Answered, RobotsFile};
use mannerly_store::Database;
use mannerly_store::catalog::changes::Terms;
use mannerly_store::catalog::frontier::{Found, Hop, Page, Role, RunId};
use mannerly_store::catalog::judging::Release;
use mannerly_store::catalog::misses::Miss;
use mannerly_store::catalog::offers::{NewOffer, Reading, Sighting};
use mannerly_store::catalog::operator::{Correction, Exclusion, ExclusionKind, Message, MessageKind};
use mannerly_store::catalog::page_list::PageList;
use mannerly_store::catalog::responses::{Packed, checksum};
use mannerly_store::catalog::sites::SiteFacts;

use crate::place::{Place, SITE, request};

const GTIN: &str = "04006381333931";
const BODY: &[u8] = b"<html>\0\xff";
const SITEMAP: &str = "https://shop.example/sitemap.xml";
/// A language's collation would sort these otherwise than their bytes do.
const PAGES: [&str; 3] = ["https://shop.example/B", "https://shop.example/a", "https://shop.example/-c"];

#[test]
fn offers_follow_the_shop_and_the_operator() {
    tell(&Place::folder());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_answers_every_query_as_sqlite_does() {
    let (expected, found) = (tell(&Place::folder()), tell(&Place::server()));
    assert_eq!(expected.len(), found.len());
    for (expected, found) in expected.iter().zip(&found) {
        assert_eq!(expected, found);
    }
}

struct Story<'a> {
    place: &'a Place,
    database: Database,
    log: Vec<String>,
}

fn tell(place: &Place) -> Vec<String> {
    let mut story = Story { place, database: place.open(), log: Vec::new() };
    story.crawl(1, &PAGES, "10.00");
    assert_eq!(story.report(), [("k0".into(), 1), ("k1".into(), 1), ("k2".into(), 1)]);
    story.crawl(2, &PAGES[..2], "9.50");
    assert_eq!(story.report(), [("k0".into(), 2), ("k1".into(), 2)]);
    story.reread();
    story.amend();
    assert_eq!(story.report(), [("k0".into(), 2)]);
    story.opt_out();
    assert_eq!(story.report(), []);
    story.log
}

fn found(url: &str, role: Role) -> Found {
    Found { url: url.into(), role, depth: 0, rank: u32::from(role == Role::Listed) }
}

fn offer(page: &Page, price: &str) -> NewOffer {
    let number = PAGES.iter().position(|url| *url == page.url).unwrap();
    NewOffer {
        key: format!("k{number}"),
        facts: "{}".into(),
        name: (number > 0).then(|| "Tea\0pot".into()),
        gtin: (number == 0).then(|| GTIN[1..].into()),
        terms: Terms { price: Some(price.into()), currency: Some("EUR".into()), ..Terms::default() },
        ..NewOffer::default()
    }
}

impl Story<'_> {
    fn note<T: Debug>(&mut self, query: impl FnOnce(&Database) -> Result<T, mannerly_store::Error>) -> T {
        let answer = query(&self.database).unwrap();
        self.log.push(format!("{answer:?}"));
        answer
    }

    fn fetch(&self, url: &str, robots: &[u8]) -> u64 {
        let mut journal = self.place.journal();
        journal.save(SITE, b"record", Some(1)).unwrap();
        let receipt = journal.sending(&request(url)).unwrap().unwrap();
        let mut answer = Answered::new("ok");
        (answer.bytes, answer.evidence) = (8, Some("evidence"));
        answer.robots = Some(RobotsFile::new("https://shop.example", SITE, robots));
        journal.answered(receipt, &answer).unwrap();
        receipt
    }

    fn crawl(&mut self, run: u32, listed: &[&str], price: &str) {
        let (at, now) = (RunId { site: SITE, run }, u64::from(run) * 1000);
        self.note(|db| db.open_frontier(at, &[Role::Listed], &[found(SITEMAP, Role::Sitemap)]));
        let listed: Vec<_> = listed.iter().map(|url| found(url, Role::Listed)).collect();
        let endless: String = (1..999_u32).map(|n| format!("{:x}", n.wrapping_mul(2_654_435_761))).collect();
        let mut list = PageList::default();
        listed
            .iter()
            .cloned()
            .chain([found(&endless, Role::Listed)])
            .for_each(|found| list.push(found).unwrap());
        self.note(|db| db.add_pages(at, SITEMAP, list, &|| false));
        self.note(|db| db.waiting_pages(at, 0..9, true));
        let mut pages = self.database.waiting_pages(at, 0..9, false).unwrap();
        pages.retain(|page| page.url == SITEMAP || listed.iter().any(|found| found.url == page.url));
        pages.sort_by(|one, other| one.url.cmp(&other.url));
        for page in &pages {
            let seen = Sighting { at, page, receipt: self.fetch(&page.url, price.as_bytes()), now };
            let packed = Packed::new("HTTP/1.1 200".into(), checksum(BODY).unwrap(), BODY).unwrap();
            self.note(|db| db.room_for(&packed));
            let offers = Vec::from_iter((page.role == Role::Listed).then(|| offer(page, price)));
            let validators = Validators { etag: Some("\"1\"".into()), last_modified: None };
            let reading =
                Reading { offers, whole: true, validators, response: Some(packed), ..Reading::default() };
            self.note(|db| db.save_reading(seen, &reading));
        }
        self.note(|db| db.save_hop(at, SITEMAP, &Hop { url: PAGES[0].into(), count: 1 }));
        self.note(|db| db.role_in_run(at, SITEMAP));
        self.note(|db| db.has_sitemap_from(at, SITEMAP));
        self.note(|db| db.change_reading_from(RunId { site: "other.example", run }, Some("0a")));
        self.note(|db| db.settle_sitemaps(at, now));
        self.note(|db| db.settle_whole_site(at, now));
        self.note(|db| db.has_pending(SITE));
        self.note(|db| db.refresh_pending(at, now));
        self.note(|db| db.tally(at));
        self.note(|db| db.publish_pending(at, Release::Losses, now, &|| false));
        self.note(|db| db.settle_variants(at, now));
        let facts =
            SiteFacts { found_feed: Some("feed".into()), vat_included: Some(true), ..SiteFacts::default() };
        self.note(|db| db.save_site_facts(SITE, &facts));
        assert_eq!(self.note(|db| db.site_facts(SITE)), facts);
    }

    fn reread(&mut self) {
        let stored = self.note(|db| db.stored_pages_of(SITE, ""));
        assert_eq!(self.database.stored_pages(("", "")).unwrap().len(), stored.len());
        let mut body = Vec::new();
        self.note(|db| db.unpack_body(&stored[0].checksum, &mut body));
        assert_eq!(body, BODY);
        let (at, page) = (RunId { site: SITE, run: 3 }, &stored[0].page);
        let seen = Sighting { at, page, receipt: stored[0].receipt, now: 3000 };
        self.note(|db| db.replace_offers(seen, &[offer(page, "9.5")]));
        let misses = [Miss::Unchanged, Miss::Failed, Miss::Gone];
        let misses: Vec<_> = stored.iter().map(|stored| stored.page.clone()).zip(misses).collect();
        self.note(|db| db.save_misses(at, 3000, &misses));
        let hop = Hop { url: PAGES[0].into(), count: 1 };
        let alias =
            Page { url: "alias".into(), source: Some(hop.url.clone()), hop: Some(hop), ..page.clone() };
        self.note(|db| db.save_misses(at, 3000, &[(alias, Miss::Moved)]));
        self.note(|db| db.erase_page(SITE, PAGES[2], 3000));
        self.note(|db| db.delete_responses(1500, false));
        self.note(|db| db.save_thumbnail(SITE, "image", BODY));
        assert!(self.note(|db| db.has_thumbnail(SITE, "image")));
        assert_eq!(self.note(|db| db.thumbnail(SITE, "image")).unwrap(), BODY);
    }

    fn amend(&mut self) {
        let (site, since) = (SITE.to_owned(), 4000);
        for (kind, value) in
            [(ExclusionKind::Path, "/Z"), (ExclusionKind::Path, "/a"), (ExclusionKind::Product, "1")]
        {
            let exclusion = Exclusion { site: site.clone(), kind, value: value.into(), since, reason: None };
            self.note(|db| db.add_exclusion(&exclusion, &[]));
            if kind == ExclusionKind::Product {
                self.note(|db| db.remove_exclusion(&exclusion, &[], since));
            }
        }
        for (site, key, gtin) in
            [(SITE, "k1", None), (SITE, "k0", None), ("other.example", "k9", Some(GTIN.into()))]
        {
            let correction = Correction {
                site: site.into(),
                key: key.into(),
                gtin,
                since,
                removed_at: Some(since),
                ..Default::default()
            };
            self.note(|db| db.save_correction(&correction, since, |_| None));
        }
        let undone = Correction { removed_at: None, ..self.note(|db| db.correction("k0")).unwrap() };
        self.note(|db| db.save_correction(&undone, since, |_| None));
        self.note(|db| db.release_holds(&[(SITE, 2)]));
        for (kind, accept) in [(MessageKind::Feed, true), (MessageKind::OptOut, false)] {
            let message = Message {
                id: 0,
                site: site.clone(),
                kind,
                url: None,
                text: "Hej".into(),
                received_at: since,
            };
            self.note(|db| db.receive_message(&message).and_then(|()| db.receive_message(&message)));
            let [waiting] = self.note(Database::waiting_messages).try_into().unwrap();
            self.note(|db| db.answer_message(waiting.id, accept, since)).unwrap();
        }
        let answered = self.note(|db| db.answered_messages(None));
        assert_eq!(Vec::from_iter(answered.iter().map(|(_, accepted)| *accepted)), [false, true]);
        assert!(self.note(|db| db.feed_failure(SITE, "https://shop.example/feed.xml")).is_none());
        self.note(|db| db.drop_feed(SITE, true, since));
        self.note(|db| db.spent_in_run(SITE, 1));
    }

    fn opt_out(&mut self) {
        assert_eq!(self.note(|db| db.opt_out(SITE, 5000)), 5000);
        assert_eq!(self.note(|db| db.opt_out(SITE, 6000)), 5000);
        assert!(!self.note(|db| db.end_opt_out(SITE, 6000)));
        assert_eq!(self.note(|db| db.erasable(SITE)).offers, 2);
        assert_eq!(self.report(), []);
        self.note(|db| db.delete_responses(0, true));
        assert_eq!(self.note(|db| db.erase_site_at(SITE, 6000)).offers, 2);
        assert_eq!(self.note(Database::stored_bytes), 0);
        assert!(self.note(|db| db.opt_in(SITE)));
        self.note(Database::reset_clock);
    }

    /// Runs every report, and gives each shown offer's key and number of prices.
    fn report(&mut self) -> Vec<(String, usize)> {
        for site in [None, Some(SITE)] {
            self.note(|db| db.receipts_after(site, 1));
            self.note(|db| db.responses_after(site, 1));
            self.note(|db| db.exclusions(site));
        }
        self.note(|db| db.offers_after(Some(SITE), (SITE, "k0")));
        self.note(|db| db.offer_by_key("k1"));
        self.note(|db| db.offers_by_gtin(GTIN));
        self.note(|db| db.changes_after(0, 0, 99));
        self.note(|db| db.offer(SITE, "k1"));
        self.note(Database::corrections);
        self.note(|db| db.latest_receipts(SITE, 2));
        self.note(|db| db.receipt_by_id(1));
        self.note(|db| db.response_by_receipt(2));
        self.note(|db| db.last_failure(SITE));
        self.note(Database::request_totals);
        self.note(Database::site_rows);
        self.note(|db| db.site_row(SITE));
        self.note(Database::latest_save);
        self.note(|db| db.robots_changes(SITE));
        self.note(Database::stored_bytes);
        let mut offers = self.note(|db| db.offers_after(None, ("", "")));
        offers.retain(|offer| !offer.is_delisted && offer.correction.is_none());
        offers.iter().map(|offer| (offer.key.clone(), self.note(|db| db.prices_of(offer)).len())).collect()
    }
}
