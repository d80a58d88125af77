//! Prices, product pages, links and terms.

mod limits;
mod links;
mod markup;
mod platforms;
mod prices;
mod samples;
mod terms;
mod visible;

use mannerly_extract::product::{self, Options};
use mannerly_extract::{Context, Offer};
use rust_decimal::Decimal;

fn at(url: &str) -> Context {
    Context { url: Some(url.parse().unwrap()), ..Context::default() }
}

fn offers(page: &str) -> Vec<Offer> {
    product::extract(page.as_bytes(), &at("https://shop.example/kettle"), &Options { visible_price: true })
        .unwrap()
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
