//! Each dialect's names and meanings, and shops' own feeds.

use std::path::Path;

use mannerly_extract::format::{Format, sniff};
use mannerly_extract::{Context, Offer, Source};
use serde_json::{Value, json};

use crate::{Feed, context, rss};

/// Checks the number of offers, and the fields that `expected` has.
#[track_caller]
fn assert_offers(offers: &[Offer], expected: &Value) {
    let wanted = expected.as_array().unwrap();
    assert_eq!(offers.len(), wanted.len(), "{offers:?}");
    for (offer, wanted) in offers.iter().zip(wanted) {
        let offer = serde_json::to_value(offer).unwrap();
        for (field, value) in wanted.as_object().unwrap() {
            assert_eq!(&offer[field], value, "{field} of {offer}");
        }
    }
}

fn with_columns(columns: &[(&str, &str)]) -> Context {
    let columns = columns.iter().map(|&(field, column)| (field.into(), column.into())).collect();
    Context { columns, ..context("https://shop.example/") }
}

#[test]
fn each_sample_gives_its_expected_offers() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/feeds/files");
    let context = Context { fetched_at: Some(1_773_144_000), ..context("https://shop.example/p") };
    for line in include_str!("files/expected.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let bytes = std::fs::read(folder.join(case["file"].as_str().unwrap())).unwrap();
        assert!(matches!(sniff(&bytes), Format::Feed | Format::Json), "{line}");
        let feed = Feed::read_with(bytes, &context);
        assert_offers(&feed.offers, &case["offers"]);
        assert!(feed.skipped.is_empty() && feed.result.unwrap().notes.is_empty(), "{line}");
    }
}

#[test]
fn ceneo_keeps_its_fields_in_attributes_and_properties() {
    let feed = Feed::read(
        r#"<offers><group name="other"><o id="7" url="/koc" price="149.90" avail="110"><name>Koc</name>
        <imgs><main url="/koc.jpg"/><i url="/2.jpg"/></imgs><attrs><a name="Producent">Mruczek</a>
        <a name="EAN">4006381333931</a><a name="Kod_producenta">K1</a><a name="Cena">1</a></attrs></o>
        <o id="8" price="5" avail="99" stock="0"><name>Kubek</name></o></group></offers>"#,
    );
    let first = json!({"item_id": "7", "price": "149.90", "currency": "PLN", "availability": "preorder",
        "brand": "Mruczek", "gtin": "4006381333931", "model": "K1", "source": "ceneo",
        "image_url": "https://shop.example/koc.jpg"});
    assert_offers(&feed.offers, &json!([first, {"availability": "out_of_stock"}]));
}

#[test]
fn yml_names_an_offer_by_its_parts_and_may_begin_with_many_categories() {
    let categories = r#"<category id="1">Kettles and more kettles</category>"#.repeat(2000);
    let text = format!(
        r#"<yml_catalog><shop><name>Shop</name><categories>{categories}</categories><offers>
        <offer id="1" group_id="9" type="vendor.model" available="false"><price>900</price><currencyId>RUR</currencyId>
        <typePrefix>Чайник</typePrefix><vendor>Zorbel</vendor><model>K2</model><param name="Цвет">белый</param>
        <delivery-options><option cost="300" days="1"/><option cost="200" days="3"/></delivery-options></offer>
        </offers><promos><promo><product offer-id="1"/></promo></promos></shop></yml_catalog>"#
    );
    let expected = json!([{"name": "Чайник Zorbel K2", "currency": "RUB", "availability": "out_of_stock",
        "colour": "белый", "parent": "9", "shipping": "200", "source": "yml"}]);
    assert_offers(&Feed::read(text).offers, &expected);
}

#[test]
fn skroutz_sells_each_variation() {
    let feed = Feed::read(
        "<mywebstore><products><product><id>1</id><name>Shoe</name><price_with_vat>50.00</price_with_vat>
        <manufacturer>Zorbel</manufacturer><size>41,42</size><variations>
        <variation><variationid>1a</variationid><size>41</size><quantity>0</quantity></variation>
        <variation><variationid>1b</variationid><size>42</size><price_with_vat>55.00</price_with_vat></variation>
        </variations></product></products></mywebstore>",
    );
    let expected = json!([
        {"name": "Shoe - 41", "item_id": "1a", "price": "50.00", "availability": "out_of_stock", "parent": "1"},
        {"size": "42", "price": "55.00", "currency": "EUR", "brand": "Zorbel", "vat_included": true},
    ]);
    assert_offers(&feed.offers, &expected);
}

#[test]
fn idealo_and_awin_have_other_prices_beside_the_price() {
    let idealo = "sku,title,price,formerPrice,basePrice,deliveryCosts_dhl,deliveryCosts_ups,eans,imageUrls
        A1,Tee,4.50,5.00,45.00 €/kg,3.90,2.90,96385074;4006381333931,https://a.example/1.jpg;https://a.example/2.jpg";
    let expected = json!([{"sku": "A1", "price": "4.50", "was_price": "5.00", "shipping": "2.90",
        "gtin": "96385074", "image_url": "https://a.example/1.jpg", "source": "idealo"}]);
    assert_offers(&Feed::read(idealo).offers, &expected);
    let awin = "aw_deep_link,product_name,store_price,search_price,rrp_price,merchant_deep_link,in_stock
        https://ads.example/1,Cup,12.00,9.00,15.00,https://shop.example/1,0";
    let expected = json!([{"price": "9.00", "was_price": null, "url": "https://shop.example/1",
        "availability": "out_of_stock", "source": "awin"}]);
    assert_offers(&Feed::read(awin).offers, &expected);
}

