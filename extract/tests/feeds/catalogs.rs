use mannerly_extract::{Availability, Condition, Context, Offer, Source};

use crate::{Feed, context, gzipped, rss, utf16};

#[test]
fn a_shipping_price_is_not_the_items_price() {
    let feed = Feed::read(rss(&["<g:shipping><g:country>DK</g:country><g:price>39.00 DKK</g:price></g:shipping>
        <g:shipping><g:price>5.00 EUR</g:price></g:shipping><g:price>249,50 DKK</g:price><g:id>7</g:id>
        <title>Salt & peber&nbsp;&oslash;ko</title><link>/p?a=1&copy=2</link><g:image_link>/p.jpg</g:image_link>
        <description>One<br>two</description><g:brand><![CDATA[A &amp; B]]></g:brand><g:mpn>M1</g:mpn>
        <g:gtin>4006381333931</g:gtin><g:availability>in stock</g:availability><g:condition>used</g:condition>"]));
    let expected = Offer {
        name: Some("Salt & peber øko".into()),
        price: "249.50".parse().ok(),
        currency: Some("DKK".into()),
        gtin: Some("4006381333931".into()),
        brand: Some("A & B".into()),
        availability: Some(Availability::InStock),
        url: Some("https://shop.example/p?a=1&copy=2".into()),
        source: Some(Source::Merchant),
        item_id: Some("7".into()),
        model: Some("M1".into()),
        condition: Some(Condition::Used),
        shipping: "39".parse().ok(),
        shipping_to: [("DK".into(), 39.into())].into(),
        image_url: Some("https://shop.example/p.jpg".into()),
        ..Offer::default()
    };
    assert_eq!(feed.offers, [expected]);
}

#[test]
fn atom_prefers_googles_fields_under_any_prefix() {
    let feed = Feed::read(
        r#"<feed xmlns:p="http://base.google.com/ns/1.0"><entry><id>urn:1</id><p:id>1</p:id><title>Cup</title>
        <link href="/cup"/><p:price>5 EUR</p:price></entry></feed>"#,
    );
    assert_eq!(feed.offers[0].item_id.as_deref(), Some("1"));
    assert_eq!(feed.offers[0].url.as_deref(), Some("https://shop.example/cup"));
}

#[test]
fn a_sale_price_holds_only_within_its_dates() {
    let noon_on_2026_03_10 = Context { fetched_at: Some(1_773_144_000), ..Context::default() };
    for (period, line) in [
        ("", "Cup: 60 EUR was 80"),
        ("2026-03-01/2026-03-10", "Cup: 60 EUR was 80"),
        ("2026-03-10T12:30+0100/2026-03-11T00:00Z", "Cup: 60 EUR was 80"),
        ("2026-03-10T12:30-0100/2026-03-11T00:00Z", "Cup: 80 EUR"),
        ("2026-03-01T00:00/2026-03-10T11:59", "Cup: 80 EUR"),
    ] {
        let text = format!("title,price,sale price,sale_price_effective_date\nCup,80 EUR,60 EUR,{period}");
        assert_eq!(Feed::read_with(text, &noon_on_2026_03_10).lines(), [line], "{period}");
    }
}

#[test]
fn a_broken_item_is_reported_and_the_rest_are_kept() {
    let good = "<title>Cup</title><g:price>5 EUR</g:price>";
    for broken in [
        "<title>No price</title>",
        "<g:price>ask</g:price>",
        "<title>a < b</title><g:price>1</g:price>",
        "<title>Open<g:price>1</g:price>",
    ] {
        let feed = Feed::read(rss(&[good, broken, good]));
        assert_eq!(feed.lines(), ["Cup: 5 EUR"; 2], "{broken}");
        assert!(matches!(&feed.skipped[..], [why] if why.starts_with("item 2: ")), "{broken}");
        assert_eq!(feed.result.unwrap().items, 3);
    }
}

#[test]
fn other_documents_are_not_feeds() {
    let blog = "<rss><channel><item><title>News</title></item></channel></rss>";
    for text in [blog, "<html></html>", "<urlset/>", "", "Not found", r#"{"code":"rest_no_route"}"#, "[1]"] {
        assert!(Feed::read(text).result.unwrap_err().to_string().starts_with("not a product feed"), "{text}");
    }
}

#[test]
fn tables_read_alike_with_any_delimiter_and_wrapping() {
    for delimiter in ["\t", ",", ";", "|", "~"] {
        let text =
            "Our feed\r\n# note\r\nID¦Title¦Price\r\n1¦\"Kop, 3\"\" blå\"¦\"15,50 EUR\"\r\n¦¦\r\n2¦Fad¦9.99"
                .replace('¦', delimiter);
        for bytes in [gzipped(&text), utf16(&text), text.into_bytes()] {
            let feed = Feed::read(bytes);
            assert_eq!(feed.lines(), ["Kop, 3\" blå: 15.5 EUR", "Fad: 9.99 ?"]);
            assert_eq!(feed.result.unwrap().items, 2);
        }
    }
}

#[test]
fn a_table_gives_the_cheapest_shipping() {
    for (heading, cell) in [
        ("shipping", "DK::Post:49,00 DKK,DK::Shop:39,50 DKK:1:3,SE:::9 SEK"),
        ("shipping(price:country)", "39.50:DK"),
    ] {
        let feed = Feed::read(format!("title\tprice\t{heading}\nKop\t99 DKK\t{cell}\n"));
        assert_eq!(feed.offers[0].shipping, "39.5".parse().ok());
    }
}

#[test]
fn a_damaged_table_gives_no_wrong_price() {
    for (rows, complete) in [
        ("Cup,15,50 EUR,1\n", true),
        ("\"Cup,1 EUR,1\nMug 3\",2 EUR,2\n", true),
        ("\"Cup,1 EUR,1\n", false),
        ("Cup,12", false),
    ] {
        let feed = Feed::read(format!("title,price,id\nJug,3 EUR,0\n{rows}"));
        assert_eq!(feed.lines(), ["Jug: 3 EUR"], "{rows}");
        assert_eq!((feed.result.is_ok(), feed.skipped.len()), (complete, usize::from(complete)), "{rows}");
    }
}

#[test]
fn heureka_takes_its_currency_from_the_site() {
    let text = "<SHOP><SHOPITEM><PRODUCTNAME>Hrnek</PRODUCTNAME><URL>/h#red</URL><PRICE_VAT>1 249,90</PRICE_VAT>
        <DELIVERY_DATE>0</DELIVERY_DATE><DELIVERY><DELIVERY_PRICE>79</DELIVERY_PRICE></DELIVERY></SHOPITEM></SHOP>";
    let feed = Feed::read(text);
    assert_eq!(feed.lines(), ["Hrnek: 1249.9 CZK"]);
    assert_eq!(feed.offers[0].url.as_deref(), Some("https://shop.example/h#red"));
    assert_eq!(feed.offers[0].shipping, "79".parse().ok());
    assert_eq!(Feed::read_with(text, &context("https://obchod.sk/")).lines(), ["Hrnek: 1249.9 EUR"]);
    let polish = Context { currency: Some("PLN".into()), ..Context::default() };
    assert_eq!(Feed::read_with(text, &polish).lines(), ["Hrnek: 1249.9 PLN"]);
}

#[test]
fn zbozi_reads_its_declared_encoding_net_prices_and_variants() {
    let text = r#"<?xml version="1.0" encoding="windows-1250"?><SHOP xmlns="http://www.zbozi.cz/ns/offer/1.0">
        <SHOPITEM><PRODUCT>Lžíce</PRODUCT><PRICE>100</PRICE><VAT>21</VAT>
        <VARIANT><PRODUCTNAMEEXT>stříbrná</PRODUCTNAMEEXT><PRICE_VAT>300</PRICE_VAT></VARIANT></SHOPITEM>
        <SHOPITEM><PRODUCT>Skrytá</PRODUCT><PRICE_VAT>1</PRICE_VAT><VISIBILITY>0</VISIBILITY></SHOPITEM></SHOP>"#;
    let feed = Feed::read(encoding_rs::WINDOWS_1250.encode(text).0);
    assert_eq!(feed.lines(), ["Lžíce: 121 CZK", "Lžíce stříbrná: 300 CZK"]);
    assert_eq!(feed.result.unwrap().source, Source::Zbozi);

    let mislabelled = Feed::read(encoding_rs::WINDOWS_1250.encode(&text.replace("windows-1250", "utf-8")).0);
    assert!(mislabelled.offers.is_empty() && mislabelled.skipped[0].contains("character set"));
}

#[test]
fn a_spreadsheets_formatting_is_undone() {
    for code in ["4006381333931.0", "4,006,381,333,931", "4.006.381.333.931", "4006381333931,96385074"] {
        let feed = Feed::read(format!("title;price;gtin\n\"Blue\u{a0}\ncup\0\";5 EUR;{code}\n"));
        assert_eq!(feed.lines(), ["Blue cup: 5 EUR"]);
        assert_eq!(feed.offers[0].gtin.as_deref(), Some("4006381333931"), "{code}");
    }
}

#[test]
fn three_digits_after_a_mark_are_read_by_the_currency_or_reported() {
    for (price, line) in [
        ("12.990 CLP", Some("Cup: 12990 CLP")),
        ("1,299 USD", Some("Cup: 1299 USD")),
        ("1.250 KWD", Some("Cup: 1.25 KWD")),
        ("0.475 EUR", Some("Cup: 0.475 EUR")),
        ("1.299,00 EUR", Some("Cup: 1299 EUR")),
        ("34.992001 EUR", Some("Cup: 34.99 EUR")),
        ("1.299 EUR", None),
        ("120,879 CZK", None),
        ("2.500", None),
    ] {
        let feed = Feed::read(format!("title;price\nCup;{price}\n"));
        assert_eq!(feed.lines(), line.as_slice(), "{price}");
        assert_eq!(feed.skipped.iter().any(|why| why.contains("three decimals")), line.is_none(), "{price}");
    }
    assert_eq!(Feed::read("<SHOP><SHOPITEM><PRICE_VAT>1.299</PRICE_VAT></SHOPITEM></SHOP>").offers, []);
}

#[test]
fn a_sale_price_that_is_none_or_higher_is_ignored() {
    for sale in ["EUR", "0.00 EUR", "12 EUR"] {
        assert_eq!(
            Feed::read(format!("title,price,sale_price\nCup,10 EUR,{sale}\n")).lines(),
            ["Cup: 10 EUR"]
        );
    }
}

#[test]
fn a_split_price_and_a_row_of_totals_are_reported() {
    for (row, cause) in [("2,Cup,19,90 EUR,", "decimal comma"), ("Total,,3,", "neither title nor link")] {
        let feed = Feed::read(format!("id,title,price,brand\n1,Jug,3 EUR,,\n{row}\n"));
        assert_eq!(feed.lines(), ["Jug: 3 EUR"], "{row}");
        assert!(feed.skipped[0].contains(cause), "{row}");
    }
}
