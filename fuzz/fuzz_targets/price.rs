//! Text with prices in it.
#![no_main]

use mannerly_extract::price;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut end = 0;
    for found in price::scan(text) {
        assert!(
            found.range.start >= end && text.get(found.range.clone()).is_some_and(|text| !text.is_empty())
        );
        end = found.range.end;
    }
    assert_eq!(price::parse(text).is_some(), end > 0);
    if let Some(amount) = price::machine(text) {
        assert_eq!(price::machine(&amount.to_string()), Some(amount));
    }
});
