//! Prices, product pages, links and terms.

mod embedded;
mod inputs;
mod limits;
mod links;
mod markup;
mod platforms;
mod prices;
mod rules;
mod samples;
mod terms;
mod visible;

use mannerly_extract::product::{self, Options, Rules};
use mannerly_extract::{Context, Error, Offer};
use rust_decimal::Decimal;

const EVERYTHING: Options = Options { visible_price: true, embedded_json: true };

fn extract(page: &[u8], context: &Context, options: Options) -> Result<Vec<Offer>, Error> {
    product::read(page, context, options, &Rules::default()).map(|page| page.offers)
}

fn at(url: &str) -> Context {
    Context { url: Some(url.parse().unwrap()), ..Context::default() }
}

fn offers(page: &str) -> Vec<Offer> {
    extract(page.as_bytes(), &at("https://shop.example/kettle"), EVERYTHING).unwrap()
}

fn prices(page: &str) -> Vec<Decimal> {
    offers(page).iter().filter_map(|offer| offer.price).collect()
}

fn decimal(text: &str) -> Decimal {
    text.parse().unwrap()
}

fn json_ld(block: &str) -> String {
    format!(r#"<script type="application/ld+json">{block}</script>"#)
}
