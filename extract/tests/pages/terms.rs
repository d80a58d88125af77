use mannerly_extract::links::Link;
use mannerly_extract::{Condition, Context, terms};

fn read(text: &str) -> terms::Terms {
    terms::read(format!("<p>{text}</p>").as_bytes(), &Context::default())
}

#[test]
fn vat_in_six_languages() {
    for (text, included) in [
        ("Alla priser anges <b>inkl.</b> 25 % moms.", Some(true)),
        ("Moms ingår inte i priserna.", Some(false)),
        ("Alle priser er ekskl. moms.", Some(false)),
        ("Prisene inkluderer merverdiavgift.", Some(true)),
        ("Alle Preise inkl. gesetzl. MwSt. zzgl. Versand.", Some(true)),
        ("Alle Preise verstehen sich zzgl. MwSt.", Some(false)),
        ("Prices include VAT but not delivery.", Some(true)),
        ("Prices do not include VAT.", Some(false)),
        ("Ceny jsou uvedeny včetně DPH.", Some(true)),
        ("Prices include VAT. Trade prices exclude VAT.", None),
        ("Our VAT number is 123.", None),
    ] {
        assert_eq!(read(text).vat_included, included, "{text}");
    }
}

#[test]
fn condition_only_when_said_of_all_goods() {
    for (text, condition) in [
        ("Alla produkter är nya.", Some(Condition::New)),
        ("Wir verkaufen ausschließlich gebrauchte Ware.", Some(Condition::Used)),
        ("All our products are refurbished.", Some(Condition::Refurbished)),
        ("All returned items must be brand new.", None),
        ("Für gebrauchte Waren gilt ein Jahr Gewährleistung.", None),
    ] {
        assert_eq!(read(text).condition, condition, "{text}");
    }
}

#[test]
fn terms_links_by_text_or_path() {
    let is_terms = |(path, text): (&str, &str)| {
        terms::is_terms_link(&Link {
            url: format!("https://shop.example{path}").parse().unwrap(),
            text: text.into(),
            nofollow: false,
        })
    };
    assert!(
        [("/p/7", "Köpvillkor"), ("/obchodni-podminky/", ""), ("/agb.html", "")].into_iter().all(is_terms)
    );
    assert!(![("/bagby", "Thermos"), ("/privacy", "Privacy terms")].into_iter().any(is_terms));
}
