//! The data that frameworks and themes leave in a page.

use mannerly_extract::product::{self, Options, Rules};
use serde_json::json;

use crate::{EVERYTHING, at, decimal, extract, json_ld, offers, prices};

fn page(rest: &str) -> String {
    format!("<title>Steel kettle | Shop</title><h1>Steel kettle</h1>{rest}")
}

fn data(json: &str) -> String {
    page(&format!("<script type=application/json>{json}</script>"))
}

#[test]
fn each_way_of_carrying_data() {
    let product = r#"{"name":"Steel kettle","price":24.5}"#;
    let stream = format!(
        "1:I[7,[]]\n2:T5,a:b\nc3:{{\"amount\":\"24.50\"}}\n4:[\"$\",\"p\",null,{}]\n",
        r#"{"name":"Steel kettle","price":"$3"}"#
    );
    let (start, end) = stream.split_at(50);
    let push = |part: &str| format!("<script>self.__next_f.push([1,{}])</script>", json!(part));
    for carrier in [
        format!("<script>window.__STATE__ = {{\"page\":{product}}};</script>"),
        format!("<script>var s = JSON.parse({});</script>", json!(product)),
        format!("<div data-page='{product}'></div>"),
        format!("<script type=application/json>{}</script>", json!({"status": 200, "body": product})),
        "<script>start(app, {data: [{title: 'Steel kettle', on: function() { f(1, '}') }, price: 24.5, new: !0,}]})</script>".into(),
        r#"<script>window.__NUXT__=(function(a,b){return {data:[{name:a,price:b}]}}("Steel kettle",24.5));</script>"#.into(),
        r#"<script type=application/json>[["Reactive",1],{"name":2,"price":3,"self":1},"Steel kettle",24.5]</script>"#.into(),
        format!("<script>stream.enqueue({})</script>", json!(r#"[{"_1":2,"_3":4},"title","Steel kettle","price",24.5]"#)),
        r#"<script>cache={"P:1":{"name":"Steel kettle","price":{"__ref":"M:1"}},"M:1":{"amount":24.5}}</script>"#.into(),
        push(start) + &push(end),
    ] {
        assert_eq!(prices(&page(&carrier)), [decimal("24.5")], "{carrier}");
        let unread = Options { embedded_json: false, ..EVERYTHING };
        assert_eq!(extract(page(&carrier).as_bytes(), &at("https://shop.example/k"), unread).unwrap(), []);
    }
}

#[test]
fn each_way_of_writing_money() {
    for money in [
        r#""price":"24,50 €","oldPrice":"30,00 €""#,
        r#""currency":"EUR","salePrice":24.5,"price":30"#,
        r#""priceRange":{"minVariantPrice":{"amount":"24.5","currencyCode":"EUR"}},"compareAtPrice":{"amount":"30.0"}"#,
        r#""pricing":{"price":{"net":{"amount":20},"gross":{"amount":24.5,"currency":"EUR"}},"priceUndiscounted":{"gross":{"amount":30}}}"#,
        r#""price_range":{"minimum_price":{"regular_price":{"value":30},"final_price":{"value":24.5,"currency":"EUR"}}}"#,
        r#""price":{"current":{"centAmount":2450,"currencyCode":"EUR"},"was":{"centAmount":3000}}"#,
        r#""prices":{"price":"2450","regular_price":"3000","currency_code":"EUR","currency_minor_unit":2}"#,
    ] {
        let offer = offers(&data(&format!(r#"{{"name":"Steel kettle",{money}}}"#))).remove(0);
        let expected = (Some(decimal("24.5")), Some(decimal("30")), Some("EUR"));
        assert_eq!((offer.price, offer.was_price, offer.currency.as_deref()), expected, "{money}");
    }
}

#[test]
fn a_whole_number_is_believed_only_where_its_unit_is_clear() {
    for (number, shown, expected) in [
        (2450, "<p>24,50 €", Some("24.5")),
        (2450, "<p>2 450 €", Some("2450")),
        (2450, "", None),
        (249, "", Some("249")),
    ] {
        let text = data(&format!(r#"{{"name":"Steel kettle","price":{number}}}"#)) + shown;
        assert_eq!(prices(&text).first().copied(), expected.map(decimal), "{number} {shown}");
    }
}

#[test]
fn other_products_and_contradictions_give_no_price() {
    for json in [
        r#"{"products":[{"name":"Steel kettle lid, spare part","price":3.5},{"name":"Mug","price":4.5}]}"#,
        r#"[{"name":"Steel kettle","price":24.5},{"name":"Steel kettle","price":19.5}]"#,
        r#"[{"name":"Steel kettle","slug":"k1","price":24.5},{"name":"Mug","slug":"m1","price":4.5}]"#,
        r#"{"featured":{"product":{"name":"Mug","price":4.5}}}"#,
        r#"{"name":"Steel kettle","id":4711,"cart":{"price":80.5}}"#,
    ] {
        assert_eq!(prices(&data(json)), [], "{json}");
    }
}

#[test]
fn variants_keep_their_size_colour_and_parent() {
    let summary = json_ld(
        r#"{"@type":"Product","name":"Steel kettle","sku":"K","offers":{"lowPrice":10,"highPrice":12}}"#,
    );
    let shopify = r#"{"id":"K","title":"Steel kettle","options":["Farbe","Size"],"variants":[
        {"id":1,"option1":"Red","option2":"1 l","price":1000},{"id":2,"option1":"Red","option2":"2 l","price":1200}]}"#;
    let woocommerce = r#"<form data-product_variations='[
        {"variation_id":1,"attributes":{"attribute_pa_color":"Red","attribute_size":"1 l"},"display_price":10},
        {"variation_id":2,"attributes":{"attribute_pa_color":"Red","attribute_size":"2 l"},"display_price":12}]'>"#;
    let group = json_ld(
        r#"{"@type":"ProductGroup","name":"Steel kettle","productGroupID":"K","color":"Red","hasVariant":[
        {"sku":"a","size":"1 l","offers":{"price":10}},{"sku":"b","size":"2 l","offers":{"price":12}}]}"#,
    );
    for text in [data(shopify) + &summary, page(woocommerce) + &summary, page(&group)] {
        let found: Vec<_> = offers(&text)
            .into_iter()
            .map(|offer| {
                (offer.price.unwrap(), [offer.size, offer.colour, offer.parent].map(Option::unwrap).join(","))
            })
            .collect();
        assert_eq!(
            found,
            [(decimal("10"), "1 l,Red,K".into()), (decimal("12"), "2 l,Red,K".into())],
            "{text}"
        );
    }
}

#[test]
fn data_past_a_limit_is_reported() {
    let doubling: Vec<_> =
        (1..60).map(|next| json!({"a": next, "b": next})).chain([json!("price")]).collect();
    let deep = format!("{}{}", "[".repeat(200), "]".repeat(200));
    for (text, limit) in
        [(data(&json!(doubling).to_string()), "a million values"), (json_ld(&deep), "128 levels")]
    {
        let read =
            product::read(text.as_bytes(), &at("https://shop.example/k"), EVERYTHING, &Rules::default());
        assert!(read.unwrap().problems[0].to_string().contains(limit));
    }
}

#[test]
fn a_page_that_scripts_build_needs_no_heading() {
    let state = r#"<script>s={"product":{"title":"Steel kettle","price":24.5},"related":[{"title":"Mug","price":4.5}]}</script>"#;
    for title in ["Steel kettle | A shop with a rather long name", "Shop"] {
        assert_eq!(prices(&format!("<title>{title}</title>{state}")), [decimal("24.5")], "{title}");
    }
}
