//! A site's own rules for single fields.

use mannerly_extract::product::{self, Options, ProductPage, Rules};
use mannerly_extract::selectors::{self, Selectors};

use crate::{at, decimal};

const PAGE: &str = r#"<title>Steel kettle</title><h1>Steel kettle</h1>
    <div class=now><s>1.500 €</s> 1.249<sup>50</sup> €</div><p class=id>Item 4711<p class=both>10 € or 12 €
    <div class=product-card><h3><a href=/mug>Mug</a></h3><b class=other>4,00 €</b></div>
    <script id=data type=application/json>{"id":4711,"ean":"4006381333931","cost":{"centAmount":990}}</script>"#;

fn read(rules: &Rules) -> ProductPage {
    product::read(PAGE.as_bytes(), &at("https://shop.example/kettle"), Options::default(), rules).unwrap()
}

fn with_price(css: &str) -> Rules {
    let mut rules = Rules::default();
    rules.add_css("price", css, None).unwrap();
    rules
}

#[test]
fn rules_make_an_offer_of_a_page_that_gave_none() {
    let mut rules = with_price(".now");
    rules.add_css("was_price", ".now s", None).unwrap();
    rules.add_json("gtin", "$.ean").unwrap();
    rules.add_json("shipping", "$.cost").unwrap();
    let offer = read(&rules).offers.remove(0);
    let amounts = [offer.price, offer.was_price, offer.shipping];
    assert_eq!(amounts, ["1249.50", "1500", "9.90"].map(|amount| Some(decimal(amount))));
    assert_eq!(
        [offer.name, offer.currency, offer.gtin].map(Option::unwrap),
        ["Steel kettle", "EUR", "4006381333931"]
    );
}

#[test]
fn text_that_is_no_price_gives_none_and_is_reported() {
    for css in ["script#data", ".id", ".both", "h1", "body"] {
        let page = read(&with_price(css));
        assert!(page.offers.is_empty() && page.problems.len() == 1, "{css}");
    }
    let old = Selectors::new(&[("item", "body"), ("name", "h1"), ("price", "script#data")]).unwrap();
    assert_eq!(selectors::extract(PAGE.as_bytes(), &at("https://shop.example/"), &old).unwrap(), []);
}

#[test]
fn a_rule_does_not_reach_into_another_products_tile() {
    assert_eq!(read(&with_price(".other")).offers, []);
}
