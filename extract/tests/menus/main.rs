//! Menus, leaflets, offer pages and selectors.

mod layouts;
mod leaflets;
mod menus;
mod offer_pages;
mod pdfs;
mod samples;
mod tables;

use mannerly_extract::{Context, Offer, pdf};
use serde_json::Value;

/// Monday 13 October 2025, in week 42.
fn context() -> Context {
    Context {
        fetched_at: Some(1_760_342_400),
        url: "https://shop.example/tilbud".parse().ok(),
        ..Context::default()
    }
}

/// A real PDF of these pieces, with `y` counted from the top.
fn print(pieces: &[(f32, f32, f32, &str)]) -> pdf::Document {
    let flipped: Vec<_> = pieces.iter().map(|&(x, y, size, text)| (x, 842.0 - y, size, text)).collect();
    pdf::Document::read(&pdf::sample::write(&flipped)).unwrap()
}

/// The name, then every other known field in alphabetical order.
fn describe(offers: &[Offer]) -> Vec<String> {
    let describe = |offer: &Offer| {
        let Value::Object(fields) = serde_json::to_value(offer).unwrap() else { panic!("not an object") };
        let mut known: Vec<String> = fields
            .iter()
            .filter(|(key, value)| {
                !value.is_null() && !["name", "url", "source", "currency"].contains(&key.as_str())
            })
            .map(|(key, value)| format!(" {key}={}", value.to_string().trim_matches('"')))
            .collect();
        known.sort();
        format!("{}:{}", offer.name.as_deref().unwrap_or_default(), known.concat())
    };
    offers.iter().map(describe).collect()
}

/// Runs every case before failing, so that one report shows them all.
fn check(cases: &[(&str, &str)], read: impl Fn(&str) -> Vec<Offer>) {
    let wrong: Vec<String> = cases
        .iter()
        .map(|(input, expected)| (input, expected, describe(&read(input)).join(" | ")))
        .filter(|(_, expected, found)| *expected != found)
        .map(|(input, expected, found)| format!("{input}\n  expected {expected}\n  found    {found}"))
        .collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
