//! A real shop program, which has no feed, sitemap, markup or canonical links.

use mannerly_tests::Workdir;
use serde_json::{Value, json};

#[test]
#[ignore = "needs the shop that .ci/oscar starts"]
fn oscar_gives_each_product_once_with_its_price_and_stock() {
    let file = std::env::var("MANNERLY_OSCAR").expect("MANNERLY_OSCAR is not set");
    let shop: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    let work = Workdir::new("shops", "");
    let init = ["init", "--name", "TestBot", "--url", "https://example.org/bot", "--preset", "shops"];
    assert_eq!(work.run(&[&init[..], &["--policy", "new.toml"]].concat()).code, 0);
    let policy = std::fs::read_to_string(work.path().join("new.toml")).unwrap();
    let faster = policy + "\n[pace]\ninterval = \"10ms\"\nstretch = \"none\"\n";
    std::fs::write(work.path().join("mannerly.toml"), faster).unwrap();

    work.crawl(&[shop["url"].as_str().unwrap()]);

    let facts =
        |offer: &Value| json!(["name", "sku", "price", "availability"].map(|fact| &offer[fact])).to_string();
    let offers = work.json(&["offers"]);
    let mut found: Vec<_> = offers.iter().map(facts).collect();
    let mut stocked: Vec<_> = shop["products"].as_array().unwrap().iter().map(facts).collect();
    found.sort();
    stocked.sort();
    assert_eq!(found, stocked);
    assert!(
        offers
            .iter()
            .all(|offer| offer["currency"] == "GBP" && !offer["url"].to_string().contains("reviews"))
    );
    let receipts = work.json(&["receipts"]);
    assert!(!receipts.iter().any(|receipt| receipt["url"].to_string().contains("/add/")));
}
