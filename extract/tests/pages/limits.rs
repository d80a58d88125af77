use mannerly_extract::product::{self, Options};
use mannerly_extract::{Context, Error, html, links, terms};
use proptest::prelude::*;

use crate::{at, decimal, json_ld, prices};

#[test]
fn absurd_html_is_refused() {
    let attributes: String = (0..5000).map(|n| format!(" a{n}")).collect();
    for page in [
        "<div>".repeat(200_000),
        "<b><table><td>".repeat(50_000),
        format!("<p{attributes}>"),
        " ".repeat(17 << 20),
    ] {
        assert!(
            matches!(html::parse(page.as_bytes(), &Context::default()), Err(Error::Limit(_))),
            "{}",
            &page[..20]
        );
    }
}

#[test]
fn unclosed_tags_are_not_nesting() {
    let page = "<p>text<li>item<br>".repeat(2000) + "<table>" + &"<tr><td><font>cell".repeat(2000);
    assert!(html::parse(page.as_bytes(), &Context::default()).is_ok());
}

#[test]
fn deep_json_is_refused_and_the_next_block_is_read() {
    let deep = "[".repeat(100_000);
    assert!(product::from_data(deep.as_bytes(), &Context::default()).is_err());
    assert_eq!(
        prices(&(json_ld(&deep) + &json_ld(r#"{"@type":"Product","name":"Kettle","offers":{"price":5}}"#))),
        [decimal("5")]
    );
}

#[test]
fn a_pages_json_ld_blocks_share_one_limit() {
    let objects = format!("[{}0]", "{},".repeat(60_000));
    assert_eq!(html::json_ld(&(json_ld(&objects).repeat(3) + &json_ld("{}"))).len(), 2);
    let twice = format!("[{objects},{objects}]");
    assert!(matches!(product::from_data(twice.as_bytes(), &Context::default()), Err(Error::Limit(_))));
}

#[test]
fn references_cannot_multiply_without_end() {
    let many = |id: &str| vec![format!(r#"{{"@id":"{id}"}}"#); 3000].join(",");
    let page = json_ld(&format!(
        r#"[{{"@type":"Product","hasVariant":[{}]}},{{"@id":"v","offers":[{}]}},{{"@id":"o","price":1}}]"#,
        many("v"),
        many("o")
    ));
    assert!(matches!(
        crate::extract(page.as_bytes(), &Context::default(), Options::default()),
        Err(Error::Limit(_))
    ));
}

const PIECES: &str = "<|>|</|<a href=|\"|'|=| |é|€|,|.|12|345|&#|&amp;|<!--|-->|<h1>ab</h1>|<b class=price>|</b>|<sup>|<div>|\\|{|}|[|:|/|moms |inkl. |pris |<script type=application/ld+json>|</script>|<p itemscope itemtype=Product itemref=a id=a itemprop=x>|<i itemprop=price>";

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn tag_soup_gives_only_positive_prices_and_web_links(pieces in prop::collection::vec(prop::sample::select(PIECES.split('|').collect::<Vec<_>>()), 0..40)) {
        let (page, context) = (pieces.concat().into_bytes(), at("https://shop.example/"));
        let offers = crate::extract(&page, &context, crate::EVERYTHING).unwrap_or_default();
        prop_assert!(offers.iter().filter_map(|offer| offer.price).all(|price| price > decimal("0")));
        let anchors = links::scan(&page, &context).into_iter().map(|link| link.url);
        prop_assert!(anchors.chain(links::mentioned(&page, &context)).all(|url| url.scheme().starts_with("http")));
        prop_assert_eq!(terms::read(&page, &context).condition, None);
    }
}
