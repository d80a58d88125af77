use std::cell::Cell;
use std::io::{self, Read};

use mannerly_extract::{Context, Error, feed, gzip, sitemap, sites};

use crate::{Feed, gzipped, rss};

/// One piece over and over, counting the bytes taken.
struct Endless<'a> {
    piece: &'a [u8],
    taken: &'a Cell<usize>,
}

impl Read for Endless<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = (&self.piece[self.taken.get() % self.piece.len()..]).read(buffer)?;
        self.taken.set(self.taken.get() + count);
        Ok(count)
    }
}

#[test]
fn endless_fields_and_nesting_are_refused_early() {
    for (start, piece) in [
        ("<rss><item><title>", "a"),
        ("<rss><item>", "<a>"),
        ("<rss>", "<a>"),
        ("<SHOP><SHOPITEM>", "<a/>"),
        ("title,price\n\"", "a"),
        (r#"[{"name":""#, "a"),
        ("[", "["),
        (r#"{"other":"#, r#"{"a":"#),
    ] {
        let (taken, piece) = (Cell::new(0), piece.repeat(1024));
        let input = start.as_bytes().chain(Endless { piece: piece.as_bytes(), taken: &taken });
        let result = feed::read(input, &Context::default(), |_| {});
        assert!(matches!(result, Err(Error::Limit(_))), "{start}: {result:?}");
        assert!(taken.get() < 5 << 20, "{start}");
    }
}

#[test]
fn a_gzip_bomb_is_refused_early() {
    let (taken, member) = (Cell::new(0), gzipped(vec![b'a'; 1 << 20]));
    let bomb = || Endless { piece: &member, taken: &taken };
    assert!(matches!(sitemap::read(bomb(), &Context::default(), |_| {}), Err(Error::Limit(_))));
    assert!(taken.replace(0) < 8 * member.len());

    let error = io::copy(&mut gzip::unpack(bomb(), 2 << 20).unwrap(), &mut io::sink()).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::FileTooLarge);
}

#[test]
fn gzip_that_unpacks_to_nothing_still_counts() {
    let empty_members = gzipped(gzipped("").repeat(1000));
    assert!(gzip::unpack(&empty_members[..], 10_000).is_err());
    assert!(gzip::unpack(&gzipped(gzipped(gzipped("a")))[..], 10_000).is_err());
}

#[test]
fn declared_entities_are_refused() {
    let doctype = r#"<!DOCTYPE rss [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]>"#;
    let text = format!("{doctype}{}", rss(&["<title>&b;</title><g:price>1</g:price>"]));
    assert!(matches!(Feed::read(&text).result, Err(Error::Limit(_))));
    assert!(matches!(sites::read(text.as_bytes()), Err(Error::Limit(_))));
}

#[test]
fn a_huge_name_costs_only_its_item() {
    let huge = "a".repeat(100_000);
    let feed = Feed::read(format!("title,price,description\n{huge},1 EUR,\nCup,2 EUR,{huge}\n"));
    assert_eq!(feed.lines(), ["Cup: 2 EUR"]);
    assert!(feed.skipped[0].starts_with("over the limit"));
}

#[test]
fn a_huge_name_is_not_copied_for_every_variant() {
    let variants = [r#"{"id":1,"price":"5"}"#; 100].join(",");
    let product = |title: &str| format!(r#"{{"title":"{title}","variants":[{variants}]}}"#);
    let feed = Feed::read(format!(r#"{{"products":[{},{}]}}"#, product(&"a".repeat(10_000)), product("Cup")));
    assert_eq!((feed.skipped.len(), feed.offers.len()), (1, 100));
}

#[test]
fn large_feeds_give_each_offer_before_reading_much_further() {
    const ITEMS: usize = 2000;
    let text = "words ".repeat(700);
    for (start, item, end) in [
        (
            "<rss>",
            format!("<item><description>{text}</description><g:price>5 EUR</g:price></item>"),
            "</rss>",
        ),
        (
            "<SHOP>",
            format!("<SHOPITEM><DESCRIPTION>{text}</DESCRIPTION><PRICE_VAT>5</PRICE_VAT></SHOPITEM>"),
            "</SHOP>",
        ),
        ("title,price,description\n", format!("Cup,5 EUR,{text}\n"), ""),
        (
            r#"{"products":["#,
            format!(r#"{{"body_html":"{text}","variants":[{{"id":1,"price":"5"}}]}},"#),
            r#"{"variants":[]}]}"#,
        ),
    ] {
        let (taken, mut offers) = (Cell::new(0), 0);
        let items = Endless { piece: item.as_bytes(), taken: &taken }.take((ITEMS * item.len()) as u64);
        feed::read(start.as_bytes().chain(items).chain(end.as_bytes()), &Context::default(), |offer| {
            assert_eq!(offer.unwrap().price, Some(5.into()));
            offers += 1;
            assert!(taken.get() < offers * item.len() + (128 << 10));
        })
        .unwrap();
        assert_eq!(offers, ITEMS);
    }
}
