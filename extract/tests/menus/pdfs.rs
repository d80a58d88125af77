use mannerly_extract::pdf::{Document, sample};
use mannerly_extract::{menu, weekly};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{context, describe, print};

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

const HELLO: &str = "BT /F 10 Tf 5 5 Td (Suppe 5,00) Tj ET";

fn dishes(pages: &[&str], form: &str) -> Vec<String> {
    describe(&Document::read(&document(pages, form)).unwrap().menu(&context()).offers)
}

#[test]
fn text_keeps_its_letters() {
    let offers = print(&[(50., 42., 12., "Suppe æøå ñü 5 €")]).menu(&context()).offers;
    assert_eq!(describe(&offers), ["Suppe æøå ñü: price=5.00"]);
}

#[test]
fn a_form_is_read_where_it_was_placed() {
    let page = "BT /F 20 Tf 5 210 Td (Suppe) Tj 0 -200 Td (Salat) Tj ET q 2 0 0 2 100 200 cm /X Do Q";
    assert_eq!(dishes(&[page], "BT /F 10 Tf 5 5 Td (5,00) Tj ET"), ["Suppe: price=5.00"]);
}

#[test]
fn a_page_on_its_side_is_turned() {
    assert_eq!(dishes(&[&format!("0 1 -1 0 500 0 cm {HELLO}")], ""), ["Suppe: price=5.00"]);
}

#[test]
fn a_broken_page_loses_no_other() {
    let pages = ["BT (no font) Tj ET", "/X Do", HELLO];
    let read = Document::read(&document(&pages, "/X Do")).unwrap();
    let errors: Vec<&str> = read.errors().collect();
    assert!(errors[0].starts_with("page 1") && errors[1].contains("nested"), "{errors:?}");
    assert_eq!(dishes(&pages, "/X Do"), ["Suppe: price=5.00"]);
}

#[test]
fn broken_and_oversized_files_are_errors() {
    let whole = document(&[HELLO], "");
    for bytes in [&b""[..], b"<html>", b"%PDF-1.4\n", &whole[..60]] {
        assert!(Document::read(bytes).unwrap_err().to_string().starts_with("unreadable PDF"));
    }
    assert!(Document::read(&document(&[""; 201], "")).unwrap_err().to_string().contains("200 pages"));
    let crowded = format!("BT /F 1 Tf 2 TL {} ET", "(a) ' ".repeat(5_001));
    assert!(Document::read(&document(&[&crowded], "")).unwrap_err().to_string().contains("5000 pieces"));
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
            pages.menu(&context()).offers,
            pages.leaflet(&context()).offers,
            menu::from_html(html.as_bytes(), &context()).unwrap().offers,
            weekly::from_html(html.as_bytes(), &context()).unwrap(),
        ];
        prop_assert!(offers.iter().flatten().all(|offer| offer.name.as_ref().is_some_and(|name| !name.is_empty())));
    }
}
