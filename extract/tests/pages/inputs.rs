//! Small pages, each of which stands for one kind of fault.

use std::path::Path;

use mannerly_extract::Context;
use serde_json::Value;

use crate::{EVERYTHING, at, decimal, extract};

#[test]
fn each_page_gives_its_expected_offers() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/pages/inputs");
    let context = Context { fetched_at: Some(1_773_144_000), ..at("https://shop.example/p") };
    for case in std::fs::read_to_string(folder.join("expected.jsonl")).unwrap().lines() {
        let case: Value = serde_json::from_str(case).unwrap();
        let (file, expected) = (case["file"].as_str().unwrap(), case["offers"].as_array().unwrap());
        let offers = extract(&std::fs::read(folder.join(file)).unwrap(), &context, EVERYTHING).unwrap();
        assert_eq!(offers.len(), expected.len(), "{file}: {offers:?}");
        for (offer, expected) in offers.iter().map(|offer| serde_json::to_value(offer).unwrap()).zip(expected)
        {
            for (field, wanted) in expected.as_object().unwrap() {
                let is_amount = field.ends_with("price") || field == "shipping";
                match wanted.as_str().zip(offer[field].as_str()).filter(|_| is_amount) {
                    Some((wanted, found)) => assert_eq!(decimal(found), decimal(wanted), "{file}: {field}"),
                    None => assert_eq!(&offer[field], wanted, "{file}: {field}"),
                }
            }
        }
    }
}
