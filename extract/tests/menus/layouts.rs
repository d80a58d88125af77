//! Printed menus, whose layout must tell names from descriptions and headings.

use std::path::{Path, PathBuf};

use mannerly_extract::pdf::{Document, sample};
use mannerly_extract::{Offer, Reading, menu, weekly};
use rust_decimal::Decimal;
use serde_json::Value;

use crate::{check, context, describe, print};

fn read_file(path: &Path) -> Vec<Offer> {
    let (bytes, name) = (std::fs::read(path).unwrap(), path.file_name().unwrap().to_str().unwrap());
    match name {
        _ if name.ends_with(".pdf") => Document::read(&bytes).unwrap().offers(&context()).offers,
        _ if name.starts_with("weekly") => weekly::from_html(&bytes, &context()).unwrap(),
        _ => menu::from_html(&bytes, &context()).unwrap().offers,
    }
}

fn files() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/menus/files")
}

/// Sets lines that are parted by `;`. Each `|` moves on 130 points, `#` opens a heading and `~` small type.
fn set(page: &str) -> Reading {
    let mut pieces = vec![(40., 820., 20., "Speisekarte")];
    for (row, line) in (0u8..).zip(page.split(';')) {
        for (column, cell) in (0u8..).zip(line.split('|')).filter(|(_, cell)| !cell.is_empty()) {
            let size = match cell.chars().next() {
                Some('#') => 14.,
                Some('~') => 8.,
                _ => 11.,
            };
            let (x, y) = (40. + 130. * f32::from(column), 770. - 14. * f32::from(row));
            pieces.push((x, y, size, cell.trim_start_matches(['#', '~'])));
        }
    }
    Document::read(&sample::write(&pieces)).unwrap().menu(&context())
}

fn without_sections(page: &str) -> Vec<Offer> {
    let mut offers = set(page).offers;
    offers.iter_mut().for_each(|offer| offer.section = None);
    offers
}

