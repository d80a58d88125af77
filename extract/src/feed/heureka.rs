//! Heureka and Zboží.cz feeds, which share one shape.

use std::collections::HashMap;
use std::io::Read;

use jiff::civil::Date;
use rust_decimal::{Decimal, RoundingStrategy};

use super::{Outcome, Output, amount, bounded, link};
use crate::format::web_url;
use crate::xml::{Document, Element};
use crate::{Availability, Condition, Context, Error, Offer, Source, gtin, price};

pub(super) fn read(
    mut document: Document<impl Read>,
    context: &Context,
    output: &mut Output,
) -> Result<(), Error> {
    let is_zbozi = document.root.attributes.iter().any(|(_, value)| value.contains("zbozi.cz"));
    output.summary.source = if is_zbozi { Source::Zbozi } else { Source::Heureka };
    while let Some(record) = document.next_record(&["shopitem"])? {
        let element = match record {
            Ok(element) => element,
            Err(why) => {
                output.item([Err(why)]);
                continue;
            }
        };
        let parent = Item::new(&element, None);
        let variants = element.all("variant").filter(|variant| variant.children().next().is_some());
        let variants: Vec<Item> = variants.map(|variant| Item::new(variant, Some(&parent))).collect();
        let sold_itself = variants.is_empty() || parent.price().is_ok();
        let items = sold_itself.then_some(&parent).into_iter().chain(&variants);
        let visible = items.filter(|item| item.get("visibility") != Some("0"));
        output.item(visible.map(|item| item.offer(is_zbozi, context)));
    }
    Ok(())
}

/// A `SHOPITEM`, or a `VARIANT` inside one, which inherits what it does not state.
struct Item<'a> {
    fields: HashMap<&'a str, String>,
    shipping: Option<Decimal>,
    parent: Option<&'a Item<'a>>,
}

impl<'a> Item<'a> {
    fn new(element: &'a Element, parent: Option<&'a Item<'a>>) -> Self {
        let mut fields = HashMap::new();
        for child in element.children() {
            if let Some(text) = child.text() {
                fields.entry(child.name.as_str()).or_insert_with(|| bounded(&text));
            }
        }
        let deliveries =
            element.all("delivery").filter_map(|way| price::machine(&way.field("delivery_price")?));
        Self { fields, shipping: deliveries.min().or_else(|| parent?.shipping), parent }
    }

    fn own(&self, name: &str) -> Option<&str> {
        self.fields.get(name).map(String::as_str)
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.own(name).or_else(|| self.parent?.own(name))
    }

    fn offer(&self, is_zbozi: bool, context: &Context) -> Outcome {
        let (price, vat_included) = self.price()?;
        let name = self.get("productname").or(self.get("product"));
        let url = self.get("url").and_then(|url| link(url, context));
        let stated = self.get("price_vat").and_then(price::parse).and_then(|price| price.currency);
        let national = if !is_zbozi && is_slovak(url.as_deref(), context) { "EUR" } else { "CZK" };
        Ok(Offer {
            name: name.map(|name| match self.own("productnameext") {
                Some(extension) => format!("{name} {extension}"),
                None => name.to_owned(),
            }),
            price: Some(price),
            currency: Some(stated.or(context.currency.as_deref()).unwrap_or(national).to_owned()),
            was_price: self.get("price_before_discount").and_then(price::machine),
            gtin: self.own("ean").and_then(gtin::parse),
            brand: self.get("manufacturer").or(self.get("brand")).map(str::to_owned),
            availability: self.get("delivery_date").and_then(availability),
            url,
            item_id: self.own("item_id").map(str::to_owned),
            model: self.own("productno").map(str::to_owned),
            condition: self.get("condition").or(self.get("item_type")).and_then(Condition::named),
            vat_included: Some(vat_included),
            shipping: self.shipping,
            image_url: self.get("imgurl").and_then(|url| link(url, context)),
            ..Offer::default()
        })
    }

    /// The price, and whether it includes VAT. Old feeds give a net price and a rate: `21`, `21%` or `0.21`.
    fn price(&self) -> Result<(Decimal, bool), String> {
        if let Some(gross) = self.own("price_vat") {
            return Ok((price::in_feed(gross, None)?, true));
        }
        let Some(net) = self.own("price") else {
            return self.parent.map_or_else(|| Err("it has no PRICE_VAT".into()), Item::price);
        };
        // A net price is often left unrounded.
        let net = amount(net)?;
        let gross = self.get("vat").and_then(|rate| {
            let rate = price::machine(rate.trim_end_matches('%'))?;
            let share = if rate < Decimal::ONE { rate } else { rate / Decimal::ONE_HUNDRED };
            let gross = net.checked_mul(Decimal::ONE + share)?;
            Some(gross.round_dp_with_strategy(2, RoundingStrategy::MidpointAwayFromZero))
        });
        Ok((gross.unwrap_or(net), gross.is_some()))
    }
}

/// The product's own address tells best, since a feed may be hosted elsewhere.
fn is_slovak(product_url: Option<&str>, context: &Context) -> bool {
    let url = product_url.and_then(|url| web_url(url, None));
    url.as_ref()
        .or(context.url.as_ref())
        .and_then(|url| url.domain())
        .is_some_and(|host| host.ends_with(".sk"))
}

/// Days until dispatch, or the day of release.
fn availability(delivery: &str) -> Option<Availability> {
    match delivery.parse::<u16>() {
        Ok(0) => Some(Availability::InStock),
        Ok(_) => Some(Availability::Backorder),
        Err(_) => delivery.parse::<Date>().ok().map(|_| Availability::Preorder),
    }
}
