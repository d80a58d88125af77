use mannerly_extract::product::{self, Options};
use mannerly_extract::{Availability, Context, Source};

use crate::{at, decimal, json_ld, offers, prices};

fn kettle(offer: &str) -> String {
    json_ld(&format!(r#"{{"@type":"Product","name":"Steel kettle","sku":"K1","offers":{offer}}}"#))
}

fn microdata(name: &str, price: &str) -> String {
    format!(
        r#"<div itemscope itemtype="https://schema.org/Product"><b itemprop="name">{name}</b>
        <p itemprop="offers" itemscope itemtype="https://schema.org/Offer"><span itemprop="price">{price}</span></div>"#
    )
}

#[test]
fn mangled_json_ld_is_still_read() {
    for block in [
        "{\"@type\":\"Product\",\"name\":\"Steel\nkettle\",\"offers\":{\"price\":5}}",
        r#"{"@type":"Product","name":"Kettle","offers":{"price":5}};"#,
        r#"{"@type":"Product","name":"Kettle","sku":,"offers":{"price":5,},}"#,
        r#"{"@type":"Product","name":"A 7" kettle, Bob\'s","offers":{"price":5}}"#,
        "//<![CDATA[\n{\"@type\":\"Product\", /* name */ \"name\":\"Kettle\"\n\"offers\":{\"price\":5}}\n//]]>",
        r#"{"@type":"WebSite"},{"@type":"Product","name":"Kettle","offers":{"price":5}}"#,
        "{&quot;@type&quot;:&quot;Product&quot;,&quot;offers&quot;:{&quot;price&quot;:5}}",
    ] {
        assert_eq!(prices(&json_ld(block)), [decimal("5")], "{block}");
    }
}

#[test]
fn a_list_price_is_the_former_price_wherever_it_stands() {
    let offer = &offers(&kettle(
        r#"{"priceSpecification":[{"priceType":"https://schema.org/ListPrice","price":80},
        {"price":30,"referenceQuantity":{"value":1,"unitCode":"KGM"}},{"price":55,"validForMemberTier":{"name":"Gold"}},
        {"price":60,"priceCurrency":"SEK","valueAddedTaxIncluded":true}],
        "shippingDetails":[{"shippingRate":{"value":49}},{"shippingRate":{"value":0}}]}"#,
    ))[0];
    let amounts = [offer.price, offer.was_price, offer.unit_price, offer.member_price, offer.shipping];
    assert_eq!(amounts, ["60", "80", "30", "55", "0"].map(|amount| Some(decimal(amount))));
    assert_eq!((offer.currency.as_deref(), offer.vat_included), (Some("SEK"), Some(true)));
}