#[test]
fn each_kind_of_fault_gives_its_expected_result() {
    for case in std::fs::read_to_string(files().join("expected.jsonl")).unwrap().lines() {
        let case: Value = serde_json::from_str(case).unwrap();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let expected = case["offers"].as_array().unwrap().iter();
        let expected: Vec<_> = expected
            .map(|offer| (text(&offer["name"]), text(&offer["price"]).parse::<Decimal>().ok()))
            .collect();
        let found = read_file(&files().join(text(&case["file"]))).into_iter();
        assert_eq!(found.map(|offer| (offer.name.unwrap(), offer.price)).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn prices_before_after_and_below_their_names() {
    let all = "Suppe: price=5.00 | Salat: price=9.50 | Steak: price=24.00";
    let cases = [
        "Suppe||5,00;~Klar;Salat||9,50;Steak||24,00;~Vom Rind",
        "Suppe;~Klar||5,00;Salat||9,50;Steak;~Vom Rind||24,00",
        "5,00|Suppe;|~Klar;9,50|Salat;24,00|Steak;|~Vom Rind",
        "Suppe;~Klar;5,00;Salat;9,50;Steak;~Vom Rind;24,00",
        "5,00;Suppe;~Klar;;9,50;Salat;;24,00;Steak;~Vom Rind",
        "Suppe|~Klar|5,00;Salat|~Bunt|9,50;Steak|~Vom Rind|24,00",
        "Suppe||5;Salat||9,5;Steak||24;;;;|1",
        "1|Suppe|5,00;2|Salat|9,50;3|Steak|24,00",
        "Suppe||Steak;~Klar||~Vom Rind;5,00||24,00;;Salat;9,50",
        "Montag|Suppe|5,00;Dienstag|Salat|9,50;Mittwoch|Steak|24,00",
    ];
    check(&cases.map(|page| (page, all)), without_sections);
}

#[test]
fn portions_and_variants_stay_with_their_dish() {
    let cases = [
        (
            "Pils 0,3 l||3,20;|0,5 l|4,50;Cola||2,90",
            "Pils: price=3.20 quantity=0,3 l | Pils: price=4.50 quantity=0,5 l | Cola: price=2.90",
        ),
        (
            "Schnitzel;~mit Pommes||12,50;~mit Salat||13,50;Suppe||5,00",
            "Schnitzel mit Pommes: price=12.50 | Schnitzel mit Salat: price=13.50 | Suppe: price=5.00",
        ),
        (
            "Rioja;~Crianza 2021;Copa 3,90 € / Botella 37 €;Verdejo;~Rueda;Botella 18 €",
            "Rioja: price=3.90 quantity=Copa | Rioja: price=37.00 quantity=Botella | Verdejo: price=18.00 quantity=Botella",
        ),
        ("#Menú del día;;Sopa;Ensalada;;Pollo;Merluza;;Flan;;13,50 €", "Menú del día: price=13.50"),
        (
            "Curry;~a) Tofu||9,90;~b) Huhn||10,90;Suppe||5,00",
            "Curry Tofu: price=9.90 | Curry Huhn: price=10.90 | Suppe: price=5.00",
        ),
        (
            "Kaffee|9|2,50;Espresso|9|2,10;Tee||2,40",
            "Kaffee: price=2.50 | Espresso: price=2.10 | Tee: price=2.40",
        ),
    ];
    check(&cases, without_sections);
}

#[test]
fn choices_courses_and_wrapped_titles_stay_with_their_dish() {
    let cases = [
        (
            "Suppe||5,00;Salat||6,00;Nudeln;|~Tofu|9,50;|~Huhn|10,50",
            "Suppe: price=5.00 | Salat: price=6.00 | Nudeln Tofu: price=9.50 | Nudeln Huhn: price=10.50",
        ),
        (
            "Schorle|0,2 l|3,10;naturtrüb|0,4 l|4,60;Cola|0,2 l|3,20",
            "Schorle: price=3.10 quantity=0,2 l | Schorle: price=4.60 quantity=0,4 l | Cola: price=3.20 quantity=0,2 l",
        ),
        (
            "Steak||24,00;;Abendmenü;3 Gänge 49 €;4 Gänge 59 €",
            "Steak: price=24.00 | Abendmenü: price=49.00 quantity=3 Gänge | Abendmenü: price=59.00 quantity=4 Gänge",
        ),
    ];
    check(&cases, without_sections);
    let document = print(&[
        (400., 80., 10., "Single"),
        (450., 80., 10., "Party"),
        (400., 92., 10., "26 cm"),
        (450., 92., 10., "60x40"),
        (40., 110., 11., "Pizza Salami"),
        (400., 116., 11., "8,50"),
        (450., 116., 11., "21,90"),
        (40., 122., 8., "Tomaten, Käse"),
    ]);
    assert_eq!(
        describe(&document.menu(&context()).offers),
        ["Pizza Salami: price=8.50 quantity=Single 26 cm", "Pizza Salami: price=21.90 quantity=Party 60x40"]
    );
}

#[test]
fn names_are_found_without_a_style_of_their_own() {
    let cases = [
        (
            "Suppe||5,00;;Für unsere Kinder und Enkel;;Salat||9,50;;Steak||24,00",
            "Suppe: price=5.00 | Salat: price=9.50 | Steak: price=24.00",
        ),
        (
            "#Vorher;suppe||5,00;salat||9,50;#Danach;steak||24,00",
            "suppe: price=5.00 | salat: price=9.50 | steak: price=24.00",
        ),
        (
            "Nº 1|Suppe|5,00;Nº 2|Salat|9,50;Nº 3|Steak|24,00",
            "Suppe: price=5.00 | Salat: price=9.50 | Steak: price=24.00",
        ),
        (
            "Gulasch|||9,00;Nudeln und Salat;Lasagne|||8,00;Spinat und Ricotta;Suppe|||5,00;Brot",
            "Gulasch: price=9.00 | Lasagne: price=8.00 | Suppe: price=5.00",
        ),
    ];
    check(&cases, without_sections);
}

#[test]
fn a_day_halfway_down_its_dish_is_its_section() {
    let page = "|Braten;Montag|Rotkohl|9,50;|Klöße;;;Dienstag|Suppe|5,00;;;Mittwoch|Salat|7,00";
    let expected = [
        "Braten: price=9.50 section=Montag",
        "Suppe: price=5.00 section=Dienstag",
        "Salat: price=7.00 section=Mittwoch",
    ];
    assert_eq!(describe(&set(page).offers), expected);
}

#[test]
fn other_numbers_are_no_dishes() {
    let others = [
        "Extra Käse +1,50",
        "Kleine Portion -2,00 €",
        "Beilagenänderung||1,00",
        "Warme Speisen ab 17.30",
        "Version 2.10",
        "Add bacon 2,00",
    ];
    for other in others {
        let reading = set(&format!("Suppe||5,00;Salat||9,50;Steak||24,00;Eis||4,00;;{other}"));
        assert_eq!(
            (reading.offers.len(), reading.notes.len()),
            (4, 0),
            "{other}: {:?}",
            describe(&reading.offers)
        );
    }
}

#[test]
fn a_price_without_a_sure_name_is_left_out_and_counted() {
    let reading = set("Suppe||5,00;Salat||9,50;Steak||24,00;;;;;;;;;;||7,00");
    assert_eq!(reading.offers.len(), 3);
    assert_eq!(reading.notes, ["1 dish was left out, because its name or price is unclear"]);
}

/// The F1 of the PDFs in a folder against its `labels.tsv`. A name is right if it begins with the label.
fn score(folder: &Path) -> f64 {
    let labels = std::fs::read_to_string(folder.join("labels.tsv")).unwrap();
    let labels: Vec<Vec<&str>> = labels.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    let letters =
        |name: &str| name.to_lowercase().replace('ß', "ss").replace(|c: char| !c.is_alphanumeric(), "");
    let (mut right, mut found) = (0, 0);
    for rows in labels.chunk_by(|a, b| a[0] == b[0]) {
        let mut offers = read_file(&folder.join(rows[0][0]));
        found += offers.len();
        for row in rows {
            let is_it = |offer: &Offer| {
                offer.price == row[2].parse().ok()
                    && letters(offer.name.as_ref().unwrap()).starts_with(&letters(row[1]))
            };
            match offers.iter().position(is_it) {
                Some(at) => {
                    offers.remove(at);
                    right += 1;
                }
                None => println!("missed {}", row.join(" ")),
            }
        }
    }
    let f1 = 2.0 * right as f64 / (found + labels.len()) as f64;
    println!("F1 {f1:.3}: {right} right of {found} found and {} labelled", labels.len());
    f1
}

#[test]
fn files_from_a_browser_and_a_word_processor() {
    assert_eq!(score(&files()), 1.0);
}

#[test]
#[ignore = "needs MANNERLY_TEST_DATA"]
fn labelled_layouts() {
    let data = || PathBuf::from(std::env::var_os("MANNERLY_TEST_DATA").expect("MANNERLY_TEST_DATA is unset"));
    let folder =
        std::env::var_os("MANNERLY_LAYOUTS").map_or_else(|| data().join("../inputs/layouts"), PathBuf::from);
    assert!(score(&folder) >= 0.95);
}
