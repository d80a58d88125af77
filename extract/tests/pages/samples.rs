//! Public data sets, in the folder that `MANNERLY_TEST_DATA` names.

use std::io::Read;
use std::path::PathBuf;

use mannerly_extract::product::Options;
use mannerly_extract::{Availability, Condition, Context, Offer, gtin, html, price};
use serde_json::Value;

use crate::{at, decimal};

fn read(path: &str) -> Vec<u8> {
    let folder =
        PathBuf::from(std::env::var_os("MANNERLY_TEST_DATA").expect("MANNERLY_TEST_DATA is not set"));
    std::fs::read(folder.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

fn rows(path: &str) -> Vec<Vec<Option<String>>> {
    let cell = |cell: &str| {
        (cell != "\\N").then(|| cell.replace("\\t", "\t").replace("\\n", "\n").replace("\\r", "\r"))
    };
    String::from_utf8(read(path))
        .unwrap()
        .lines()
        .skip(1)
        .map(|line| line.split('\t').map(cell).collect())
        .collect()
}

fn offers(path: &str) -> Vec<Offer> {
    crate::extract(&read(path), &Context::default(), Options::default()).unwrap()
}

#[derive(Default)]
struct Score {
    right: f64,
    predicted: f64,
    labelled: f64,
}

impl Score {
    fn precision(&self) -> f64 {
        self.right / self.predicted
    }

    fn f1(&self) -> f64 {
        2.0 * self.right / (self.predicted + self.labelled)
    }
}

#[test]
#[ignore = "needs MANNERLY_TEST_DATA"]
fn product_benchmark() {
    let [price, sku, availability, _] = score(|page| page);
    assert!(price.f1() >= 0.96 && sku.f1() >= 0.80 && availability.f1() >= 0.92);
}

/// Most of the pages have markup, so this is what tries the visible price on many layouts.
#[test]
#[ignore = "needs MANNERLY_TEST_DATA"]
fn product_benchmark_without_markup() {
    let [price, ..] = score(|page| {
        let blocks = html::tags(&page)
            .filter(|tag| tag.attribute("type").is_some_and(|kind| kind.contains("ld+json")));
        let bare = blocks.fold(page.clone(), |page, block| page.replace(block.text, ""));
        ["itemprop", "itemtype", "price:amount"].iter().fold(bare, |page, word| page.replace(word, "x"))
    });
    assert!(price.precision() >= 0.90);
}

/// Prints every miss and the scores for price, SKU, availability and GTIN.
fn score(prepare: fn(String) -> String) -> [Score; 4] {
    let truth: Value = serde_json::from_slice(&read("product-benchmark/ground-truth.json")).unwrap();
    let mut scores = ["price", "sku", "availability", "gtin"].map(|field| (field, Score::default()));
    for (id, labels) in truth.as_object().unwrap() {
        let mut page = Vec::new();
        flate2::read::GzDecoder::new(&read(&format!("product-benchmark/html/{id}.html.gz"))[..])
            .read_to_end(&mut page)
            .unwrap();
        let page = prepare(String::from_utf8_lossy(&page).into()).into_bytes();
        // The pages were saved as UTF-8, whatever they declare.
        let context = Context {
            content_type: Some("text/html; charset=utf-8".into()),
            ..at(labels["url"].as_str().unwrap())
        };
        let offer = crate::extract(&page, &context, crate::EVERYTHING)
            .unwrap()
            .into_iter()
            .next()
            .unwrap_or_default();
        // The labels know only these two.
        let availability = offer.availability.map(|availability| {
            if availability == Availability::OutOfStock { "OutOfStock" } else { "InStock" }.to_owned()
        });
        let found = [offer.price.map(|price| price.to_string()), offer.sku, availability, offer.gtin];
        for ((field, score), found) in scores.iter_mut().zip(found) {
            let wanted: Vec<&str> =
                labels[*field].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
            let matches = |found: &String| {
                wanted.iter().any(|label| {
                    if *field == "price" { decimal(label) == decimal(found) } else { label == found }
                })
            };
            let is_right = found.as_ref().is_some_and(matches);
            score.right += f64::from(is_right);
            score.predicted += f64::from(found.is_some());
            score.labelled += f64::from(!wanted.is_empty());
            if !is_right && (found.is_some() || !wanted.is_empty()) {
                println!("{} {field}: {found:?} ({:?}), labelled {wanted:?}", &id[..6], offer.source);
            }
        }
    }
    for (field, score) in &scores {
        println!(
            "{field}: F1 {:.3}, precision {:.3}, recall {:.3}",
            score.f1(),
            score.precision(),
            score.right / score.labelled
        );
    }
    scores.map(|(_, score)| score)
}

#[test]
#[ignore = "needs MANNERLY_TEST_DATA"]
fn price_strings() {
    let mut rows = rows("price-strings/price-parser.tsv");
    rows.retain(|row| !row[0].as_ref().unwrap().contains("xfail"));
    let is_wrong = |row: &&Vec<Option<String>>| {
        row[2].as_deref().and_then(price::parse).map(|price| price.amount) != row[7].as_deref().map(decimal)
    };
    let right = rows.len()
        - rows.iter().filter(is_wrong).inspect(|row| println!("{:?} is {:?}", row[2], row[7])).count();
    println!("price strings: {right} of {}", rows.len());
    assert!(right * 100 >= rows.len() * 97);
}

#[test]
#[ignore = "needs MANNERLY_TEST_DATA"]
fn gtins() {
    for row in rows("gtin/classification.tsv") {
        let (text, kind) = (row[0].as_deref().unwrap(), row[1].as_deref());
        // ISBN-10 and ISSN have check digits of their own, and are not GTINs.
        if !matches!(kind, Some("isbn10" | "issn")) {
            assert_eq!(gtin::parse(text).is_some(), kind.is_some(), "{text}");
        }
    }
}

#[test]
#[ignore = "needs MANNERLY_TEST_DATA"]
fn extruct_samples() {
    for path in ["schema.org/product.html", "schema.org/product-ref.html", "misc/product_microdata.html"] {
        let found = offers(&format!("extruct/{path}"));
        let [anvil] = &found[..] else { panic!("{path}: {found:?}") };
        let texts =
            [&anvil.name, &anvil.brand, &anvil.model, &anvil.currency].map(|text| text.as_deref().unwrap());
        assert_eq!(texts, ["Executive Anvil", "ACME", "925872", "USD"]);
        assert_eq!(
            (anvil.price, anvil.condition, anvil.availability),
            (Some(decimal("119.99")), Some(Condition::Used), Some(Availability::InStock))
        );
    }
    let packs = offers("extruct/websites/microdata-with-description.html");
    let packs: Vec<_> =
        packs.iter().map(|pack| (pack.sku.as_deref().unwrap(), pack.price.unwrap())).collect();
    assert_eq!(packs, [("CS20858_2", decimal("5.29")), ("CS20858_1", decimal("9.56"))]);
    for name in ["JSONLD_with_control_characters", "JSONLD_with_control_characters_comment"] {
        let page = String::from_utf8(read(&format!("extruct/custom.invalid/{name}.html"))).unwrap();
        assert!(html::json_ld(&page)[0]["data"].is_string());
    }
}

#[test]
#[ignore = "needs MANNERLY_TEST_DATA"]
fn schema_org_examples_and_a_real_shop() {
    for syntax in ["jsonld", "microdata"] {
        let monitor = &offers(&format!("schemaorg/eg-0011-AggregateOffer.{syntax}.html"))[0];
        assert_eq!((monitor.price, monitor.from_price), (Some(decimal("1250")), Some(true)));
        assert_eq!(offers(&format!("schemaorg/eg-0461-AggregateOffer.{syntax}.html")), [], "an event");
    }
    assert_eq!(offers("schemaorg/eg-3617-validForMemberTier.jsonld.html"), []);
    let coat = &offers("schemaorg/eg-0489-validForMemberTier.jsonld.html")[0];
    assert_eq!(
        (coat.price, coat.member_price, coat.availability),
        (Some(decimal("15")), Some(decimal("9.95")), Some(Availability::Backorder))
    );
    let found = offers("jsonld-shops/advancedcastle_product.trimmed.html");
    let found: Vec<_> =
        found.iter().map(|offer| (offer.price, offer.currency.as_deref(), offer.sku.as_deref())).collect();
    assert_eq!(found, [(Some(decimal("160")), Some("SAR"), Some("a4ba0102-P6"))]);
}