#[test]
fn sources_that_agree_give_one_offer() {
    let block = kettle(r#"{"price":19.9}"#);
    let found =
        offers(&format!("{block}{}{}", kettle(r#"{"price":"19.90"}"#), microdata("Steel kettle", "19.90")));
    assert_eq!(found.len(), 1);
    assert_eq!((found[0].price, found[0].source), (Some(decimal("19.9")), Some(Source::JsonLd)));
}

#[test]
fn doubtful_prices_are_left_out() {
    let torn = kettle(r#"{"price":10}"#) + &kettle(r#"{"price":12}"#);
    for page in [torn, kettle(r#"{"price":"0.00"}"#), kettle(r#"{"price":"-5"}"#)] {
        let found = offers(&page);
        assert_eq!((found.len(), found[0].price, found[0].sku.as_deref()), (1, None, Some("K1")), "{page}");
    }
    assert_eq!(offers(&format!("<!-- {} -->", kettle(r#"{"price":10}"#))), []);
}

#[test]
fn german_prices_in_text() {
    assert_eq!(prices(&microdata("Kessel", "1.249 €")), [decimal("1249")]);
    assert_eq!(prices(&microdata("Kessel", "89,95 €")), [decimal("89.95")]);
    assert_eq!(prices(&microdata("Kessel", "<del>99 €</del> 89<sup>95</sup> €")), [decimal("89.95")]);
    assert_eq!(prices(&(kettle(r#"{"price":"1.249"}"#) + "<p>1.249,00 €")), [decimal("1249")]);
    assert_eq!(prices(&(kettle(r#"{"price":"1.249"}"#) + "<p>1,25 €")), [decimal("1.249")]);
}

#[test]
fn related_products_never_lend_their_price() {
    let mug = json_ld(r#"{"@type":"Product","name":"Blue mug","url":"/mug","offers":{"price":3}}"#);
    let title = "<title>Steel kettle | Shop</title>";
    assert_eq!(prices(&format!("{title}{mug}{}", kettle(r#"{"price":20}"#))), [decimal("20")]);
    assert_eq!(prices(&format!("{title}{mug}{}", kettle("{}"))), []);
    assert_eq!(prices(&format!("{title}{mug}")), []);
    assert_eq!(
        prices(&format!("{title}{}{}", microdata("Blue mug", "3"), microdata("Steel kettle", "20"))),
        [decimal("20")]
    );
}

#[test]
fn the_selected_variant_comes_first_and_keeps_its_own_codes() {
    let page = json_ld(
        r##"{"@graph":[{"@id":"#b","@type":"Brand","name":"Acme"},{"@type":"ProductGroup","name":"Kettle","brand":{"@id":"#b"},"hasVariant":[
        {"name":"1 l","gtin13":"4006381333931","offers":{"price":20,"url":"?v=1"}},{"name":"2 l","offers":{"price":25,"url":"?v=2"}}]}]}"##,
    );
    let found =
        crate::extract(page.as_bytes(), &at("https://shop.example/kettle?v=2"), Options::default()).unwrap();
    let facts: Vec<_> = found
        .iter()
        .map(|offer| (offer.name.as_deref(), offer.gtin.as_deref(), offer.brand.as_deref()))
        .collect();
    assert_eq!(
        facts,
        [
            (Some("Kettle - 2 l"), None, Some("Acme")),
            (Some("Kettle - 1 l"), Some("4006381333931"), Some("Acme"))
        ]
    );
}

#[test]
fn a_category_gives_the_products_that_have_an_address() {
    let found = offers(&json_ld(
        r#"{"@type":"ItemList","itemListElement":[{"url":"/a","item":{"@type":"Product","name":"A","offers":{"price":1}}},
        {"@type":"Product","name":"B","url":"/b","offers":{"price":2}},{"@type":"Product","name":"C","offers":{"price":3}}]}"#,
    ));
    let urls: Vec<_> = found.iter().filter_map(|offer| offer.url.as_deref()).collect();
    assert_eq!(urls, ["https://shop.example/a", "https://shop.example/b"]);
}

#[test]
fn open_graph_in_a_declared_character_set() {
    let page = b"<meta charset=windows-1250><meta property=og:title content='\xc8aj &amp; med'>
        <meta property=product:price:amount content=120><meta property=product:sale_price:amount content='99,50'>";
    let context = Context { currency: Some("CZK".into()), ..Context::default() };
    let offer = &crate::extract(page, &context, Options::default()).unwrap()[0];
    assert_eq!((offer.name.as_deref(), offer.currency.as_deref()), (Some("Čaj & med"), Some("CZK")));
    assert_eq!(
        (offer.price, offer.was_price, offer.source),
        (Some(decimal("99.5")), Some(decimal("120")), Some(Source::OpenGraph))
    );
}

#[test]
fn product_data_in_each_shape() {
    for data in [
        r#"{"@type":"Product","name":"Kettle","sku":"K1","offers":{"price":"19.90","availability":"InStock"}}"#,
        r#"{"title":"Kettle","handle":"kettle","price":1990,"variants":[{"id":7,"title":"Default Title","option1":"Default Title","sku":"K1","price":1990,"available":true}]}"#,
        r#"{"data":{"product":{"name":"Kettle","sku":"K1","price":{"amount":19.9,"currency":"EUR"},"stock":4}}}"#,
        r#"[{"name":"Kettle","sku":"K1","prices":{"price":"19900","currency_minor_unit":3},"is_in_stock":true}]"#,
    ] {
        let found = product::from_data(data.as_bytes(), &at("https://shop.example/data")).unwrap();
        let [offer] = &found[..] else { panic!("{data}: {found:?}") };
        assert_eq!(
            (offer.name.as_deref(), offer.sku.as_deref(), offer.price),
            (Some("Kettle"), Some("K1"), Some(decimal("19.9"))),
            "{data}"
        );
        assert_eq!((offer.availability, offer.source), (Some(Availability::InStock), Some(Source::PageData)));
    }
    assert_eq!(product::from_data(br#"{"price":5}"#, &Context::default()).unwrap(), []);
}
