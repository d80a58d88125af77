use mannerly_extract::{Availability, Context, Source, feed};

use crate::{Feed, context};

const SHOPIFY: &str = r#"{"products":[{"title":"Sock","handle":"sock","variants":[
    {"id":9007199254740993,"title":"S","price":"5.00","compare_at_price":"0.00","available":true},
    {"id":2,"title":"M","price":null},
    {"id":3,"title":"L","price":"6.00","compare_at_price":"8.00","available":false}]}]}"#;

#[test]
fn shopify_variants_are_offers_in_the_sites_currency() {
    assert_eq!(Feed::read(SHOPIFY).lines(), ["Sock - S: 5 ?", "Sock - L: 6 ? was 8"]);

    let currency = feed::shopify_currency(br#"{"name":"Shop","currency":"DKK"}"#);
    let context =
        Context { currency, ..context("https://shop.example/en/collections/all/products.json?page=2") };
    let feed = Feed::read_with(SHOPIFY, &context);
    assert_eq!(feed.lines()[0], "Sock - S: 5 DKK");
    assert_eq!(
        feed.offers[0].url.as_deref(),
        Some("https://shop.example/en/products/sock?variant=9007199254740993")
    );
    assert_eq!(feed.offers[1].availability, Some(Availability::OutOfStock));
    assert_eq!((feed.skipped.len(), feed.result.unwrap().items), (1, 1));
}

#[test]
fn woocommerce_divides_by_the_shops_own_exponent() {
    for (exponent, line) in [(0, "A & B: 249 SEK"), (2, "A & B: 2.49 SEK"), (3, "A & B: 0.249 SEK")] {
        let prices = format!(r#"{{"price":"249","currency_code":"SEK","currency_minor_unit":{exponent}}}"#);
        assert_eq!(Feed::read(format!(r#"[{{"name":"A &#038; B","prices":{prices}}}]"#)).lines(), [line]);
    }
}

#[test]
fn only_a_woocommerce_range_is_a_from_price() {
    let feed = Feed::read(
        r#"[{"name":"Hat","variations":[{"id":2}],"prices":{"price":"5","regular_price":"9","currency_minor_unit":0,
                "price_range":{"min_amount":"5","max_amount":"7"}}},
            {"name":"Cap","variations":[{"id":4}],"prices":{"price":"5","regular_price":"9","currency_minor_unit":0}},
            {"name":"Ask","prices":{"price":"0","currency_minor_unit":0}},
            {"name":"Odd","prices":{"price":"5","currency_minor_unit":99}}]"#,
    );
    assert_eq!(feed.lines(), ["Hat: 5 ?", "Cap: 5 ? was 9", "Ask: none ?"]);
    assert_eq!((feed.offers[0].from_price, feed.offers[1].from_price), (Some(true), None));
    assert_eq!(feed.skipped.len(), 1);
    assert!(feed.result.unwrap().has_variations);
}

#[test]
fn an_empty_page_is_complete_and_a_cut_one_is_not() {
    for (page, source) in [("[]", Source::Woocommerce), (r#"{"products":[]}"#, Source::Shopify)] {
        let summary = Feed::read(page).result.unwrap();
        assert_eq!((summary.source, summary.items), (source, 0));
    }
    assert!((0..SHOPIFY.len()).all(|end| Feed::read(&SHOPIFY[..end]).result.is_err()));
}
