use mannerly_extract::selectors::{self, Selectors};
use mannerly_extract::{Offer, weekly};

use crate::{check, context, describe};

fn read(body: &str) -> Vec<Offer> {
    weekly::from_html(format!("<meta charset=utf-8>{body}").as_bytes(), &context()).unwrap()
}

#[test]
fn offer_wordings() {
    let cases = [
        ("29,90<p>Før kr 39,90", "Ost: price=29.90 was_price=39.90"),
        ("29,-<p>Førpris 39,-", "Ost: price=29.00 was_price=39.00"),
        ("<del>39,90</del> <span>29</span><sup>90</sup>", "Ost: price=29.90 was_price=39.90"),
        ("29:-", "Ost: price=29.00"),
        ("29:90", "Ost: price=29.90"),
        ("kr 1 299,-", "Ost: price=1299.00"),
        ("29,90<p>kr 124,50/kg", "Ost: price=29.90 unit=kg unit_price=124.50"),
        ("29,90<p>Enhetspris maks kr 18,15/l", "Ost: price=29.90 unit=l unit_price=18.15"),
        ("42,00<p>12 PK, kr 3,50/hver", "Ost: price=42.00 quantity=12 PK unit=stk unit_price=3.50"),
        ("99,90<p>PR KG", "Ost: price=99.90 unit=kg unit_price=99.90"),
        ("79,90 + pant<p>10x330 ml", "Ost: plus_deposit=true price=79.90 quantity=10x330 ml"),
        ("19,90 + pant 3,-<p>1,5 l", "Ost: deposit=3.00 plus_deposit=true price=19.90 quantity=1,5 l"),
        ("540-600 g<p>29,90", "Ost: price=29.90 quantity=540-600 g"),
        ("1 000 g<p>29,90", "Ost: price=29.90 quantity=1 000 g"),
        ("MEDLEMSPRIS<p>29,90<p>Ikke medlem? 39,90", "Ost: member_price=29.90 price=39.90"),
        ("29,90<p>MEDLEMSPRIS", "Ost: member_price=29.90"),
        ("29,90<p>PARTIVARE", "Ost: price=29.90 reservations=PARTIVARE"),
        ("3 for 2", "Ost: multi_buy=3 for 2"),
        ("3 for 100,-", "Ost: multi_buy=3 for 100.00"),
        ("-40 %", "Ost: percent_off=40"),
        ("Spar 10,-<p>29,90", "Ost: price=29.90"),
        ("Spar 10,-", ""),
        ("ved kjøp over 500,-", ""),
        ("Få 50 kr i bonus", ""),
        ("29,90<p>10 kr rabatt", "Ost: price=29.90"),
        ("29,90<p>49,90", ""),
        ("9,90<p>uke 42", "Ost: price=9.90 valid_from=2025-10-13 valid_to=2025-10-19"),
        ("9,90<p>Uke 52-1", "Ost: price=9.90 valid_from=2025-12-22 valid_to=2026-01-04"),
        ("9,90<p>t.o.m. 18.10.", "Ost: price=9.90 valid_to=2025-10-18"),
        ("9,90<p>Gjelder 13.–18. oktober", "Ost: price=9.90 valid_from=2025-10-13 valid_to=2025-10-18"),
        ("9,90<p>29.12-03.01.2026", "Ost: price=9.90 valid_from=2025-12-29 valid_to=2026-01-03"),
        (
            "9,90<p>Fra mandag 13/10 t.o.m. lørdag 18/10",
            "Ost: price=9.90 valid_from=2025-10-13 valid_to=2025-10-18",
        ),
        ("9,90<p>Kun torsdag-lørdag", "Ost: price=9.90 valid_from=2025-10-16 valid_to=2025-10-18"),
    ];
    check(&cases, |card| read(&format!("<article><h3>Ost</h3><p>{card}</article>")));
}

#[test]
fn a_card_with_only_a_unit_price_is_sold_by_weight() {
    let page = "<ul><li><h3>Kaffe</h3><p>29,90<li><h3>Ribbe</h3><p>129,- pr kg
        <li><h3>Ost</h3><p>500 g<p>99,-/kg<li><h3>Te</h3><p>19,90</ul>";
    let expected = ["Kaffe: price=29.90", "Ribbe: price=129.00 unit=kg unit_price=129.00", "Te: price=19.90"];
    assert_eq!(describe(&read(page)), expected);
}

