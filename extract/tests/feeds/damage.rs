//! Feeds with a bad field, a missing cell or no certain end.

use mannerly_extract::{Context, sitemap};

use crate::{Feed, context, gzipped, rss};

#[test]
fn a_bad_optional_field_costs_only_that_field_and_is_reported() {
    for (columns, cells, cause) in [
        ("sale_price;sale_price_effective_date", "8 EUR;until Easter", "the sale is left out"),
        ("sale_price", "half", "the sale price is left out"),
        ("old_price", "more", "the former price is left out"),
        ("gtin", "4.00638E+12", "a spreadsheet has rounded it"),
        ("gtin", "4,00638E+12", "a spreadsheet has rounded it"),
        ("gtin", "4006381333932", "check digit"),
        ("shipping", "ask us", "the shipping rate is left out"),
        ("image_link", "data:image/png", "the image is left out"),
    ] {
        let feed = Feed::read(format!("title;price;{columns}\nCup;10 EUR;{cells}\nMug;10 EUR;{cells}\n"));
        assert_eq!(feed.lines(), ["Cup: 10 EUR", "Mug: 10 EUR"], "{cells}");
        let notes = feed.result.unwrap().notes;
        assert!(
            matches!(&notes[..], [note] if note.contains(cause) && note.contains("2 times")),
            "{notes:?}"
        );
    }
    let whole = Feed::read("title;price;gtin\nCup;1;4.006381333931E+12\nMug;1;0\nJug;1;n/a\n");
    assert_eq!(whole.offers[0].gtin.as_deref(), Some("4006381333931"));
    assert!(whole.result.unwrap().notes.is_empty());
}

#[test]
fn a_row_that_lacks_a_middle_cell_is_reported() {
    for (header, whole, short) in [
        ("id,title,link,price,shipping", "1,Jug,/1,3 EUR,1 EUR", "2,Cup,20 EUR,4 EUR"),
        ("id,title,price,sale_price,shipping", "1,Jug,3 EUR,,1 EUR", "2,Cup,20 EUR,4 EUR"),
        ("id,title,stock,price,weight", "1,Jug,7,3 EUR,2", "2,Cup,20,4"),
        ("id,title,description,price,sale_price", "1,Jug,Big,4 EUR,3 EUR", "2,Cup,20 EUR,4 EUR"),
        ("id,title,price,brand,gtin", "1,Jug,3 EUR,Acme,96385074", "2,Cup,20 EUR,96385074"),
        ("id,title,price,brand,color", "1,Jug,3 EUR,Acme,", "2,Cup,20 EUR,red"),
    ] {
        for rows in [[whole, short], [short, whole]].iter().take(if whole.ends_with(',') { 1 } else { 2 }) {
            let feed = Feed::read(format!("{header}\n{}\n", rows.join("\n")));
            assert!(matches!(&feed.lines()[..], [only] if only.starts_with("Jug: 3 EUR")), "{short}");
            assert!(feed.skipped[0].contains("4 cells under 5 headings"), "{short}");
        }
    }
}

#[test]
fn a_row_may_leave_out_its_empty_last_cells() {
    for (header, row) in [
        ("id,title,link,price,brand,gtin", "2,Cup,/2,20 EUR"),
        ("id,title,price,sale_price", "2,Cup,20 EUR"),
        ("id,title,price,sale_price,availability,brand", "2,Cup,20 EUR,,in stock"),
    ] {
        assert_eq!(Feed::read(format!("{header}\n{row}\n")).lines(), ["Cup: 20 EUR"], "{header}");
    }
}

#[test]
fn a_feed_without_a_certain_end_gives_no_half_item_wherever_it_is_cut() {
    let unproved = Context { may_be_cut: true, ..context("https://shop.example/") };
    let item = "<title>Cup</title><g:price>1249.95 EUR</g:price>";
    let product = r#"{"title":"Cup","variants":[{"id":1,"price":"1249.95","price_currency":"EUR"}]}"#;
    let tsv = "title\tcurrency\tprice\nCup\tEUR\t1249.95\nCup\tEUR\t1249.95\n";
    for (bytes, proves_its_end) in [
        (tsv.as_bytes().to_vec(), false),
        (tsv.replace('\t', ",").replace('\n', "\r\n").into(), false),
        (gzipped(tsv), true),
        (rss(&[item, item]).into(), true),
        (format!("<products><product>{item}</product><product>{item}</product></products>").into(), true),
        (format!(r#"{{"products":[{product},{product}]}}"#).into(), true),
    ] {
        for end in 0..bytes.len() {
            let feed = Feed::read_with(&bytes[..end], &unproved);
            assert!(feed.result.is_err(), "{:?}", String::from_utf8_lossy(&bytes[..end]));
            assert!(feed.lines().iter().all(|line| line == "Cup: 1249.95 EUR"));
        }
        let feed = Feed::read_with(bytes, &unproved);
        assert_eq!((feed.offers.len(), feed.result.is_ok()), (2, proves_its_end));
    }
}

#[test]
fn a_text_sitemap_without_a_certain_end_gives_no_half_address() {
    let unproved = Context { may_be_cut: true, ..Context::default() };
    let text = "https://shop.example/p/123\r\nhttps://shop.example/p/123\n";
    for end in 0..=text.len() {
        let mut count = 0;
        let read = sitemap::read(&text.as_bytes()[..end], &unproved, |entry| {
            assert_eq!(entry.url.path(), "/p/123");
            count += 1;
        });
        assert!(read.is_err() && (end < text.len() || count == 2));
    }
    assert!(sitemap::read(&gzipped(text)[..], &unproved, |_| {}).is_ok());
}
