//! Offers by per-site CSS selectors, for pages without markup.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use scraper::{ElementRef, Selector};

use crate::weekly::wording::Facts;
use crate::weekly::{cards, period};
use crate::{Context, Error, Offer, Source, flow, html, links, pattern, price};

const KEYS: [&str; 12] = [
    "item",
    "name",
    "price",
    "was_price",
    "unit_price",
    "member_price",
    "quantity",
    "multi_buy",
    "validity",
    "sku",
    "url",
    "details",
];
const REQUIRED: usize = 3;

/// One site's selectors. `item` finds each offer; the others are looked for inside it.
#[derive(Debug, Clone)]
pub struct Selectors(BTreeMap<&'static str, Selector>);

impl Selectors {
    /// Takes `(key, selector)` pairs. The error names the key that is unknown, repeated, missing or invalid.
    pub fn new(pairs: &[(&str, &str)]) -> Result<Selectors, Error> {
        let mut selectors = BTreeMap::new();
        for &(key, css) in pairs {
            let Some(known) = KEYS.into_iter().find(|known| *known == key) else {
                return Err(Error::Malformed(format!(
                    "unknown selector key {key:?}; the keys are {}",
                    KEYS.join(", ")
                )));
            };
            let selector = Selector::parse(css).map_err(|_| {
                Error::Malformed(format!("selector {key:?}: {css:?} is not a valid CSS selector"))
            })?;
            if selectors.insert(known, selector).is_some() {
                return Err(Error::Malformed(format!("selector {key:?} is given twice")));
            }
        }
        match KEYS[..REQUIRED].iter().find(|key| !selectors.contains_key(**key)) {
            Some(key) => Err(Error::Malformed(format!("selector {key:?} is missing"))),
            None => Ok(Selectors(selectors)),
        }
    }

    fn all<'a>(&'a self, key: &str, within: ElementRef<'a>) -> impl Iterator<Item = ElementRef<'a>> {
        let selector = self.0.get(key);
        selector.into_iter().flat_map(move |selector| {
            within.select(selector).chain(selector.matches(&within).then_some(within))
        })
    }

    fn text(&self, key: &str, within: ElementRef) -> Option<String> {
        self.all(key, within).map(text).find(|text| !text.is_empty())
    }

    /// Also reads kroner and øre that the selector finds as two elements.
    fn amount_text(&self, key: &str, within: ElementRef) -> Option<String> {
        let mut texts = self.all(key, within).map(text).filter(|text| !text.is_empty());
        let first = texts.next()?;
        let both = format!("{first} {}", texts.next().unwrap_or_default());
        let split = pattern!(r"^(\d+)[.,]? [.,]?(\d\d)$").captures(both.trim_end());
        Some(split.map_or(first, |parts| format!("{},{}", &parts[1], &parts[2])))
    }
}

/// One offer for each `item` that has a name and a price or deal.
pub fn extract(bytes: &[u8], context: &Context, selectors: &Selectors) -> Result<Vec<Offer>, Error> {
    let page = html::parse(bytes, context)?;
    let root = page.root_element();
    let in_item = |element: &ElementRef| {
        let mut around = element.ancestors().filter_map(ElementRef::wrap).chain([*element]);
        around.any(|outer| selectors.0["item"].matches(&outer))
    };
    let general = selectors.all("validity", root).find(|element| !in_item(element));
    let general = general.map(|element| Facts::read(&text(element)).period).unwrap_or_default();
    let outer = general.dates((None, None), period::today(context));
    Ok(selectors.all("item", root).filter_map(|item| offer(item, selectors, outer, context)).collect())
}

fn offer(item: ElementRef, selectors: &Selectors, outer: period::Dates, context: &Context) -> Option<Offer> {
    let name = selectors.text("name", item)?;
    let amount = |key| selectors.amount_text(key, item).and_then(|text| any_amount(&text));
    let printed = selectors.amount_text("price", item).unwrap_or_default();
    let plain = price::parse(&printed);
    let mut facts = Facts::read(&printed);
    if let Some(element) = selectors.all("price", item).next() {
        facts.was =
            facts.was.or(cards::interpret(flow::lines(element)).iter().find_map(|said| said.facts.was));
    }
    facts.sell_by_unit();
    // Without Norwegian wording, the text may be in any country's notation.
    let worded = facts.multi_buy.is_some()
        || facts.percent.is_some()
        || facts.member_price.is_some()
        || facts.non_member_price.is_some()
        || facts.describes_product()
        || pattern!(r"(?i)\bspar\b|\d:[\d-]").is_match(&printed);
    if !worded && !facts.ambiguous {
        facts.price = plain.as_ref().map(|price| price.amount).filter(|amount| !amount.is_zero());
    }
    facts.was = amount("was_price").or(facts.was);
    facts.member_price = amount("member_price").or(facts.member_price);
    facts.quantity = selectors.text("quantity", item).or(facts.quantity);
    for key in ["unit_price", "multi_buy", "validity", "details"] {
        for element in selectors.all(key, item) {
            facts.add(&Facts { price: None, ambiguous: false, ..Facts::read(&text(element)) });
        }
    }
    facts.quantity = facts.quantity.or_else(|| Facts::read(&name).quantity);
    if !facts.is_deal() {
        return None;
    }
    let norwegian = worded || pattern!(r"(?i)\bkr\b|[,:]-").is_match(&printed) || facts.period.is_stated();
    let dates = facts.period.dates(outer, period::today(context));
    let offer = facts.offer(name, dates, Source::Selectors, context);
    let link = selectors.all("url", item).find_map(|element| element.attr("href"));
    let link = link.and_then(|link| links::resolve(context.url.as_ref(), link));
    let on_norwegian_site =
        context.url.as_ref().and_then(|url| url.domain()).is_some_and(|host| host.ends_with(".no"));
    Some(Offer {
        currency: plain
            .and_then(|price| price.currency.map(str::to_owned))
            .or_else(|| context.currency.clone())
            .or(offer.currency.filter(|_| norwegian || on_norwegian_site)),
        unit_price: offer.unit_price.or_else(|| amount("unit_price")),
        sku: selectors.text("sku", item),
        url: link.map(String::from).or(offer.url),
        ..offer
    })
}

/// What an element shows, without struck-out prices, or else its `content`.
fn text(element: ElementRef) -> String {
    if html::holds_code(element) {
        return String::new();
    }
    let mut lines = flow::lines(element);
    if lines.iter().any(|line| !line.struck) {
        lines.retain(|line| !line.struck);
    }
    if lines.is_empty() {
        element.attr("content").unwrap_or_default().trim().to_owned()
    } else {
        flow::joined(&lines, " ")
    }
}

fn any_amount(text: &str) -> Option<Decimal> {
    let facts = Facts::read(text);
    facts.was.or(facts.member_price).or_else(|| Some(price::parse(text)?.amount))
}
