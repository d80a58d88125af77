//! Comparing one product across shops.

use mannerly_tests::{Shop, Workdir};
use serde_json::{Value, json};

use super::{GTIN, column, ok, page_of};

/// An offer in euros, unless `more` says otherwise.
fn offer(price: &str, shipping_to_germany: Option<&str>, more: Value) -> Value {
    let mut offer = json!({"@type": "Offer", "price": price, "priceCurrency": "EUR"});
    offer.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    if let Some(cost) = shipping_to_germany {
        offer["shippingDetails"] = json!({
            "shippingRate": {"value": cost, "currency": offer["priceCurrency"]},
            "shippingDestination": {"addressCountry": "DE"},
        });
    }
    offer
}

fn shop(products: Vec<Value>) -> Shop {
    Shop::with_products(products.len(), move |hit| {
        let mut product = products[hit.path.strip_prefix("/p/")?.parse::<usize>().ok()?].clone();
        (product["@type"], product["name"]) = ("Product".into(), "Kettle".into());
        Some(page_of(&product))
    })
}

on_both_databases! {
    fn what_can_be_bought_ranks_first_and_each_shop_once(new) {
        let net = json!({"priceSpecification": {"price": "30", "priceCurrency": "EUR", "valueAddedTaxIncluded": false}});
        let used = json!({"availability": "OutOfStock", "itemCondition": "UsedCondition"});
        let plain = |price, shipping| offer(price, shipping, json!({}));
        let shops = [
            vec![json!({"gtin": GTIN, "offers": offer("10", None, used)})],
            vec![json!({"gtin": GTIN, "offers": offer("30", None, net)})],
            vec![
                json!({"gtin": GTIN, "brand": "Acme", "mpn": "K-100", "offers": plain("40", Some("9"))}),
                json!({"gtin": format!("0{GTIN}"), "offers": plain("41", Some("9"))}),
            ],
            vec![json!({"brand": "ACME", "mpn": "k100", "offers": plain("42", Some("1"))})],
            vec![json!({"offers": offer("440", Some("10"), json!({"priceCurrency": "SEK"}))})],
        ]
        .map(shop);
        let dir = new("nightly", "");
        dir.crawl(&shops.each_ref().map(|shop| shop.url("/")).each_ref().map(String::as_str));
        let of = |args: &[&str], field| column(&dir, &[&["compare"], args].concat(), field);

        assert_eq!(of(&[GTIN], "price"), ["40", "42", "30", "10"]);
        assert_eq!(of(&[], "note"), ["null", "null", "without VAT", "out of stock, not new"]);
        assert_eq!(of(&["--all"], "rank"), ["1", "null", "2", "3", "4"]);

        let [unmarked, coded] = [4, 3].map(|at| column(&dir, &["offers", &shops[at].site()], "id").remove(0));
        ok(&dir, &["correct", &unmarked, &format!("same_as={coded}")]);
        assert_eq!(dir.run(&["correct", &coded, &format!("same_as={unmarked}")]).code, 2);
        std::fs::write(dir.path().join("rates.csv"), "Date, SEK, \n02 March 2026, 10.0, \n").unwrap();
        let terms = [&*unmarked, "--country", "de", "--rates", "rates.csv"];
        assert_eq!(of(&terms, "total"), ["43", "45.00", "49", "null", "null"]);
        assert_eq!(of(&terms, "matched_by")[..3], ["brand_and_model", "link", "gtin"]);
        assert_eq!(of(&terms[1..], "rates_date")[..2], ["null", "2026-03-02"]);

        // With a second GTIN for the model, the offer without one could be either product.
        let other = column(&dir, &["offers", &shops[0].site()], "id").remove(0);
        ok(&dir, &["correct", &other, "gtin=96385074", "brand=Acme", "model=K 100"]);
        assert_eq!(of(&[GTIN], "price"), ["40", "30"]);
    }
}
