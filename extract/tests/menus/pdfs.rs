use mannerly_extract::pdf::{self, sample};
use mannerly_extract::{menu, weekly};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{context, print};

/// A PDF with these pages, which may draw the form as `/X`.
fn document(pages: &[&str], form: &str) -> Vec<u8> {
    let stream = |keys: &str, content: &str| {
        format!("<< {keys} /Length {} >>\nstream\n{content}\nendstream", content.len())
    };
    let kids: String = (0..pages.len()).map(|page| format!("{} 0 R ", 5 + 2 * page)).collect();
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!(
            "<< /Type /Pages /Kids [{kids}] /Count {} /MediaBox [0 0 595 842] \
             /Resources << /Font << /F 3 0 R >> /XObject << /X 4 0 R >> >> >>",
            pages.len()
        ),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica-Bold >>".to_owned(),
        stream("/Subtype /Form", form),
    ];
    for content in pages {
        objects.push(format!("<< /Type /Page /Parent 2 0 R /Contents {} 0 R >>", objects.len() + 2));
        objects.push(stream("", content));
    }
    sample::assemble(&objects.iter().map(String::as_str).collect::<Vec<_>>())
}

const HELLO: &str = "BT /F 10 Tf 5 5 Td (Hei) Tj ET";

#[test]
fn text_keeps_its_letters_place_and_size() {
    let pages = print(&[(50., 42., 12., "æøå ñü 5 €")]);
    let piece = &pages[0].pieces[0];
    assert_eq!((piece.text.as_str(), piece.x, piece.y, piece.size), ("æøå ñü 5 €", 50., -800., 12.));
}

#[test]
fn a_form_is_read_where_it_was_placed() {
    let pages = pdf::read(&document(&["q 2 0 0 2 100 200 cm /X Do Q"], HELLO)).unwrap();
    let piece = &pages[0].pieces[0];
    assert_eq!((piece.x, piece.y, piece.size, piece.bold), (110., -210., 20., true));
}

#[test]
fn a_page_on_its_side_is_turned() {
    let pages = pdf::read(&document(&[&format!("0 1 -1 0 500 0 cm {HELLO}")], "")).unwrap();
    assert_eq!(pages[0].pieces[0].text, "Hei");
}

#[test]
fn a_broken_page_loses_no_other() {
    let pages = pdf::read(&document(&["BT (no font) Tj ET", "/X Do", HELLO], "/X Do")).unwrap();
    assert!(pages[0].error.as_ref().unwrap().starts_with("page 1"));
    assert!(pages[1].error.as_ref().unwrap().contains("nested"));
    assert_eq!(pages[2].pieces[0].text, "Hei");
}

#[test]
fn broken_and_oversized_files_are_errors() {
    let whole = document(&[HELLO], "");
    for bytes in [&b""[..], b"<html>", b"%PDF-1.4\n", &whole[..60]] {
        assert!(pdf::read(bytes).unwrap_err().to_string().starts_with("unreadable PDF"));
    }
    assert!(pdf::read(&document(&[""; 201], "")).unwrap_err().to_string().contains("200 pages"));
    let crowded = format!("BT /F 1 Tf 2 TL {} ET", "(a) ' ".repeat(5_001));
    assert!(pdf::read(&document(&[&crowded], "")).unwrap_err().to_string().contains("5000 pieces"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_jumble_gives_only_named_offers(
        pieces in prop::collection::vec(
            (0f32..300., 0f32..200., 6f32..40., "((Suppe|Før|tapa|ab|uke|3 for|kg|€|%|,-|/|\\(|½|\\+|[0-9]{1,3}|[0-9],[0-9]{2}) ?){1,4}"),
            0..25,
        )
    ) {
        let pages = print(&pieces.iter().map(|(x, y, size, text)| (*x, *y, *size, text.as_str())).collect::<Vec<_>>());
        let html: String = pieces.iter().map(|piece| format!("<p>{}", piece.3)).collect();
        let offers = [
            menu::from_pdf(&pages, &context()),
            weekly::from_leaflet(&pages, &context()),
            menu::from_html(html.as_bytes(), &context()).unwrap(),
            weekly::from_html(html.as_bytes(), &context()).unwrap(),
        ];
        prop_assert!(offers.iter().flatten().all(|offer| offer.name.as_ref().is_some_and(|name| !name.is_empty())));
    }
}