#[test]
fn a_shops_own_feed_is_read_by_its_plain_names() {
    for text in [
        "Artikelnummer;Bezeichnung;Preis in €;Streichpreis\n1;Cup;8,00;10,00\n",
        "Product Name,Regular price,Sale price,Currency\nCup,10,8,EUR\n",
        "Name,Regular price,Sale price,Date sale price ends,old_price\nCup,8 EUR,5 EUR,2020-01-31,10\n",
        "<catalog><categories><item><name>Cups</name></item></categories>
            <item><name>Cup</name><price>8 EUR</price><oldprice>10</oldprice></item></catalog>",
        "name,price,final_price,cost_price\nCup,10 EUR,8 EUR,3 EUR\n",
        r#"<books><book title="Cup" price="8 EUR" old_price="10"/></books>"#,
        r#"<shop><name>S</name><products><product><name>Cup</name><price currency="EUR">8</price>
            <price type="old">10</price><delivery><name>Post</name><price>3</price></delivery></product></products></shop>"#,
        "<export><wine><name><en>Cup</en><de>Tasse</de></name><price><gross>8</gross><net>6</net><old>10</old>
            <currency>EUR</currency></price></wine></export>",
        r#"<cafProductFeed><prod><text><name>Cup</name></text><price curr="EUR"><buynow>8</buynow>
            <old>10</old></price></prod></cafProductFeed>"#,
    ] {
        assert_eq!(sniff(text.as_bytes()), Format::Feed, "{text}");
        let feed = Feed::read(text);
        assert_eq!(feed.lines(), ["Cup: 8 EUR was 10"], "{text}");
        assert_eq!((feed.skipped.len(), feed.result.unwrap().source), (0, Source::Feed), "{text}");
    }
}

#[test]
fn an_ambiguous_price_names_its_candidates_and_a_rule_settles_it() {
    for (text, other, chosen) in [
        ("name,price_trade,price_retail\nCup,5,8\n", "price_trade", "price_retail"),
        ("name,Price (USD),Price (EUR)\nCup,9,8\n", "Price (USD)", "Price (EUR)"),
        (
            "<a><item><name>Cup</name><prices><b2b>5</b2b><b2c>8</b2c></prices></item></a>",
            "prices/b2b",
            "prices/b2c",
        ),
    ] {
        let feed = Feed::read(text);
        let why = feed.result.unwrap_err().to_string();
        assert!(
            feed.offers.is_empty() && ["ambiguous", other, chosen].iter().all(|part| why.contains(part)),
            "{why}"
        );
        assert_offers(
            &Feed::read_with(text, &with_columns(&[("price", chosen)])).offers,
            &json!([{"price": "8"}]),
        );
    }
}

#[test]
fn a_rule_replaces_one_field_and_leaves_the_others() {
    let rules = with_columns(&[("name", "Vara"), ("price", "Belopp"), ("sku", "id"), ("brand", "Absent")]);
    for text in [
        "id,Vara,price,Belopp,gtin\n7,Cup,5,8,96385074\n",
        r#"<x><sak id="7"><vara>Cup</vara><price>5</price><belopp>8</belopp><gtin>96385074</gtin></sak></x>"#,
    ] {
        let feed = Feed::read_with(text, &rules);
        let expected = json!([{"name": "Cup", "price": "8", "sku": "7", "item_id": "7", "gtin": "96385074"}]);
        assert_offers(&feed.offers, &expected);
        assert!(feed.result.unwrap().notes[0].contains("no column \"Absent\""));
    }
    let misnamed = Feed::read_with("name,price\nCup,5\n", &with_columns(&[("price", "prise")]));
    assert!(misnamed.result.unwrap_err().to_string().contains("no column \"prise\""));
}

#[test]
fn shipping_is_kept_for_each_country() {
    let rate = |country, price| {
        format!("<g:shipping><g:country>{country}</g:country><g:price>{price}</g:price></g:shipping>")
    };
    let rates =
        [rate("DK", "49 DKK"), rate("DK", "39 DKK"), rate("SE", "59 DKK"), rate("DE", "5 EUR")].concat();
    for text in [
        rss(&[&format!("<g:price>99 DKK</g:price>{rates}")]),
        "title\tprice\tshipping\nKop\t99 DKK\tDK:::49 DKK,dk::Shop:39 DKK;SE:::59 DKK,DE:::5 EUR\n".into(),
        "title\tprice\tshipping(price:country)\tshipping(country:price)\nKop\t99 DKK\t39:DK\tSE:59\n".into(),
    ] {
        assert_offers(
            &Feed::read(text).offers,
            &json!([{"shipping": "39", "shipping_to": {"DK": "39", "SE": "59"}}]),
        );
    }
}

#[test]
fn the_apis_give_a_variants_size_colour_and_parent() {
    let shopify = r#"{"products":[{"id":7,"title":"Sock","options":[{"name":"Farbe"},{"name":"Size"}],
        "variants":[{"id":1,"title":"Red / M","option1":"Red","option2":"M","price":"5"}]}]}"#;
    let woocommerce = r#"[{"id":1,"parent":7,"name":"Sock","variation":"Color: Red, Size: M",
        "prices":{"price":"5","currency_minor_unit":0}}]"#;
    for text in [shopify, woocommerce] {
        assert_offers(&Feed::read(text).offers, &json!([{"size": "M", "colour": "Red", "parent": "7"}]));
    }
}

#[test]
fn xml_is_never_a_page() {
    let dishes = "<things><thing><what>Pizza</what><costs>11,50 €</costs></thing></things>";
    for start in ["", "<?xml version=\"1.0\"?>", "<br /><b>Warning</b>: no header<?xml version=\"1.0\"?>"] {
        assert_eq!(sniff(format!("{start}{dishes}").as_bytes()), Format::Xml, "{start}");
    }
}