#[test]
fn cards_take_the_period_above_them() {
    let page =
        "<h1>Ukens tilbud uke 42</h1><ul><li><div><span>29</span><span>90</span></div><h3>Kaffe</h3><p>250 g
        <li><h3>Lettmelk 1,2 %</h3><div><div>19</div><div>50</div></div></ul>
        <section><h2>Gjelder 16.10-18.10</h2><div><h3>Laks</h3><p>99,-</div></section>
        <footer>Gjelder i Nord-Norge. Med forbehold om trykkfeil.</footer>";
    let expected = [
        "Kaffe: area=Nord-Norge price=29.90 quantity=250 g reservations=Med forbehold om trykkfeil valid_from=2025-10-13 valid_to=2025-10-19",
        "Lettmelk 1,2 %: area=Nord-Norge price=19.50 reservations=Med forbehold om trykkfeil valid_from=2025-10-13 valid_to=2025-10-19",
        "Laks: area=Nord-Norge price=99.00 reservations=Med forbehold om trykkfeil valid_from=2025-10-16 valid_to=2025-10-18",
    ];
    assert_eq!(describe(&read(page)), expected);
    assert!(weekly::looks_like_offers(page));
    assert!(!weekly::looks_like_offers(
        "<h1>Jakke</h1><p>Tilbud kr 499, før kr 699<button>Legg i handlekurv</button>"
    ));
}

#[test]
fn offers_without_cards() {
    let both = "Kaffe: price=29.90 | Laks: price=99.00";
    check(
        &[
            ("<h3>Kaffe</h3><p>29,90</p><h3>Laks</h3><p>99,-", both),
            ("<ul><li>Kaffe 29,90<li>Laks 99,-</ul>", both),
        ],
        read,
    );
}

#[test]
fn selectors_read_the_wording_in_what_they_select() {
    let pairs = [
        ("item", "li"),
        ("name", "h3"),
        ("price", ".p"),
        ("was_price", ".w"),
        ("member_price", ".m"),
        ("unit_price", ".u"),
        ("sku", ".s"),
        ("url", "a"),
        ("validity", ".v"),
        ("details", ".d"),
    ];
    let selectors = Selectors::new(&pairs).unwrap();
    let read = |item: &str| {
        let page = format!("<meta charset=utf-8><ul><li><h3>Ost</h3>{item}</ul>");
        selectors::extract(page.as_bytes(), &context(), &selectors).unwrap()
    };
    let cases = [
        ("<p class=p><span>29</span><sup>90</sup><p class=w>Før 39,90", "Ost: price=29.90 was_price=39.90"),
        ("<b class=p>29</b><i class=p>90</i><p class=s>A1", "Ost: price=29.90 sku=A1"),
        ("<p class=p><s>39,90</s> 29,90", "Ost: price=29.90 was_price=39.90"),
        (
            "<p class=p>3 for 100,-<p class=d>0,5 l + pant",
            "Ost: multi_buy=3 for 100.00 plus_deposit=true quantity=0,5 l",
        ),
        (
            "<p class=p>39,90<p class=m>29,90<p class=u>59,80/kg",
            "Ost: member_price=29.90 price=39.90 unit=kg unit_price=59.80",
        ),
        (
            "<p class=p>1.249 €</ul><p class=v>uke 42",
            "Ost: price=1249 valid_from=2025-10-13 valid_to=2025-10-19",
        ),
        ("<p class=p>Utsolgt", ""),
    ];
    check(&cases, read);
    let offer = &read("<a href=/ost class=p>5 €</a>")[0];
    assert_eq!(
        (offer.url.as_deref(), offer.currency.as_deref()),
        (Some("https://shop.example/ost"), Some("EUR"))
    );
}

#[test]
fn a_bad_selector_is_named() {
    fn shareable<T: Send + Sync + Clone>(value: T) -> T {
        value
    }
    let error = |pairs: &[(&str, &str)]| Selectors::new(pairs).map(shareable).unwrap_err().to_string();
    assert!(error(&[("prise", "b")]).contains("\"prise\""));
    assert!(error(&[("name", "h3[")]).contains("h3["));
    assert!(error(&[("item", "li"), ("name", "b")]).contains("\"price\" is missing"));
    assert!(error(&[("item", "li"), ("item", "b")]).contains("twice"));
}
