use mannerly_extract::{gtin, price};
use proptest::prelude::*;

use crate::decimal;

#[test]
fn prices_as_people_write_them() {
    for (text, amount, currency) in [
        ("1.249 €", "1249", Some("EUR")),
        ("89,95 €", "89.95", Some("EUR")),
        ("£0.475", "0.475", Some("GBP")),
        (",75 €", "0.75", Some("EUR")),
        ("kr 1 299,-", "1299", None),
        ("kr.75", "75", None),
        ("29:90", "29.90", None),
        ("12'50 €", "12.50", Some("EUR")),
        ("12€50", "12.50", Some("EUR")),
        ("12€ 15 €", "12", Some("EUR")),
        ("CHF 1'049.95", "1049.95", Some("CHF")),
        ("₹1,23,456", "123456", Some("INR")),
        ("$1,299.00", "1299", None),
        ("R$ 5,90", "5.90", Some("BRL")),
        ("-20 % 3 for 14,85 EUR", "14.85", Some("EUR")),
    ] {
        let price = price::parse(text).unwrap();
        assert_eq!((price.amount, price.currency), (decimal(amount), currency), "{text}");
    }
    for text in ["", "40% off", "15.08.2017", "sold out", &"9".repeat(40)] {
        assert_eq!(price::parse(text), None, "{text}");
    }
}

#[test]
fn a_dot_in_a_machine_field_is_a_decimal_mark() {
    for (text, amount) in [
        ("1.249", "1.249"),
        ("15,00", "15"),
        ("1 299,50", "1299.5"),
        ("1,299.00", "1299"),
        ("15.00 EUR", "15"),
    ] {
        assert_eq!(price::machine(text), Some(decimal(amount)), "{text}");
    }
    for text in ["", ".", "-5", "10-20", "call 555", "1e9"] {
        assert_eq!(price::machine(text), None, "{text}");
    }
}

#[test]
fn a_gtin_needs_its_check_digit() {
    assert_eq!(gtin::parse("EAN: 4006381-333931").as_deref(), Some("4006381333931"));
    for text in ["4006381333932", "0000000000000", "AB4006381333931", ""] {
        assert_eq!(gtin::parse(text), None, "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn every_convention_gives_the_same_amount(thousands in 1..999u32, units in 0..999u32, cents in 0..99u32) {
        for (group, mark) in [(".", ","), (",", "."), (" ", ","), ("\u{a0}", "."), ("'", "."), ("", ",")] {
            let price = price::parse(&format!("{thousands}{group}{units:03}{mark}{cents:02} kr")).unwrap();
            prop_assert_eq!(price.amount, decimal(&format!("{thousands}{units:03}.{cents:02}")));
        }
    }
}
