//! Markup in the shapes that shop platforms and their plug-ins write.

use mannerly_extract::product::Options;
use mannerly_extract::{Context, Offer};

use crate::{at, json_ld};

const NOON_ON_2026_03_10: i64 = 1_773_144_000;

fn read(url: &str, page: &str) -> Vec<Offer> {
    let context = Context { fetched_at: Some(NOON_ON_2026_03_10), ..at(url) };
    let page = format!("<title>Steel kettle | Shop</title><h1>Steel kettle</h1>{page}");
    crate::extract(page.as_bytes(), &context, crate::EVERYTHING).unwrap()
}

/// Each offer's price, with `from` before it if it is one.
fn prices(page: &str) -> String {
    let describe = |offer: &Offer| {
        let from = if offer.from_price.is_some() { "from " } else { "" };
        assert_eq!(offer.price.is_some(), offer.source.is_some(), "{page}");
        offer.price.map_or("none".into(), |price| format!("{from}{}", price.normalize()))
    };
    read("https://shop.example/kettle?utm_source=mail", page)
        .iter()
        .map(describe)
        .collect::<Vec<_>>()
        .join(", ")
}

fn kettle(offers: &str) -> String {
    json_ld(&format!(r#"{{"@type":"Product","name":"Steel kettle","sku":"K1","offers":{offers}}}"#))
}

fn tag(name: &str, content: &str) -> String {
    format!("<meta property=product:{name} content='{content}'>")
}

#[test]
fn price_specifications() {
    for (specifications, expected) in [
        (r#"[{"price":20},{"price":15,"priceType":"SalePrice","validThrough":"2026-03-10"}]"#, "15"),
        (r#"[{"price":20},{"price":15,"priceType":"SalePrice","validThrough":"2026-03-09"}]"#, "20"),
        (r#"[{"price":15,"priceType":"SalePrice","validFrom":"2026-03-11"},{"price":20}]"#, "20"),
        (
            r#"[{"price":100,"valueAddedTaxIncluded":false},{"price":119,"valueAddedTaxIncluded":true}]"#,
            "119",
        ),
        (r#"[{"price":100},{"price":79}]"#, "none"),
        (r#"{"0":{"price":15},"priceCurrency":"EUR"}"#, "15"),
        (r#"{"price":50,"unitCode":"MON"}"#, "none"),
        (r#"{"minPrice":40,"maxPrice":60}"#, "from 40"),
        (r#"[{"price":80,"priceType":"ListPrice"},{"price":60}],"price":80"#, "60"),
    ] {
        let page = kettle(&format!(r#"{{"priceSpecification":{specifications}}}"#));
        assert_eq!(prices(&page), expected, "{specifications}");
    }
}

#[test]
fn several_offers_for_one_product() {
    for (offers, expected) in [
        (
            r#"[{"price":199,"businessFunction":"http://purl.org/goodrelations/v1#LeaseOut"},{"price":9000}]"#,
            "9000",
        ),
        (r#"[{"price":8,"eligibleQuantity":{"minValue":10}},{"price":10}]"#, "10"),
        (r#"{"price":8,"eligibleQuantity":{"minValue":10}}"#, "8"),
        (
            r#"[{"price":30,"itemCondition":"UsedCondition"},{"price":50,"itemCondition":"NewCondition"}]"#,
            "50, 30",
        ),
        (r#"{"@type":"AggregateOffer","lowPrice":8,"offers":[{"price":10},{"price":8}]}"#, "from 8, 10"),
        (
            r#"{"lowprice":{"sales":{"value":40},"list":{"value":50}},"highprice":{"sales":{"value":60}}}"#,
            "from 40",
        ),
        (r#"[{"sku":"a","price":10,"url":"/red"},{"sku":"b","price":12,"url":"/kettle"}]"#, "12, 10"),
        (r#"[{"sku":"a","price":10} {"sku":"b","price":12}]"#, "10, 12"),
    ] {
        assert_eq!(prices(&kettle(offers)), expected, "{offers}");
    }
    let currencies = kettle(r#"[{"price":23,"priceCurrency":"USD"},{"price":20,"priceCurrency":"EUR"}]"#);
    assert_eq!(prices(&(currencies + &tag("price:currency", "EUR"))), "20, 23");
}

#[test]
fn several_descriptions_on_one_page() {
    let summary =
        json_ld(r#"{"@type":"Product","name":"Steel kettle","offers":{"lowPrice":10,"highPrice":12}}"#);
    assert_eq!(prices(&(summary + &kettle(r#"[{"sku":"a","price":10},{"sku":"b","price":12}]"#))), "10, 12");

    let lid = json_ld(r#"{"@type":"Product","name":"Steel kettle lid","sku":"L","offers":{"price":3}}"#);
    assert_eq!(prices(&(kettle("{}") + &lid)), "none");

    let apart = json_ld(
        r##"[{"@type":"ProductGroup","@id":"#g","name":"Steel kettle"},
        {"@type":"Product","isVariantOf":{"@id":"#g"},"name":"Red","sku":"a","offers":{"price":10,"url":"?c=1"}},
        {"@type":"Product","isVariantOf":{"@id":"#g"},"name":"Blue","sku":"b","offers":{"price":12,"url":"?c=2"}}]"##,
    );
    let names: Vec<_> =
        read("https://shop.example/kettle?c=2", &apart).into_iter().filter_map(|offer| offer.name).collect();
    assert_eq!(names, ["Steel kettle - Blue", "Steel kettle - Red"]);
}

#[test]
fn a_block_is_closed_only_after_a_whole_value() {
    assert_eq!(prices(&json_ld(r#"{"@type":"Product","name":"Steel kettle","offers":{"price":199}"#)), "199");
    assert_eq!(prices(&json_ld(r#"{"@type":"Product","name":"Steel kettle","offers":{"price":19"#)), "");
}

#[test]
fn a_price_in_the_wrong_scale() {
    for (price, currency, rest, expected) in [
        (r#""1.299""#, "EUR", "", "none"),
        (r#""1.299""#, "EUR", "<b>1.299<sup>00</sup> €</b>", "1299"),
        (r#""1.299""#, "USD", "", "1.299"),
        (r#""1.250""#, "KWD", "<b>1.250</b><i>KD</i>", "1.25"),
        (r#""12.990""#, "CLP", "", "12990"),
        ("12.990", "CLP", "", "12990"),
        ("1990", "EUR", &tag("price:amount", "19.90"), "19.9"),
        ("199000", "JPY", &(tag("price:amount", "1,990") + "¥1,990"), "1990"),
        ("1990", "EUR", "<p>19,90 €", "none"),
        ("1990", "SEK", "<p>1 990 kr<p>Frakt 19,90 kr", "1990"),
    ] {
        let page = kettle(&format!(r#"{{"price":{price},"priceCurrency":"{currency}"}}"#)) + rest;
        assert_eq!(prices(&page), expected, "{price} {currency} {rest}");
    }
}

#[test]
fn the_shown_price_settles_two_in_microdata() {
    let page = "<div itemscope itemtype=https://schema.org/Product><p itemprop=offers itemscope>
        <span class=old-price itemprop=price>20,00 €</span> <span class=special-price itemprop=price>15,00 €</span>";
    assert_eq!(prices(page), "15");
}

#[test]
fn an_open_graph_sale_ends() {
    let sale = tag("price:amount", "20") + &tag("sale_price:amount", "15");
    for (end, expected) in [("2026-03-11T00:00", "15"), ("2026-03-10T00:00", "20")] {
        assert_eq!(prices(&(sale.clone() + &tag("sale_price_dates:end", end))), expected);
    }
}

#[test]
fn a_lower_amount_beside_the_shown_price_is_not_taken_for_it() {
    for (other, expected) in [
        ("Niedrigster Preis der letzten 30 Tage: 89,00 €", "99"),
        ("Najniższa cena z 30 dni przed obniżką: 89,00 €", "99"),
        ("Medlemspris 89,00 €", "99"),
        ("1 kg = 89,00 €", "99"),
        ("ab 10 Stück 89,00 €", "99"),
        ("Refurbished 89,00 €", ""),
    ] {
        assert_eq!(
            prices(&format!("<p class=price>99,00 €<p class=price>{other}<p><button>Buy</button>")),
            expected,
            "{other}"
        );
    }
}

#[test]
fn a_code_in_the_address_is_the_sku_if_the_page_prints_it() {
    let block = json_ld(r#"{"@type":"Product","name":"Steel kettle","offers":{"price":5}}"#);
    for (text, expected) in [
        ("<li>Article number: 481516</li>", Some("481516")),
        ("<td>No.<td> 481516 </td>", Some("481516")),
        ("<a href=/kettle-2026-481516.html>Top</a><script>id: 481516,</script>", None),
        ("<td>2026</td><td>4815162</td>", None),
    ] {
        let found = read("https://shop.example/kettle-2026-p481516.html", &format!("{block}{text}"));
        assert_eq!(found[0].sku.as_deref(), expected, "{text}");
    }
}

#[test]
fn xhtml_may_declare_its_character_set_as_xml_does() {
    let page = b"<?xml version='1.0' encoding='windows-1250'?><meta property=og:title content=\xc8aj>
        <meta property=og:price:amount content=5>";
    let found = crate::extract(page, &Context::default(), Options::default()).unwrap();
    assert_eq!(found[0].name.as_deref(), Some("Čaj"));
}
