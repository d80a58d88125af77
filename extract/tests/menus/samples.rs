//! Real menus and shop pages.

use std::io::Read;
use std::path::PathBuf;

use mannerly_extract::pdf::{Document, sample};
use mannerly_extract::{Context, Offer, menu, weekly};
use serde_json::Value;

use crate::describe;

fn path(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("MANNERLY_TEST_DATA").expect("MANNERLY_TEST_DATA is unset")).join(name)
}

fn read(name: &str) -> Vec<Offer> {
    let bytes = std::fs::read(path(name)).unwrap();
    if name.ends_with(".pdf") {
        return Document::read(&bytes).unwrap().offers(&Context::default()).offers;
    }
    assert!(menu::looks_like_menu(&String::from_utf8_lossy(&bytes)), "{name}");
    menu::from_html(&bytes, &Context::default()).unwrap().offers
}

#[test]
#[ignore = "needs MANNERLY_TEST_DATA"]
fn german_canteens_match_their_labels() {
    let labels = std::fs::read_to_string(path("menus/de/expected.tsv")).unwrap();
    for row in labels.lines().skip(1) {
        let [file, day, slot, field, expected] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let day = match day {
            "Mon" => "Montag",
            "Tue" => "Dienstag",
            _ => "Freitag",
        };
        let (section, nth) = match slot.parse::<usize>() {
            Ok(nth) if file.starts_with("studentenwerk") => ("Gericht am 03.12.2018".to_owned(), nth - 1),
            Ok(nth) => (day.to_owned(), nth - 1),
            Err(_) => (format!("{day}, {slot}"), 0),
        };
        let mut offers = read(&format!("menus/de/{file}"));
        offers.retain(|offer| offer.section.as_ref() == Some(&section));
        let dish = offers.chunk_by(|a, b| a.name == b.name).nth(nth).unwrap_or_else(|| panic!("{row}"));
        let price = |index: usize| dish[index].price.unwrap().to_string();
        match field {
            "name" => assert!(dish[0].name.as_ref().unwrap().starts_with(expected), "{row}: {dish:?}"),
            "student_price" => assert_eq!(price(0), expected, "{row}"),
            "reduced_price" => assert_eq!(price(dish.len() - 2), expected, "{row}"),
            _ => assert_eq!(price(dish.len() - 1), expected, "{row}"),
        }
    }
    assert_eq!(read("menus/de/bistro-kw50.pdf").len(), 2 * 23);
    assert_eq!(read("menus/de/cafeteria-kw49.pdf").len(), 2 * 12);
    assert_eq!(read("menus/de/studentenwerk-sh.html")[2].quantity.as_deref(), Some("Gäste"));
}

#[test]
#[ignore = "needs MANNERLY_TEST_DATA"]
fn a_spanish_bar() {
    let offers = describe(&read("menus/es/lexpress.html"));
    assert_eq!(offers.len(), 37, "{offers:#?}");
    for start in [
        "Desayuno popular: price=2.70 section=Desayunos",
        "Cortado: price=1.60 section=Cafés",
        "Agua 1,25L: price=2.00",
    ] {
        assert!(offers.iter().any(|offer| offer.starts_with(start)), "{start}: {offers:#?}");
    }
}

#[test]
#[ignore = "needs MANNERLY_TEST_DATA"]
fn schema_org_examples() {
    assert_eq!(
        describe(&read("schemaorg/eg-0385-MenuItem.jsonld.html")),
        ["Aloo Gobi Taco: price=3.50 section=Tacos"]
    );
    let offers = read("schemaorg/eg-0386-MenuItem.jsonld.html");
    assert_eq!(
        describe(&offers),
        ["Potato Skins: price=7.49 section=Starters", "Pea Soup: price=3.49 section=Soups & Salads"]
    );
    assert_eq!(offers[0].currency.as_deref(), Some("USD"));
}

/// Sets text that was laid out with spaces in a fixed-width font.
fn typeset(text: &str) -> Document {
    let mut content = String::from("BT /F 9 Tf 11 TL 0 1500 Td ");
    for line in text.lines() {
        let bytes = encoding_rs::WINDOWS_1252.encode(line).0;
        content += &format!("<{}> ' ", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>());
    }
    let file = sample::assemble(&[
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 1500 1500] /Contents 4 0 R /Resources << /Font << /F 5 0 R >> >> >>",
        &format!("<< /Length {} >>\nstream\n{content}ET\nendstream", content.len() + 2),
        &format!(
            "<< /Type /Font /Subtype /Type1 /BaseFont /Narrow /Encoding /WinAnsiEncoding /FirstChar 0 /LastChar 255 /Widths [{}] >>",
            "444 ".repeat(256)
        ),
    ]);
    Document::read(&file).unwrap()
}

#[test]
#[ignore = "needs MANNERLY_TEST_DATA"]
fn weekly_grids_with_prices_between_the_columns() {
    let letters = |name: &str| name.chars().filter(|c| c.is_alphabetic()).take(12).collect::<String>();
    let (mut labelled, mut missed) = (0, Vec::new());
    for week in ["47_2017", "48_2017", "18_2018", "19_2018"] {
        let file =
            |kind| std::fs::read_to_string(path(&format!("menus/de/ipp/menu_kw_{week}.{kind}"))).unwrap();
        let offers = typeset(&file("txt")).menu(&Context::default()).offers;
        let labels: Value = serde_json::from_str(&file("json")).unwrap();
        for dish in labels["weeks"][0]["days"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|day| day["dishes"].as_array().unwrap())
        {
            let Some(price) = dish["prices"]["students"]["base_price"].as_f64() else { continue };
            let name = dish["name"].as_str().unwrap();
            labelled += 1;
            let same = |offer: &Offer| {
                letters(offer.name.as_ref().unwrap()) == letters(name)
                    && offer.price == format!("{price:.2}").parse().ok()
            };
            if !offers.iter().any(same) {
                missed.push(format!("{week} {name} {price}"));
            }
        }
    }
    println!("{} of {labelled} dishes", labelled - missed.len());
    assert!(labelled > 60 && missed.is_empty(), "{missed:#?}");
}

#[test]
#[ignore = "needs MANNERLY_TEST_DATA"]
fn shop_pages_are_neither_menus_nor_offer_pages() {
    let files: std::collections::BTreeSet<PathBuf> =
        path("product-benchmark/html").read_dir().unwrap().map(|file| file.unwrap().path()).collect();
    assert!(files.len() > 50);
    // All of them would take minutes in an unoptimised build.
    for file in files.into_iter().step_by(4) {
        let mut bytes = Vec::new();
        flate2::read::GzDecoder::new(std::fs::File::open(&file).unwrap()).read_to_end(&mut bytes).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        assert!(!weekly::looks_like_offers(&text), "{file:?}");
        assert_eq!(menu::from_html(&bytes, &Context::default()).unwrap().offers, [], "{file:?}");
        assert!(!menu::looks_like_menu(&text), "{file:?}");
    }
}
